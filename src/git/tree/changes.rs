//! The files that differ between two snapshots, and what each was before.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

use super::snapshot::{Files, Snapshot};
use crate::base::model::{Deadline, Earlier, lines};
use crate::base::sys::git;
use crate::project::source;

/// Up to this many, git is asked about each file, and a new one is compared with each deleted one.
const FEW_FILES: usize = 20;

pub struct Changes {
    pub root: PathBuf,
    pub base: Snapshot,
    /// Relative, and including the deleted.
    pub paths: BTreeSet<PathBuf>,
    base_files: OnceLock<Option<Files>>,
    deleted: OnceLock<Deleted>,
    /// The new files, by the id of their content.
    created: OnceLock<BTreeMap<String, PathBuf>>,
    deadline: Deadline,
}

/// The files that a new one may be a rename of.
#[derive(Default)]
struct Deleted {
    ids: BTreeSet<String>,
    /// By file name, and by extension.
    by_name: BTreeMap<OsString, Vec<PathBuf>>,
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
        Ok(Self {
            root: root.to_owned(),
            base,
            paths,
            base_files: OnceLock::new(),
            deleted: OnceLock::new(),
            created: OnceLock::new(),
            deadline,
        })
    }

    /// The changed paths, with the files inside each changed submodule. `now` is the later snapshot.
    pub fn with_nested(&self, now: &Snapshot) -> BTreeSet<PathBuf> {
        let mut all = self.paths.clone();
        for path in self.paths.iter().filter(|path| self.root.join(path).join(".git").exists()) {
            let inner = |outer: &Snapshot| {
                outer.nested.get(path).cloned().unwrap_or_else(|| {
                    let files = outer.files(&self.root, self.deadline).unwrap_or_default();
                    let commit = files.get(path).and_then(|id| id.strip_prefix("160000 "));
                    Snapshot::of_commit(commit.map(str::to_owned))
                })
            };
            let (root, now) = (self.root.join(path), inner(now));
            // If its earlier commit cannot be read, any file of it may have changed.
            let inside = Self::between(&root, inner(&self.base), &now, self.deadline)
                .or_else(|_| Self::between(&root, Snapshot::default(), &now, self.deadline));
            let inside = inside.map(|changes| changes.with_nested(&now)).unwrap_or_default();
            all.extend(inside.iter().map(|file| path.join(file)));
        }
        all
    }

    /// This same path, before the changes.
    pub fn at_base(&self, path: &Path) -> Earlier {
        let from_base = || self.base.earlier(&self.root, path, self.deadline);
        match (self.paths.len() > FEW_FILES).then(|| self.base_files()) {
            Some(Some(files)) => files.get(path).map_or(Earlier::New, |identity| {
                self.text_of_moved(identity).map_or_else(from_base, Earlier::Text)
            }),
            _ => from_base(),
        }
    }

    /// The text that this same path had, if it is known.
    pub fn text_before(&self, path: &Path) -> Option<String> {
        self.at_base(path).text().map(str::to_owned)
    }

    /// A deleted file's text, from the new file that still holds it.
    fn text_of_moved(&self, identity: &str) -> Option<String> {
        let id = identity.split_once(' ')?.1;
        let read = |path: &Path| {
            let text = source::read(&self.root.join(path)).ok()?;
            Some((git::blob_id(text.as_bytes()), text))
        };
        self.deleted().ids.get(id)?;
        let created = self.created.get_or_init(|| {
            let new = self.paths.iter().filter(|path| !self.is_in_base(path));
            new.filter_map(|path| Some((read(path)?.0, path.clone()))).collect()
        });
        read(created.get(id)?).filter(|(now, _)| now == id).map(|(_, text)| text)
    }

    /// This file before the changes, under its old name if it was renamed.
    pub fn earlier(&self, path: &Path) -> Earlier {
        match self.at_base(path) {
            Earlier::New => self.text_before_rename(path).map_or(Earlier::New, Earlier::Text),
            known => known,
        }
    }

    /// Whether the file existed, under any name.
    pub fn existed(&self, path: &Path) -> bool {
        self.paths.len() > FEW_FILES && self.is_in_base(path) || self.earlier(path) != Earlier::New
    }

    fn is_in_base(&self, path: &Path) -> bool {
        self.base_files().is_some_and(|files| files.contains_key(path))
    }

    pub fn base_files(&self) -> Option<&Files> {
        self.base_files.get_or_init(|| self.base.files(&self.root, self.deadline).ok()).as_ref()
    }

    fn deleted(&self) -> &Deleted {
        self.deleted.get_or_init(|| {
            let mut deleted = Deleted::default();
            let is_gone = |path: &&PathBuf| self.root.join(path).symlink_metadata().is_err();
            for path in self.paths.iter().filter(is_gone) {
                let identity = self.base_files().and_then(|files| files.get(path));
                deleted.ids.extend(identity.and_then(|id| Some(id.split_once(' ')?.1.to_owned())));
                for part in [path.file_name(), path.extension()].into_iter().flatten() {
                    deleted.by_name.entry(part.to_owned()).or_default().push(path.clone());
                }
            }
            deleted
        })
    }

    fn text_before_rename(&self, path: &Path) -> Option<String> {
        let deleted = Some(self.deleted()).filter(|deleted| !deleted.by_name.is_empty())?;
        let text = source::read(&self.root.join(path)).ok()?;
        if deleted.ids.contains(&git::blob_id(text.as_bytes())) {
            return Some(text);
        }
        let alike = [path.extension(), path.file_name()].into_iter().flatten();
        let candidates = alike
            .filter_map(|part| deleted.by_name.get(part))
            .find(|paths| paths.len() <= FEW_FILES)?;
        let edited =
            |old: &str| lines::changes(old, &text).iter().map(|hunk| hunk.new.len()).sum::<usize>();
        let texts = candidates.iter().filter_map(|other| self.text_before(other));
        let (edited, old) = texts.map(|old| (edited(&old), old)).min()?;
        (edited * 2 <= text.lines().count()).then_some(old)
    }
}

fn differing<Value: PartialEq>(
    one: &BTreeMap<PathBuf, Value>,
    other: &BTreeMap<PathBuf, Value>,
) -> BTreeSet<PathBuf> {
    one.keys()
        .chain(other.keys())
        .filter(|path| one.get(*path) != other.get(*path))
        .cloned()
        .collect()
}
