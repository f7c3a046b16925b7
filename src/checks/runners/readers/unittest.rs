//! Python's unittest, also as Django runs it.

use crate::base::model::text::pattern;
use crate::base::shell::TypedWord;
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, tidy};
use crate::checks::runners::runner::RunnerCode;
use crate::checks::runners::selection::Wanted;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "unittest",
    read,
    starts: |program, rest| match (program, rest) {
        ("unittest", ["discover", ..]) | ("manage.py", ["test", ..]) => Some(1),
        ("unittest", _) => Some(0),
        _ => None,
    },
    partial_flags: &["-f", "--failfast"],
    first_failure: None,
    select,
};

const FLAGS: Flags = Flags { switches: "-v -q -b -f", with_value: "-k -s -p -t" };

fn read(output: &mut Console) -> TestRun {
    let is_total = |line: &str| line.starts_with("Ran ") && ran(line).is_some();
    let is_title = |line: &str| {
        (line.starts_with("FAIL: ") || line.starts_with("ERROR: ")) && title(line).is_some()
    };
    if !output.has(is_total) {
        return TestRun::default();
    }
    let blocks = output.take_blocks(is_title, is_total);
    let failures: Vec<_> = blocks.iter().filter_map(|(line, lines)| failure(line, lines)).collect();
    let totals = output.take_each(is_total);
    let verdicts = output.take_each(|line| line.starts_with("FAILED ("));
    let verdict = verdicts.last().map_or("", |line| line["FAILED (".len()..].trim_end_matches(')'));
    let number = |key: &str| {
        let mut parts = verdict.split(", ");
        parts.find_map(|part| part.strip_prefix(key)?.parse::<u32>().ok()).unwrap_or(0) as usize
    };
    let is_passed = |line: &str| verdicts.is_empty() && (line == "OK" || line.starts_with("OK ("));
    let passed = output.take_each(is_passed);
    let ran = totals.last().and_then(|line| ran(line)).unwrap_or_default();
    TestRun {
        counts: format!("{} in {ran}", passed.first().unwrap_or(&verdict)),
        accounted_for: totals.len() == 1
            && number("failures=") + number("errors=") == failures.len()
            && number("unexpected successes=") == 0,
        found_no_tests: output.has(|line| line == "NO TESTS RAN"),
        failures,
        ..TestRun::default()
    }
}

fn ran(line: &str) -> Option<&str> {
    Some(pattern!(r"^Ran ([0-9]+ tests?) in [0-9.]+s$").captures(line)?.get(1)?.as_str())
}

/// The method, the dotted name in brackets, and the subtest.
fn title(line: &str) -> Option<[&str; 3]> {
    Some(pattern!(r"^\w+: (\S+) \(([\w.]+)\)(.*)$").captures(line)?.extract().1)
}

fn failure(line: &str, lines: &[&str]) -> Option<TestFailure> {
    let [method, owner, subtest] = title(line)?;
    // Before Python 3.11 the brackets held only the class.
    let class = owner.strip_suffix(&format!(".{method}")).unwrap_or(owner);
    let is_rule = |line: &&str| line.len() == 70 && line.trim_matches(['-', '=']).is_empty();
    let lines: Vec<&str> = lines.iter().copied().filter(|line| !is_rule(line)).collect();
    let printed = lines.iter().position(|line| matches!(*line, "Stdout:" | "Stderr:"));
    let (trace, printed) = lines.split_at(printed.unwrap_or(lines.len()));
    let detail = frames::python(trace);
    let (cause, printed) = (frames::python_cause(&detail), tidy(printed));
    let failure = TestFailure { cause, detail, printed, ..TestFailure::default() };
    if class.starts_with("unittest.loader.") {
        return Some(TestFailure { id: format!("{method} does not load"), ..failure });
    }
    let is_test = !["setUp", "tearDown"].iter().any(|fixture| method.starts_with(fixture));
    let name = if is_test { format!("{class}.{method}") } else { String::new() };
    let id = format!("{class}.{method}{subtest}");
    Some(TestFailure { id, is_test, file: class.to_owned(), name, ..failure })
}

/// Patterns, because names would switch discovery off, and with it the gate's import path.
fn select(wanted: &Wanted) -> Option<Vec<TypedWord>> {
    // A script that runs its own tests does not say what its module is called.
    if wanted.files().iter().any(|class| class.starts_with("__main__.")) {
        return None;
    }
    let arguments = Arguments::read(wanted.arguments, &FLAGS);
    let patterns: Vec<String> = match wanted.names() {
        Some(names) => names.iter().map(|name| format!("*{name}")).collect(),
        None if arguments.has("-k") => return None,
        None => wanted.files().iter().map(|class| format!("{class}.*")).collect(),
    };
    Some(arguments.without("-k").and(patterns.iter().flat_map(|pattern| ["-k", pattern])))
}
