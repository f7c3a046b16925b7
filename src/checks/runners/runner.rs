//! What editgate knows of a test runner. Most are data: a `[[runner]]` in an ecosystem's file.

use std::sync::LazyLock;

use serde::Deserialize;

use super::console::Console;
use super::frames;
use super::layout::{ConsoleLayout, LazyPattern};
use super::reports::report::ReportedTest;
use super::rerun_form::RerunForm;
use super::run::{TestFailure, TestRun};
use super::selection::Wanted;
use crate::base::shell::TypedWord;
use crate::project::catalog::ecosystems;

pub static DESCRIBED: LazyLock<Vec<Runner>> =
    LazyLock::new(|| ecosystems::sections("runner").map(|section| section.parse()).collect());

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runner {
    pub name: String,
    /// Programs that may start it without naming it.
    behind: Vec<String>,
    /// Globs for the JUnit XML that it writes unasked.
    pub reports: Vec<String>,
    /// Its first group that matches is the part of a reported name that selects the test. If none
    /// does, the whole class is selected.
    reported_name: Option<LazyPattern>,
    /// Lines that say nothing, such as the frames of its own library.
    noise: Option<LazyPattern>,
    /// Its option to stop at the first failure.
    first_failure: Option<String>,
    console: Option<ConsoleLayout>,
    /// The ways to start it. The first that fits is used.
    rerun: Vec<RerunForm>,
    #[serde(skip)]
    code: Option<RunnerCode>,
}

/// For a runner that data cannot describe. Its fields answer the methods of the same names.
pub struct RunnerCode {
    pub name: &'static str,
    pub read: fn(&mut Console) -> TestRun,
    pub starts: fn(&str, &[&str]) -> Option<usize>,
    pub partial_flags: &'static [&'static str],
    pub first_failure: Option<&'static str>,
    pub select: fn(&Wanted) -> Option<Vec<TypedWord>>,
}

impl Runner {
    pub fn in_code(code: RunnerCode) -> Self {
        Self { name: code.name.to_owned(), code: Some(code), ..Self::default() }
    }

    /// The programs that may start it, separated by spaces.
    pub fn programs(&self) -> String {
        let own = self.rerun.iter().flat_map(RerunForm::programs);
        own.chain(self.behind.iter().map(String::as_str)).collect::<Vec<_>>().join(" ")
    }

    fn is_noise(&self, line: &str) -> bool {
        self.noise.as_ref().is_some_and(|noise| noise.is_match(line))
    }

    /// Takes its own lines from the output. The run is empty if there are none.
    pub fn read(&self, console: &mut Console) -> TestRun {
        if let Some(code) = &self.code {
            return (code.read)(console);
        }
        let is_noise = |line: &str| self.is_noise(line);
        let run = self.console.as_ref().map(|it| it.read(console, is_noise)).unwrap_or_default();
        if console.is_expected || !run.failures.is_empty() {
            console.take_each(is_noise);
        }
        run
    }

    /// A failed test from one of its reports.
    pub fn explain(&self, test: &ReportedTest) -> TestFailure {
        let mut failure = test.explained();
        failure.detail.retain(|line| !self.is_noise(line));
        failure.cause = frames::likely_cause(&failure.detail);
        if let Some(pattern) = &self.reported_name {
            let found = pattern.captures(&test.name);
            let part = found.and_then(|found| found.iter().skip(1).flatten().next());
            failure.name = part.map_or("", |part| part.as_str()).to_owned();
        }
        failure
    }

    /// If this program with these words is the runner: how many of the words are its subcommand.
    pub fn starts(&self, program: &str, words: &[&str]) -> Option<usize> {
        match &self.code {
            Some(code) => (code.starts)(program, words),
            None => self.rerun.iter().find_map(|form| form.starts(program, words)),
        }
    }

    /// All its arguments for a run of only what is wanted. `console` is the failed run's output.
    pub fn select(&self, wanted: &Wanted, console: &str) -> Option<Vec<TypedWord>> {
        match &self.code {
            Some(code) => (code.select)(wanted),
            None => self.rerun.iter().find(|form| form.fits(wanted))?.select(wanted, console),
        }
    }

    /// Flags that leave tests unrun, perhaps without a sign in the output.
    pub fn partial_flags(&self) -> &[&str] {
        self.code.as_ref().map_or(&[], |code| code.partial_flags)
    }

    pub fn first_failure(&self) -> Option<&str> {
        self.code.as_ref().map_or(self.first_failure.as_deref(), |code| code.first_failure)
    }

    /// The program for a rerun, if the one that the gate starts cannot select tests.
    pub fn stand_in(&self, command: &str) -> Option<&str> {
        self.rerun.iter().find(|form| form.programs().any(|it| it == command))?.stand_in.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_runner_parses_and_its_patterns_compile() {
        assert!(DESCRIBED.len() > 15);
        for runner in &*DESCRIBED {
            let own = [&runner.noise, &runner.reported_name].into_iter().flatten();
            let of_console = runner.console.iter().flat_map(ConsoleLayout::patterns);
            let of_reruns = runner.rerun.iter().flat_map(|form| &form.task);
            for pattern in own.chain(of_console).chain(of_reruns) {
                assert!(!pattern.as_str().is_empty(), "{}", runner.name);
            }
        }
    }
}
