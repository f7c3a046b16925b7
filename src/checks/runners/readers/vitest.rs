//! vitest's terminal reporters.

use super::jest;
use crate::base::model::text::{clip, pattern};
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, first_line, number_of};
use crate::checks::runners::runner::RunnerCode;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "vitest",
    read,
    starts: |program, rest| match (program, rest) {
        ("vitest", ["related" | "bench" | "list" | "watch" | "dev", ..]) => None,
        ("vitest", _) => Some(rest.starts_with(&["run"]).into()),
        _ => None,
    },
    partial_flags: &["--bail"],
    first_failure: Some("--bail=1"),
    select: |wanted| {
        // A subcommand that follows a flag would be taken for a target.
        let is_late = wanted.arguments.iter().any(|word| word.text == "run");
        let arguments = Arguments::read(wanted.arguments, &FLAGS);
        // The report puts ` > ` after a suite, where the filter has a space. A name may hold it too.
        let pattern = wanted.name_pattern().map(|pattern| pattern.replace(" > ", "[ >]+"));
        (!is_late).then(|| jest::by_name_and_file(wanted, pattern, arguments, str::to_owned))
    },
};

pub const FLAGS: Flags = Flags {
    switches: "--run --globals --coverage --passWithNoTests",
    with_value: "-t --testNamePattern -c --config -r --root --dir --project --reporter --pool \
                 --environment --bail --exclude --maxWorkers",
};

fn read(output: &mut Console) -> TestRun {
    // The list of tests and the totals go to stdout, the failures to stderr, and turbo mixes the two.
    let mut files = take_totals_among_failures(output);
    let tests = output.take_each(|line| line.starts_with("      Tests  "));
    output.take_each(|line| line.starts_with("   Start at  ") || line.starts_with("   Duration  "));
    let mut failures = Vec::new();
    let mut has_stray_errors = false;
    for (banner, lines) in output.take_blocks(is_section, is_totals) {
        let is_listed = |line: &str| pattern!(r"^ +([✓×❯] .*\dms$|[→↓] )").is_match(line);
        let lines: Vec<&str> = lines.iter().copied().filter(|line| !is_listed(line)).collect();
        let banner = banner.trim_matches(['⎯', ' ']);
        has_stray_errors |= banner.starts_with("Unhandled");
        if ["Unhandled Rejection", "Uncaught Exception", "Unhandled Error", "Startup Error"]
            .contains(&banner)
        {
            let advice = lines.iter().position(|line| line.starts_with("The latest test that"));
            failures.push(explained(banner, &lines[..advice.unwrap_or(lines.len())]));
            continue;
        }
        // Tests that fail alike share one block, under all their titles.
        let head = lines.iter().take_while(|it| it.is_empty() || it.starts_with(" FAIL "));
        let (head, rest) = lines.split_at(head.count());
        let shared = explained("", rest);
        for (index, title) in head.iter().filter_map(|it| it.strip_prefix(" FAIL ")).enumerate() {
            // Any of them may be the one shown, but a huge block is not worth copying each time.
            let shown = shared.detail.iter().take(if index == 0 { usize::MAX } else { 40 });
            let detail = shown.map(|line| clip(line, 400).into()).collect();
            let cause = clip(&shared.cause, 400).into();
            failures.push(TestFailure { cause, detail, ..titled(title.trim()) });
        }
    }
    // A test with several errors, as from `expect.soft`, has a block for each.
    failures.dedup_by(|next, first| {
        let same = next.id == first.id;
        if same {
            first.detail.append(&mut next.detail);
        }
        same
    });
    files.extend(output.take_each(is_totals));
    let counts = tests.last().map_or("", |line| line.trim().trim_start_matches("Tests").trim());
    TestRun {
        counts: jest::telling_counts(counts, &failures).replace(" |", ","),
        accounted_for: matches!(files[..], [files] if adds_up(files))
            && adds_up(counts)
            && number_of("failed", counts) == failures.len()
            && !has_stray_errors,
        found_no_tests: output.has(|line| line.starts_with("No test files found, exiting"))
            && !output.has(|line| line.starts_with("filter: ")),
        failures,
        ..TestRun::default()
    }
}

fn is_section(line: &str) -> bool {
    line.starts_with('⎯')
}

fn is_totals(line: &str) -> bool {
    line.starts_with(" Test Files ")
}

/// Those that come before a failure's closing line, such as `⎯⎯[1/2]⎯`, and so do not end the report.
fn take_totals_among_failures<'a>(output: &mut Console<'a>) -> Vec<&'a str> {
    let (mut totals, mut is_among_failures) = (Vec::new(), false);
    for line in output.lines.iter_mut().rev() {
        if is_section(line) {
            is_among_failures = line.trim_start_matches('⎯').starts_with('[');
        } else if is_among_failures && is_totals(line) {
            totals.push(std::mem::take(line));
        }
    }
    totals
}

/// `1 failed | 2 passed (3)` does; after a bail it does not.
fn adds_up(totals: &str) -> bool {
    let sum: usize =
        ["failed", "passed", "skipped", "todo"].iter().map(|word| number_of(word, totals)).sum();
    totals.ends_with(&format!("({sum})"))
}

/// From `|project| file > suite > test`, or `file [ file ]` for a file that does not load.
fn titled(title: &str) -> TestFailure {
    let title = title.split_once(" [ ").filter(|_| !title.contains(" > ")).map_or(title, |it| it.0);
    let path = title.strip_prefix('|').and_then(|rest| rest.split_once("| "));
    // In colour, the project's name has spaces around it in place of the bars.
    let path = path.or(title.split_once("  ").filter(|(project, _)| !project.contains(" > ")));
    let path = path.map_or(title, |(_, path)| path);
    let (file, name) = path.split_once(" > ").unwrap_or((path, ""));
    let (id, file, name) = (title.to_owned(), file.to_owned(), name.to_owned());
    TestFailure { id, is_test: !name.is_empty(), file, name, ..TestFailure::default() }
}

fn explained(id: &str, lines: &[&str]) -> TestFailure {
    let detail = frames::javascript(lines);
    TestFailure { id: id.to_owned(), cause: first_line(&detail), detail, ..TestFailure::default() }
}
