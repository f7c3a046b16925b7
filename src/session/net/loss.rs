//! Work that is gone, and the copies that are kept of it. They go by age alone, never to make room.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::watch::{Watch, Watched};
use crate::base::model::Moment;
use crate::base::state::{self, AnyPath, texts};
use crate::base::sys::fs::{self, digest, path_bytes};
use crate::base::sys::git::blob_id;

#[derive(Clone, Serialize, Deserialize)]
pub struct Loss {
    /// Absolute.
    pub path: AnyPath,
    pub root: AnyPath,
    pub repository: Option<AnyPath>,
    /// The prompt at which the file held this work.
    pub prompt: Moment,
    pub is_staged: bool,
    /// The id of the text.
    pub text: Result<String, Unkept>,
    /// The id of the text that edits had made of it by the time of the loss.
    later: Option<String>,
    pub(super) is_edited_away: bool,
    pub(super) mode: u32,
    pub(super) noticed: Moment,
    pub(super) restored: Option<Moment>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unkept {
    Secret,
    PastLimits,
    /// Its copy was pruned, deleted or damaged.
    Missing,
}

impl Loss {
    pub(super) fn of(watch: &Watch, file: &Watched) -> Self {
        let unkept = if file.is_secret { Unkept::Secret } else { Unkept::PastLimits };
        Self {
            path: AnyPath(watch.root.join(&*file.path)),
            root: watch.root.clone(),
            repository: watch.repository.clone(),
            prompt: file.prompt,
            is_staged: file.staged.is_some(),
            text: file.text.clone().ok_or(unkept),
            later: file.latest.clone().filter(|_| file.latest != file.text),
            is_edited_away: file.is_edited_away,
            mode: file.mode,
            noticed: Moment::now(),
            restored: None,
        }
    }

    /// The file that holds the text.
    pub fn copy(&self) -> Option<PathBuf> {
        self.copy_of(self.text.as_ref().ok()?)
    }

    pub fn later_copy(&self) -> Option<PathBuf> {
        self.copy_of(self.later.as_ref()?)
    }

    fn copy_of(&self, id: &str) -> Option<PathBuf> {
        [folder(&self.root).join(id), texts::place(id)].into_iter().find(|it| it.exists())
    }

    pub(super) fn bytes(&self) -> Option<Vec<u8>> {
        let bytes = std::fs::read(self.copy()?).ok()?;
        (self.text == Ok(blob_id(&bytes))).then_some(bytes)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.path == other.path && self.text == other.text
    }
}

fn folder(root: &Path) -> PathBuf {
    state::area("lost-work").join(&digest([path_bytes(root)])[..20])
}

pub(super) fn update<Answer>(
    root: &Path,
    change: impl FnOnce(&mut Vec<Loss>) -> Answer,
) -> std::io::Result<Answer> {
    state::update(&folder(root).join("record"), change)
}

/// Those of every work tree that still have their copy.
pub(super) fn all() -> Vec<Loss> {
    let records = fs::children(&state::area("lost-work")).map(|dir| dir.join("record"));
    let losses = records.filter_map(|record| state::load::<Vec<Loss>>(&record)).flatten();
    losses.filter(|loss| loss.copy().is_some()).collect()
}

/// Returns those that no other conversation has noticed first.
pub(super) fn keep_new(root: &Path, mut losses: Vec<Loss>) -> Vec<Loss> {
    for loss in &mut losses {
        if let Some((id, bytes)) = loss.later.as_ref().and_then(|id| Some((id, texts::get(id)?))) {
            let _ = fs::write_private(&folder(root).join(id), &bytes);
        }
        match (&loss.text, loss.bytes()) {
            (Ok(id), Some(bytes)) => drop(fs::write_private(&folder(root).join(id), &bytes)),
            (Ok(_), None) => loss.text = Err(Unkept::Missing),
            (Err(_), _) => {}
        }
    }
    let _ = update(root, |known| {
        known.retain(|it| it.copy().is_some());
        losses.retain(|loss| {
            !known
                .iter()
                .any(|it| it.is_same(loss) && it.restored.is_none() && it.noticed > loss.prompt)
        });
        known.retain(|it| !losses.iter().any(|loss| it.is_same(loss)));
        known.extend(losses.iter().filter(|loss| loss.text.is_ok()).cloned());
    });
    losses
}

/// Drops the copies of the files that have been declared secret since.
pub(super) fn forget(root: &Path, mut is_secret: impl FnMut(&Path) -> bool) {
    if folder(root).join("record").exists() {
        let _ = update(root, |known| {
            for loss in known.extract_if(.., |it| it.copy().is_none() || is_secret(&it.path)) {
                loss.text
                    .iter()
                    .chain(&loss.later)
                    .for_each(|id| fs::remove(&folder(root).join(id)));
            }
        });
    }
}
