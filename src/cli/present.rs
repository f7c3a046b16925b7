//! Shows a report to a person.

pub use crate::report::text::plain;
