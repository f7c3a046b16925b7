//! Puts tests in order, by how likely the change broke them and by what they cost.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use super::Evidence;
use super::sources::{Language, Source, Sources};
use super::words::{self, ChangedNames};
use crate::base::model::text::pattern;
use crate::base::sys::fs;

/// A Python file with more tests than this is taken apart, if it costs more than a first step may.
const FEW_TESTS: usize = 5;
/// Tests that are this much less likely than the likeliest are left to the whole gate.
const FAINT: f64 = 0.1;
const MOST_CHANGED: usize = 100;
const MOST_CALLING_SOURCES: usize = 300;

/// Tests that are picked together.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// A file, a Go package's folder, or one of cargo's filters.
    pub target: String,
    /// One function of the file.
    pub function: Option<String>,
    /// The target's name in the history, and what all of its tests cost.
    pub name: String,
    pub whole_cost: Duration,
    pub cost: Duration,
    pub is_measured: bool,
}

struct Target<'a> {
    files: Vec<&'a Source>,
    text: String,
    /// Stands for its cost, where no run has shown that.
    size: f64,
}

/// The likeliest for its cost comes first. Empty if nothing points at any test, or there is only one
/// file. `is_run` says whether the gate can be made to run a file.
pub fn candidates(
    dir: &Path,
    language: Language,
    evidence: &Evidence,
    is_run: &dyn Fn(&str) -> bool,
    split_above: Option<Duration>,
) -> Vec<Candidate> {
    let (sources, mut names) = (Sources::of(dir, language), ChangedNames::default());
    let mut changed = Vec::new();
    for path in evidence.changed.iter().take(MOST_CHANGED) {
        let file = fs::resolve(&evidence.root.join(path));
        if !file.starts_with(dir) {
            continue;
        }
        match language.has(path) {
            true => {
                let now = fs::read_text(&file).unwrap_or_default();
                names.add_change(&(evidence.text_before)(path).unwrap_or_default(), &now);
            }
            false => names.add_name(module_of(path)),
        }
        changed.push(fs::relative(&file, dir));
    }
    let changed: Vec<&str> = changed.iter().map(String::as_str).collect();
    let all = sources.read(&changed);
    let mut users: Vec<_> =
        all.iter().filter(|it| it.distance.is_some() && !language.is_test(&it.path)).collect();
    users.sort_by_key(|it| it.distance);
    names.add_callers(users.iter().take(MOST_CALLING_SOURCES).map(|it| &*it.text));

    let mut targets = BTreeMap::<String, Target>::new();
    for file in all.iter().filter(|it| language.is_test(&it.path) && is_run(&it.path)) {
        let empty = Target { files: Vec::new(), text: String::new(), size: 0.0 };
        let target = targets.entry(sources.reported_name(&file.path)).or_insert(empty);
        target.files.push(file);
        target.text += &file.text;
        // Outside Python, loading a file takes as long as many of its tests.
        target.size += size(&file.text) + if language == Language::Python { 0.5 } else { 20.0 };
    }
    if targets.len() < 2 && split_above.is_none() {
        return Vec::new();
    }
    let total_size: f64 = targets.values().map(|it| it.size).sum();
    let relevance = names.relevance(&Vec::from_iter(targets.values().map(|it| &*it.text)));
    let is_source = |path: &&&str| language.has(path) && !language.is_test(path);
    let tests = || targets.values().flat_map(|it| &it.files).map(|it| &*it.path);
    let namesakes =
        |source: &&str| nearest(tests().filter(|it| subject_of(it) == subject_of(source)), source);
    let named: BTreeSet<&str> = changed.iter().filter(is_source).flat_map(namesakes).collect();

    let (mut ranked, mut functions) = (Vec::new(), Vec::new());
    for ((name, target), relevance) in targets.iter().zip(relevance) {
        let path = &*target.files[0].path;
        if evidence.never_alone.contains(&**name) || path.starts_with(['-', '@']) {
            continue;
        }
        let distance = target.files.iter().filter_map(|it| it.distance).min();
        let causes = evidence.history.broken_by(name);
        let is_near = changed.iter().filter(is_source).any(|source| closeness(path, source) > 0);
        let signs = [
            (distance == Some(0) || evidence.failed.contains(name), 2.0),
            (target.files.iter().any(|it| named.contains(&*it.path)), 0.6),
            (causes.is_some_and(|it| evidence.changed.iter().any(|path| it.contains(path))), 0.6),
            (causes.is_some() && distance.is_some(), 0.1),
            (distance.is_some(), 0.05 + 0.3 / f64::from(distance.unwrap_or(1).max(1)).powi(2)),
            (is_near, 0.03),
            // A subprocess or a plugin reaches code without an import.
            (true, relevance * if distance.is_some() { 1.0 } else { 0.4 }),
        ];
        let likelihood: f64 = signs.iter().filter(|(holds, _)| *holds).map(|it| it.1).sum();
        let guess = evidence.whole_time.mul_f64(target.size / total_size);
        let reported = evidence.history.reported(name).map(|time| time + guess / 2);
        let measured = evidence.history.measured(name);
        let cost = measured.or(reported).unwrap_or(guess);
        let folder = Path::new(path).parent().unwrap_or(Path::new("")).display();
        let candidate = Candidate {
            target: if language == Language::Go { format!("./{folder}") } else { path.to_owned() },
            function: None,
            name: name.clone(),
            whole_cost: cost,
            cost,
            is_measured: measured.or(reported).is_some(),
        };
        let own = split_above
            .filter(|it| cost > *it && likelihood > 0.0)
            .map(|_| test_functions(&target.text));
        match own.filter(|it| it.len() > FEW_TESTS) {
            None => ranked.push((likelihood, candidate)),
            Some(own) => functions.extend(own.iter().map(|(function, text)| {
                // `-k` also takes the tests that have this name within theirs, or within their file's.
                let taken = own.iter().filter(|it| it.0.contains(function)).map(|it| size(it.1));
                let files = targets.iter().filter(|it| it.0.contains(function)).map(|it| it.1.size);
                let cost = cost.mul_f64(taken.chain(files).sum::<f64>() / target.size);
                let function = Some((*function).to_owned());
                (likelihood, text.clone(), Candidate { function, cost, ..candidate.clone() })
            })),
        }
    }
    // Each has a share of its file's likelihood, by what it speaks of. Those that speak of nothing
    // still get a later step, since a test can reach the change by a name that is not seen.
    let relevance = names.relevance(&Vec::from_iter(functions.iter().map(|it| &*it.1)));
    let shares = functions.into_iter().zip(relevance);
    ranked.extend(shares.map(|((likelihood, _, it), own)| (likelihood * (0.1 + 0.55 * own), it)));

    let best = ranked.iter().map(|it| it.0).fold(0.0, f64::max);
    ranked.retain(|(likelihood, _)| *likelihood > best * FAINT);
    // The signs are rough, so a cheap test with few of them must not come first for its cost alone.
    let least = evidence.whole_time.as_secs_f64() / 200.0;
    let worth =
        |(likelihood, it): &(f64, Candidate)| likelihood / (it.cost.as_secs_f64() + least).sqrt();
    ranked.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
    ranked.into_iter().map(|it| it.1).collect()
}

