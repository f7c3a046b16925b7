//! Keeps the state that can be rebuilt within an age and a size.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::base::model::Deadline;
use crate::base::sys::fs::{children, remove, write_private};
use crate::base::sys::lock;

const DAY: Duration = Duration::from_secs(24 * 3600);
const OLDEST: Duration = Duration::from_secs(14 * 24 * 3600);
/// What pruning leaves. The rest of the stated 256 MiB is for the log, for what is being written,
/// and for what is added before the next pruning.
const BYTES_KEPT: u64 = 128 << 20;
const BYTES_BETWEEN_PRUNINGS: u64 = 8 << 20;

/// Prunes once a day, for at most a moment.
pub fn now_and_then() {
    super::scratch::sweep();
    if !super::is_younger(&super::area("pruned"), DAY) {
        prune(Deadline::after(Duration::from_millis(300)));
    }
}

/// Counts bytes that were added to the state, and prunes whenever they add up.
pub fn after_writing(bytes: usize) {
    if bytes == 0 {
        return;
    }
    let counter = super::area("added");
    let added = super::load::<u64>(&counter).unwrap_or(0) + bytes as u64;
    let is_due = added >= BYTES_BETWEEN_PRUNINGS;
    let _ = super::save(&counter, &if is_due { 0 } else { added });
    if is_due {
        prune(Deadline::never());
    }
}

struct Kept {
    path: PathBuf,
    modified: SystemTime,
    bytes: u64,
    /// Those of the highest rank are the first to make room; those of rank 0 never do.
    rank: u8,
}

fn prune(deadline: Deadline) {
    let mut all = Vec::new();
    for area in children(&super::area("")) {
        let direct = || Vec::from_iter(children(&area));
        let nested = || Vec::from_iter(children(&area).flat_map(|dir| children(&dir)));
        let (entries, depth, rank) = match area.file_name().and_then(|name| name.to_str()) {
            // Workers and scratch files clear up after themselves.
            Some("workers" | "scratch") => continue,
            // A checkout is as large as its project, and has only its age to answer for.
            Some("separate-checkouts") => (direct(), 0, 0),
            Some("locks" | "runs" | "queue") => (direct(), 0, 0),
            Some("work-trees") => (nested(), 0, 0),
            // These may be the only copies of someone's work.
            Some("lost-work") => (nested(), 0, 0),
            Some("replaced") => (direct(), 0, 0),
            Some("conversations") => (nested(), 3, 1),
            Some("large") => (direct(), 0, 1),
            _ => (direct(), 3, 2),
        };
        all.extend(entries.into_iter().take_while(|_| !deadline.has_passed()).map(|path| {
            let (modified, bytes) = measure(&path, depth);
            Kept { path, modified, bytes, rank }
        }));
    }
    let mut total: u64 = all.iter().map(|kept| kept.bytes).sum();
    all.sort_by_key(|kept| (std::cmp::Reverse(kept.rank), kept.modified));
    for Kept { path, modified, bytes, rank } in all {
        if modified.elapsed().is_ok_and(|age| age > OLDEST) || rank > 0 && total > BYTES_KEPT {
            // Without its file, a second process could take a lock that is held.
            let is_lock = path.parent().is_some_and(|dir| dir.ends_with("locks"));
            let held = is_lock.then(|| lock::acquire(&path, Deadline::after(Duration::ZERO)));
            if !matches!(held, Some(None)) {
                remove(&path);
            }
            total -= bytes;
        }
    }
    if !deadline.has_passed() {
        let _ = write_private(&super::area("pruned"), b"");
    }
}

/// The latest change and the size on disk, down to `depth` folders.
fn measure(path: &Path, depth: usize) -> (SystemTime, u64) {
    let Ok(metadata) = path.symlink_metadata() else { return (SystemTime::now(), 0) };
    let own = (metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), metadata.len().max(4096));
    let inner = (metadata.is_dir() && depth > 0).then(|| children(path)).into_iter().flatten();
    let inner = inner.map(|child| measure(&child, depth - 1));
    inner.fold(own, |sum, child| (sum.0.max(child.0), sum.1 + child.1))
}
