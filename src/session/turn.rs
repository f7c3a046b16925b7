//! What holds in a conversation from one prompt of the person's to the next.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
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
    /// Stops in a row that gave no verdict, with a prompt between two of them counting as another.
    pub postponements: u32,
    /// The last Stop ended the turn while checks still ran.
    pub is_released: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excuse {
    pub reason: String,
    /// False until the command has run, which it does not if the person refuses.
    pub is_granted: bool,
}

impl Conversation {
    pub fn turn(&self) -> Turn {
        crate::base::state::load(&self.dir.join("turn")).unwrap_or_default()
    }

    pub fn save_turn(&self, turn: &Turn) {
        let path = self.dir.join("turn");
        if crate::base::state::save(&path, turn).is_err() {
            // What an earlier turn was allowed must not hold for this one.
            let _ = std::fs::remove_file(path);
        }
    }
}
