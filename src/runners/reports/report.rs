//! What a report holds, whatever its format. The scripts in `scripts` write these types as JSON.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::model::text::one_line;
use crate::runners::run::{TestFailure, TestRun, tally, tidy};
use crate::runners::{frames, lines};
use crate::sys::fs;

/// A larger report is left unread, and the console is used in its place.
const LARGEST: u64 = 32 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TestReport {
    /// None for the files that the gate names in `report`.
    pub runner: Option<String>,
    /// Where the runner ran. JUnit does not say.
    pub dir: Option<PathBuf>,
    /// The totals in the runner's own words, if it has any.
    pub counts: Option<String>,
    pub passed: usize,
    pub failures: Vec<ReportedTest>,
    pub skipped: Vec<String>,
    /// Every test ran, and nothing but `failures` made the runner fail.
    pub is_whole: bool,
    pub found_no_tests: bool,
    /// The words that run the package script which started the runner, in `dir`.
    pub script: Vec<String>,
    /// What pytest found in `PYTEST_ADDOPTS`.
    pub pytest_options: Option<String>,
    /// Then it tells nothing of tests that went unrun.
    pub is_junit: bool,
    /// In place of `failures`: the runner's own text, before any pipe or prefix.
    pub transcript: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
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
    pub fn of(runner: &str) -> Self {
        Self { runner: Some(runner.to_owned()), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.passed + self.failures.len() + self.skipped.len() + self.transcript.len() == 0
    }

    pub fn run(&self, explain: impl Fn(&ReportedTest) -> TestFailure) -> TestRun {
        let counted = || tally(self.failures.len(), self.passed, self.skipped.len());
        TestRun {
            counts: self.counts.clone().unwrap_or_else(counted),
            failures: self.failures.iter().map(|test| explain(&test.displayed())).collect(),
            skipped: self.skipped.clone(),
            accounted_for: self.is_whole,
            found_no_tests: self.found_no_tests,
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

    pub fn unexplained(&self) -> TestFailure {
        TestFailure {
            id: self.id.clone(),
            is_test: !self.name.is_empty(),
            file: self.file.clone(),
            name: self.name.clone(),
            printed: tidy(&self.printed.lines().collect::<Vec<_>>()),
            ..TestFailure::default()
        }
    }

    /// For a runner of any language.
    pub fn explained(&self) -> TestFailure {
        let letters = |text: &str| text.replace(char::is_whitespace, "");
        let is_repeated = letters(&self.trace).contains(&letters(&self.message));
        let message = self.message.lines().filter(|_| !is_repeated);
        let trace = self.trace.lines().filter(|line| !frames::is_jvm_library(line));
        let mut failure = self.unexplained();
        failure.detail = frames::javascript(&message.chain(trace).collect::<Vec<_>>());
        // A test that is a whole program has only its output to show.
        if self.trace.is_empty() {
            failure.detail.append(&mut failure.printed);
        }
        failure.cause = frames::likely_cause(&failure.detail);
        failure
    }
}
