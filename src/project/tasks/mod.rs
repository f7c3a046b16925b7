//! A project's own commands: its scripts and recipes, its commit hooks and its CI. They are read,
//! never run, so whatever only a run would tell stays a `$variable`.

mod builds;
mod ci;
mod commit_hooks;
mod gate_text;
mod jobs;
mod named;
mod steps;
mod task;

use std::ffi::OsString;
use std::sync::Arc;

pub use ci::{of_ci, of_ci_mentioning};
pub use gate_text::GateText;
pub use jobs::{JobStep, ci_jobs};
pub use named::MISE_FILES;
pub use steps::{TaskStep, steps, steps_of_line};
pub use task::{FileFilter, GIVEN_FILES, ProjectTask, TaskSource, package_manager};

use super::folder::Folder;
use super::memo::Memo;

/// All but those of CI. A broken file has none: the search for dependencies is what reports it.
pub fn in_folder(folder: &Folder) -> Arc<[ProjectTask]> {
    static FOUND: Memo<OsString, Arc<[ProjectTask]>> = Memo::new();
    FOUND.get(folder.path.as_os_str(), || {
        let named = named::in_folder(folder);
        let others = commit_hooks::in_folder(folder).into_iter().chain(builds::in_folder(folder));
        named.iter().cloned().chain(others).collect()
    })
}
