//! The results of a run, before they are put into words for anyone.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Files and gates are in plan order, whatever finished first.
#[derive(Debug, Default)]
pub struct Report {
    /// The work tree. Paths in the report are absolute, and are shown relative to this.
    pub root: PathBuf,
    pub files: Vec<FileReport>,
    pub gates: Vec<GateReport>,
    /// What went unchecked and belongs to no one file.
    pub troubles: Vec<Trouble>,
}

/// The verdict of a command, in rising order of precedence: a failure outranks a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Good,
    Unchecked,
    Failed,
}

impl Report {
    /// The first trouble of each topic.
    pub fn all_troubles(&self) -> impl Iterator<Item = &Trouble> {
        let mut topics = BTreeSet::new();
        let all = self.troubles.iter().chain(self.files.iter().flat_map(|file| &file.troubles));
        all.filter(move |trouble| topics.insert(&trouble.topic))
    }

    pub fn status(&self) -> Status {
        let files = self.files.iter().map(FileReport::status);
        let gates = self.gates.iter().map(|gate| gate.outcome.status());
        let rest = self.troubles.first().map(|_| Status::Unchecked);
        files.chain(gates).chain(rest).max().unwrap_or(Status::Good)
    }
}

#[derive(Debug, Default)]
pub struct FileReport {
    pub path: PathBuf,
    /// The text that the findings are about; `None` if no tool saw the file.
    pub text: Option<String>,
    /// Someone saved the file while the tools ran, so all of this is about an older text.
    pub outdated: bool,
    /// A linter or checker took longer than `[edit] wait`, and has not had its say.
    pub late: bool,
    pub fix: Option<Fix>,
    pub findings: Vec<Finding>,
    pub troubles: Vec<Trouble>,
    /// Time spent, by tool.
    pub timings: Vec<(String, Duration)>,
}

impl FileReport {
    pub fn status(&self) -> Status {
        if !self.findings.is_empty() || self.fix.as_ref().is_some_and(|fix| !fix.written) {
            Status::Failed
        } else if self.troubles.is_empty() {
            Status::Good
        } else {
            Status::Unchecked
        }
    }
}

/// What the fixers changed, or would change.
#[derive(Debug)]
pub struct Fix {
    pub tools: Vec<String>,
    pub before: String,
    pub after: String,
    pub written: bool,
}

/// Something wrong with the code. `line` and `column` count from 1; 0 means not given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub tool: String,
    pub path: PathBuf,
    pub line: usize,
    pub column: usize,
    pub rule: String,
    pub message: String,
}

/// Something that kept a check from being made, in one sentence that includes the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// Troubles with the same topic are told once in a conversation.
    pub topic: String,
    pub message: String,
    /// Whether the agent should hear it too, rather than only the person.
    pub concerns_agent: bool,
}

impl Trouble {
    pub fn new(topic: impl Into<String>, message: impl Into<String>) -> Self {
        Self { topic: topic.into(), message: message.into(), concerns_agent: false }
    }

    /// A trouble that leaves everything unchecked, and so blocks Stop.
    pub fn serious(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { topic: message.clone(), message, concerns_agent: true }
    }
}

#[derive(Debug)]
pub struct GateReport {
    /// Names the gate in stored state.
    pub key: String,
    pub name: String,
    pub command: String,
    pub dir: PathBuf,
    pub elapsed: Duration,
    pub outcome: GateOutcome,
}

#[derive(Debug)]
pub enum GateOutcome {
    Passed,
    /// Not run, because this exact tree has passed before.
    Remembered,
    /// The runner found no tests, in a project that has not lost any.
    NoTests,
    /// Every failure was known before the turn, and the configuration allows those.
    OnlyKnownFailures(GateFailure),
    Failed(GateFailure),
    TimedOut {
        limit: Duration,
        failure: GateFailure,
    },
    NotRun {
        cause: String,
    },
}

impl GateOutcome {
    /// For the log and for JSON.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Remembered => "remembered",
            Self::NoTests => "no-tests",
            Self::OnlyKnownFailures(_) => "known-failures",
            Self::Failed(_) => "failed",
            Self::TimedOut { .. } => "timed-out",
            Self::NotRun { .. } => "not-run",
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Passed | Self::Remembered | Self::NoTests | Self::OnlyKnownFailures(_) => {
                Status::Good
            }
            Self::Failed(_) => Status::Failed,
            Self::TimedOut { .. } | Self::NotRun { .. } => Status::Unchecked,
        }
    }
}

#[derive(Debug)]
pub struct GateFailure {
    /// Such as `exit 1`.
    pub exit: String,
    /// Both streams, without colour codes or secrets. Very long output lacks its middle.
    pub output: String,
    pub log: Option<PathBuf>,
    /// The failing tests that also failed before the turn.
    pub known: BTreeSet<String>,
    /// Set when only the tests that failed last time were run, to the command that did so.
    pub partial_command: Option<String>,
}
