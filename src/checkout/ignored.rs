//! Lends a checkout what git ignores in the work tree, since a gate there would see it too.
//!
//! Small things are copied, once, so that a gate can change or delete them without harm. Large
//! things are linked.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::node;
use super::place::discard;
use super::products::{self, Differences};
use crate::catalog::ecosystems;
use crate::environment::relocation::Relocation;
use crate::environment::{mirror, python};
use crate::model::Deadline;
use crate::state::scratch::is_scratch;
use crate::sys::fs::{self, children, link, path_from_bytes};
use crate::sys::git::{self, Git, WorkTree};
use crate::tree::Files;

pub const COPIED_FILE: u64 = 32 << 20;
const COPIED_IN_ALL: u64 = 96 << 20;
/// For databases and build output, which are never linked.
const COPIED_TO_PROTECT: u64 = 512 << 20;
const ENTRIES_IN_ALL: usize = 20_000;
/// A file up to this size may be settings that name the work tree.
const SETTINGS_FILE: u64 = 64 << 10;

pub struct Lender<'a> {
    relocation: &'a Relocation,
    deadline: Deadline,
    bytes_left: u64,
    protected_bytes_left: u64,
    entries_left: usize,
    /// Relative to the outermost work tree.
    pub withheld: Vec<PathBuf>,
    pub leak: Option<String>,
    pub has_python: bool,
}

enum Lending {
    /// Its entries have loans of their own.
    Folder,
    Copy(Metadata),
    /// A link to the work tree's file or folder.
    Link,
    /// A link that leads where the work tree's does.
    SameLink,
    NodeModules,
    PythonEnvironment,
}

type Loans = BTreeMap<PathBuf, Lending>;

impl<'a> Lender<'a> {
    pub fn new(relocation: &'a Relocation, deadline: Deadline) -> Self {
        Self {
            relocation,
            deadline,
            bytes_left: COPIED_IN_ALL,
            protected_bytes_left: COPIED_TO_PROTECT,
            entries_left: ENTRIES_IN_ALL,
            withheld: Vec::new(),
            leak: None,
            has_python: false,
        }
    }

