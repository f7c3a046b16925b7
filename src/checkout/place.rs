//! The folder of a checkout. It is kept in the state folder, so that its builds stay warm.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::model::Deadline;
use crate::state;
use crate::sys::fs::{self, children, digest, path_bytes, remove};
use crate::sys::lock::{self, Lock, NoLock, Sharing};

/// Older checkouts go when all together take more than this.
const BYTES_IN_ALL: u64 = 256 << 20;
/// The latest ones may take more, since one build often does, and losing it costs minutes.
const BYTES_IN_THE_LATEST: u64 = 2 << 30;
/// One for a push, and one for a turn's starting tree.
const LATEST: usize = 2;
/// Holds a checkout's size. Its time is that of the last use.
const SIZE_FILE: &str = "used";

pub enum Place {
    Kept {
        dir: PathBuf,
        _lock: Lock,
    },
    /// Where the state folder cannot be used.
    Temporary(TempDir),
}

impl Place {
    pub fn take(home: &Path, purpose: &str, deadline: Deadline) -> Result<Self> {
        let name = &digest([path_bytes(home), purpose.as_bytes()])[..12];
        let dir = fs::resolve(&state::area("checkouts")).join(name);
        match lock::take(&state::lock_path([name]), Sharing::Alone, deadline) {
            // Without a size, it is measured afresh if this process is killed.
            Ok(lock) if fs::write_private(&dir.join(SIZE_FILE), b"").is_ok() => {
                return Ok(Self::Kept { dir, _lock: lock });
            }
            Ok(_) | Err(NoLock::Unavailable(_)) => {}
            Err(_) => bail!("another editgate is still using its checkout"),
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let temporary = builder.prefix("editgate-").tempdir();
        Ok(Self::Temporary(
            temporary.context("neither the state folder nor a temporary one can be written")?,
        ))
    }

    /// The folder that stands for the top of the file system.
    pub fn tree(&self) -> PathBuf {
        match self {
            Self::Kept { dir, .. } => dir.join("tree"),
            Self::Temporary(dir) => fs::resolve(dir.path()).join("tree"),
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let Self::Kept { dir, .. } = self else { return };
        let mut total = size_of(dir);
        if total > BYTES_IN_THE_LATEST {
            discard(dir);
            total = 0;
        } else {
            let _ = state::save(&dir.join(SIZE_FILE), &total);
        }
        evict_others(dir, total);
    }
}

fn evict_others(own: &Path, mut total: u64) {
    let mut others: Vec<_> =
        children(own.parent().unwrap_or(own)).filter(|dir| dir != own).collect();
    let last_use = |dir: &PathBuf| dir.join(SIZE_FILE).metadata().and_then(|it| it.modified()).ok();
    others.sort_by_cached_key(|dir| std::cmp::Reverse(last_use(dir)));
    for (index, dir) in others.iter().enumerate() {
        let name = dir.file_name().unwrap_or_default().as_encoded_bytes();
        let at_once = Deadline::after(std::time::Duration::ZERO);
        // One that is in use is measured when its own user has finished.
        let Ok(_lock) = lock::take(&state::lock_path([name]), Sharing::Alone, at_once) else {
            continue;
        };
        let size = state::load(&dir.join(SIZE_FILE)).unwrap_or_else(|| size_of(dir));
        let limit = if index + 1 < LATEST { BYTES_IN_THE_LATEST } else { BYTES_IN_ALL };
        if total + size > limit {
            discard(dir);
        } else {
            total += size;
        }
    }
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => children(path).map(|child| size_of(&child)).sum(),
        Ok(found) => found.len(),
        Err(_) => 0,
    }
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
