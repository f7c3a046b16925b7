//! The lockfiles that can be checked offline, and the commands that check and update each.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::catalog::ecosystems;
use super::folder::Folder;
use crate::base::shell::CommandPattern;

static ALL: LazyLock<Vec<Lockfile>> =
    LazyLock::new(|| ecosystems::sections("lockfile").map(|it| it.parse()).collect());

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Lockfile {
    pub name: String,
    /// A text that only this format of the file has.
    contains: Option<String>,
    pub manager: String,
    pub check: String,
    pub update: String,
    /// The check writes the lockfile again.
    #[serde(default)]
    pub rewrites: bool,
    /// What the check reads besides the manifests.
    #[serde(default)]
    pub inputs: Vec<String>,
    /// The commands and hooks that the check does the job of.
    #[serde(default)]
    pub stands_for: Vec<CommandPattern>,
    /// The check is only for a project that runs one of those.
    #[serde(default)]
    pub if_run: bool,
}

impl Lockfile {
    /// The entries for a file, the most particular first.
    pub fn of(path: &Path) -> impl Iterator<Item = &'static Self> {
        let holds = |it: &Self, text| {
            path.parent().is_some_and(|dir| Folder::at(dir).contains(&it.name, text))
        };
        let is_it = move |it: &&'static Self| {
            path.ends_with(&it.name) && it.contains.as_deref().is_none_or(|text| holds(it, text))
        };
        ALL.iter().filter(is_it)
    }

    pub fn checked_by(line: &str) -> Option<&'static Self> {
        ALL.iter().find(|it| it.check == line.trim())
    }
}
