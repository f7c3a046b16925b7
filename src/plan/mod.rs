//! Decides what to run: which files, which tools for each, which gates. It runs no tool.

mod detect;
mod project;
pub mod propose;
pub mod secrets;
mod select;
mod skip;
pub mod source;
mod tool;

pub use project::{Loaded, Project};
pub use select::{FilePlan, plan_file};
pub use tool::Tool;
