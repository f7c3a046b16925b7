//! Keeps the state that can be rebuilt within an age and a size.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::model::Deadline;
use crate::sys::fs::write_private;

const DAY: Duration = Duration::from_secs(24 * 3600);
const OLDEST: Duration = Duration::from_secs(14 * 24 * 3600);
/// Anything this fresh may be in use.
const YOUNGEST: Duration = Duration::from_secs(3600);
const BYTES_IN_AN_AREA: u64 = 256 << 20;

/// Removes old entries, at most once a day and for at most a moment.
pub fn now_and_then() {
    super::scratch::sweep();
    let stamp = super::area("pruned");
    let modified = stamp.metadata().and_then(|stamp| stamp.modified());
    if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < DAY)) {
        return;
    }
    let deadline = Deadline::after(Duration::from_millis(300));
    for area in children(&super::area("")) {
        let entries = match area.file_name().and_then(|name| name.to_str()) {
            // Workers and scratch files clear up after themselves.
            Some("workers" | "scratch") => continue,
            Some("conversations") => {
                children(&area).iter().flat_map(|repository| children(repository)).collect()
            }
            _ => children(&area),
        };
        // A checkout is as large as its project, and has only its age to answer for.
        prune(entries, if area.ends_with("checkouts") { 0 } else { 3 }, deadline);
    }
    if !deadline.has_passed() {
        let _ = write_private(&stamp, b"");
    }
}

fn prune(entries: Vec<PathBuf>, depth: usize, deadline: Deadline) {
    let in_time = entries.into_iter().take_while(|_| !deadline.has_passed());
    let mut measured: Vec<_> = in_time.map(|path| (measure(&path, depth), path)).collect();
    measured.sort_by_key(|((modified, _), _)| std::cmp::Reverse(*modified));
    let mut total = 0;
    for ((modified, bytes), path) in measured {
        total += bytes;
        let age = modified.elapsed().unwrap_or_default();
        if age > OLDEST || total > BYTES_IN_AN_AREA && age > YOUNGEST {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

/// The latest change and the size on disk, down to `depth` folders.
fn measure(path: &Path, depth: usize) -> (SystemTime, u64) {
    let Ok(metadata) = path.symlink_metadata() else { return (SystemTime::now(), 0) };
    let own = (metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), metadata.len().max(4096));
    let inner = if metadata.is_dir() && depth > 0 { children(path) } else { Vec::new() };
    let inner = inner.iter().map(|child| measure(child, depth - 1));
    inner.fold(own, |sum, child| (sum.0.max(child.0), sum.1 + child.1))
}

fn children(dir: &Path) -> Vec<PathBuf> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
