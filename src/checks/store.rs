//! The verdicts of checks, failures included, by the files and packages that they depend on. Every
//! work tree of a repository, every hook and every command shares them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::context::{RunContext, Trigger};
use super::given;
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
    /// Each file's time of change, read just before the first check starts, and a digest of those
    /// times.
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

    /// The relative paths whose content differs in a later state of the tree.
    pub(super) fn changed_in(&self, later: &Self) -> BTreeSet<PathBuf> {
        let all = self.files.keys().chain(later.files.keys());
        let all = all.filter(|_| self.fingerprint != later.fingerprint);
        all.filter(|it| self.files.get(*it) != later.files.get(*it)).cloned().collect()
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

    /// `None` if `write_times` was never called, which means that no check has run.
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
    /// The digest of the packages that it ran with.
    pub packages: String,
    /// Filled in when it is first stored.
    pub variables: Option<UsedVariables>,
    /// How often the check has run on these files.
    pub runs: u32,
    /// It ran in the background or in the agent's shell, and no Stop or command has reported it yet.
    pub is_unclaimed: bool,
    /// The tree's `write_times` when the run began. It is cleared once the tree is known to have stayed
    /// untouched.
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
            packages: String::new(),
            variables: None,
            runs: 1,
            is_unclaimed: false,
            provisional: None,
        }
    }

    /// Takes account of the verdict that the same files had before. `may_be_repaired` says that
    /// something else may have changed since, which would explain a pass.
    pub fn after(mut self, earlier: Option<&Self>, may_be_repaired: bool) -> Self {
        let Some(earlier) = earlier.filter(|it| !matches!(it.outcome, Outcome::Passed { .. }))
        else {
            return self;
        };
        self.runs += earlier.runs;
        // A test that needs an earlier one fails whenever it runs alone, and is not flaky.
        let whole = earlier.outcome.failure().filter(|it| !it.ran_alone() && !may_be_repaired);
        if let (Outcome::Passed { .. }, Some(failure)) = (&self.outcome, whole) {
            let tests = failure.results.failed.clone();
            self.flakiness.get_or_insert(Flakiness { tests, ran_beside_others: false });
        }
        self
    }
}

/// The environment variables that a verdict was reached with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsedVariables {
    digest: String,
    /// A hook has the client's variables. A command has whatever was typed before it.
    is_from_hook: bool,
}

impl UsedVariables {
    fn of(trigger: Trigger, digest: String) -> Self {
        Self { digest, is_from_hook: !matches!(trigger, Trigger::Check | Trigger::Push) }
    }

    /// A push comes from any terminal or editor, through a git that adds variables of its own. It
    /// may therefore rely on what passed with the client's.
    fn may_stand_for(&self, wanted: &Self, trigger: Trigger) -> bool {
        self.digest == wanted.digest || self.is_from_hook && trigger == Trigger::Push
    }
}

/// The place of one check's verdict on one tree.
#[derive(Clone)]
pub struct Slot {
    path: PathBuf,
    /// The digest of the packages that are installed now.
    packages: String,
    variables: UsedVariables,
    trigger: Trigger,
}

impl Slot {
    pub fn of(context: &RunContext, check: &Check, tree: &TreeState) -> Self {
        let part = check.fingerprint(&context.project.root, &tree.snapshot, &tree.files);
        Self::at(context, check, part.as_ref().unwrap_or(&tree.fingerprint))
    }

    /// For a tree other than the present one.
    pub fn of_listing(
        context: &RunContext,
        check: &Check,
        snapshot: &Snapshot,
        files: &Files,
    ) -> Self {
        let part = check.fingerprint(&context.project.root, snapshot, files);
        Self::at(context, check, &part.unwrap_or_else(|| snapshot.fingerprint(files)))
    }

    fn at(context: &RunContext, check: &Check, files: &Fingerprint) -> Self {
        let lines = digest(given::lines(check));
        let parts = [
            path_bytes(context.home.identity()),
            check.id.0.as_bytes(),
            check.inputs.as_bytes(),
            lines.as_bytes(),
            files.as_ref(),
        ];
        let (packages, trigger) = (context.packages(check), context.trigger);
        Self {
            path: state::area("verdicts").join(digest(parts)),
            packages: packages.digest.clone(),
            variables: UsedVariables::of(trigger, context.variables().to_owned()),
            trigger,
        }
    }

    /// The place for the result of some of the check's tests on that tree, which is no verdict on the
    /// whole check.
    pub fn for_trial(&self, command: &str) -> Self {
        Self { path: self.path.with_extension(&digest([command])[..12]), ..self.clone() }
    }

    /// The same wherever a run would give the same verdict.
    pub fn key(&self) -> String {
        digest([path_bytes(&self.path), self.packages.as_bytes(), self.variables.digest.as_bytes()])
    }

    /// The work tree of a verdict that is still provisional.
    pub fn provisional_in(&self) -> Option<PathBuf> {
        let verdict = self.load()?;
        verdict.provisional.map(|_| verdict.root)
    }

    pub fn lock_path(&self) -> PathBuf {
        state::lock_path([path_bytes(&self.path)])
    }

    /// A provisional verdict holds only for `tree`, and only if no file of that was written to since.
    pub fn get(&self, tree: Option<&TreeState>) -> Option<StoredVerdict> {
        self.load().filter(|verdict| {
            let is_untouched = |times: &str| tree.map(TreeState::write_times) == Some(times);
            verdict.packages == self.packages
                && verdict.provisional.as_deref().is_none_or(is_untouched)
        })
    }

    /// The verdict, if it was reached in this work tree before the packages changed.
    pub fn get_from_before(&self, root: &Path, packages_changed: Moment) -> Option<StoredVerdict> {
        self.load().filter(|verdict| {
            verdict.root == root
                && verdict.ended < packages_changed
                && verdict.provisional.is_none()
        })
    }

    fn load(&self) -> Option<StoredVerdict> {
        let verdict: StoredVerdict = state::load(&self.path)?;
        verdict.variables.as_ref()?.may_stand_for(&self.variables, self.trigger).then_some(verdict)
    }

    pub fn put(&self, verdict: &StoredVerdict) {
        let mut verdict = StoredVerdict { packages: self.packages.clone(), ..verdict.clone() };
        verdict.variables.get_or_insert_with(|| self.variables.clone());
        let bytes = serde_json::to_vec(&verdict).unwrap_or_default();
        match fs::write_transient(&self.path, &bytes) {
            Ok(()) => state::prune::after_writing(bytes.len().max(4096)),
            // An older pass must not stand in for this verdict.
            Err(_) => self.clear(),
        }
    }

    pub fn clear(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
