//! Reads a failed gate's output: which tests failed, why, and how to run only those.

use std::collections::BTreeSet;
use std::path::Path;

use super::text;

pub struct Digest {
    /// A name for each failing test that is the same from run to run.
    pub failed: BTreeSet<String>,
    /// The run reached its end, and `failed` accounts for every failure in it.
    pub complete: bool,
    /// The runner is the whole command, and says that it found no tests and deselected none.
    pub no_tests: bool,
    pub rerun: Option<Rerun>,
    output: String,
}

/// A shell line, for the gate's folder, that runs only failing tests.
pub struct Rerun {
    pub command: String,
    /// It runs them just as the gate does, so its failure proves that the gate fails.
    pub faithful: bool,
}

impl Digest {
    /// `output` is both streams of the shell line `command`, which ran in `dir`.
    pub fn of(_command: &str, _dir: &Path, output: &str) -> Self {
        let output = output.to_owned();
        Self { failed: BTreeSet::new(), complete: false, no_tests: false, rerun: None, output }
    }

    /// The counts, the first failure, the rest by cause, and the tail, in at most `limit` bytes.
    /// `known` are the tests that failed before the turn.
    pub fn render(&self, _known: &BTreeSet<String>, limit: usize) -> String {
        text::tail(&self.output, limit).to_owned()
    }
}
