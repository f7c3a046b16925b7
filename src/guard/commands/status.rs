//! What git says is uncommitted.

use std::path::Path;

use anyhow::Result;

use crate::base::model::Deadline;
use crate::base::sys::git::{Git, records};
use crate::session::litter::is_litter;

/// One line of `git status`.
#[derive(Clone)]
pub struct Uncommitted {
    /// From the root. An untracked folder ends in a slash.
    pub path: String,
    pub is_untracked: bool,
    pub is_staged: bool,
    pub is_modified: bool,
    /// No commit has the file.
    pub is_new: bool,
}

impl Uncommitted {
    pub fn untrack(&mut self) {
        self.is_untracked |= self.is_staged || self.is_modified;
        (self.is_staged, self.is_modified) = (false, false);
    }
}

pub const TRACKED: &str = "--untracked-files=no";
pub const WITH_FOLDERS: &str = "--untracked-files=normal";
pub const WITH_FILES: &str = "--untracked-files=all";
/// An ignored file then counts as untracked.
pub const WITH_IGNORED: &str = "--untracked-files=normal --ignored=matching";

/// `scope` is one of the constants above.
pub fn read(
    dir: &Path,
    pathspecs: &[String],
    scope: &str,
    deadline: Deadline,
) -> Result<Vec<Uncommitted>> {
    // The repository may be a stranger's, and its monitor is a command.
    let status = ["-c", "core.fsmonitor=", "status", "--porcelain", "-z", "--no-renames"];
    let args = status.into_iter().chain(scope.split(' ')).chain(["--ignore-submodules", "--"]);
    let output = Git::new(dir, deadline).bytes(args.chain(pathspecs.iter().map(|it| &**it)))?;
    Ok(records(&output).filter_map(work).collect())
}

/// `None` for a deletion or litter, since undoing those loses nothing.
fn work(record: &[u8]) -> Option<Uncommitted> {
    let ([index, tree, _], path) = record.split_first_chunk()?;
    let path = String::from_utf8_lossy(path).into_owned();
    let is_untracked = b"?!".contains(index);
    let is_changed = |state: &u8| !b" D?!".contains(state);
    let (is_staged, is_modified) = (is_changed(index), is_changed(tree));
    let is_new = is_untracked || *index == b'A';
    (is_staged || is_modified || is_untracked && !is_litter(&path)).then_some(Uncommitted {
        path,
        is_untracked,
        is_staged,
        is_modified,
        is_new,
    })
}
