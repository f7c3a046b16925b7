//! Tells which ignored files are a build's and not its inputs. Lent to a checkout, they would bring
//! along code that is not in its snapshot.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::catalog;
use crate::model::Deadline;
use crate::tree::{Files, Snapshot};

/// What a tool keeps for itself, and makes again by itself.
const CACHES: &str = "__pycache__ .build .coverage .eslintcache .gradle .next .nox .nx .parcel-cache \
    .stack-work .tox .turbo .zig-cache _build dist-newstyle zig-cache";
const CACHE_EXTENSIONS: &str = "log pid pyc tsbuildinfo";
/// Files that mark the folder which holds them as such.
const CACHE_MARKS: &str = "CACHEDIR.TAG CMakeCache.txt meson-private";
/// Folders that are such when one of these files is beside them.
const CACHES_BESIDE: [(&str, &str); 2] =
    [("target", "Cargo.toml pom.xml build.sbt"), ("build", "build.gradle build.gradle.kts")];

/// Where a package's sources are compiled or bundled to.
const OUTPUT_FOLDERS: &str = "build dist out .output";
const DEPENDENCY_FOLDERS: &str = "vendor deps third_party Pods .yarn .bundle";
/// Files that are named after their source.
const COMPILED: &str = "js mjs cjs map ts mts cts css class beam";
const NATIVE: &str = "o obj a lib so dylib dll pyd node exe wasm";
const NATIVE_SOURCES: &str = "c cc cpp cxx h hh hpp m rs go zig pyx pxd f90";
const PROSE: &str = "md rst txt adoc";

/// The files in which the work tree differs from a snapshot, without prose.
pub struct Differences {
    tracked: Vec<PathBuf>,
    /// Source files that git does not know. Most are strays that no build reads.
    untracked: Vec<PathBuf>,
}

impl Differences {
    pub fn between(
        root: &Path,
        wanted: &Files,
        now: &Snapshot,
        deadline: Deadline,
    ) -> Result<Self> {
        let committed = Snapshot::of_commit(now.head.clone()).files(root, deadline)?;
        let present = |path| now.dirty.get(path).map_or(committed.get(path), Option::as_ref);
        let all = wanted.keys().chain(committed.keys()).chain(now.dirty.keys());
        let differing: std::collections::BTreeSet<_> = all
            .filter(|path| present(*path) != wanted.get(*path) && !has_extension(path, PROSE))
            .collect();
        let is_tracked = |path: &PathBuf| wanted.contains_key(path) || committed.contains_key(path);
        let (tracked, mut untracked): (Vec<_>, Vec<_>) =
            differing.into_iter().cloned().partition(is_tracked);
        untracked.retain(|path| catalog::language_by_name(path).is_some());
        Ok(Self { tracked, untracked })
    }

    /// Whether an ignored file or folder may have been built from one of them. `package` is the
    /// folder around its outermost ignored one. Both are relative.
    pub fn may_be_in(&self, path: &Path, package: &Path, is_dir: bool, is_program: bool) -> bool {
        if path.iter().any(|part| is_among(part, DEPENDENCY_FOLDERS)) {
            return false;
        }
        let is_near = |source: &&PathBuf| source.starts_with(package);
        if is_dir {
            return is_output(path) && self.tracked.iter().any(|source| is_near(&source));
        }
        if is_program || has_extension(path, NATIVE) {
            return self.tracked.iter().any(|source| has_extension(source, NATIVE_SOURCES));
        }
        let stem = |path: &Path| Some(path.file_name()?.to_str()?.split('.').next()?.to_owned());
        let mut sources = self.tracked.iter().chain(&self.untracked).filter(is_near);
        has_extension(path, COMPILED) && sources.any(|source| stem(source) == stem(path))
    }
}

/// A checkout has its own, and keeps them from one use to the next.
pub fn is_cache(path: &Path, is_dir: bool) -> bool {
    let name = path.file_name().unwrap_or_default();
    let beside = |files: &str| files.split(' ').any(|file| path.with_file_name(file).exists());
    is_among(name, CACHES)
        || !is_dir && has_extension(path, CACHE_EXTENSIONS)
        || is_dir && CACHE_MARKS.split(' ').any(|mark| path.join(mark).exists())
        || CACHES_BESIDE.iter().any(|(folder, files)| name == *folder && beside(files))
}

/// Whether a gate may well write into it, and so through a link into the person's own.
pub fn is_written_in_place(relative: &Path) -> bool {
    relative.ancestors().any(is_output) || has_extension(relative, "db duckdb sqlite sqlite3")
}

fn is_output(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_among(name, OUTPUT_FOLDERS))
        && !path.iter().any(|part| is_among(part, DEPENDENCY_FOLDERS))
}

fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|extension| is_among(extension, extensions))
}

fn is_among(name: &std::ffi::OsStr, names: &str) -> bool {
    names.split_whitespace().any(|other| name == other)
}
