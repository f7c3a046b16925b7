//! What a conversation knows about a file that it edited since its last verdict.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use super::journal::Moment;
use crate::sys::fs::{digest, path_bytes, write_transient};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edited {
    pub path: PathBuf,
    pub origin: Origin,
    /// The text as the last edit and its formatting left it.
    pub latest: String,
    pub at: Moment,
    /// The findings that the agent has been told of.
    pub told: Vec<String>,
    /// Its tools are still to run, at the end of the batch.
    pub waiting: bool,
}

/// The file without the agent's changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    New,
    Text(String),
    /// The client did not say, so it is as this path was when the turn began.
    Snapshot(PathBuf),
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
        if save().is_ok() && edited.waiting {
            let _ = std::fs::write(self.dir.join("batch"), "");
        }
    }

    /// Records that editgate itself rewrote the file, which would otherwise look like a save.
    pub fn note_rewrite(&self, path: &Path, baseline: Option<String>, text: &str) {
        let origin = baseline.map_or(Origin::New, Origin::Text);
        let (path, latest) = (path.to_owned(), text.to_owned());
        self.save_edited(&Edited {
            path,
            origin,
            latest,
            at: Moment::now(),
            told: Vec::new(),
            waiting: false,
        });
    }

    /// Keeps the record of a later edit, if another hook has made one meanwhile.
    pub fn save_edited_unless_newer(&self, edited: &Edited) {
        if self.edited(&edited.path).is_none_or(|stored| stored.at == edited.at) {
            self.save_edited(edited);
        }
    }

    /// The files that wait for the end of this batch. Most batches have none, and cost one call.
    pub fn take_batch(&self) -> Vec<Edited> {
        let files = std::fs::remove_file(self.dir.join("batch"))
            .and_then(|()| self.dir.join("files").read_dir());
        let all = files
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| super::load::<Edited>(&entry.path()));
        let mut waiting: Vec<_> = all.filter(|edited| edited.waiting).collect();
        waiting.sort_by_key(|edited| edited.at);
        waiting
    }
}
