//! Finds what makes a failing test easier to pass: its assertions, expected values and snapshots.

use std::collections::BTreeSet;
use std::path::Path;

use super::claims::{Claim, ClaimKind, ClaimReader, Term};
use super::compare::is_renamed;
use super::languages::rules_for;
use super::scan::{Test, scan};
use crate::guard::weakening::found::{Changed, Findings, Weakened, quoted};
use crate::guard::weakening::names::is_test_file;
use crate::project::catalog::ecosystems::{self, ends_like};

pub fn is_snapshot(path: &Path) -> bool {
    ecosystems::sections("snapshots").flat_map(|it| it.files).any(|it| ends_like(path, it))
}

pub fn eased(changes: &[Changed], failed: &BTreeSet<String>) -> Findings {
    let in_file = |&Changed { path, before, after }: &Changed| match is_snapshot(path) {
        true => in_snapshot(path, before?, after.unwrap_or_default()),
        false => in_source(path, before?, after?, failed),
    };
    let all = changes.iter().filter_map(|change| Some((change.path, in_file(change)?)));
    all.flat_map(|(path, found)| found.into_iter().map(move |it| (path.into(), it))).collect()
}

fn in_snapshot(path: &Path, before: &str, after: &str) -> Option<Vec<Weakened>> {
    // Tests share such a file, so a new test adds a paragraph to it, or lines below a new heading.
    let is_shared = path.extension().is_some_and(|it| it == "snap" || it == "ambr");
    let mut entries = before.split_inclusive("\n\n").flat_map(|it| it.split_inclusive("# ---\n"));
    let only_grows = is_shared && entries.all(|entry| after.contains(entry.trim_end()));
    let is_insta = before.starts_with("---\n");
    let is_kept = before.trim_end() == after.trim_end() || only_grows && !is_insta;
    (!is_kept).then(|| vec![Weakened::at(0, "updated snapshots".to_owned())])
}

fn in_source(
    path: &Path,
    before: &str,
    after: &str,
    failed: &BTreeSet<String>,
) -> Option<Vec<Weakened>> {
    let (language, old, new) = (rules_for(path)?, scan(path, before), scan(path, after));
    let (was, now) = (ClaimReader::new(language, &old), ClaimReader::new(language, &new));
    let compare = |old: Vec<Claim>, new: Vec<Claim>, place: String| {
        let (line, what) = difference(&old, &new, |name| !now.mentions(name))?;
        Some(Weakened::at(line, format!("{what} {place}")))
    };
    if old.tests.is_empty() {
        // A program that is a test as a whole, as is usual in C.
        let fails = failed.is_empty() || failed.iter().any(|id| names_file(id, path));
        let found = || compare(was.of_file(), now.of_file(), "in a failing test".to_owned());
        return Some(vec![(fails && is_test_file(path)).then(found)??]);
    }
    let in_test = |test: &Test| {
        let is_namesake = |other: &&Test| other.name == test.name;
        let is_new = |new: &&Test| old.tests.iter().all(|old| old.name != new.name);
        let rank = old.tests.iter().filter(is_namesake).position(|it| it.named == test.named)?;
        let same = new.tests.iter().filter(is_namesake).nth(rank);
        let same =
            same.or_else(|| new.tests.iter().filter(is_new).find(|it| is_renamed(test, it)))?;
        let place = format!("in the failing test {}", quoted(&test.name));
        compare(was.of_test(test), now.of_test(same), place)
    };
    Some(failing(path, &old.tests, failed).into_iter().filter_map(in_test).collect())
}

