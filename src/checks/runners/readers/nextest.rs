//! cargo-nextest.

use std::collections::HashMap;

use super::cargo;
use crate::base::model::text::pattern;
use crate::checks::runners::console::Console;
use crate::checks::runners::run::{TestRun, number_of};
use crate::checks::runners::runner::RunnerCode;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "nextest",
    read,
    starts: |program, rest| cargo::subcommand(program, rest, &["nextest", "run"]),
    partial_flags: &[],
    first_failure: None,
    select: cargo::select,
};

fn read(output: &mut Console) -> TestRun {
    let is_start = |line: &str| line.starts_with("    Starting ") && line.contains(" across ");
    let Some(start) = output.find(0, is_start) else { return TestRun::default() };
    let left_some_out = output.lines[start].contains("skipped");
    let summary = output.end(start, |line| line.starts_with("     Summary ["));
    let counts = output.lines.get(summary).and_then(|line| line.split_once("] "));
    let counts = counts.map_or("", |(_, counts)| counts);
    let closing = |line: &str| ["error: ", "warning: "].iter().any(|it| line.starts_with(it));
    let end = output.end(summary, closing);

    // A test is listed again in the summary, and for each retry. Its last status counts.
    let mut order = Vec::new();
    let mut tests: HashMap<&str, (&str, Vec<&str>)> = HashMap::new();
    let lines = output.take(start..end);
    for block in lines.chunk_by(|_, next| status(next).is_none()) {
        let Some([status, id]) = status(block[0]) else { continue };
        let test = tests.entry(id).or_insert_with(|| {
            order.push(id);
            (status, Vec::new())
        });
        test.0 = status;
        let printed: Vec<&str> = block[1..].iter().copied().filter(|it| !is_framing(it)).collect();
        if printed.iter().any(|line| !line.is_empty()) {
            test.1 = printed;
        }
    }
    let failure = |id: &str| {
        let (status, printed) = &tests[id];
        let failed = ["FAIL", "SIG", "ABORT", "TIMEOUT", "TMT", "XFAIL", "SEGV", "ABRT"];
        failed.iter().find(|word| status.contains(*word) && !status.contains("PASS"))?;
        let name = id.split_once(' ').map_or(id, |(_, name)| name);
        let mut failure = cargo::explained(id.to_owned(), name, printed);
        if failure.cause.is_empty() {
            failure.cause = (*status).to_owned();
        }
        Some(failure)
    };
    let failures: Vec<_> = order.into_iter().filter_map(failure).collect();
    output.take_each(|line| line == "error: test run failed");
    TestRun {
        counts: counts.to_owned(),
        // A cancelled run begins `2/40 tests run`.
        accounted_for: !counts.contains('/')
            && number_of("failed", counts) + number_of("timed", counts) == failures.len(),
        found_no_tests: counts == "0 tests run: 0 passed, 0 skipped" && !left_some_out,
        failures,
        ..TestRun::default()
    }
}

/// The status, and the binary with the test's name.
fn status(line: &str) -> Option<[&str; 2]> {
    let status =
        pattern!(r"^ *([A-Z][A-Z0-9 /+-]*) \[[ >0-9.]+s\] (?:\([ 0-9/─-]+\) )?(\S+ \S.*)$");
    line.contains("s] ").then(|| Some(status.captures(line)?.extract().1))?
}

/// What nextest and the harness print around a test's own output.
fn is_framing(line: &str) -> bool {
    let text = line.trim_start();
    let starts =
        ["running 1 test", "failures:", "test result: ", "---", "Cancelling ", "Summary ["];
    starts.iter().any(|start| text.starts_with(start))
        || text.ends_with("───")
        || text.starts_with("test ") && text.contains(" ...")
        || line.starts_with("    ") && pattern!(r"^( {4}){1,2}[\w:]+$").is_match(line)
}
