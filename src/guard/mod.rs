//! Verdicts on a tool call before it runs. Guards stop accidents; they are not a sandbox.

mod commands;
mod facts;
mod judge;
mod objection;
mod scene;
mod secrets;
pub mod weakening;

pub use judge::judge;
