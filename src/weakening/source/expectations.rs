//! Finds what makes a failing test easier to pass: its assertions, expected values and snapshots.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::compare::is_renamed;
use super::languages::{CodePattern, rules_for};
use super::scan::{Scan, Test, scan, words};
use crate::catalog::ecosystems::{self, ends_like};
use crate::weakening::found::{Changed, Weakened, quoted};

/// The `[[expectation]]` of the catalogue.
#[derive(Deserialize)]
struct ExpectationRules {
    assertion: CodePattern,
    table: CodePattern,
    escape: CodePattern,
}

static RULES: LazyLock<ExpectationRules> =
    LazyLock::new(|| ecosystems::sections("expectation").next().expect("there is one").parse());

/// A line, with the lines that it is continued on.
struct Claim {
    line: usize,
    text: String,
    /// Alike however it is laid out or quoted.
    essence: Vec<u8>,
    kind: ClaimKind,
}

#[derive(Clone, Copy, PartialEq)]
enum ClaimKind {
    Assertion,
    Table,
    Escape,
}

pub fn is_snapshot(path: &Path) -> bool {
    ecosystems::sections("snapshots").flat_map(|it| it.files).any(|it| ends_like(path, it))
}

pub fn eased<'a>(changes: &[Changed<'a>], failed: &BTreeSet<String>) -> Vec<(&'a Path, Weakened)> {
    let in_file = |&Changed { path, before, after }: &Changed| {
        let (before, after) = (before?, after.unwrap_or_default());
        if is_snapshot(path) {
            // Tests share a file of snapshots, so a new test only adds lines to it.
            let mut lines = after.lines();
            let only_grows = before.lines().all(|old| lines.any(|new| new == old));
            let is_shared = path.extension().is_some_and(|it| it == "snap" || it == "ambr");
            let is_kept = before.trim_end() == after.trim_end() || only_grows && is_shared;
            return (!is_kept).then(|| vec![Weakened::at(0, "updated snapshots".to_owned())]);
        }
        let (old, new) = (scan(path, before), scan(path, after));
        let is_new = |test: &&Test| old.tests.iter().all(|old| old.name != test.name);
        let failing = failing(path, &old.tests, failed);
        let in_test = |test: &&Test| {
            let namesakes = |all: &'_ [Test]| {
                Vec::from_iter((0..all.len()).filter(|at| all[*at].name == test.name))
            };
            let rank =
                namesakes(&old.tests).iter().position(|at| old.tests[*at].named == test.named)?;
            let same = namesakes(&new.tests).get(rank).map(|at| &new.tests[*at]);
            let now =
                same.or_else(|| new.tests.iter().filter(is_new).find(|it| is_renamed(test, it)))?;
            difference(&claims(path, &old, test), &claims(path, &new, now), &test.name)
        };
        Some(failing.iter().filter_map(in_test).collect())
    };
    let all = changes.iter().filter_map(|change| Some((change.path, in_file(change)?)));
    all.flat_map(|(path, found)| found.into_iter().map(move |it| (path, it))).collect()
}

/// An id stands for the test with the longest name in it or, failing that, for the file it names.
fn failing<'a>(path: &Path, tests: &'a [Test], failed: &BTreeSet<String>) -> Vec<&'a Test> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = format!(".{}", file.rsplit('.').next().unwrap_or_default());
    let has = |id: &str, name: &str| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut places = id.match_indices(name).map(|(at, _)| (&id[..at], &id[at + name.len()..]));
        places.any(|(before, after)| {
            !after.starts_with(is_word) && (name.starts_with('.') || !before.ends_with(is_word))
        })
    };
    let is_meant = |id: &String, test: &Test| {
        let is_in_id = |test: &&Test| {
            has(id, test.name.trim_matches('`'))
                || has(id, &format!("test_{}", test.name.replace(' ', "_")))
        };
        match tests.iter().filter(is_in_id).max_by_key(|test| test.name.len()) {
            Some(best) => best.name == test.name && (has(id, &file) || !has(id, &extension)),
            None => has(id, &file),
        }
    };
    tests
        .iter()
        .filter(|test| failed.is_empty() || failed.iter().any(|id| is_meant(id, test)))
        .collect()
}

/// Those of the test, and the expected values that it takes from the top of its file.
fn claims(path: &Path, scan: &Scan, test: &Test) -> Vec<Claim> {
    let lines: Vec<(&str, &str)> = scan.code.lines().zip(scan.with_strings.lines()).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let claim = |line: usize| {
        let (code, _) = *lines.get(line - 1)?;
        let is_own = || rules_for(path).is_some_and(|rules| rules.assertion.is_in(code));
        let is_in_body = line > test.named && test.lines.contains(&line);
        let kind = match () {
            _ if line < test.named && test.lines.contains(&line) && code.contains('(') => {
                ClaimKind::Table
            }
            _ if RULES.table.is_in(code) => ClaimKind::Table,
            _ if line == test.named && !code.trim_end().ends_with([')', ';', '}']) => return None,
            _ if RULES.assertion.is_in(code) || is_own() => ClaimKind::Assertion,
            _ if is_in_body && RULES.escape.is_in(code) => ClaimKind::Escape,
            _ => return None,
        };
        let goes_on = |(next, _): &&(&str, &str)| {
            indent(next) > indent(code) || next.trim_start().starts_with([')', ']', '"', '`'])
        };
        let length = if kind == ClaimKind::Escape || line == test.named {
            0
        } else {
            lines[line..].iter().take_while(goes_on).count()
        };
        let all = &lines[line - 1..line + length];
        let bytes = all.iter().flat_map(|(code, text)| code.bytes().zip(text.bytes()));
        let counts = |(code, text): &(u8, u8)| code != text || !b" \t\"'`,;()".contains(text);
        let text = Vec::from_iter(all.iter().map(|(_, text)| *text)).join(" ");
        Some(Claim { line, text, essence: bytes.filter(counts).map(|(_, it)| it).collect(), kind })
    };
    let is_used_constant = |line: &usize| {
        let code = lines[line - 1].0;
        let name = code.split_once('=').and_then(|(start, _)| words(start).last());
        !scan.tests.iter().any(|test| test.lines.contains(line))
            && name.is_some_and(|name| test.words.contains(&name) && RULES.assertion.is_in(&name))
    };
    test.lines.clone().chain((1..=lines.len()).filter(is_used_constant)).filter_map(claim).collect()
}

/// The first claim that is lost or changed, or else a new way out of the test.
fn difference(old: &[Claim], new: &[Claim], test: &str) -> Option<Weakened> {
    let keeps = |old: &Claim, new: &Claim| {
        let mut rest = words(&new.text);
        old.essence == new.essence
            || old.kind == ClaimKind::Table
                && words(&old.text).all(|word| rest.any(|it| it == word))
    };
    let added = |kind: ClaimKind| {
        new.iter().find(|new| new.kind == kind && !old.iter().any(|old| keeps(old, new)))
    };
    let lost = old
        .iter()
        .find(|old| old.kind != ClaimKind::Escape && !new.iter().any(|new| keeps(old, new)));
    let (line, what) = match (lost, added(lost.map_or(ClaimKind::Escape, |it| it.kind))) {
        (Some(lost), Some(now)) => {
            (now.line, format!("changed {} to {}", quoted(&lost.text), quoted(&now.text)))
        }
        (Some(lost), None) => (0, format!("removed {}", quoted(&lost.text))),
        (None, escape) => (escape?.line, format!("new {}", quoted(&escape?.text))),
    };
    Some(Weakened::at(line, format!("{what} in the failing test {}", quoted(test))))
}
