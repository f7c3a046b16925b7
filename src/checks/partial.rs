//! What is known about running some of a gate's tests without the others. A test that needs an
//! earlier one fails whenever it runs alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::Check;
use super::outcome::Outcome;
use super::runners::TestHistory;
use crate::base::state;
use crate::base::sys::fs::{digest, path_bytes};
use crate::project::Project;

/// The file of each test, by the test's name.
pub type Tests = BTreeMap<String, String>;

/// One for each gate of a repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartialRuns {
    /// Tests that failed without the others, on a tree on which the whole gate passed.
    pub never_alone: Tests,
    /// Tests that have blocked once by failing without the others. They do not block in that way again
    /// until they have also failed in the whole gate.
    pub unconfirmed: BTreeSet<String>,
}

impl PartialRuns {
    pub fn of(home: &Project, check: &Check) -> Self {
        state::load(&record(home, check)).unwrap_or_default()
    }

    /// Writes even if nothing has changed, so that a record in use is never pruned.
    pub fn save(&self, home: &Project, check: &Check) {
        if *self != Self::default() || record(home, check).exists() {
            let _ = state::save(&record(home, check), self);
        }
    }

    pub fn forbids_any(&self, tests: &BTreeSet<String>) -> bool {
        tests.iter().any(|test| self.never_alone.contains_key(test))
    }

    /// Whether this test's failure in a partial run may block.
    pub fn trusts(&self, test: &str) -> bool {
        !self.unconfirmed.contains(test) && !self.never_alone.contains_key(test)
    }

    /// Compares the whole gate's outcome with the tests that failed without the others on the same
    /// tree.
    pub fn learn(&mut self, mut failed_alone: Tests, whole: &Outcome) {
        match whole {
            Outcome::Passed { .. } => self.never_alone.append(&mut failed_alone),
            Outcome::Failed(failure) => {
                let failed = &failure.results.failed;
                self.unconfirmed.retain(|test| !failed.contains(test));
                failed_alone.retain(|test, _| failure.results.complete && !failed.contains(test));
                self.never_alone.append(&mut failed_alone);
            }
            _ => {}
        }
    }
}

pub fn history(home: &Project, check: &Check) -> TestHistory {
    state::load(&record(home, check).with_extension("history")).unwrap_or_default()
}

pub fn add_to_history(home: &Project, check: &Check, change: impl FnOnce(&mut TestHistory)) {
    let _ = state::update(&record(home, check).with_extension("history"), change);
}

fn record(home: &Project, check: &Check) -> PathBuf {
    state::area("partial-runs").join(digest([path_bytes(home.identity()), check.id.0.as_bytes()]))
}
