//! Finds a project's gates, and decides which of them a set of changes makes due.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{self, Gate, Problem};
use crate::plan::Project;

const MANIFESTS: [&str; 18] = [
    config::FILE_NAME,
    "Cargo.toml",
    "Gemfile",
    "Pipfile",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "deno.json",
    "go.mod",
    "go.sum",
    "go.work",
    "npm-shrinkwrap.json",
    "package.json",
    "pnpm-workspace.yaml",
    "pom.xml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
];

/// The root, and the folder of each `formatters.toml` among these relative paths, parents first.
pub fn config_dirs<'a>(
    root: &Path,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> BTreeSet<PathBuf> {
    let files = paths.into_iter().filter(|path| path.ends_with(config::FILE_NAME));
    let dirs = files.filter_map(|path| Some(root.join(path).parent()?.to_owned()));
    dirs.chain([root.to_owned()]).collect()
}

/// The gates declared in these folders, and the configurations that cannot be read.
pub fn declared(project: &Project, dirs: &BTreeSet<PathBuf>) -> (Vec<Gate>, Vec<Problem>) {
    let (mut gates, mut unreadable) = (Vec::new(), Vec::new());
    for dir in dirs {
        let mut above = dirs.iter().filter(|other| *other != dir && dir.starts_with(other));
        let excludes = |other: &PathBuf| {
            let config = project.config_in(other).and_then(Result::ok);
            config.is_some_and(|config| config.exclude.matches(&dir.join(config::FILE_NAME)))
        };
        match (!above.any(excludes)).then(|| project.config_in(dir)).flatten() {
            Some(Ok(config)) => gates.extend(config.gates.iter().cloned()),
            Some(Err(problem)) => unreadable.push(problem),
            None => {}
        }
    }
    (gates, unreadable)
}

/// Whether a change to one of these relative paths calls for the gate.
pub fn is_due(gate: &Gate, root: &Path, changed: &BTreeSet<PathBuf>) -> bool {
    changed.iter().map(|path| root.join(path)).any(|path| {
        let is_inside = path.starts_with(&gate.home);
        let is_above = path.parent().is_some_and(|dir| gate.home.starts_with(dir));
        let is_watched = is_inside && gate.files.as_ref().is_none_or(|files| files.matches(&path));
        is_watched || (is_inside || is_above) && is_manifest(&path)
    })
}

fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_lockfile =
        [".lock", ".lockb", "-lock.json", "-lock.yaml"].iter().any(|end| name.ends_with(end));
    is_lockfile
        || MANIFESTS.contains(&&*name)
        || name.starts_with("requirements") && name.ends_with(".txt")
}

/// The gates that are `wanted`, with those that they wait for.
pub fn with_prerequisites(gates: &[Gate], wanted: impl Fn(&Gate) -> bool) -> Vec<Gate> {
    let mut chosen: Vec<Gate> = Vec::new();
    for gate in gates.iter().rev() {
        let is_awaited =
            chosen.iter().any(|later| later.home == gate.home && later.after.contains(&gate.name));
        if is_awaited || wanted(gate) {
            chosen.push(gate.clone());
        }
    }
    chosen.reverse();
    chosen
}
