//! What only the person hears as a turn ends: what was left out, left running or left red.

use std::path::PathBuf;
use std::time::Duration;

use super::check_tree::{CheckedTree, Depth};
use crate::base::model::text::{in_a_row, one_line};
use crate::base::model::{Agent, ProblemKind, describe_duration};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::checks::latest::Latest;
use crate::checks::{CheckReport, queue, wording};
use crate::hook::session::Session;
use crate::project::Project;
use crate::project::config::{LOCAL_FILE_NAME, Wait};
use crate::session::owed_mark;

/// A Stop that takes this long is worth the advice to wait less.
const LONG_STOP: Duration = Duration::from_secs(30);

pub fn still_running(trees: &[CheckedTree]) -> Option<String> {
    let checks = trees.iter().flat_map(|tree| &tree.report.checks).filter(|it| it.is_unfinished());
    let names = in_a_row(checks.clone().map(wording::name));
    if checks.clone().any(CheckReport::is_crowded_out) {
        return Some(format!(
            "editgate: not checked: {names}. The time ran out in the queue, behind other checks on this machine. The changes stay owed to the next Stop; `editgate check` runs them now."
        ));
    }
    Some(format!(
        "editgate: still running: {names}. A failure will wake the agent; `editgate status --follow` shows the output."
    ))
}

pub fn as_turn_ends(session: &Session, trees: &[CheckedTree], elapsed: Duration) -> Vec<String> {
    let mut notes: Vec<_> =
        trees.iter().filter_map(|it| wording::written_meanwhile(&it.report)).collect();
    notes.dedup();
    for tree in trees.iter().filter(|tree| tree.depth != Depth::Inherited) {
        let (project, report) = (&tree.pending.project, &tree.report);
        if let Some(left) = tree.pause {
            let left = describe_duration(Duration::from_secs(left.as_secs().div_ceil(60) * 60));
            notes.push(format!("nothing was checked, since checks are paused for another {left}. `editgate resume` ends the pause."));
        } else if tree.has_skipped_gates {
            notes.push("the gates were skipped, since your prompt said [skip tests]. They run with the next change, or at push.".to_owned());
        }
        for check in report.checks.iter().filter(|check| check.is_unfinished()) {
            notes.push(format!("{} did not finish, since another check failed first. It runs with the next change.", wording::name(check)));
        }
        let has_waited =
            |it: &&CheckReport| queue::take_advice_to_isolate(project.identity(), &it.id);
        for gate in report.gates().filter(has_waited) {
            notes.push(format!("gate {:?} waited for its run in another work tree. If it uses no shared service and leaves nothing behind when interrupted, set isolated = true on it in formatters.toml, and such runs go side by side.", gate.name));
        }
        if !tree.pending.owed.is_nothing() {
            notes.extend(local_settings(tree));
        }
        let is_judged = |red: &Latest| {
            let here = trees.iter().filter(|other| other.report.root == report.root);
            here.flat_map(|other| &other.report.checks).any(|check| check.id == red.id)
        };
        for red in Latest::red_gates(project).iter().filter(|red| !is_judged(red)) {
            notes.push(format!("gate {:?} failed when it last ran, and nothing in this turn called for it to run again.", red.name));
        }
        let could_release = session.request.agent == Agent::Claude && session.request.is_attended;
        let tell =
            |record: &mut WorkTreeRecord| !std::mem::replace(&mut record.was_told_of_wait, true);
        if elapsed >= LONG_STOP
            && could_release
            && tree.pending.settings.wait == Wait::All
            && WorkTreeRecord::update(&project.root, tell).unwrap_or_default()
        {
            notes.push(format!(
                "this Stop took {}. To get the turn back sooner and have the agent woken on a failure, add wait = \"5s\" under [stop] in formatters.toml, and run `editgate init`.",
                describe_duration(elapsed)
            ));
        }
    }
    notes.into_iter().map(|note| format!("editgate: {note}")).collect()
}

/// The gates run in the agent's own trees anyway, but new findings cannot be told from old ones.
/// Each loss is told once.
pub fn lost_records(session: &Session) -> Vec<String> {
    let tell = |tree: Project| {
        owed_mark::restore(&tree);
        format!(
            "editgate: its records were deleted or damaged while changes in {} were waiting for their checks, so some may have been missed. Run `editgate check --all` there.",
            one_line(&tree.root.to_string_lossy())
        )
    };
    owed_mark::lost(&session.project).into_iter().map(tell).collect()
}

/// The settings of the person's own that bear on a verdict.
fn local_settings(tree: &CheckedTree) -> Vec<String> {
    let project = &tree.pending.project;
    let note = |dir: &PathBuf, keys: &[String]| {
        let bears = |key: &&String| {
            !["notify", "context", "guard"].iter().any(|table| key.starts_with(table))
        };
        let keys = in_a_row(keys.iter().filter(bears).cloned());
        let file = one_line(&project.show(&dir.join(LOCAL_FILE_NAME)));
        (!keys.is_empty()).then(|| format!("{file} changed this Stop's settings: {keys}."))
    };
    project.configs_read().iter().filter_map(|it| note(&it.dir, &it.local_keys)).collect()
}

/// Whether there is nothing to tell about the checks that ran.
pub fn is_plain_pass(tree: &CheckedTree) -> bool {
    let is_plain = |check: &CheckReport| !check.is_unfinished() && wording::caveat(check).is_none();
    wording::written_meanwhile(&tree.report).is_none()
        && tree.report.checks.iter().all(is_plain)
        && tree.report.problems.iter().all(|problem| problem.kind == ProblemKind::Advice)
}
