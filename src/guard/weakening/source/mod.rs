//! Tests and marks in source files.

mod claims;
mod compare;
mod expectations;
mod languages;
mod scan;

pub use compare::in_changes;
pub use expectations::{eased, is_snapshot};
pub use languages::is_known;
