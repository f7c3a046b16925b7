//! At Stop: judges every work tree that the conversation changed, decides, and settles the debts.

mod case;
mod decide;
mod judge;
mod notes;
mod ruling;
mod settle;
mod waiting;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use case::Case;
use decide::Decision;
use judge::{Depth, Judged, judge};
use ruling::{Ruling, blocks_so_far, state_of};
use waiting::Patience;

use super::inquiry::Inquiry;
use super::notify;
use super::session::Session;
use crate::base::model::text::one_line;
use crate::base::model::{Reply, Stop, Verdict};
use crate::base::state;
use crate::session::turn::Turn;
use crate::session::{self, Owed, witness};

/// After this many Stops in a row without a verdict, the person hears of each.
const SILENT_POSTPONEMENTS: u32 = 2;

/// With `subagent`, only that agent's files are checked.
pub fn answer(session: &Session, stop: &Stop, subagent: Option<&String>) -> Result<Reply> {
    if stop.planning || stop.agents_running && subagent.is_none() {
        return Ok(postpone(session, stop, subagent));
    }
    let _stopping = subagent.is_none().then(|| waiting::announce_stop(session));
    let (conversation, patience) = (&session.conversation, Patience::of(session, false));
    let blocks = blocks_so_far(session, stop, subagent);
    let mut trees = own_trees(&patience, subagent)?;
    let mut case = Case::of(session, &mut trees, &blocks);
    let is_unfinished = trees.iter().any(|tree| tree.is_released);
    if case.faults.is_empty() && !is_unfinished && subagent.is_none() {
        let mut inherited = inherited_trees(&patience)?;
        for theirs in &mut inherited {
            let own = trees.iter().filter(|own| own.report.root == theirs.report.root);
            theirs.weakened.retain(|it| !own.clone().any(|own| own.weakened.contains(it)));
        }
        case.for_person.extend(Case::of(session, &mut inherited, &blocks).for_person);
        // Both conversations may have met the same things.
        let mut told = BTreeSet::new();
        case.for_person.retain(|note| told.insert(note.clone()));
        trees.extend(inherited);
    }

    let ruling = Ruling::new(session, stop, subagent, &trees, &case, blocks);
    let mut reply = ruling.reply(case, &patience);
    if subagent.is_some() {
        return Ok(reply);
    }
    let is_released = ruling.decision == Decision::Release;
    if conversation.turn().is_released != is_released {
        conversation.save_turn(&Turn { is_released, ..conversation.turn() });
    }
    match ruling.decision {
        Decision::Block { .. } => settle::keep_owing(trees, true),
        Decision::Release => {
            reply.for_person.extend(notes::still_running(&trees));
            reply.for_person.extend(notes::lost_records(session));
            settle::keep_owing(trees, false);
        }
        Decision::Pass | Decision::Excused | Decision::GiveWay(_) => {
            reply.for_person.extend(notes::as_turn_ends(session, &trees, patience.began.elapsed()));
            reply.for_person.extend(notes::lost_records(session));
            state::prune::now_and_then();
            settle::settle(session, stop, trees);
        }
    }
    Ok(reply)
}

/// The reason to wake an idle agent with, once the checks that its Stop left running have failed.
pub fn wake(session: &Session, stop: &Stop) -> Option<String> {
    let _standing_by = waiting::stand_by(session)?;
    let (conversation, patience) = (&session.conversation, Patience::of(session, true));
    let tell = |error: &anyhow::Error| {
        let cause = one_line(&format!("{error:#}"));
        notify::tell(session, &format!("The checks did not finish, and stay owed: {cause}"));
    };
    let mut trees = own_trees(&patience, None).inspect_err(tell).ok()?;
    let mut blocks = conversation.blocks(None);
    let case = Case::of(session, &mut trees, &blocks);
    if waiting::is_superseded(session)
        || case.faults.is_empty() && trees.iter().any(|it| it.is_released)
    {
        return None;
    }
    if case.faults.is_empty() {
        // Nobody would hear of a gap now, so one is left for the next Stop to tell.
        if trees.iter().all(notes::is_plain_pass) && witness::lost(&session.project).is_empty() {
            settle::settle(session, stop, trees);
        }
        return None;
    }
    notify::tell(
        session,
        &format!("The checks ended after the turn, and {}.", case.faults.join("; ")),
    );
    let tree = Some(state_of(&trees, |tree| &tree.after));
    if std::mem::replace(&mut blocks.woken_for, tree.clone()) == tree {
        return None;
    }
    let Some(Verdict::Block(reason)) =
        Ruling::new(session, stop, None, &trees, &case, blocks).reply(case, &patience).verdict
    else {
        return None;
    };
    conversation.save_turn(&Turn { is_released: false, ..conversation.turn() });
    settle::keep_owing(trees, true);
    Some(reason)
}

/// The answer when the checks themselves broke down. It blocks, within the same limits.
pub fn unchecked(session: &Session, stop: &Stop, subagent: Option<&String>, cause: &str) -> Reply {
    let (case, blocks) = (Case::unchecked(cause), blocks_so_far(session, stop, subagent));
    Ruling::new(session, stop, subagent, &[], &case, blocks)
        .reply(case, &Patience::of(session, false))
}

/// The work may be half done, so there is no verdict yet. The changes stay owed.
fn postpone(session: &Session, stop: &Stop, subagent: Option<&String>) -> Reply {
    let (conversation, mut reply) = (&session.conversation, Reply::default());
    if subagent.is_none() && has_waiting_changes(session) {
        let mut turn = conversation.turn();
        turn.postponements += 1;
        conversation.save_turn(&turn);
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
        Owed::unpinned(&tree, conversation, None, session.deadline).is_ok_and(|it| !it.is_nothing())
    };
    let roots: BTreeSet<_> = journal.iter().flat_map(|step| step.act.roots()).collect();
    journal.iter().any(|step| step.act.authors())
        || roots.into_iter().filter_map(|root| session.work_tree(root)).any(has_changed)
}

fn own_trees(patience: &Patience, subagent: Option<&String>) -> Result<Vec<Judged>> {
    let session = patience.session;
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
        judge(
            Inquiry::open(project, conversation, subagent, session.deadline)?,
            conversation,
            depth,
            patience,
        )
    };
    roots.iter().filter_map(|root| session.work_tree(root)).map(one).collect()
}

/// What other conversations left unjudged here, as after an interruption and `/clear`.
fn inherited_trees(patience: &Patience) -> Result<Vec<Judged>> {
    let session = patience.session;
    let (own, mut trees) = (&session.conversation, Vec::new());
    let Turn { began, mut roots, .. } = own.turn();
    roots.insert(session.project.root.clone());
    for root in &roots {
        for other in session::left_by_others(root, own, began) {
            let Some(project) = session.work_tree(root) else { break };
            let owed = Owed::unpinned(&project, &other, None, session.deadline)?;
            trees.push(judge(Inquiry::of(project, owed, own), &other, Depth::Inherited, patience)?);
        }
    }
    Ok(trees)
}
