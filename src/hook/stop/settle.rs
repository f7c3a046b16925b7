//! Brings the debts up to a Stop's decision.

use std::collections::BTreeSet;

use super::judge::{Depth, Judged};
use crate::base::model::{CheckId, Status, Stop};
use crate::checks::CheckReport;
use crate::hook::early;
use crate::hook::inquiry::Inquiry;
use crate::hook::session::Session;
use crate::project::secrets::unfit_to_store;
use crate::session::commands::FILE_CLOCK_TICK;
use crate::session::journal::Act;
use crate::session::turn::Turn;
use crate::session::{Debt, own_work, skipped, witness};

/// The turn goes on, or has ended without its verdict. The gates that did not pass stay due.
pub fn keep_owing(trees: Vec<Judged>, is_block: bool) {
    for tree in trees.into_iter().filter(|tree| tree.holds_agent()) {
        let unsettled = gates_that(&tree, |gate| gate.status() != Status::Good);
        let Inquiry { project, owed, .. } = tree.inquiry;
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
        debt.save(&project.root, &tree.conversation);
    }
}

/// Everything has passed, or the person is being told that it has not.
pub fn settle(session: &Session, stop: &Stop, trees: Vec<Judged>) {
    let conversation = &session.conversation;
    let journal = conversation.journal();
    let lingering = journal.iter().filter(|step| match &step.act {
        Act::ShellEnd(command) => {
            command.is_detached || command.in_background && stop.shells_running != Some(false)
        }
        Act::Lingers { .. } => stop.shells_running == Some(true),
        _ => false,
    });
    let mut lingering: BTreeSet<_> = lingering.flat_map(|step| step.act.roots()).cloned().collect();
    if stop.shells_running == Some(true) && lingering.is_empty() {
        // Its start is not on record, as when the person sent it to the background.
        lingering.insert(session.project.root.clone());
    }

    let (inherited, own): (Vec<_>, Vec<_>) =
        trees.into_iter().partition(|it| it.depth == Depth::Inherited);
    let has_verdict =
        |it: &&Judged| it.pause.is_none() && !it.has_skipped_gates && it.report.moved.is_empty();
    for tree in inherited.iter().filter(has_verdict) {
        Debt::cover(&tree.report.root, &tree.conversation);
    }
    for tree in own {
        let is_void = !tree.report.moved.is_empty();
        let mut unsettled =
            gates_that(&tree, |gate| gate.is_unfinished() || is_void && !gate.is_remembered);
        let Inquiry { project, owed, .. } = tree.inquiry;
        let is_judged = |id: &CheckId| tree.report.checks.iter().any(|check| check.id == *id);
        let is_left_out = tree.pause.is_some() || tree.has_skipped_gates;
        if is_left_out || !owed.is_agents {
            unsettled.extend(owed.debt.unsettled.iter().filter(|id| !is_judged(id)).cloned());
        }
        if is_left_out {
            skipped::note(&project.root, &owed.changes.base);
        } else if owed.is_agents && !owed.is_nothing() {
            skipped::clear(&project.root);
        }
        own_work::remember(&owed, conversation);
        Debt { unsettled, ..owed.debt }.settle(&project, conversation, tree.after);
    }
    conversation.close_journal();
    for tree in lingering.iter().filter_map(|root| session.work_tree(root)) {
        witness::open(&tree);
        conversation.note(None, Act::Lingers { root: tree.root });
    }
    if !lingering.is_empty() {
        // So that whatever the command writes after this answer is stamped after the note.
        std::thread::sleep(FILE_CLOCK_TICK);
    }
    early::end(conversation);

    let turn = conversation.turn();
    // Where prompts are not wired, nothing else would end an excuse.
    let ends_excuse = turn.began.is_none() && turn.excuse.is_some();
    if turn.postponements > 0 || turn.is_released || ends_excuse {
        let excuse = turn.excuse.filter(|_| !ends_excuse);
        conversation.save_turn(&Turn { postponements: 0, is_released: false, excuse, ..turn });
    }
}

fn gates_that(tree: &Judged, test: impl Fn(&CheckReport) -> bool) -> BTreeSet<CheckId> {
    tree.report.gates().filter(|gate| test(gate)).map(|gate| gate.id.clone()).collect()
}
