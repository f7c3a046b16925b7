//! What holds in a conversation from one prompt of the person's to the next.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use crate::base::model::Moment;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// `None` where prompts are not wired.
    pub began: Option<Moment>,
    /// The work trees in which the conversation has a debt.
    pub roots: BTreeSet<PathBuf>,
    /// Those of them that it came to after the prompt, and whose start is therefore later.
    pub entered: BTreeSet<PathBuf>,
    /// The prompt said `[skip tests]`.
    pub skips_gates: bool,
    pub excuse: Option<Excuse>,
    /// How many Stops in a row were postponed. A prompt between two of them counts as one more.
    pub postponements: u32,
    /// The last Stop ended the turn while checks still ran.
    pub is_released: bool,
    /// How often in a row the agent's commit has been refused, and its push.
    #[serde(default)]
    pub refusals: [Blocks; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excuse {
    pub reason: String,
    /// False until the command has run, which it does not if the person refuses.
    pub is_granted: bool,
}

impl Turn {
    /// At the person's prompt. An excuse ends, and a Stop that was postponed counts once more.
    pub fn next(&self, began: Moment, roots: BTreeSet<PathBuf>, skips_gates: bool) -> Self {
        let postponements = self.postponements + u32::from(self.postponements > 0);
        Self { began: Some(began), roots, skips_gates, postponements, ..Self::default() }
    }

    /// Called once everything has had its verdict. Where prompts are not wired, this also ends an
    /// excuse and the count of refusals.
    pub fn settle(&mut self) {
        (self.postponements, self.is_released) = (0, false);
        if self.began.is_none() {
            (self.excuse, self.refusals) = <_>::default();
        }
    }
}

#[cfg(test)]
#[test]
fn an_excuse_lasts_one_turn_and_postponements_last_until_a_verdict() {
    // Whether prompts are wired, the step, the postponements before and after, and whether it is excused.
    for (has_prompts, is_prompt, before, after, is_excused) in [
        (true, true, 0, 0, false),
        (true, true, 1, 2, false),
        (true, false, 2, 0, true),
        (false, false, 2, 0, false),
    ] {
        let excuse = Some(Excuse { reason: String::new(), is_granted: true });
        let mut turn = Turn {
            began: has_prompts.then(Moment::now),
            excuse,
            postponements: before,
            ..Turn::default()
        };
        match is_prompt {
            true => turn = turn.next(Moment::now(), BTreeSet::new(), false),
            false => turn.settle(),
        }
        assert_eq!((turn.postponements, turn.excuse.is_some()), (after, is_excused));
    }
}
