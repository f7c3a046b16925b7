//! Brings the debts up to a Stop's decision.

use std::collections::BTreeSet;

use super::check_tree::{CheckedTree, Depth};
use crate::base::model::{CheckId, Status, Stop};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::checks::CheckReport;
use crate::hook::early;
use crate::hook::pending::PendingChanges;
use crate::hook::session::Session;
use crate::project::secrets::unfit_to_store;
use crate::session::commands::FILE_CLOCK_TICK;
use crate::session::journal::Act;
use crate::session::turn::Turn;
use crate::session::{Debt, owed_mark, own_work};

/// The turn goes on, or has ended without its verdict. The gates that did not pass stay due.
pub fn keep_owing(trees: Vec<CheckedTree>, is_block: bool) {
    for tree in trees.into_iter().filter(|tree| tree.holds_agent()) {
        let unsettled = gates_that(&tree, |gate| gate.status() != Status::Good);
        let PendingChanges { project, owed, .. } = tree.pending;
        let mut debt = Debt { unsettled, is_open: true, ..owed.debt };
        if let Some(now) = tree.after.filter(|_| is_block) {
            let (_, failed) = debt.blocked.get_or_insert_with(|| {
                now.keep_texts(&project.root, unfit_to_store(&project));
                (now, None)
            });
            for failure in
                tree.report.gates().filter(|it| it.blocks()).filter_map(|it| it.outcome.failure())
            {
                failed.get_or_insert_default().extend(failure.results.failed.iter().cloned());
            }
        }
        // A prompt may have come meanwhile, and its settings then stay.
        let Debt { unsettled, blocked, has_lost_calls, .. } = debt;
        let owing = |stored| Debt { unsettled, blocked, has_lost_calls, is_open: true, ..stored };
        let _ = tree.conversation.update(|it| Debt::change(it.in_tree(&project.root), owing));
    }
}

/// Everything has passed, or the person is being told that it has not.
pub fn settle(session: &Session, stop: &Stop, trees: Vec<CheckedTree>) {
    let conversation = &session.conversation;
    let journal = conversation.journal();
    let still_running = journal.iter().filter(|step| match &step.act {
        Act::ShellEnd(command) => {
            command.is_detached || command.in_background && stop.shells_running != Some(false)
        }
        Act::StillRunning { .. } => stop.shells_running == Some(true),
        _ => false,
    });
    let mut still_running: BTreeSet<_> =
        still_running.flat_map(|step| step.act.roots()).cloned().collect();
    if stop.shells_running == Some(true) && still_running.is_empty() {
        // Its start is not on record, as when the person sent it to the background.
        still_running.insert(session.project.root.clone());
    }

    let (inherited, own): (Vec<_>, Vec<_>) =
        trees.into_iter().partition(|it| it.depth == Depth::Inherited);
    let has_verdict = |it: &&CheckedTree| {
        it.pause.is_none() && !it.has_skipped_gates && it.report.moved.is_empty()
    };
    for tree in inherited.iter().filter(has_verdict) {
        Debt::cover(&tree.report.root, &tree.conversation);
    }
    for tree in own {
        let is_void = !tree.report.moved.is_empty();
        let mut unsettled =
            gates_that(&tree, |gate| gate.is_unfinished() || is_void && !gate.is_remembered);
        let PendingChanges { project, owed, .. } = tree.pending;
        let was_checked = |id: &CheckId| tree.report.checks.iter().any(|check| check.id == *id);
        let is_left_out = tree.pause.is_some() || tree.has_skipped_gates;
        if is_left_out || !owed.is_agents {
            unsettled.extend(owed.debt.unsettled.iter().filter(|id| !was_checked(id)).cloned());
        }
        let _ = WorkTreeRecord::update(&project.root, |record| {
            if is_left_out {
                record.skipped_since =
                    record.skipped_since.take().or_else(|| Large::keep(&owed.changes.base));
            } else if owed.is_agents && !owed.is_nothing() {
                record.skipped_since = None;
            }
        });
        own_work::remember(&owed, conversation);
        Debt::settle(&project, conversation, tree.after, unsettled);
    }
    let mut roots = Vec::new();
    for tree in still_running.iter().filter_map(|root| session.work_tree(root)) {
        owed_mark::open(&tree);
        roots.push(tree.root);
    }
    conversation.close_journal(roots.into_iter());
    if !still_running.is_empty() {
        // So that whatever the command writes after this answer is stamped after the note.
        std::thread::sleep(FILE_CLOCK_TICK);
    }
    early::end(conversation);
    conversation.update_turn(Turn::settle);
}

fn gates_that(tree: &CheckedTree, test: impl Fn(&CheckReport) -> bool) -> BTreeSet<CheckId> {
    tree.report.gates().filter(|gate| test(gate)).map(|gate| gate.id.clone()).collect()
}
