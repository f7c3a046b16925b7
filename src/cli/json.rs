//! A report as JSON, for `check --format json`.

use serde_json::{Value, json};

use crate::base::model::{FileReport, Finding, Fix, Problem, ProblemKind, Status};
use crate::base::sys::fs::relative;
use crate::checks::{CheckReport, Outcome, Report, wording};

pub fn render(report: &Report) -> Value {
    let finding = |finding: &Finding| {
        let number = |number: usize| (number > 0).then_some(number);
        json!({
            "tool": finding.tool, "line": number(finding.line), "column": number(finding.column),
            "rule": finding.rule, "message": finding.message,
        })
    };
    let file = |file: &FileReport| {
        let path = relative(&file.path, &report.root);
        json!({
            "path": path,
            "status": word(file.status()),
            "fixers": file.fix.as_ref().map_or(&[][..], |fix| &fix.tools),
            "diff": file.fix.as_ref().map(|fix| diff(&path, fix)),
            "findings": file.findings.iter().map(finding).collect::<Vec<_>>(),
            "unchecked": gaps(&file.problems),
        })
    };
    let gate = |gate: &CheckReport| {
        let (log, tests) = match &gate.outcome {
            Outcome::Failed(failure) if gate.blocks() => {
                (failure.log.as_ref(), failure.results.summary())
            }
            Outcome::TimedOut { log, .. } => (log.as_ref(), None),
            Outcome::Passed { summary } => (None, summary.clone()),
            _ => (None, None),
        };
        json!({
            "name": gate.name, "command": gate.command, "dir": relative(&gate.dir, &report.root),
            "outcome": gate.word(), "tests": tests, "milliseconds": gate.elapsed.as_millis() as u64,
            "failure": wording::describe(gate, &report.root, 6_000), "log": log.map(|log| log.to_string_lossy()),
        })
    };
    json!({
        "version": 1,
        "status": word(report.status()),
        "checked": report.files.len(),
        "files": report.files.iter().filter(|file| file.status() != Status::Good).map(file).collect::<Vec<_>>(),
        "gates": report.gates().map(gate).collect::<Vec<_>>(),
        "unchecked": gaps(&report.problems),
        "notes": report.all_problems().filter(|it| it.kind == ProblemKind::Advice).map(|it| &it.message).collect::<Vec<_>>(),
    })
}

fn gaps(problems: &[Problem]) -> Vec<&String> {
    problems.iter().filter(|it| it.kind != ProblemKind::Advice).map(|it| &it.message).collect()
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Good => "passed",
        Status::Unchecked => "unchecked",
        Status::Failed => "failed",
    }
}

/// A unified diff.
pub fn diff(name: &str, fix: &Fix) -> String {
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&fix.before, &fix.after);
    diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
}
