//! The files of one language in a runner's folder, and how many imports lie between each and a change.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;

use crate::base::model::text::pattern;
use crate::base::shell::listed;
use crate::base::sys::{fs, parallel};
use crate::checks::project_runs::{TsConfig, dependents, python_imports};
use crate::project::catalog::Leftover;
use crate::project::folder::Folder;

const MOST_ENTRIES: usize = 100_000;
const MOST_READ: usize = 20_000;
const LARGEST: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Go,
}

impl Language {
    pub fn has(self, path: &str) -> bool {
        let extensions = match self {
            Self::Python => "py pyx",
            Self::JavaScript => "js jsx mjs cjs ts tsx mts cts vue svelte",
            Self::Go => "go",
        };
        path.rsplit_once('.').is_some_and(|(_, extension)| listed(extensions, extension))
    }

    pub fn is_test(self, path: &str) -> bool {
        match self {
            Self::Python => pattern!(r"(^|/)(test_[\w-]*|[\w-]*_test)\.py$").is_match(path),
            Self::JavaScript => {
                pattern!(r"(\.(test|spec)|(^|/)__tests__/.*)\.[cm]?[jt]sx?$").is_match(path)
            }
            Self::Go => path.ends_with("_test.go"),
        }
    }
}

pub struct Source {
    /// Relative to the runner's folder.
    pub path: String,
    pub text: String,
    /// 0 for a changed file, and `None` for one that is not seen to import any.
    pub distance: Option<u32>,
}

pub struct Sources<'a> {
    dir: &'a Path,
    language: Language,
    /// The path of the Go module.
    module: String,
}

impl<'a> Sources<'a> {
    pub fn of(dir: &'a Path, language: Language) -> Self {
        let manifest = fs::read_text(&dir.join("go.mod")).unwrap_or_default();
        let module =
            manifest.lines().find_map(|it| it.strip_prefix("module ")?.split_whitespace().next());
        Self { dir, language, module: module.unwrap_or_default().to_owned() }
    }

    /// What the runner calls the tests in this file when it reports on them.
    pub fn reported_name(&self, path: &str) -> String {
        match (self.language, path.rsplit_once('/')) {
            (Language::Go, Some((folder, _))) => format!("{}/{folder}", self.module),
            (Language::Go, None) => self.module.clone(),
            _ => path.to_owned(),
        }
    }

    /// In order of path.
    pub fn read(&self, changed: &[&str]) -> Vec<Source> {
        let walk = ignore::WalkBuilder::new(self.dir)
            .require_git(false)
            .filter_entry(|it| !Leftover::is_installed(it.file_name()) && it.file_name() != "venv")
            .build();
        let paths = walk.take(MOST_ENTRIES).flatten().map(|it| fs::relative(it.path(), self.dir));
        let mut paths: Vec<_> = paths.filter(|it| self.language.has(it)).take(MOST_READ).collect();
        paths.sort();
        let read = |path: &String| {
            let text =
                fs::decode(&fs::read_bounded(&self.dir.join(path), LARGEST).unwrap_or_default());
            let distance = changed.contains(&&**path).then_some(0);
            (self.imports(path, &text), Source { path: path.clone(), text, distance })
        };
        let (imported, mut all): (Vec<_>, Vec<_>) =
            parallel::map(&paths, parallel::width_for(paths.len()), read).into_iter().unzip();
        let mut users = HashMap::<&str, Vec<usize>>::new();
        for (at, names) in imported.iter().enumerate() {
            names.iter().for_each(|name| users.entry(name).or_default().push(at));
        }
        let mut open = VecDeque::from_iter(changed.iter().map(|path| (*path, 0)));
        while let Some((path, distance)) = open.pop_front() {
            for at in self.names(path).iter().filter_map(|name| users.remove(&**name)).flatten() {
                if all[at].distance.is_none() {
                    all[at].distance = Some(distance + 1);
                    open.push_back((&paths[at], distance + 1));
                }
            }
        }
        all
    }

    /// The names by which a file is imported, in the form that `imports` gives.
    fn names(&self, path: &str) -> Vec<String> {
        let file = self.dir.join(path);
        match self.language {
            Language::Python if !self.language.has(path) => Vec::new(),
            Language::Python => {
                [python_imports::names(self.dir, &file), vec![path.to_owned()]].concat()
            }
            Language::Go if self.language.is_test(path) => Vec::new(),
            Language::Go => vec![self.reported_name(path)],
            Language::JavaScript => {
                let stem = self.script_name(&file);
                let folder =
                    stem.strip_suffix("index").filter(|it| it.is_empty() || it.ends_with('/'));
                let folder = folder.map(|it| it.trim_end_matches('/').to_owned());
                let package = folder.as_ref().and_then(|folder| {
                    let manifest = Folder::at(&self.dir.join(folder.trim_end_matches("src")))
                        .readable("package.json");
                    Some(manifest["name"].as_str()?.to_owned())
                });
                folder.into_iter().chain(package).chain([stem]).collect()
            }
        }
    }

    fn imports(&self, path: &str, text: &str) -> BTreeSet<String> {
        let file = self.dir.join(path);
        match self.language {
            Language::Python => {
                let modules =
                    python_imports::imports(&python_imports::parts(self.dir, &file), text);
                let folders =
                    Path::new(path).ancestors().skip(1).filter(|_| self.language.is_test(path));
                let fixtures = folders
                    .map(|it| fs::relative(&self.dir.join(it).join("conftest.py"), self.dir));
                modules.into_iter().chain(fixtures).collect()
            }
            // The files of a package use each other without an import.
            Language::Go => {
                let quoted =
                    text.split('"').filter(|it| it.starts_with(&self.module) && !it.contains(' '));
                quoted.map(str::to_owned).chain([self.reported_name(path)]).collect()
            }
            Language::JavaScript => {
                let folders = Folder::above(&file, self.dir);
                let nearest = folders.iter().find(|it| it.has("tsconfig.json"));
                let config = std::cell::LazyCell::new(|| nearest.map(|it| TsConfig::at(&it.path)));
                let mut names = BTreeSet::new();
                for import in dependents::imports(text) {
                    let mut paths = match import.starts_with('.') {
                        true => vec![file.with_file_name(import)],
                        false => config.iter().flat_map(|it| it.aliased(import)).collect(),
                    };
                    // The usual aliases, which may be set in a runner's own configuration.
                    let aliased = import.strip_prefix("@/").or(import.strip_prefix("~/"));
                    paths.extend(aliased.map(|rest| self.dir.join("src").join(rest)));
                    names.extend(paths.is_empty().then(|| import.to_owned()));
                    names.extend(
                        paths.iter().map(|it| self.script_name(&dependents::without_dots(it))),
                    );
                }
                names
            }
        }
    }

    /// Without a script's extension, since `./cart.js` may mean `cart.ts`.
    fn script_name(&self, file: &Path) -> String {
        let path = if file == self.dir { String::new() } else { fs::relative(file, self.dir) };
        path.rsplit_once('.')
            .filter(|_| self.language.has(&path))
            .map_or(&*path, |it| it.0)
            .to_owned()
    }
}
