//! Reports that runners write to files: JUnit XML, Go's events, and the recorders' own JSON.

pub mod fresh;
mod go_events;
pub mod junit;
pub mod recorders;
pub mod report;
