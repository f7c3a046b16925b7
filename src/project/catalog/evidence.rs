//! The parts of a tool's description that point into a repository's own configuration.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Role;

include!(concat!(env!("OUT_DIR"), "/signs.rs"));

/// A built-in tool's `Evidence` and identity, indexed at compile time so that nothing is parsed.
#[derive(Debug)]
pub struct Signs {
    pub name: &'static str,
    pub program: &'static str,
    pub subcommand: Option<&'static str>,
    pub role: Role,
    pub languages: &'static [&'static str],
    /// Whether its findings can name a notebook's cell.
    names_cells: bool,
    pub files: &'static [&'static str],
    pub sections: &'static [&'static str],
    pub unless: &'static [&'static str],
    pub npm: &'static [&'static str],
    pub pypi: &'static [&'static str],
    pub pre_commit: &'static [&'static str],
    pub hook_args: &'static [&'static str],
}

impl Signs {
    pub fn of(name: &str) -> Option<&'static Self> {
        SIGNS.iter().find(|signs| signs.name == name)
    }

    /// All of the entry's evidence. This parses the entry, so ask only of a tool that is in use.
    pub fn evidence(&self) -> &'static Evidence {
        &super::tool(self.name).expect("the build indexes both from one file").spec().evidence
    }

    /// The other entries that run the same program.
    pub fn siblings(&self) -> impl Iterator<Item = &'static Self> {
        SIGNS.iter().filter(|other| other.program == self.program && other.name != self.name)
    }

    /// A linter, or the entry that does all of a program's jobs if linting is one of them.
    pub fn lints(&self) -> bool {
        self.role == Role::Linter
            || self.name == self.program && self.siblings().any(|part| part.role == Role::Linter)
    }

    /// Any other program would take a notebook's JSON for source code.
    pub fn reads_notebooks(&self) -> bool {
        self.names_cells || self.siblings().any(|sibling| sibling.names_cells)
    }
}

/// A setting that holds a pattern, or a list of them, relative to its file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ExcludeSetting {
    pub file: String,
    /// A dotted path, such as `tool.black.extend-exclude`. Without one, each line is a pattern.
    #[serde(default)]
    pub key: String,
    pub syntax: ExcludeSyntax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExcludeSyntax {
    /// Python's, searched for in the path with a leading slash.
    Regex,
    /// The same, with no leading slash.
    RelativeRegex,
    Gitignore,
    /// Paths and globs to run on, so that every other file is excluded.
    Only,
}

/// What shows that a repository uses the tool.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(deny_unknown_fields)]
pub struct Evidence {
    /// Names of the tool's own configuration files.
    pub files: Vec<String>,
    /// Sections of shared files, such as `pyproject.toml#tool.ruff` or `setup.cfg#flake8`.
    pub sections: Vec<String>,
    /// Settings that turn the tool off, such as `biome.json#formatter.enabled=false`.
    pub unless: Vec<String>,
    /// Names of npm packages among the declared dependencies.
    pub npm: Vec<String>,
    /// Names of Python packages among the declared dependencies.
    pub pypi: Vec<String>,
    /// Hook ids in `.pre-commit-config.yaml`.
    pub pre_commit: Vec<String>,
    /// The arguments that the published hook has when the configuration gives it none.
    pub hook_args: Vec<String>,
    /// For one of several jobs of a program without subcommands: the options that choose this job.
    pub chosen_by: Vec<String>,
    /// Tools whose work this one does, and which it replaces where the project uses it.
    pub stands_for: Vec<String>,
    /// For each language that the tool reads only through a plugin, the npm packages that bring one.
    /// The start of a name is enough.
    pub plugins: BTreeMap<String, Vec<String>>,
    /// The tool understands the tags of Jinja, Django and Go templates, or does not parse at all.
    pub reads_templates: bool,
    /// The tool is a type checker, so a change in one file can give findings in those that import it.
    pub checks_types: bool,
    /// A type checker's options that name a Python module to check, in place of a path.
    pub module_options: Vec<String>,
    /// The option with which a type checker reports only on the files that it is given, and not on
    /// those that they import. It is left out if the project sets it.
    pub only_named_option: Option<String>,
}
