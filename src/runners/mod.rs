//! Reads a failed gate's output: which tests failed, why, and how to run only those.

mod arguments;
mod call;
mod frames;
mod lines;
mod readers;
mod recording;
mod render;
mod rerun;
mod run;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::model::text;
use crate::sys::fs;
use call::Call;
use readers::{RUNNERS, Runner};
use rerun::Rerun;
use run::{Output, Run, pattern};

pub use recording::Recording;
pub type Digest = Results;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Results {
    /// A name for each failing test that is the same from run to run.
    pub failed: BTreeSet<String>,
    /// The run reached its end, and `failed` accounts for every failure in it.
    pub complete: bool,
    /// The runner is the whole command, and says that it found no tests and deselected none.
    pub no_tests: bool,
    pub rerun: Option<Rerun>,
    /// Each run that has failures, with its runner's name.
    runs: Vec<(String, Run)>,
    /// What `runs` leave unexplained: the whole output, if there are none.
    rest: String,
}

impl Results {
    /// `output` is both streams of the shell line `command`, which ran in `dir`.
    pub fn of(command: &str, dir: &Path, output: &str) -> Self {
        let cleaned = lines::as_displayed(output);
        let all: Vec<&str> = cleaned.lines().collect();
        let steps = call::steps(command, dir, &all);
        let mut runners: Vec<_> =
            RUNNERS.iter().map(|runner| (*runner, Call::find(&steps, runner))).collect();
        // The gate's own runner reads first: its tests may print what looks like another's output.
        runners.sort_by_key(|(_, call)| call.is_none());

        let mut unread = Output { lines: all.clone(), dir: dir.to_owned() };
        let mut no_tests = call::is_npm_placeholder(&steps, &all);
        let mut failing: Vec<(&Runner, Option<Call>, Run)> = Vec::new();
        for (runner, call) in runners {
            let dir = call.as_ref().map_or(dir, |call| &call.step.dir);
            unread.dir = fs::resolve(dir);
            let mut run = (runner.read)(&mut unread);
            for failure in &mut run.failures {
                frames::shorten_paths(&mut failure.detail, &unread.dir);
            }
            no_tests |= run.found_no_tests && call.as_ref().is_some_and(|call| call.alone);
            if !run.failures.is_empty() {
                failing.push((runner, call, run));
            }
        }

        let complete = match &failing[..] {
            [(runner, Some(call), run)] => {
                run.accounted_for
                    && run.failures.iter().all(|failure| failure.is_test)
                    && call.last
                    && !call.mentions(runner.partial_flags)
                    && !all.iter().any(|line| hides_a_failure(line))
            }
            _ => false,
        };
        let rerun = failing
            .iter()
            .find_map(|(runner, call, run)| rerun::of(runner, call.as_ref(), run, dir));
        let mut runs: Vec<_> =
            failing.into_iter().map(|(runner, _, run)| (runner.name.to_owned(), run)).collect();
        let failed = name_apart(&mut runs);
        let first_read = all.iter().zip(&unread.lines).position(|(was, is)| was.len() != is.len());
        let rest = if runs.is_empty() { &all } else { &unread.lines[first_read.unwrap_or(0)..] };
        let rest = lines::without_noise(rest);
        let no_tests = no_tests && runs.is_empty();
        Self { failed, complete, no_tests, rerun, runs, rest }
    }

    /// What ran and what was skipped, if a runner said so.
    pub fn summary(&self) -> Option<String> {
        let counts = self.runs.iter().map(|(name, run)| format!("{name}: {}", run.counts));
        Some(counts.collect::<Vec<_>>().join("; ")).filter(|summary| !summary.is_empty())
    }

    /// Passes every text through `change`, as to mask secrets.
    pub fn map_text(&mut self, change: impl Fn(&str) -> String) {
        self.failed = self.failed.iter().map(|id| change(id)).collect();
        self.rerun.take_if(|rerun| change(&rerun.command) != rerun.command);
        self.rest = change(&self.rest);
        for failure in self.runs.iter_mut().flat_map(|(_, run)| &mut run.failures) {
            let lines = failure.detail.iter_mut().chain(&mut failure.printed);
            for text in lines.chain([&mut failure.id, &mut failure.cause]) {
                *text = change(text);
            }
        }
    }

    /// The counts, the first failure, the rest by cause, and the tail, in at most `limit` bytes.
    /// `known` are the tests that failed before the turn.
    pub fn render(&self, known: &BTreeSet<String>, limit: usize) -> String {
        let whole = if self.runs.is_empty() {
            render::both_ends(&self.rest, limit)
        } else {
            render::failures(&self.runs, &self.rest, known, limit)
        };
        text::head(&whole, limit).into_owned()
    }
}

/// The last lines of an output that may stop anywhere, in at most `limit` bytes.
pub fn ending(output: &str, limit: usize) -> String {
    text::tail(&lines::as_displayed(text::tail(output, 1 << 16)), limit).to_owned()
}

/// The tests' ids, with namesakes numbered so that a new failure cannot pass for a known one.
fn name_apart(runs: &mut [(String, Run)]) -> BTreeSet<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let tests = runs.iter_mut().flat_map(|(_, run)| &mut run.failures).filter(|it| it.is_test);
    tests
        .map(|failure| {
            let times = seen.entry(failure.id.clone()).or_default();
            *times += 1;
            if *times > 1 {
                failure.id = format!("{} #{times}", failure.id);
            }
            failure.id.clone()
        })
        .collect()
}

/// Whether the line shows that the gate may fail for more than its failing tests.
fn hides_a_failure(line: &str) -> bool {
    lines::marks_a_cut(line)
        || line.contains("overage")
            && pattern!("(?i)threshold|not reached|coverage failure|coverage enabled")
                .is_match(line)
}

/// A shell line for `dir` that runs only the tests that the `changed` files most likely broke.
/// `earlier` are the results of the gate's last whole run.
pub fn likely_failures(
    _command: &str,
    _dir: &Path,
    _changed: &[std::path::PathBuf],
    earlier: Option<&Results>,
) -> Option<String> {
    earlier?.rerun.clone().filter(|rerun| rerun.faithful).map(|rerun| rerun.command)
}
