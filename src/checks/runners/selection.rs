//! The tests that a runner is asked to run alone.

use std::collections::HashSet;

use super::run::TestFailure;
use crate::base::shell::TypedWord;

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Test,
    /// Every case of a test that has parameters, where the runner can say that.
    Function,
    /// The whole file, class or package.
    File,
}

/// What a runner is asked to select.
pub struct Wanted<'a> {
    pub failures: &'a [&'a TestFailure],
    pub precision: Precision,
    /// The program and subcommand that the gate starts it with.
    pub command: &'a str,
    /// The arguments that the gate gives the runner.
    pub arguments: &'a [TypedWord],
    /// They are in a package script, so more can be added but none taken away.
    pub in_script: bool,
}

impl Wanted<'_> {
    pub fn files(&self) -> Vec<&str> {
        distinct(self.failures.iter().map(|failure| failure.file.as_str()))
    }

    /// None if whole files are wanted, or a file failed as a whole.
    pub fn names(&self) -> Option<Vec<&str>> {
        let names = self.failures.iter().map(|failure| failure.name.as_str());
        (self.precision != Precision::File && !names.clone().any(str::is_empty))
            .then(|| distinct(names))
    }

    /// A regular expression for exactly those names, in Go's syntax and JavaScript's.
    pub fn name_pattern(&self) -> Option<String> {
        let names: Vec<String> = self.names()?.into_iter().map(escape).collect();
        Some(format!("^({})$", names.join("|")))
    }
}

pub fn distinct<'a>(items: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    items.filter(|item| !item.is_empty() && seen.insert(*item)).collect()
}

pub fn escape(text: &str) -> String {
    let escaped = |c: char| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect::<String>().replace('\n', r"\n")
}
