//! Locks between processes. The system releases them when their holder dies, so none goes stale.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::fs::open_private;
use crate::model::Deadline;

/// Held until dropped.
#[derive(Debug)]
pub struct Lock {
    _file: Option<File>,
}

/// Waits for the lock, and returns `None` if the deadline comes first.
///
/// Where no lock can be made at all, as in a read-only state folder, the work goes on without
/// one: locks save effort, and no file's safety rests on them.
pub fn acquire(path: &Path, deadline: Deadline) -> Option<Lock> {
    let Ok(file) = open_private(path, OpenOptions::new().append(true).read(true)) else {
        return Some(Lock { _file: None });
    };
    let mut pause = Duration::from_millis(1);
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if deadline.has_passed() {
            return None;
        }
        std::thread::sleep(pause.min(deadline.remaining()));
        pause = (pause * 2).min(Duration::from_millis(20));
    }
    Some(Lock { _file: Some(file) })
}
