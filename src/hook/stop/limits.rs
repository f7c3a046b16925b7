//! Counts blocks, so that an agent is kept at work for a while and never for ever.

use super::reason::Case;
use crate::config::StopSettings;
use crate::hook::Session;
use crate::model::Stop;
use crate::model::text::count;
use crate::state::blocks::Blocks;

pub enum Decision {
    Pass,
    Block { is_clients_last: bool },
    GiveWay { because: String },
}

/// The blocks since the person's last prompt.
pub fn blocks_so_far(session: &Session, stop: &Stop, subagent: Option<&String>) -> Blocks {
    let blocks = session.conversation.blocks(subagent);
    let prompt_id = &session.request.prompt_id;
    // Where prompts are not wired, a Stop that follows no block is the sign of a new one.
    if stop.follows_block || prompt_id.is_some() && *prompt_id == blocks.prompt_id {
        return blocks;
    }
    Blocks { prompt_id: prompt_id.clone(), failing: blocks.failing, ..Blocks::default() }
}

pub fn decide(
    session: &Session,
    stop: &Stop,
    subagent: Option<&String>,
    settings: &StopSettings,
    mut blocks: Blocks,
    case: &Case,
) -> Decision {
    let save = |blocks: &Blocks| session.conversation.save_blocks(subagent, blocks);
    if case.tree_before != blocks.tree {
        blocks.idle = 0;
    }
    blocks.tree.clone_from(&case.tree_after);
    let limit = if settings.max_blocks.is_reached_by(blocks.count) {
        Some(format!("after {}", count(blocks.count as usize, "block")))
    } else if settings.max_idle_blocks.is_reached_by(blocks.idle) && blocks.count > 0 {
        Some(format!("after {} with no change", count(blocks.idle as usize, "block")))
    } else {
        None
    };
    if case.faults.is_empty() || limit.is_some() {
        if !blocks.headline.is_empty() || !blocks.failing.is_empty() {
            let _ = save(&Blocks { headline: String::new(), failing: <_>::default(), ..blocks });
        }
        return limit
            .filter(|_| !case.faults.is_empty())
            .map_or(Decision::Pass, |because| Decision::GiveWay { because });
    }

    let used_tools =
        blocks.calls != case.calls && stop.block_cap.is_some_and(|cap| cap.reset_by_tool_use);
    blocks.without_tools = if used_tools { 1 } else { blocks.without_tools + 1 };
    (blocks.count, blocks.idle, blocks.calls) = (blocks.count + 1, blocks.idle + 1, case.calls);
    blocks.headline = case.headline();
    blocks.failing.clone_from(&case.failing);
    blocks.seen.extend(case.seen.iter().cloned());
    match save(&blocks) {
        Err(error) if stop.follows_block => Decision::GiveWay {
            because: format!("because it cannot count blocks (its state folder: {error})"),
        },
        _ => Decision::Block {
            is_clients_last: stop.block_cap.is_some_and(|cap| blocks.without_tools >= cap.blocks),
        },
    }
}
