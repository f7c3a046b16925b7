//! `cargo test`, and the Rust test harness's way of reporting a failure.

use std::collections::HashMap;

use crate::base::model::text::{count, pattern};
use crate::base::shell::TypedWord;
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, first_line, number_of, tally, tidy};
use crate::checks::runners::runner::RunnerCode;
use crate::checks::runners::selection::Wanted;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "cargo test",
    read,
    starts: |program, rest| subcommand(program, rest, &["test"]),
    partial_flags: &["--fail-fast"],
    first_failure: None,
    select,
};

pub const FLAGS: Flags = Flags {
    switches: "-q -v -r --quiet --verbose --release --workspace --all --all-features --lib --bins \
               --tests --all-targets --doc --locked --frozen \
               --offline --exact --nocapture --ignored --include-ignored",
    with_value: "-p --package -F --features -j --jobs --test --bin --exclude --profile -P -E \
                 --target --manifest-path --test-threads --skip",
};

/// How many words name this subcommand of cargo, with a toolchain such as `+nightly`.
pub fn subcommand(program: &str, rest: &[&str], words: &[&str]) -> Option<usize> {
    let toolchain = usize::from(rest.first()?.starts_with('+'));
    (program == "cargo" && rest[toolchain..].starts_with(words)).then_some(toolchain + words.len())
}

fn read(output: &mut Console) -> TestRun {
    let is_start = |line: &str| {
        line.starts_with("running ") && pattern!("^running [0-9]+ tests?$").is_match(line)
    };
    let is_result = |line: &str| line.starts_with("test result: ");
    let mut run = TestRun::default();
    let (mut passed, mut failed, mut failed_binaries, mut from) = (0, 0, 0, 0);
    let mut ignored = 0;
    while let Some(start) = output.find(from, is_start) {
        // Cargo names the target of a failed binary after its output, also with `--quiet`.
        let end = output.end(start, |line| is_result(line) || target(line).is_some());
        let result = output.lines.get(end).copied().filter(|line| is_result(line));
        let next = output.end(end, |line| is_start(line) || target(line).is_some());
        let target = output.lines.get(next).and_then(|line| target(line)).unwrap_or_default();
        from = end + usize::from(result.is_some());
        let lines = output.take(start..from);
        let failures = in_binary(&lines, target);
        passed += number_of("passed", result.unwrap_or_default());
        failed += number_of("failed", result.unwrap_or_default());
        ignored += number_of("ignored", result.unwrap_or_default());
        let skipped =
            lines.iter().filter_map(|it| it.strip_prefix("test ")?.split_once(" ... ignored"));
        run.skipped.extend(skipped.map(|(name, _)| name.to_owned()));
        failed_binaries += usize::from(result.is_some() && !failures.is_empty());
        run.failures.extend(failures);
        if result.is_none() && !target.is_empty() {
            let detail = frames::rust(&lines[lines.len().saturating_sub(8).max(1)..]);
            let (id, cause) = (format!("a test binary ({target})"), "it ended early".to_owned());
            run.failures.push(TestFailure { id, cause, detail, ..TestFailure::default() });
        }
    }
    if run.failures.is_empty() {
        if from > 0 {
            run.counts = tally(failed, passed, ignored);
        }
        return run;
    }
    // Only `--no-fail-fast` prints this. Without it, cargo stops at the first binary that fails.
    let closing = format!("error: {} failed:", count(failed_binaries, "target"));
    run.accounted_for = output.has(|line| line == closing) && failed == run.failures.len();
    let tests = run.failures.iter().filter(|failure| failure.is_test).count();
    let crash = if tests < run.failures.len() { ", and a test binary ended early" } else { "" };
    run.counts = tally(failed.max(tests), passed, ignored) + crash;
    output.take_blocks(|line| line == closing, |line| !line.starts_with("    `"));
    output.take_each(|line| {
        target(line).is_some()
            || line.starts_with("     Running ")
            || line.starts_with("   Doc-tests ")
    });
    run
}

