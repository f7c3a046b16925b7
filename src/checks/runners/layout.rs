//! Reads a runner's console by the patterns that describe it.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::sync::OnceLock;

use regex::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

use super::console::Console;
use super::frames;
use super::run::{TestFailure, TestRun, tally};

/// Compiled when first used, since a gate shows only one or two of all the runners.
/// `^` and `$` match at each line.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct LazyPattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Deref for LazyPattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let built = RegexBuilder::new(&self.source).multi_line(true).build();
            built.unwrap_or_else(|error| panic!("a test compiles every pattern: {error}"))
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConsoleLayout {
    /// Unless the gate's command shows the runner, its output must hold one of these texts.
    signs: Vec<String>,
    /// The first group of each match is a part of the totals.
    counts: Option<LazyPattern>,
    /// The lines to count, for a runner that prints no totals.
    passed: Option<LazyPattern>,
    skipped: Option<LazyPattern>,
    /// The heading of a failure, with the groups `name`, and optionally `id`, `file`, `message`
    /// and `place`.
    headings: Vec<LazyPattern>,
    /// Headings count only after such a line, and up to one that `ends`.
    section: Option<LazyPattern>,
    /// The line that ends a failure's text, if the next heading does not.
    ends: LazyPattern,
    /// A failure's text stands above its heading.
    #[serde(default)]
    text_above: bool,
    /// A closing list, whose first group is the `file` of each failure in turn.
    places: Option<LazyPattern>,
}

/// The unread lines as one text, since a heading may have several.
struct JoinedLines {
    text: String,
    starts: Vec<usize>,
}

impl JoinedLines {
    fn of(lines: &[&str]) -> Self {
        let advance =
            |at: &mut usize, line: &&str| Some(std::mem::replace(at, *at + line.len() + 1));
        Self { text: lines.join("\n"), starts: lines.iter().scan(0, advance).collect() }
    }

    /// Each match, with the numbers of its lines.
    fn matches<'a>(&'a self, pattern: &'a Regex) -> Vec<(Range<usize>, Captures<'a>)> {
        let after = |offset: usize| self.starts.partition_point(|start| *start <= offset);
        let with_lines = |found: Captures<'a>| {
            let whole = found.get_match();
            (after(whole.start()).saturating_sub(1)..after(whole.end()), found)
        };
        pattern.captures_iter(&self.text).map(with_lines).collect()
    }
}

impl ConsoleLayout {
    pub fn read(&self, console: &mut Console, is_noise: impl Fn(&str) -> bool) -> TestRun {
        let is_sign = |line: &str| self.signs.iter().any(|sign| line.contains(sign));
        if !console.is_expected && !console.has(is_sign) {
            return TestRun::default();
        }
        let joined = JoinedLines::of(&console.lines);
        let all = |pattern: &'_ Option<LazyPattern>| -> Vec<(Range<usize>, String)> {
            let found = pattern.iter().flat_map(|pattern| joined.matches(pattern));
            found
                .map(|(lines, it)| (lines, squeezed(it.get(1).map_or("", |it| it.as_str()))))
                .collect()
        };
        let lines_of = |found: &[(Range<usize>, _)]| found.iter().map(|it| it.0.start).collect();
        let ends: Vec<usize> = joined.matches(&self.ends).iter().map(|it| it.0.start).collect();
        let sections: Vec<usize> = lines_of(&all(&self.section));
        let last_before = |marks: &[usize], line: usize| {
            marks[..marks.partition_point(|mark| *mark < line)].last().copied()
        };
        let mut headings: Vec<_> = self.headings.iter().flat_map(|it| joined.matches(it)).collect();
        headings.retain(|(lines, _)| {
            self.section.is_none()
                || last_before(&sections, lines.start) > last_before(&ends, lines.start)
        });
        headings.sort_by_key(|(lines, _)| lines.start);
        headings.dedup_by(|next, first| next.0.start < first.0.end);

        let mut failures: Vec<TestFailure> = Vec::new();
        let mut seen: HashMap<String, usize> = HashMap::new();
        for (index, (lines, found)) in headings.iter().enumerate() {
            let body = if self.text_above {
                let previous = index.checked_sub(1).map(|at| headings[at].0.end);
                let end = last_before(&ends, lines.start).map(|end| end + 1);
                previous.max(end).unwrap_or(0)..lines.start
            } else {
                let next = headings.get(index + 1).map(|(lines, _)| lines.start);
                let end = ends.get(ends.partition_point(|end| *end < lines.end)).copied();
                lines.end..next.into_iter().chain(end).min().unwrap_or(console.lines.len())
            };
            let group =
                |name: &str| found.name(name).into_iter().flat_map(|it| it.as_str().lines());
            let mut said: Vec<&str> = group("message").collect();
            said.extend(console.take(body).into_iter().chain(group("place")));
            console.take(lines.clone());
            let failure = failure_of(found, without_noise(&said, &is_noise));
            // A test may have a heading for each failed assertion, and one more in a closing list.
            match seen.get(&failure.id).filter(|_| self.section.is_none()) {
                Some(at) => failures[*at].detail.extend(failure.detail),
                None => {
                    seen.insert(failure.id.clone(), failures.len());
                    failures.push(failure);
                }
            }
        }

        let (places, totals) = (all(&self.places), all(&self.counts));
        if places.len() == failures.len() {
            failures.iter_mut().zip(&places).for_each(|(it, (_, place))| it.file.clone_from(place));
        }
        let (passed, skipped) = (all(&self.passed), all(&self.skipped));
        for (lines, _) in places.iter().chain(&totals).chain(&passed).chain(&skipped) {
            console.take(lines.clone());
        }
        let counts = match passed.len() + failures.len() + skipped.len() {
            1.. if self.counts.is_none() => tally(failures.len(), passed.len(), skipped.len()),
            _ => totals.into_iter().map(|(_, part)| part).collect::<Vec<_>>().join(", "),
        };
        let skipped = skipped.into_iter().map(|(_, name)| name).collect();
        TestRun { counts, failures, skipped, ..TestRun::default() }
    }

    #[cfg(test)]
    pub fn patterns(&self) -> impl Iterator<Item = &LazyPattern> {
        let optional = [&self.counts, &self.passed, &self.skipped, &self.section, &self.places];
        optional.into_iter().flatten().chain(&self.headings).chain([&self.ends])
    }
}

/// Drops each noisy line, and the excerpt of source that is indented under a noisy frame.
fn without_noise(lines: &[&str], is_noise: impl Fn(&str) -> bool) -> Vec<String> {
    let mut in_frame = false;
    let is_kept = |line: &&&str| {
        let is_excerpt = in_frame && line.starts_with(' ');
        let is_dropped = is_excerpt || is_noise(line);
        in_frame = is_excerpt || is_dropped && line.contains(": 0x");
        !is_dropped
    };
    let kept: Vec<&str> = lines.iter().filter(is_kept).copied().collect();
    frames::javascript(&kept)
}

fn failure_of(heading: &Captures, detail: Vec<String>) -> TestFailure {
    let group = |name: &str| heading.name(name).map(|found| squeezed(found.as_str()));
    let name = group("name").unwrap_or_default();
    TestFailure {
        id: group("id").unwrap_or_else(|| name.clone()),
        is_test: !name.is_empty(),
        file: group("file").unwrap_or_default(),
        name,
        cause: frames::likely_cause(&detail),
        detail,
        printed: Vec::new(),
    }
}

/// A name that is laid out over several lines, on one.
fn squeezed(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
