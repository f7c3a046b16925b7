//! One run of a gate that has `writes` or `{files}`. Where the work tree must stay as it is, a gate
//! that writes runs in a copy, and fails if it changes that.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::check::Check;
use super::context::RunContext;
use super::gate_shell::{GateShell, ShellRun};
use super::outcome::{Failure, Outcome};
use super::store::{StoredVerdict, TreeState};
use super::{earlier, given};
use crate::base::model::Moment;
use crate::base::model::text::in_a_row;
use crate::base::shell::TypedWord;
use crate::base::sys::fs::relative;
use crate::git::checkout::{Checkout, Purpose};
use crate::project::config::Gate;

pub fn verdict(shell: GateShell, check: &Check, tree: Option<&TreeState>) -> StoredVerdict {
    let (GateShell { context, gate, .. }, now) = (shell, Moment::now());
    let (outcome, began) = match &check.gap {
        Some(gap) if gate.run.is_empty() => (Outcome::Broken(gap.clone()), now),
        _ if context.may_write || !gate.is_writer() => each_line(shell, check),
        _ => in_a_copy(shell, check, tree).unwrap_or_else(|error| {
            let cause =
                format!("it writes, so it has to run in a copy of the project, but {error:#}. With on = [\"stop\"], it runs only in the work tree");
            (Outcome::NotRun { cause }, now)
        }),
    };
    StoredVerdict::new(outcome, &context.project.root, began)
}

/// The outcome of the first line that does not pass, and when the first began. The others still run,
/// so that they mend their files.
fn each_line(shell: GateShell, check: &Check) -> (Outcome, Moment) {
    let runs = given::lines(check).into_iter().map(|line| shell.run(&line, Duration::MAX));
    let worse = |first: ShellRun, next: ShellRun| match first.outcome {
        Outcome::Passed { .. } => ShellRun { began: first.began, ..next },
        _ => first,
    };
    runs.reduce(worse).map_or((Outcome::Unfinished, Moment::now()), |it| (it.outcome, it.began))
}

fn in_a_copy(
    shell: GateShell,
    check: &Check,
    tree: Option<&TreeState>,
) -> Result<(Outcome, Moment)> {
    let GateShell { context, gate, .. } = shell;
    let root = &context.project.root;
    let tree = tree.context("the project's files cannot be listed")?;
    let checkout = Checkout::of(context.home, Purpose::Writing, &tree.snapshot, context.ends())?;
    let copy = &checkout.project;
    let moved = Gate { dir: earlier::moved(&gate.dir, context, &checkout), ..gate.clone() };
    if let Some(cause) = checkout.objection_to(&moved) {
        bail!(cause);
    }

    let before = TreeState::take(copy, context.ends())?;
    let in_copy = RunContext { project: copy, ..context.clone() };
    let shell = GateShell { context: &in_copy, gate: &moved, root: &copy.root, ..shell };
    let (mut outcome, began) = each_line(shell, check);
    let changed = before.changed_in(&TreeState::take(copy, context.ends())?);
    let changed: Vec<_> =
        changed.iter().map(|path| root.join(path)).filter(|path| gate.may_write(path)).collect();

    if matches!(outcome, Outcome::Passed { .. }) && !changed.is_empty() {
        let (need, results, log, part) = Default::default();
        let exit = "its output is out of date".to_owned();
        outcome = Outcome::Failed(Box::new(Failure { exit, need, results, log, part }));
    }
    if let Outcome::Failed(failure) = &mut outcome {
        let [from, to] = [&copy.root, root].map(|path| path.to_string_lossy());
        failure.results.map_text(|text| text.replace(&*from, &to));
        if !changed.is_empty() {
            failure.need = Some(remedy(context, gate, check, &changed));
        }
    }
    Ok((outcome, began))
}

fn remedy(context: &RunContext, gate: &Gate, check: &Check, changed: &[PathBuf]) -> String {
    let root = &context.project.root;
    // A file that it was not given may be made from any that it was.
    let is_all_given = changed.iter().all(|path| check.given.contains(path));
    let lines = given::lines_for(gate, if is_all_given { changed } else { &check.given });
    let mut command = lines.into_iter().next().unwrap_or_default();
    if gate.dir != *root {
        command =
            format!("cd {} && {command}", TypedWord::literal(&relative(&gate.dir, root)).typed);
    }
    let names = in_a_row(changed.iter().map(|path| relative(path, root)));
    format!("It would change {names}. To make that change, run: {command}")
}
