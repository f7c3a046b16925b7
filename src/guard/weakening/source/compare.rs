//! Finds the tests that a turn deleted and the marks that it added, across all of its files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use super::scan::{self, Mark, Scan, Test};
use crate::guard::weakening::found::{Changed, Findings, Weakened, quoted};
use crate::guard::weakening::names::fits_any;

/// More deleted tests than this in one file make one entry.
const TESTS_NAMED: usize = 3;
/// How many candidates each old test or mark is compared with.
const CANDIDATES: usize = 500;

/// Something, and the index of the changed file that it is in.
type InFile<'a, Item> = (usize, &'a Item);

pub fn in_changes(changes: &[Changed]) -> Findings {
    let scan =
        |path, text: Option<&str>| text.map(|text| scan::scan(path, text)).unwrap_or_default();
    let before: Vec<Scan> = changes.iter().map(|change| scan(change.path, change.before)).collect();
    let after: Vec<Scan> = changes.iter().map(|change| scan(change.path, change.after)).collect();

    let tests = compare_tests(&before, &after);
    let new_tests: HashSet<_> = tests.new.iter().map(|(file, test)| (*file, &test.name)).collect();
    let is_on_new_tests = |file: usize, mark: &Mark| {
        let is_new = |name: &String| new_tests.contains(&(file, name));
        match &mark.test {
            Some(name) => is_new(name),
            None if mark.skips && changes[file].before.is_none() => {
                after[file].tests.iter().all(|test| is_new(&test.name))
            }
            None => false,
        }
    };
    let mut marks = new_marks(changes, &before, &after);
    marks.retain(|(file, mark)| !(mark.is_routine && is_on_new_tests(*file, mark)));

    let mut found = Vec::new();
    for (file, mark) in marks {
        let skipped = mark.test.as_deref().filter(|_| mark.skips);
        let on = skipped.map(|name| format!(" on {}", quoted(name))).unwrap_or_default();
        let what = format!("new {}{on}", quoted(&mark.shown));
        let weakened = Weakened { loses_test: mark.skips, ..Weakened::at(mark.line, what) };
        found.push((changes[file].path.into(), weakened));
    }
    let mut deleted = BTreeMap::<usize, Vec<String>>::new();
    for (file, test) in tests.old {
        deleted.entry(file).or_default().push(quoted(&test.name));
    }
    for (file, names) in deleted {
        let whats = if names.len() > TESTS_NAMED {
            vec![format!("deleted {} tests: {}, …", names.len(), names[..TESTS_NAMED].join(", "))]
        } else {
            names.iter().map(|name| format!("deleted test {name}")).collect()
        };
        let weakened =
            whats.into_iter().map(|what| Weakened { loses_test: true, ..Weakened::at(0, what) });
        found.extend(weakened.map(|weakened| (changes[file].path.into(), weakened)));
    }
    found
}

fn all<'a, Item>(
    scans: &'a [Scan],
    of: impl Fn(&'a Scan) -> &'a Vec<Item>,
) -> Vec<InFile<'a, Item>> {
    let files = scans.iter().enumerate();
    files.flat_map(|(file, scan)| of(scan).iter().map(move |item| (file, item))).collect()
}

fn new_marks<'a>(
    changes: &[Changed],
    before: &'a [Scan],
    after: &'a [Scan],
) -> Vec<InFile<'a, Mark>> {
    let mut both =
        Unpaired { old: all(before, |scan| &scan.marks), new: all(after, |scan| &scan.marks) };
    let covers = |old: &Mark, new: &Mark| {
        old.rules.is_empty() || !new.rules.is_empty() && new.rules.is_subset(&old.rules)
    };
    both.pair(|(file, mark)| (file, &mark.name, &mark.place), covers);
    // A new version of a tool often has another name for the same complaint.
    let is_swap = |old: &Mark, new: &Mark| (1..=old.rules.len()).contains(&new.rules.len());
    both.pair(|(file, mark)| (file, &mark.name, &mark.place), is_swap);
    both.pair(|(_, mark)| (&mark.name, &mark.place), covers);
    // What is left may be a mark whose line was edited, or whose test was renamed. That cannot be
    // so if its code is still there unmarked, or was there unmarked before.
    both.old.retain(|(file, mark)| !after[*file].places.contains(&mark.place));
    both.new.sort_by_key(|(file, mark)| before[*file].places.contains(&mark.place));
    let unmarked_before =
        both.new.partition_point(|(file, mark)| !before[*file].places.contains(&mark.place));
    let certain = both.new.split_off(unmarked_before);
    // Files that came and went are taken for one file, which was renamed.
    let lasts = |file: usize| changes[file].before.and(changes[file].after).map(|_| file);
    both.pair(|(file, mark)| (lasts(file), &mark.name), covers);
    [both.new, certain].concat()
}

