//! Locks between processes. The system releases them when their holder dies, so none goes stale.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::fs::open_private;
use crate::base::model::Deadline;

/// Held until dropped.
#[derive(Debug)]
pub struct Lock {
    _file: Option<File>,
}

#[derive(Debug)]
pub enum NoLock {
    /// Someone else held it until the deadline.
    Busy,
    /// No lock can be made there, as in a read-only folder or on some network file systems.
    Unavailable(io::Error),
}

/// Waits for the lock. This is for work whose result is only right while nobody else is at it.
pub fn take(path: &Path, deadline: Deadline) -> Result<Lock, NoLock> {
    let file = open_private(path, OpenOptions::new().append(true).read(true));
    let file = file.map_err(NoLock::Unavailable)?;
    let mut pause = Duration::from_millis(1);
    loop {
        match file.try_lock() {
            Ok(()) if is_removed(&file) => return take(path, deadline),
            Ok(()) => return Ok(Lock { _file: Some(file) }),
            Err(TryLockError::Error(error)) => return Err(NoLock::Unavailable(error)),
            Err(TryLockError::WouldBlock) if deadline.has_passed() => return Err(NoLock::Busy),
            Err(TryLockError::WouldBlock) => std::thread::sleep(pause.min(deadline.remaining())),
        }
        pause = (pause * 2).min(Duration::from_millis(20));
    }
}

/// An old lock's file is pruned by someone who holds it, and another may have been waiting for it.
fn is_removed(file: &File) -> bool {
    #[cfg(unix)]
    return file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) == 0);
    #[cfg(not(unix))]
    return file.metadata().is_err();
}

/// Waits for a lock that only saves effort, so the work goes on where none can be made. Returns
/// `None` if the deadline comes first.
pub fn acquire(path: &Path, deadline: Deadline) -> Option<Lock> {
    match take(path, deadline) {
        Ok(lock) => Some(lock),
        Err(NoLock::Busy) => None,
        Err(NoLock::Unavailable(error)) => {
            tracing::debug!("going on without the lock {}: {error}", path.display());
            Some(Lock { _file: None })
        }
    }
}

/// Whether a living process holds the lock alone.
pub fn is_held(path: &Path) -> bool {
    let probe = File::open(path).map(|file| file.try_lock_shared());
    matches!(probe, Ok(Err(TryLockError::WouldBlock)))
}
