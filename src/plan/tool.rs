//! A tool as it will run on one file: which program, from which folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::folder::Folder;
use super::memo::Memo;
use crate::catalog::ToolSpec;
use crate::catalog::evidence::Signs;
use crate::config::Config;
use crate::environment::Environment;
use crate::sys::fs::upward;
use crate::sys::programs;

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub spec: Arc<ToolSpec>,
    /// Why it was chosen.
    pub evidence: String,
    /// `None` if it is not installed.
    pub program: Option<PathBuf>,
    pub dir: PathBuf,
    /// The project's program folders, which go ahead of `PATH`.
    pub bins: Vec<PathBuf>,
    /// The folder of the file that it was chosen for.
    pub chosen_in: PathBuf,
    /// The work tree.
    pub root: PathBuf,
}

impl Tool {
    pub fn locate(
        project: &Project,
        config: &Config,
        file: &Path,
        name: &str,
        spec: Arc<ToolSpec>,
        evidence: String,
    ) -> Self {
        let first_word = spec.command.0.first().map_or("", String::as_str);
        let is_own = Signs::of(name).is_none() || first_word.contains(['/', '\\']);
        let home = if is_own { &config.dir } else { &project.root };
        let folders = Folder::above(file, &project.root);
        let marked = folders.iter().find(|dir| spec.dir_markers.iter().any(|name| dir.has(name)));
        let dir = marked.map_or(home, |folder| &folder.path).clone();

        let folder = file.parent().unwrap_or(file);
        let mut bins = local_bins(folders.iter().map(|folder| &*folder.path));
        let program = find(first_word, &bins, &config.dir).or_else(|| {
            // A fresh linked work tree has no installed tools of its own.
            let main = project.git.as_ref()?.main_root().filter(|main| *main != project.root)?;
            bins = local_bins(upward(&main.join(folder.strip_prefix(&project.root).ok()?), main));
            find(first_word, &bins, &config.dir)
        });
        let (chosen_in, root) = (folder.to_owned(), project.root.clone());
        let name = name.to_owned();
        Self { name, spec, evidence, program, dir, bins, chosen_in, root }
    }

    /// What it runs with.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment::clone(&environment_at(&self.root, &self.chosen_in));
        let added = self.bins.iter().filter(|bin| !bin.starts_with(&self.root));
        added.rev().for_each(|bin| environment.prefer(bin.clone()));
        environment
    }

    /// What to do about a missing program, as a sentence without its full stop.
    pub fn install_advice(&self) -> String {
        match self.spec.install.as_str() {
            "" => "Install it, or correct its `command` in formatters.toml".to_owned(),
            install => format!("To get it: {install}"),
        }
    }

    pub fn is_installed_in_project(&self) -> bool {
        let folder = self.program.as_deref().and_then(Path::parent);
        self.bins.iter().any(|bin| Some(&**bin) == folder)
    }

    /// Takes the program from the first of these folders that has it, if one does.
    pub(super) fn prefer(&mut self, bins: Vec<PathBuf>) {
        let name = self.spec.command.0.first().map_or("", String::as_str);
        let program = find(name, &bins, &self.dir);
        let folder = program.as_deref().and_then(Path::parent);
        if let Some(bin) = bins.into_iter().find(|bin| Some(&**bin) == folder) {
            self.program = program;
            self.bins.insert(0, bin);
        }
    }
}

fn environment_at(root: &Path, dir: &Path) -> Arc<Environment> {
    static FOUND: Memo<OsString, Arc<Environment>> = Memo::new();
    FOUND.get(dir.as_os_str(), || Arc::new(Environment::at(root, dir)))
}

fn local_bins<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    static FOUND: Memo<OsString, Vec<PathBuf>> = Memo::new();
    let own = |dir: &Path| FOUND.get(dir.as_os_str(), || programs::local_bins(dir, dir));
    folders.flat_map(own).collect()
}

fn find(program: &str, bins: &[PathBuf], cwd: &Path) -> Option<PathBuf> {
    static FOUND: Memo<Vec<OsString>, Option<PathBuf>> = Memo::new();
    let key: Vec<_> =
        [program.into(), cwd.into()].into_iter().chain(bins.iter().map(Into::into)).collect();
    FOUND.get(&key, || programs::find(program, bins, cwd))
}
