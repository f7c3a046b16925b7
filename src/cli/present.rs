//! Shows a report to a person: with colour and progress on a terminal, and plainly in a pipe.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::json;
use crate::base::model::text::{count, head, one_line, plain};
use crate::base::model::{FileReport, ProblemKind, Status, describe_duration};
use crate::base::sys::fs::relative;
use crate::checks::wording::{self, finding_line};
use crate::checks::{Outcome, Report};

const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();
const UNSURE: Style = AnsiColor::Yellow.on_default();
const FAINT: Style = Style::new().dimmed();
const DIFF_LIMIT: usize = 20_000;

/// It draws only on a terminal.
pub fn progress(message: String) -> ProgressBar {
    let bar = ProgressBar::new_spinner().with_message(message);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar.with_finish(indicatif::ProgressFinish::AndClear)
}

pub fn progress_over(files: usize) -> ProgressBar {
    let bar = progress(String::new());
    bar.set_length(files as u64);
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files {elapsed}");
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub fn report(report: &Report, elapsed: Duration) -> String {
    let mut out = String::new();
    for file in &report.files {
        let name = one_line(&relative(&file.path, &report.root));
        match &file.fix {
            Some(fix) if fix.written => {
                line(&mut out, GOOD, &format!("fixed {name} ({})", fix.tools.join(", ")))
            }
            Some(fix) => {
                line(&mut out, BAD, &format!("would fix {name} ({})", fix.tools.join(", ")));
                show_diff(&mut out, &json::diff(&name, fix));
            }
            None => {}
        }
        for finding in &file.findings {
            line(&mut out, Style::new(), &finding_line(finding, &report.root));
        }
    }
    for gate in report.gates() {
        let (name, time) = (&gate.name, describe_duration(gate.elapsed));
        if let Some(failure) = wording::describe(gate, &report.root, 6_000) {
            let (title, rest) = failure.split_once('\n').unwrap_or((&failure, ""));
            line(&mut out, BAD, &format!("{title} ({time})"));
            line(&mut out, Style::new(), rest);
        } else if let Some(caveat) = wording::caveat(gate) {
            line(&mut out, UNSURE, &caveat);
        } else if matches!(gate.outcome, Outcome::Broken(_)) {
            // Its cause is among the problems.
        } else if gate.is_remembered {
            line(&mut out, GOOD, &format!("Gate {name:?} has passed on these exact files"));
        } else {
            let tests = match &gate.outcome {
                Outcome::Passed { summary: Some(summary) } => format!(": {summary}"),
                _ => String::new(),
            };
            line(&mut out, GOOD, &format!("Gate {name:?} passed ({time}){tests}"));
        }
    }
    let doubts = report.checks.iter().filter(|it| it.blocks()).filter_map(|it| it.doubt.as_ref());
    doubts.for_each(|doubt| line(&mut out, UNSURE, doubt));
    if let Some(note) = wording::written_meanwhile(report) {
        line(&mut out, UNSURE, &format!("Note: {note}"));
    }
    for problem in report.all_problems() {
        line(&mut out, UNSURE, &problem.message);
    }
    summary(&mut out, report, elapsed);
    out
}

fn line(out: &mut String, style: Style, text: &str) {
    let _ = writeln!(out, "{style}{}{style:#}", plain(text));
}

fn show_diff(out: &mut String, diff: &str) {
    let shown = head(diff, DIFF_LIMIT);
    for text in shown.lines() {
        let style = match text.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'@') => FAINT,
            _ => Style::new(),
        };
        line(out, style, text);
    }
    if shown.len() < diff.len() {
        let more = count(diff.lines().count() - shown.lines().count(), "more line");
        line(out, FAINT, &format!("… and {more}"));
    }
}

fn summary(out: &mut String, report: &Report, elapsed: Duration) {
    let files =
        |test: fn(&FileReport) -> bool| report.files.iter().filter(|file| test(file)).count();
    let findings: usize = report.files.iter().map(|file| file.findings.len()).sum();
    let gates = |status| report.gates().filter(|gate| gate.status() == status).count();
    let labelled = |number: usize, label: &str| (number, format!("{number} {label}"));
    let gates_that =
        |number: usize, label: &str| (number, format!("{} {label}", count(number, "gate")));
    let counts = [
        (1, count(report.files.len(), "file")),
        labelled(files(|file| file.fix.as_ref().is_some_and(|fix| fix.written)), "fixed"),
        labelled(files(|file| file.fix.as_ref().is_some_and(|fix| !fix.written)), "to fix"),
        (findings, count(findings, "finding")),
        labelled(
            files(|file| file.problems.iter().any(|it| it.kind != ProblemKind::Advice)),
            "not checked",
        ),
        gates_that(gates(Status::Good), "passed"),
        gates_that(gates(Status::Failed), "failed"),
        gates_that(gates(Status::Unchecked), "unfinished"),
    ];
    let counts: Vec<_> =
        counts.into_iter().filter(|(number, _)| *number > 0).map(|(_, text)| text).collect();
    let mut by_tool = BTreeMap::<&str, Duration>::new();
    for (tool, time) in report.files.iter().flat_map(|file| &file.timings) {
        *by_tool.entry(tool).or_default() += *time;
    }
    let times: Vec<_> =
        by_tool.iter().map(|(tool, time)| format!("{tool} {}", describe_duration(*time))).collect();
    let times = if times.is_empty() { String::new() } else { format!(" ({})", times.join(", ")) };
    let style = match report.status() {
        Status::Good => GOOD,
        Status::Unchecked => UNSURE,
        Status::Failed => BAD,
    };
    let text = format!("{} in {}{times}", counts.join(", "), describe_duration(elapsed));
    line(out, style.bold(), &text);
}
