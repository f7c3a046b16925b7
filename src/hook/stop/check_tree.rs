//! Checks one work tree: the files that the agent changed, then the checks that are due.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::waiting::Waiting;
use crate::base::model::{Deadline, Moment, Problem};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs::relative;
use crate::checks::{self, Check, Report, RunContext, TreeState, Trigger};
use crate::git::tree::{Changes, Snapshot};
use crate::guard::weakening::{self, Weakened};
use crate::hook::pending::PendingChanges;
use crate::project::config::FILE_NAME;
use crate::project::config::{Occasion, Weakening};
use crate::session::Author;
use crate::session::conversation::Conversation;
use crate::session::edited::{Edited, Origin};
use crate::session::journal::Step;
use crate::tools::{self, FileJob, Mode};

/// What is asked of one work tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Whole,
    /// A subagent's files and the project checkers, but no gates.
    Files,
    /// What a conversation that is no longer at work left behind. Nothing is rewritten.
    Inherited,
}

pub struct CheckedTree {
    pub pending: PendingChanges,
    pub conversation: Conversation,
    pub depth: Depth,
    pub report: Report,
    pub weakened: Vec<(PathBuf, Weakened)>,
    /// What makes the tests of an earlier block easier to pass.
    pub eased: Vec<(PathBuf, Weakened)>,
    /// The tree as the fixers and gates left it.
    pub after: Option<Snapshot>,
    /// Changes were owed, and this much of the person's pause was left.
    pub pause: Option<Duration>,
    pub has_skipped_gates: bool,
    /// Checks are still running in the background, or were crowded out by those of others.
    pub is_released: bool,
}

impl CheckedTree {
    /// Whether a failure keeps this Stop's agent at work, rather than only being told.
    pub fn holds_agent(&self) -> bool {
        self.depth != Depth::Inherited && self.pending.owed.is_agents
    }
}

pub fn check_tree(
    pending: PendingChanges,
    conversation: &Conversation,
    depth: Depth,
    waiting: &Waiting,
) -> Result<CheckedTree> {
    let mut checked = CheckedTree {
        report: Report::of(&pending.project, Vec::new()),
        after: pending.owed.now.clone(),
        pending,
        conversation: conversation.clone(),
        depth,
        weakened: Vec::new(),
        eased: Vec::new(),
        pause: None,
        has_skipped_gates: false,
        is_released: false,
    };
    let PendingChanges { project, owed, .. } = &checked.pending;
    checked.report.problems.clone_from(&owed.problems);
    if owed.is_nothing() {
        tracing::debug!("nothing runs in {}: nothing has changed", project.root.display());
        return Ok(checked);
    }
    checked.pause = WorkTreeRecord::read(&project.root).pause();
    if checked.pause.is_none() {
        check(&mut checked, waiting)?;
    }
    Ok(checked)
}

