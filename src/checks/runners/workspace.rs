//! Finds the package and the script behind a prefix of turbo's or pnpm's.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::formats::json;
use crate::base::shell::TypedWord;
use crate::base::sys::fs;
use crate::project::{Folder, tasks};

/// Packages lie near the top of their workspace.
const DEEPEST_MANIFEST: usize = 5;

pub struct PackageScript {
    /// Relative to the workspace.
    pub folder: String,
    /// A shell line for that folder.
    pub command: String,
}

/// Reads prefixes of the workspace in `dir`. turbo's are `name:script:`, and pnpm's `folder script:`.
pub fn scripts(dir: &Path) -> impl Fn(&str) -> Option<PackageScript> {
    let folders = LazyCell::new(move || folders_by_name(dir));
    move |prefix| {
        let prefix = prefix.strip_suffix(':')?;
        let (package, script) = match prefix.split_once(' ') {
            Some((folder, script)) => (dir.join(folder), script),
            None => {
                prefix.split_once(':').and_then(|it| Some((folders.get(it.0)?.clone(), it.1)))?
            }
        };
        let manifest = package.join("package.json");
        let manager = tasks::package_manager(&Folder::above(&manifest, dir));
        let command = format!("{manager} run {}", TypedWord::literal(script).typed);
        manifest.is_file().then(|| PackageScript { folder: fs::relative(&package, dir), command })
    }
}

fn folders_by_name(dir: &Path) -> HashMap<String, PathBuf> {
    let walk = ignore::WalkBuilder::new(dir)
        .max_depth(Some(DEEPEST_MANIFEST))
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build();
    let named = |manifest: &Path| {
        let name = json::value(&fs::read_text(manifest).ok()?).ok()?["name"].as_str()?.to_owned();
        Some((name, manifest.parent()?.to_owned()))
    };
    let manifests = walk.flatten().filter(|entry| entry.file_name() == "package.json");
    manifests.filter_map(|entry| named(entry.path())).collect()
}
