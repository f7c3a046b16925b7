//! Begins a turn. Only the person's prompt resets the limits and unpins the settings.

use super::session::Session;
use crate::base::model::{Moment, Reply};
use crate::base::sys::parallel;
use crate::project::secrets::listing;
use crate::session::blocks::Blocks;
use crate::session::journal::Act;
use crate::session::turn::Turn;
use crate::session::{net, owed_mark};

const SKIP: &str = "[skip tests]";

pub fn answer(session: &Session, text: &str) -> Reply {
    let Session { conversation, request, .. } = session;
    session.remember_home();
    crate::git::checkout::sweep();
    let (blocks, earlier) = (conversation.blocks(None), conversation.turn());
    // Some clients send a block back as a prompt.
    let is_our_block = !blocks.headline.is_empty() && text.contains(&blocks.headline);
    let mut reply = Reply::default();
    // The prompt that starts a subagent is the agent's own.
    if request.subagent.is_some() {
        return reply;
    }
    let is_new_turn = request.is_from_person && !is_our_block;
    if is_new_turn {
        if earlier.is_released {
            let message = "editgate: the checks of the last turn have not passed yet. The next Stop waits for them again; `editgate status` shows them.";
            reply.for_person.push(message.to_owned());
        }
        reply.for_person.extend(super::losses::at_prompt(session));
        let find_secret_files = || listing::refresh(&session.project);
        parallel::both(|| begin(session, earlier, text), find_secret_files);
        super::early::take_baseline(session);
    } else {
        // The command that was left running may be what woke the agent, and may have written files.
        for step in conversation.journal() {
            if let Act::StillRunning { root } = step.act {
                session.note(Act::Unseen { root });
            }
        }
        owed_mark::open(&session.project);
    }
    let _ = conversation.update(|record| {
        record.turn.is_released = false;
        let blocks = record.blocks_of(None);
        if is_new_turn {
            *blocks = Blocks::default();
        }
        blocks.prompt_id.clone_from(&request.prompt_id);
    });
    reply
}

fn begin(session: &Session, earlier: Turn, prompt: &str) {
    let Session { conversation, project, .. } = session;
    let (began, journal) = (Moment::now(), conversation.journal());
    let is_owing = |root: &_| journal.iter().any(|step| step.act.roots().contains(root));
    let (mut roots, settled): (std::collections::BTreeSet<_>, _) =
        earlier.roots.into_iter().partition(is_owing);
    roots.insert(project.root.clone());
    net::forget_earlier_prompt(conversation);
    for tree in roots.iter().filter_map(|root| session.work_tree(root)) {
        session.open_debt(&tree, Some(prompt));
    }
    let _ = conversation.update(|record| {
        for root in settled.iter().filter(|root| **root != project.root) {
            record.in_tree(root).debt = None;
        }
        record.turn = record.turn.next(began, roots, prompt.to_lowercase().contains(SKIP));
        // A command that never ended will not do so now.
        record.own_runs.clear();
    });
}
