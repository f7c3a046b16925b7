//! One folder, seen as a package of one ecosystem: its tests, and the gates that fit it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::testing::{PathGlob, RunnerGate, Sign, Testing};
use crate::base::formats::document::{find, mentions, strings};
use crate::base::shell::{TypedWord, fits};
use crate::base::sys::fs;
use crate::project::folder::Folder;
use crate::tools::detect::dependencies;

const USUAL_BUILD_FOLDER: &str = "build";

pub struct Package<'a> {
    pub testing: &'static Testing,
    /// Its own, and then those above it.
    folders: &'a [Arc<Folder>],
    /// All that are in it or below, shallowest first.
    files: &'a [&'a Path],
    tests: OnceCell<Vec<&'a Path>>,
}

impl<'a> Package<'a> {
    /// The repository's root needs no manifest.
    pub fn at(
        testing: &'static Testing,
        folders: &'a [Arc<Folder>],
        files: &'a [&'a Path],
    ) -> Option<Self> {
        let is_package = folders.len() == 1 || has_manifest(testing, &folders[0]);
        is_package.then(|| Self { testing, folders, files, tests: OnceCell::new() })
    }

    pub fn here(&self) -> &Folder {
        &self.folders[0]
    }

    /// Whether a gate of this ecosystem in `dir`, which is above, runs this package's tests.
    pub fn is_covered_from(&self, dir: &Path) -> bool {
        let Some(at) = self.folders.iter().position(|folder| folder.path == dir) else {
            return false;
        };
        let Testing { apart_with, not_in_workspace, workspace, .. } = self.testing;
        let is_left_out = |setting: &String| {
            let (file, key) = setting.split_once('#').unwrap_or_default();
            let manifest = self.folders[at].readable(file);
            let mut left_out = find(&manifest, key).into_iter().flat_map(strings);
            left_out.any(|name| self.here().path.starts_with(dir.join(name)))
        };
        self.above(at).has_any(workspace) && !not_in_workspace.iter().any(is_left_out)
            || !apart_with.is_empty() && !self.has_any(apart_with)
    }

    /// A folder above, for the signs that need no list of files.
    fn above(&self, levels: usize) -> Self {
        Self { folders: &self.folders[levels..], files: &[], tests: OnceCell::new(), ..*self }
    }

    pub fn gates(&self) -> impl Iterator<Item = &'static RunnerGate> {
        let holds = |signs: &[Sign]| signs.is_empty() || self.has_any(signs);
        let is_tested = || self.testing.tests.is_empty() || !self.tests().is_empty();
        self.testing.gates.iter().filter(move |gate| {
            holds(&gate.when)
                && (gate.without_tests || is_tested())
                && holds(&gate.and)
                && !self.has_any(&gate.unless)
        })
    }

    /// The gate's command, as it is typed in this folder.
    pub fn command(&self, gate: &RunnerGate) -> String {
        let build = self.build_folder(gate).unwrap_or_else(|| USUAL_BUILD_FOLDER.to_owned());
        let fill = |word: &str| {
            let value = match word {
                "{build}" => build.clone(),
                "{test-folder}" => self.test_folder(),
                "{one-of-several}" => self.first_of(&gate.when, 2)?,
                "{first-of-when}" => self.first_of(&gate.when, 1)?,
                "{unittest-start}" => return self.unittest_start(),
                _ => return Some(word.to_owned()),
            };
            Some(path_word(&value))
        };
        let mut words: Vec<_> = gate.run.trim().split(' ').filter_map(fill).collect();
        let is_there = |wrapper: &&String| self.here().path.join(wrapper).is_file();
        match gate.wrapper.as_ref().filter(is_there) {
            Some(wrapper) => words[0].clone_from(wrapper),
            None => return self.launched(&words.join(" ")),
        }
        words.join(" ")
    }

    /// The command, behind the package manager that the nearest folder shows.
    pub fn launched(&self, command: &str) -> String {
        let launcher = (0..self.folders.len()).find_map(|levels| {
            self.testing.through.iter().find(|it| self.above(levels).has_any(&it.when))
        });
        launcher.map_or_else(|| command.to_owned(), |it| format!("{} {command}", it.run))
    }

    /// A build folder that is configured already. Git ignores it, so it is not among the files.
    pub fn build_folder(&self, gate: &RunnerGate) -> Option<String> {
        let marker = gate.build_marker.as_ref()?;
        let below = |folder: &Arc<Folder>| -> Vec<_> {
            let is_likely = |name: &&str| folder.path != self.here().path || is_for_builds(name);
            folder.names().filter(is_likely).map(|it| Folder::at(&folder.path.join(it))).collect()
        };
        let levels = std::iter::successors(Some(vec![self.folders[0].clone()]), |level| {
            Some(level.iter().flat_map(below).collect())
        });
        let mut configured = levels.take(4).flatten().filter(|folder| folder.has(marker));
        let usual = self.here().path.join(USUAL_BUILD_FOLDER);
        let found = usual.join(marker).exists().then_some(usual);
        let found = found.or_else(|| configured.next().map(|folder| folder.path.clone()))?;
        Some(self.name_of(&found))
    }

    /// Those that no nearer manifest claims, or in a workspace all of them.
    pub fn tests(&self) -> &[&'a Path] {
        self.tests.get_or_init(|| {
            let is_workspace = self.has_any(&self.testing.workspace);
            let is_own = |file: &&Path| {
                let between = Folder::above(file, &self.here().path);
                is_workspace
                    || !between.iter().rev().skip(1).any(|it| has_manifest(self.testing, it))
            };
            self.matching(&self.testing.tests).filter(is_own).collect()
        })
    }

    pub fn matching(&self, globs: &[PathGlob]) -> impl Iterator<Item = &'a Path> {
        self.files.iter().copied().filter(move |file| {
            let inside = file.strip_prefix(&self.here().path).unwrap_or(file);
            globs.iter().any(|glob| glob.0.is_match(inside))
        })
    }

    pub fn has_any(&self, signs: &[Sign]) -> bool {
        signs.iter().any(|sign| self.has(sign))
    }

    fn has(&self, sign: &Sign) -> bool {
        let says = |file: &Path, word| fs::read_text(file).is_ok_and(|it| mentions(&it, word));
        let matching = |glob| self.matching(std::slice::from_ref(glob));
        match sign {
            Sign::File(name) => has_file(self.here(), name),
            Sign::Setting(setting) => self.here().has_setting(setting).unwrap_or(false),
            Sign::NearestSetting(file, key) => {
                let nearest = self.folders.iter().find(|folder| folder.has(file));
                nearest.is_some_and(|it| it.has_setting(&format!("{file}#{key}")).unwrap_or(false))
            }
            Sign::Files(glob) => matching(glob).next().is_some(),
            Sign::NoFiles(glob) => matching(glob).next().is_none(),
            Sign::WordInFiles(glob, word) => matching(glob).any(|file| says(file, word)),
            Sign::WordInFirstTest(word) => self.tests().first().is_some_and(|it| says(it, word)),
            Sign::PythonDependency(name) => self.folders.iter().any(|folder| {
                dependencies::python(folder).is_ok_and(|all| all.contains_key(name.as_str()))
            }),
            Sign::TestsBelow => self.matching(&self.testing.tests).next().is_some(),
            Sign::Workspace => self.has_any(&self.testing.workspace),
            Sign::Root => self.folders.len() == 1,
        }
    }

    fn name_of(&self, path: &Path) -> String {
        fs::relative(path, &self.here().path)
    }

    /// The folder directly in this one that holds the first test.
    fn test_folder(&self) -> String {
        let first = self.tests().first().and_then(|test| test.parent());
        let name = self.name_of(first.unwrap_or(&self.here().path));
        name.split('/').next().unwrap_or_default().to_owned()
    }

    /// The shortest name for the first sign that has one, if the signs fit at least so many files.
    fn first_of(&self, signs: &[Sign], least: usize) -> Option<String> {
        let names = |sign: &Sign| {
            let Sign::File(pattern) = sign else { return Vec::new() };
            let mut names: Vec<_> = self.here().names().filter(|it| fits(pattern, it)).collect();
            names.sort_by_key(|name| name.len());
            names
        };
        let all: Vec<_> = signs.iter().flat_map(names).collect();
        (all.len() >= least).then(|| all[0].to_owned())
    }

    /// unittest looks only into folders that are packages.
    fn unittest_start(&self) -> Option<String> {
        let dir: PathBuf = self.tests().first()?.parent()?.to_owned();
        let is_found = dir == self.here().path || dir.join("__init__.py").exists();
        (!is_found).then(|| format!("-s {}", path_word(&self.name_of(&dir))))
    }
}

pub fn has_manifest(testing: &Testing, folder: &Folder) -> bool {
    testing.manifests.iter().any(|name| has_file(folder, name))
}

fn has_file(folder: &Folder, name: &str) -> bool {
    if name.contains('*') { folder.names().any(|it| fits(name, it)) } else { folder.has(name) }
}

fn is_for_builds(name: &str) -> bool {
    name.to_lowercase().contains("build") || name == "out"
}

/// A relative path as one word of a command, which no program takes for an option.
fn path_word(path: &str) -> String {
    let start = if path.starts_with('-') { "./" } else { "" };
    TypedWord::literal(&format!("{start}{path}")).typed
}
