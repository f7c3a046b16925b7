//! What one runner reported, whether on the console or in a file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRun {
    /// The runner's name, and its folder if that is not the gate's.
    pub label: String,
    /// Its totals, without timings; empty if it gave none.
    pub counts: String,
    pub failures: Vec<TestFailure>,
    /// Some of the tests that it skipped, if it names them.
    pub skipped: Vec<String>,
    /// It ran every test, and its totals agree with `failures`.
    pub accounted_for: bool,
    pub found_no_tests: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestFailure {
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

/// `2 failed, 5 passed, 1 skipped`, for a runner that has no such line of its own.
pub fn tally(failed: usize, passed: usize, skipped: usize) -> String {
    let parts = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")];
    let said = parts.iter().filter(|(number, word)| *number > 0 || *word == "passed");
    said.map(|(number, word)| format!("{number} {word}")).collect::<Vec<_>>().join(", ")
}
