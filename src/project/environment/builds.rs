//! Keeps a tree's builds out of a folder that it would share with other trees. A build tool goes by
//! the times of files, and would take one tree's products for another's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::variables::Variables;
use crate::base::sys::fs;

/// The variable that names such a folder, and the key under `[build]` that does so for cargo.
const BUILD_FOLDERS: [(&str, Option<&str>); 5] = [
    ("CARGO_TARGET_DIR", Some("target-dir")),
    ("CARGO_BUILD_TARGET_DIR", None),
    ("CARGO_BUILD_BUILD_DIR", Some("build-dir")),
    ("MIX_BUILD_ROOT", None),
    ("MIX_BUILD_PATH", None),
];

/// The variables that would otherwise lead commands in `dir` to build outside `root`.
pub fn shared(variables: &Variables, root: &Path, dir: &Path) -> Vec<OsString> {
    let is_shared = |(name, key): &&(&str, Option<&str>)| {
        let folder = variables.get(name).map(|value| dir.join(value));
        let folder = folder.or_else(|| in_cargo_settings(variables, dir, (*key)?));
        folder.is_some_and(|folder| !fs::resolve(&folder).starts_with(root))
    };
    BUILD_FOLDERS.iter().filter(is_shared).map(|(name, _)| name.into()).collect()
}

fn in_cargo_settings(variables: &Variables, dir: &Path, key: &str) -> Option<PathBuf> {
    let home = variables.get("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    dir.ancestors().map(|dir| dir.join(".cargo")).chain(home).find_map(|folder| {
        let text =
            ["config", "config.toml"].iter().find_map(|it| fs::read_text(&folder.join(it)).ok())?;
        let settings: toml::Table = text.parse().ok()?;
        let written = settings.get("build")?.get(key)?.as_str()?;
        let written = written.replace("{cargo-cache-home}", &folder.to_string_lossy());
        Some(folder.parent()?.join(written))
    })
}
