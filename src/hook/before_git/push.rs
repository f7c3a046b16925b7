//! Before the agent's push or pull request: the verdict that git's pre-push hook would give.

use anyhow::{Context, Result, bail};

use super::line::{Action, Line, Step};
use super::verdict::{self, Verdict};
use crate::base::model::text::one_line;
use crate::base::model::{Deadline, Reply};
use crate::base::shell::{ArgList, GitCall};
use crate::base::sys::fs::relative;
use crate::checks::has_gate_on;
use crate::checks::push::{check_commit, how_to_fix};
use crate::git::hooks::HookPlaces;
use crate::git::tree::push::{Pushed, jj, requested};
use crate::hook::session::Session;
use crate::hook::stop::summary::Summary;
use crate::project::Project;
use crate::project::config::Occasion;
use crate::session::unseen;

/// Git's hook sees the real commits and what the remote reports, and has no client's time limit.
pub fn is_left_to_git(line: &Line, step: &Step) -> bool {
    let is_hooked = |push: &Step| {
        let places = || HookPlaces::of(&Project::in_git(push.tree.clone()));
        push.action == Action::Push
            && !push.skips_hooks
            && places().is_ok_and(|it| it.is_in_force())
    };
    let mut earlier = line.steps.iter().filter(|it| it.at < step.at && it.root == step.root);
    is_hooked(step) || step.action == Action::PullRequest && earlier.any(is_hooked)
}

pub fn judge(session: &Session, line: &Line, step: &Step, reply: &mut Reply) {
    let mut verdict = Verdict::new(session, step);
    match sent(line, step, session.deadline) {
        Ok(commits) if commits.is_empty() => return,
        Ok(commits) => {
            verdict.state = format!("{commits:?}");
            if let Err(error) = check(step, &commits, session.deadline, &mut verdict) {
                verdict.summary = Summary::unchecked(&format!("{error:#}"));
            }
        }
        // Without a gate there is too little left to check, after the commit's own checks.
        Err(_)
            if !has_gate_on(
                &Project::in_git(step.tree.clone()),
                Occasion::Push,
                &<_>::default(),
            ) =>
        {
            return;
        }
        Err(error) => verdict.needs_own_command(&format!("{error:#}")),
    }
    verdict.give(session, line, step, reply);
}

fn sent(line: &Line, step: &Step, deadline: Deadline) -> Result<Vec<Pushed>> {
    let is_after_commit =
        line.steps.iter().any(|it| it.at < step.at && it.action == Action::Commit);
    if let Some(path) = line.written_before(step).first().filter(|_| is_after_commit) {
        bail!(verdict::writing(&relative(path, &step.root)));
    }
    // A script may commit too, as `npm version` does.
    if let Some(program) = line.writer_before(step) {
        bail!(verdict::running(program));
    }
    let (rehearsal, command) = (line.rehearse(step, deadline)?, line.command(step));
    let args = |valued| ArgList::parse(&command.args, valued);
    match step.action {
        Action::JjPush if is_after_commit => bail!("jj has not seen the commit yet"),
        Action::JjPush => jj::by_push(&step.root, &args(jj::VALUED), deadline),
        Action::PullRequest => {
            requested::by_pull_request(&rehearsal, &args(requested::PULL_REQUEST_VALUED))
        }
        Action::Push | Action::Commit => {
            let git = GitCall::of(command).context("it is no call of git")?;
            requested::by_push(&rehearsal, &ArgList::parse(git.args, git.valued_options()))
        }
    }
}

/// Ends at the first commit that does not pass.
fn check(step: &Step, commits: &[Pushed], deadline: Deadline, verdict: &mut Verdict) -> Result<()> {
    let project = Project::in_git(step.tree.clone());
    unseen::note(&project, deadline);
    for pushed in commits {
        let mut report = check_commit(&project, pushed, true, deadline)?;
        report.hide_secrets(&project);
        let earlier = std::mem::take(&mut verdict.summary.for_person);
        verdict.summary = Summary::of_push(&report, how_to_fix(pushed));
        verdict.summary.for_person.extend(earlier);
        verdict.note_lack_of_time(&report);
        if !verdict.summary.faults.is_empty() {
            let name = one_line(&pushed.name);
            verdict.summary.details.push(match pushed.is_rehearsed {
                true => format!("This is about the commit that the command would make on {name}."),
                false => format!(
                    "This is about {name} at {}, so a fix counts once it is committed.",
                    &pushed.commit[..7]
                ),
            });
            break;
        }
    }
    Ok(())
}
