//! A tool as it will run on one file: which program, from which folder.

use std::path::{Path, PathBuf};

use super::Project;
use crate::catalog::{self, ToolSpec};
use crate::config::Config;
use crate::sys::fs::upward;
use crate::sys::programs;

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub spec: ToolSpec,
    /// Why it was chosen.
    pub evidence: String,
    /// `None` if it is not installed.
    pub program: Option<PathBuf>,
    pub dir: PathBuf,
    /// The project's program folders, which go ahead of `PATH`.
    pub bins: Vec<PathBuf>,
    /// The work tree.
    pub root: PathBuf,
}

impl Tool {
    pub fn locate(
        project: &Project,
        config: &Config,
        file: &Path,
        name: &str,
        spec: ToolSpec,
        evidence: String,
    ) -> Self {
        let folder = file.parent().unwrap_or(file);
        let is_marked = |dir: &&Path| spec.dir_markers.iter().any(|name| dir.join(name).exists());
        let first_word = spec.command.0.first().map_or("", String::as_str);
        let is_own = catalog::tool(name).is_none() || first_word.contains(['/', '\\']);
        let home = if is_own { &config.dir } else { &project.root };
        let dir = upward(folder, &project.root).find(is_marked).unwrap_or(home).to_owned();

        let mut bins = programs::local_bins(folder, &project.root);
        let program = programs::find(first_word, &bins, &config.dir).or_else(|| {
            // A fresh linked work tree has no installed tools of its own.
            let main = project.git.as_ref()?.main_root().filter(|main| *main != project.root)?;
            bins = programs::local_bins(&main.join(folder.strip_prefix(&project.root).ok()?), main);
            programs::find(first_word, &bins, &config.dir)
        });
        Self {
            name: name.to_owned(),
            spec,
            evidence,
            program,
            dir,
            bins,
            root: project.root.clone(),
        }
    }
}
