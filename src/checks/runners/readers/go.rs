//! `go test`, with or without `-v`.

use std::collections::{HashMap, HashSet};

use super::compilers;
use crate::base::model::text::{count, pattern};
use crate::base::shell::{TypedWord, option_values};
use crate::checks::runners::arguments::{Arguments, Flags};
use crate::checks::runners::console::Console;
use crate::checks::runners::frames;
use crate::checks::runners::run::{TestFailure, TestRun, first_line, tidy};
use crate::checks::runners::runner::RunnerCode;
use crate::checks::runners::selection::Wanted;

pub const RUNNER: RunnerCode = RunnerCode {
    name: "go test",
    read,
    starts: |program, rest| (program == "go" && rest.starts_with(&["test"])).then_some(1),
    partial_flags: &["-failfast", "--failfast", "-test.failfast"],
    first_failure: Some("-failfast"),
    select,
};

pub const FLAGS: Flags = Flags {
    switches: "-v -race -short -cover -failfast -trimpath -benchmem -fullpath",
    with_value: "-run -skip -count -timeout -tags -parallel -cpu -shuffle -vet -mod -coverprofile \
                 -covermode -coverpkg -ldflags -gcflags",
};

fn read(output: &mut Console) -> TestRun {
    let found_no_tests = output.has(|line| line == "no packages to test");
    let mut run = TestRun { accounted_for: true, found_no_tests, ..TestRun::default() };
    let skipped = output.lines.iter().filter_map(|it| it.trim_start().strip_prefix("--- SKIP: "));
    run.skipped = skipped.filter_map(|rest| Some(rest.split(' ').next()?.to_owned())).collect();
    let (mut passed, mut failed, mut from) = (0, 0, 0);
    let mut is_only_package = false;
    while let Some(end) = output.find(from, |line| verdict(line).is_some()) {
        let line = output.lines[end];
        let start = (from..end).find(|at| is_start(output.lines[*at])).unwrap_or(end);
        let printed = output.lines[from..start].to_vec();
        from = end + 1;
        let Some((false, package)) = verdict(line) else {
            passed += 1;
            output.take(start..from);
            continue;
        };
        failed += 1;
        if line.ends_with(" failed]") {
            // The compiler's errors explain it, and this line stays for the tail.
            run.accounted_for = false;
            continue;
        }
        let lines = output.take(start..from);
        is_only_package = lines.ends_with(&["FAIL", "exit status 1", line]);
        let ran_to_end =
            is_only_package || lines.ends_with(&["FAIL", line]) || has_coverage(&lines);
        let failures = in_package(package, &lines[..lines.len() - 1], &printed, output);
        run.accounted_for &= ran_to_end;
        run.failures.extend(failures);
    }
    if failed > 0 {
        // A list of packages ends with one more line, unless the run was killed.
        run.accounted_for &= is_only_package || output.find(from, |it| it == "FAIL").is_some();
        output.take_each(|line| line == "FAIL");
    }
    let tests = count(run.failures.iter().filter(|failure| failure.is_test).count(), "test");
    run.counts = match (failed, passed) {
        (0, 0) => String::new(),
        (0, _) => format!("{} passed", count(passed, "package")),
        _ => format!("{tests} failed; {} failed, {passed} passed", count(failed, "package")),
    };
    run
}

/// Whether a package passed, and its path.
fn verdict(line: &str) -> Option<(bool, &str)> {
    let (word, rest) = line.split_once('\t')?;
    let package = rest.split(['\t', ' ']).next()?;
    matches!(word, "ok  " | "FAIL").then_some((word != "FAIL", package))
}

fn has_coverage(lines: &[&str]) -> bool {
    matches!(lines, [.., "FAIL", coverage, _] if coverage.starts_with("coverage: "))
}

fn is_start(line: &str) -> bool {
    line.starts_with("=== RUN ") || line.starts_with("--- FAIL: ") || is_crash(line)
}

fn is_crash(line: &str) -> bool {
    line.starts_with("panic: ") || line.starts_with("fatal error: ")
}

