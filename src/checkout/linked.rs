//! Lends a linked work tree the main one's Python environment.
//!
//! A fresh work tree has none, and an activated one would import the main work tree's code through
//! its editable install, so that the wrong code passes.

use std::ffi::OsString;

use anyhow::{Context, Result};

use super::{Move, python};
use crate::model::Deadline;
use crate::plan::Project;
use crate::state;
use crate::sys::fs::{self, digest, path_bytes};
use crate::sys::lock::{self, Lock};

pub struct Loan {
    pub env: Vec<(OsString, OsString)>,
    _lock: Lock,
}

/// `None` where there is nothing to lend, or no need to.
pub fn lend(project: &Project, deadline: Deadline) -> Result<Option<Loan>> {
    let root = &project.root;
    let Some(main) = project.git.as_ref().and_then(|git| git.main_root()) else { return Ok(None) };
    let environment_in = |dir: &std::path::Path| {
        [".venv", "venv"]
            .map(|name| dir.join(name))
            .into_iter()
            .find(|dir| python::is_environment(dir))
    };
    if main == root || environment_in(root).is_some() {
        return Ok(None);
    }
    let Some(environment) = environment_in(main).or_else(|| python::active(root)) else {
        return Ok(None);
    };
    let name = &digest([path_bytes(root), b"linked"])[..12];
    let lock = lock::acquire(&state::lock_path([name]), deadline)
        .context("another editgate is still running this work tree's gates")?;
    let copy = fs::resolve(&state::area("checkouts")).join(name);
    let mut env = Vec::new();
    python::activate_mirror(&Move { from: main, to: root }, &environment, &copy, &mut env)?;
    Ok(Some(Loan { env, _lock: lock }))
}
