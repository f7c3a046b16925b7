//! One command of a line, with what a rule may need to know about the rest.

use std::path::PathBuf;

use super::earlier::{Earlier, Event};
use crate::base::shell::{ShellCommand, ShellScript};
use crate::guard::scene::Scene;

pub struct Step<'a> {
    pub scene: &'a Scene<'a>,
    pub script: &'a ShellScript,
    /// Those of the whole line.
    pub events: &'a [Event],
    pub command: &'a ShellCommand,
    pub earlier: &'a [ShellCommand],
    /// Resolved. Where that is unknown, the folder that the line starts in.
    pub dir: PathBuf,
}

impl<'a> Step<'a> {
    pub fn so_far(&self) -> Earlier<'a> {
        Earlier::than(self.earlier.len(), self.script, self.events)
    }
}
