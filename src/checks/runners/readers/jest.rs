//! jest's default reporter.

use crate::base::model::text::{one_line, pattern};
use crate::base::shell::TypedWord;
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, first_line, number_of};
use crate::checks::runners::runner::RunnerCode;
use crate::checks::runners::selection::{Wanted, escape};

pub const RUNNER: RunnerCode = RunnerCode {
    name: "jest",
    read,
    starts: |program, _| (program == "jest").then_some(0),
    partial_flags: &["-b", "--bail", "-f", "--onlyFailures"],
    first_failure: Some("--bail=1"),
    select,
};

pub const FLAGS: Flags = Flags {
    switches: "-i --runInBand --ci --silent --verbose --coverage --passWithNoTests --forceExit \
               --detectOpenHandles --runTestsByPath",
    with_value: "-t --testNamePattern -c --config -w --maxWorkers --rootDir --env --testTimeout",
};

const REPEAT: &str = "Summary of all failing tests";

fn read(output: &mut Console) -> TestRun {
    let is_totals = |line: &str| line.starts_with("Test Suites: ");
    if !output.has(|line| is_totals(line) || line.starts_with("  ● ")) {
        return TestRun { found_no_tests: found_no_tests(output), ..TestRun::default() };
    }
    // A long run prints its failures again at the end, where they survive a cut in the middle.
    if let Some(repeat) = output.find(0, |line| line == REPEAT) {
        let first = output.end(0, |line| suite(line).is_some()).min(repeat);
        output.take(first..repeat + 1);
    }
    // All that belongs to a file is indented, but for a name that has several lines.
    let has_totals = output.has(is_totals);
    let is_coverage = |line: &str| line.starts_with("----") || line.starts_with("====");
    let ends = |line: &str| {
        if has_totals { is_totals(line) || is_coverage(line) } else { is_unindented(line) }
    };
    let mut failures = Vec::new();
    for (title, lines) in output.take_blocks(|line| suite(line).is_some(), ends) {
        failures.extend(in_suite(suite(title).unwrap_or_default(), &lines, output));
    }
    let suites = output.take_each(is_totals);
    let tests = output.take_each(|line| line.starts_with("Tests: "));
    let closing = ["Snapshots: ", "Time: ", "Ran all test suites"];
    output.take_each(|line| closing.iter().any(|start| line.starts_with(start)));
    let counts = tests.last().map_or("", |line| line["Tests: ".len()..].trim());
    let ran_all = matches!(suites[..], [suites] if !suites.contains(" of "));
    TestRun {
        counts: telling_counts(counts, &failures).to_owned(),
        accounted_for: ran_all && number_of("failed", counts) == failures.len(),
        failures,
        ..TestRun::default()
    }
}

/// The totals leave out a file that does not load, and would then read like a pass.
pub fn telling_counts<'a>(counts: &'a str, failures: &[TestFailure]) -> &'a str {
    if failures.is_empty() || number_of("failed", counts) > 0 { counts } else { "" }
}

fn is_unindented(line: &str) -> bool {
    !line.is_empty() && !line.starts_with(' ')
}

fn found_no_tests(output: &Console) -> bool {
    let matched_some = |line: &str| {
        (line.starts_with("  testMatch: ") || line.starts_with("  testRegex: "))
            && !line.ends_with(" 0 matches")
    };
    output.has(|line| line.starts_with("No tests found, exiting"))
        && output.has(|line| line.starts_with("  testMatch: "))
        && !output.has(matched_some)
}

/// The project's name, if any, and the file.
fn suite(line: &str) -> Option<&str> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let rest = line.strip_prefix("FAIL ").or_else(|| line.strip_prefix("PASS "))?.trim_start();
    let found = pattern!(r"^(?:\./)?(.+\.\w+)(?: \([^()]*(?:s|heap size)\))?$").captures(rest)?;
    Some(found.get(1)?.as_str())
}

fn in_suite(suite: &str, lines: &[&str], output: &Console) -> Vec<TestFailure> {
    let is_file = output.dir.join(suite).exists();
    let file = suite.rsplit_once(' ').filter(|_| !is_file).map_or(suite, |(_, file)| file);
    let mut failures: Vec<TestFailure> = Vec::new();
    for block in lines.chunk_by(|_, next| !next.starts_with("  ● ")) {
        let title = block[0].strip_prefix("  ● ").filter(|title| *title != "Console");
        let Some(title) = title else { continue };
        let more = block[1..].iter().take_while(|line| is_unindented(line)).count();
        let title = [&[title], &block[1..=more]].concat().join("\n");
        let id = format!("{suite} › {}", one_line(&title));
        let detail = frames::javascript(without_advice(&block[more + 1..]));
        // A test whose hook fails too has a block for each error.
        if let Some(same) = failures.last_mut().filter(|last| last.id == id) {
            same.detail.extend(detail);
            continue;
        }
        let is_test = title != "Test suite failed to run";
        let name = if is_test { title.replace(" › ", " ") } else { String::new() };
        let (file, cause) = (file.to_owned(), cause(&detail));
        failures.push(TestFailure { id, is_test, file, name, cause, detail, printed: Vec::new() });
    }
    failures
}

/// A syntax error comes after a page of general advice on transformers.
fn without_advice<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let has_advice = lines.iter().any(|line| line.contains("Jest failed to parse a file."));
    let details = lines.iter().position(|line| has_advice && line.trim() == "Details:");
    &lines[details.map_or(0, |at| at + 1)..]
}

/// The two values, or the matcher and the start of its diff.
fn cause(detail: &[String]) -> String {
    let is_value = |line: &&String| line.starts_with("Expected") || line.starts_with("Received");
    let values: Vec<&str> = detail.iter().filter(is_value).take(2).map(String::as_str).collect();
    if values.len() == 2 {
        return values.join("; ");
    }
    let is_legend = |line: &str| pattern!("^. (Expected|Received|Snapshot)").is_match(line);
    let diff = detail.iter().filter(|line| line.starts_with(['-', '+']) && !is_legend(line));
    let diff: Vec<&str> = diff.take(2).flat_map(|line| line.split_whitespace()).collect();
    if diff.is_empty() {
        first_line(detail)
    } else {
        format!("{}; {}", first_line(detail), diff.join(" "))
    }
}

fn select(wanted: &Wanted) -> Option<Vec<TypedWord>> {
    let arguments = Arguments::read(wanted.arguments, &FLAGS);
    let is_literal = arguments.has("--runTestsByPath");
    // A file is a regular expression here. A bare dot does no harm, and reads better.
    let as_target = |file: &str| match is_literal {
        true => file.to_owned(),
        false => escape(file).replace("\\.", "."),
    };
    Some(by_name_and_file(wanted, wanted.name_pattern(), arguments, as_target))
}

/// `-t PATTERN FILE…`, which vitest takes too.
pub fn by_name_and_file(
    wanted: &Wanted,
    pattern: Option<String>,
    arguments: Arguments,
    as_target: impl Fn(&str) -> String,
) -> Vec<TypedWord> {
    let has_filter = arguments.has("-t") || arguments.has("--testNamePattern");
    let pattern = pattern.filter(|_| !has_filter);
    let filter = pattern.into_iter().flat_map(|pattern| ["-t".to_owned(), pattern]);
    let arguments = if wanted.in_script { arguments } else { arguments.without_targets() };
    arguments.and(filter.chain(wanted.files().into_iter().map(as_target)))
}
