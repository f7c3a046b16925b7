//! Lends a checkout what git ignores in the work tree, since a gate there would see it too.
//!
//! All is copied, once, so that a gate can change or delete it without harm. What is too large for
//! that is left out, or is a reason to run no gate if it is installed packages.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::node;
use super::place::{Place, discard};
use super::products::{self, Differences};
use crate::base::model::Deadline;
use crate::base::state::scratch::is_scratch;
use crate::base::sys::fs::{self, children, link, path_from_bytes};
use crate::base::sys::git::{self, Git, WorkTree};
use crate::git::tree::Files;
use crate::project::catalog::Leftover;
use crate::project::catalog::ecosystems;
use crate::project::environment::copy::{self, Copier, Treatment};
use crate::project::environment::relocation::Relocation;
use crate::project::environment::{mirror, python};

/// Besides installed packages, and unless the disk can copy without taking room.
pub const COPIED_IN_ALL: u64 = 200 << 20;
const ENTRIES_IN_ALL: usize = 50_000;

pub struct Lender<'a> {
    pub relocation: &'a Relocation,
    pub place: &'a Place,
    links_packages: bool,
    deadline: Deadline,
    bytes_left: u64,
    entries_left: usize,
    /// Both are relative to the outermost work tree.
    pub withheld: Vec<PathBuf>,
    pub too_large: Vec<PathBuf>,
    pub leak: Option<String>,
    pub has_python: bool,
}

enum Lending {
    /// Its entries have loans of their own.
    Folder,
    Copy(Metadata),
    /// A link that leads where the work tree's does.
    SameLink,
    /// Such as a socket, which holds nothing and cannot be copied.
    Special,
    NodeModules,
    PythonEnvironment,
    /// Other installed packages, such as Composer's.
    Dependencies,
}

type Loans = BTreeMap<PathBuf, Lending>;

