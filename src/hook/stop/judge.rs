//! Judges one work tree: the files that the agent changed, then the checks that are due.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::waiting::Patience;
use crate::base::model::{Deadline, Moment, Trouble};
use crate::checks::{self, Check, JudgedTree, Report, Setting, Trigger};
use crate::git::tree::{Changes, Snapshot};
use crate::guard::weakening::{self, Weakened};
use crate::hook::inquiry::Inquiry;
use crate::project::config::{Occasion, Weakening};
use crate::session::conversation::Conversation;
use crate::session::edited::{Edited, Origin};
use crate::session::{Author, pause};
use crate::tools::{self, FileJob, Mode};

/// What is asked of one work tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Whole,
    /// A subagent's files, and no checks.
    Files,
    /// What a conversation that is no longer at work left behind. Nothing is rewritten.
    Inherited,
}

pub struct Judged {
    pub inquiry: Inquiry,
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
    /// Checks are still running in the background.
    pub is_released: bool,
}

impl Judged {
    /// Whether a failure keeps this Stop's agent at work, rather than only being told.
    pub fn holds_agent(&self) -> bool {
        self.depth != Depth::Inherited && self.inquiry.owed.is_agents
    }
}

pub fn judge(
    inquiry: Inquiry,
    conversation: &Conversation,
    depth: Depth,
    patience: &Patience,
) -> Result<Judged> {
    let mut judged = Judged {
        report: Report::of(&inquiry.project, Vec::new()),
        after: inquiry.owed.now.clone(),
        inquiry,
        conversation: conversation.clone(),
        depth,
        weakened: Vec::new(),
        eased: Vec::new(),
        pause: None,
        has_skipped_gates: false,
        is_released: false,
    };
    let Inquiry { project, owed, .. } = &judged.inquiry;
    judged.report.troubles.clone_from(&owed.troubles);
    if owed.is_nothing() {
        tracing::debug!("nothing runs in {}: nothing has changed", project.root.display());
        return Ok(judged);
    }
    judged.pause = pause::remaining(&project.root);
    if judged.pause.is_none() {
        check(&mut judged, patience)?;
    }
    Ok(judged)
}

fn check(judged: &mut Judged, patience: &Patience) -> Result<()> {
    let Judged { inquiry, conversation, depth, report, .. } = judged;
    let (project, owed) = (&inquiry.project, &inquiry.owed);
    let deadline = patience.session.deadline.within(inquiry.settings.timeout.0);
    let mode_for = |_: &Path, author| {
        Some(if author == Author::Agent && *depth != Depth::Inherited {
            Mode::Fix
        } else {
            Mode::Check
        })
    };
    let mut subject = inquiry.subject(mode_for, deadline);
    subject.with_gates &= *depth != Depth::Files;
    let mut tree = if *depth == Depth::Files { None } else { inquiry.tree(deadline)? };
    let mut plan =
        checks::plan(project, &subject, tree.as_ref().map(|it| &it.files), Trigger::Stop);
    plan.checks.retain(|_| *depth != Depth::Files);

    // Half the time at most, so that thousands of new files do not cost the gates their run.
    report.files =
        tools::judge_files(&plan.files, deadline.within(deadline.remaining() / 2), || {});
    if report.has_written() {
        note_rewrites(conversation, report, &plan.files);
        tree = tree.and_then(|_| JudgedTree::take(project, deadline).ok());
    }
    if project.config_for(&project.root).is_ok_and(|it| it.guard.weakening != Weakening::Off) {
        judged.weakened = weakened(inquiry);
        judged.eased = eased(inquiry, deadline).unwrap_or_default();
    }

    // A check that builds may prove a finding wrong, and one in a file that may not be the agent's
    // blocks only once.
    let mut files = plan.files.iter().zip(&report.files);
    let is_blocked = !plan.checks.iter().any(Check::builds)
        && files.any(|(job, file)| job.mode == Mode::Fix && !file.findings.is_empty());
    let setting =
        Setting { began: patience.began, is_blocked, ..inquiry.setting(Trigger::Stop, deadline) };
    let setting = patience.arrange(
        inquiry,
        *depth == Depth::Whole && owed.is_agents,
        setting,
        &plan.checks,
        tree.as_ref(),
    );
    checks::judge(&setting, &plan.checks, &mut tree, report);
    checks::drop_stale_findings(project, &plan, report, deadline);
    judged.is_released = !setting.may_start && report.checks.iter().any(|it| it.is_unfinished());
    judged.has_skipped_gates = inquiry.turn.skips_gates && *depth != Depth::Files;
    judged.after = tree.map(|tree| tree.snapshot).or(judged.after.take());

    report.troubles.extend(plan.unreadable.iter().map(|problem| project.unreadable(problem)));
    let as_advice = |warning: Trouble| Trouble::advice(warning.topic, warning.message);
    report.troubles.extend(project.config_warnings().into_iter().map(as_advice));
    let mut gates = plan.checks.iter().filter_map(|check| check.gate()).chain(&plan.idle);
    if subject.with_gates
        && plan.unreadable.is_empty()
        && !gates.any(|gate| gate.on.contains(&Occasion::Stop))
    {
        let message = "No tests run at Stop, since formatters.toml has no gate for it. Add [gate.tests] with run = \"your test command\".";
        report.troubles.push(Trouble::advice("no gate", message));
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

fn weakened(inquiry: &Inquiry) -> Vec<(PathBuf, Weakened)> {
    let owed = &inquiry.owed;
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
    weakening::in_files(&inquiry.project.root, origins.keys().copied().collect(), before)
}

fn eased(inquiry: &Inquiry, deadline: Deadline) -> Option<Vec<(PathBuf, Weakened)>> {
    let (root, (at_block, failed)) = (&inquiry.project.root, inquiry.owed.debt.blocked.as_ref()?);
    let since =
        Changes::between(root, at_block.clone(), inquiry.owed.now.as_ref()?, deadline).ok()?;
    let paths = since.paths.iter().map(PathBuf::as_path).collect();
    Some(weakening::in_failing_tests(root, paths, failed.as_ref()?, |path| since.text_before(path)))
}
