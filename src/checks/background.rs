//! Orders, watches and cancels the processes that run checks apart from any hook.
//!
//! An order is a file. Its process holds a lock for as long as it lives, and ends with all its
//! children once the file is gone, replaced or marked as done. Only a gate that is not isolated
//! first runs to its end.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::model::Deadline;
use crate::base::state;
use crate::base::sys::fs::{digest, path_bytes};
use crate::base::sys::lock::{self, Lock, Sharing};
use crate::base::sys::parallel::locked;
use crate::base::sys::process::{Job, TEARDOWN};
use crate::session::conversation::Conversation;

const POLL: Duration = Duration::from_millis(10);
/// A process gives its gates their teardown, and then all its children half a second.
const TIME_TO_END: Duration = TEARDOWN.saturating_add(Duration::from_millis(1500));
/// Between an order and its process taking the lock.
const TIME_TO_START: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// Checks that start after an edit.
    Early,
    /// The checks of a Stop that may not wait for them.
    Finish,
    /// Its checks were called off, and a gate that had started is running to its end. Only the
    /// person cancels this.
    WindDown,
}

/// Whether this process's order was called off, and how many gates it has to let finish.
static WINDING_DOWN: Mutex<(bool, usize)> = Mutex::new((false, 0));

pub fn is_called_off() -> bool {
    locked(&WINDING_DOWN).0
}

/// Held while a gate that is not isolated is at work.
pub struct MustFinish(());

impl MustFinish {
    pub fn new() -> Self {
        locked(&WINDING_DOWN).1 += 1;
        Self(())
    }
}

impl Drop for MustFinish {
    fn drop(&mut self) {
        locked(&WINDING_DOWN).1 -= 1;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub purpose: Purpose,
    pub conversation: Conversation,
    pub root: PathBuf,
    /// Tells it from a later order for the same work.
    token: u64,
    is_done: bool,
}

impl Order {
    pub fn new(purpose: Purpose, conversation: &Conversation, root: &Path) -> Self {
        let (conversation, root) = (conversation.clone(), root.to_owned());
        Self { purpose, conversation, root, token: fastrand::u64(..), is_done: false }
    }

    /// Every order of this user's that has not been cancelled.
    pub fn all() -> Vec<Self> {
        state::load_all(&state::area("orders"))
    }

    /// This conversation's orders. Most have none, and cost one call.
    pub fn of(conversation: &Conversation) -> Vec<Self> {
        let is_own =
            |it: &Self| it.conversation.dir == conversation.dir && it.purpose != Purpose::WindDown;
        Self::all().into_iter().filter(is_own).collect()
    }

    pub fn path(&self) -> PathBuf {
        let purpose = match self.purpose {
            Purpose::WindDown => self.token.to_string(),
            purpose => format!("{purpose:?}"),
        };
        let parts =
            [path_bytes(&self.conversation.dir), path_bytes(&self.root), purpose.as_bytes()];
        state::area("orders").join(digest(parts))
    }

    fn lock_path(&self) -> PathBuf {
        state::lock_path([path_bytes(&self.path())])
    }

    /// Starts its process, in place of any for an earlier order. False if that cannot be done.
    pub fn place(&self) -> bool {
        let start = || {
            self.exclusively(|| state::save(&self.path(), self))?;
            let job = Job::new(std::env::current_exe()?, &self.root).args(["background"]);
            job.args([self.path().as_os_str(), self.token.to_string().as_ref()]).detach()
        };
        start().inspect_err(|error| tracing::debug!("no background run: {error}")).is_ok()
    }

    /// For the process: its order, once the one before it has ended.
    pub fn take(path: &Path, token: u64) -> Option<(Self, Lock)> {
        let order = Self { token, ..state::load(path)? };
        let lock = lock::take(&order.lock_path(), Sharing::Alone, Deadline::after(2 * TIME_TO_END))
            .ok()?;
        order.stands().then_some((order, lock))
    }

    /// For the process: starts no further gate, and returns once those that must finish have. The
    /// next order for the same work need not wait for that.
    pub fn wind_down(&self, lock: Lock) -> Option<Lock> {
        let must_wait = || locked(&WINDING_DOWN).1 > 0;
        locked(&WINDING_DOWN).0 = true;
        if !must_wait() {
            return Some(lock);
        }
        let rest = Self { purpose: Purpose::WindDown, is_done: false, ..self.clone() };
        let own_lock = lock::acquire(&rest.lock_path(), Deadline::never());
        let is_listed = state::save(&rest.path(), &rest).is_ok();
        drop(lock);
        while must_wait() && (!is_listed || rest.stands()) {
            std::thread::sleep(POLL);
        }
        rest.cancel();
        own_lock
    }

    /// Its file, unless it has been cancelled or replaced.
    fn stored(&self) -> Option<Self> {
        state::load(&self.path()).filter(|stored: &Self| stored.token == self.token)
    }

    pub fn stands(&self) -> bool {
        self.stored().is_some()
    }

    /// Whether it stands and is not yet done.
    pub fn is_wanted(&self) -> bool {
        self.stored().is_some_and(|stored| !stored.is_done)
    }

    pub fn is_running(&self) -> bool {
        lock::is_held(&self.lock_path())
    }

    /// Waits until its process has come and gone, or `is_enough` says so.
    pub fn wait(&self, mut is_enough: impl FnMut() -> bool) {
        let start = Deadline::after(TIME_TO_START);
        while !is_enough() && (self.is_running() || !start.has_passed() && !self.is_done()) {
            std::thread::sleep(POLL);
        }
    }

    /// Its tree has changed. This is no cancellation: whoever waits for it still wants a verdict.
    pub fn end_as_outdated(path: &Path) {
        state::load(path).iter().for_each(Self::mark_done);
    }

    pub fn mark_done(&self) {
        let done = Self { is_done: true, ..self.clone() };
        let _ = self.exclusively(|| match self.purpose {
            _ if !self.is_wanted() => Ok(()),
            Purpose::Early | Purpose::WindDown => std::fs::remove_file(self.path()),
            // Whoever waits for it must be able to tell its end from a cancellation.
            Purpose::Finish => state::save(&self.path(), &done),
        });
    }

    /// So that an order that ends never overwrites its successor, or its own cancellation.
    fn exclusively<T>(&self, change: impl FnOnce() -> T) -> T {
        let path = state::lock_path([path_bytes(&self.path()), b"file"]);
        let _lock = lock::acquire(&path, Deadline::after(TIME_TO_END));
        change()
    }

    pub fn is_done(&self) -> bool {
        state::load(&self.path()).is_none_or(|stored: Self| stored.is_done)
    }

    pub fn cancel(&self) {
        let _ = self.exclusively(|| std::fs::remove_file(self.path()));
    }

    /// Returns once its children have ended, so that they hold no port or database any more.
    pub fn cancel_and_wait(&self) {
        self.cancel();
        let deadline = Deadline::after(TIME_TO_END);
        self.wait(|| deadline.has_passed());
    }
}
