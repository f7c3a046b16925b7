//! Remembers that a tool had nothing to say about a text.

use std::path::Path;

use super::invoke::Task;
use crate::plan::Tool;

pub struct Entry {}

impl Entry {
    /// `None` if the result depends on something that the key cannot hold.
    pub fn of(_: &Tool, _file: &Path, _text: &str, _: Task) -> Option<Self> {
        None
    }

    pub fn is_clean(&self) -> bool {
        false
    }

    pub fn mark_clean(&self) {}
}

/// For `--no-cache`: nothing is taken from earlier runs for the rest of this one.
pub fn disable() {}
