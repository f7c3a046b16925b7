//! Keeps a separate checkout's own copy of installed packages current. Through a link, whatever ran
//! there would change the person's.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io;
use std::path::Path;

use anyhow::{Result, ensure};

use super::relocation::Relocation;
use crate::base::model::Deadline;
use crate::base::sys::fs::{self, children, link, remove};

/// For each folder of packages, unless the disk can copy without taking room.
const LARGEST: u64 = 2 << 30;
/// A file up to this size may be settings or a launcher that names the work tree.
const SETTINGS_FILE: u64 = 64 << 10;

/// What becomes of one entry of a folder that is copied.
#[derive(PartialEq, Eq)]
pub enum Treatment {
    Copy,
    /// Paths of the work tree in its text become the checkout's.
    Relocate,
    LeaveOut,
    /// The copy has its own, as of a cache.
    KeepOwn,
}

pub struct Copier<'a> {
    pub relocation: &'a Relocation,
    /// It is given the entry's original.
    pub treatment: &'a dyn Fn(&Path) -> Treatment,
    pub deadline: Deadline,
}

impl Copier<'_> {
    /// Copies only what differs. `original` may be a link to the folder.
    pub fn folder(&self, original: &Path, copy: &Path) -> Result<()> {
        let top = fs::resolve(original);
        ensure!(
            can_clone(&top, copy.parent().unwrap_or(copy)) || fs::disk_size(&top) <= LARGEST,
            "it takes more than {} GiB, and this disk has no copy-on-write",
            LARGEST >> 30
        );
        Ok(self.contents(&top, &top, copy)?)
    }

    fn contents(&self, top: &Path, dir: &Path, copy: &Path) -> io::Result<()> {
        if self.deadline.has_passed() {
            return Err(io::Error::other("the time ran out"));
        }
        if !copy.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            fs::renew(copy)?;
        }
        let mut unmatched: BTreeSet<_> = children(copy).collect();
        for entry in dir.read_dir()? {
            let entry = entry?;
            let (original, target) = (entry.path(), copy.join(entry.file_name()));
            let (treatment, found) = ((self.treatment)(&original), entry.metadata()?);
            if treatment != Treatment::LeaveOut {
                unmatched.remove(&target);
            }
            match treatment {
                Treatment::LeaveOut | Treatment::KeepOwn => {}
                _ if found.is_dir() => self.contents(top, &original, &target)?,
                _ if found.is_symlink() => self.link(top, &original, &target)?,
                _ if !found.is_file() || is_current(&target, &found) => {}
                Treatment::Copy => file(None, &original, &target)?,
                Treatment::Relocate => file(Some(self.relocation), &original, &target)?,
            }
        }
        let is_own = |path: &Path| {
            (self.treatment)(&dir.join(path.file_name().unwrap_or_default())) == Treatment::KeepOwn
        };
        unmatched.iter().filter(|path| !is_own(path)).for_each(|path| remove(path));
        Ok(())
    }

    /// One that stays within the folder is kept as it is written.
    fn link(&self, top: &Path, original: &Path, target: &Path) -> io::Result<()> {
        let written = original.read_link()?;
        let ups = written.iter().take_while(|part| *part == "..").count();
        let start = original.ancestors().nth(ups + 1).unwrap_or(original);
        let wanted = match written.is_relative() && start.starts_with(top) {
            true => written,
            false => destination(self.relocation, original)?,
        };
        if target.read_link().is_ok_and(|present| present == wanted) {
            return Ok(());
        }
        remove(target);
        link(&wanted, target)
    }
}

/// Where a link's counterpart leads: into the checkout, if the link leads into the work tree.
pub fn destination(relocation: &Relocation, link: &Path) -> io::Result<std::path::PathBuf> {
    let (written, resolved) = (link.read_link()?, fs::resolve(link));
    Ok(relocation.of(&written).or_else(|| relocation.of(&resolved)).unwrap_or(resolved))
}

/// A copy gets its original's time, which shows that neither has changed since.
pub fn is_current(copy: &Path, original: &Metadata) -> bool {
    copy.symlink_metadata()
        .is_ok_and(|it| it.is_file() && it.modified().ok() == original.modified().ok())
}

/// The standard library copies on write where the disk can.
pub fn file(relocation: Option<&Relocation>, original: &Path, copy: &Path) -> io::Result<()> {
    let found = original.metadata()?;
    remove(copy);
    let relocation = relocation.filter(|_| found.len() <= SETTINGS_FILE);
    match relocation.and_then(|it| it.in_text(&std::fs::read_to_string(original).ok()?)) {
        Some(text) => std::fs::write(copy, text)?,
        None => drop(std::fs::copy(original, copy)?),
    }
    // Only Windows needs the right to write for this, and only Unix has copies without it.
    std::fs::File::options()
        .read(true)
        .write(cfg!(windows))
        .open(copy)?
        .set_modified(found.modified()?)?;
    std::fs::set_permissions(copy, found.permissions())
}

/// Whether the files at or below `source` can be copied into `dir` without taking room.
pub fn can_clone(source: &Path, dir: &Path) -> bool {
    let walk = ignore::WalkBuilder::new(source).standard_filters(false).build();
    let mut files =
        walk.flatten().filter(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() > 0));
    let probe = dir.join(".editgate-clone");
    let is_cloned = files.next().is_some_and(|it| reflink_copy::reflink(it.path(), &probe).is_ok());
    remove(&probe);
    is_cloned
}
