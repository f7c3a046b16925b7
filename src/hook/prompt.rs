//! Begins a turn. Only the person's prompt resets the limits and unpins the settings.

use super::session::Session;
use crate::base::model::{Moment, Reply};
use crate::session::blocks::Blocks;
use crate::session::journal::Act;
use crate::session::turn::Turn;
use crate::session::{Debt, witness};

const SKIP: &str = "[skip tests]";

pub fn answer(session: &Session, text: &str) -> Reply {
    let Session { conversation, request, .. } = session;
    session.remember_home();
    crate::git::checkout::sweep();
    let (mut blocks, earlier) = (conversation.blocks(None), conversation.turn());
    // Some clients send a block back as a prompt.
    let is_our_block = !blocks.headline.is_empty() && text.contains(&blocks.headline);
    let mut reply = Reply::default();
    if request.is_from_person && !is_our_block {
        if earlier.is_released {
            let message = "editgate: the checks of the last turn have not passed yet. The next Stop waits for them again; `editgate status` shows them.";
            reply.for_person.push(message.to_owned());
        }
        blocks = Blocks::default();
        begin(session, earlier, text);
    } else {
        // The command that was left running may be what woke the agent, and may have written files.
        for step in conversation.journal() {
            if let Act::Lingers { root } = step.act {
                session.note(Act::Unseen { root });
            }
        }
        witness::open(&session.project);
        if earlier.is_released {
            conversation.save_turn(&Turn { is_released: false, ..earlier });
        }
    }
    blocks.prompt_id.clone_from(&request.prompt_id);
    let _ = conversation.save_blocks(None, &blocks);
    reply
}

fn begin(session: &Session, earlier: Turn, prompt: &str) {
    let Session { conversation, project, .. } = session;
    let (began, journal) = (Moment::now(), conversation.journal());
    let is_owing = |root: &_| journal.iter().any(|step| step.act.roots().contains(root));
    let (mut roots, settled): (std::collections::BTreeSet<_>, _) =
        earlier.roots.into_iter().partition(is_owing);
    for root in settled.iter().filter(|root| **root != project.root) {
        Debt::forget(root, conversation);
    }
    roots.insert(project.root.clone());
    for tree in roots.iter().filter_map(|root| session.work_tree(root)) {
        Debt::open(&tree, conversation, &session.dir(), session.deadline);
    }
    conversation.save_turn(&Turn {
        began: Some(began),
        roots,
        skips_gates: prompt.to_lowercase().contains(SKIP),
        postponements: earlier.postponements + u32::from(earlier.postponements > 0),
        ..Turn::default()
    });
}
