//! What a conversation knows about a file that it edited since its last verdict.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use crate::base::model::{Earlier, Moment, lines};
use crate::base::sys::fs::{digest, path_bytes, write_transient};

/// Starts a digest that stands for a text. No source file holds it.
const DIGEST_MARK: char = '\0';

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edited {
    pub path: PathBuf,
    pub origin: Origin,
    /// The text as the last edit and its formatting left it. Compare it with `is_latest`.
    pub latest: String,
    /// The time of the first edit. `at` is that of the last.
    pub began: Moment,
    pub at: Moment,
    /// The findings that the agent has been told of.
    pub told: Vec<String>,
    /// Its tools are still to run, at the end of the batch.
    pub waiting: bool,
    /// A linter was too slow for the edit, and is left to the background.
    pub late: bool,
    /// For a secret file, its first path in the work tree. Its texts are stored only as digests.
    pub secret: Option<PathBuf>,
}

impl Edited {
    pub fn new(path: &Path, origin: Origin, latest: String) -> Self {
        let (path, at) = (path.to_owned(), Moment::now());
        let (told, secret) = (Vec::new(), None);
        Self { path, origin, latest, began: at, at, told, waiting: false, late: false, secret }
    }

    pub fn is_latest(&self, text: &str) -> bool {
        match self.latest.strip_prefix(DIGEST_MARK) {
            Some(latest) => latest == digest([text]),
            None => self.latest == text,
        }
    }

    fn as_stored(&self) -> Cow<'_, Self> {
        let Some(name) = &self.secret else { return Cow::Borrowed(self) };
        let mut stored = self.clone();
        if let Origin::Text(text) = &self.origin {
            stored.origin = Origin::Withheld { path: name.clone(), digest: digest([text]) };
        }
        if !self.latest.starts_with(DIGEST_MARK) {
            stored.latest = format!("{DIGEST_MARK}{}", digest([&self.latest]));
        }
        Cow::Owned(stored)
    }

    /// Adds to `origin` what someone else has changed since the agent's last edit, so that those lines
    /// are not taken for the agent's.
    pub fn absorb(&mut self, theirs: &str, at_start: impl FnOnce(&Path) -> Earlier) {
        let origin = match self.origin.resolve(at_start) {
            _ if self.latest.starts_with(DIGEST_MARK) => return self.origin = Origin::Unknown,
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
    /// A secret file's text. It is known only if git has a text with this digest for the path.
    Withheld {
        path: PathBuf,
        digest: String,
    },
}

impl Origin {
    pub fn resolve(&self, at_start: impl FnOnce(&Path) -> Earlier) -> Earlier {
        match self {
            Self::New => Earlier::New,
            Self::Text(text) => Earlier::Text(text.clone()),
            Self::Unknown => Earlier::Unknown,
            Self::Snapshot(path) => at_start(path),
            Self::Withheld { path, digest: wanted } => match at_start(path) {
                Earlier::Text(text) if digest([&text]) == *wanted => Earlier::Text(text),
                _ => Earlier::Unknown,
            },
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
        self.dir.join("edits").join(digest([path_bytes(path)]))
    }

    pub fn edited(&self, path: &Path) -> Option<Edited> {
        crate::base::state::load(&self.edited_path(path))
    }

    /// When the record of this file was last saved, which is after any formatting.
    pub(super) fn edit_recorded_at(&self, path: &Path) -> Option<Moment> {
        Moment::of_file(&self.edited_path(path))
    }

    pub fn save_edited(&self, edited: &Edited) {
        let edited = &*edited.as_stored();
        let save =
            || write_transient(&self.edited_path(&edited.path), &serde_json::to_vec(edited)?);
        // Small records are left to the daily pruning, so that an edit does not pay for counting.
        if edited.latest.len() > 64 << 10 {
            crate::base::state::prune::after_writing(2 * edited.latest.len());
        }
        if save().is_ok() && edited.waiting {
            let _ = self.update(|record| record.has_batch = true);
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
        let take = || self.update(|record| std::mem::take(&mut record.has_batch));
        if !self.read().has_batch || !take().unwrap_or_default() {
            return Vec::new();
        }
        self.all_edited().into_iter().filter(|edited| edited.waiting).collect()
    }

    /// In the order of their last edits.
    pub fn all_edited(&self) -> Vec<Edited> {
        let mut all: Vec<Edited> = crate::base::state::load_all(&self.dir.join("edits"));
        all.sort_by_key(|edited| edited.at);
        all
    }
}
