//! The rules for shell commands.

mod bans;
mod bypass;
mod deletion;
mod discard;
mod force_push;
mod line;
mod step;
mod uncommitted;
mod unread;

pub use line::judge;
