//! Lets the agent's own run of a gate count: a pass so that Stop does not run it again, and a failure
//! so that no earlier pass is remembered.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::check::Check;
use super::context::{RunContext, Trigger};
use super::due;
use super::latest::Latest;
use super::outcome::Outcome;
use super::overlap::working_programs;
use super::store::{Slot, StoredVerdict, TreeState};
use crate::base::model::{Deadline, Moment, ShellCall, ShellKind};
use crate::base::shell::{self, Separator, SimpleCommand};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs;
use crate::git::tree::Fingerprint;
use crate::project::Project;
use crate::project::config::Gate;
use crate::project::gate_environment;
use crate::session::conversation::Conversation;
use crate::session::unseen;

/// The command's folder, and all that its result depends on, as it was about to start.
#[derive(PartialEq, Serialize, Deserialize)]
struct Start {
    cwd: PathBuf,
    tree: Fingerprint,
    write_times: String,
    packages: String,
}

impl Start {
    fn read(
        project: &Project,
        call: &ShellCall,
        cwd: &Path,
        deadline: Deadline,
    ) -> Option<(Self, Check, TreeState)> {
        let (gate, root) = (gate_of(project, call, cwd)?, &project.root);
        if !gate_environment(root, &gate.dir, &gate.run).is_the_agents(root) {
            tracing::debug!("the agent's shell lacks the environment of gate {:?}", gate.name);
            return None;
        }
        unseen::note(project, deadline);
        let (check, tree) =
            (Check::of_gate(&gate, root, &[]), TreeState::take(project, deadline).ok()?);
        let start = Self {
            cwd: cwd.to_owned(),
            // The run itself may write ignored files.
            tree: tree.snapshot.fingerprint_of_part(&tree.files, |_, is_ignored| !is_ignored),
            write_times: tree.write_times().to_owned(),
            packages: check.packages(root, root).digest.clone(),
        };
        Some((start, check, tree))
    }
}

/// `id` pairs the command's start with its end.
pub fn starting(
    project: &Project,
    call: &ShellCall,
    cwd: &Path,
    (conversation, id): (&Conversation, &str),
    deadline: Deadline,
) {
    if let Some((start, ..)) = Start::read(project, call, cwd, deadline) {
        let start = Large::keep(&(Moment::now(), start)).map(|it| (id.to_owned(), it));
        let _ = conversation.update(|record| record.own_runs.extend(start));
    }
}

pub fn ended(
    project: &Project,
    call: &ShellCall,
    (conversation, id): (&Conversation, &str),
    deadline: Deadline,
) -> Option<()> {
    conversation.read().own_runs.get(id)?;
    let (at, start): (Moment, Start) =
        conversation.update(|record| record.own_runs.remove(id)).ok()??.get()?;
    call.succeeded.filter(|succeeded| *succeeded)?;
    let (_, check, tree) =
        Start::read(project, call, &start.cwd, deadline).filter(|it| it.0 == start)?;

    tracing::debug!("the agent's own run of gate {:?} counts", check.name);
    let verdict = StoredVerdict::new(Outcome::Passed { summary: None }, &project.root, at);
    let elapsed = call.duration.unwrap_or(verdict.elapsed);
    // It is dated now, or the agent's call that ran it would seem to have come later and invalidate it.
    let verdict = StoredVerdict { began: Moment::now(), elapsed, is_unclaimed: true, ..verdict };
    let slot = Slot::of(&RunContext::new(project, Trigger::Stop, deadline), &check, &tree);
    // An earlier call, or the person, may have repaired what made it fail.
    let calls = conversation
        .recent_calls()
        .into_iter()
        .filter(|it| it.at < at && it.act.may_change_files());
    let last_change = calls.map(|step| step.at).max().max(conversation.turn().began);
    let earlier = slot.get(Some(&tree));
    slot.put(&verdict.after(earlier.as_ref(), earlier.as_ref().map(|it| it.began) < last_change));
    Latest::note_own_pass(&project.root, &check, tree.fingerprint, elapsed);
    Some(())
}

/// A command in `cwd` has failed. Each gate that has a program in common with it must run again.
pub fn failed(project: &Project, command: &str, cwd: &Path) {
    let root = &project.root;
    let programs = LazyCell::new(|| working_programs(root, command, cwd));
    let homes: BTreeSet<_> =
        Latest::all(root).into_iter().filter_map(|it| it.home).chain([root.clone()]).collect();
    let (mut gates, _) = due::declared(project, &homes);
    gates.retain(|gate| {
        gate.run == command.trim()
            || !programs.is_disjoint(&working_programs(root, &gate.run, &gate.dir))
    });
    if !gates.is_empty() {
        let seen = gates.iter().map(|gate| (Check::id_of(gate, root), Moment::now()));
        let _ = WorkTreeRecord::update(root, |record| record.seen_failing.extend(seen));
    }
}

/// The gate that this is the command of, in the gate's folder and with its exit status intact.
fn gate_of(project: &Project, call: &ShellCall, cwd: &Path) -> Option<Gate> {
    if call.in_background || call.kind != ShellKind::Posix {
        return None;
    }
    let typed = comparable(&call.command)?;
    let (dir, rest) = match &typed[..] {
        [SimpleCommand { words, then: Separator::And, .. }, rest @ ..]
            if words.len() == 2 && words[0].text == "cd" =>
        {
            (fs::resolve(&cwd.join(&words[1].text)), rest)
        }
        all => (cwd.to_owned(), all),
    };
    let is_same = |gate: &&Gate| {
        let is_run =
            |own: Vec<_>| gate.dir == dir && own == rest || gate.dir == cwd && own == typed;
        // The agent may not have built what such a gate needs.
        gate.after.is_empty() && comparable(&gate.run).is_some_and(is_run)
    };
    let homes = fs::upward(&dir, &project.root).chain(fs::upward(cwd, &project.root));
    let mut configs = homes.filter_map(|home| project.config_in(home)?.ok());
    configs.find_map(|config| config.gates.iter().find(is_same).cloned())
}

/// The commands of a line in which any failure is the line's, without a harmless `2>&1`.
fn comparable(line: &str) -> Option<Vec<SimpleCommand>> {
    let mut all = shell::split(line)?;
    all.iter_mut().for_each(|command| command.redirects.retain(|redirect| redirect != "2>&1"));
    let is_intact =
        |it: &SimpleCommand| matches!(it.then, Separator::And | Separator::End) && !it.is_nested;
    all.iter().all(is_intact).then_some(all)
}
