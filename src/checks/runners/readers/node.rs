//! `node --test`, with the TAP reporter or the spec reporter.

use std::collections::{HashMap, VecDeque};

use crate::base::model::text::pattern;
use crate::base::shell::TypedWord;
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, indent, tally, tidy};
use crate::checks::runners::runner::RunnerCode;
use crate::checks::runners::selection::Wanted;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "node --test",
    read,
    starts: |program, rest| {
        (matches!(program, "node" | "tsx") && rest.contains(&"--test")).then_some(0)
    },
    partial_flags: &["--test-rerun-failures"],
    first_failure: None,
    select,
};

const FLAGS: Flags = Flags {
    switches: "--test --test-only --test-force-exit --enable-source-maps \
               --experimental-strip-types --experimental-test-coverage",
    with_value: "--import -r --require --loader --env-file --test-reporter --test-name-pattern \
                 --test-reporter-destination --test-concurrency --test-timeout",
};

fn read(output: &mut Console) -> TestRun {
    let is_end = |line: &str| total(line, "duration_ms").is_some();
    let Some(end) = output.find(0, is_end) else { return TestRun::default() };
    let failures =
        if output.lines[end].starts_with('#') { from_tap(output) } else { from_spec(output, end) };
    let words = ["tests", "suites", "pass", "fail", "cancelled", "skipped", "todo", "duration_ms"];
    let totals = output.take_each(|line| words.iter().any(|word| total(line, word).is_some()));
    let sum = |word: &str| -> usize {
        totals
            .iter()
            .filter_map(|line| total(line, word)?.parse::<u32>().ok())
            .map(|n| n as usize)
            .sum()
    };
    // A test that fails only through its subtests is counted by node, and is no failure here.
    let (failures, parents): (Vec<_>, Vec<_>) = failures.into_iter().partition(Option::is_some);
    let mut failures: Vec<TestFailure> = failures.into_iter().flatten().collect();
    // A test in a suite can be named, but a subtest runs only if the test around it does.
    let parents_are_suites = sum("fail") == failures.len();
    for failure in &mut failures {
        let mut path = failure.name.split('\n');
        let name = if parents_are_suites { path.next_back() } else { path.next() };
        failure.name = name.unwrap_or_default().to_owned();
    }
    TestRun {
        counts: tally(sum("fail") + sum("cancelled"), sum("pass"), sum("skipped")),
        accounted_for: totals.len() == words.len()
            && sum("cancelled") == 0
            && (failures.len()..=failures.len() + parents.len()).contains(&sum("fail"))
            && !output.has(|line| line.starts_with("# Error: ") || line.starts_with("ℹ Error: ")),
        failures,
        ..TestRun::default()
    }
}

fn total<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    let rest = line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ "))?;
    rest.strip_prefix(word)?.strip_prefix(' ').filter(|number| number.parse::<f64>().is_ok())
}

/// Each failure; None for a test or suite that fails only through its subtests.
fn from_tap(output: &mut Console) -> Vec<Option<TestFailure>> {
    let mut failures = Vec::new();
    let mut path: Vec<String> = Vec::new();
    let mut printed = Vec::new();
    let mut at = output.end(0, |line| line.starts_with("TAP version "));
    let end = output.end(at, |line| line.starts_with("1.."));
    while at < end {
        let line = output.lines[at];
        let (depth, text) = (indent(line) / 4, line.trim_start());
        let mut next = at + 1;
        if let Some(name) = text.strip_prefix("# Subtest: ") {
            path.truncate(depth);
            path.push(name.replace("\\#", "#").replace("\\\\", "\\"));
        } else if text.starts_with("# Error: ") && text.contains("asynchronous activity") {
            at = next;
            continue;
        } else if let Some(comment) = text.strip_prefix("# ") {
            printed.push(comment);
        } else if text.starts_with("ok ") {
            printed.clear();
        } else if text.starts_with("not ok ") && !text.contains(" # TODO") {
            next =
                output.end(next, |it| it.trim() == "..." && indent(it) == depth * 4 + 2).min(end);
            path.truncate(depth + 1);
            failures.push(from_yaml(&path, &output.lines[at + 1..next], &printed, output));
            printed.clear();
        }
        output.take(at..next);
        at = next;
    }
    output.take_each(|line| line.starts_with("1.."));
    failures
}

fn from_yaml(
    path: &[String],
    yaml: &[&str],
    printed: &[&str],
    output: &Console,
) -> Option<TestFailure> {
    let yaml = tidy(yaml);
    let field = |key: &str| -> Vec<&str> {
        let mut lines = yaml.iter().skip_while(|line| !line.starts_with(key));
        let value = lines.next().map(|line| line[key.len()..].trim().trim_matches(['\'', '"']));
        let block = lines.map_while(|line| line.strip_prefix("  "));
        value.filter(|value| *value != "|-").into_iter().chain(block).collect()
    };
    if field("failureType:") == ["subtestsFailed"] {
        return None;
    }
    let mut detail = tidy(&field("error:"));
    let stack = field("stack:").into_iter().filter(|it| !frames::is_javascript_library(it));
    detail.extend(stack.map(|frame| format!("    at {frame}")));
    Some(failure(&field("location:").concat(), path, detail, printed, output))
}

