//! Drops the frames of libraries and runtimes from each language's stack traces.

use std::cmp::Reverse;
use std::path::{MAIN_SEPARATOR, Path};

use regex::Captures;

use super::run::{TestFailure, indent, tidy};
use crate::base::model::text::pattern;
use crate::base::sys::paths::from_address;

/// Makes the frames' paths relative to `dir`. A path in a message may be the value that is wrong.
pub fn shorten_paths(failure: &mut TestFailure, dir: &Path) {
    let native = format!("{}{MAIN_SEPARATOR}", dir.display());
    // Node and Go write these slashes on Windows too.
    let forward = native.replace(MAIN_SEPARATOR, "/");
    let prefixes = [forward, native];
    let frame = pattern!(r#"^(E )?\s*(File "|at |❯ |\S+:[0-9]+(:|$))"#);
    let lines = failure.detail.iter_mut().chain([&mut failure.cause]);
    for line in lines.filter(|line| frame.is_match(line)) {
        let plain = pattern!(r"file:/\S+").replace(line, |it: &Captures| from_address(&it[0]));
        if let Some(prefix) = prefixes.iter().find(|prefix| plain.contains(*prefix)) {
            *line = plain.replacen(prefix, "", 1);
        }
    }
}

/// Python's own tracebacks, and pytest's long and short ones.
pub fn python(lines: &[&str]) -> Vec<String> {
    let mut kept: Vec<&str> = Vec::new();
    let mut entry_start = 0;
    let mut in_library = false;
    for &line in lines {
        if line.starts_with("_ _ _") {
            (entry_start, in_library) = (kept.len(), false);
        } else if pattern!(r#"^\s*File ".*", line \d+|^[^\sE>].*:\d+: in \S+$"#).is_match(line) {
            in_library = is_python_library(line);
            kept.extend((!in_library).then_some(line));
        } else if is_python_library(line) && pattern!(r"^[^\sE>].*:\d+:( \w+)?$").is_match(line) {
            // A long entry names its file last. Only its error is worth keeping.
            let entry = kept.split_off(entry_start);
            kept.extend(entry.into_iter().filter(|line| line.starts_with("E ")));
            entry_start = kept.len();
        } else if !(in_library && indent(line) >= 4) {
            in_library = false;
            let is_filler = line.trim_matches([' ', '^', '~']).is_empty()
                || line == "E"
                || line.starts_with("self = <") && line.ends_with('>');
            kept.extend((!is_filler).then_some(line));
        }
    }
    tidy(&kept)
}

fn is_python_library(line: &str) -> bool {
    let marks = ["site-packages", "dist-packages", "/lib/python3", "\\Lib\\", "<frozen "];
    marks.iter().any(|mark| line.contains(mark))
}

/// The exception that ends a Python traceback.
pub fn python_cause(detail: &[String]) -> String {
    let marked = |line: &&String| line.starts_with("E ");
    let last_error = detail.iter().rev().skip_while(|line| !marked(line)).take_while(marked);
    // A syntax error shows its place first, indented further.
    let outermost = last_error.map(|line| &line[1..]).max_by_key(|line| Reverse(indent(line)));
    let after_frames = || {
        let frame = detail.iter().rposition(|line| line.trim_start().starts_with("File \""));
        detail[frame.unwrap_or(0)..].iter().find(|line| indent(line) == 0).map(String::as_str)
    };
    outermost.or_else(after_frames).unwrap_or_default().trim().to_owned()
}

/// V8's `at` lines, and vitest's `❯` lines.
pub fn javascript(lines: &[&str]) -> Vec<String> {
    let is_own = |line: &&str| {
        let frame = line.trim_start();
        !((frame.starts_with("at ") || frame.starts_with("❯ ")) && is_javascript_library(frame))
    };
    tidy(&lines.iter().copied().filter(is_own).collect::<Vec<_>>())
}

pub fn is_javascript_library(frame: &str) -> bool {
    ["node_modules", "node:", "(<anonymous>)", "(index "].iter().any(|mark| frame.contains(mark))
}

/// A backtrace, where a frame is a numbered function and then its place.
pub fn rust(lines: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut in_backtrace = false;
    for (at, &line) in lines.iter().enumerate() {
        let text = line.trim_start();
        let is_function = || pattern!(r"^\d+: ").is_match(text);
        if text == "stack backtrace:" {
            in_backtrace = true;
        } else if in_backtrace && (text.starts_with("at ") || is_function()) {
            let libraries = ["/rustc/", ".cargo", ".rustup"];
            let is_own = text.starts_with("at ") && !libraries.iter().any(|it| text.contains(it));
            if is_own && !lines[at - 1].ends_with("{{closure}}") {
                kept.extend([lines[at - 1], line]);
            }
        } else if !(text.starts_with("note: ") && text.contains("RUST_BACKTRACE")) {
            in_backtrace = false;
            kept.push(line);
        }
    }
    tidy(&kept)
}

/// Goroutine dumps, where a frame is a function and then its place after a tab.
pub fn go(lines: &[&str], dir: &Path) -> Vec<String> {
    let mut kept = Vec::new();
    for &line in lines {
        let place = line.strip_prefix('\t').filter(|place| place.contains(".go:"));
        let is_library = place.is_some_and(|place| {
            !Path::new(place).starts_with(dir)
                && ["/src/", "/pkg/mod/", "_testmain.go"].iter().any(|mark| place.contains(mark))
        });
        if is_library {
            kept.pop();
        } else if !line.starts_with("goroutine ") {
            kept.push(place.and(line.rsplit_once(" +0x")).map_or(line, |(place, _)| place));
        }
    }
    tidy(&kept)
}

/// The frames of the JVM, its test frameworks and its build tools.
pub fn is_jvm_library(line: &str) -> bool {
    let frame = pattern!(
        r"(?x)^\s+(\.\.\.\ [0-9]+\ more$|at\ (app//)?
        (java|jdk|sun|com\.sun|junit|worker|scala|kotlinx?|munit|sbt|io\.kotest
        |org\.(junit|gradle|apache\.maven|scalatest|assertj|hamcrest|testng|mockito))\.)"
    );
    frame.is_match(line)
}

