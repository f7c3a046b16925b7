//! What a report holds, whatever its format.

use std::path::Path;

use crate::base::model::text::one_line;
use crate::base::sys::fs;
use crate::checks::runners::run::{TestFailure, TestRun, tally, tidy};
use crate::checks::runners::{frames, lines};

/// A larger report is left unread, and the console is used in its place.
const LARGEST: u64 = 32 << 20;

#[derive(Default)]
pub struct TestReport {
    /// None for the files that the gate names in `report`.
    pub runner: Option<String>,
    /// In place of the totals, if there were too many failures to keep.
    pub counts: Option<String>,
    pub passed: usize,
    pub failures: Vec<ReportedTest>,
    pub skipped: Vec<String>,
}

#[derive(Clone, Default)]
pub struct ReportedTest {
    pub id: String,
    /// Its file or class.
    pub file: String,
    /// Empty if the file failed as a whole.
    pub name: String,
    pub message: String,
    pub trace: String,
    pub printed: String,
}

pub fn text_of(path: &Path) -> Option<String> {
    let bytes = fs::read_bounded(path, LARGEST);
    let bytes = bytes.inspect_err(|error| tracing::debug!(?path, %error, "report left unread"));
    Some(fs::decode(&bytes.ok()?))
}

impl TestReport {
    pub fn is_empty(&self) -> bool {
        self.passed + self.failures.len() + self.skipped.len() == 0
    }

    pub fn run(&self, explain: impl Fn(&ReportedTest) -> TestFailure) -> TestRun {
        let counted = || tally(self.failures.len(), self.passed, self.skipped.len());
        TestRun {
            counts: self.counts.clone().unwrap_or_else(counted),
            failures: self.failures.iter().map(|test| explain(&test.displayed())).collect(),
            skipped: self.skipped.clone(),
            ..TestRun::default()
        }
    }
}

impl ReportedTest {
    /// With no colour or control characters, as lines from the console are.
    fn displayed(&self) -> Self {
        let [message, trace, printed] = [&self.message, &self.trace, &self.printed]
            .map(|text| lines::as_displayed(text).trim_end().to_owned());
        let (file, name) = (self.file.clone(), self.name.clone());
        Self { id: one_line(&self.id), file, name, message, trace, printed }
    }

    /// For a runner of any language.
    pub fn explained(&self) -> TestFailure {
        let letters = |text: &str| text.replace(char::is_whitespace, "");
        let is_repeated = letters(&self.trace).contains(&letters(&self.message));
        let message = self.message.lines().filter(|_| !is_repeated);
        let trace = self.trace.lines().filter(|line| !frames::is_jvm_library(line));
        let mut failure = TestFailure {
            id: self.id.clone(),
            is_test: !self.name.is_empty(),
            file: self.file.clone(),
            name: self.name.clone(),
            detail: frames::javascript(&message.chain(trace).collect::<Vec<_>>()),
            printed: tidy(&self.printed.lines().collect::<Vec<_>>()),
            ..TestFailure::default()
        };
        // A test that is a whole program has only its output to show.
        if self.trace.is_empty() {
            failure.detail.append(&mut failure.printed);
        }
        failure.cause = frames::likely_cause(&failure.detail);
        failure
    }
}
