//! A `tsconfig.json`, with those that it extends.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::base::formats::document::{entries, items, strings};
use crate::base::sys::fs;
use crate::project::folder::Folder;

pub const MAIN_NAME: &str = "tsconfig.json";
/// Files can extend each other in a circle.
const LAYER_LIMIT: usize = 16;

pub struct TsConfig {
    pub path: PathBuf,
    /// Its own file first, and then each that counts for less.
    layers: Vec<(PathBuf, Arc<Value>)>,
}

impl TsConfig {
    /// `path` is the file, or the folder of a `tsconfig.json`. One that is unreadable sets nothing.
    pub fn at(path: &Path) -> Self {
        let path = fs::resolve(path);
        let path = if path.is_dir() { path.join(MAIN_NAME) } else { path };
        let (mut layers, mut open) = (Vec::new(), vec![path.clone()]);
        while let Some(file) = open.pop().filter(|_| layers.len() < LAYER_LIMIT) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let document = Folder::at(folder_of(&file)).readable(&name);
            open.extend(strings(&document["extends"]).filter_map(|it| base(folder_of(&file), it)));
            layers.push((file, document));
        }
        Self { path, layers }
    }

    pub fn dir(&self) -> &Path {
        folder_of(&self.path)
    }

    pub fn is_set(&self, option: &str) -> bool {
        self.option(option).is_some_and(|(_, value)| *value == true)
    }

    /// Not inherited, unlike every other setting.
    pub fn references(&self) -> Vec<Self> {
        let paths = items(&self.layers[0].1["references"]).filter_map(|it| it["path"].as_str());
        paths.map(|path| Self::at(&self.dir().join(path))).collect()
    }

    /// Itself, and all that it refers to, however indirectly.
    pub fn with_references(&self) -> Vec<Self> {
        let (mut seen, mut all, mut open) =
            (BTreeSet::new(), Vec::new(), vec![Self::at(&self.path)]);
        while let Some(config) = open.pop() {
            if seen.insert(config.path.clone()) {
                open.extend(config.references());
                all.push(config);
            }
        }
        all
    }

    /// In the templates of Vite, Angular and Nx, `tsconfig.json` only refers to other configurations.
    pub fn only_refers(&self) -> bool {
        let own = &self.layers[0].1;
        let is_empty = |key: &str| own[key].as_array().map(Vec::is_empty);
        let lists = [is_empty("files"), is_empty("include")];
        lists.contains(&Some(true)) && !lists.contains(&Some(false)) && own["references"].is_array()
    }

    /// Where a build puts its files, if it writes any.
    pub fn output_folder(&self) -> Option<PathBuf> {
        let declarations = self.is_set("emitDeclarationOnly").then_some("declarationDir");
        let mut options = declarations.into_iter().chain(["outDir"]);
        let named = options.find_map(|option| self.path_in(option));
        (!self.is_set("noEmit")).then(|| named.unwrap_or_else(|| self.dir().to_owned()))
    }

    /// The files and folders that it names: what it extends or includes, and the projects it refers to.
    pub fn named_paths(&self) -> Vec<PathBuf> {
        let own = &self.layers[0].1;
        let included = strings(&own["include"]).chain(strings(&own["files"]));
        let included = included.map(|glob| glob.split('*').next().unwrap_or(glob));
        let referred = self.references().into_iter().map(|config| config.dir().to_owned());
        let extended = self.layers.iter().map(|(file, _)| file.clone());
        included
            .map(|path| fs::resolve(&self.dir().join(path)))
            .chain(referred)
            .chain(extended)
            .collect()
    }

    /// The paths that `compilerOptions.paths` gives for an import.
    pub fn aliased(&self, import: &str) -> Vec<PathBuf> {
        let Some((file, aliases)) = self.option("paths") else { return Vec::new() };
        let mut found = Vec::new();
        for (alias, targets) in entries(aliases) {
            let rest = match alias.split_once('*') {
                Some((start, end)) => {
                    import.strip_prefix(start).and_then(|it| it.strip_suffix(end))
                }
                None => (alias == import).then_some(""),
            };
            let Some(rest) = rest else { continue };
            let base = self.path_in("baseUrl").unwrap_or_else(|| folder_of(file).to_owned());
            found.extend(strings(targets).map(|it| self.place(&base, &it.replace('*', rest))));
        }
        found
    }

    /// With the file that sets it.
    fn option(&self, name: &str) -> Option<(&Path, &Value)> {
        let mut layers = self.layers.iter();
        layers.find_map(|(file, document)| Some((&**file, document["compilerOptions"].get(name)?)))
    }

    fn path_in(&self, option: &str) -> Option<PathBuf> {
        let (file, value) = self.option(option)?;
        Some(fs::resolve(&self.place(folder_of(file), value.as_str()?)))
    }

    fn place(&self, base: &Path, written: &str) -> PathBuf {
        match written.strip_prefix("${configDir}") {
            Some(rest) => self.dir().join(rest.trim_start_matches('/')),
            None => base.join(written),
        }
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The file that `extends` names, by a path or as a package.
fn base(dir: &Path, name: &str) -> Option<PathBuf> {
    let starts: Vec<PathBuf> = match name.starts_with('.') {
        true => vec![dir.to_owned()],
        false => dir.ancestors().map(|dir| dir.join("node_modules")).collect(),
    };
    let forms = [name.to_owned(), format!("{name}.json"), format!("{name}/{MAIN_NAME}")];
    let mut candidates = starts.iter().flat_map(|start| forms.iter().map(|it| start.join(it)));
    candidates.find(|file| file.is_file()).map(|file| fs::resolve(&file))
}
