//! When each of the agent's shell commands ran, and which files that makes its work.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use super::journal::{Act, EndedCommand, Step};
use crate::base::model::Moment;
use crate::base::sys::fs;
use crate::project::source;

/// Files are stamped by a clock that can be this far behind.
pub const FILE_CLOCK_TICK: Duration = Duration::from_millis(10);
/// The longest usual time between the end of a command and the start of the hook that reports it.
const HOOK_DELAY: Duration = Duration::from_millis(500);

/// A shell command, and the time in which it ran.
pub struct CommandSpan<'a> {
    start: Moment,
    pub end: Moment,
    command: &'a EndedCommand,
}

/// Stands for a command whose end has not been reported.
static UNREPORTED: LazyLock<EndedCommand> = LazyLock::new(EndedCommand::default);

/// The commands in a journal that may have written the agent's own work in this work tree.
pub fn in_journal<'a>(journal: &'a [Step], root: &Path) -> Vec<CommandSpan<'a>> {
    all_in(journal, root).into_iter().filter(|span| span.command.authors).collect()
}

/// All the commands that may have changed a file in this work tree, builds and unfinished ones
/// included.
pub fn all_in<'a>(journal: &'a [Step], root: &Path) -> Vec<CommandSpan<'a>> {
    let (mut started, mut previous) = (HashMap::new(), Moment::default());
    let mut spans = Vec::new();
    let is_here = |step: &Step| step.act.roots().iter().any(|other| other == root);
    for (index, step) in journal.iter().enumerate() {
        match &step.act {
            Act::ShellStart { id, .. } => drop(started.insert(id, index)),
            Act::ShellEnd(command) => {
                let earliest = previous.max(command.not_before.unwrap_or_default());
                let announced = started.remove(&command.id).map_or(earliest, |at| journal[at].at);
                spans.extend(is_here(step).then(|| CommandSpan::new(command, announced, step.at)));
            }
            _ => {}
        }
        previous = step.at;
    }
    // One that was refused or interrupted had ended by the same agent's next call.
    for (start, later) in started.into_values().filter_map(|at| journal[at..].split_first()) {
        let next = later.iter().find(|step| step.subagent == start.subagent);
        let end = next.map_or_else(Moment::now, |step| step.at);
        spans.extend(is_here(start).then(|| CommandSpan::new(&UNREPORTED, start.at, end)));
    }
    spans
}

impl<'a> CommandSpan<'a> {
    /// A client announces a command before it asks the person for permission, so the command's measured
    /// duration gives a better start where there is one.
    pub fn new(command: &'a EndedCommand, announced: Moment, end: Moment) -> Self {
        let measured = command.duration.map(|took| end.less(took.saturating_add(HOOK_DELAY)));
        Self { start: announced.max(measured.unwrap_or_default()), end, command }
    }

    pub fn names(&self, path: &Path) -> bool {
        self.command.named.iter().any(|named| named == path)
    }

    pub fn spans(&self, moment: Moment) -> bool {
        (self.start.less(FILE_CLOCK_TICK)..=self.end).contains(&moment)
    }

    /// Whether it names the file, and the file last changed while it ran.
    pub fn wrote(&self, path: &Path) -> bool {
        self.names(path) && changed_at(path).is_some_and(|changed| self.spans(changed))
    }

    /// Whether it wrote the file, and the file is still as it left it.
    pub fn left(&self, path: &Path) -> bool {
        self.command.left.get(path).is_some_and(|left| Some(left) == text_digest(path).as_ref())
    }

    /// Whether it names a folder that holds this file.
    pub fn names_folder_of(&self, path: &Path) -> bool {
        self.command.named.iter().any(|dir| path.starts_with(dir))
    }

    /// False for one that was refused or interrupted, and for a call of another tool.
    pub fn has_ended(&self) -> bool {
        !self.command.id.is_empty()
    }

    /// It left a process running.
    pub fn may_go_on(&self) -> bool {
        self.command.in_background || self.command.is_detached
    }

    pub fn may_have_written_at(&self, moment: Moment) -> bool {
        moment >= self.start.less(FILE_CLOCK_TICK) && (moment <= self.end || self.may_go_on())
    }

    pub fn ends_in_check(&self) -> bool {
        self.command.ends_in_check
    }

    pub fn installs(&self) -> bool {
        self.command.installs_in.is_some()
    }

    /// The relative folder in which it installs or removes packages.
    pub fn installed_in(&self, root: &Path) -> Option<&Path> {
        self.command.installs_in.as_ref()?.strip_prefix(root).ok()
    }
}

pub fn text_digest(path: &Path) -> Option<String> {
    source::read(path).ok().map(|text| fs::digest([text]))
}

pub fn changed_at(path: &Path) -> Option<Moment> {
    path.symlink_metadata().ok().as_ref().map(Moment::of_change)
}
