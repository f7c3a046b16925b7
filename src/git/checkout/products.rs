//! Tells which ignored files are a build's and not its inputs. Lent to a checkout, they would bring
//! along code that is not in its snapshot.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use crate::base::model::Deadline;
use crate::git::tree::{Files, Snapshot};
use crate::project::catalog;

/// Where a package's sources are compiled or bundled to.
const OUTPUT_FOLDERS: &str = "build dist out .output";
const DEPENDENCY_FOLDERS: &str = "vendor deps third_party Pods .yarn .bundle";
const NATIVE: &str = "o obj a lib so dylib dll pyd node exe wasm";
const NATIVE_SOURCES: &str = "c cc cpp cxx h hh hpp m rs go zig pyx pxd f90";
/// Files that code is generated from, by their extensions and by parts of their names.
const SCHEMAS: &str = "proto graphql gql prisma thrift fbs capnp avsc xsd g4 peg";
const SCHEMA_NAMES: [&str; 3] = ["schema", "openapi", "swagger"];
const PROSE: &str = "md rst adoc";

/// The files in which the work tree differs from a snapshot, without prose.
pub struct Differences {
    tracked: Vec<PathBuf>,
    /// Source files that git does not know. Most are strays that no build reads.
    untracked: Vec<PathBuf>,
    /// When the first of `tracked` was written.
    oldest: Option<SystemTime>,
    /// The ignored files and folders that agents have changed since.
    regenerated: Vec<PathBuf>,
}

impl Differences {
    pub fn between(
        root: &Path,
        (earlier, wanted): (&Snapshot, &Files),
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
        // A folder's time shows when a file in it was deleted.
        let written = |path: &PathBuf| root.join(path).ancestors().find_map(modified);
        let oldest = tracked.iter().filter_map(written).min();
        let is_later = |path: &&PathBuf| earlier.ignored.get(*path) != now.ignored.get(*path);
        let regenerated = now.ignored.keys().filter(is_later).cloned().collect();
        Ok(Self { tracked, untracked, oldest, regenerated })
    }

    /// Whether the file at an absolute path was written after one of them.
    pub fn precede(&self, file: &Path) -> bool {
        self.oldest.zip(modified(file)).is_some_and(|(source, file)| file >= source)
    }

    /// The same for any file in a folder, which is also suspect if a schema differs.
    pub fn may_have_generated(&self, dir: &Path) -> bool {
        let walk = ignore::WalkBuilder::new(dir).standard_filters(false).build();
        self.has_schema() || walk.flatten().any(|entry| self.precede(entry.path()))
    }

    /// A generator may have run on an earlier state of it, so times show nothing.
    fn has_schema(&self) -> bool {
        self.tracked.iter().any(|source| {
            let name = source.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            has_extension(source, SCHEMAS) || SCHEMA_NAMES.iter().any(|part| name.contains(part))
        })
    }

    /// So that make and its like build again whatever was lent and depends on them.
    pub fn make_newest_in(&self, checkout: &Path) {
        for path in self.tracked.iter().map(|path| checkout.join(path)) {
            if path.is_file() && crate::base::sys::fs::resolve(&path) == path {
                let file = std::fs::File::options().append(true).open(path);
                let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
    }

    /// Whether an ignored file or folder of the work tree at `root` may have been built from one of
    /// them. `package` is the folder around its outermost ignored one. Both are relative.
    pub fn may_be_in(&self, root: &Path, path: &Path, package: &Path) -> bool {
        let full = root.join(path);
        let is_near = |source: &&PathBuf| source.starts_with(package);
        if full.is_dir() {
            return is_output(path) && self.tracked.iter().any(|source| is_near(&source));
        }
        if self.precede(&full) || self.regenerated.iter().any(|it| it == path) {
            return true;
        }
        if is_program(&full) || has_extension(path, NATIVE) {
            return self.tracked.iter().any(|source| has_extension(source, NATIVE_SOURCES));
        }
        // A product is often named after its source, as `api_pb2.py` is after `api.proto`.
        let words = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            format!("_{}_", name.split('.').next().unwrap_or_default().replace('-', "_"))
        };
        let is_named_after = |source: &PathBuf| {
            words(source) != "__"
                && source.extension() != path.extension()
                && words(path).contains(&words(source))
        };
        let is_code =
            catalog::language_by_name(path).is_some() || has_extension(path, "map class beam");
        let mut sources = self.tracked.iter().chain(&self.untracked).filter(is_near);
        is_code && (self.has_schema() || sources.any(is_named_after))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// An executable without an extension that is no script.
fn is_program(path: &Path) -> bool {
    let start = || {
        let mut start = [0; 2];
        std::io::Read::read_exact(&mut std::fs::File::open(path).ok()?, &mut start)
            .ok()
            .map(|()| start)
    };
    path.extension().is_none()
        && which::which(path).is_ok()
        && start().is_some_and(|it| it != *b"#!")
}

/// cargo, CMake or Meson has built there.
pub fn is_build_tree(path: &Path) -> bool {
    [".rustc_info.json", "CMakeCache.txt", "meson-private"]
        .iter()
        .any(|mark| path.join(mark).exists())
}

/// Whether a folder beside the work tree, or beside one above it, may be where it builds.
pub fn is_build_beside(path: &Path) -> bool {
    is_output(path) || path.ends_with("target") || is_build_tree(path)
}

/// Whether a gate may well write into it, and so through a link into the person's own.
pub fn is_written_in_place(relative: &Path) -> bool {
    relative.ancestors().any(is_output) || has_extension(relative, "db duckdb sqlite sqlite3")
}

pub fn holds_dependencies(dir: &Path) -> bool {
    dir.iter().any(|name| is_among(name, DEPENDENCY_FOLDERS))
}

fn is_output(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_among(name, OUTPUT_FOLDERS))
}

fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|extension| is_among(extension, extensions))
}

fn is_among(name: &std::ffi::OsStr, names: &str) -> bool {
    names.split_whitespace().any(|other| name == other)
}
