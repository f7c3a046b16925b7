//! Lets the agent's own run of a gate count: a pass so that Stop does not run it again, and a failure
//! so that no earlier pass is remembered and Stop knows which tests to try first.

mod line;
mod same;
pub mod statuses;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::line::{AgentLine, GatePart};
use self::statuses::Statuses;
use super::check::Check;
use super::context::{RunContext, Trigger};
use super::due;
use super::latest::Latest;
use super::outcome::Outcome;
use super::overlap::working_programs;
use super::runners::Results;
use super::store::{Slot, StoredVerdict, TreeState};
use crate::base::model::{CheckId, Deadline, Moment, ShellCall};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs;
use crate::git::tree::Fingerprint;
use crate::project::Project;
use crate::project::config::Gate;
use crate::session::conversation::Conversation;
use crate::session::unseen;

/// A command that runs gates, as it was about to start.
#[derive(Serialize, Deserialize)]
struct Start {
    at: Moment,
    cwd: PathBuf,
    /// Where the shell notes exit statuses.
    notes: Option<PathBuf>,
    inputs: Vec<(CheckId, Inputs)>,
}

/// All that a gate's result depends on.
#[derive(PartialEq, Serialize, Deserialize)]
struct Inputs {
    tree: Fingerprint,
    write_times: String,
    packages: String,
}

/// One gate in the agent's command.
struct OwnRun {
    gate: Gate,
    check: Check,
    part: GatePart,
}

impl OwnRun {
    fn all_in(line: &AgentLine, project: &Project, cwd: &Path) -> Vec<Self> {
        let root = &project.root;
        let homes = line.folders().chain([cwd]).flat_map(|dir| fs::upward(dir, root));
        let configs =
            BTreeSet::from_iter(homes).into_iter().filter_map(|it| project.config_in(it)?.ok());
        let of = |gate: Gate| {
            let part = line.part_for(&gate).inspect_err(|why| does_not_count(&gate, why)).ok()?;
            Some(Self { check: Check::of_gate(&gate, root, &[]), gate, part })
        };
        configs
            .flat_map(|config| config.gates.clone())
            .filter(|it| !it.takes_files())
            .filter_map(of)
            .collect()
    }

    fn inputs(&self, root: &Path, tree: &TreeState) -> (CheckId, Inputs) {
        // The run itself may write ignored files, but it has not seen what a later command writes.
        let counts = |_: &Path, is_ignored: bool| !is_ignored || self.part.is_followed;
        let inputs = Inputs {
            tree: tree.snapshot.fingerprint_of_part(&tree.files, counts),
            write_times: tree.write_times().to_owned(),
            packages: self.check.packages(root, root).digest.clone(),
        };
        (self.check.id.clone(), inputs)
    }
}

/// `id` pairs the command's start with its end.
pub fn starting(
    project: &Project,
    call: &ShellCall,
    cwd: &Path,
    (conversation, id): (&Conversation, &str),
    deadline: Deadline,
) -> Option<()> {
    let line = read(project, call, cwd)?;
    let mut runs = OwnRun::all_in(&line, project, cwd);
    runs.retain(|run| {
        let is_known = line.shows_status_of(&run.part) || statuses::can_be_noted();
        if !is_known {
            does_not_count(&run.gate, "a pipe or a later command hides its exit status");
        }
        is_known
    });
    runs.first()?;
    let tree = present_tree(project, deadline)?;
    let start = Start {
        inputs: runs.iter().map(|run| run.inputs(&project.root, &tree)).collect(),
        notes: statuses::ask_for(&runs.iter().flat_map(|run| line.to_note(&run.part)).collect()),
        cwd: cwd.to_owned(),
        at: Moment::now(),
    };
    let start = Large::keep(&start).map(|it| (id.to_owned(), it));
    conversation.update(|record| record.own_runs.extend(start)).ok()
}

pub fn ended(
    project: &Project,
    call: &ShellCall,
    (conversation, id): (&Conversation, &str),
    deadline: Deadline,
) -> Option<()> {
    conversation.read().own_runs.get(id)?;
    let start: Start = conversation.update(|record| record.own_runs.remove(id)).ok()??.get()?;
    statuses::ask_for_none();
    let statuses = start.notes.as_deref().map(Statuses::take).unwrap_or_default();
    let (line, root) = (read(project, call, &start.cwd)?, &project.root);
    let context = RunContext::new(project, Trigger::Stop, deadline);
    let tree = LazyCell::new(|| present_tree(project, deadline));
    for run in OwnRun::all_in(&line, project, &start.cwd) {
        let OwnRun { gate, check, part } = &run;
        let took = call.duration.unwrap_or(start.at.elapsed());
        let own_time = (!part.is_preceded && !part.is_followed).then_some(took);
        match line.has_passed(part, &statuses, call.succeeded) {
            Err(why) => does_not_count(gate, &why),
            Ok(false) => {
                does_not_count(gate, "it failed");
                note_failing(root, gate);
                let output = context.mask(&gate.dir).apply(&call.output).into_owned();
                let results = Results::read(&gate.run, &gate.dir, &output, &[], false);
                if !results.failed.is_empty() {
                    Latest::note_own_failure(root, check, results, own_time);
                }
            }
            Ok(true) => match &*tree {
                Some(tree) if start.inputs.contains(&run.inputs(root, tree)) => {
                    tracing::debug!("the agent's own run of gate {:?} counts", gate.name);
                    let verdict =
                        StoredVerdict::new(Outcome::Passed { summary: None }, root, start.at);
                    let verdict = StoredVerdict { elapsed: took, ..verdict };
                    store(verdict, &Slot::of(&context, check, tree), tree, conversation);
                    Latest::note_own_pass(root, check, tree.fingerprint.clone(), own_time);
                }
                _ => does_not_count(gate, "files or packages changed during the command"),
            },
        }
    }
    Some(())
}

fn store(verdict: StoredVerdict, slot: &Slot, tree: &TreeState, conversation: &Conversation) {
    // An earlier call, or the person, may have repaired what made it fail.
    let calls = conversation.recent_calls().into_iter();
    let calls = calls.filter(|it| it.at < verdict.began && it.act.may_change_files());
    let last_change = calls.map(|step| step.at).max().max(conversation.turn().began);
    // It is dated now, or the agent's call that ran it would seem to have come later and invalidate it.
    let verdict = StoredVerdict { began: Moment::now(), is_unclaimed: true, ..verdict };
    let earlier = slot.get(Some(tree));
    slot.put(&verdict.after(earlier.as_ref(), earlier.as_ref().map(|it| it.began) < last_change));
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
    gates.iter().for_each(|gate| note_failing(root, gate));
}

fn note_failing(root: &Path, gate: &Gate) {
    let id = Check::id_of(gate, root);
    let _ = WorkTreeRecord::update(root, |record| record.seen_failing.insert(id, Moment::now()));
}

fn read<'a>(project: &'a Project, call: &ShellCall, cwd: &Path) -> Option<AgentLine<'a>> {
    let line = AgentLine::read(call, cwd, &project.root);
    line.inspect_err(|why| tracing::debug!("the agent's command counts for no gate: {why}")).ok()
}

fn present_tree(project: &Project, deadline: Deadline) -> Option<TreeState> {
    unseen::note(project, deadline);
    TreeState::take(project, deadline).ok()
}

fn does_not_count(gate: &Gate, why: &str) {
    tracing::debug!("the agent's command does not count for gate {:?}: {why}", gate.name);
}
