//! What is known about each gate from its earlier runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::Moment;
use crate::config::Gate;
use crate::sys::fs::{digest, path_bytes, relative, write_private};

/// The latest run of a gate in a work tree, if it failed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Red {
    pub key: String,
    pub name: String,
    /// The folder of the configuration that declares it, relative to the work tree.
    pub home: String,
    pub at: Moment,
    pub failed: BTreeSet<String>,
    /// Runs just the failing tests, in the way that the gate runs them.
    pub rerun: Option<String>,
    /// The tree on which only those were run, and failed again.
    pub tried_in_part: Option<String>,
}

/// Names a gate by what it runs and where, alike in every checkout of the repository.
pub fn key(gate: &Gate, root: &Path) -> String {
    digest([&gate.name, &gate.run, &relative(&gate.dir, root)])
}

fn red_dir(root: &Path) -> PathBuf {
    super::area("red").join(digest([path_bytes(root)]))
}

/// The gates of a work tree whose latest run failed.
pub fn red(root: &Path) -> Vec<Red> {
    let entries = red_dir(root).read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| super::load(&entry.path())).collect()
}

pub fn mark_red(root: &Path, red: &Red) {
    let _ = super::save(&red_dir(root).join(&red.key), red);
}

pub fn clear_red(root: &Path, key: &str) {
    let _ = std::fs::remove_file(red_dir(root).join(key));
}

/// That a gate passed on one exact tree.
pub struct Pass(String);

impl Pass {
    pub fn of(repository: &Path, key: &str, tree: &str) -> Self {
        Self(digest([path_bytes(repository), key.as_bytes(), tree.as_bytes()]))
    }

    fn path(&self) -> PathBuf {
        super::area("passes").join(&self.0)
    }

    pub fn is_remembered(&self) -> bool {
        std::fs::read(self.path()).is_ok_and(|bytes| bytes == self.0.as_bytes())
    }

    pub fn remember(&self) {
        let _ = write_private(&self.path(), self.0.as_bytes());
    }

    pub fn forget(&self) {
        let _ = std::fs::remove_file(self.path());
    }
}
