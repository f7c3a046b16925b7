//! A project's environment: the programs and variables that its own commands run with. Tools,
//! checkers, gates and context commands all get theirs here. Nothing is ever installed.

pub mod mirror;
pub mod python;
pub mod relocation;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::sys::process::Job;
use crate::sys::{fs, programs};
use relocation::Relocation;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// The project's own program folders, nearest first.
    bins: Vec<PathBuf>,
    /// The rest of `PATH`.
    outside: Vec<PathBuf>,
    variables: BTreeMap<OsString, OsString>,
    dir: PathBuf,
    leak: Option<String>,
}

impl Environment {
    /// For commands in `dir`, in the work tree or separate checkout at `root`.
    pub fn at(root: &Path, dir: &Path) -> Self {
        if let Some(relocation) = Relocation::into_checkout(root) {
            let mut lent = Self::at(&relocation.from, &relocation.back(dir));
            lent.relocate(&relocation);
            return Self { dir: dir.to_owned(), ..lent };
        }
        let mut own = Self::installed(root, dir);
        if let Some(relocation) = Relocation::into_linked(root) {
            own.bins.extend(programs::local_bins(&relocation.back(dir), &relocation.from));
            own.relocate(&relocation);
        }
        own
    }

    /// Gives a job this `PATH` and these variables. Those set on the job afterwards win.
    pub fn apply(&self, job: Job) -> Job {
        self.variables().into_iter().fold(job, |job, (name, value)| job.env(name, value))
    }

    /// All that `apply` sets.
    pub fn variables(&self) -> BTreeMap<OsString, OsString> {
        let mut variables = self.variables.clone();
        // A folder with the separator in its name cannot be in `PATH`.
        let folders = self.folders().filter(|dir| std::env::join_paths([dir]).is_ok());
        variables.extend(std::env::join_paths(folders).map(|path| ("PATH".into(), path)));
        variables
    }

    /// A name is looked for in the project and then outside it; a path is taken from the folder.
    pub fn find(&self, program: &str) -> Option<PathBuf> {
        if Path::new(program).components().count() != 1 {
            return which::which_in(program, None::<&str>, &self.dir).ok();
        }
        self.folders().find_map(|bin| which::which(self.dir.join(bin).join(program)).ok())
    }

    /// Whether a program that `find` gave is the project's own, and not one from outside.
    pub fn owns(&self, program: &Path) -> bool {
        self.bins.iter().any(|bin| Some(&**bin) == program.parent())
    }

    /// Why commands here may miss the project's packages, or load another work tree's code.
    pub fn doubt(&self) -> Option<&str> {
        self.leak()
    }

    /// Why commands here may load another work tree's code.
    pub fn leak(&self) -> Option<&str> {
        self.leak.as_deref()
    }

    /// Puts a folder of programs ahead of all others.
    pub fn prefer(&mut self, bin: PathBuf) {
        self.bins.insert(0, bin);
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.bins.iter().chain(&self.outside)
    }

    fn installed(root: &Path, dir: &Path) -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        Self {
            bins: programs::local_bins(dir, root),
            outside: std::env::split_paths(&path).collect(),
            dir: dir.to_owned(),
            ..Self::default()
        }
    }

    /// Makes all that leads to the lender's code lead to the borrower's.
    fn relocate(&mut self, relocation: &Relocation) {
        for bin in self.bins.iter_mut().chain(&mut self.outside).filter(|bin| bin.is_absolute()) {
            let resolved = bin.parent().map_or_else(|| bin.clone(), fs::resolve);
            let counterpart = relocation
                .of(bin)
                .or_else(|| Some(relocation.of(&resolved)?.join(bin.file_name()?)));
            let is_checkout = || Relocation::into_checkout(&relocation.to).is_some();
            if let Some(counterpart) = counterpart.filter(|dir| dir.is_dir() && is_checkout()) {
                *bin = counterpart;
            } else if let Some(original) = python::around(bin) {
                match mirror::lend(relocation, original) {
                    Ok(lent) => *bin = lent.join(python::PROGRAMS),
                    Err(error) => self.leak = Some(format!("{error:#}")),
                }
            }
        }
        let active = self.folders().find_map(|bin| python::around(bin));
        if let Some(active) = active.filter(|active| python::is_virtual(active)) {
            self.variables.insert("VIRTUAL_ENV".into(), active.into());
        }
        for name in ["PYTHONPATH", "NODE_PATH", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"] {
            let value = self.variables.get(std::ffi::OsStr::new(name)).cloned();
            let value = value.or_else(|| std::env::var_os(name)).unwrap_or_default();
            if let Some(moved) = value.to_str().and_then(|text| relocation.in_text(text)) {
                self.variables.insert(name.into(), moved.into());
            }
        }
        if Relocation::into_checkout(&relocation.to).is_some() {
            // Either would otherwise install into the borrowed dependencies.
            let fixed = [("UV_NO_SYNC", "1"), ("npm_config_verify_deps_before_run", "false")];
            self.variables.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        }
    }
}