fn from_spec(output: &mut Console, totals: usize) -> Vec<Option<TestFailure>> {
    // The closing list has each failure's place and error, but only the tree has its suites.
    let mut paths: HashMap<&str, VecDeque<Vec<String>>> = HashMap::new();
    let mut open: Vec<&str> = Vec::new();
    let mut printed: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut in_tree = Vec::new();
    let mut since = 0;
    let mut failures = Vec::new();
    for (at, &line) in output.lines[..totals].iter().enumerate() {
        let (depth, text) = (indent(line) / 2, line.trim_start());
        if let Some(name) = text.strip_prefix("▶ ") {
            open.truncate(depth);
            open.push(name);
        } else if let Some(name) = failed_name(text) {
            if open.get(depth) == Some(&name) {
                failures.push(None);
            } else {
                in_tree.push(name);
            }
            open.truncate(depth);
            let path = open.iter().chain([&name]).take(32).map(|name| name.to_string()).collect();
            paths.entry(name).or_default().push_back(path);
            printed.insert(name, output.lines[since..at].to_vec());
        } else if !text.starts_with("✔ ") {
            continue;
        }
        since = at + 1;
    }
    let Some(list) = output.find(totals, |line| line == "✖ failing tests:") else {
        return vec![];
    };
    output.take(list..list + 1);
    let mut explained: HashMap<&str, usize> = HashMap::new();
    let ends = |line: &str| !(line.is_empty() || line.starts_with([' ', '✖', '⚠']));
    for (place, lines) in output.take_blocks(|line| line.starts_with("test at "), ends) {
        let Some(name) = lines.first().and_then(|line| failed_name(line)) else { continue };
        *explained.entry(name).or_default() += 1;
        let path = paths.get_mut(name).and_then(VecDeque::pop_front);
        // After its stack, an error's properties say the same again.
        let end = lines.iter().position(|it| it.trim().starts_with("at ") && it.ends_with(" {"));
        let detail = frames::javascript(&lines[1..end.map_or(lines.len(), |end| end + 1)]);
        let (place, printed) = (&place["test at ".len()..], printed.remove(name));
        let path = path.unwrap_or_else(|| vec![name.to_owned()]);
        failures.push(Some(failure(place, &path, detail, &printed.unwrap_or_default(), output)));
    }
    // A test that the list lacks has no file, so it cannot be told from its namesakes.
    for name in in_tree {
        match explained.get_mut(name) {
            Some(left @ 1..) => *left -= 1,
            _ => failures.push(Some(TestFailure { id: name.to_owned(), ..TestFailure::default() })),
        }
    }
    failures
}

/// Not a test that is marked to do, whose line goes on after the time.
fn failed_name(line: &str) -> Option<&str> {
    let (name, time) = line.strip_prefix("✖ ")?.rsplit_once(" (")?;
    time.ends_with("ms)").then_some(name)
}

fn failure(
    place: &str,
    path: &[String],
    detail: Vec<String>,
    printed: &[&str],
    output: &Console,
) -> TestFailure {
    let file = output.relative(&pattern!(r":[0-9]+:[0-9]+$").replace(place, ""));
    let outermost = path.first().map_or("", String::as_str);
    if output.relative(outermost) == file || outermost.ends_with(&format!("/{file}")) {
        // The file's process failed, and what it printed is all that says why.
        let detail = [frames::javascript(printed), detail].concat();
        let cause = detail.iter().find(|line| line.contains("Error")).cloned().unwrap_or_default();
        return TestFailure { id: file.clone(), file, cause, detail, ..TestFailure::default() };
    }
    let message = detail.iter().map(|line| line.trim()).take_while(|it| !it.starts_with("at "));
    let is_legend = |line: &&str| *line == "+ actual - expected";
    TestFailure {
        id: format!("{file} > {}", path.join(" > ")),
        is_test: true,
        name: path.join("\n"),
        cause: message.filter(|line| !is_legend(line)).take(4).collect::<Vec<_>>().join(" "),
        file,
        detail,
        printed: Vec::new(),
    }
}

fn select(wanted: &Wanted) -> Option<Vec<TypedWord>> {
    let arguments = Arguments::read(wanted.arguments, &FLAGS).without_targets();
    // Node reads no options after the first file.
    if arguments.may_have_targets() {
        return None;
    }
    let pattern = wanted.name_pattern().filter(|_| !arguments.has("--test-name-pattern"));
    let mut words = arguments.into_words();
    words.extend(
        pattern.map(|pattern| TypedWord::literal(&format!("--test-name-pattern={pattern}"))),
    );
    words.extend(wanted.files().into_iter().map(TypedWord::literal));
    Some(words)
}
