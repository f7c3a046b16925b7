//! pytest: its report's sections, its short summary, and a `conftest.py` that does not load.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::Path;

use crate::base::model::text::pattern;
use crate::base::shell::{TypedWord, joined};
use crate::base::sys::fs;
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, number_of, tidy};
use crate::checks::runners::runner::RunnerCode;
use crate::checks::runners::selection::{Precision, Wanted, distinct};
use crate::project::tasks::{self, GateText};

pub const RUNNER: RunnerCode = RunnerCode {
    name: "pytest",
    read,
    starts: |program, _| matches!(program, "pytest" | "py.test").then_some(0),
    partial_flags: &["-x", "--exitfirst", "--maxfail", "--lf", "--last-failed", "--testmon"],
    first_failure: Some("-x"),
    select,
};

const FLAGS: Flags = Flags {
    switches: "-q -v -x -s -l --quiet --verbose --exitfirst --showlocals --strict-markers \
               --strict-config --disable-warnings --doctest-modules --ff \
               --failed-first --lf --last-failed --pyargs",
    with_value: "-k -m -p -c -o -n -r -W --tb --maxfail --ignore --deselect --rootdir --timeout \
                 --durations --color --junitxml --cov-report --cov-fail-under --import-mode --dist",
};

const LAST_FAILED: &str = ".pytest_cache/v/cache/lastfailed";

/// The text under a test's title in the report.
struct TitledLines<'a> {
    title: &'a str,
    lines: Vec<&'a str>,
}

fn read(output: &mut Console) -> TestRun {
    let mut failures = unloadable_conftest(output);
    let reached_end = output.has(|line| line.ends_with("[100%]"));
    let pretty_counts = take_pretty_summary(output);
    let sections = output.take_blocks(
        |line| matches!(banner(line), Some("ERRORS" | "FAILURES" | "short test summary info")),
        |line| is_other_section(line) || is_interruption(line) || totals(line).is_some(),
    );
    // Errors and failures are listed apart, and one test can have both.
    let mut blocks: [Vec<Option<TitledLines>>; 2] = Default::default();
    let mut summary = Vec::new();
    for (title, lines) in sections {
        match banner(title) {
            Some("FAILURES") => blocks[0].extend(split(lines).into_iter().map(Some)),
            Some("ERRORS") => blocks[1].extend(split(lines).into_iter().map(Some)),
            _ => summary.extend(lines),
        }
    }
    let reported = blocks[0].len() + blocks[1].len();
    let mut by_title: HashMap<(usize, String), VecDeque<usize>> = HashMap::new();
    for (kind, blocks) in blocks.iter().enumerate() {
        for (at, block) in blocks.iter().flatten().enumerate() {
            by_title.entry((kind, block.title.to_owned())).or_default().push_back(at);
        }
    }
    for (kind, subtest, entry) in summary.iter().filter_map(|line| summary_entry(line)) {
        let key = |node: &str| (kind, format!("{}{subtest}", title_of(node)));
        let (node, message) = split_entry(entry, |node| by_title.contains_key(&key(node)));
        let at = by_title.get_mut(&key(node)).and_then(VecDeque::pop_front);
        let block = at.and_then(|at| blocks[kind][at].take());
        failures.push(of_node(node, &subtest, block.map(|it| it.lines), message));
    }
    // With `-rs`, and with some plugins, the summary leaves failures out, and a title lacks its file.
    let cached = LazyCell::new(|| last_failed(&output.dir));
    for TitledLines { title, lines } in blocks.into_iter().flatten().flatten() {
        let is_shown = |node: &&String| {
            let file = node.split("::").next().unwrap_or_default();
            lines.iter().any(|line| line.starts_with(file))
        };
        let node = match cached.get(title).map_or(&[][..], Vec::as_slice) {
            [only] => Some(only),
            namesakes => namesakes.iter().find(is_shown),
        };
        failures.push(match node {
            Some(node) => of_node(node, "", Some(lines), ""),
            None => explained(title.into(), Some(lines), ""),
        });
    }

    let all_totals = output.take_each(|line| totals(line).is_some());
    let counts = all_totals.last().and_then(|line| totals(line)).unwrap_or(&pretty_counts);
    let counted = ["failed", "error", "errors"].map(|word| number_of(word, counts));
    let agrees = match all_totals.len() {
        // `-qq` prints no totals.
        0 => reached_end && reported == failures.len(),
        runs => runs == 1 && counted.iter().sum::<usize>() == failures.len(),
    };
    if !failures.is_empty() {
        let is_warnings = |line: &str| banner(line) == Some("warnings summary");
        output.take_blocks(is_warnings, |line| line.starts_with("-- Docs: "));
        output.take_each(|line| line.starts_with("-- Docs: "));
    }
    let broke = |line: &str| line.starts_with("ERROR: ") || line.starts_with("INTERNALERROR>");
    let cut_short = output.has(|line| is_interruption(line) || broke(line));
    let partial = output.has(|line| line.starts_with("run-last-failure: rerun"));
    // The workers of pytest-xdist do not say how many tests they deselected.
    let has_workers = output.has(|line| {
        line == "bringing up nodes..." || line.starts_with("created: ") && line.contains(" worker")
    });
    TestRun {
        counts: counts.to_owned(),
        failures,
        accounted_for: agrees && !cut_short && !partial,
        found_no_tests: pattern!("^(no tests ran|([0-9]+ (skipped|warnings?)(, )?)+)$")
            .is_match(counts)
            && !cut_short
            && !has_workers,
        ..TestRun::default()
    }
}

