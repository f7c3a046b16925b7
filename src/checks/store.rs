//! The verdicts of checks, failures included, by the bytes that they are about. Every work tree of
//! a repository, every hook and every command shares them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::outcome::{Flakiness, Outcome};
use crate::base::model::{Deadline, Moment};
use crate::base::state;
use crate::base::sys::fs::{self, digest, path_bytes};
use crate::git::tree::{Files, Fingerprint, Snapshot, Stamps};
use crate::project::Project;

/// The content that checks are about to run on.
pub struct TreeState {
    pub snapshot: Snapshot,
    pub files: Files,
    pub fingerprint: Fingerprint,
    root: PathBuf,
    /// Read just before the first check starts.
    stamps: OnceLock<(Stamps, String)>,
}

impl TreeState {
    pub fn of(root: &Path, snapshot: Snapshot, deadline: Deadline) -> Result<Self> {
        let files = snapshot.files(root, deadline)?;
        let fingerprint = snapshot.fingerprint(&files);
        Ok(Self { snapshot, files, fingerprint, root: root.to_owned(), stamps: OnceLock::new() })
    }

    pub fn take(project: &Project, deadline: Deadline) -> Result<Self> {
        Self::of(&project.root, Snapshot::take(project, deadline)?, deadline)
    }

    /// Equal at two moments only if no file was written to between them.
    pub(super) fn write_times(&self) -> &str {
        let read = || {
            let stamps = Stamps::of(&self.root, &self.files);
            let write_times = stamps.digest();
            (stamps, write_times)
        };
        &self.stamps.get_or_init(read).1
    }

    /// `None` if nothing has asked for the write_times, and so no check has run.
    pub(super) fn stamps(&self) -> Option<&Stamps> {
        self.stamps.get().map(|(stamps, _)| stamps)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredVerdict {
    pub outcome: Outcome,
    pub flakiness: Option<Flakiness>,
    /// The work tree that it ran in.
    pub root: PathBuf,
    pub began: Moment,
    pub ended: Moment,
    pub elapsed: Duration,
    /// How often the check has run on this tree.
    pub runs: u32,
    /// It ran apart from any Stop or command, and none has reported it yet.
    pub is_unclaimed: bool,
    /// The tree's write_times as it began, until the tree is known to have stayed untouched.
    pub provisional: Option<String>,
}

impl StoredVerdict {
    /// For a run that ends now.
    pub fn new(outcome: Outcome, root: &Path, began: Moment) -> Self {
        Self {
            outcome,
            flakiness: None,
            root: root.to_owned(),
            began,
            ended: Moment::now(),
            elapsed: began.elapsed(),
            runs: 1,
            is_unclaimed: false,
            provisional: None,
        }
    }

    /// Takes account of the verdict that the same tree had before.
    pub fn after(mut self, earlier: Option<&Self>) -> Self {
        let Some(earlier) = earlier.filter(|it| !matches!(it.outcome, Outcome::Passed { .. }))
        else {
            return self;
        };
        self.runs += earlier.runs;
        // A test that needs an earlier one fails whenever it runs alone, and is not flaky.
        let whole = earlier.outcome.failure().filter(|it| it.part.is_none() || earlier.runs > 1);
        if let (Outcome::Passed { .. }, Some(failure)) = (&self.outcome, whole) {
            let tests = failure.results.failed.clone();
            self.flakiness.get_or_insert(Flakiness { tests, ran_beside_others: false });
        }
        self
    }
}

/// The place of one check's verdict on one tree.
pub struct Slot(PathBuf);

impl Slot {
    pub fn of(home: &Project, check: &Check, tree: &Fingerprint) -> Self {
        let parts = [path_bytes(home.identity()), check.id.0.as_bytes(), check.inputs.as_bytes()];
        Self(state::area("verdicts").join(digest(parts.into_iter().chain([tree.as_ref()]))))
    }

    /// For a command that was tried in a checkout of that tree, which is no verdict on the check.
    pub fn for_trial(&self, command: &str) -> Self {
        Self(self.0.with_extension(&digest([command])[..12]))
    }

    pub fn lock_path(&self) -> PathBuf {
        state::lock_path([path_bytes(&self.0)])
    }

    /// A provisional verdict holds only for `tree`, and only if that has the same write_times.
    pub fn get(&self, tree: Option<&TreeState>) -> Option<StoredVerdict> {
        state::load(&self.0).filter(|verdict: &StoredVerdict| {
            verdict
                .provisional
                .as_deref()
                .is_none_or(|write_times| tree.map(TreeState::write_times) == Some(write_times))
        })
    }

    pub fn put(&self, verdict: &StoredVerdict) {
        let bytes = serde_json::to_vec(verdict).unwrap_or_default();
        match fs::write_transient(&self.0, &bytes) {
            Ok(()) => state::prune::after_writing(bytes.len().max(4096)),
            // An older pass must not stand in for this verdict.
            Err(_) => self.clear(),
        }
    }

    pub fn clear(&self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
