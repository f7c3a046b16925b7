//! The repositories in which a user-wide install may work. These records are never pruned.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::sys::fs::{self, digest, path_bytes};
use crate::base::sys::git;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    /// The work tree in which trust was given.
    root: String,
}

/// Whether the work tree at `root` is trusted. `identity` is its project's.
pub fn covers(root: &Path, identity: &Path) -> bool {
    let record: Option<Record> = super::load(&record_path(super::dir(), identity));
    record.is_some_and(|record| {
        record.version == VERSION
            && (record.root == root.to_string_lossy() || is_work_tree_of(root, identity))
    })
}

/// Any folder can claim a repository with a `.git` file, so the repository must name it back.
fn is_work_tree_of(root: &Path, git_dir: &Path) -> bool {
    let dot_git = root.join(".git");
    dot_git == git_dir || git::linked_dot_gits(git_dir).any(|linked| linked == dot_git)
}

pub fn grant(state_dir: &Path, root: &Path, identity: &Path) -> io::Result<()> {
    let record = Record { version: VERSION, root: root.to_string_lossy().into_owned() };
    fs::write_private(&record_path(state_dir, identity), &serde_json::to_vec(&record)?)
}

pub fn revoke(identity: &Path) -> io::Result<()> {
    match std::fs::remove_file(record_path(super::dir(), identity)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// True once for each repository, however many hooks ask at once.
pub fn first_refusal(identity: &Path) -> bool {
    let mark = super::area("untrusted").join(digest([path_bytes(identity)]));
    let made = fs::open_private(&mark, OpenOptions::new().write(true).create_new(true));
    !made.is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

fn record_path(state_dir: &Path, identity: &Path) -> PathBuf {
    state_dir.join("trust").join(digest([path_bytes(identity)]))
}