    /// `files` are those that the checkout at `root` has from its snapshot.
    pub fn lend(
        &mut self,
        home: &Path,
        root: &Path,
        files: &Files,
        differences: &Differences,
    ) -> Result<()> {
        self.has_python |= files.keys().any(|path| path.extension().is_some_and(|end| end == "py"));
        let loans = self.plan(home, files, differences)?;
        for path in outermost_ignored(root, files, self.deadline)? {
            take_back(root, &path, files, &loans);
        }
        for (path, loan) in &loans {
            ensure!(!self.deadline.has_passed(), "time ran out while ignored files were copied");
            let (original, target) = (home.join(path), root.join(path));
            let parent = target.parent().unwrap_or(root);
            // The snapshot may have a file, or a link to anywhere, where the work tree has a folder.
            if target.symlink_metadata().is_ok()
                || fs::resolve(parent) != parent
                || std::fs::create_dir_all(parent).is_err()
            {
                continue;
            }
            match self.make(loan, &original, &target) {
                // It has just gone, or a gate in the work tree could not read it either.
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                    ) => {}
                made => {
                    made.with_context(|| format!("{} could not be lent to it", path.display()))?
                }
            }
        }
        Ok(())
    }

    /// Shallow and small things come first, so it is deep and large ones that are linked. A file
    /// such as `vendor/autoload.php` finds the project from where it really is.
    fn plan(&mut self, home: &Path, files: &Files, differences: &Differences) -> Result<Loans> {
        let outermost = outermost_ignored(home, files, self.deadline)?;
        let with_package = |path: PathBuf| (path.parent().unwrap_or(&path).to_owned(), path);
        let mut waiting: VecDeque<_> = outermost.into_iter().map(with_package).collect();
        let (mut loans, mut plain) = (Loans::new(), Vec::new());
        while let Some((package, path)) = waiting.pop_front() {
            let original = home.join(&path);
            let Ok(found) = original.symlink_metadata() else { continue };
            if files.contains_key(&path) || is_scratch(&path) {
                continue;
            }
            if let Some(loan) = installed(&original).filter(|_| !found.is_file()) {
                loans.insert(path, loan);
            } else if products::is_cache(&original, found.is_dir())
                || found.is_dir() && self.is_apart(home, &original)
            {
                continue;
            } else if differences.may_be_in(
                &path,
                &package,
                found.is_dir(),
                is_program(&original, &found),
            ) {
                self.withhold(&original);
            } else if found.is_symlink() {
                loans.insert(path, Lending::SameLink);
            } else if found.is_file() {
                plain.push((path, found));
            } else if found.is_dir() {
                let inner: Vec<_> = children(&original).take(self.entries_left + 1).collect();
                if let Some(left) = self.entries_left.checked_sub(inner.len()) {
                    self.entries_left = left;
                    let names = inner.iter().filter_map(|child| child.file_name());
                    waiting.extend(names.map(|name| (package.clone(), path.join(name))));
                    loans.insert(path, Lending::Folder);
                } else if products::is_written_in_place(&path) {
                    self.withhold(&original);
                } else {
                    loans.insert(path, Lending::Link);
                }
            } else {
                loans.insert(path, Lending::Link);
            }
        }
        plain.sort_by_key(|(path, found)| (path.iter().count() > 1, found.len()));
        for (path, found) in plain {
            let (size, is_protected) = (found.len(), products::is_written_in_place(&path));
            let left =
                if is_protected { &mut self.protected_bytes_left } else { &mut self.bytes_left };
            if size <= *left && (is_protected || size <= COPIED_FILE) {
                *left -= size;
                loans.insert(path, Lending::Copy(found));
            } else if is_protected {
                self.withhold(&home.join(path));
            } else {
                loans.insert(path, Lending::Link);
            }
        }
        Ok(loans)
    }

    /// Another work tree of the repository, or editgate's own state, is no input.
    fn is_apart(&self, home: &Path, dir: &Path) -> bool {
        let repository = |root| WorkTree::at(root).map(|tree| tree.common_dir);
        dir == crate::state::dir()
            || self.relocation.to.starts_with(dir)
            || repository(dir).is_some_and(|inner| Some(inner) == repository(home))
    }

    fn withhold(&mut self, original: &Path) {
        self.withheld.extend(original.strip_prefix(&self.relocation.from).map(Path::to_owned));
    }

    fn make(&mut self, loan: &Lending, original: &Path, target: &Path) -> io::Result<()> {
        match loan {
            Lending::Folder => std::fs::create_dir(target),
            Lending::Copy(found) => copy_file(self.relocation, original, target, found),
            Lending::Link => link(original, target),
            Lending::SameLink => copy_link(self.relocation, original, target),
            Lending::NodeModules => node::mirror(self.relocation, original, target),
            Lending::PythonEnvironment => {
                if let Err(error) = mirror::make(self.relocation, original, target) {
                    self.leak =
                        Some(format!("{} cannot be lent to it: {error:#}", original.display()));
                }
                Ok(())
            }
        }
    }
}

fn installed(dir: &Path) -> Option<Lending> {
    if dir.ends_with("node_modules") && dir.is_dir() {
        return Some(Lending::NodeModules);
    }
    python::is_environment(dir).then_some(Lending::PythonEnvironment)
}

/// An executable without an extension that is no script.
fn is_program(path: &Path, found: &Metadata) -> bool {
    let start = || {
        let mut start = [0; 2];
        io::Read::read_exact(&mut std::fs::File::open(path).ok()?, &mut start).ok().map(|()| start)
    };
    found.is_file()
        && path.extension().is_none()
        && which::which(path).is_ok()
        && start().is_some_and(|start| start != *b"#!")
}

