//! At Stop: checks every work tree that the conversation changed, decides, and settles the debts.

mod answer;
pub(super) mod check_tree;
pub(super) mod decide;
mod notes;
mod rewrites;
mod settle;
pub(super) mod summary;
pub(super) mod waiting;

use std::collections::BTreeSet;
use std::path::PathBuf;

use answer::{StopAnswer, blocks_so_far, state_of};
use anyhow::Result;
use check_tree::{CheckedTree, Depth, check_tree};
use decide::Decision;
use summary::Summary;
use waiting::Waiting;

use super::notify;
use super::pending::PendingChanges;
use super::session::Session;
use crate::base::model::text::one_line;
use crate::base::model::{Objection, Reply, Stop};
use crate::base::state;
use crate::session::turn::Turn;
use crate::session::{self, Owed, owed_mark};

/// After this many Stops in a row without a verdict, the person hears of each.
const SILENT_POSTPONEMENTS: u32 = 2;

/// With `subagent`, only that agent's files are checked.
pub fn answer(session: &Session, stop: &Stop, subagent: Option<&String>) -> Result<Reply> {
    if stop.planning || stop.agents_running && subagent.is_none() {
        return Ok(postpone(session, stop, subagent));
    }
    if subagent.is_none() {
        waiting::announce_stop(session);
    }
    let (conversation, waiting) = (&session.conversation, Waiting::of(session, false));
    let blocks = blocks_so_far(session, stop, subagent);
    let mut trees = own_trees(&waiting, subagent)?;
    let mut summary = Summary::of(session, &mut trees, &blocks);
    let is_unfinished = trees.iter().any(|tree| tree.is_released);
    if summary.faults.is_empty() && !is_unfinished && subagent.is_none() {
        let mut inherited = inherited_trees(&waiting)?;
        for theirs in &mut inherited {
            let own = trees.iter().filter(|own| own.report.root == theirs.report.root);
            theirs.weakened.retain(|it| !own.clone().any(|own| own.weakened.contains(it)));
        }
        summary.for_person.extend(Summary::of(session, &mut inherited, &blocks).for_person);
        // Both conversations may have met the same things.
        let mut told = BTreeSet::new();
        summary.for_person.retain(|note| told.insert(note.clone()));
        trees.extend(inherited);
    }

    let answer = StopAnswer::new(session, stop, subagent, &trees, &summary, blocks);
    let mut reply = answer.reply(summary, &waiting);
    if subagent.is_some() {
        return Ok(reply);
    }
    conversation.update_turn(|turn| turn.is_released = answer.decision == Decision::Release);
    match answer.decision {
        Decision::Block { .. } => settle::keep_owing(trees, true),
        Decision::Release => {
            reply.for_person.extend(notes::still_running(&trees));
            reply.for_person.extend(notes::lost_records(session));
            settle::keep_owing(trees, false);
        }
        Decision::Pass | Decision::Excused | Decision::GiveWay(_) => {
            reply.for_person.extend(notes::as_turn_ends(session, &trees, waiting.began.elapsed()));
            reply.for_person.extend(notes::lost_records(session));
            state::prune::now_and_then();
            settle::settle(session, stop, trees);
        }
    }
    Ok(reply)
}

/// The reason to wake an idle agent with, once the checks that its Stop left running have failed.
pub fn wake(session: &Session, stop: &Stop) -> Option<String> {
    waiting::stand_by(session)?;
    let (conversation, waiting) = (&session.conversation, Waiting::of(session, true));
    let tell = |error: &anyhow::Error| {
        let cause = one_line(&format!("{error:#}"));
        notify::tell(session, &format!("The checks did not finish, and stay owed: {cause}"));
    };
    let mut trees = own_trees(&waiting, None).inspect_err(tell).ok()?;
    let mut blocks = conversation.blocks(None);
    let summary = Summary::of(session, &mut trees, &blocks);
    if waiting::is_superseded(session)
        || summary.faults.is_empty() && trees.iter().any(|it| it.is_released)
    {
        return None;
    }
    let failures = [&summary.faults[..], &summary.findings_left].concat().join("; ");
    if !failures.is_empty() {
        notify::tell(
            session,
            &format!("The checks ended after the turn, and {}.", failures.trim_end_matches('.')),
        );
    }
    if summary.faults.is_empty() {
        // Nobody would hear of a gap now, so one is left for the next Stop to tell.
        let is_plain = summary.for_person.is_empty() && trees.iter().all(notes::is_plain_pass);
        if is_plain && owed_mark::lost(&session.project).is_empty() {
            settle::settle(session, stop, trees);
        }
        return None;
    }
    let tree = Some(state_of(&trees, |tree| &tree.after));
    if std::mem::replace(&mut blocks.woken_for, tree.clone()) == tree {
        return None;
    }
    let Some(Objection::Block(reason)) =
        StopAnswer::new(session, stop, None, &trees, &summary, blocks)
            .reply(summary, &waiting)
            .objection
    else {
        return None;
    };
    conversation.update_turn(|turn| turn.is_released = false);
    settle::keep_owing(trees, true);
    Some(reason)
}

