//! Finds a project's gates, and says why a set of changes makes one due.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::git::tree::walk;
use crate::project::Project;
use crate::project::catalog::ecosystems;
use crate::project::config::{self, ConfigError, Gate, Occasion};

/// The root, and the folder of each configuration among these relative paths, parents first.
pub fn config_dirs<'a>(
    root: &Path,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> BTreeSet<PathBuf> {
    let files = paths.into_iter().filter(|path| config::is_configuration(path));
    let dirs = files.filter_map(|path| Some(root.join(path).parent()?.to_owned()));
    dirs.chain([root.to_owned()]).collect()
}

/// The gates declared in these folders, and the configurations that cannot be read.
pub fn declared(project: &Project, dirs: &BTreeSet<PathBuf>) -> (Vec<Gate>, Vec<ConfigError>) {
    let (mut gates, mut unreadable) = (Vec::new(), Vec::new());
    for dir in dirs {
        let mut above = dir.ancestors().skip(1).filter(|other| dirs.contains(*other));
        let excludes = |other: &Path| {
            let config = project.config_in(other).and_then(Result::ok);
            config.is_some_and(|config| config.exclude.matches(&dir.join(config::FILE_NAME)))
        };
        match (!above.any(excludes)).then(|| project.config_in(dir)).flatten() {
            Some(Ok(config)) => gates.extend(config.gates.iter().cloned()),
            Some(Err(error)) => unreadable.push(error),
            None => {}
        }
    }
    (gates, unreadable)
}

/// Whether a gate is set for this occasion, anywhere in the project or in `more_dirs`.
pub fn has_gate_on(project: &Project, occasion: Occasion, more_dirs: &BTreeSet<PathBuf>) -> bool {
    let has_one = |dirs: BTreeSet<PathBuf>| {
        declared(project, &(&dirs | more_dirs)).0.iter().any(|gate| gate.on.contains(&occasion))
    };
    let root = &project.root;
    has_one(config_dirs(root, []))
        || has_one(config_dirs(root, &Vec::from_iter(walk::files(root).flatten())))
}

/// The first of these absolute paths whose change calls for the gate.
pub fn input_among<'a>(gate: &Gate, changed: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let homes = [&gate.home, &gate.dir];
    changed.iter().find(|path| {
        let is_inside = homes.iter().any(|home| path.starts_with(home));
        let is_above = |dir: &Path| homes.iter().any(|home| home.starts_with(dir));
        gate.lists(path).unwrap_or(is_inside)
            || gate.generates(path)
            || (is_inside || path.parent().is_some_and(is_above))
                && (config::is_configuration(path) || ecosystems::is_manifest(path))
    })
}

pub fn waits_for(later: &Gate, earlier: &Gate) -> bool {
    later.home == earlier.home && later.after.contains(&earlier.name)
}
