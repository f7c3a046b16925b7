//! The person's pause of fixers and gates in one work tree.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::journal::Moment;

pub fn begin(root: &Path, length: Duration) -> io::Result<()> {
    super::save(&record(root), &Moment::now().plus(length))
}

pub fn end(root: &Path) -> io::Result<()> {
    match std::fs::remove_file(record(root)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// How much of the pause is left, if there is one.
pub fn remaining(root: &Path) -> Option<Duration> {
    super::load(&record(root)).map(Moment::remaining).filter(|left| !left.is_zero())
}

fn record(root: &Path) -> PathBuf {
    super::of_work_tree(root).join("paused")
}
