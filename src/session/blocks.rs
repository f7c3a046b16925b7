//! How often an agent has been blocked since the person's last prompt.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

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
