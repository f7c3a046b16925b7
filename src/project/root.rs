//! The folder that editgate may work in, and the configurations inside it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::config::{self, Config, ConfigError};
use crate::base::model::Problem;
use crate::base::sys::fs::{self, upward};
use crate::base::sys::git::WorkTree;
use crate::base::sys::parallel::locked;

pub type Loaded = Result<Arc<Config>, ConfigError>;

/// One work tree of a repository or, outside git, the folder of a `formatters.toml`.
pub struct Project {
    /// Resolved, like every path that is compared with it.
    pub root: PathBuf,
    pub git: Option<WorkTree>,
    configs: Mutex<HashMap<OsString, Option<Loaded>>>,
}

impl Project {
    /// The project that `dir` is in.
    pub fn around(dir: &Path) -> Self {
        let dir = fs::resolve(dir);
        if let Some(git) = WorkTree::containing(&dir) {
            return Self::in_git(git);
        }
        let configured = dir.ancestors().find(|dir| dir.join(config::FILE_NAME).exists());
        Self { root: configured.unwrap_or(&dir).to_owned(), git: None, configs: Mutex::default() }
    }

    pub fn in_git(git: WorkTree) -> Self {
        Self { root: git.root.clone(), git: Some(git), configs: Mutex::default() }
    }

    /// The same for every work tree of a repository.
    pub fn identity(&self) -> &Path {
        self.git.as_ref().map_or(&self.root, |git| &git.common_dir)
    }

    /// The work tree of this same repository that holds a resolved path. A submodule or any other
    /// nested repository is not one, so that its configuration is never run.
    pub fn work_tree_of(&self, path: &Path) -> Option<Self> {
        match (WorkTree::containing(path), &self.git) {
            (Some(found), Some(own)) if found.common_dir == own.common_dir => {
                (!path.starts_with(&found.common_dir)).then(|| Self::in_git(found))
            }
            (None, None) if path.starts_with(&self.root) => {
                Some(Self { root: self.root.clone(), git: None, configs: Mutex::default() })
            }
            _ => None,
        }
    }

    /// Like `work_tree_of`, but a path in a submodule belongs to the work tree around it.
    pub fn work_tree_around(&self, path: &Path) -> Option<Self> {
        let is_git_folder = self.git.as_ref().is_some_and(|git| path.starts_with(&git.common_dir));
        path.ancestors().filter(|_| !is_git_folder).find_map(|dir| self.work_tree_of(dir))
    }

    /// The nearest configuration upward from `dir`, or the defaults.
    pub fn config_for(&self, dir: &Path) -> Loaded {
        upward(dir, &self.root)
            .find_map(|dir| self.config_in(dir))
            .unwrap_or_else(|| Ok(Arc::new(Config::defaults(&self.root))))
    }

    /// The usable configurations from a resolved folder upward. The root's applies outside too.
    pub fn configs_above(&self, dir: &Path) -> Vec<Arc<Config>> {
        let dirs = upward(if dir.starts_with(&self.root) { dir } else { &self.root }, &self.root);
        dirs.filter_map(|dir| self.config_in(dir)?.ok()).collect()
    }

    /// The configuration in exactly this folder. Each is read once.
    pub fn config_in(&self, dir: &Path) -> Option<Loaded> {
        let mut configs = locked(&self.configs);
        let load = || Config::load(dir).map(|loaded| loaded.map(Arc::new));
        configs.entry(dir.into()).or_insert_with(load).clone()
    }

    /// From now on, the configuration in this folder is this one, whatever its file holds.
    pub fn pin_config(&self, dir: &Path, config: Option<Config>) {
        let mut configs = locked(&self.configs);
        configs.insert(dir.into(), config.map(|config| Ok(Arc::new(config))));
    }

    /// The usable configurations that have been read so far, in order of folder.
    pub fn configs_read(&self) -> Vec<Arc<Config>> {
        let configs = locked(&self.configs);
        let mut usable: Vec<_> = configs.values().flatten().flatten().cloned().collect();
        usable.sort_by(|one, other| one.dir.cmp(&other.dir));
        usable
    }

    /// The mistakes in those. The rest of each still applies.
    pub fn config_errors(&self) -> Vec<ConfigError> {
        self.configs_read().iter().flat_map(|config| config.errors.clone()).collect()
    }

    /// A configuration that cannot be read leaves everything under it unchecked.
    pub fn unreadable(&self, error: &ConfigError) -> Problem {
        let cause = error.summary(&self.root);
        Problem::blocking(format!(
            "Nothing was checked, as the configuration cannot be read: {cause}"
        ))
    }

    pub fn config_warnings(&self) -> Vec<Problem> {
        let warn = |error: &ConfigError| Problem::new(&error.message, error.summary(&self.root));
        self.config_errors().iter().map(warn).collect()
    }

    /// How a path is shown to people and agents.
    pub fn show(&self, path: &Path) -> String {
        fs::relative(path, &self.root)
    }
}
