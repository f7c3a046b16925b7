//! Keeps a tree's builds out of a folder that it would share with other trees. A build tool goes by
//! the times of files, and would take one tree's products for another's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::variables::Variables;
use crate::base::sys::fs;
use crate::base::sys::git::{self, WorkTree};

/// The variable that names such a folder, and the key under `[build]` that does so for cargo.
const BUILD_FOLDERS: [(&str, Option<&str>); 5] = [
    ("CARGO_TARGET_DIR", Some("target-dir")),
    ("CARGO_BUILD_TARGET_DIR", None),
    ("CARGO_BUILD_BUILD_DIR", Some("build-dir")),
    ("MIX_BUILD_ROOT", None),
    ("MIX_BUILD_PATH", None),
];

/// Where a repository has several work trees, each builds in its own git folder, which goes with it.
pub fn keep_apart(variables: &mut Variables, root: &Path, dir: &Path) {
    let is_built =
        |dir: &Path| ["Cargo.toml", "mix.exs"].iter().any(|name| dir.join(name).exists());
    let tree = fs::upward(dir, root).any(is_built).then(|| WorkTree::at(root)).flatten();
    if let Some(tree) = tree.filter(|it| git::linked_dot_gits(&it.common_dir).next().is_some()) {
        for name in shared(variables, root, dir) {
            let own = tree.own_dir.join("editgate-builds").join(&name);
            variables.others.insert(name, own.into());
        }
    }
}

/// The variables that would otherwise lead commands in `dir` to build outside `root`.
pub fn shared(variables: &Variables, root: &Path, dir: &Path) -> Vec<OsString> {
    let is_shared = |(name, key): &&(&str, Option<&str>)| {
        let folder = variables.get(name).map(|value| dir.join(value));
        let folder = folder.or_else(|| in_cargo_settings(variables, dir, (*key)?));
        folder.is_some_and(|it| {
            !fs::resolve(&it).starts_with(root) || it.starts_with(root.join(".git"))
        })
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
