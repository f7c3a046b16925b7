//! The built-in ecosystems, one file in `ecosystems/` each. What a hook asks of them on every event
//! is indexed at compile time. The rest is parsed when it is needed, by the module that it is for.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::base::shell::matches;

include!(concat!(env!("OUT_DIR"), "/ecosystems.rs"));

/// Not every name with `.lock.` in it: `file.lock.ts` is source code.
const LOCK_FILES: [&str; 4] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum"];
const LOCK_FILE_ENDINGS: [&str; 7] =
    [".lock", ".lockb", ".lock.json", ".lock.yaml", ".lock.yml", ".lock.toml", ".lock.hcl"];
/// These may be lock files too, which is reason enough to run a gate but not to skip formatting.
const LIKELY_LOCK_FILES: [&str; 2] = ["*-lock.json", "*-lock.yaml"];

#[derive(Debug)]
pub struct Ecosystem {
    pub name: &'static str,
    /// Names of the files that make a folder a package. `*` stands for any text.
    pub manifests: &'static [&'static str],
    /// Names, or ends of paths, of its other files that say how a package is built.
    build_files: &'static [&'static str],
    pub programs: ProgramPlaces,
    /// Every `[[table]]` of the file, in order.
    sections: &'static [Section],
}

/// Where a project keeps its own programs. Paths count from the file's folder or any above it.
#[derive(Debug)]
pub struct ProgramPlaces {
    /// Folders in which a package manager installs programs.
    pub bins: &'static [&'static str],
    /// The same on Windows, where that differs.
    pub windows_bins: &'static [&'static str],
    /// Single programs, in folders that also hold scripts which must not shadow `PATH`.
    pub project_programs: &'static [&'static str],
    /// Programs that are installed with their major version in the name, as `clang-format-21` is.
    pub versioned: &'static [&'static str],
    pub launchers: &'static [PackageLauncher],
    /// Programs, each with its package, where the two have different names.
    pub packages: &'static [(&'static str, &'static str)],
}

/// A command, such as `bundle exec`, that runs the programs which a file lists.
#[derive(Debug)]
pub struct PackageLauncher {
    pub file: &'static str,
    /// A regular expression over the file, with `{program}` or `{package}` in it.
    pub lists: &'static str,
    pub command: &'static [&'static str],
}

/// One `[[table]]` of an ecosystem's file.
#[derive(Debug)]
pub struct Section {
    table: &'static str,
    /// Its `files`, `extensions` and `programs` lists, so that it can be found without parsing.
    pub files: &'static [&'static str],
    pub extensions: &'static [&'static str],
    pub programs: &'static [&'static str],
    text: &'static str,
}

impl Ecosystem {
    pub fn sections(&self, table: &str) -> impl Iterator<Item = &'static Section> {
        self.sections.iter().filter(move |section| section.table == table)
    }
}

impl Section {
    pub fn has_key(&self, key: &str) -> bool {
        self.text.lines().any(|line| line.strip_prefix(key).is_some_and(|it| it.starts_with(" = ")))
    }

    pub fn parse<Keys: DeserializeOwned>(&self) -> Keys {
        toml::from_str(self.text)
            .unwrap_or_else(|error| panic!("a test parses every [[{}]]: {error}", self.table))
    }
}

/// The `[[table]]` sections of every ecosystem.
pub fn sections(table: &str) -> impl Iterator<Item = &'static Section> {
    ECOSYSTEMS.iter().flat_map(move |ecosystem| ecosystem.sections(table))
}

/// Whether the file is any ecosystem's manifest, lock file or build settings.
pub fn is_manifest(path: &Path) -> bool {
    let own = ECOSYSTEMS.iter().flat_map(|it| it.manifests.iter().chain(it.build_files));
    own.chain(&LIKELY_LOCK_FILES).any(|pattern| ends_like(path, pattern)) || is_lockfile(path)
}

pub fn is_lockfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    LOCK_FILES.contains(&&*name) || LOCK_FILE_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// Whether the last parts of a path match a wildcard pattern.
pub fn ends_like(path: &Path, pattern: &str) -> bool {
    let mut names = path.iter().rev().map(|name| name.to_string_lossy());
    pattern.rsplit('/').all(|part| names.next().is_some_and(|name| matches(part, &name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn manifests_lock_files_and_build_settings_are_known_by_name() {
        let known = "a/CMakeLists.txt src/App.csproj mix.exs Package.swift pubspec.yaml build.zig \
            requirements-dev.txt requirements/base.txt uv.lock pnpm-lock.yaml a/.cargo/config.toml";
        for path in known.split_whitespace() {
            assert!(is_manifest(Path::new(path)), "{path}");
        }
        for path in ["base.txt", "config.toml", "mix.exs/a.ex", "src/lock.rs", "README.md", ""] {
            assert!(!is_manifest(Path::new(path)), "{path}");
        }
    }
}
