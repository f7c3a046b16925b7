//! Lists the files of a folder, without the ignored ones or those of other repositories.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::WalkBuilder;

use crate::base::state;
use crate::base::state::scratch::is_scratch;
use crate::project::catalog::Leftover;

/// What running or installing a project leaves in it, whether or not anyone has ignored it.
pub fn is_litter(relative: &Path) -> bool {
    relative.iter().any(|it| Leftover::is_installed(it) || it == ".git" || it == "__pycache__")
        || is_scratch(relative)
}

/// Links are listed, and not followed.
pub fn files(dir: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let mut walk = WalkBuilder::new(dir);
    let in_git = dir.ancestors().any(|dir| dir.join(".git").exists());
    walk.hidden(false)
        .ignore(false)
        .require_git(in_git)
        .parents(in_git)
        .sort_by_file_name(Ord::cmp);
    let own_state = state::inside(dir).map(|inside| dir.join(inside));
    walk.filter_entry(move |entry| {
        let is_repository = || {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.path().join(".git").exists()
        };
        entry.depth() == 0
            || !is_litter(entry.file_name().as_ref())
                && !is_repository()
                && Some(entry.path()) != own_state.as_deref()
    });
    walk.build().filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => None,
        Ok(entry) => Some(Ok(entry.into_path())),
        Err(error) => error.is_io().then(|| Err(error.into())),
    })
}
