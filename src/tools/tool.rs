//! A tool as it will run on one file: which program, from which folder.

pub mod advice;
mod program;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::sys::fs::upward;
use crate::project::Project;
use crate::project::catalog::{self, ToolSpec};
use crate::project::config::Config;
use crate::project::environment::relocation::Relocation;
use crate::project::environment::{self, Environment};
use crate::project::folder::Folder;
use crate::project::memo::Memo;

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub name: String,
    pub spec: Arc<ToolSpec>,
    /// Why it was chosen.
    pub evidence: String,
    /// `None` if it is not installed.
    pub program: Option<PathBuf>,
    pub dir: PathBuf,
    /// The folder of the file that it was chosen for.
    pub chosen_in: PathBuf,
    /// The work tree.
    pub root: PathBuf,
    pub origin: ProgramOrigin,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ProgramOrigin {
    /// The project's environment, or `PATH`.
    #[default]
    Environment,
    /// The project's scripts.
    Scripts,
    /// The program is a launcher such as `bundle`, which runs the version that the project locks.
    Launcher,
    /// This folder, which a hook runner has installed.
    Hook(PathBuf),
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
        // The entry holds on to `spec`, so that no other can get its address.
        type Located = (Arc<ToolSpec>, Tool);
        static LOCATED: Memo<(usize, [OsString; 3]), Located> = Memo::new();
        let folders = [file.parent().unwrap_or(file), &config.dir, &project.root];
        let key = (Arc::as_ptr(&spec).addr(), folders.map(Into::into));
        let search = || (spec.clone(), Self::search(project, config, file, name, spec.clone()));
        Self { evidence, ..LOCATED.get(&key, search).1 }
    }

    /// The same for all the files of a folder.
    fn search(
        project: &Project,
        config: &Config,
        file: &Path,
        name: &str,
        spec: Arc<ToolSpec>,
    ) -> Self {
        let first_word = spec.command.0.first().cloned().unwrap_or_default();
        let is_path = first_word.contains(['/', '\\']);
        let is_own = catalog::tool(name).is_none() || is_path;
        let home = if is_own { &config.dir } else { &project.root };
        let folders = Folder::above(file, &project.root);
        let marked = folders.iter().find(|dir| spec.dir_markers.iter().any(|name| dir.has(name)));
        let chosen_in = file.parent().unwrap_or(file).to_owned();
        let environment = environment_at(&project.root, &chosen_in);
        let mut tool = Self {
            name: name.to_owned(),
            dir: marked.map_or(home, |folder| &folder.path).clone(),
            spec,
            evidence: String::new(),
            program: None,
            chosen_in,
            root: project.root.clone(),
            origin: ProgramOrigin::Environment,
        };
        tool.program = if is_path {
            which::which_in(&first_word, None::<&str>, &config.dir).ok()
        } else {
            tool.find(&first_word)
        };
        if !is_own {
            tool.follow_the_ecosystem(&first_word, &folders, &environment);
        }
        match &tool.program {
            None => tool.advise(&first_word, &folders, &environment),
            // A worker loads the tool from `node_modules`, into Node.
            Some(program)
                if tool.spec.worker.is_some() && !environment.is_plain_for_node(program) =>
            {
                Arc::make_mut(&mut tool.spec).worker = None;
            }
            Some(_) => {}
        }
        tool
    }

    /// What it runs with.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment::clone(&environment_at(&self.root, &self.chosen_in));
        if let ProgramOrigin::Hook(bin) = &self.origin {
            environment.prefer(bin.clone());
        }
        environment
    }

    /// Tools with the same such folder have the same environment.
    pub fn environment_folder(&self) -> PathBuf {
        nearest_landmark(&self.root, &self.chosen_in)
    }

    pub fn is_installed_in_project(&self) -> bool {
        let is_owned = |program| environment_at(&self.root, &self.chosen_in).owns(program);
        self.origin != ProgramOrigin::Environment || self.program.as_deref().is_some_and(is_owned)
    }

    /// Takes the program from the first of these folders that has it, if one does.
    pub(super) fn prefer(&mut self, bins: Vec<PathBuf>) {
        let name = self.spec.command.0.first().map_or("", String::as_str);
        let in_folder = |bin: PathBuf| Some((which::which(bin.join(name)).ok()?, bin));
        if let Some((program, bin)) = bins.into_iter().find_map(in_folder) {
            self.program = Some(program);
            self.origin = ProgramOrigin::Hook(bin);
        }
    }

    fn find(&self, program: &str) -> Option<PathBuf> {
        static FOUND: Memo<[OsString; 3], Option<PathBuf>> = Memo::new();
        let dir = self.environment_folder();
        let key = [program.into(), (&self.root).into(), (&dir).into()];
        FOUND.get(&key, || environment_at(&self.root, &dir).find(program))
    }

    fn follow_the_ecosystem(
        &mut self,
        name: &str,
        folders: &[Arc<Folder>],
        found_in: &Environment,
    ) {
        let is_in_bins =
            |program: &PathBuf| found_in.bins().iter().any(|it| program.starts_with(it));
        if let Some(script) = program::among_scripts(name, folders) {
            (self.program, self.origin) = (Some(script), ProgramOrigin::Scripts);
        } else if let Some(versioned) = program::versioned(name, folders, found_in) {
            self.program = Some(versioned);
        } else if !self.program.as_ref().is_some_and(is_in_bins)
            && let Some((listed, dir)) = program::launcher_for(name, folders)
            && let Some(launcher) = listed.command.first().and_then(|it| self.find(it))
        {
            (self.program, self.origin) = (Some(launcher), ProgramOrigin::Launcher);
            // A launcher looks for its file from where it is started.
            if !self.dir.starts_with(&dir) {
                self.dir = dir;
            }
            let spec = Arc::make_mut(&mut self.spec);
            let own = [&mut spec.command, &mut spec.check_command, &mut spec.report_command];
            for words in own.into_iter().chain([&mut spec.screen_command, &mut spec.files_command])
            {
                if !words.0.is_empty() {
                    words.0.splice(..0, listed.command.iter().map(|it| (*it).to_owned()));
                }
            }
            // `go tool` would download what it lacks.
            spec.env.entry("GOPROXY".to_owned()).or_insert_with(|| "off".to_owned());
        }
    }

    /// Advice that the user has written stays as it is.
    fn advise(&mut self, program: &str, folders: &[Arc<Folder>], environment: &Environment) {
        let general = &self.spec.install;
        if catalog::tool(&self.name).is_some_and(|built_in| built_in.spec().install == *general)
            && let Some(advice) = advice::for_project(program, general, folders, environment)
        {
            Arc::make_mut(&mut self.spec).install = advice;
        }
        if let Some(doubt) = environment.doubt().filter(|_| !self.spec.install.is_empty()) {
            let advice = &mut Arc::make_mut(&mut self.spec).install;
            *advice += &format!(". It may only seem to be missing, since {doubt}");
        }
    }
}

fn environment_at(root: &Path, dir: &Path) -> Arc<Environment> {
    static FOUND: Memo<[OsString; 2], Arc<Environment>> = Memo::new();
    let dir = nearest_landmark(root, dir);
    FOUND.get(&[root, &dir].map(Into::into), || Arc::new(Environment::at(root, &dir)))
}

/// The nearest folder whose environment may differ from that of the one above. Planning has listed
/// these folders already, so this saves most of the search.
fn nearest_landmark(root: &Path, dir: &Path) -> PathBuf {
    static FOUND: Memo<[OsString; 2], PathBuf> = Memo::new();
    static LENDERS: Memo<OsString, Option<Relocation>> = Memo::new();
    FOUND.get(&[root, dir].map(Into::into), || {
        let lender = LENDERS.get(root.as_os_str(), || Relocation::into_linked(root));
        let has_landmark = |dir: &Path| {
            let folder = Folder::at(dir);
            environment::landmarks().any(|name| folder.has(name))
        };
        let is_marked = |dir: &&Path| {
            *dir == root || has_landmark(dir) || lender.iter().any(|it| has_landmark(&it.back(dir)))
        };
        upward(dir, root).find(is_marked).unwrap_or(dir).to_owned()
    })
}
