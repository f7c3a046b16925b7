//! Checks one work tree: the files that the agent changed, then the checks that are due.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::rewrites;
use super::waiting::Waiting;
use crate::base::model::{Deadline, Problem};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs::relative;
use crate::checks::{self, Check, Report, RunContext, TreeState, Trigger};
use crate::git::tree::{Changes, Snapshot};
use crate::guard::weakening::{self, Weakened};
use crate::hook::pending::PendingChanges;
use crate::project::config::FILE_NAME;
use crate::project::config::{Config, Gate, Weakening};
use crate::session::Author;
use crate::session::conversation::Conversation;
use crate::session::edited::Origin;
use crate::session::journal::Step;
use crate::tools::{self, Mode};

/// A fixer may change what a gate has written, and the gate then gets another turn.
const WRITING_PASSES: usize = 2;

/// What is asked of one work tree.
#[derive(Clone, PartialEq, Eq)]
pub enum Depth {
    Whole,
    /// A subagent's files and the project checkers, but no gates.
    Files,
    /// What a conversation that is no longer at work left behind. Nothing is rewritten.
    Inherited,
    /// What the agent is about to commit: these relative paths or, if that is not known, any change.
    Commit(Option<BTreeSet<PathBuf>>),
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
        self.is_for_commit() || self.depth != Depth::Inherited && self.pending.owed.is_agents
    }

    pub fn is_for_commit(&self) -> bool {
        matches!(self.depth, Depth::Commit(_))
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
    // A commit may hold the work of earlier turns.
    if owed.is_nothing() && !checked.is_for_commit() {
        tracing::debug!("nothing runs in {}: nothing has changed", project.root.display());
        return Ok(checked);
    }
    checked.pause = WorkTreeRecord::read(&project.root).pause();
    if checked.pause.is_some() {
        return Ok(checked);
    }
    let mut deadline = waiting.session.deadline.within(checked.pending.settings.timeout.0);
    let may_write = checked.depth != Depth::Inherited && owed.is_agents && !waiting.is_wake_hook;
    let mut passes = if may_write { WRITING_PASSES } else { 0 };
    // What a gate has written may call for other tools and checks, so they are planned anew.
    while let Pass::GatesWrote { ends } = check(&mut checked, waiting, passes > 0, deadline)? {
        (passes, deadline) = (passes - 1, ends);
        crate::project::forget();
        checked.pending =
            PendingChanges::open(checked.pending.project, conversation, None, deadline)?;
    }
    Ok(checked)
}

enum Pass {
    /// `ends` is the deadline, put off by any time in the queue.
    GatesWrote {
        ends: Deadline,
    },
    Last,
}

fn check(
    checked: &mut CheckedTree,
    waiting: &Waiting,
    may_write: bool,
    deadline: Deadline,
) -> Result<Pass> {
    let trigger = if checked.is_for_commit() { Trigger::Commit } else { Trigger::Stop };
    let CheckedTree { pending, conversation, depth, report, .. } = checked;
    let (project, owed) = (&pending.project, &pending.owed);
    let uncommitted = owed.now.iter().flat_map(|now| now.dirty.keys());
    // What a commit leaves out may be half done.
    let left_out: BTreeSet<_> = match &*depth {
        Depth::Commit(Some(paths)) => {
            uncommitted.filter(|it| !paths.contains(*it)).map(|it| project.root.join(it)).collect()
        }
        _ => BTreeSet::new(),
    };
    let mode_for = |path: &Path, author| match author {
        _ if left_out.contains(path) => None,
        Author::Agent if *depth != Depth::Inherited => Some(Mode::Fix),
        _ => Some(Mode::Check),
    };
    let mut subject = pending.subject(mode_for, deadline);
    if let Depth::Commit(paths) = &*depth {
        subject.changed.clone_from(paths);
        subject.unsettled.clear();
        subject.others.retain(|path| !left_out.contains(path));
        subject.given.retain(|path| !left_out.contains(path));
    }
    subject.with_gates &= *depth != Depth::Files;
    let mut tree = pending.tree(deadline)?;
    let mut plan = checks::plan(project, &subject, tree.as_ref().map(|it| &it.files), trigger);
    // If a fix left nothing to commit, git's answer would only puzzle the agent.
    let is_whole_commit = matches!(depth, Depth::Commit(Some(paths)) if paths.len() == 1);
    plan.files.iter_mut().for_each(|job| job.must_stay_changed = is_whole_commit);

    // Half the time at most, so that thousands of new files do not cost the gates their run.
    let files = tools::reports(&plan.files, deadline.within(deadline.remaining() / 2), || {});
    if rewrites::note_fixes(conversation, &files, &plan.files) {
        tree = tree.and_then(|_| TreeState::take(project, deadline).ok());
    }
    report.replace_files(files);
    let context = RunContext { began: waiting.began, ..pending.context(trigger, deadline) };
    if let Some(tree) = tree.as_mut().filter(|_| may_write) {
        let own = subject.files.iter().filter(|(_, mode)| *mode == Mode::Fix);
        let own: BTreeSet<_> = own.map(|(path, _)| &**path).collect();
        let written = checks::run_writers(&context, &plan.checks, |it| own.contains(it), tree);
        rewrites::note_gates_work(conversation, owed, &written, &own);
        if report.add_written(written) {
            return Ok(Pass::GatesWrote { ends: context.ends() });
        }
    }
    let watches_checks = |it: Arc<Config>| it.guard.weakening != Weakening::Off;
    if trigger == Trigger::Stop && project.config_for(&project.root).is_ok_and(watches_checks) {
        checked.weakened = weakened(pending);
        checked.eased = eased(pending, deadline).unwrap_or_default();
    }

    // A check that builds may prove a finding wrong, and one in a file that may not be the agent's
    // blocks only once.
    let mut files = plan.files.iter().zip(&report.files);
    let is_blocked = !plan.checks.iter().any(Check::builds)
        && files.any(|(job, file)| job.mode == Mode::Fix && !file.findings.is_empty());
    let context = RunContext { is_blocked, ..context };
    let context = waiting.arrange(
        pending,
        *depth == Depth::Whole && owed.is_agents,
        context,
        &plan.checks,
        tree.as_ref(),
    );
    let context = match trigger == Trigger::Commit && deadline == waiting.session.deadline {
        true => checks::unless_too_slow(context, &plan.checks, tree.as_ref()),
        false => context,
    };
    checks::run_checks(&context, &plan.checks, &mut tree, report);
    checks::drop_stale_findings(project, &plan, report, context.ends());
    report.files.retain(|file| !left_out.contains(&file.path));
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
    if trigger == Trigger::Stop {
        report.problems.extend(checks::needed_and_ignored(&context, &owed.changes));
    }
    let as_advice = |warning: Problem| Problem::advice(warning.topic, warning.message);
    report.problems.extend(project.config_warnings().into_iter().map(as_advice));
    let mut gates = plan.checks.iter().filter_map(|check| check.gate()).chain(&plan.idle);
    if subject.with_gates
        && trigger == Trigger::Stop
        && plan.unreadable.is_empty()
        && !gates.any(Gate::tests_at_stop)
    {
        let file = relative(&project.root.join(FILE_NAME), &waiting.session.project.root);
        let message = format!(
            "No tests run at Stop, since {file} has no gate for it. Add [gate.tests] with run = \"your test command\"."
        );
        report.problems.push(Problem::advice("no gate", message));
    }
    report.hide_secrets(project);
    Ok(Pass::Last)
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
