//! Finds the tools that a repository uses for a file.

use std::path::Path;

use super::{Project, Tool};
use crate::config::Config;
use crate::model::Trouble;

#[derive(Default)]
pub struct Detected {
    pub fixers: Vec<Tool>,
    pub checkers: Vec<Tool>,
    pub troubles: Vec<Trouble>,
}

pub fn detect(_: &Project, _: &Config, _file: &Path, _language: &str) -> Detected {
    Detected::default()
}
