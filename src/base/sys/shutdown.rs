//! Leaves nothing behind when editgate exits or is told to stop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use super::parallel::locked;
use crate::base::model::Deadline;

type Action = Box<dyn FnOnce() + Send>;

static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static ACTIONS: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());
static LAST_MOMENT: OnceLock<Deadline> = OnceLock::new();
static RUNNING: RwLock<()> = RwLock::new(());

/// Holds off shutdown while a step that must not be cut in half is under way. Once shutdown has
/// begun this never returns, so nothing new starts and no result of a killed child is used.
pub fn postpone() -> RwLockReadGuard<'static, ()> {
    watch_signals();
    RUNNING.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn remove_on_exit(path: &Path) {
    locked(&TEMPORARY_FILES).push(path.to_owned());
}

pub fn forget(path: &Path) {
    locked(&TEMPORARY_FILES).retain(|other| other != path);
}

/// An action for the case that the process is told to stop. Dropping this withdraws it.
pub struct IfStopped(u64);

pub fn if_stopped(action: impl FnOnce() + Send + 'static) -> IfStopped {
    watch_signals();
    let key = fastrand::u64(..);
    locked(&ACTIONS).insert(key, Box::new(action));
    IfStopped(key)
}

impl Drop for IfStopped {
    fn drop(&mut self) {
        locked(&ACTIONS).remove(&self.0);
    }
}

/// A client will not wait for this process after that.
pub fn set_last_moment(deadline: Deadline) {
    let _ = LAST_MOMENT.set(deadline);
}

pub fn last_moment() -> Deadline {
    LAST_MOMENT.get().copied().unwrap_or_else(Deadline::never)
}

/// Ends every child and removes every temporary file. The process must exit afterwards.
pub fn clean_up() {
    std::mem::forget(RUNNING.write());
    super::process::end_all();
    let actions = std::mem::take(&mut *locked(&ACTIONS));
    actions.into_values().for_each(|action| action());
    for path in locked(&TEMPORARY_FILES).drain(..) {
        let _ = std::fs::remove_file(path);
    }
}

#[cfg(unix)]
fn watch_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGIO, SIGTERM};
    static WATCHING: std::sync::Once = std::sync::Once::new();
    WATCHING.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGIO, SIGTERM])
        else {
            return;
        };
        std::thread::spawn(move || {
            // SIGIO only says that someone opened a file while `replace` was probing it.
            if let Some(signal) = signals.forever().find(|signal| *signal != SIGIO) {
                clean_up();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    });
}

/// Job objects end the children with this process, and the next run sweeps temporary files.
#[cfg(not(unix))]
fn watch_signals() {}