fn check(checked: &mut CheckedTree, waiting: &Waiting) -> Result<()> {
    let CheckedTree { pending, conversation, depth, report, .. } = checked;
    let (project, owed) = (&pending.project, &pending.owed);
    let deadline = waiting.session.deadline.within(pending.settings.timeout.0);
    let mode_for = |_: &Path, author| {
        Some(if author == Author::Agent && *depth != Depth::Inherited {
            Mode::Fix
        } else {
            Mode::Check
        })
    };
    let mut subject = pending.subject(mode_for, deadline);
    subject.with_gates &= *depth != Depth::Files;
    let mut tree = pending.tree(deadline)?;
    let plan = checks::plan(project, &subject, tree.as_ref().map(|it| &it.files), Trigger::Stop);

    // Half the time at most, so that thousands of new files do not cost the gates their run.
    report.files = tools::reports(&plan.files, deadline.within(deadline.remaining() / 2), || {});
    if report.has_written() {
        note_rewrites(conversation, report, &plan.files);
        tree = tree.and_then(|_| TreeState::take(project, deadline).ok());
    }
    if project.config_for(&project.root).is_ok_and(|it| it.guard.weakening != Weakening::Off) {
        checked.weakened = weakened(pending);
        checked.eased = eased(pending, deadline).unwrap_or_default();
    }

    // A check that builds may prove a finding wrong, and one in a file that may not be the agent's
    // blocks only once.
    let mut files = plan.files.iter().zip(&report.files);
    let is_blocked = !plan.checks.iter().any(Check::builds)
        && files.any(|(job, file)| job.mode == Mode::Fix && !file.findings.is_empty());
    let context =
        RunContext { began: waiting.began, is_blocked, ..pending.context(Trigger::Stop, deadline) };
    let context = waiting.arrange(
        pending,
        *depth == Depth::Whole && owed.is_agents,
        context,
        &plan.checks,
        tree.as_ref(),
    );
    checks::run_checks(&context, &plan.checks, &mut tree, report);
    checks::drop_stale_findings(project, &plan, report, context.ends());
    let is_others = |step: &Step| {
        step.subagent != waiting.session.request.subagent && step.act.may_write_text()
    };
    if *depth == Depth::Files && conversation.journal().iter().any(is_others) {
        // A finding elsewhere may be in another agent's unfinished work.
        report.files.retain(|file| subject.files.iter().any(|(path, _)| *path == file.path));
    }
    checked.is_released = !context.may_start && report.checks.iter().any(|it| it.is_unfinished())
        || report.checks.iter().any(|it| it.is_crowded_out());
    checked.has_skipped_gates = pending.turn.skips_gates && *depth != Depth::Files;
    checked.after = tree.map(|tree| tree.snapshot).or(checked.after.take());

    report.problems.extend(plan.unreadable.iter().map(|error| project.unreadable(error)));
    let as_advice = |warning: Problem| Problem::advice(warning.topic, warning.message);
    report.problems.extend(project.config_warnings().into_iter().map(as_advice));
    let mut gates = plan.checks.iter().filter_map(|check| check.gate()).chain(&plan.idle);
    if subject.with_gates
        && plan.unreadable.is_empty()
        && !gates.any(|gate| gate.on.contains(&Occasion::Stop))
    {
        let file = relative(&project.root.join(FILE_NAME), &waiting.session.project.root);
        let message = format!(
            "No tests run at Stop, since {file} has no gate for it. Add [gate.tests] with run = \"your test command\"."
        );
        report.problems.push(Problem::advice("no gate", message));
    }
    report.hide_secrets(project);
    Ok(())
}

/// So that a later Stop takes neither the fixers' work for the person's, nor the file for clean.
fn note_rewrites(conversation: &Conversation, report: &Report, jobs: &[FileJob]) {
    for (file, job) in report.files.iter().zip(jobs) {
        let Some(fix) = file.fix.as_ref().filter(|fix| fix.written) else { continue };
        let first =
            || Edited::new(&file.path, Origin::from((*job.baseline).clone()), String::new());
        let record = conversation.edited(&file.path).unwrap_or_else(first);
        let at = Moment::now().max(record.began.plus(Duration::from_micros(1)));
        conversation.save_edited(&Edited { latest: fix.after.clone(), at, ..record });
    }
}

fn weakened(pending: &PendingChanges) -> Vec<(PathBuf, Weakened)> {
    let owed = &pending.owed;
    let listed = owed.authored.iter().filter(|file| match file.author {
        Author::AnotherConversation | Author::Git => false,
        Author::Unknown => owed.changed_in_turn(&file.path, owed.debt.blocked.is_some()),
        _ => true,
    });
    let origins: BTreeMap<&Path, _> = listed.map(|file| (&*file.path, &file.origin)).collect();
    let before = |path: &Path| match origins[path] {
        Origin::Snapshot(path) => owed.changes.text_before(path),
        origin => owed.earlier(origin).text().map(str::to_owned),
    };
    weakening::in_files(&pending.project.root, origins.keys().copied().collect(), before)
}

fn eased(pending: &PendingChanges, deadline: Deadline) -> Option<Vec<(PathBuf, Weakened)>> {
    let (root, (at_block, failed)) = (&pending.project.root, pending.owed.debt.blocked.as_ref()?);
    let since =
        Changes::between(root, at_block.clone(), pending.owed.now.as_ref()?, deadline).ok()?;
    let paths = since.paths.iter().map(PathBuf::as_path).collect();
    Some(weakening::in_failing_tests(root, paths, failed.as_ref()?, |path| since.text_before(path)))
}
