//! Finds the settings that a change weakens: file → tools → settings → comparison.

mod changes;
mod ci;
mod command;
mod compare;
mod deleted;
mod leaf;
mod precedent;
mod read;
mod rules;
mod script;
mod section;

pub use changes::{Timing, in_changes};
pub use rules::is_known;
