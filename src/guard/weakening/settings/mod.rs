//! Finds the settings that a change weakens: file → tools → settings → comparison.

mod command;
mod compare;
mod judge;
mod node;
mod precedent;
mod read;
mod rules;
mod script;
mod section;
mod text;

pub use judge::{Timing, in_changes};
pub use rules::is_known;
