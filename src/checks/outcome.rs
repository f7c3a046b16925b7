//! How a run of a check ended, and what that means for the changes that are being checked.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check::Check;
use super::given;
use super::runners::Results;
use crate::base::model::{CheckId, Finding, Problem, Status};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// With what ran and what was skipped, if the runner said so.
    Passed {
        summary: Option<String>,
    },
    Failed(Box<Failure>),
    TimedOut {
        limit: Duration,
        ending: String,
        log: Option<PathBuf>,
    },
    NotRun {
        cause: String,
    },
    /// A checker's findings, with relative paths. In a report, only the new ones are left.
    Found(Vec<Finding>),
    /// A checker is missing, broken or too slow.
    Broken(Problem),
    /// It gave way to another check's failure, or is still running. It stays owed.
    Unfinished,
    /// It waited for other processes' checks until too little time was left. It stays owed too.
    CrowdedOut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// Such as `exit 1`.
    pub exit: String,
    /// What the gate lacks on this machine or would change, and the command that mends it.
    pub need: Option<String>,
    pub results: Results,
    pub log: Option<PathBuf>,
    /// Set when only some of the gate's tests were run.
    pub part: Option<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    FailedLastTime,
    LikelyBroken,
    /// The whole gate, which was asked to stop at its first failure.
    UpToFirstFailure,
}

/// A gate that passed had just failed on the same tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flakiness {
    pub tests: BTreeSet<String>,
    /// It failed beside another gate, and passed alone.
    pub ran_beside_others: bool,
}

#[derive(Debug)]
pub struct CheckReport {
    pub id: CheckId,
    pub name: String,
    /// `None` for a project checker.
    pub command: Option<String>,
    pub dir: PathBuf,
    pub elapsed: Duration,
    pub outcome: Outcome,
    /// It did not run, since the same files and packages had a verdict already.
    pub is_remembered: bool,
    pub flakiness: Option<Flakiness>,
    /// The failing tests that also failed before the changes.
    pub known: BTreeSet<String>,
    /// The gate failed before the changes too, though no test can be named.
    pub failed_before: bool,
    /// Its failure does not count: the runner found no tests, or all of them are known and allowed.
    pub is_tolerated: bool,
    /// Why it may not have checked this tree's code, although it ran.
    pub gap: Option<Problem>,
    /// Why its failure or findings may not be the doing of the changes.
    pub doubt: Option<String>,
}

impl Outcome {
    /// For the log and for JSON.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Passed { .. } => "passed",
            Self::Failed(_) => "failed",
            Self::TimedOut { .. } => "timed-out",
            Self::NotRun { .. } | Self::Unfinished | Self::CrowdedOut => "not-run",
            Self::Found(new) if new.is_empty() => "clean",
            Self::Found(_) => "findings",
            Self::Broken(_) => "unchecked",
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

impl Failure {
    /// Whether the tests ran without those before them, which they may need.
    pub fn ran_alone(&self) -> bool {
        self.part.is_some_and(|part| part != Part::UpToFirstFailure)
    }
}

impl CheckReport {
    pub(super) fn of(check: &Check, outcome: Outcome) -> Self {
        Self {
            id: check.id.clone(),
            name: check.name.clone(),
            command: given::lines(check).into_iter().next(),
            dir: check.dir.clone(),
            elapsed: Duration::ZERO,
            outcome,
            is_remembered: false,
            flakiness: None,
            known: BTreeSet::new(),
            failed_before: false,
            is_tolerated: false,
            gap: check.gap.clone(),
            doubt: None,
        }
    }

    pub fn found_no_tests(&self) -> bool {
        self.is_tolerated && self.outcome.failure().is_some_and(|it| it.results.no_tests)
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.outcome, Outcome::Unfinished | Outcome::CrowdedOut)
    }

    pub fn is_crowded_out(&self) -> bool {
        matches!(self.outcome, Outcome::CrowdedOut)
    }

    /// Whether it keeps an agent at work. A checker that cannot run is only a gap.
    pub fn blocks(&self) -> bool {
        self.status() != Status::Good
            && !matches!(self.outcome, Outcome::Broken(_))
            && !self.is_unfinished()
    }

    pub fn status(&self) -> Status {
        match &self.outcome {
            Outcome::Passed { .. } => Status::Good,
            Outcome::Found(new) if new.is_empty() => Status::Good,
            Outcome::Failed(_) if self.is_tolerated => Status::Good,
            Outcome::Failed(_) | Outcome::Found(_) => Status::Failed,
            _ => Status::Unchecked,
        }
    }

    /// For the log and for JSON.
    pub fn word(&self) -> &'static str {
        match &self.outcome {
            _ if self.is_remembered && self.status() == Status::Good && !self.is_tolerated => {
                "remembered"
            }
            Outcome::Failed(_) if self.found_no_tests() => "no-tests",
            Outcome::Failed(_) if self.is_tolerated => "known-failures",
            outcome => outcome.word(),
        }
    }
}
