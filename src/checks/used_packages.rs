//! Keeps a package's gate due for the packages that it came to depend on after its `files` were written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::model::text::pattern;
use crate::git::tree::Files;
use crate::project::Folder;
use crate::project::config::Gate;
use crate::project::config::patterns::Patterns;
use crate::project::package_names::{self, normal};

/// Adds to each gate's `files` the packages that the manifests among those files name, at any depth.
pub fn add_to(gates: &mut [Gate], root: &Path, listing: &Files) {
    let is_for_package = |gate: &&mut Gate| {
        gate.files.is_some() && gate.dir != root && gate.may_run_tests() && !gate.takes_files()
    };
    let mut gates = gates.iter_mut().filter(is_for_package).peekable();
    if gates.peek().is_none() {
        return;
    }
    let is_manifest = |path: &&PathBuf| {
        package_names::manifests().any(|name| path.file_name().is_some_and(|it| it == name))
    };
    // The manifest at the root names every package of a workspace.
    let manifests = listing.keys().filter(is_manifest).filter(|it| it.iter().count() > 1);
    let manifests = Vec::from_iter(manifests.filter_map(|it| Manifest::at(root.join(it))));
    for gate in gates {
        let (mut waiting, mut unlisted): (Vec<_>, Vec<_>) =
            manifests.iter().partition(|it| gate.lists(&it.path) == Some(true));
        while let Some(user) = waiting.pop() {
            for used in unlisted.extract_if(.., |it| user.names_as_dependency(it)) {
                tracing::debug!("gate {:?} also depends on {}", gate.name, used.path.display());
                let everything = Patterns::new(&used.dir, vec!["*".to_owned()]);
                gate.files.get_or_insert_default().push(everything);
                waiting.push(used);
            }
        }
    }
}

struct Manifest {
    path: PathBuf,
    dir: PathBuf,
    names: BTreeSet<String>,
    words: BTreeSet<String>,
}

impl Manifest {
    fn at(path: PathBuf) -> Option<Self> {
        let folder = Folder::at(path.parent()?);
        let text = folder.text(path.file_name()?.to_str()?)?;
        // Cargo's tables have the name in their heading, and its keys a `.workspace` after it.
        let word = pattern!(
            r"(?:dependencies\.)?([A-Za-z0-9_@./-]+?)(?:\.workspace)?(?:[^A-Za-z0-9_@./-]|$)"
        );
        let words = word.captures_iter(&text).map(|it| normal(&it[1])).collect();
        let names = package_names::declared_in(&folder).unwrap_or_default();
        let names = names.iter().map(|it| normal(it)).collect();
        Some(Self { dir: folder.path.clone(), path, names, words })
    }

    fn names_as_dependency(&self, other: &Self) -> bool {
        self.path.extension() == other.path.extension()
            && other.names.difference(&self.names).any(|name| self.words.contains(name))
    }
}
