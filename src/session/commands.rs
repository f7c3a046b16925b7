//! When each of the agent's shell commands ran, and which files that makes its work.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::journal::{Act, EndedCommand, Step};
use crate::base::model::Moment;
use crate::base::sys::fs;
use crate::project::source;

/// Files are stamped by a clock that can be this far behind.
pub const FILE_CLOCK_TICK: Duration = Duration::from_millis(10);
/// While a command runs for longer than this, the person may well save a file.
const BRIEF: Duration = Duration::from_secs(2);
/// Between the end of a command and the start of the hook that reports it.
const HOOK_DELAY: Duration = Duration::from_millis(500);

/// A shell command that may have written the agent's own work.
pub struct CommandSpan<'a> {
    start: Moment,
    pub end: Moment,
    command: &'a EndedCommand,
}

/// The commands in a journal that may have written in this work tree.
pub fn in_journal<'a>(journal: &'a [Step], root: &Path) -> Vec<CommandSpan<'a>> {
    let (mut started, mut previous) = (HashMap::new(), Moment::default());
    let mut spans = Vec::new();
    for step in journal {
        match &step.act {
            Act::ShellStart { id, .. } => drop(started.insert(id, step.at)),
            Act::ShellEnd(command) => {
                let announced = started.remove(&command.id).unwrap_or(previous);
                if command.authors && command.roots.iter().any(|other| other == root) {
                    spans.push(CommandSpan::new(command, announced, step.at));
                }
            }
            _ => {}
        }
        previous = step.at;
    }
    spans
}

impl<'a> CommandSpan<'a> {
    /// The start is announced before the person is asked for permission, if at all.
    pub fn new(command: &'a EndedCommand, announced: Moment, end: Moment) -> Self {
        let measured = command.duration.map(|took| end.less(took.saturating_add(HOOK_DELAY)));
        Self { start: announced.max(measured.unwrap_or_default()), end, command }
    }

    pub fn names(&self, path: &Path) -> bool {
        self.command.named.iter().any(|named| named == path)
    }

    pub fn spans(&self, moment: Moment) -> bool {
        (self.start..=self.end).contains(&moment)
    }

    /// Whether it names the file, and the file last changed while it ran.
    pub fn wrote(&self, path: &Path) -> bool {
        let during = self.start.less(FILE_CLOCK_TICK)..=self.end;
        self.names(path) && changed_at(path).is_some_and(|changed| during.contains(&changed))
    }

    /// Whether it wrote the file, and the file is still as it left it.
    pub fn left(&self, path: &Path) -> bool {
        self.command.left.get(path).is_some_and(|left| Some(left) == text_digest(path).as_ref())
    }

    /// Whether a file that changed while it ran can be taken for its work.
    pub fn accounts_for(&self, path: &Path) -> bool {
        let named = &self.command.named;
        let is_in_reach = named.iter().any(|dir| path.starts_with(dir));
        let wrote_another = named.iter().any(|other| other.is_file() && self.wrote(other));
        self.start >= self.end.less(BRIEF) && (is_in_reach || !wrote_another)
    }
}

pub fn text_digest(path: &Path) -> Option<String> {
    source::read(path).ok().map(|text| fs::digest([text]))
}

pub fn changed_at(path: &Path) -> Option<Moment> {
    path.symlink_metadata().ok().as_ref().map(Moment::of_change)
}
