//! Decides what to run: which files, which tools for each, which gates. It runs no tool.

mod detect;
mod folder;
mod memo;
pub mod pins;
mod project;
mod project_runs;
pub mod propose;
mod select;
pub mod skip;
pub mod source;
pub mod tasks;
mod tool;

pub use folder::Folder;
pub use memo::forget;
pub use project::{Loaded, Project};
pub use project_runs::{ProjectRun, project_runs};
pub use select::{FilePlan, LeftOut, plan_file};
pub use tool::Tool;
