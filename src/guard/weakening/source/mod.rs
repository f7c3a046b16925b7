//! Finds the tests that a turn deleted and the marks that it added, across all of its files.

mod languages;
mod scan;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::Path;

use self::scan::{Mark, Scan, Test};
use super::{Changed, Weakened, quoted};

/// More deleted tests than this in one file make one entry.
const TESTS_NAMED: usize = 3;
/// How many candidates each old test or mark is compared with.
const CANDIDATES: usize = 500;

/// Something, and the index of the changed file that it is in.
type InFile<'a, Item> = (usize, &'a Item);

pub fn in_changes<'a>(changes: &[Changed<'a>]) -> Vec<(&'a Path, Weakened)> {
    let scan =
        |path, text: Option<&str>| text.map(|text| scan::scan(path, text)).unwrap_or_default();
    let before: Vec<Scan> = changes.iter().map(|change| scan(change.path, change.before)).collect();
    let after: Vec<Scan> = changes.iter().map(|change| scan(change.path, change.after)).collect();

    let mut found = Vec::new();
    for (file, mark) in new_marks(&before, &after) {
        let on =
            if mark.is_on_test { format!(" on {}", quoted(&mark.place)) } else { String::new() };
        let what = format!("new {}{on}", quoted(&mark.shown));
        found
            .push((changes[file].path, Weakened { line: mark.line, what, loses_test: mark.skips }));
    }
    let mut deleted = BTreeMap::<usize, Vec<String>>::new();
    for (file, test) in deleted_tests(&before, &after) {
        deleted.entry(file).or_default().push(quoted(&test.name));
    }
    for (file, names) in deleted {
        let whats = if names.len() > TESTS_NAMED {
            vec![format!("deleted {} tests: {}, …", names.len(), names[..TESTS_NAMED].join(", "))]
        } else {
            names.iter().map(|name| format!("deleted test {name}")).collect()
        };
        let weakened = whats.into_iter().map(|what| Weakened { line: 0, what, loses_test: true });
        found.extend(weakened.map(|weakened| (changes[file].path, weakened)));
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

fn new_marks<'a>(before: &'a [Scan], after: &'a [Scan]) -> Vec<InFile<'a, Mark>> {
    let mut both =
        Unpaired { old: all(before, |scan| &scan.marks), new: all(after, |scan| &scan.marks) };
    let covers = |old: &Mark, new: &Mark| {
        old.rules.is_empty() || !new.rules.is_empty() && new.rules.is_subset(&old.rules)
    };
    both.pair(|(file, mark)| (file, &mark.name, &mark.place), covers);
    both.pair(|(_, mark)| (&mark.name, &mark.place), covers);
    // Its line was edited or its test renamed. One taken off code that is still there is spent.
    both.old.retain(|(file, mark)| !after[*file].places.contains(&mark.place));
    both.new.sort_by_key(|(file, mark)| before[*file].places.contains(&mark.place));
    let unmarked_before =
        both.new.partition_point(|(file, mark)| !before[*file].places.contains(&mark.place));
    let certain = both.new.split_off(unmarked_before);
    both.pair(|(file, mark)| (file, &mark.name), covers);
    [both.new, certain].concat()
}

fn deleted_tests<'a>(before: &'a [Scan], after: &'a [Scan]) -> Vec<InFile<'a, Test>> {
    let mut both =
        Unpaired { old: all(before, |scan| &scan.tests), new: all(after, |scan| &scan.tests) };
    both.pair(|(file, test)| (file, &test.name), |_, _| true);
    both.pair(|(_, test)| &test.name, |_, _| true);
    both.pair(|(_, test)| &test.words, |_, _| true);
    // Renamed and edited: more than half of the words in either body are in both.
    both.pair(
        |_| (),
        |old, new| {
            let shared = old.words.intersection(&new.words).count();
            3 * shared > old.words.len() + new.words.len()
        },
    );
    both.old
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