/// Leaves the tests that were deleted, and those that are new.
fn compare_tests<'a>(before: &'a [Scan], after: &'a [Scan]) -> Unpaired<'a, Test> {
    let now = all(after, |scan| &scan.tests);
    let mut both = Unpaired { old: all(before, |scan| &scan.tests), new: now.clone() };
    // A file that was moved and then edited has its earlier text under both of its names.
    let mut homes = HashMap::new();
    both.old.retain(|(file, test)| homes.entry((&test.name, &test.words)).or_insert(*file) == file);

    both.pair(|(file, test)| (file, &test.name), |_, _| true);
    both.pair(|(_, test)| &test.name, |_, _| true);
    both.pair(|(_, test)| &test.shape, |_, _| true);
    both.pair(|_| (), is_renamed);

    let has_cases = |(_, test): &&InFile<Test>| {
        let cases = "parametrize parameterized ParameterizedTest each rstest Theory subTest";
        test.heading.iter().chain(&test.words).any(|word| fits_any(cases, word))
    };
    let is_changed = |(file, test): &&InFile<Test>| {
        let is_same = |old: &Test| old.heading == test.heading && old.words == test.words;
        !before[*file].tests.iter().any(is_same)
    };
    if !both.old.is_empty() {
        let tables = now.iter().filter(has_cases).take(CANDIDATES).filter(is_changed);
        let tables: Vec<_> = tables.collect();
        both.old.retain(|(_, old)| !tables.iter().any(|(_, table)| is_case_of(old, table)));
    }
    both
}

/// How much two sets overlap, from 0 to 1.
fn likeness(one: &BTreeSet<String>, other: &BTreeSet<String>) -> f32 {
    2.0 * one.intersection(other).count() as f32 / (one.len() + other.len()).max(1) as f32
}

fn keeps_subject(old: &Test, new: &Test) -> bool {
    old.subjects.is_empty() || !old.subjects.is_disjoint(&new.words)
}

/// The more alike two bodies are, the less else it takes.
pub fn is_renamed(old: &Test, new: &Test) -> bool {
    let bodies = likeness(&old.words, &new.words);
    bodies > 0.85
        || bodies > 0.6 && keeps_subject(old, new)
        || bodies > 0.33 && likeness(&old.name_words, &new.name_words) >= 0.5
}

/// Whether a test was merged into one that runs over a table of cases.
fn is_case_of(old: &Test, table: &Test) -> bool {
    let is_kept = |word: &&String| table.words.contains(*word) || table.heading.contains(*word);
    4 * old.words.iter().filter(is_kept).count() >= 3 * old.words.len() && keeps_subject(old, table)
}

/// What has no counterpart yet on the other side of the change.
struct Unpaired<'a, Item> {
    old: Vec<InFile<'a, Item>>,
    new: Vec<InFile<'a, Item>>,
}

impl<'a, Item> Unpaired<'a, Item> {
    /// Takes out each old and new item that have the same key and fit each other.
    fn pair<Key: Hash + Eq>(
        &mut self,
        key: impl Fn(InFile<'a, Item>) -> Key,
        fit: impl Fn(&Item, &Item) -> bool,
    ) {
        let mut waiting = HashMap::<Key, Vec<usize>>::new();
        for (index, new) in self.new.iter().enumerate().rev() {
            waiting.entry(key(*new)).or_default().push(index);
        }
        let mut is_left = vec![true; self.new.len()];
        self.old.retain(|old| {
            let Some(candidates) = waiting.get_mut(&key(*old)) else { return true };
            let mut nearest = (0..candidates.len()).rev().take(CANDIDATES);
            let found = nearest.find(|at| fit(old.1, self.new[candidates[*at]].1));
            found.map(|at| is_left[candidates.remove(at)] = false).is_none()
        });
        let mut is_left = is_left.into_iter();
        self.new.retain(|_| is_left.next() == Some(true));
    }
}
