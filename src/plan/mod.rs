//! Decides what to run: which files, which tools for each, which gates. It runs no tool.

mod detect;
mod file_plan;
mod folder;
mod gate_environment;
mod listing;
mod memo;
pub mod pins;
mod project;
mod project_runs;
pub mod propose;
mod select;
pub mod skip;
pub mod source;
pub mod tasks;
mod template;
mod tool;
mod unserved;

pub use file_plan::{FilePlan, LeftOut};
pub use folder::Folder;
pub use gate_environment::gate_environment;
pub use listing::files_of;
pub use memo::forget;
pub use project::{Loaded, Project};
pub use project_runs::{ProjectRun, project_runs, relinting};
pub use select::plan_file;
pub use tool::Tool;
pub use unserved::unserved_kinds;