fn in_package(
    package: &str,
    lines: &[&str],
    before: &[&str],
    output: &Console,
) -> Vec<TestFailure> {
    let (lines, crash) =
        lines.split_at(lines.iter().position(|it| is_crash(it)).unwrap_or(lines.len()));
    let is_printed = |line: &&str| !line.starts_with("? ") && !compilers::is_go_error(line);
    let mut printed: Vec<&str> = before.iter().copied().filter(is_printed).collect();
    let mut logs: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut failed: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut current = "";
    for &line in lines {
        let marker = pattern!(r"^\s*(=== [A-Z]+|--- [A-Z]+:) +(\S+)").captures(line);
        if let Some((_, [marker, name])) = marker.map(|found| found.extract()) {
            current = name;
            match marker {
                "--- FAIL:" => failed.push((name, std::mem::take(&mut printed))),
                "--- PASS:" => printed.clear(),
                _ => {}
            }
        } else if line.starts_with("    ") || current.starts_with("Example") && line != "FAIL" {
            logs.entry(current).or_default().push(line);
        } else if line != "FAIL" {
            printed.push(line);
        }
    }
    let parents: HashSet<&str> =
        failed.iter().filter_map(|(name, _)| Some(name.rsplit_once('/')?.0)).collect();
    failed.retain(|(name, _)| !parents.contains(name) || logs.contains_key(name));
    let failure = |(name, printed): (&str, Vec<&str>)| {
        let detail = tidy(&logs.remove(name).unwrap_or_default());
        TestFailure {
            id: format!("{package}.{name}"),
            is_test: true,
            file: package.to_owned(),
            name: name.split('/').next().unwrap_or(name).to_owned(),
            cause: cause(&detail),
            detail,
            printed: tidy(&printed),
        }
    };
    let mut failures: Vec<TestFailure> = failed.into_iter().map(failure).collect();

    // A panic in a test's own goroutine follows that test's verdict. Any other has no test.
    let trace = frames::go(crash, &output.dir);
    let is_tests_own = crash.first().is_some_and(|line| line.contains(" [recovered"));
    if let Some(last) = failures.last_mut().filter(|_| is_tests_own) {
        last.cause = first_line(&trace);
        last.detail.extend(trace);
    } else if !crash.is_empty() || failures.is_empty() {
        let detail = if crash.is_empty() { tidy(&printed) } else { trace };
        let (id, file, cause) = (package.to_owned(), package.to_owned(), first_line(&detail));
        failures.push(TestFailure { id, file, cause, detail, ..TestFailure::default() });
    }
    failures
}

/// testify's `Error:` line, or else the last message: those before it are often only logs.
fn cause(detail: &[String]) -> String {
    let message = |line: &'_ String| {
        let place = pattern!(r"^\S+\.go:[0-9]+: ").find(line)?;
        Some(line[place.end()..].to_owned())
    };
    let error = detail.iter().find_map(|line| line.trim().strip_prefix("Error:"));
    let error = error.map(|error| error.trim().to_owned());
    error.or_else(|| detail.iter().rev().find_map(message)).unwrap_or_else(|| first_line(detail))
}

fn select(wanted: &Wanted) -> Option<Vec<TypedWord>> {
    let arguments = Arguments::read(wanted.arguments, &FLAGS);
    let packages = wanted.files();
    if arguments.has("-args") || packages.contains(&"command-line-arguments") {
        return None;
    }
    // A gate that picks subtests must go on picking them.
    let picks_subtests = option_values(wanted.arguments, "-run").any(|it| it.contains('/'));
    let pattern = wanted.name_pattern().filter(|_| !picks_subtests);
    // Go takes the packages only as one unbroken list.
    if arguments.may_have_targets() {
        return Some(arguments.without("-run").and(["-run", &pattern?]));
    }
    let arguments = arguments.without_targets();
    Some(match pattern {
        Some(pattern) => {
            arguments.without("-run").and(packages.into_iter().chain(["-run", &pattern]))
        }
        None => arguments.and(packages),
    })
}
