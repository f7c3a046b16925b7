//! The record of the work that one conversation watches in one work tree.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::survival::Work;
use crate::base::model::Moment;
use crate::base::state::{self, AnyPath, texts};
use crate::base::sys::fs::{self, digest, path_bytes};
use crate::base::sys::git::blob_id;
use crate::session::conversation::Conversation;

/// The folders of a conversation's watches: those that are looked at after each command, and those
/// of the files past the limit on their number, which only Stop has time for.
pub const FOLDERS: [&str; 2] = ["watched", "watched-at-stop"];

/// Git's mode for a link.
pub const LINK: u32 = 0o120_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Watch {
    pub(super) root: AnyPath,
    /// The repository's git folder, which outlasts a linked work tree.
    pub(super) repository: Option<AnyPath>,
    pub(super) head: Option<String>,
    pub(super) at: Moment,
    pub(super) files: Vec<Watched>,
    /// The work tree may have work besides these files.
    pub(super) has_more: bool,
    /// Git failed or was too slow, and must not hold up every command.
    pub(super) waits_for_stop: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Watched {
    /// Relative.
    pub path: AnyPath,
    pub prompt: Moment,
    pub size: u64,
    pub mode: u32,
    /// The id of its text at the prompt, if that is kept.
    pub text: Option<String>,
    /// The id of the version that git had, against which the text is work.
    pub base: Option<String>,
    /// The id of the committed version, where that is not the base.
    pub committed: Option<String>,
    pub base_size: Option<u64>,
    /// The id of the text that edits have made of it since.
    pub latest: Option<String>,
    /// It is the version in the index, and the work tree has another.
    pub staged: Option<Staged>,
    pub is_secret: bool,
    /// The agent's own work, or a tool's output. It can be restored, but nobody is told of its loss.
    pub is_dispensable: bool,
    pub is_named_in_prompt: bool,
    /// An edit has replaced the work. That is no loss, but the person may ask for it back.
    pub is_edited_away: bool,
    pub place: Place,
    /// Of the file, then of its place. Nothing needs a look while they stay the same.
    pub stamps: Vec<Option<(Moment, u64)>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Staged {
    /// Git's own, which may be of another hash than the text's.
    pub id: String,
    /// The work tree had later work, which may be staged over it.
    pub is_outdated: bool,
}

/// Where the work was last seen.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Place {
    #[default]
    Home,
    Moved(AnyPath),
    /// With the files of git's of which one must change before the work can leave it.
    Index(Vec<AnyPath>),
    Stash(Vec<AnyPath>),
    Commit(Vec<AnyPath>),
    Nowhere,
}

impl Watch {
    pub(super) fn file(conversation: &Conversation, folder: &str, root: &Path) -> PathBuf {
        conversation.dir.join(folder).join(&digest([path_bytes(root)])[..20])
    }

    /// `None` where no prompt was recorded.
    pub fn of(conversation: &Conversation, root: &Path) -> Option<Self> {
        state::load(&Self::file(conversation, FOLDERS[0], root))
    }

    /// Each with its file.
    pub(super) fn all(conversation: &Conversation, folders: &[&str]) -> Vec<(PathBuf, Self)> {
        let files = folders.iter().flat_map(|folder| fs::children(&conversation.dir.join(folder)));
        let is_whole =
            |file: &PathBuf, it: &Self| file.ends_with(&digest([path_bytes(&it.root)])[..20]);
        files
            .filter_map(|file| {
                state::load(&file).filter(|it| is_whole(&file, it)).map(|it| (file, it))
            })
            .collect()
    }

    pub fn began(&self) -> Moment {
        self.at
    }

    /// The person's work that is in the file at an absolute path.
    fn in_file(&self, path: &Path) -> impl Iterator<Item = &Watched> {
        let relative = path.strip_prefix(&*self.root).ok();
        self.files.iter().filter(move |file| match &file.place {
            _ if file.is_dispensable => false,
            Place::Moved(to) => **to == *path,
            _ => relative == Some(&*file.path),
        })
    }

    /// False if the file surely has none of the work that the person had at the prompt.
    pub fn may_cover(&self, path: &Path) -> bool {
        self.has_more || self.in_file(path).next().is_some()
    }

    /// Whether the person's work in the file is known to outlast this text.
    pub fn outlasts(&self, path: &Path, next: &[u8]) -> bool {
        let outlasts = |file: &Watched| {
            !file.has_changed(&self.root) && file.versions().is_some_and(|it| it.outlast(next))
        };
        self.in_file(path).map(outlasts).min() == Some(true)
    }

    pub fn is_named_in_prompt(&self, path: &Path) -> bool {
        self.in_file(path).any(|file| file.is_named_in_prompt)
    }

    pub(super) fn note_texts(&self) {
        let texts = self.files.iter().flat_map(|file| {
            [&file.text, &file.base, &file.committed, &file.latest]
                .into_iter()
                .flatten()
                .map(|id| (&*file.path, id))
        });
        texts::note_files(&self.root, texts);
    }
}

/// A file as git had it, then as it was at the prompt and after its last edit.
pub(super) struct Versions {
    pub base: Vec<u8>,
    texts: Vec<Vec<u8>>,
    committed: Option<String>,
}

impl Versions {
    pub fn works(&self) -> Vec<Work<'_>> {
        self.texts.iter().map(|text| Work::of(&self.base, text)).collect()
    }

    /// Whether the work as it was at the prompt outlasts this text.
    pub fn first_outlasts(&self, next: &[u8]) -> bool {
        Work::of(&self.base, &self.texts[0]).outlasts(next)
    }

    pub fn outlast(&self, next: &[u8]) -> bool {
        let is_reset = self.committed.as_ref().is_some_and(|id| *id == blob_id(next));
        !is_reset && self.texts.iter().any(|text| Work::of(&self.base, text).outlasts(next))
    }
}

impl Watched {
    /// `None` if the text is not kept.
    pub fn versions(&self) -> Option<Versions> {
        let mut kept = vec![texts::get(self.text.as_ref()?)?];
        kept.extend(self.latest.as_deref().and_then(texts::get));
        let base = self.base.as_deref().and_then(texts::get).unwrap_or_default();
        Some(Versions { base, texts: kept, committed: self.committed.clone() })
    }

    pub fn present_stamps(&self, root: &Path) -> Vec<Option<(Moment, u64)>> {
        let others = match &self.place {
            Place::Home | Place::Nowhere => &[][..],
            Place::Moved(to) => std::slice::from_ref(to),
            Place::Index(files) | Place::Stash(files) | Place::Commit(files) => files,
        };
        let stamp = |path: &Path| {
            let file = path.symlink_metadata().ok().filter(|file| !file.is_dir())?;
            Some((Moment::of_change(&file), file.len()))
        };
        [&*root.join(&*self.path)]
            .into_iter()
            .chain(others.iter().map(|it| &**it))
            .map(stamp)
            .collect()
    }

    pub fn has_changed(&self, root: &Path) -> bool {
        !self.is_dispensable && self.stamps != self.present_stamps(root)
    }

    pub fn settle(&mut self, root: &Path, place: Place) {
        self.place = place;
        self.stamps = self.present_stamps(root);
    }
}
