//! Resident processes that stand in for slow-starting tools.

use std::ffi::OsString;

use crate::model::Deadline;
use crate::plan::{Project, Tool};
use crate::sys::process::Output;

/// What the tool's command line would print, or `None` if it has to be run cold.
pub fn run(_: &Tool, _arguments: &[OsString], _input: &str, _: Deadline) -> Option<Output> {
    None
}

/// Starts, in the background, the workers that this project's edits will need.
pub fn warm(_: &Project) {}

/// Held while a command works through many files, so that Node does not start once for each even
/// where workers are off. Dropping it ends the workers that must not outlive the command.
pub struct Bulk {}

impl Bulk {
    pub fn begin(_files: usize) -> Self {
        Self {}
    }
}
