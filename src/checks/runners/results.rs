//! Joins a gate's reports and its console into one account of its tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::console::Console;
use super::invocation::Invocation;
use super::reports::ctest_log;
use super::reports::report::{ReportedTest, TestReport};
use super::rerun::{FailedGate, Rerun};
use super::run::{TestFailure, TestRun};
use super::runner::Runner;
use super::workspace::{self, PackageScript};
use super::{excerpt, frames, lines, readers, render};
use crate::base::model::text::{self, clip};
use crate::base::sys::fs;
use crate::project::tasks::{self, GateStep};

/// Results are stored, so each of their parts has a limit. Together they stay under 2 MB.
const MOST_FAILURES: usize = 1_000;
const MOST_RUNS: usize = 50;
const MOST_SKIPPED: usize = 5;
const LONGEST_REST: usize = 32 << 10;
/// The bytes of detail that the first failures keep. Any of them may be the first new one.
const DETAIL_ROOM: [(usize, usize); 2] = [(3, 16 << 10), (100, 2 << 10)];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Results {
    /// A name for each failing test that is the same from run to run.
    pub failed: BTreeSet<String>,
    /// The run reached its end, and `failed` accounts for every failure in it.
    pub complete: bool,
    /// The runner is the whole command, and says that it found no test to run and deselected none.
    pub no_tests: bool,
    pub rerun: Option<Rerun>,
    runs: Vec<TestRun>,
    /// What `runs` leave unexplained: the whole output, if none of them failed.
    rest: String,
}

/// A run, and where it was read from.
struct SourcedRun<'a> {
    run: TestRun,
    runner: &'a Runner,
    /// The gate's command shows that nothing else in it can have failed or gone unrun.
    is_conclusive: bool,
    is_whole_gate: bool,
}

impl Results {
    /// `output` is both streams of the shell line `command`, which ran in `dir`.
    pub fn read(
        command: &str,
        dir: &Path,
        output: &str,
        reports: &[TestReport],
        passed: bool,
    ) -> Self {
        let script_behind = workspace::scripts(dir);
        let (mut own_output, mut packages) = (String::new(), Vec::new());
        for passage in lines::untangled(lines::as_displayed(output)) {
            let script = passage.task.as_deref().and_then(&script_behind);
            match script.map(|it| Self::of_package(&it, dir, &passage.text, passed)) {
                Some(package) if !package.runs.is_empty() => packages.push(package),
                _ => own_output += &passage.text,
            }
        }
        let mut all = Self::of_console(command, dir, &own_output, reports, passed);
        for package in packages.into_iter().rev() {
            if !package.failed.is_empty() {
                let is_alone = all.failures().next().is_none();
                all.rerun = package.rerun.map(|it| Rerun { is_all: it.is_all && is_alone, ..it });
                all.rest.insert_str(0, &(package.rest + "\n"));
            }
            all.runs.splice(..0, package.runs);
            (all.complete, all.no_tests) = (false, false);
        }
        let mut all = all.bounded();
        if !all.failed.is_empty() {
            all.rerun.get_or_insert_with(|| Rerun::whole(command));
        }
        all
    }

    /// One package's part of a workspace's run, as seen from the workspace in `dir`.
    fn of_package(script: &PackageScript, dir: &Path, output: &str, passed: bool) -> Self {
        let PackageScript { folder, command } = script;
        let mut this = Self::of_console(command, &dir.join(folder), output, &[], passed).bounded();
        for run in &mut this.runs {
            run.label += &format!(" in {folder}");
            // Tests of several packages may have the same names.
            for failure in run.failures.iter_mut().filter(|it| !it.file.is_empty()) {
                let file = format!("{folder}/{}", failure.file);
                failure.id = failure.id.replacen(&failure.file, &file, 1);
            }
        }
        Self { rerun: this.rerun.map(|it| it.in_package(&dir.join(folder), dir)), ..this }
    }