fn of_node(node: &str, subtest: &str, lines: Option<Vec<&str>>, message: &str) -> TestFailure {
    let (file, name) = node.split_once("::").unwrap_or((node, ""));
    let failure = explained(format!("{node}{subtest}"), lines, message);
    TestFailure { file: file.into(), name: name.into(), is_test: !name.is_empty(), ..failure }
}

/// The failing tests in pytest's own cache, as they are named from `dir`, by their titles.
fn last_failed(dir: &Path) -> HashMap<String, Vec<String>> {
    let cache_in = |root| Some((root, fs::read_text(&Path::join(root, LAST_FAILED)).ok()?));
    let (root, text) = dir.ancestors().find_map(cache_in).unwrap_or((dir, String::new()));
    let mut by_title = HashMap::<_, Vec<_>>::new();
    for node in serde_json::from_str::<BTreeMap<String, bool>>(&text).unwrap_or_default().keys() {
        let node = node.strip_prefix(&(fs::relative(dir, root) + "/")).unwrap_or(node);
        by_title.entry(title_of(node)).or_default().push(node.to_owned());
    }
    by_title
}

/// pytest-pretty, which is active once it is installed, ends with a table and a list of counts.
fn take_pretty_summary(output: &mut Console) -> String {
    let is_table = |line: &str| line.starts_with(['┏', '┃', '┡', '│', '└']);
    output.take_blocks(|line| line.trim() == "Summary of Failures", |line| !is_table(line));
    let is_title = |line: &str| line.starts_with("Results (") && line.ends_with("s):");
    let (_, counts) = output.take_blocks(is_title, |it| !it.starts_with(' ')).pop().unzip();
    counts.unwrap_or_default().iter().map(|line| line.trim()).collect::<Vec<_>>().join(", ")
}

fn unloadable_conftest(output: &mut Console) -> Vec<TestFailure> {
    let starts = |line: &str| line.contains(" while loading conftest '");
    let Some(start) = output.find(0, starts) else { return Vec::new() };
    // Tests that run pytest themselves can print this too.
    if output.has(|line| banner(line) == Some("FAILURES")) {
        return Vec::new();
    }
    let error = output.end(start, |line| line.starts_with("E "));
    let lines = output.take(start..output.end(error, |line| !line.starts_with('E')));
    let file = output.relative(lines[0].split('\'').nth(1).unwrap_or_default());
    vec![explained(format!("{file} does not load"), Some(lines[1..].to_vec()), "")]
}

fn banner(line: &str) -> Option<&str> {
    line.starts_with("==").then(|| line.trim_matches('=').trim())
}

fn is_other_section(line: &str) -> bool {
    let titles =
        ["warnings summary", "PASSES", "XFAILURES", "XPASSES", "slowest", "tests coverage"];
    banner(line).is_some_and(|title| titles.iter().any(|known| title.starts_with(known)))
        || line.starts_with("---------- coverage:")
}

fn is_interruption(line: &str) -> bool {
    line.starts_with("!!!") && line.ends_with("!!!")
}

fn totals(line: &str) -> Option<&str> {
    let (counts, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
    let is_time = || pattern!(r"^[0-9]+\.[0-9]+s( \([0-9:]+\))?$").is_match(time);
    let is_counts = || pattern!(r"^no tests ran$|^([0-9]+ [a-z ]+(, |$))+$").is_match(counts);
    (!line.starts_with(' ') && is_time() && is_counts()).then_some(counts)
}

fn split(lines: Vec<&str>) -> Vec<TitledLines<'_>> {
    let mut blocks: Vec<TitledLines> = Vec::new();
    for line in lines {
        let title = line.trim_matches('_').strip_prefix(' ').and_then(|it| it.strip_suffix(' '));
        if let Some(title) = title.filter(|_| line.starts_with('_') && !line.starts_with("_ _ ")) {
            let prefixes =
                ["ERROR at setup of ", "ERROR at teardown of ", "ERROR collecting ", "[doctest] "];
            let title = prefixes.iter().find_map(|it| title.strip_prefix(it)).unwrap_or(title);
            blocks.push(TitledLines { title, lines: Vec::new() });
        } else if let Some(block) = blocks.last_mut().filter(|_| !is_worker_label(line)) {
            block.lines.push(line);
        }
    }
    blocks
}

/// pytest-xdist starts each block with the worker that ran the test.
fn is_worker_label(line: &str) -> bool {
    line.starts_with("[gw") && line.contains(" -- Python ")
}

