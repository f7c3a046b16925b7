//! The state of each work tree when a turn began, which Stop compares with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::config;
use crate::model::Deadline;
use crate::plan::Project;
use crate::state::conversation::Conversation;
use crate::state::{self, gates, journal::Moment};
use crate::sys::fs::{self, upward};

/// The failing tests of each gate, by its key.
pub type Known = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// By work tree.
    pub starts: BTreeMap<PathBuf, Start>,
    /// No Stop has passed or given way since the last prompt.
    pub pending: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    /// Before the oldest change that has had no verdict.
    pub base: Snapshot,
    /// At the last prompt, where that is later. It decides the configuration.
    pub prompt: Option<Snapshot>,
    /// By folder. These are read apart, since a snapshot lacks ignored files.
    pub configs: BTreeMap<PathBuf, Option<String>>,
    pub known: Known,
}

impl Turn {
    pub fn load(conversation: &Conversation) -> Self {
        state::load(&conversation.dir.join("turn")).unwrap_or_default()
    }

    pub fn save(&self, conversation: &Conversation) {
        let path = conversation.dir.join("turn");
        if state::save(&path, self).is_err() {
            // An older start must not stand in for this one.
            let _ = std::fs::remove_file(path);
        }
    }

    /// Records the tree at a prompt. Changes that are still pending stay so; `has_calls` says
    /// that the agent has used a tool since its last verdict.
    pub fn begin(&mut self, project: &Project, cwd: &Path, has_calls: bool, deadline: Deadline) {
        if !self.pending && !has_calls {
            self.starts.clear();
        }
        self.pending = true;
        let root = &project.root;
        let dirs = upward(cwd, root).chain([&**root]);
        let configs: BTreeMap<_, _> = dirs
            .map(|dir| (dir.to_owned(), fs::read_text(&dir.join(config::FILE_NAME)).ok()))
            .collect();
        // Outside git, a folder without a configuration may be anything, even the home folder.
        if project.git.is_none() && configs.values().all(Option::is_none) {
            return;
        }
        // What was done before any start was recorded has to be judged without one.
        if has_calls && self.starts.is_empty() {
            return;
        }
        let Ok(now) = Snapshot::take(project, deadline) else { return };
        now.keep_texts(root);
        let start = match self.starts.remove(root) {
            Some(earlier) => Start { prompt: Some(now), configs, ..earlier },
            None => Start { base: now, prompt: None, configs, known: known_failures(root, None) },
        };
        self.starts.insert(root.clone(), start);
    }

    /// The changes up to these snapshots have had their verdict. An agent can be woken again with
    /// no prompt, and then its work is compared with them.
    pub fn settle(&mut self, trees: impl IntoIterator<Item = (PathBuf, Snapshot)>) {
        self.pending = false;
        for (root, now) in trees {
            if let Some(start) = self.starts.get_mut(&root).filter(|start| start.base != now) {
                now.keep_texts(&root);
                let base = std::mem::replace(&mut start.base, now);
                start.prompt.get_or_insert(base);
            }
        }
    }
}

/// The tests that are known to fail, from runs before this moment if one is given.
pub fn known_failures(root: &Path, before: Option<Moment>) -> Known {
    let earlier =
        gates::red(root).into_iter().filter(|red| before.is_none_or(|moment| red.at < moment));
    earlier.map(|red| (red.key, red.failed)).collect()
}