/// An id stands for the test with the longest name in it or, failing that, for the file it names.
fn failing<'a>(path: &Path, tests: &'a [Test], failed: &BTreeSet<String>) -> Vec<&'a Test> {
    let extension = format!(".{}", path.extension().unwrap_or_default().to_string_lossy());
    let mut names = BTreeSet::new();
    for id in failed {
        let is_in_id = |test: &&Test| {
            let name = test.name.trim_matches('`');
            has(id, name) || has(id, &format!("test_{}", name.replace(' ', "_")))
        };
        let is_here = names_file(id, path);
        match tests.iter().filter(is_in_id).max_by_key(|test| test.name.len()) {
            Some(best) if is_here || !has(id, &extension) => drop(names.insert(&best.name)),
            None if is_here => return tests.iter().collect(),
            _ => {}
        }
    }
    tests.iter().filter(|test| failed.is_empty() || names.contains(&test.name)).collect()
}

/// A class or a test program is named as its file is, without the extension.
fn names_file(id: &str, path: &Path) -> bool {
    has(id, &path.file_stem().unwrap_or_default().to_string_lossy())
}

fn has(id: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    id.match_indices(name).any(|(at, _)| {
        !id[at + name.len()..].starts_with(is_word)
            && (name.starts_with('.') || !id[..at].ends_with(is_word))
    })
}

/// The first claim that is lost or changed, or else a new way out of the test, with its line.
fn difference(
    old: &[Claim],
    new: &[Claim],
    is_gone: impl Fn(&str) -> bool,
) -> Option<(usize, String)> {
    // Tests often fail because the function that they call has a new name.
    let is_same = |old: &Term, new: &Term| {
        old.text == new.text || old.is_under_test && new.is_under_test && is_gone(&old.text)
    };
    let keeps = |old: &Claim, new: &Claim| {
        let mut rest = new.terms.iter();
        (old.kind == ClaimKind::Table || old.terms.len() == new.terms.len())
            && old.terms.iter().all(|term| rest.any(|it| is_same(term, it)))
    };
    let is_lost =
        |old: &&Claim| old.kind != ClaimKind::Escape && !new.iter().any(|it| keeps(old, it));
    let lost = old.iter().find(is_lost);
    let kind = lost.map_or(ClaimKind::Escape, |it| it.kind);
    let added = new.iter().find(|new| new.kind == kind && !old.iter().any(|old| keeps(old, new)));
    Some(match (lost, added) {
        (Some(lost), Some(now)) => {
            (now.line, format!("changed {} to {}", quoted(&lost.text), quoted(&now.text)))
        }
        (Some(lost), None) => (0, format!("removed {}", quoted(&lost.text))),
        (None, escape) => (escape?.line, format!("new {}", quoted(&escape?.text))),
    })
}

#[cfg(test)]
#[test]
fn each_runners_id_finds_its_test() {
    for (file, text, id, expected) in [
        ("test_a.py", "def test_a():\ndef test_ab():", "test_a.py::test_ab[1-2]", "test_ab"),
        ("test_a.py", "def test_a():\ndef test_b():", "test_other.py::test_b", ""),
        ("test_a.py", "def test_x():\ndef test_y():", "test_a.py", "test_x test_y"),
        ("a.test.ts", "it('adds', f)\nit('adds up', f)", "a.test.ts > sum > adds up", "adds up"),
        ("a_test.go", "func TestA(\nfunc TestB(", "example.com/a TestB/small", "TestB"),
        ("lib.rs", "#[test]\nfn adds(\n#[test]\nfn negates(", "tests::adds", "adds"),
        ("ATest.java", "@Test void a() {}\n@Test void b() {}", "com.x.ATest.b", "b"),
        ("a_test.rb", "test 'adds up' do\ntest 'b' do", "ATest#test_adds_up", "adds up"),
        ("a_test.cc", "TEST(A, Adds) {}\nTEST(A, Negates) {}", "A.Adds", "Adds"),
    ] {
        let (path, failed) = (Path::new(file), BTreeSet::from([id.to_owned()]));
        let tests = scan(path, text).tests;
        let names = failing(path, &tests, &failed).into_iter().map(|test| &*test.name);
        assert_eq!(Vec::from_iter(names).join(" "), expected, "{id}");
    }
}
