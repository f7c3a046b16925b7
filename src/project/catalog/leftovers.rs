//! The files and folders that tools leave in a project.

use std::ffi::OsStr;
use std::path::Path;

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

const CACHE_EXTENSIONS: &str = "log pid pyc tsbuildinfo";
/// Files that mark the folder which holds them as a cache.
const CACHE_MARKS: &str = "CACHEDIR.TAG CMakeCache.txt meson-private";
/// Folders that are caches when one of these files is beside them.
const CACHES_BESIDE: [(&str, &str); 2] =
    [("target", "Cargo.toml pom.xml build.sbt"), ("build", "build.gradle build.gradle.kts")];

impl Leftover {
    pub fn named(name: impl AsRef<OsStr>) -> Option<Self> {
        let name = name.as_ref().to_str()?;
        NAMES.iter().find(|(_, names)| listed(names, name)).map(|(kind, _)| *kind)
    }

    /// For a path that git ignores: whether a tool makes it again unasked.
    pub fn is_cache(path: &Path) -> bool {
        let (is_dir, name) = (path.is_dir(), path.file_name().unwrap_or_default());
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let beside = |files: &str| files.split(' ').any(|file| path.with_file_name(file).exists());
        matches!(Self::named(name), Some(Self::Cache | Self::LikelyCache))
            || !is_dir && listed(CACHE_EXTENSIONS, &extension)
            || is_dir && CACHE_MARKS.split(' ').any(|mark| path.join(mark).exists())
            || CACHES_BESIDE.iter().any(|(folder, files)| name == *folder && beside(files))
    }

    pub fn is_installed(name: impl AsRef<OsStr>) -> bool {
        Self::named(name) == Some(Self::Installed)
    }
}
