//! Whether the agent may finish. Nothing here reads or writes anything.

use crate::base::model::BlockCap;
use crate::project::config::StopSettings;
use crate::session::blocks::Blocks;

#[derive(Clone, Debug, Default)]
pub struct StopFacts {
    /// Something that the agent answers for fails.
    pub has_faults: bool,
    /// Checks are still running, and a failure will wake the agent.
    pub is_unfinished: bool,
    pub is_excused: bool,
    /// Stands for all work trees as the agent left them, and as this Stop does.
    pub tree_before: String,
    pub tree_after: String,
    /// The length of the conversation's journal.
    pub calls: usize,
    pub cap: Option<BlockCap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Pass,
    /// The turn ends, and its changes stay owed.
    Release,
    Excused,
    Block {
        is_clients_last: bool,
    },
    GiveWay(Exhausted),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    Blocks(u32),
    IdleBlocks(u32),
}

/// The decision, and the blocks since the person's prompt with this one counted.
pub fn decide(
    facts: &StopFacts,
    mut blocks: Blocks,
    settings: &StopSettings,
) -> (Decision, Blocks) {
    if facts.tree_before != blocks.tree {
        blocks.idle = 0;
    }
    let decision = if !facts.has_faults {
        if facts.is_unfinished { Decision::Release } else { Decision::Pass }
    } else if facts.is_excused {
        Decision::Excused
    } else if settings.max_blocks.is_reached_by(blocks.count) {
        Decision::GiveWay(Exhausted::Blocks(blocks.count))
    } else if settings.max_idle_blocks.is_reached_by(blocks.idle) && blocks.count > 0 {
        Decision::GiveWay(Exhausted::IdleBlocks(blocks.idle))
    } else {
        let is_reset =
            blocks.calls != facts.calls && facts.cap.is_some_and(|cap| cap.reset_by_tool_use);
        blocks.without_tools = if is_reset { 1 } else { blocks.without_tools + 1 };
        (blocks.count, blocks.idle, blocks.calls) =
            (blocks.count + 1, blocks.idle + 1, facts.calls);
        Decision::Block {
            is_clients_last: facts.cap.is_some_and(|cap| blocks.without_tools >= cap.blocks),
        }
    };
    blocks.tree.clone_from(&facts.tree_after);
    (decision, blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_row_that_applies_decides() {
        let block = Decision::Block { is_clients_last: false };
        let table = [
            // Faults, unfinished, excused, tree changed, blocks, idle blocks.
            ((false, false, false, true, 0, 0), Decision::Pass),
            ((false, false, true, false, 8, 3), Decision::Pass),
            ((false, true, false, true, 8, 0), Decision::Release),
            ((true, true, false, true, 0, 0), block),
            ((true, false, true, true, 8, 0), Decision::Excused),
            ((true, false, false, true, 7, 3), block),
            ((true, false, false, true, 8, 0), Decision::GiveWay(Exhausted::Blocks(8))),
            ((true, false, false, false, 2, 2), block),
            ((true, false, false, false, 3, 3), Decision::GiveWay(Exhausted::IdleBlocks(3))),
        ];
        for (row, expected) in table {
            let (has_faults, is_unfinished, is_excused, has_changed, count, idle) = row;
            let tree_before = if has_changed { "other" } else { "" }.to_owned();
            let facts =
                StopFacts { has_faults, is_unfinished, is_excused, tree_before, ..<_>::default() };
            let blocks = Blocks { count, idle, ..Blocks::default() };
            let (decision, after) = decide(&facts, blocks, &StopSettings::default());
            assert_eq!(decision, expected, "{row:?}");
            assert_eq!(after.count, count + u32::from(decision == block), "{row:?}");
        }
    }

    #[test]
    fn a_tool_call_resets_the_clients_cap_only_where_the_client_says_so() {
        for (reset_by_tool_use, is_clients_last) in [(true, false), (false, true)] {
            let cap = Some(BlockCap { blocks: 2, reset_by_tool_use });
            let facts = StopFacts { has_faults: true, calls: 5, cap, ..StopFacts::default() };
            let blocks = Blocks { count: 1, without_tools: 1, calls: 4, ..Blocks::default() };
            let (decision, _) = decide(&facts, blocks, &StopSettings::default());
            assert_eq!(decision, Decision::Block { is_clients_last });
        }
    }
}
