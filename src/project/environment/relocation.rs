//! Maps paths from one tree of a project to another that borrows its installed dependencies.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::sys::fs::{self, path_bytes, path_from_bytes};
use crate::base::sys::git::WorkTree;

/// In a separate checkout, this file names the work tree that it stands in for.
const LENDER_FILE: &str = ".git/editgate-lender";
/// There, this file names a folder that lasts from one use to the next and is no part of the tree.
const STORE_FILE: &str = ".git/editgate-store";
/// The store has this folder if Python environments are to be copied.
pub const ENVIRONMENTS: &str = "environments";

#[derive(Clone, Debug)]
pub struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Relocation {
    /// From the person's work tree to a separate checkout of it.
    pub fn into_checkout(root: &Path) -> Option<Self> {
        let from = path_from_bytes(&std::fs::read(root.join(LENDER_FILE)).ok()?);
        Some(Self { from, to: root.to_owned() })
    }

    /// From the main work tree to a linked one.
    pub fn into_linked(root: &Path) -> Option<Self> {
        let from = WorkTree::at(root)?.main_root().filter(|main| *main != root)?.to_owned();
        Some(Self { from, to: root.to_owned() })
    }

    /// Makes `into_checkout` and `store` find this.
    pub fn record(&self, store: &Path) -> io::Result<()> {
        fs::write_private(&self.to.join(LENDER_FILE), path_bytes(&self.from))?;
        fs::write_private(&self.to.join(STORE_FILE), path_bytes(store))
    }

    /// Where a separate checkout keeps its copies of environments, and its own build folders.
    pub fn store(&self) -> Option<PathBuf> {
        Some(path_from_bytes(&std::fs::read(self.to.join(STORE_FILE)).ok()?))
    }

    /// The borrower's counterpart of a path in the lender's tree.
    pub fn of(&self, path: &Path) -> Option<PathBuf> {
        let rest = path.strip_prefix(&self.from).ok().filter(|_| !self.has_moved(path))?;
        Some(self.to.iter().chain(rest).collect())
    }

    /// The lender's counterpart of a path in the borrower's tree.
    pub fn back(&self, path: &Path) -> PathBuf {
        self.from.iter().chain(path.strip_prefix(&self.to).into_iter().flatten()).collect()
    }

    /// A linked work tree can lie inside the main one.
    fn has_moved(&self, path: &Path) -> bool {
        self.to.starts_with(&self.from) && path.starts_with(&self.to)
    }

    /// The text with the borrower's paths for the lender's, if it has any.
    pub fn in_text(&self, text: &str) -> Option<String> {
        let (from, to) = (self.from.to_string_lossy(), self.to.to_string_lossy());
        let mut relocated = None;
        // A Windows path is also written as in a URL, and as in a string of Python or JSON.
        for separator in ["\\", "/", r"\\"].iter().take(if cfg!(windows) { 3 } else { 1 }) {
            let [from, to] = [&from, &to].map(|path| path.replace('\\', separator));
            relocated =
                self.replaced(relocated.as_deref().unwrap_or(text), &from, &to).or(relocated);
        }
        relocated
    }

    fn replaced(&self, text: &str, from: &str, to: &str) -> Option<String> {
        // A folder whose name only begins like the work tree's is another project.
        let is_whole =
            |rest: &str| rest.chars().next().is_none_or(|next| "/\\'\"\r\n:;".contains(next));
        // Editors on Windows give the drive in lower case, and installers keep that.
        let folded = |it: &str| if cfg!(windows) { it.to_ascii_lowercase() } else { it.to_owned() };
        let (searched, moved) = (folded(text), folded(to));
        let (mut relocated, mut done) = (String::new(), 0);
        for (start, _) in searched.match_indices(&folded(from)) {
            let end = start + from.len();
            let has_moved = self.has_moved(&self.to)
                && searched[start..].strip_prefix(&moved).is_some_and(is_whole);
            if is_whole(&text[end..]) && !has_moved {
                relocated.extend([&text[done..start], to]);
                done = end;
            }
        }
        (done > 0).then(|| relocated + &text[done..])
    }
}
