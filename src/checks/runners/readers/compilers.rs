//! Errors from rustc, go, tsc, gcc and clang, and from tools that print as they do.

use std::collections::HashSet;

use crate::base::model::text::{count, pattern};
use crate::checks::runners::console::Console;
use crate::checks::runners::run::{TestFailure, TestRun, tidy};
use crate::checks::runners::runner::RunnerCode;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "build",
    read,
    starts: |_, _| None,
    partial_flags: &[],
    first_failure: None,
    select: |_| None,
};

fn read(output: &mut Console) -> TestRun {
    let mut failures = Vec::new();
    let mut at = 0;
    while at < output.lines.len() {
        let next = output.lines.get(at + 1).copied().unwrap_or_default();
        let Some([place, message]) = error(output.lines[at], next) else {
            at += 1;
            continue;
        };
        let end = if output.lines[at].contains(" - error TS") {
            // `tsc --pretty` sets its excerpts off with blank lines.
            output.end(at + 1, |line| line.contains("error TS") || line.starts_with("Found "))
        } else {
            output.end(at + 1, |line| !continues(line))
        };
        let detail = tidy(&output.take(at..end));
        let (id, cause) = (output.relative(place), message.to_owned());
        failures.push(TestFailure { id, cause, detail, ..TestFailure::default() });
        at = end;
    }
    // A file that is built twice, as a library and with its tests, has each error twice.
    let mut seen = HashSet::new();
    failures.retain(|failure| seen.insert((failure.id.clone(), failure.cause.clone())));
    if !failures.is_empty() {
        let advice = ["Some errors have detailed explanations", "For more information about "];
        output.take_each(|line| advice.iter().any(|start| line.starts_with(start)));
    }
    let counts = if failures.is_empty() { String::new() } else { count(failures.len(), "error") };
    TestRun { counts, failures, ..TestRun::default() }
}

/// The place and the message of an error that starts on this line.
fn error<'a>(line: &'a str, next: &'a str) -> Option<[&'a str; 2]> {
    if line.starts_with("error") {
        return Some([next.trim_start().strip_prefix("--> ")?, line]);
    }
    let shape = if line.contains("error TS") {
        pattern!(r"^(\S.*?)(?::| -) error (TS[0-9]+: .*)$")
    } else if line.contains("error: ") {
        pattern!(r"^(\S.*?:[0-9]+(?::[0-9]+)?): (?:fatal )?error: (.*)$")
    } else if line.contains(".go:") {
        pattern!(r"^(?:vet: )?(\S+\.go:[0-9]+:[0-9]+): (.*)$")
    } else {
        return None;
    };
    Some(shape.captures(line)?.extract().1)
}

pub fn is_go_error(line: &str) -> bool {
    line.starts_with("# ") || line.contains(".go:") && error(line, "").is_some()
}

/// Source excerpts, notes and help belong to the error above them.
fn continues(line: &str) -> bool {
    [" ", "\t", "note: ", "help: ", "..."].iter().any(|start| line.starts_with(start))
        || line.contains(": note: ")
        || pattern!(r"^[0-9]+ +[|+~-]").is_match(line)
}