/// The answer when the checks themselves broke down. It blocks, within the same limits.
pub fn unchecked(session: &Session, stop: &Stop, subagent: Option<&String>, cause: &str) -> Reply {
    let (summary, blocks) = (Summary::unchecked(cause), blocks_so_far(session, stop, subagent));
    StopAnswer::new(session, stop, subagent, &[], &summary, blocks)
        .reply(summary, &Waiting::of(session, false))
}

/// The work may be half done, so there is no verdict yet. The changes stay owed.
fn postpone(session: &Session, stop: &Stop, subagent: Option<&String>) -> Reply {
    let (conversation, mut reply) = (&session.conversation, Reply::default());
    if subagent.is_none() && has_waiting_changes(session) {
        conversation.update_turn(|turn| turn.postponements += 1);
        let turn = conversation.turn();
        let cause = if stop.planning {
            "the agent is in plan mode"
        } else {
            "a background agent is still at work"
        };
        let message = format!(
            "editgate: the checks are postponed, since {cause}. Changes are waiting for them; `editgate check` runs them now."
        );
        reply.for_person.extend((turn.postponements > SILENT_POSTPONEMENTS).then_some(message));
    }
    reply
}

fn has_waiting_changes(session: &Session) -> bool {
    let (conversation, journal) = (&session.conversation, session.conversation.journal());
    // A command such as `git stash` writes nothing of the agent's own, and still changes the tree.
    let has_changed = |tree| {
        Owed::with_present_settings(&tree, conversation, None, session.deadline)
            .is_ok_and(|it| !it.is_nothing())
    };
    let roots: BTreeSet<_> = journal.iter().flat_map(|step| step.act.roots()).collect();
    journal.iter().any(|step| step.act.may_write_text())
        || roots.into_iter().filter_map(|root| session.work_tree(root)).any(has_changed)
}

fn own_trees(waiting: &Waiting, subagent: Option<&String>) -> Result<Vec<CheckedTree>> {
    let session = waiting.session;
    let (conversation, turn) = (&session.conversation, session.conversation.turn());
    let journal = conversation.journal();
    let steps =
        journal.iter().filter(|step| subagent.is_none() || step.subagent.as_ref() == subagent);
    let mut roots: BTreeSet<PathBuf> = steps.flat_map(|step| step.act.roots()).cloned().collect();
    if subagent.is_none() {
        roots.extend(turn.began.is_none().then(|| session.project.root.clone()));
        roots.extend(turn.roots);
    }
    let depth = if subagent.is_some() { Depth::Files } else { Depth::Whole };
    let one = |project| {
        check_tree(
            PendingChanges::open(project, conversation, subagent, session.deadline)?,
            conversation,
            depth.clone(),
            waiting,
        )
    };
    roots.iter().filter_map(|root| session.work_tree(root)).map(one).collect()
}

/// What other conversations left unjudged here, as after an interruption and `/clear`.
fn inherited_trees(waiting: &Waiting) -> Result<Vec<CheckedTree>> {
    let session = waiting.session;
    let (own, mut trees) = (&session.conversation, Vec::new());
    let Turn { began, mut roots, .. } = own.turn();
    roots.insert(session.project.root.clone());
    for root in &roots {
        for other in session::left_by_others(root, own, began) {
            let Some(project) = session.work_tree(root) else { break };
            let owed = Owed::with_present_settings(&project, &other, None, session.deadline)?;
            trees.push(check_tree(
                PendingChanges::of(project, owed, own),
                &other,
                Depth::Inherited,
                waiting,
            )?);
        }
    }
    Ok(trees)
}
