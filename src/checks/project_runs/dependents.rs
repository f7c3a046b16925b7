//! The packages and TypeScript projects of a repository, and which of them use which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::tsconfig::{MAIN_NAME, TsConfig};
use crate::base::model::text::pattern;
use crate::base::sys::{fs, parallel};
use crate::project::catalog;
use crate::project::folder::Folder;
use crate::tools::detect::dependencies;

pub const TYPED_LANGUAGES: [&str; 4] = ["typescript", "vue", "svelte", "astro"];

/// Each folder that has a `package.json` or a `tsconfig.json`, with the typed sources that are in
/// it and in no such folder below it.
pub struct Packages<'a> {
    sources: BTreeMap<&'a Path, Vec<&'a Path>>,
    by_name: BTreeMap<String, &'a Path>,
}

impl<'a> Packages<'a> {
    pub fn among(files: &'a [PathBuf]) -> Self {
        let marks = |file: &&PathBuf| file.ends_with("package.json") || file.ends_with(MAIN_NAME);
        let folders = files.iter().filter(marks).filter_map(|file| file.parent());
        let sources: BTreeMap<_, _> = folders.map(|dir| (dir, Vec::new())).collect();
        let named = |dir: &&'a Path| {
            Some((Folder::at(dir).readable("package.json")["name"].as_str()?.to_owned(), *dir))
        };
        let mut packages = Self { by_name: sources.keys().filter_map(named).collect(), sources };
        for file in files {
            let language = catalog::language_by_name(file);
            if language.is_some_and(|language| TYPED_LANGUAGES.contains(&language.name))
                && let Some(owner) = packages.owner(file)
            {
                packages.sources.entry(owner).or_default().push(file);
            }
        }
        packages
    }

    pub fn owner(&self, path: &Path) -> Option<&'a Path> {
        path.ancestors().find_map(|dir| Some(*self.sources.get_key_value(dir)?.0))
    }

    pub fn sources(&self, dir: &Path) -> &[&'a Path] {
        self.sources.get(dir).map_or(&[], Vec::as_slice)
    }

    /// The folders by the names that turbo and nx print for them, relative to `top`.
    pub fn names_under(&self, top: &Path) -> BTreeMap<String, String> {
        let mut names = BTreeMap::new();
        for dir in self.sources.keys().filter(|dir| dir.starts_with(top) && **dir != top) {
            let folder = Folder::at(dir);
            let (package, project) =
                (folder.readable("package.json"), folder.readable("project.json"));
            let given = [&package["name"], &package["nx"]["name"], &project["name"]];
            let given = given.into_iter().filter_map(|name| name.as_str());
            names.extend(given.map(|name| (name.to_owned(), fs::relative(dir, top))));
        }
        names
    }

    /// Those that use one of the changed files or its package, directly or through others. Without
    /// `reads_imports`, only manifests and settings say who uses whom.
    pub fn dependents(&self, changed: &[&Path], reads_imports: bool) -> BTreeSet<&'a Path> {
        let mut affected: BTreeSet<_> = changed.iter().filter_map(|it| self.owner(it)).collect();
        let others: Vec<&Path> =
            self.sources.keys().copied().filter(|dir| !affected.contains(dir)).collect();
        let used = |dir: &&Path| self.used_by(dir, reads_imports);
        let used = parallel::map(&others, parallel::width_for(others.len()), used);
        let mut found = BTreeSet::new();
        loop {
            let is_affected = |path: &PathBuf| {
                self.owner(path).is_some_and(|owner| affected.contains(owner) && !is_settings(path))
                    || changed.iter().any(|file| {
                        file.starts_with(path) || file.with_extension("") == path.with_extension("")
                    })
            };
            let waiting = others.iter().zip(&used).filter(|(dir, _)| !found.contains(**dir));
            let next: Vec<&Path> = waiting
                .filter(|(_, paths)| paths.iter().any(is_affected))
                .map(|it| *it.0)
                .collect();
            if next.is_empty() {
                return found;
            }
            affected.extend(&next);
            found.extend(next);
        }
    }

    /// The paths outside a package that it draws on.
    fn used_by(&self, dir: &Path, reads_imports: bool) -> BTreeSet<PathBuf> {
        let folder = Folder::at(dir);
        let is_config = |name: &&str| name.starts_with("tsconfig") && name.ends_with(".json");
        let configs: Vec<_> =
            folder.names().filter(is_config).map(|name| TsConfig::at(&dir.join(name))).collect();
        let mut used: BTreeSet<PathBuf> = configs.iter().flat_map(TsConfig::named_paths).collect();
        let named = |name: &str| self.by_name.get(name).map(|dir| dir.to_path_buf());
        let declared = dependencies::npm(&folder).unwrap_or_default();
        used.extend(declared.keys().filter_map(|name| named(name)));
        for file in self.sources(dir).iter().filter(|_| reads_imports) {
            let text = fs::read_text(file).unwrap_or_default();
            for import in imports(&text) {
                if import.starts_with('.') {
                    used.insert(without_dots(&file.with_file_name(import)));
                    continue;
                }
                let aliased = configs.iter().flat_map(|config| config.aliased(import));
                used.extend(aliased.map(|path| without_dots(&path)));
                let ends =
                    import.match_indices('/').map(|(at, _)| at).take(2).chain([import.len()]);
                used.extend(ends.filter_map(|end| named(&import[..end])));
            }
        }
        used.retain(|path| self.owner(path) != Some(dir));
        used
    }
}

/// What a script imports, as it is written.
pub fn imports(text: &str) -> impl Iterator<Item = &str> {
    let import = pattern!(r#"(?-u:\b)(?:from|import|require)[ \t\r\n(]*["']([^"'\n]+)["']"#);
    import.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Settings that a package extends do not change with the sources beside them.
fn is_settings(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// Without asking the disk, since a repository has many thousands of imports.
pub fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
        plain
    })
}
