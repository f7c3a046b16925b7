//! The tree before the oldest change whose checks the person had left out.

use std::path::{Path, PathBuf};

use crate::base::state;
use crate::git::tree::Snapshot;

pub fn since(root: &Path) -> Option<Snapshot> {
    state::load(&record(root))
}

pub fn note(root: &Path, base: &Snapshot) {
    if since(root).is_none() {
        let _ = state::save(&record(root), base);
    }
}

pub fn clear(root: &Path) {
    let _ = std::fs::remove_file(record(root));
}

fn record(root: &Path) -> PathBuf {
    state::of_work_tree(root).join("skipped")
}
