//! The programs that manage a project's packages and toolchains, as the `[[manager]]` tables of
//! `catalog/ecosystems` describe them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::sys::fs::{self, children, upward};
use crate::project::catalog::ecosystems;

/// A path here counts from the manager's folder. One that starts with `$NAME` is passed over if that
/// variable is not set.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ManagerSpec {
    pub name: String,
    /// Any of these shows that it manages the folder.
    files: Vec<String>,
    /// What a `pyproject.toml` among those must contain.
    pyproject_mentions: String,
    pub provides: Provision,
    /// The command that installs what the project declares.
    install: String,
    /// The command that declares and installs the packages after it, or a phrase with `{packages}`.
    add: String,
    /// Where its environment may be. The first that exists saves asking it.
    pub places: Vec<String>,
    /// Where it has written down which environment is the project's.
    pub record: Option<EnvironmentRecord>,
    /// A command that prints the environment's folder, and creates nothing.
    pub locate: Vec<String>,
    /// The project's other environments, such as one for linters, are beside the default one.
    pub has_siblings: bool,
    /// Commands that print a shell script which sets its variables. The first installed one is used.
    pub activate: Vec<Vec<String>>,
    /// Commands that run the program after them with its variables. They need no `sh`, and so take
    /// the place of `activate` on Windows.
    pub run: Vec<Vec<String>>,
    pub activates_only_conda: bool,
    /// Folders of programs that choose a version by the folder in which they are started.
    pub shims: Vec<String>,
    /// Its own program, which runs Node's scripts where there is no Node.
    pub stands_in_for_node: Option<String>,
    /// Variables that keep its commands from installing or downloading.
    pub settings: BTreeMap<String, String>,
    /// Variables that make it use a separate checkout's environment, when a gate starts it there.
    /// `{prefix}` is the mirror of an environment that lies outside the work tree, and `{checkout}`
    /// the folder that holds the checkout and its neighbours.
    pub in_checkout: BTreeMap<String, String>,
    /// How the names of the variables start that its answers depend on.
    pub reads: Vec<String>,
    /// What its answers depend on besides `files`. `/*` stands for a folder and its entries.
    watch: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Provision {
    /// Interpreters and compilers, and perhaps the other managers.
    #[default]
    Toolchains,
    Python,
    Node,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EnvironmentRecord {
    /// A file that holds the path of the environment's Python.
    InterpreterIn(String),
    /// conda's list of environments, in which the project's file names one.
    CondaList,
}

/// A manager, and the folder that it manages.
#[derive(Clone, Debug)]
pub struct Manager {
    pub spec: ManagerSpec,
    pub dir: PathBuf,
    /// The name of the file that showed it.
    pub file: &'static str,
    root: PathBuf,
}

impl Manager {
    /// Each manager once, at the nearest folder that it manages, nearest first.
    pub fn all_above(dir: &Path, root: &Path) -> Vec<Self> {
        let mut unseen: Vec<_> = ecosystems::sections("manager").collect();
        let mut found = Vec::new();
        for dir in upward(dir, root) {
            unseen.retain(|section| {
                let Some(file) = section.files.iter().find(|name| dir.join(name).is_file()) else {
                    return true;
                };
                let spec: ManagerSpec = section.parse();
                let mentions = |text: String| text.contains(&spec.pyproject_mentions);
                let is_shown =
                    *file != "pyproject.toml" || fs::read_text(&dir.join(file)).is_ok_and(mentions);
                if is_shown {
                    found.push(Self { spec, dir: dir.to_owned(), file, root: root.to_owned() });
                }
                !is_shown
            });
        }
        found
    }

    /// How to install what the project declares.
    pub fn install_advice(&self) -> String {
        self.advice(&self.spec.install)
    }

    /// How to add packages to the project.
    pub fn add_advice(&self, packages: &str) -> String {
        match &self.spec.add {
            phrase if phrase.contains("{packages}") => {
                self.advice(&phrase.replace("{packages}", packages))
            }
            command => self.advice(&format!("{command} {packages}")),
        }
    }

    fn advice(&self, text: &str) -> String {
        let text = text.replace("{file}", self.file);
        if self.dir == self.root {
            return text;
        }
        format!("{text} (in {})", fs::relative(&self.dir, &self.root))
    }

    /// The paths whose change outdates its answers.
    pub fn watched(&self, prefix: Option<&Path>) -> Vec<PathBuf> {
        let own = upward(&self.dir, &self.root)
            .flat_map(|dir| self.spec.files.iter().map(move |name| dir.join(name)));
        let mut paths: Vec<_> = own.collect();
        for path in self.spec.watch.iter().filter_map(|written| expand(written, prefix)) {
            let path = self.dir.join(path);
            match path.parent().filter(|_| path.ends_with("*")) {
                Some(dir) => paths.extend(children(dir).chain([dir.to_owned()])),
                None => paths.push(path),
            }
        }
        paths
    }
}

/// Fills in a leading `$NAME` or `{prefix}`. `None` if it has no value.
pub fn expand(written: &str, prefix: Option<&Path>) -> Option<PathBuf> {
    let mut parts = written.split('/');
    let start: PathBuf = match parts.next()? {
        "{prefix}" => prefix?.into(),
        first => match first.strip_prefix('$') {
            Some(name) => std::env::var_os(name).filter(|value| !value.is_empty())?.into(),
            None => first.into(),
        },
    };
    Some(parts.fold(start, |path, part| path.join(part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_manager_parses_and_can_advise() {
        let all: Vec<ManagerSpec> = ecosystems::sections("manager").map(|it| it.parse()).collect();
        assert!(all.len() > 10);
        for spec in all {
            assert!(!spec.files.is_empty() && !spec.install.is_empty(), "{}", spec.name);
            assert_eq!(
                spec.add.is_empty(),
                spec.provides == Provision::Toolchains,
                "{}",
                spec.name
            );
        }
    }
}
