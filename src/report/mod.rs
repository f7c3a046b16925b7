//! Puts results into words, within a budget. Nothing here runs anything.

pub mod digest;
pub mod text;
