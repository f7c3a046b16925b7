//! Reports that runners write to files: JUnit XML, and the JSON of editgate's own recorders.

pub mod fresh;
pub mod junit;
pub mod recorders;
pub mod report;
