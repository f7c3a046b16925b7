//! What is to run on one file, and what is not.

use std::path::PathBuf;
use std::sync::Arc;

use super::tool::Tool;
use crate::base::model::{FileReport, Problem};
use crate::project::config::Config;

#[derive(Debug)]
pub struct FilePlan {
    /// Resolved, and inside the project.
    pub path: PathBuf,
    pub config: Arc<Config>,
    pub language: Option<String>,
    /// The part of the configuration that lists its tools, if they are not left to detection.
    pub listed_by: Option<String>,
    /// In the order that they apply.
    pub fixers: Vec<Tool>,
    pub checkers: Vec<Tool>,
    /// The rule that keeps every tool away from this file.
    pub skipped: Option<String>,
    pub left_out: Vec<LeftOut>,
    pub problems: Vec<Problem>,
}

/// A tool that the project has, and that does not run on this file.
#[derive(Debug, serde::Serialize)]
pub struct LeftOut {
    pub name: String,
    pub reason: String,
    /// The reason is that the file is a template.
    #[serde(skip)]
    pub is_for_template: bool,
}

impl LeftOut {
    pub(super) fn new(name: &str, reason: String) -> Self {
        Self { name: name.to_owned(), reason, is_for_template: false }
    }
}

impl FilePlan {
    pub fn blank_report(&self) -> FileReport {
        FileReport { path: self.path.clone(), problems: self.problems.clone(), ..<_>::default() }
    }

    pub fn has_tools(&self) -> bool {
        !self.fixers.is_empty() || !self.checkers.is_empty()
    }
}