impl<'a> Lender<'a> {
    pub fn new(
        relocation: &'a Relocation,
        place: &'a Place,
        links_packages: bool,
        deadline: Deadline,
    ) -> Self {
        Self {
            relocation,
            place,
            links_packages,
            deadline,
            bytes_left: COPIED_IN_ALL,
            entries_left: ENTRIES_IN_ALL,
            withheld: Vec::new(),
            too_large: Vec::new(),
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
            let is_kept_current = matches!(loan, Lending::NodeModules | Lending::Dependencies);
            // The snapshot may have a file, or a link to anywhere, where the work tree has a folder.
            if target.symlink_metadata().is_ok_and(|found| !(is_kept_current && found.is_dir()))
                || fs::resolve(parent) != parent
                || std::fs::create_dir_all(parent).is_err()
            {
                continue;
            }
            match self.make(loan, &original, &target, differences) {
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

    /// Shallow and small things come first, so it is deep and large ones that are left out.
    fn plan(&mut self, home: &Path, files: &Files, differences: &Differences) -> Result<Loans> {
        let outermost = outermost_ignored(home, files, self.deadline)?;
        let with_package = |path: PathBuf| (path.parent().unwrap_or(&path).to_owned(), path);
        let mut waiting: VecDeque<_> = outermost.into_iter().map(with_package).collect();
        let (mut loans, mut plain) = (Loans::new(), Vec::new());
        while let Some((package, path)) = waiting.pop_front() {
            let original = home.join(&path);
            // Through a link, a gate would write to the person's own build or database.
            let is_link = original.is_symlink() && !products::is_written_in_place(&path);
            let found = if is_link { original.symlink_metadata() } else { original.metadata() };
            let Ok(found) = found else { continue };
            if files.contains_key(&path) || is_scratch(&path) {
                continue;
            }
            if let Some(loan) = installed(&original, &path) {
                loans.insert(path, loan);
            } else if Leftover::is_cache(&original)
                || found.is_dir() && self.is_apart(home, &original)
            {
                continue;
            } else if !self.place.is_secret(&original)
                && !products::holds_dependencies(&path)
                && differences.may_be_in(home, &path, &package)
            {
                self.withheld.extend(self.as_shown(&original));
            } else if is_link {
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
                } else {
                    self.too_large.extend(self.as_shown(&original));
                }
            } else {
                loans.insert(path, Lending::Special);
            }
        }
        plain.sort_by_key(|(path, found)| (path.iter().count() > 1, found.len()));
        for (path, found) in plain {
            let original = home.join(&path);
            if found.len() <= self.bytes_left || copy::can_clone(&original, &self.relocation.to) {
                self.bytes_left = self.bytes_left.saturating_sub(found.len());
                loans.insert(path, Lending::Copy(found));
            } else {
                self.too_large.extend(self.as_shown(&original));
            }
        }
        Ok(loans)
    }

    /// Another work tree of the repository, or editgate's own state, is no input.
    fn is_apart(&self, home: &Path, dir: &Path) -> bool {
        let repository = |root| WorkTree::at(root).map(|tree| tree.common_dir);
        dir == crate::base::state::dir()
            || self.relocation.to.starts_with(dir)
            || repository(dir).is_some_and(|inner| Some(inner) == repository(home))
    }

    fn as_shown(&self, original: &Path) -> Option<PathBuf> {
        original.strip_prefix(&self.relocation.from).ok().map(Path::to_owned)
    }

    fn make(
        &mut self,
        loan: &Lending,
        original: &Path,
        target: &Path,
        differences: &Differences,
    ) -> io::Result<()> {
        let Self { relocation, deadline, .. } = *self;
        match loan {
            Lending::Folder => std::fs::create_dir(target),
            Lending::Copy(_) => {
                self.place.expect(target)?;
                copy::file(Some(relocation), original, target)
            }
            Lending::SameLink => link(&copy::destination(relocation, original)?, target),
            Lending::Special => link(original, target),
            Lending::NodeModules => self.lend_node_modules(original, target, differences),
            Lending::PythonEnvironment => {
                self.note_leak(original, mirror::make(relocation, original, target, deadline));
                Ok(())
            }
            Lending::Dependencies => {
                let copier = Copier { relocation, treatment: &|_| Treatment::Copy, deadline };
                if self.note_leak(original, copier.folder(original, target)) {
                    discard(target);
                    link(original, target)?;
                }
                Ok(())
            }
        }
    }

    /// Packages that cannot be copied are linked, which still serves formatters and linters.
    pub fn lend_node_modules(
        &mut self,
        original: &Path,
        target: &Path,
        differences: &Differences,
    ) -> io::Result<()> {
        let Self { relocation, deadline, .. } = *self;
        let left_out = RefCell::new(BTreeSet::new());
        let treatment = &|entry: &Path| {
            let treatment = node::treatment(entry, |dir| differences.may_have_generated(dir));
            if treatment == Treatment::LeaveOut {
                left_out.borrow_mut().insert(entry.to_owned());
            }
            treatment
        };
        if self.links_packages
            || self.note_leak(
                original,
                Copier { relocation, treatment, deadline }.folder(original, target),
            )
        {
            node::link_each(relocation, original, target, treatment)?;
        }
        let left_out: Vec<_> = left_out.take().iter().filter_map(|it| self.as_shown(it)).collect();
        self.withheld.extend(left_out);
        Ok(())
    }

    /// Returns whether the copy failed.
    fn note_leak(&mut self, original: &Path, copied: Result<()>) -> bool {
        let Err(error) = copied else { return false };
        let shown = self.as_shown(original).unwrap_or(original.to_owned());
        self.leak = Some(format!("{} cannot be copied there: {error:#}", shown.display()));
        true
    }
}

/// `path` is relative, and `dir` is the same in the work tree.
fn installed(dir: &Path, path: &Path) -> Option<Lending> {
    match dir.is_dir() {
        true if dir.ends_with("node_modules") => Some(Lending::NodeModules),
        true if python::is_environment(dir) => Some(Lending::PythonEnvironment),
        true if products::holds_dependencies(path) => Some(Lending::Dependencies),
        _ => None,
    }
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

    let manifests = files.keys().filter(|path| {
        ecosystems::is_manifest(path) || path.ends_with(crate::project::config::FILE_NAME)
    });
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
        Some(Lending::Copy(original)) if copy::is_current(&target, original) => return,
        Some(Lending::NodeModules | Lending::Dependencies) if found.is_dir() => return,
        Some(Lending::Folder) => found.is_dir(),
        Some(_) => false,
        None if !found.is_symlink() && Leftover::is_cache(&target) => return,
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
