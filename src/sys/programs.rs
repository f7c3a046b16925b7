//! Finds programs: in the project first, then on `PATH`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::fs::upward;

/// Where package managers put a project's programs.
const LOCAL_BINS: [&str; 3] = if cfg!(windows) {
    [r"node_modules\.bin", r".venv\Scripts", r"venv\Scripts"]
} else {
    ["node_modules/.bin", ".venv/bin", "venv/bin"]
};

/// The project's program folders from `dir` up to `root`, nearest first.
pub fn local_bins(dir: &Path, root: &Path) -> Vec<PathBuf> {
    upward(dir, root)
        .flat_map(|dir| LOCAL_BINS.map(|bin| dir.join(bin)))
        .filter(|bin| bin.is_dir())
        .collect()
}

/// A value for `PATH` that has `bins` ahead of the inherited one.
pub fn search_path(bins: &[PathBuf]) -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let dirs = bins.iter().cloned().chain(std::env::split_paths(&inherited));
    std::env::join_paths(dirs).unwrap_or(inherited)
}

/// A name is looked for in `bins` and then on `PATH`; a path is taken from `cwd`.
pub fn find(program: &str, bins: &[PathBuf], cwd: &Path) -> Option<PathBuf> {
    // `bins` are searched apart, since a folder with the separator in its name cannot be in `PATH`.
    let is_name = Path::new(program).components().count() == 1;
    let local =
        bins.iter().filter(|_| is_name).find_map(|bin| which::which(bin.join(program)).ok());
    local.or_else(|| which::which_in(program, std::env::var_os("PATH"), cwd).ok())
}
