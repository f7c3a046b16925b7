//! The files that differ between two snapshots, and what each was before.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

use super::{Files, Snapshot};
use crate::model::{Deadline, lines};
use crate::plan::source;

/// How many deleted files a new one is compared with.
const RENAME_CANDIDATES: usize = 20;

pub struct Changes {
    pub root: PathBuf,
    pub base: Snapshot,
    /// Relative, and including the deleted.
    pub paths: BTreeSet<PathBuf>,
    base_files: OnceLock<Files>,
    deadline: Deadline,
}

impl Changes {
    pub fn between(
        root: &Path,
        base: Snapshot,
        now: &Snapshot,
        deadline: Deadline,
    ) -> Result<Self> {
        let paths = if base.head == now.head {
            differing(&base.dirty, &now.dirty)
        } else {
            differing(&base.files(root, deadline)?, &now.files(root, deadline)?)
        };
        Ok(Self { root: root.to_owned(), base, paths, base_files: OnceLock::new(), deadline })
    }

    /// The text that this same path had.
    pub fn text_before(&self, path: &Path) -> Option<String> {
        self.base.text(&self.root, path, self.deadline)
    }

    /// The text that this file had, under its old name if it was renamed.
    pub fn baseline(&self, path: &Path) -> Option<String> {
        self.text_before(path).or_else(|| self.text_before_rename(path))
    }

    fn text_before_rename(&self, path: &Path) -> Option<String> {
        let is_gone = |other: &&PathBuf| self.root.join(other).symlink_metadata().is_err();
        let same_kind = self.paths.iter().filter(|other| other.extension() == path.extension());
        let mut deleted: Vec<_> = same_kind.filter(is_gone).collect();
        deleted.first()?;
        let text = source::read(&self.root.join(path)).ok()?;
        let files = self
            .base_files
            .get_or_init(|| self.base.files(&self.root, self.deadline).unwrap_or_default());
        let id = crate::sys::git::blob_id(text.as_bytes());
        if deleted
            .iter()
            .any(|other| files.get(*other).is_some_and(|identity| identity.ends_with(&id)))
        {
            return Some(text);
        }
        deleted.sort_by_key(|other| other.file_name() != path.file_name());
        let length = text.lines().count();
        let candidates =
            deleted.into_iter().take(RENAME_CANDIDATES).filter_map(|other| self.text_before(other));
        let edited =
            |old: &str| lines::changes(old, &text).iter().map(|hunk| hunk.new.len()).sum::<usize>();
        let (edited, old) = candidates.map(|old| (edited(&old), old)).min()?;
        (edited * 2 <= length).then_some(old)
    }
}

fn differing<Value: PartialEq>(
    one: &std::collections::BTreeMap<PathBuf, Value>,
    other: &std::collections::BTreeMap<PathBuf, Value>,
) -> BTreeSet<PathBuf> {
    one.keys()
        .chain(other.keys())
        .filter(|path| one.get(*path) != other.get(*path))
        .cloned()
        .collect()
}