/// Which list a summary line belongs to, its subtest's label after a space, and the rest of it.
fn summary_entry(line: &str) -> Option<(usize, String, &str)> {
    if let Some(rest) = line.strip_prefix("SUBFAILED") {
        let (label, _) = rest[..rest.find("::")?].rsplit_once(' ')?;
        return Some((0, format!(" {}", label.trim()), &rest[label.len() + 1..]));
    }
    let failed = line.strip_prefix("FAILED ").map(|entry| (0, String::new(), entry));
    failed.or_else(|| Some((1, String::new(), line.strip_prefix("ERROR ")?)))
}

/// Parts `node - message`, where a parameter in the node may hold ` - ` too.
fn split_entry(entry: &str, has_block: impl Fn(&str) -> bool) -> (&str, &str) {
    let ends = entry.match_indices(" - ").map(|(at, _)| at).take(8).chain([entry.len()]);
    let is_closed = |node: &str| !title_of(node).contains('[') || node.ends_with(']');
    let end = ends.clone().find(|end| has_block(&entry[..*end]));
    let end = end.or_else(|| ends.clone().find(|end| is_closed(&entry[..*end])));
    let (node, message) = entry.split_at(end.unwrap_or(entry.len()));
    (node, message.trim_start_matches(" - "))
}

/// `a.py::Class::test[x::y]` has the title `Class.test[x::y]`.
fn title_of(node: &str) -> String {
    let name = node.split_once("::").map_or(node, |(_, name)| name);
    let (path, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
    path.replace("::", ".") + parameters
}

fn explained(id: String, lines: Option<Vec<&str>>, message: &str) -> TestFailure {
    let lines = lines.unwrap_or_default();
    let is_capture = |line: &&str| line.starts_with("--") && line.contains("- Captured ");
    let (trace, printed) = lines.split_at(lines.iter().position(is_capture).unwrap_or(lines.len()));
    let printed: Vec<&str> = printed.iter().copied().filter(|line| !is_capture(line)).collect();
    let detail = frames::python(trace);
    let cause = if detail.is_empty() { message.into() } else { frames::python_cause(&detail) };
    TestFailure { id, cause, detail, printed: tidy(&printed), ..TestFailure::default() }
}

/// The value of `PYTEST_ADDOPTS` that deselects all but these tests and their namesakes.
pub fn filter_option(failures: &[TestFailure]) -> Option<String> {
    let function = |failure: &'_ TestFailure| {
        let found = pattern!(r"^(?:\w+::)*(\w+)(?:$|\[)").captures(&failure.name)?;
        Some(found[1].to_owned())
    };
    let functions = failures.iter().map(function).collect::<Option<Vec<_>>>()?;
    Some(format!("-k \"{}\"", distinct(functions.iter().map(String::as_str)).join(" or ")))
}

/// A gate of one command, with `more` options for any pytest that it starts. None if something
/// other than its line sets `PYTEST_ADDOPTS`, since one value would replace the other.
pub fn with_options(gate: &str, dir: &Path, more: &str) -> Option<String> {
    const NAME: &str = "PYTEST_ADDOPTS";
    let [link] = &tasks::chain(gate)?[..] else { return None };
    let (own, rest) = match link.words.first()?.text.split_once('=') {
        Some((NAME, own)) => (own, joined(&link.words[1..])),
        _ => ("", joined(&link.words)),
    };
    let options = TypedWord::literal(format!("{own} {more}").trim_start()).typed;
    let is_free = std::env::var_os(NAME).is_none() && !GateText::read(&rest, dir).mentions(NAME);
    (is_free && !own.contains('$')).then(|| format!("{NAME}={options} {rest}"))
}

fn select(wanted: &Wanted) -> Option<Vec<TypedWord>> {
    // A whole file could hold tests that such a gate leaves out.
    let picks_tests = wanted.arguments.iter().any(|word| word.text.contains("::"));
    if picks_tests && wanted.precision != Precision::Test {
        return None;
    }
    let node = |failure: &&TestFailure| match (wanted.precision, failure.name.as_str()) {
        (Precision::File, _) | (_, "") => failure.file.clone(),
        (Precision::Function, name) => {
            format!("{}::{}", failure.file, name.split('[').next().unwrap_or(name))
        }
        (Precision::Test, name) => format!("{}::{name}", failure.file),
    };
    let nodes: Vec<String> = wanted.failures.iter().map(node).collect();
    // A file that is named is collected whatever the pattern for test files says.
    let mut given = wanted.arguments.to_vec();
    let is_pattern =
        |pair: &[TypedWord]| pair[0].text == "-o" && pair[1].text.starts_with("python_files=");
    if let Some(at) = given.windows(2).position(is_pattern).filter(|_| !wanted.in_script) {
        given.drain(at..at + 2);
    }
    let arguments = Arguments::read(&given, &FLAGS).without_targets();
    Some(arguments.and(distinct(nodes.iter().map(String::as_str))))
}
