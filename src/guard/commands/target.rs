//! A file or a folder that a line deletes or overwrites, and which uncommitted work goes with it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::earlier::Earlier;
use super::status::{self, Uncommitted};
use super::uncommitted::{guarded_tree, question};
use crate::base::shell::Selection;
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::guard::decision::{Decision, strongest};
use crate::guard::scene::Scene;
use crate::session::net::{Work, content};

/// Past this many paths, one look at the whole tree is quicker, and fits on any command line.
const MOST_PATHSPECS: usize = 64;

pub struct Target<'a> {
    /// Resolved. After the first come those that the line has moved there.
    pub paths: Vec<PathBuf>,
    /// Only these of the files below it.
    pub part: Option<Selection>,
    pub next: Next,
    pub earlier: Earlier<'a>,
}

/// What takes the place of the present content.
pub enum Next {
    Nothing,
    /// Something that owes nothing to it.
    Other,
    Text {
        text: Vec<u8>,
        /// The line spells it out.
        is_typed: bool,
    },
    /// The files of this folder. With `true`, whatever that lacks is deleted.
    Folder(PathBuf, bool),
}

pub fn decision(scene: &Scene, targets: &[Target]) -> Option<Decision> {
    let mut by_tree: BTreeMap<PathBuf, Vec<(&Path, &Target)>> = BTreeMap::new();
    for (path, target) in targets.iter().flat_map(|it| it.paths.iter().map(move |path| (path, it)))
    {
        let holder = if path.is_symlink() { path.parent() } else { Some(&**path) };
        let tree = holder
            .filter(|_| path.symlink_metadata().is_ok())
            .and_then(|it| guarded_tree(scene, it));
        if let Some(tree) = tree {
            by_tree.entry(tree.root).or_default().push((path, target));
        }
    }
    strongest(by_tree.iter().filter_map(|(root, targets)| {
        let literal = |(path, _): &(&Path, _)| format!(":(literal){}", fs::relative(path, root));
        let pathspecs =
            Vec::from_iter(targets.iter().filter(|_| targets.len() <= MOST_PATHSPECS).map(literal));
        let is_lost = |entry: &Uncommitted| {
            targets.iter().any(|(path, target)| target.takes(scene, root, path, entry))
        };
        let work = status::read(root, &pathspecs, status::WITH_FILES, scene.deadline);
        question(
            scene,
            "This command",
            root,
            work.map(|it| it.into_iter().filter(is_lost).collect()),
        )
    }))
}

impl Target<'_> {
    /// `path` is one of its own.
    fn takes(&self, scene: &Scene, root: &Path, path: &Path, entry: &Uncommitted) -> bool {
        let file = root.join(&entry.path);
        let Ok(rest) = file.strip_prefix(path) else { return false };
        let state = self.earlier.state_of(root, entry.clone());
        // The index keeps what is staged, but a deletion is usually staged next.
        let loses_staged = state.is_staged && matches!(self.next, Next::Nothing);
        if !(state.is_modified || state.is_untracked || loses_staged)
            || self.part.as_ref().is_some_and(|it| !it.reaches(&fs::relative(&file, path)))
            || self.earlier.has_copied(&file, &self.paths)
        {
            return false;
        }
        let next = match &self.next {
            Next::Nothing | Next::Other => None,
            Next::Text { text, .. } => Some(text.clone()),
            Next::Folder(source, deletes) if source.join(rest).symlink_metadata().is_err() => {
                return *deletes;
            }
            Next::Folder(source, _) => content(&source.join(rest)),
        };
        next.zip(content(&file)).is_none_or(|(next, present)| {
            let staged =
                || Git::new(root, scene.deadline).file(":0", Path::new(&entry.path)).ok()?;
            let base = || (!entry.is_untracked).then(staged).flatten().unwrap_or_default();
            next != present && !Work::of(&base(), &present).outlasts(&next)
        })
    }
}
