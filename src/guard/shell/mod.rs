//! Reads a shell command without running it.

use std::path::{Path, PathBuf};

use crate::model::ShellCall;

/// Which files a command may have written as the agent's own work.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Reach {
    /// False if it only reads, waits, or has git bring in content (pull, switch, stash, merge).
    pub authors: bool,
    /// The absolute paths that it names as files to write: redirections, `sed -i`, `tee`, and the
    /// operands of programs that are not known to only read. Globs are expanded.
    pub named: Vec<PathBuf>,
}

/// Called after the command has run in `cwd`.
pub fn reach(_: &ShellCall, _cwd: &Path) -> Reach {
    Reach { authors: true, named: Vec::new() }
}
