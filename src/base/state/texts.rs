//! The texts of uncommitted files, each under the id that git would give it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Large;
use super::work_tree::WorkTreeRecord;
use crate::base::sys::{fs, git};

pub fn place(id: &str) -> PathBuf {
    super::area("earlier-texts").join(id)
}

/// `None` if it was not kept, or has been pruned or damaged.
pub fn get(id: &str) -> Option<Vec<u8>> {
    std::fs::read(place(id)).ok().filter(|bytes| git::blob_id(bytes) == id)
}

/// Returns its id. The caller passes that to `note_files`.
pub fn put(bytes: &[u8]) -> Option<String> {
    let id = git::blob_id(bytes);
    let kept = std::fs::File::options().append(true).open(place(&id)).ok();
    let whole = kept.filter(|file| file.metadata().is_ok_and(|it| it.len() == bytes.len() as u64));
    if whole.is_none_or(|file| file.set_modified(SystemTime::now()).is_err()) {
        fs::write_private(&place(&id), bytes).ok()?;
        super::prune::after_writing(bytes.len().max(4096));
    }
    Some(id)
}

/// Records which file each text is of, so that it goes if the file is declared secret later.
pub fn note_files<'a>(root: &Path, texts: impl Iterator<Item = (&'a Path, &'a String)>) {
    let mut texts = texts.filter(|(path, _)| path.to_str().is_some()).peekable();
    if texts.peek().is_none() {
        return;
    }
    let _ = WorkTreeRecord::update(root, |record| {
        let mut all: BTreeMap<PathBuf, BTreeSet<String>> =
            record.kept_texts.as_ref().and_then(Large::get).unwrap_or_default();
        let new =
            texts.filter(|(path, id)| all.entry(path.into()).or_default().insert((*id).clone()));
        if new.count() > 0 {
            record.kept_texts = Large::keep(&all);
        }
    });
}
