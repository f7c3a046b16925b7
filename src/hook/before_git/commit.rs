//! Before the agent's commit: Stop's checks for the files that it takes, and the gates for a commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::line::{Line, Step};
use super::verdict::{self, Verdict};
use crate::base::model::text::in_a_row;
use crate::base::model::{Earlier, Reply};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::checks;
use crate::git::tree::Changes;
use crate::git::tree::push::rehearsal::Staging;
use crate::hook::calls;
use crate::hook::pending::PendingChanges;
use crate::hook::session::Session;
use crate::hook::stop::check_tree::{CheckedTree, Depth, check_tree};
use crate::hook::stop::summary::Summary;
use crate::hook::stop::waiting::Waiting;
use crate::project::Project;
use crate::project::config::Occasion;
use crate::session::Author;
use crate::tools::{FileJob, Mode};

pub fn judge(session: &Session, line: &Line, step: &Step, reply: &mut Reply) {
    let is_excused = session.conversation.turn().excuse.is_some_and(|it| it.is_granted);
    if is_excused || WorkTreeRecord::read(&step.root).pause().is_some() {
        return;
    }
    calls::enter(session, &BTreeSet::from([step.root.clone()]));
    let mut verdict = Verdict::new(session, step);
    if let Err(error) = check(session, line, step, &mut verdict, reply) {
        verdict.summary = Summary::unchecked(&format!("{error:#}"));
    }
    verdict.give(session, line, step, reply);
}

fn check(
    session: &Session,
    line: &Line,
    step: &Step,
    verdict: &mut Verdict,
    reply: &mut Reply,
) -> Result<()> {
    let Session { conversation, deadline, .. } = session;
    let project = Project::in_git(step.tree.clone());
    let pending = PendingChanges::open(project, conversation, None, *deadline)?;
    verdict.settings = pending.settings.clone();
    verdict.state = format!("{:?}", pending.owed.now);
    if let Some(cause) = unseen_change(line, step, &pending) {
        verdict.needs_own_command(&cause);
        return Ok(());
    }
    let staging = || line.rehearse(step, *deadline).and_then(|it| it.staging()).ok();
    let before = staging();
    let depth = Depth::Commit(before.as_ref().map(|it| it.committed.clone()));
    let at_first = pending.owed.now.clone();
    let mut tree = check_tree(pending, conversation, depth, &Waiting::of(session, false))?;
    verdict.summary = Summary::of(session, std::slice::from_mut(&mut tree), &<_>::default());
    verdict.note_lack_of_time(&tree.report);

    let rewritten = match at_first.zip(tree.after.as_ref()) {
        Some((now, after)) => Changes::between(&step.root, now, after, *deadline)?.paths,
        None => BTreeSet::new(),
    };
    let after = if rewritten.is_empty() { None } else { staging() };
    if let Some(before) = &before {
        let after = after.as_ref().unwrap_or(before);
        add_unstaged(session, &tree, [before, after], &rewritten, &mut verdict.summary);
    }
    if verdict.summary.faults.is_empty() && !rewritten.is_empty() {
        reply.for_agent.push(format!(
            "editgate: the checks before this commit changed {}; read again before editing there.{}",
            names(&rewritten),
            if before.is_none() { " `git status` shows whether the commit has that." } else { "" }
        ));
        reply.for_agent.extend(verdict.summary.rewrites());
    }
    Ok(())
}

/// What the line itself changes before it commits, if a check would have to see that.
fn unseen_change(line: &Line, step: &Step, pending: &PendingChanges) -> Option<String> {
    let (project, written) = (&pending.project, line.written_before(step));
    let has_tools = |path: &Path| {
        FileJob::of(project, path, Mode::Check, || Earlier::Unknown)
            .is_ok_and(|job| job.is_some_and(|it| it.plan.has_tools()))
    };
    let has_gates = || {
        !pending.turn.skips_gates
            && checks::has_gate_on(project, Occasion::Commit, &pending.owed.config_dirs)
    };
    let writing = |path: &PathBuf| verdict::writing(&project.show(path));
    written.iter().find(|path| has_tools(path)).map(writing).or_else(|| {
        let any = written.first().map(writing);
        any.or_else(|| line.writer_before(step).map(verdict::running)).filter(|_| has_gates())
    })
}

/// The checks saw the work tree, and the commit takes the index. `rewritten` changed during the checks.
fn add_unstaged(
    session: &Session,
    tree: &CheckedTree,
    [before, after]: [&Staging; 2],
    rewritten: &BTreeSet<PathBuf>,
    summary: &mut Summary,
) {
    let is_outdated =
        |path: &&PathBuf| before.committed.contains(*path) && !before.left.contains(*path);
    let (outdated, others): (Vec<_>, Vec<_>) = after.left.iter().partition(is_outdated);
    if !outdated.is_empty() {
        let detail =
            format!("The checks changed {}. Stage that again with `git add`.", names(outdated));
        summary.add("a staged file was changed", detail);
    }
    let agents = tree.pending.owed.authored.iter();
    let agents = agents.filter(|it| matches!(it.author, Author::Agent | Author::AgentInPart));
    let agents: BTreeSet<_> = agents.map(|it| &it.path).collect();
    // To stage only a part may be meant, so each version of such a file is mentioned once.
    let is_news = |path: &&PathBuf| {
        let is_staged = after.committed.contains(*path);
        let version = tree.after.as_ref().filter(|_| is_staged).map(|it| it.dirty.get(*path));
        let topic = format!("unstaged {path:?} {version:?} {:?}", tree.pending.turn.began);
        (rewritten.contains(*path) || is_staged && agents.contains(*path))
            && session.conversation.first_time(&topic) == Some(true)
    };
    let others: Vec<_> = others.into_iter().filter(is_news).collect();
    if !others.is_empty() {
        let detail = format!(
            "The commit would lack the latest changes to {}, which the checks saw. Stage that again with `git add`. If those changes are meant to stay out, commit as before.",
            names(others)
        );
        summary.add("a change is not staged", detail);
    }
}

fn names<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    in_a_row(paths.into_iter().map(|path| path.to_string_lossy()))
}
