//! Runners that are data: each `[[runner]]` of an ecosystem's file.

mod form;
mod layout;

use std::sync::LazyLock;

use serde::Deserialize;

use super::console::Console;
use super::frames;
use super::reports::report::ReportedTest;
use super::run::{TestFailure, TestRun};
use super::runner::Runner;
use super::selection::Wanted;
use crate::base::shell::TypedWord;
use crate::project::catalog::ecosystems;
use form::RerunForm;
use layout::{ConsoleLayout, LazyPattern};

pub static DESCRIBED: LazyLock<Vec<DescribedRunner>> =
    LazyLock::new(|| ecosystems::sections("runner").map(|section| section.parse()).collect());

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DescribedRunner {
    pub name: String,
    /// Programs that may start it without naming it.
    #[serde(default)]
    behind: Vec<String>,
    /// Globs for the JUnit XML that it writes unasked.
    #[serde(default)]
    pub reports: Vec<String>,
    /// Its first group that matches is the part of a reported name that selects the test. If none
    /// does, the whole class is selected.
    reported_name: Option<LazyPattern>,
    /// Lines that say nothing, such as the frames of its own library.
    noise: Option<LazyPattern>,
    console: Option<ConsoleLayout>,
    /// The ways to start it. The first that fits is used.
    #[serde(default)]
    rerun: Vec<RerunForm>,
}

impl DescribedRunner {
    /// The programs that may start it, separated by spaces.
    pub fn programs(&self) -> String {
        let own = self.rerun.iter().flat_map(RerunForm::programs);
        own.chain(self.behind.iter().map(String::as_str)).collect::<Vec<_>>().join(" ")
    }

    fn is_noise(&self, line: &str) -> bool {
        self.noise.as_ref().is_some_and(|noise| noise.is_match(line))
    }

    fn without_noise(&self, mut failure: TestFailure) -> TestFailure {
        failure.detail.retain(|line| !self.is_noise(line));
        TestFailure { cause: frames::likely_cause(&failure.detail), ..failure }
    }
}

impl Runner for DescribedRunner {
    fn name(&self) -> &str {
        &self.name
    }

    fn read(&self, console: &mut Console) -> TestRun {
        let is_noise = |line: &str| self.is_noise(line);
        let run = self.console.as_ref().map(|it| it.read(console, is_noise)).unwrap_or_default();
        if console.is_expected || !run.failures.is_empty() {
            console.take_each(is_noise);
        }
        run
    }

    fn explain(&self, test: &ReportedTest) -> TestFailure {
        let mut failure = self.without_noise(test.explained());
        if let Some(pattern) = &self.reported_name {
            let found = pattern.captures(&test.name);
            let part = found.and_then(|found| found.iter().skip(1).flatten().next());
            failure.name = part.map_or("", |part| part.as_str()).to_owned();
        }
        failure
    }

    fn starts(&self, program: &str, words: &[&str]) -> Option<usize> {
        self.rerun.iter().find_map(|form| form.starts(program, words))
    }

    fn select(&self, wanted: &Wanted, console: &str) -> Option<Vec<TypedWord>> {
        self.rerun.iter().find(|form| form.fits(wanted))?.select(wanted, console)
    }

    fn stand_in(&self, command: &str) -> Option<&str> {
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
