//! One conversation in one repository: its folder, and its record.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::blocks::Blocks;
use super::turn::Turn;
use crate::base::model::Moment;
use crate::base::state::{self, Large};
use crate::base::sys::fs::{children, digest, path_bytes};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub dir: PathBuf,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub turn: Turn,
    /// By subagent. The main agent has the empty name.
    pub blocks: BTreeMap<String, Blocks>,
    work_trees: BTreeMap<String, InWorkTree>,
    /// Digests of what is said or allowed only once.
    topics: BTreeSet<String>,
    /// Some edited files wait for the end of their batch.
    pub has_batch: bool,
    /// The work trees in which checks start in the background after each edit.
    pub early_roots: BTreeSet<PathBuf>,
    /// What those checks found, until the agent's next event.
    pub late_findings: Option<Large>,
    /// How things stood as each of the agent's own runs of a gate began, by the command's id.
    pub own_runs: BTreeMap<String, Large>,
    /// What the person has been told of lost work, until the agent has heard it too.
    #[serde(default)]
    pub untold_losses: Vec<String>,
}

/// A conversation's part in one work tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InWorkTree {
    pub debt: Option<Large>,
    pub debt_changed: Moment,
    /// Its last call that may have written here, among those that have had a verdict.
    pub last_checked_write: Option<Moment>,
    /// When its calls here last had a verdict, at its own Stop or at another conversation's.
    pub last_verdict: Option<Moment>,
    /// The size that its journal had when another conversation's Stop checked its changes.
    pub covered_journal: Option<u64>,
    /// The uncommitted files that held only its work when its last turn ended.
    pub own_files: Option<Large>,
}

impl Record {
    pub fn in_tree(&mut self, root: &Path) -> &mut InWorkTree {
        self.work_trees.entry(digest([path_bytes(root)])).or_default()
    }

    pub fn in_all_trees(&mut self) -> impl Iterator<Item = &mut InWorkTree> {
        self.work_trees.values_mut()
    }

    pub fn blocks_of(&mut self, subagent: Option<&String>) -> &mut Blocks {
        self.blocks.entry(subagent.cloned().unwrap_or_default()).or_default()
    }
}

impl Conversation {
    /// `repository` is a project's identity. Nothing is created until something is stored.
    pub fn of(id: &str, repository: &Path) -> Self {
        Self { dir: Self::all_in(repository).join(&digest([id])[..20]) }
    }

    /// Every conversation in a repository.
    pub fn all(repository: &Path) -> impl Iterator<Item = Self> + use<> {
        Self::listed(&Self::all_in(repository))
    }

    fn listed(dir: &Path) -> impl Iterator<Item = Self> + use<> {
        children(dir).map(|dir| Self { dir })
    }

    fn all_in(repository: &Path) -> PathBuf {
        state::area("conversations").join(&digest([path_bytes(repository)])[..20])
    }

    /// The other conversations in the same repository.
    pub fn others(&self) -> impl Iterator<Item = Self> {
        Self::listed(self.dir.parent().unwrap_or(&self.dir)).filter(|other| other.dir != self.dir)
    }

    pub fn read(&self) -> Record {
        state::load(&self.dir.join("record")).unwrap_or_default()
    }

    pub fn update<Answer>(&self, change: impl FnOnce(&mut Record) -> Answer) -> io::Result<Answer> {
        state::update(&self.dir.join("record"), change)
    }

    pub fn turn(&self) -> Turn {
        self.read().turn
    }

    /// A record that cannot be written is removed, which only leads to more checking.
    pub fn update_turn(&self, change: impl FnOnce(&mut Turn)) {
        let _ = self.update(|record| change(&mut record.turn));
    }

    pub fn blocks(&self, subagent: Option<&String>) -> Blocks {
        self.read().blocks_of(subagent).clone()
    }

    pub fn in_tree(&self, root: &Path) -> InWorkTree {
        self.read().in_tree(root).clone()
    }

    /// True once for each topic, however many hooks ask at once. `None` if nothing can be stored.
    pub fn first_time(&self, topic: &str) -> Option<bool> {
        self.update(|record| record.topics.insert(short_name(topic))).ok()
    }

    pub fn has_had(&self, topic: &str) -> bool {
        self.read().topics.contains(&short_name(topic))
    }
}

fn short_name(topic: &str) -> String {
    digest([topic])[..20].to_owned()
}
