//! All of a project's own files. An edit never asks for them.

use std::path::PathBuf;

use super::root::Project;
use super::skip;

/// The files that git does not ignore, shallowest first, and none of another repository.
pub fn files_of(project: &Project) -> Vec<PathBuf> {
    let is_own = |entry: &ignore::DirEntry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_foreign =
            || [".git", "pyvenv.cfg"].iter().any(|name| entry.path().join(name).exists());
        !is_folder || !skip::is_installed(entry.path()) && !is_foreign()
    };
    let mut walk = ignore::WalkBuilder::new(&project.root);
    walk.hidden(false).parents(false).ignore(false).require_git(false).filter_entry(is_own);
    let files =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let mut files: Vec<_> = files.map(|entry| (entry.depth(), entry.into_path())).collect();
    files.sort();
    files.into_iter().map(|(_, path)| path).collect()
}