/// The first lines that read like a failed assertion or an error, for a runner of any language.
pub fn likely_cause(detail: &[String]) -> String {
    let telling = pattern!(
        r"(?i-u)expected|actual|\bgot\b|^(left|right):|which is|(^|(?u:[^_]))error|exception|assert|\s[!=]==\s|failed"
    );
    let is_source = pattern!(r"^(at |# |Failure/Error:|code:|[0-9]+ \||\+ expected - actual)");
    let said: Vec<_> =
        detail.iter().map(|line| line.trim()).filter(|line| !is_source.is_match(line)).collect();
    // The heading of a diff is the same for every failure, so its first changes stand for it.
    let is_heading = |pair: &[&str]| pair[0].starts_with("--- ") && pair[1].starts_with("+++ ");
    let (said, diff) = said.split_at(said.windows(2).position(is_heading).unwrap_or(said.len()));
    let changed = |sign| diff.iter().skip(2).find(|line| line.starts_with(sign));

    let start = said.iter().position(|line| telling.is_match(line)).unwrap_or(0);
    // A line that ends in a colon announces the next.
    let length = if said.get(start).is_some_and(|line| line.ends_with(':')) { 2 } else { 1 };
    let (opening, rest) = said[start..].split_at(length.min(said.len() - start));
    let values = rest.iter().take(4).filter(|line| telling.is_match(line) && line.len() < 80);
    let values = values.take(2).chain(['-', '+'].into_iter().filter_map(changed));
    let opening = (!opening.is_empty()).then(|| opening.join(" "));
    Vec::from_iter(opening.as_deref().into_iter().chain(values.copied())).join("; ")
}

#[cfg(test)]
#[test]
fn a_cause_is_what_went_wrong_and_not_a_heading_or_the_tests_source() {
    for (detail, cause) in [
        (
            "--- expected\n+++ actual\n@@ -1 +1 @@\n-\"en.a\"\n+\"en.b\"\na_test.rb:13",
            "-\"en.a\"; +\"en.b\"",
        ),
        (
            "Failed asserting that.\n--- Expected\n+++ Actual\n@@ @@\n-'a'\n+'b'",
            "Failed asserting that.; -'a'; +'b'",
        ),
        (
            "Failure/Error: verify\nToken::Expired:\n  It has expired",
            "Token::Expired: It has expired",
        ),
        (
            "Failure/Error:\n  expect do\n  end.not_to raise_error\n  expected no Exception",
            "expected no Exception",
        ),
        ("Expected: 5\n  Actual: 6", "Expected: 5; Actual: 6"),
        ("", ""),
    ] {
        assert_eq!(likely_cause(&Vec::from_iter(detail.lines().map(str::to_owned))), cause);
    }
}