/// About how many tests a text has.
fn size(text: &str) -> f64 {
    let tests = pattern!(r"(?m-u)^\s*(?:(?:async )?def test|func Test|(?:it|test)[.(])");
    (tests.find_iter(text).count() + 4 * text.matches(".parametrize(").count()) as f64
}

/// The text of each of a Python file's tests, with its decorators and its class's name.
fn test_functions(text: &str) -> BTreeMap<&str, String> {
    let (mut all, mut decorators) = (BTreeMap::<&str, String>::new(), String::new());
    words::outline(text, |_, line, names| {
        match names.iter().position(|it| it.starts_with("test")) {
            Some(at) => {
                let own = all.entry(names[at]).or_insert_with(|| names[..at].join(" ") + "\n");
                own.extend([&*std::mem::take(&mut decorators), line, "\n"]);
            }
            None if line.trim_start().starts_with(['@', ')', '(', '[', ']'])
                || !decorators.is_empty() && !line.contains("def ") =>
            {
                decorators.extend([line, "\n"]);
            }
            None => decorators.clear(),
        }
    });
    all.retain(|_, text| size(text) > 0.0);
    all
}

/// The name that a file is imported by: its folder's, if it is that folder's entry point.
fn module_of(path: &str) -> &str {
    let mut stems = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    stems.find(|stem| !matches!(*stem, "index" | "__init__" | "__tests__")).unwrap_or(path)
}

/// What a source and its test have in common: `cart` for `_cart.py` and `test_cart.py`.
fn subject_of(path: &str) -> String {
    let name = module_of(path).trim_start_matches("test_").trim_end_matches("_test");
    name.replace(['_', '-'], "").to_lowercase()
}

/// How many of the source's folders the test's path has too, as a mirror under `tests` does.
fn closeness(test: &str, source: &str) -> usize {
    let folders: BTreeSet<&str> = test.rsplit('/').skip(1).collect();
    source.rsplit('/').skip(1).filter(|folder| folders.contains(folder)).count()
}

/// The closest tests, and of those the ones with the fewest other folders.
fn nearest<'a>(tests: impl Iterator<Item = &'a str> + Clone, source: &str) -> Vec<&'a str> {
    let rank = |test: &str| (closeness(test, source), std::cmp::Reverse(test.matches('/').count()));
    let best = tests.clone().map(&rank).max();
    tests.filter(|test| Some(rank(test)) == best).collect()
}
