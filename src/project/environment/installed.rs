//! Puts together what is installed for one folder of one work tree.

use std::path::{Path, PathBuf};

use super::answers::{self, NoAnswer};
use super::manager::{Manager, Provision, expand};
use super::questions::Questions;
use super::variables::Variables;
use super::{activation, agent, node, python};
use crate::base::sys::fs::upward;
use crate::project::catalog::ecosystems::ECOSYSTEMS;

#[derive(Clone, Debug, Default)]
pub struct Installed {
    pub variables: Variables,
    /// Folders in the rest of `PATH` that are the project's choice too.
    pub chosen: Vec<PathBuf>,
    pub managers: Vec<Manager>,
    /// Why some of the environment is missing.
    pub failure: Option<String>,
}

impl Installed {
    /// Each step starts from the ones before it, since mise may be what provides Poetry.
    pub fn at(root: &Path, dir: &Path) -> Self {
        let managers = Manager::all_above(dir, root);
        let mut this = Self::of_agent(root);
        let of = |kind| managers.iter().filter(move |manager| manager.spec.provides == kind);
        // asdf and mise read the same file, and only one of them should act on it.
        of(Provision::Toolchains).any(|manager| this.add_toolchains(manager, root));

        let (mut bins, mut has_python) = (Vec::new(), false);
        for folder in upward(dir, root) {
            for manager in of(Provision::Python).filter(|manager| manager.dir == folder) {
                if !has_python {
                    bins.extend(this.add_python(manager, root));
                    has_python = bins.iter().any(|bin| python::around(bin).is_some());
                }
            }
            for bin in usual_bins().map(|bin| PathBuf::from_iter(folder.join(bin).components())) {
                if !bins.contains(&bin) && bin.is_dir() {
                    has_python |= python::around(&bin).is_some();
                    bins.push(bin);
                }
            }
        }
        for manager in of(Provision::Node) {
            this.add_stand_in_for_node(manager);
        }
        this.variables.bins = bins;
        this.add_plug_n_play(root, dir);
        this.managers = managers;
        this
    }

    /// What the agent's shell has.
    pub fn of_agent(root: &Path) -> Self {
        let mut this = Self { variables: Variables::inherited(), ..Self::default() };
        this.add_the_agents(root);
        this
    }

    pub fn add_mise(&mut self, root: &Path, dir: &Path) {
        let mise = Manager::all_above(dir, root).into_iter().find(|it| it.spec.name == "mise");
        if !mise.is_some_and(|mise| self.add_toolchains(&mise, root)) {
            self.fail("mise's environment", &NoAnswer::because("mise was not found"));
        }
    }

    pub fn add_plug_n_play(&mut self, root: &Path, dir: &Path) {
        match node::plug_n_play_bins(dir, root, &self.variables) {
            Ok(bins) => drop(self.variables.bins.splice(..0, bins)),
            Err(cause) => self.fail("the programs that Yarn has installed", &cause),
        }
    }

    fn add_the_agents(&mut self, root: &Path) {
        let script = agent::script();
        if script.is_empty() {
            return;
        }
        let question = format!("{script} {:?}", self.variables.outside);
        let evaluate = || activation::of_script(&script, root, |job| job);
        match answers::remembered(root, &question, String::new(), evaluate) {
            Ok(activation) => drop(self.variables.activate(activation)),
            Err(cause) => self.fail("the variables in CLAUDE_ENV_FILE", &cause),
        }
    }

    /// Returns whether the manager is installed.
    fn add_toolchains(&mut self, manager: &Manager, root: &Path) -> bool {
        let mut shims = manager.spec.shims.iter().filter_map(|dir| expand(dir, None));
        if let Some(shims) = shims.next().filter(|dir| dir.is_dir()) {
            if !self.variables.outside.contains(&shims) {
                self.variables.outside.insert(0, shims);
            }
            return true;
        }
        self.activate(manager, root, None)
    }

    /// Returns the folders of its environments' programs.
    fn add_python(&mut self, manager: &Manager, root: &Path) -> Vec<PathBuf> {
        let environments = Questions { manager, base: &self.variables, root }.environments();
        let environments = environments.unwrap_or_else(|cause| {
            self.fail(&format!("{}'s environment", manager.spec.name), &cause);
            Vec::new()
        });
        if let Some(default) = environments.first() {
            self.activate(manager, root, Some(default));
        }
        environments.iter().flat_map(|prefix| python::program_folders(prefix)).collect()
    }

    fn activate(&mut self, manager: &Manager, root: &Path, prefix: Option<&Path>) -> bool {
        let questions = Questions { manager, base: &self.variables, root };
        match questions.activation(prefix) {
            None => return false,
            Some(Ok(activation)) => self.chosen.extend(self.variables.activate(activation)),
            Some(Err(cause)) => self.fail(&format!("{}'s environment", manager.spec.name), &cause),
        }
        true
    }

    fn add_stand_in_for_node(&mut self, manager: &Manager) {
        let find = |program: &str| self.variables.find(program.as_ref(), &manager.dir);
        let stand_in =
            manager.spec.stands_in_for_node.as_deref().filter(|_| find("node").is_none());
        let bin = stand_in.and_then(find).and_then(|program| node::stand_in(&program));
        self.variables.outside.extend(bin);
    }

    fn fail(&mut self, what: &str, cause: &NoAnswer) {
        self.failure.get_or_insert(format!("commands run without {what}: {cause}"));
    }
}

/// Where package managers put a project's programs.
pub fn usual_bins() -> impl Iterator<Item = &'static str> {
    ECOSYSTEMS
        .iter()
        .flat_map(|ecosystem| match &ecosystem.programs {
            places if cfg!(windows) && !places.windows_bins.is_empty() => places.windows_bins,
            places => places.bins,
        })
        .copied()
}