    fn of_console(
        command: &str,
        dir: &Path,
        output: &str,
        reports: &[TestReport],
        passed: bool,
    ) -> Self {
        let cleaned = lines::as_displayed(output);
        let all: Vec<&str> = cleaned.lines().collect();
        let ctest_log = ctest_log::named_in(&all);
        let reports: Vec<_> = reports.iter().chain(&ctest_log).collect();
        let steps = tasks::gate_steps(command, dir, &all);
        let mut runners: Vec<_> =
            readers::all().map(|runner| (runner, Invocation::find(&steps, runner))).collect();
        // The gate's own runner reads first: its tests may print what looks like another's output.
        runners.sort_by_key(|(_, invocation)| invocation.is_none());

        let mut unread = Console { lines: all.clone(), dir: dir.to_owned(), is_expected: false };
        let mut sourced = Vec::new();
        for (runner, invocation) in &runners {
            unread.dir = fs::resolve(invocation.as_ref().map_or(dir, |found| &found.step.dir));
            unread.is_expected = invocation.is_some();
            sourced.push(run_of(runner, invocation.as_ref(), &mut unread, &reports));
        }
        if passed {
            // What looks like a failure was printed by a test, or retried with success.
            let mut runs: Vec<_> = sourced.into_iter().map(|it| it.run).collect();
            add_own_reports(&mut runs, &reports, dir);
            runs.iter_mut().for_each(|run| run.failures.clear());
            return Self { runs, ..Self::default() };
        }

        let is_hidden = all.iter().any(|line| lines::hides_a_failure(line));
        let no_tests = is_npm_placeholder(&steps, &all)
            || !is_hidden && sourced.iter().any(|it| it.is_whole_gate && it.run.found_no_tests);
        let failing: Vec<_> = sourced.iter().filter(|it| !it.run.failures.is_empty()).collect();
        let complete = matches!(failing[..], [only] if only.is_conclusive
            && only.run.accounted_for
            && only.run.failures.iter().all(|failure| failure.is_test)
            && !is_hidden);
        let gate = FailedGate { command, dir, steps: &steps, console: &cleaned };
        let mut rerun = failing.iter().find_map(|it| gate.rerun(it.runner, &it.run));
        let with_tests = failing.iter().filter(|it| it.run.failures.iter().any(|it| it.is_test));
        if let Some(rerun) = rerun.as_mut().filter(|_| with_tests.count() > 1) {
            rerun.is_all = false;
        }

        let mut runs: Vec<_> = sourced.into_iter().map(|it| it.run).collect();
        let has_added = add_own_reports(&mut runs, &reports, dir);
        let has_failures = runs.iter().any(|run| !run.failures.is_empty());
        let first_read = all.iter().zip(&unread.lines).position(|(was, is)| was.len() != is.len());
        let rest = if has_failures { &unread.lines[first_read.unwrap_or(0)..] } else { &all };
        let rest = excerpt::of(&lines::without_noise(rest), LONGEST_REST);
        let rest = super::failed_recipe::with_commands(&rest, &all, dir, &steps);
        let (complete, no_tests) = (complete && !has_added, no_tests && !has_failures);
        Self { complete, no_tests, rerun, runs, rest, ..Self::default() }
    }

    /// The counts, the first failure, the rest by cause, and the tail, in at most `limit` bytes.
    /// `known` are the tests that failed before the turn.
    pub fn render(&self, known: &BTreeSet<String>, limit: usize) -> String {
        let whole = if self.failures().next().is_none() {
            excerpt::of(&self.rest, limit)
        } else {
            render::failures(&self.runs, &self.rest, known, limit)
        };
        text::head(&whole, limit).into_owned()
    }

    /// What ran and what was skipped, on one line, if a runner said so.
    pub fn summary(&self) -> Option<String> {
        let of_run = |run: &TestRun| match run.skipped.join(", ") {
            names if names.is_empty() => format!("{}: {}", run.label, run.counts),
            names => format!("{}: {} (skipped: {names})", run.label, run.counts),
        };
        let runs: Vec<_> =
            self.runs.iter().filter(|it| !it.counts.is_empty()).map(of_run).collect();
        (!runs.is_empty()).then(|| clip(&text::one_line(&runs.join("; ")), 600).into_owned())
    }

    /// The whole output, if it names no failing test and none of it was cut.
    pub fn plain_output(&self) -> Option<&str> {
        (self.failed.is_empty() && self.rest.len() < LONGEST_REST / 2).then_some(&self.rest)
    }

    /// The line that says most about why one of `failed` did.
    pub fn cause_of(&self, id: &str) -> Option<&str> {
        self.failures().find(|failure| failure.id == id).map(|failure| &*failure.cause)
    }

    /// The file or package of each failing test, where the runner names one.
    pub fn failed_files(&self) -> BTreeMap<String, String> {
        let tests = self.failures().filter(|failure| failure.is_test);
        tests.map(|failure| (failure.id.clone(), failure.file.clone())).collect()
    }

    /// For tests that fail whenever they run alone.
    pub fn rerun_only_whole(&mut self, gate: &str) {
        self.rerun = Some(Rerun::whole(gate));
    }