/// The ignored paths that are in no ignored folder, and installed dependencies even if not ignored.
fn outermost_ignored(root: &Path, files: &Files, deadline: Deadline) -> Result<BTreeSet<PathBuf>> {
    let status =
        "status --porcelain -z --no-renames --ignored=matching -unormal --ignore-submodules=all";
    let listing = Git::new(root, deadline).bytes(status.split(' '))?;
    let listed = git::records(&listing).filter_map(|record| record.strip_prefix(b"!! "));
    let has_files = |dir: &Path| {
        files.range(dir.to_owned()..).next().is_some_and(|(path, _)| path.starts_with(dir))
    };
    let whole = |path: PathBuf| match path.parent() {
        // Caches and virtual environments ignore themselves from within.
        Some(dir) if path.ends_with(".gitignore") && !has_files(dir) => dir.to_owned(),
        _ => path.iter().collect(),
    };
    let mut all: BTreeSet<_> = listed.map(path_from_bytes).map(whole).collect();

    let manifests = files
        .keys()
        .filter(|path| ecosystems::is_manifest(path) || path.ends_with(crate::config::FILE_NAME));
    let packages: BTreeSet<_> =
        manifests.flat_map(|path| path.ancestors().skip(1)).chain([Path::new("")]).collect();
    let usual =
        packages.iter().flat_map(|dir| ["node_modules", ".venv"].map(|name| dir.join(name)));
    all.extend(usual.filter(|path| root.join(path).is_dir() && !has_files(path)));

    let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|dir| all.contains(dir));
    Ok(all.iter().filter(is_outermost).cloned().collect())
}

/// Removes what an earlier use left at an ignored path, unless it is a cache or a current copy.
fn take_back(root: &Path, path: &Path, files: &Files, loans: &Loans) {
    let target = root.join(path);
    let Ok(found) = target.symlink_metadata() else { return };
    let holds = |inner: Option<&PathBuf>| inner.is_some_and(|inner| inner.starts_with(path));
    let from_here = || path.to_owned()..;
    let is_needed = match loans.get(path) {
        _ if files.contains_key(path) => return,
        _ if holds(files.range(from_here()).next().map(|(inner, _)| inner)) => found.is_dir(),
        Some(Lending::Copy(original))
            if found.is_file() && found.modified().ok() == original.modified().ok() =>
        {
            return;
        }
        Some(Lending::Folder) => found.is_dir(),
        Some(_) => false,
        None if !found.is_symlink() && products::is_cache(&target, found.is_dir()) => return,
        None => found.is_dir() && holds(loans.range(from_here()).next().map(|(inner, _)| inner)),
    };
    if is_needed {
        for name in children(&target).filter_map(|child| Some(child.file_name()?.to_owned())) {
            take_back(root, &path.join(name), files, loans);
        }
    } else {
        discard(&target);
    }
}

/// The copy gets the original's time, by which `take_back` knows that neither has changed since.
fn copy_file(
    relocation: &Relocation,
    original: &Path,
    target: &Path,
    found: &Metadata,
) -> io::Result<()> {
    let mut source = std::fs::File::open(original)?;
    let mut copy = std::fs::File::create_new(target)?;
    let text =
        (found.len() <= SETTINGS_FILE).then(|| std::fs::read_to_string(original).ok()).flatten();
    match text.and_then(|text| relocation.in_text(&text)) {
        Some(text) => io::Write::write_all(&mut copy, text.as_bytes())?,
        None => drop(io::copy(&mut source, &mut copy)?),
    }
    copy.set_modified(found.modified()?)?;
    copy.set_permissions(found.permissions())
}

/// A link into the work tree becomes one into the checkout.
pub fn copy_link(relocation: &Relocation, original: &Path, target: &Path) -> io::Result<()> {
    let written = original.read_link()?;
    let resolved = fs::resolve(original);
    let inside = relocation.of(&written).or_else(|| relocation.of(&resolved));
    link(&inside.unwrap_or(resolved), target)
}
