//! The files and folders that tools leave in a project, by name.

use std::ffi::OsStr;

use crate::base::shell::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftover {
    /// A package manager fills it.
    Installed,
    /// A tool keeps it for itself, and makes it again unasked.
    Cache,
    /// A cache if git ignores it. Otherwise it may be the project's own folder of that name.
    LikelyCache,
    /// It can be made again, but only by a command that a gate may not run.
    Generated,
}

const NAMES: [(Leftover, &str); 4] = [
    (Leftover::Installed, "node_modules .venv"),
    (
        Leftover::Cache,
        "__pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .coverage htmlcov .nyc_output \
         .eslintcache .next .nx .parcel-cache .turbo .gradle .stack-work dist-newstyle .zig-cache \
         zig-cache",
    ),
    (Leftover::LikelyCache, ".build _build coverage"),
    (Leftover::Generated, ".cache .nuxt .svelte-kit .terraform .ipynb_checkpoints"),
];

impl Leftover {
    pub fn named(name: impl AsRef<OsStr>) -> Option<Self> {
        let name = name.as_ref().to_str()?;
        NAMES.iter().find(|(_, names)| listed(names, name)).map(|(kind, _)| *kind)
    }

    pub fn is_installed(name: impl AsRef<OsStr>) -> bool {
        Self::named(name) == Some(Self::Installed)
    }
}
