//! The parts of a tool's description that point into a repository's own configuration.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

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
    /// The long form of each short option whose letter means something else in other tools, such as
    /// `-c = "--config="`. One that takes a value ends in `=`.
    pub short_options: BTreeMap<String, String>,
    /// Words of `command` that are left out where the project has its own command for the tool.
    pub default_options: Vec<String>,
    /// What follows `--` in the project's command is options too, for a compiler behind the tool.
    pub passes_options_on: bool,
    /// Options that are added to those, if there are any.
    pub also_passed_on: Vec<String>,
    /// Its options choose among a workspace's packages, so it runs where the project's command does.
    pub chooses_packages: bool,
    /// A program and its subcommand that start the tool, and give it what follows `--`.
    pub started_by: Vec<String>,
    /// Detection considers it for every text file, whatever its `languages`.
    pub reads_any_text: bool,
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
