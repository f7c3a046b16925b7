//! The parts of a tool's description that point into a repository's own configuration.

use schemars::JsonSchema;
use serde::Deserialize;

/// A setting that holds a pattern, or a list of them, relative to its file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ExcludeSetting {
    pub file: String,
    /// A dotted path, such as `tool.black.extend-exclude`.
    pub key: String,
    pub syntax: ExcludeSyntax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExcludeSyntax {
    /// Python's, searched for in the path with a leading slash.
    Regex,
    Gitignore,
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
    /// Names of npm packages among the declared dependencies.
    pub npm: Vec<String>,
    /// Names of Python packages among the declared dependencies.
    pub pypi: Vec<String>,
    /// Hook ids in `.pre-commit-config.yaml`.
    pub pre_commit: Vec<String>,
}
