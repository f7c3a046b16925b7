//! Knows whether a gate ran beside another, in any work tree of the repository, and lets one run
//! alone.
//!
//! Every running gate shares one lock. A gate that waits to run alone holds a second lock,
//! `door`, so that no further gate starts meanwhile.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::model::Deadline;
use crate::base::state;
use crate::base::sys::fs::path_bytes;
use crate::base::sys::lock::{self, Lock, NoLock, Sharing};

pub struct OtherGates {
    door: PathBuf,
    room: PathBuf,
    /// A file that names the gate which started last.
    newest: PathBuf,
}

pub struct Presence<'a> {
    other_gates: &'a OtherGates,
    found_others: bool,
    mark: Option<u64>,
    _lock: Option<Lock>,
}

impl OtherGates {
    pub fn of(repository: &Path) -> Self {
        let path = |part: &str| state::lock_path([path_bytes(repository), part.as_bytes()]);
        Self { door: path("door"), room: path("room"), newest: path("newest") }
    }

    /// `None` if a gate that runs alone does not end in time.
    pub fn join(&self, deadline: Deadline) -> Option<Presence<'_>> {
        let _door = lock::acquire(&self.door, deadline)?;
        let probe = lock::take(&self.room, Sharing::Alone, Deadline::after(Duration::ZERO));
        let found_others = matches!(probe, Err(NoLock::Busy));
        drop(probe);
        let mark = Some(fastrand::u64(..)).filter(|mark| state::save(&self.newest, mark).is_ok());
        let lock = lock::take(&self.room, Sharing::Shared, deadline).ok();
        Some(Presence { other_gates: self, found_others, mark, _lock: lock })
    }

    /// Waits until no other gate runs, and keeps it so until the result is dropped.
    pub fn be_alone(&self, deadline: Deadline) -> Option<[Lock; 2]> {
        let door = lock::acquire(&self.door, deadline)?;
        Some([lock::acquire(&self.room, deadline)?, door])
    }
}

impl Presence<'_> {
    /// Whether another gate ran at any time since this one joined.
    pub fn leave(self) -> bool {
        self.found_others
            || self.mark.is_some() && state::load(&self.other_gates.newest) != self.mark
    }
}
