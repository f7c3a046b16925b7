//! A project's environment: the programs and variables that its own commands run with. Tools,
//! checkers, gates and context commands all get theirs here. Nothing is ever installed.

mod activation;
pub mod agent;
mod answers;
mod borrowed;
mod builds;
pub mod copy;
mod installation;
mod installed;
mod launchers;
mod manager;
pub mod mirror;
mod node;
pub mod python;
mod questions;
pub mod relocation;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::catalog::ecosystems;
use crate::base::sys::fs;
use crate::base::sys::process::Job;
pub use installation::Installation;
use installed::Installed;
pub use manager::{Manager, Provision};
use relocation::Relocation;
use variables::Variables;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    installed: Installed,
    dir: PathBuf,
    leak: Option<String>,
    /// It has another tree's packages, which no manager would find by itself.
    is_borrowed: bool,
}

impl Environment {
    /// For commands in `dir`, in the work tree or separate checkout at `root`.
    pub fn at(root: &Path, dir: &Path) -> Self {
        let (mut installed, leak) = if let Some(relocation) = Relocation::into_checkout(root) {
            let lent = Self::at(&relocation.from, &relocation.back(dir));
            let (installed, leak) = borrowed::by_checkout(lent.installed, &relocation, dir);
            (installed, leak.or(lent.leak))
        } else if let Some(relocation) = Relocation::into_linked(root) {
            borrowed::by_linked(&relocation, dir)
        } else {
            (Installed::at(root, dir), None)
        };
        builds::keep_apart(&mut installed.variables, root, dir);
        let is_borrowed = root.join(".git").is_file() || Relocation::into_checkout(root).is_some();
        Self { installed, dir: dir.to_owned(), leak, is_borrowed }
    }

    /// Leaves out the project's program folders that are not `needed`, or are on `PATH` already.
    pub fn keep_bins(&mut self, root: &Path, needed: &BTreeSet<PathBuf>) {
        let Variables { bins, outside, .. } = &mut self.installed.variables;
        let is_own = |bin: &Path| bin.starts_with(root) && !bin.starts_with(root.join(".git"));
        let all = std::mem::take(bins);
        let stands_in = |bin: &PathBuf| {
            let is_alike = |own: &PathBuf| is_own(own) && own.file_name() == bin.file_name();
            self.is_borrowed && !all.iter().any(is_alike)
        };
        // Further back, another folder may have a program of the same name.
        let is_active = |bin: &PathBuf| {
            let ahead = outside.iter().position(|other| fs::resolve(other) == fs::resolve(bin));
            let names = || fs::children(bin).filter_map(|it| Some(it.file_name()?.to_owned()));
            let hides = |other: &PathBuf| names().any(|name| other.join(name).exists());
            ahead.is_some_and(|ahead| !outside[..ahead].iter().any(hides))
        };
        let is_kept = |bin: &&PathBuf| (needed.contains(*bin) || stands_in(bin)) && !is_active(bin);
        *bins = all.iter().filter(is_kept).cloned().collect();
    }

    /// Gives a job this `PATH` and these variables. Those set on the job afterwards win.
    pub fn apply(&self, job: Job) -> Job {
        self.installed.variables.apply(job)
    }

    /// What the agent's shell has without activating anything, or what a task of mise's has there.
    pub fn of_agent(root: &Path, dir: &Path, with_mise: bool) -> Self {
        let mut installed = Installed::of_agent(root);
        if with_mise {
            installed.add_mise(root, dir);
        }
        Self { installed, dir: dir.to_owned(), ..Self::default() }
    }

    /// The value that a command has for a variable other than `PATH`.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.installed.variables.get(name)
    }

    /// All that `apply` sets.
    pub fn variables(&self) -> BTreeMap<OsString, OsString> {
        self.installed.variables.all()
    }

    /// A name is looked for in the project and then outside it; a path is taken from the folder.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        self.installed.variables.find(program.as_ref(), &self.dir)
    }

    /// Whether a program that `find` gave is the project's own, and not one from outside.
    pub fn owns(&self, program: &Path) -> bool {
        let Installed { variables, chosen, .. } = &self.installed;
        let Some(folder) = program.parent() else { return false };
        variables.bins.iter().chain(chosen).any(|bin| bin == folder)
            || self.activated().is_some_and(|prefix| python::around(folder) == Some(&prefix))
    }

    /// The nearest manager of this kind.
    pub fn manager(&self, kind: Provision) -> Option<&Manager> {
        self.installed.managers.iter().find(|manager| manager.spec.provides == kind)
    }

    /// The manager of the project's Python packages, if it has not installed them.
    pub fn awaits_install(&self) -> Option<&Manager> {
        self.manager(Provision::Python).filter(|_| !self.has_python() && self.activated().is_none())
    }

    /// Why commands here may miss the project's packages, or load another work tree's code.
    pub fn doubt(&self) -> Option<&str> {
        self.leak().or(self.installed.failure.as_deref())
    }

    /// Why commands here may load another work tree's code.
    pub fn leak(&self) -> Option<&str> {
        self.leak.as_deref()
    }

    /// Whether a program that `find` gave is run by plain Node, from files on disk.
    pub fn is_plain_for_node(&self, program: &Path) -> bool {
        let has_stand_in = self.installed.variables.outside.iter().any(|it| node::is_launcher(it));
        !node::is_launcher(program) && !has_stand_in
    }

    /// Puts a folder of programs ahead of all others.
    pub fn prefer(&mut self, bin: PathBuf) {
        self.installed.variables.bins.insert(0, bin);
    }

    /// The project's own program folders, nearest first.
    pub fn bins(&self) -> &[PathBuf] {
        &self.installed.variables.bins
    }

    fn has_python(&self) -> bool {
        self.bins().iter().any(|bin| python::around(bin).is_some())
    }

    /// The Python environment that the person or the agent has activated, if the project has no other.
    fn activated(&self) -> Option<PathBuf> {
        let get = |name| self.installed.variables.get(name).filter(|value| !value.is_empty());
        // conda activates its base environment in every shell.
        let conda = get("CONDA_PREFIX").filter(|_| get("CONDA_DEFAULT_ENV") != Some("base".into()));
        get("VIRTUAL_ENV").or(conda).filter(|_| !self.has_python()).map(PathBuf::from)
    }
}

/// A folder that has none of these has the environment of the one above it.
pub fn landmarks() -> impl Iterator<Item = &'static str> {
    let of_managers = ecosystems::sections("manager").flat_map(|section| section.files).copied();
    of_managers.chain(installed::usual_bins()).chain([node::PLUG_N_PLAY, "package.json"])
}
