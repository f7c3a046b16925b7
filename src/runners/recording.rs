//! One run of a gate, from before it starts to its results.

use std::path::{Path, PathBuf};

use super::described::{DESCRIBED, DescribedRunner};
use super::gate_text::GateText;
use super::reports::fresh::FreshReports;
use super::reports::recorders::{self, Recorders};
use super::results::Results;
use crate::shell::{self, is_assignment};
use crate::sys::process::Job;

pub struct Recording {
    /// As the gate has it, and as it is run.
    command: String,
    line: String,
    dir: PathBuf,
    /// The described runners that the gate may start.
    expected: Vec<&'static DescribedRunner>,
    junit: Vec<FreshReports>,
    recorders: Option<Recorders>,
}

impl Recording {
    /// `report` holds the gate's globs for JUnit XML, relative to `dir`.
    pub fn start(command: &str, dir: &Path, report: &[String]) -> Self {
        let text = GateText::read(command, dir);
        let recorders = Recorders::for_gate(&text);
        let line = recorders.as_ref().map_or(command.to_owned(), |it| keeping(it, command));
        Self { line, recorders, ..Self::watching(command, dir, report, &text) }
    }

    /// The same without recorders, for a gate whose results were `disturbed`.
    pub fn bare(command: &str, dir: &Path, report: &[String]) -> Self {
        Self::watching(command, dir, report, &GateText::read(command, dir))
    }

    fn watching(command: &str, dir: &Path, report: &[String], text: &GateText) -> Self {
        let expected: Vec<_> =
            DESCRIBED.iter().filter(|it| text.mentions(&it.programs())).collect();
        let usual =
            expected.iter().map(|it| FreshReports::expect(Some(&it.name), &it.reports, dir));
        let junit = usual.chain([FreshReports::expect(None, report, dir)]).collect();
        let (command, line, dir) = (command.to_owned(), command.to_owned(), dir.to_owned());
        Self { command, line, dir, expected, junit, recorders: None }
    }

    /// The shell line to run.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// Adds to the variables that the job has by now.
    pub fn apply(&self, job: Job) -> Job {
        // pytest cuts its summary lines to the terminal's width.
        let mut job = job.env("COLUMNS", "200");
        for (name, value) in self.expected.iter().flat_map(|runner| &runner.variables) {
            if job.variable(name).is_none() {
                job = job.env(name, value);
            }
        }
        self.recorders.iter().fold(job, |job, recorders| recorders.apply(job))
    }

    /// `output` is both streams of the gate, and `passed` what its exit code says.
    pub fn finish(self, output: &str, passed: bool) -> Results {
        let disturbed = !passed && self.recorders.is_some() && recorders::are_blamed(output);
        let mut reports = self.recorders.map(Recorders::read).unwrap_or_default();
        reports.extend(self.junit.into_iter().filter_map(FreshReports::read));
        let mut results = Results::read(&self.command, &self.dir, output, &reports, passed);
        results.disturbed = disturbed;
        results
    }
}

/// The line with the recorders added to its own assignments, as in `PYTHONPATH=src pytest`.
fn keeping(recorders: &Recorders, command: &str) -> String {
    let all = shell::split(command).unwrap_or_default();
    let assignments =
        all.iter().flat_map(|one| one.words.iter().take_while(|it| is_assignment(&it.typed)));
    assignments.fold(command.to_owned(), |line, word| match recorders.appendix(&word.text) {
        Some(appendix) if line.matches(&word.typed).count() == 1 && !word.typed.contains('$') => {
            line.replacen(&word.typed, &format!("{}{appendix}", word.typed), 1)
        }
        _ => line,
    })
}
