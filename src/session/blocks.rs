//! How often an agent has been blocked since the person's last prompt.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use crate::base::sys::fs::digest;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blocks {
    pub prompt_id: Option<String>,
    pub count: u32,
    /// In a row, on `tree`.
    pub idle: u32,
    pub tree: String,
    /// In a row, with the journal at `calls` entries.
    pub without_tools: u32,
    pub calls: usize,
    /// The first line of the last reason, which some clients send back as a prompt.
    pub headline: String,
    /// The tree for which an idle agent was last woken.
    pub woken_for: Option<String>,
    /// The weakened checks that a block has seen.
    pub seen: BTreeSet<String>,
}

impl Conversation {
    fn blocks_path(&self, subagent: Option<&String>) -> PathBuf {
        self.dir.join(format!("blocks-{}", &digest(subagent)[..12]))
    }

    pub fn blocks(&self, subagent: Option<&String>) -> Blocks {
        crate::base::state::load(&self.blocks_path(subagent)).unwrap_or_default()
    }

    pub fn save_blocks(&self, subagent: Option<&String>, blocks: &Blocks) -> std::io::Result<()> {
        crate::base::state::save(&self.blocks_path(subagent), blocks)
    }
}
