//! What a runner's reader is given, and what it gives back.

use std::ops::Range;
use std::path::PathBuf;

/// A regular expression that is compiled when first used.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(super) use pattern;

/// The gate's output, less what earlier readers have taken.
pub struct Output<'a> {
    pub lines: Vec<&'a str>,
    /// Where the runner ran.
    pub dir: PathBuf,
}

impl<'a> Output<'a> {
    /// Takes lines, so that no other reader sees them and the tail does not repeat them.
    pub fn take(&mut self, range: Range<usize>) -> Vec<&'a str> {
        self.lines[range].iter_mut().map(std::mem::take).collect()
    }

    /// Takes every line that `is_wanted`.
    pub fn take_each(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
        self.lines.iter_mut().filter(|line| is_wanted(line)).map(std::mem::take).collect()
    }

    /// Takes each block: a line that `starts` one, and those after it up to one that `ends` it
    /// or starts the next.
    pub fn take_blocks(
        &mut self,
        starts: impl Fn(&str) -> bool,
        ends: impl Fn(&str) -> bool,
    ) -> Vec<(&'a str, Vec<&'a str>)> {
        let mut blocks = Vec::new();
        let mut from = 0;
        while let Some(start) = self.find(from, &starts) {
            from = self.end(start + 1, |line| starts(line) || ends(line));
            blocks.push((std::mem::take(&mut self.lines[start]), self.take(start + 1..from)));
        }
        blocks
    }

    pub fn find(&self, from: usize, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        (from..self.lines.len()).find(|at| is_wanted(self.lines[*at]))
    }

    /// Like `find`, but stops at the end of the output.
    pub fn end(&self, from: usize, is_end: impl Fn(&str) -> bool) -> usize {
        self.find(from, is_end).unwrap_or(self.lines.len())
    }

    pub fn has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.find(0, is_wanted).is_some()
    }

    /// `path` as seen from the runner's folder, so that it is alike in every checkout.
    pub fn relative(&self, path: &str) -> String {
        let path = path.strip_prefix("file://").unwrap_or(path);
        let inside = std::path::Path::new(path).strip_prefix(&self.dir);
        inside.map_or(path.to_owned(), |inside| inside.to_string_lossy().replace('\\', "/"))
    }
}

/// What one runner reported.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Run {
    /// Its totals, without timings; empty if it printed none.
    pub counts: String,
    pub failures: Vec<Failure>,
    /// It ran every test, and its totals agree with `failures`.
    pub accounted_for: bool,
    pub found_no_tests: bool,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Failure {
    pub id: String,
    /// False for what kept tests from running, such as a compile error.
    pub is_test: bool,
    /// The file or package, and the test in it, as the runner selects them; empty if unknown.
    pub file: String,
    pub name: String,
    /// The one line that says most about what went wrong.
    pub cause: String,
    /// The assertion, its values and the project's own frames.
    pub detail: Vec<String>,
    /// What the test printed.
    pub printed: Vec<String>,
}

/// The lines that are not blank, without the indentation that they share.
pub fn tidy(lines: &[&str]) -> Vec<String> {
    let lines = lines.iter().filter(|line| !line.trim().is_empty());
    let shared = lines.clone().map(|line| indent(line)).min().unwrap_or(0);
    lines.map(|line| line[shared..].to_owned()).collect()
}

pub fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b' ').count()
}

pub fn first_line(lines: &[String]) -> String {
    lines.first().map_or("", |line| line.trim()).to_owned()
}

/// The number before `word` in totals such as `2 failed, 1 passed`; 0 if it is not there.
pub fn number_of(word: &str, totals: &str) -> usize {
    let words: Vec<&str> = totals.split([' ', ',', ';']).collect();
    let number = |pair: &[&str]| pair[0].parse::<u32>().ok().filter(|_| pair[1] == word);
    words.windows(2).find_map(number).unwrap_or(0) as usize
}
