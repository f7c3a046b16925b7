//! The names by which the packages of one repository depend on each other.

use super::folder::{Folder, Unreadable};
use crate::base::formats::document::{find, strings};
use crate::base::model::text::pattern;

/// Each manifest, with the keys that may hold the name.
const MANIFESTS: [(&str, &str); 9] = [
    ("package.json", "name"),
    ("deno.json", "name"),
    ("deno.jsonc", "name"),
    ("pyproject.toml", "project.name tool.poetry.name"),
    ("setup.cfg", "metadata.name"),
    ("Cargo.toml", "package.name"),
    ("composer.json", "name"),
    ("pubspec.yaml", "name"),
    ("go.mod", ""),
];

pub fn manifests() -> impl Iterator<Item = &'static str> {
    MANIFESTS.into_iter().map(|(name, _)| name)
}

/// What the folder's manifests call it.
pub fn declared_in(folder: &Folder) -> Result<Vec<String>, Unreadable> {
    let mut names = Vec::new();
    for (file, keys) in MANIFESTS {
        let manifest = folder.document(file)?.unwrap_or_default();
        let values = keys.split_whitespace().filter_map(|key| find(&manifest, key));
        names.extend(values.flat_map(strings).map(str::to_owned));
    }
    let module = folder.text("go.mod").unwrap_or_default();
    let module = pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&module);
    Ok(names.into_iter().chain(module.map(|it| it[1].to_owned())).collect())
}

/// One spelling for a package's name, its module's and a path to it.
pub fn normal(name: &str) -> String {
    name.to_lowercase().replace('_', "-").replace(['.', ':'], "/")
}
