//! What a conversation knows about a file that it edited since its last verdict.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use super::journal::Moment;
use crate::model::{Earlier, lines};
use crate::sys::fs::{digest, path_bytes, write_transient};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edited {
    pub path: PathBuf,
    pub origin: Origin,
    /// The text as the last edit and its formatting left it.
    pub latest: String,
    /// Of the first edit, and of the last.
    pub began: Moment,
    pub at: Moment,
    /// The findings that the agent has been told of.
    pub told: Vec<String>,
    /// Its tools are still to run, at the end of the batch.
    pub waiting: bool,
    /// A linter was too slow for the edit, and is left to the background.
    pub late: bool,
}

impl Edited {
    pub fn new(path: &Path, origin: Origin, latest: String) -> Self {
        let (path, at) = (path.to_owned(), Moment::now());
        Self { path, origin, latest, began: at, at, told: Vec::new(), waiting: false, late: false }
    }

    /// Takes into `origin` what someone else changed since the last edit, so that it stays theirs.
    pub fn absorb(&mut self, theirs: &str, at_start: impl FnOnce(&Path) -> Earlier) {
        let origin = match self.origin.resolve(at_start) {
            Earlier::New => String::new(),
            Earlier::Text(text) => text,
            Earlier::Unknown => return self.origin = Origin::Unknown,
        };
        self.origin = Origin::Text(lines::merge(&self.latest, &origin, theirs));
    }
}

/// The file without the agent's changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    New,
    Text(String),
    Unknown,
    /// The client did not say, so it is as this path was when the turn began.
    Snapshot(PathBuf),
}

impl Origin {
    pub fn resolve(&self, at_start: impl FnOnce(&Path) -> Earlier) -> Earlier {
        match self {
            Self::New => Earlier::New,
            Self::Text(text) => Earlier::Text(text.clone()),
            Self::Unknown => Earlier::Unknown,
            Self::Snapshot(path) => at_start(path),
        }
    }
}

impl From<Earlier> for Origin {
    fn from(earlier: Earlier) -> Self {
        match earlier {
            Earlier::New => Self::New,
            Earlier::Text(text) => Self::Text(text),
            Earlier::Unknown => Self::Unknown,
        }
    }
}

impl Conversation {
    fn edited_path(&self, path: &Path) -> PathBuf {
        self.dir.join("files").join(digest([path_bytes(path)]))
    }

    pub fn edited(&self, path: &Path) -> Option<Edited> {
        super::load(&self.edited_path(path))
    }

    pub fn save_edited(&self, edited: &Edited) {
        let save =
            || write_transient(&self.edited_path(&edited.path), &serde_json::to_vec(edited)?);
        // Small records are left to the daily pruning, so that an edit does not pay for counting.
        if edited.latest.len() > 64 << 10 {
            super::prune::after_writing(2 * edited.latest.len());
        }
        if save().is_ok() && edited.waiting {
            let _ = std::fs::write(self.dir.join("batch"), "");
        }
    }

    /// Keeps the record of a later edit, if another hook has made one meanwhile.
    pub fn save_edited_unless_newer(&self, edited: &Edited) {
        if self.edited(&edited.path).is_none_or(|stored| stored.at == edited.at) {
            self.save_edited(edited);
        }
    }

    /// The files that wait for the end of this batch. Most batches have none, and cost one call.
    pub fn take_batch(&self) -> Vec<Edited> {
        if std::fs::remove_file(self.dir.join("batch")).is_err() {
            return Vec::new();
        }
        self.all_edited().into_iter().filter(|edited| edited.waiting).collect()
    }

    /// In the order of their last edits.
    pub fn all_edited(&self) -> Vec<Edited> {
        let mut all: Vec<Edited> = super::load_all(&self.dir.join("files"));
        all.sort_by_key(|edited| edited.at);
        all
    }
}
