//! The results of a run, before they are put into words for anyone.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Names a gate or a project checker by what it runs and where, alike in every checkout.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CheckId(pub String);

/// The verdict of a command, in rising order of precedence: a failure outranks a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Good,
    Unchecked,
    Failed,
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
    pub problems: Vec<Problem>,
    /// Time spent, by tool.
    pub timings: Vec<(String, Duration)>,
}

impl FileReport {
    pub fn status(&self) -> Status {
        if !self.findings.is_empty() || self.fix.as_ref().is_some_and(|fix| !fix.written) {
            Status::Failed
        } else if self.problems.iter().all(|problem| problem.kind == ProblemKind::Advice) {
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
    /// Each of them only lays out, so any punctuation that changed is layout too.
    pub is_by_formatters: bool,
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

/// Something amiss with the checking itself, in one sentence that includes the remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Problems with the same topic are told as one.
    pub topic: String,
    pub message: String,
    pub kind: ProblemKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProblemKind {
    /// The person hears it once in a conversation.
    Advice,
    /// Something went unchecked. The person hears it at every Stop that has it.
    Gap,
    /// Nothing could be checked, so the agent hears it too, and Stop blocks.
    Blocking,
}

impl Problem {
    /// A gap.
    pub fn new(topic: impl Into<String>, message: impl Into<String>) -> Self {
        Self { topic: topic.into(), message: message.into(), kind: ProblemKind::Gap }
    }

    pub fn advice(topic: impl Into<String>, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Advice, ..Self::new(topic, message) }
    }

    pub fn blocking(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind: ProblemKind::Blocking, ..Self::new(&message, &message) }
    }
}
