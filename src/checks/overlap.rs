//! Keeps the agent from starting a suite beside editgate's own run of it.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use super::pipes::TEXT_SOURCES;
use super::run::{Run, RunningCheck};
use crate::base::model::Deadline;
use crate::base::shell::{self, listed};
use crate::project::tasks;

/// Waits for the gates that are not isolated and share a program with this command. Returns the
/// name of one that is still running at the deadline.
pub fn wait_for_suites(
    root: &Path,
    command: &str,
    cwd: &Path,
    deadline: Deadline,
) -> Option<String> {
    let agents = LazyCell::new(|| working_programs(root, command, cwd));
    let is_alike = |running: &RunningCheck| {
        let own = running.suite.as_ref().map(|line| working_programs(root, line, &running.dir));
        own.is_some_and(|own| !own.is_disjoint(&agents))
    };
    let mut alike = Run::checks_in(root).into_iter().map(|(check, _)| check).filter(is_alike);
    alike.find(|running| !running.wait_for_end(deadline)).map(|running| running.name)
}

/// The programs that do a line's work, behind any task or launcher.
pub fn working_programs(root: &Path, line: &str, dir: &Path) -> BTreeSet<String> {
    let steps = tasks::steps_of_line(line, &[], dir, root);
    let innermost =
        steps.iter().filter_map(|step| Some(shell::launched(&step.words).pop()?.program));
    innermost
        .filter(|it| !listed(TEXT_SOURCES, it) && !listed("test [ true rm mkdir tee sleep", it))
        .collect()
}