    /// Passes every text through `change`, as to mask secrets.
    pub fn map_text(&mut self, change: impl Fn(&str) -> String) {
        self.failed = self.failed.iter().map(|id| change(id)).collect();
        self.rerun.take_if(|rerun| change(&rerun.command) != rerun.command);
        let mut texts = vec![&mut self.rest];
        for run in &mut self.runs {
            texts.extend(run.skipped.iter_mut().chain([&mut run.label, &mut run.counts]));
            for TestFailure { id, file, name, cause, detail, printed, .. } in &mut run.failures {
                texts.extend([id, file, name, cause]);
                // As one text, since a secret may have several lines.
                for lines in [detail, printed] {
                    *lines = change(&lines.join("\n")).lines().map(str::to_owned).collect();
                }
            }
        }
        texts.into_iter().for_each(|text| *text = change(text));
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &TestFailure> {
        self.runs.iter().flat_map(|run| &run.failures)
    }

    /// Within the limits, and with `failed` filled in.
    fn bounded(mut self) -> Self {
        let before = self.failures().count();
        self.runs.retain(|run| !run.failures.is_empty() || !run.counts.is_empty());
        self.runs.sort_by_key(|run| run.failures.is_empty());
        self.runs.truncate(MOST_RUNS);
        let shorten = |text: &mut String| *text = clip(text, render::LONGEST_LINE).into_owned();
        let mut kept = 0;
        for run in &mut self.runs {
            if run.skipped.len() > MOST_SKIPPED {
                run.skipped.splice(MOST_SKIPPED.., ["…".to_owned()]);
            }
            run.skipped.iter_mut().chain([&mut run.counts, &mut run.label]).for_each(shorten);
            run.failures.truncate(MOST_FAILURES - kept);
            for failure in &mut run.failures {
                let room = DETAIL_ROOM.iter().find(|(first, _)| kept < *first).map(|it| it.1);
                let detail = room.filter(|_| !failure.detail.is_empty());
                let detail = detail.map(|room| render::around_cause(failure, room));
                failure.detail = detail.iter().flat_map(|it| it.lines()).map(Into::into).collect();
                let printed = if room.is_some() { 5 } else { 0 };
                failure.printed.drain(..failure.printed.len().saturating_sub(printed));
                let TestFailure { id, file, name, cause, printed, .. } = failure;
                printed.iter_mut().chain([id, file, name, cause]).for_each(shorten);
                kept += 1;
            }
        }
        self.complete &= kept == before;
        self.failed = name_apart(&mut self.runs);
        self
    }
}

/// Whether the gate is only the `test` script that `npm init` writes.
fn is_npm_placeholder(steps: &[GateStep], output: &[&str]) -> bool {
    const MESSAGE: &str = "Error: no test specified";
    let is = |step: &GateStep, words: [&str; 2]| step.words.iter().map(|word| &word.text).eq(words);
    matches!(steps, [echo, exit] if echo.first && is(echo, ["echo", MESSAGE])
        && exit.last && is(exit, ["exit", "1"]) && output.contains(&MESSAGE))
}

/// From the runner's report, or from the console if only that shows a failure.
fn run_of<'a>(
    runner: &'a Runner,
    invocation: Option<&Invocation>,
    console: &mut Console,
    reports: &[&TestReport],
) -> SourcedRun<'a> {
    // It reads in any case, so that its lines are not shown twice.
    let mut run = runner.read(console);
    let report = reports.iter().find(|it| it.runner.as_deref() == Some(&*runner.name));
    if let Some(report) = report.filter(|it| !it.failures.is_empty() || run.failures.is_empty()) {
        let mut reported = report.run(|test| runner.explain(test));
        if reported.failures.len() == run.failures.len() && !run.counts.is_empty() {
            reported.counts = run.counts;
        }
        run = reported;
    }
    run.failures.iter_mut().for_each(|it| frames::shorten_paths(it, &console.dir));
    run.label = runner.name.clone();
    let is_last = |found: &Invocation| found.step.last && !found.mentions(runner.partial_flags());
    SourcedRun {
        run,
        runner,
        is_conclusive: invocation.is_some_and(is_last),
        is_whole_gate: invocation.is_some_and(|found| found.step.first && found.step.last),
    }
}

/// Adds what the gate's `report` files hold and no known runner has told. Whether any failure was new.
fn add_own_reports(runs: &mut Vec<TestRun>, reports: &[&TestReport], dir: &Path) -> bool {
    let Some(report) = reports.iter().find(|report| report.runner.is_none()) else { return false };
    let mut own = TestRun { label: "tests".to_owned(), ..report.run(ReportedTest::explained) };
    own.failures.iter_mut().for_each(|it| frames::shorten_paths(it, &fs::resolve(dir)));
    // Each format puts other marks between a suite and its test.
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    let told = runs.iter_mut().flat_map(|run| &mut run.failures).filter(|it| it.is_test);
    let mut told: Vec<_> = told.take(MOST_FAILURES).map(|it| (letters(&it.id), it)).collect();
    let was_told = !told.is_empty();
    own.failures.retain(|failure| {
        let name = letters(&failure.name);
        let Some(at) = told.iter().position(|(id, _)| id.contains(&name)) else { return true };
        let (_, same) = told.remove(at);
        if same.detail.is_empty() {
            (same.cause, same.detail) = (failure.cause.clone(), failure.detail.clone());
        }
        false
    });
    let has_new = !own.failures.is_empty();
    if has_new || !was_told && runs.iter().all(|run| run.counts.is_empty()) {
        runs.push(own);
    }
    has_new
}

/// The tests' ids, with namesakes numbered so that a new failure cannot pass for a known one.
fn name_apart(runs: &mut [TestRun]) -> BTreeSet<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let tests = runs.iter_mut().flat_map(|run| &mut run.failures).filter(|it| it.is_test);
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
