//! A project as it is on disk: its files, configuration, tasks and environment. Nothing here runs
//! a tool or a gate.

pub mod catalog;
pub mod config;
pub mod environment;
pub mod folder;
mod gate_environment;
pub mod listing;
pub mod lockfile;
pub mod memo;
pub mod package_names;
pub mod root;
pub mod secrets;
pub mod skip;
pub mod source;
pub mod tasks;

pub use folder::Folder;
pub use gate_environment::gate_environment;
pub use listing::files_of;
pub use memo::forget;
pub use root::{Loaded, Project};