fn target(line: &str) -> Option<&str> {
    line.split_once("test failed, to rerun pass `")?.1.strip_suffix('`')
}

fn in_binary(lines: &[&str], target: &str) -> Vec<TestFailure> {
    let list = lines.iter().rposition(|line| *line == "failures:");
    let mut blocks = HashMap::new();
    let title = |line: &'_ str| line.starts_with("---- ") && line.ends_with(" stdout ----");
    let report = &lines[..list.unwrap_or(lines.len())];
    // With `--nocapture`, a panic is printed where it happens.
    let ends_panic =
        |line: &str| is_panic(line) || line.starts_with("test ") || line == "failures:";
    for block in report.chunk_by(|_, next| !ends_panic(next)).filter(|block| is_panic(block[0])) {
        blocks.extend(block[0].split('\'').nth(1).map(|name| (name, block)));
    }
    for block in report.chunk_by(|_, next| !title(next)) {
        let name = block[0].strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----"));
        blocks.extend(name.map(|name| (name, &block[1..])));
    }
    let names: Vec<&str> = match list {
        Some(list) => lines[list + 1..].iter().map_while(|it| it.strip_prefix("    ")).collect(),
        None => lines
            .iter()
            .filter_map(|it| it.strip_prefix("test ")?.strip_suffix(" ... FAILED"))
            .collect(),
    };
    let failure = |name: &str| {
        // A doc test's name holds its line, which moves with every edit above it.
        let stable = name.rsplit_once(" (line ").map_or(name, |(item, _)| item);
        let id = if target.is_empty() { stable.to_owned() } else { format!("{stable} ({target})") };
        explained(id, name, blocks.remove(name).unwrap_or_default())
    };
    names.into_iter().map(failure).collect()
}

fn is_panic(line: &str) -> bool {
    line.contains(" panicked at ") && line.trim_start().starts_with("thread '")
}

/// A test's failure, from all that it printed.
pub fn explained(id: String, name: &str, lines: &[&str]) -> TestFailure {
    let panic = lines.iter().position(|line| is_panic(line));
    let error = || lines.iter().rposition(|line| line.trim_start().starts_with("Error: "));
    let (printed, trace) = lines.split_at(panic.or_else(error).unwrap_or(0));
    let detail = frames::rust(trace);
    let message = detail.get(usize::from(panic.is_some())..).unwrap_or_default();
    let values = message.iter().map(|line| line.trim());
    let values = values.filter(|line| line.starts_with("left: ") || line.starts_with("right: "));
    let cause =
        values.take(2).fold(first_line(message), |cause, value| format!("{cause}; {value}"));
    let (name, printed) = (name.to_owned(), tidy(printed));
    TestFailure { id, is_test: true, file: String::new(), name, cause, detail, printed }
}

/// Keeps the gate's packages and targets: other ones would change features, and so rebuild.
pub fn select(wanted: &Wanted) -> Option<Vec<TypedWord>> {
    let split = wanted.arguments.iter().position(|word| word.text == "--");
    let (own, harness) = wanted.arguments.split_at(split.unwrap_or(wanted.arguments.len()));
    let own = Arguments::read(own, &FLAGS);
    // rustdoc splits a filter at spaces, so a doc test cannot be named.
    let names: Vec<&str> =
        wanted.names()?.into_iter().filter(|it| !it.contains(" (line ")).collect();
    if names.is_empty() {
        return Some([own.without("--doc").and(["--doc"]), harness.to_vec()].concat());
    }
    // No one command runs both kinds.
    (names.len() == wanted.names()?.len()).then_some(())?;
    let harness = Arguments::read(harness.get(1..).unwrap_or_default(), &FLAGS);
    let harness = harness.without_targets().without("--exact");
    Some(
        [own.without_targets().and(["--"]), harness.and(["--exact"].into_iter().chain(names))]
            .concat(),
    )
}
