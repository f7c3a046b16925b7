//! The `PATH` and the other variables that a command gets on top of editgate's own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::activation::Activation;
use super::python;
use crate::base::sys::process::{self, Job};

#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// The project's own program folders, nearest first.
    pub bins: Vec<PathBuf>,
    /// The rest of `PATH`.
    pub outside: Vec<PathBuf>,
    pub others: BTreeMap<OsString, OsString>,
}

impl Variables {
    pub fn inherited() -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut outside: Vec<_> = std::env::split_paths(&path).collect();
        // Git puts this first for its hooks, and a build that watches `PATH` would start afresh.
        if process::added_by_git().is_some() {
            outside.remove(0);
        }
        Self { outside, ..Self::default() }
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.bins.iter().chain(&self.outside)
    }

    pub fn all(&self) -> BTreeMap<OsString, OsString> {
        let mut all = self.others.clone();
        // Type checkers and Poetry go by this variable, and not by `PATH`.
        let first = self.bins.iter().find_map(|bin| python::around(bin));
        all.extend(
            first.filter(|it| python::is_virtual(it)).map(|it| ("VIRTUAL_ENV".into(), it.into())),
        );
        // A folder with the separator in its name cannot be in `PATH`.
        let folders = self.folders().filter(|dir| std::env::join_paths([dir]).is_ok());
        all.extend(std::env::join_paths(folders).map(|path| ("PATH".into(), path)));
        all
    }

    pub fn get(&self, name: &str) -> Option<OsString> {
        self.others.get(std::ffi::OsStr::new(name)).cloned().or_else(|| std::env::var_os(name))
    }

    pub fn apply(&self, job: Job) -> Job {
        self.all().into_iter().fold(job, |job, (name, value)| job.env(name, value))
    }

    /// A name is looked for in the project and then outside it; a path is taken from `dir`.
    pub fn find(&self, program: &Path, dir: &Path) -> Option<PathBuf> {
        if program.components().count() != 1 {
            return which::which_in(program, None::<&str>, dir).ok();
        }
        let inside = |bin: &PathBuf| which::which(dir.join(bin).join(program)).ok();
        self.folders().find_map(inside).or_else(|| process::folders_of_sh().iter().find_map(inside))
    }

    /// Takes on what a script has set. Returns the folders that it added to `PATH`.
    pub fn activate(&mut self, mut activation: Activation) -> Vec<PathBuf> {
        let mut added = Vec::new();
        if let Some(path) = activation.remove("PATH") {
            let folders: Vec<_> = std::env::split_paths(&path).collect();
            added.extend(folders.iter().filter(|dir| !self.outside.contains(dir)).cloned());
            self.outside = folders;
        }
        self.others.extend(activation.into_iter().map(|(name, value)| (name.into(), value.into())));
        added
    }
}
