//! The person's pause of fixers and gates in one work tree.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::model::Moment;

pub fn begin(root: &Path, length: Duration) -> io::Result<()> {
    crate::base::state::save(&record(root), &Moment::now().plus(length))
}

pub fn end(root: &Path) -> io::Result<()> {
    match std::fs::remove_file(record(root)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// How much of the pause is left, if there is one.
pub fn remaining(root: &Path) -> Option<Duration> {
    crate::base::state::load(&record(root)).map(Moment::remaining).filter(|left| !left.is_zero())
}

fn record(root: &Path) -> PathBuf {
    crate::base::state::of_work_tree(root).join("paused")
}
