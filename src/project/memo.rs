//! Remembers what planning has learnt from the disk, so that each folder is read once in a run.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock};

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// For a process that puts other files at paths which it has already planned.
pub fn forget() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
}

/// Paths are keys as `OsString`, since a `Path` is parsed anew for each comparison.
pub struct Memo<Key, Value>(RwLock<BTreeMap<Key, (usize, Value)>>);

impl<Key: Ord, Value: Clone> Memo<Key, Value> {
    pub const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    /// `make` runs unlocked, so it may use any memo, and two threads may both run it.
    pub fn get<Borrowed>(&self, key: &Borrowed, make: impl FnOnce() -> Value) -> Value
    where
        Borrowed: Ord + ToOwned<Owned = Key> + ?Sized,
        Key: Borrow<Borrowed>,
    {
        let now = GENERATION.load(Ordering::Relaxed);
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = entries.get(key).filter(|(made, _)| *made == now) {
            return value.clone();
        }
        drop(entries);
        let value = make();
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        entries.insert(key.to_owned(), (now, value.clone()));
        value
    }
}
