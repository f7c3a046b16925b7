//! Lets the agent's own run of a gate count, so that Stop does not run it again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::check::Check;
use super::latest::Latest;
use super::outcome::Outcome;
use super::store::{Slot, StoredVerdict, TreeState};
use crate::base::model::{Deadline, Moment, ShellCall, ShellKind};
use crate::base::shell::{self, Joint, SimpleCommand};
use crate::base::state::Large;
use crate::base::sys::fs;
use crate::git::tree::Fingerprint;
use crate::project::Project;
use crate::project::config::Gate;
use crate::session::conversation::Conversation;

/// The tree as the command was about to start.
#[derive(Serialize, Deserialize)]
struct Start {
    cwd: PathBuf,
    at: Moment,
    tree: Fingerprint,
    write_times: String,
}

/// `id` pairs the command's start with its end.
pub fn starting(
    project: &Project,
    call: &ShellCall,
    cwd: &Path,
    (conversation, id): (&Conversation, &str),
    deadline: Deadline,
) {
    let tree = gate_of(project, call, cwd).and_then(|_| TreeState::take(project, deadline).ok());
    if let Some(tree) = tree {
        let (cwd, write_times) = (cwd.to_owned(), tree.write_times().to_owned());
        let start =
            Large::keep(&Start { cwd, at: Moment::now(), tree: tree.fingerprint, write_times });
        let _ = conversation
            .update(|record| record.own_runs.extend(start.map(|it| (id.to_owned(), it))));
    }
}

pub fn ended(
    project: &Project,
    call: &ShellCall,
    (conversation, id): (&Conversation, &str),
    deadline: Deadline,
) -> Option<()> {
    conversation.read().own_runs.get(id)?;
    let start: Start = conversation.update(|record| record.own_runs.remove(id)).ok()??.get()?;
    let gate = gate_of(project, call, &start.cwd).filter(|_| call.succeeded == Some(true))?;
    let tree = TreeState::take(project, deadline).ok()?;
    (tree.fingerprint == start.tree && tree.write_times() == start.write_times).then_some(())?;

    tracing::debug!("the agent's own run of gate {:?} counts", gate.name);
    let check = Check::of_gate(&gate, &project.root, &[]);
    let slot = Slot::of(project, &check, &tree.fingerprint);
    let verdict = StoredVerdict::new(Outcome::Passed { summary: None }, &project.root, start.at);
    let elapsed = call.duration.unwrap_or(verdict.elapsed);
    // As of now, since the command itself is the last thing that the agent did.
    let verdict = StoredVerdict { began: Moment::now(), elapsed, is_unclaimed: true, ..verdict };
    slot.put(&verdict.after(slot.get(Some(&tree)).as_ref()));
    Latest::note_own_pass(&project.root, &check, tree.fingerprint, elapsed);
    Some(())
}

/// The gate that this is the command of, in the gate's folder and with its exit status intact.
fn gate_of(project: &Project, call: &ShellCall, cwd: &Path) -> Option<Gate> {
    if call.in_background || call.kind != ShellKind::Posix {
        return None;
    }
    let typed = comparable(&call.command)?;
    let (dir, rest) = match &typed[..] {
        [SimpleCommand { words, then: Joint::And, .. }, rest @ ..]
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
        |it: &SimpleCommand| matches!(it.then, Joint::And | Joint::End) && !it.is_nested;
    all.iter().all(is_intact).then_some(all)
}
