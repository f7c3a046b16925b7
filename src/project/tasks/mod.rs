//! A project's own commands: its scripts and recipes, its commit hooks and its CI. They are read,
//! never run, so whatever only a run would tell stays a `$variable`.

mod builds;
mod ci;
mod commit_hooks;
mod exact;
mod exact_tasks;
mod gate_steps;
mod gate_text;
mod named;
mod programs;
mod scripts;
mod steps;
mod task;

use std::sync::Arc;

pub use ci::{checks_changes, ci_jobs, ci_jobs_for_changes, of_ci, of_ci_mentioning, of_ci_where};
pub use exact::{ExactCommand, ExactReader, Surroundings};
pub use gate_steps::{GateStep, Via, chain, gate_steps};
pub use gate_text::GateText;
pub use programs::{MISE_FILES, TaskSource};
pub use scripts::{in_script, through_scripts};
pub use steps::{TaskStep, steps, steps_of_line};
pub use task::{FileFilter, GIVEN_FILES, ProjectTask, package_manager};

use super::folder::Folder;

/// A folder's tasks, without those of CI. A broken file has none, and detection reports it.
pub fn in_folder(folder: &Folder) -> Arc<[ProjectTask]> {
    folder.remember("tasks", || {
        let named = named::in_folder(folder);
        let others = commit_hooks::in_folder(folder).into_iter().chain(builds::in_folder(folder));
        named.iter().cloned().chain(others).collect()
    })
}
