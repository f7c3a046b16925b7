//! The folder of a checkout. It is kept in the state folder, so that its builds stay warm, and is
//! left with no secret file in it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::base::model::Deadline;
use crate::base::state;
use crate::base::sys::fs::{self, children, digest, path_bytes, remove};
use crate::base::sys::lock::{self, Lock, NoLock};
#[cfg(unix)]
use crate::base::sys::process::Watchdog;
use crate::base::sys::shutdown::{self, IfStopped};
use crate::git::tree::Files;
use crate::project::environment::relocation::Relocation;
use crate::project::secrets::SecretFiles;
use crate::project::{Project, config};

const AREA: &str = "separate-checkouts";
/// Older checkouts go when all together take more than this.
const BYTES_IN_ALL: u64 = 256 << 20;
/// The latest ones may take more, since installed packages and one build often do, and losing them
/// costs minutes.
const BYTES_IN_THE_LATEST: u64 = 4 << 30;
/// One for each purpose.
const LATEST: usize = 4;
/// Holds a checkout's size, and is empty while that is in use. Its time is that of the last use.
const SIZE_FILE: &str = "used";

pub struct Place {
    dir: PathBuf,
    secrets: Option<(Arc<Secrets>, IfStopped)>,
    #[cfg(unix)]
    watchdog: Watchdog,
    /// A temporary folder stands in where the state folder cannot be used.
    hold: Result<Lock, TempDir>,
}

/// Knows the secret files of a work tree, and their counterparts in its checkout.
struct Secrets {
    relocation: Relocation,
    /// One for each configuration.
    files: Vec<SecretFiles>,
}

impl Place {
    pub fn take(home: &Path, purpose: &str, deadline: Deadline) -> Result<Self> {
        sweep();
        let name = &digest([path_bytes(home), purpose.as_bytes()])[..12];
        let dir = fs::resolve(&state::area(AREA)).join(name);
        let (dir, hold) = match lock::take(&state::lock_path([name]), deadline) {
            Ok(lock) if fs::write_private(&dir.join(SIZE_FILE), b"").is_ok() => (dir, Ok(lock)),
            Ok(_) | Err(NoLock::Unavailable(_)) => {
                let mut builder = tempfile::Builder::new();
                #[cfg(unix)]
                builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
                let temporary = (builder.prefix("editgate-").tempdir())
                    .context("neither the state folder nor a temporary one can be written")?;
                (fs::resolve(temporary.path()), Err(temporary))
            }
            Err(NoLock::Busy) => bail!("another editgate is still using its checkout"),
        };
        Ok(Self {
            dir,
            secrets: None,
            #[cfg(unix)]
            watchdog: Watchdog::over_files()?,
            hold,
        })
    }

    /// The folder that stands for the top of the file system.
    pub fn tree(&self) -> PathBuf {
        self.dir.join("tree")
    }

    pub fn store(&self) -> PathBuf {
        self.dir.join("store")
    }

    /// From now on, secret files are removed when this is dropped or the process is told to stop.
    pub fn guard_secrets(&mut self, home: &Project, relocation: &Relocation, files: &Files) {
        let configured = files.keys().filter(|path| config::is_configuration(path));
        let dirs = configured.filter_map(|path| path.parent()).chain([Path::new("")]);
        let files = dirs.map(|dir| SecretFiles::at(home, &home.root.join(dir))).collect();
        let secrets = Arc::new(Secrets { relocation: relocation.clone(), files });
        let (same, dir) = (secrets.clone(), self.dir.clone());
        self.secrets = Some((secrets, shutdown::if_stopped(move || leave(&dir, Some(&same)))));
    }

    /// For a path in the work tree.
    pub fn is_secret(&self, original: &Path) -> bool {
        self.secrets.iter().any(|(secrets, _)| secrets.hold(original))
    }

    /// Comes before a file is written, so that a secret one is removed even if this process is killed.
    pub fn expect(&self, copy: &Path) -> io::Result<()> {
        #[cfg(unix)]
        if self.secrets.iter().any(|(secrets, _)| secrets.have_copy_at(copy)) {
            self.watchdog.add_file(copy)?;
        }
        let _ = copy;
        Ok(())
    }
}

impl Secrets {
    fn hold(&self, original: &Path) -> bool {
        self.files.iter().any(|files| files.matches_name(original))
    }

    /// An installed package's keys for its own tests are nobody's secret.
    fn have_copy_at(&self, path: &Path) -> bool {
        path.strip_prefix(&self.relocation.to).is_ok_and(|rest| {
            !rest.iter().any(|name| name == "node_modules")
                && self.hold(&self.relocation.back(path))
        })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if self.hold.is_ok() {
            leave(&self.dir, self.secrets.as_ref().map(|(secrets, _)| &**secrets));
        }
    }
}

fn leave(dir: &Path, secrets: Option<&Secrets>) {
    let mut total = remove_secrets(dir, secrets);
    if total > BYTES_IN_THE_LATEST || !dir.join(SIZE_FILE).exists() {
        discard(dir);
        total = 0;
    } else {
        let _ = state::save(&dir.join(SIZE_FILE), &total);
    }
    // The one that has just been used counts as the latest.
    for (index, (other, size, _lock)) in unused().enumerate() {
        let limit = if index + 1 < LATEST { BYTES_IN_THE_LATEST } else { BYTES_IN_ALL };
        match size.filter(|size| total + size <= limit) {
            Some(size) => total += size,
            None => discard(&other),
        }
    }
}

/// Also those that a build has copied. Returns what the rest takes on disk.
fn remove_secrets(path: &Path, secrets: Option<&Secrets>) -> u64 {
    let Ok(found) = path.symlink_metadata() else { return 0 };
    if found.is_file() && secrets.is_some_and(|it| it.have_copy_at(path)) {
        remove(path);
        return 0;
    }
    let inside = found.is_dir().then(|| children(path)).into_iter().flatten();
    fs::size_on_disk(&found) + inside.map(|child| remove_secrets(&child, secrets)).sum::<u64>()
}

/// Removes the checkouts whose users were killed, since they may hold secret files.
pub fn sweep() {
    unused().filter(|(_, size, _)| size.is_none()).for_each(|(dir, _, _lock)| discard(&dir));
}

/// The checkouts that nobody is using, the latest first, with their sizes.
fn unused() -> impl Iterator<Item = (PathBuf, Option<u64>, Lock)> {
    let mut all: Vec<_> = children(&state::area(AREA)).collect();
    let last_use = |dir: &PathBuf| dir.join(SIZE_FILE).metadata().and_then(|it| it.modified()).ok();
    all.sort_by_cached_key(|dir| std::cmp::Reverse(last_use(dir)));
    all.into_iter().filter_map(|dir| {
        let path = state::lock_path([dir.file_name()?.as_encoded_bytes()]);
        let lock = lock::take(&path, Deadline::after(Duration::ZERO)).ok()?;
        let size = state::load(&dir.join(SIZE_FILE));
        Some((dir, size, lock))
    })
}

/// Removes a folder in which a gate may have left read-only ones, as Go's module cache has.
pub fn discard(dir: &Path) {
    remove(dir);
    if dir.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        #[cfg(unix)]
        let _ = std::fs::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        children(dir).for_each(|child| discard(&child));
        remove(dir);
    }
}

/// `root.join(path)`, with real folders above it, so that no write can follow a link out of `root`.
/// The path itself is left a real folder, or absent.
pub fn make_way(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut full = root.to_owned();
    for part in path {
        fs::create_private_dir(&full)?;
        full.push(part);
        if full.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            remove(&full);
        }
    }
    Ok(full)
}
