//! Writes the shell line that runs only the failing tests.

use std::collections::HashSet;

use super::Rerun;
use super::arguments::Word;
use super::call::{Call, Via};
use super::run::{Failure, Run};
use super::runners::Runner;

/// How many bytes the choice of tests may add to the gate's own line.
const MOST_ADDED: usize = 320;

/// What a runner is asked to select.
pub struct Wanted<'a> {
    pub failures: &'a [&'a Failure],
    /// Single tests, and not their whole files or packages.
    pub by_name: bool,
    /// The arguments that the gate gives the runner.
    pub arguments: &'a [Word],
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
        (self.by_name && !names.clone().any(str::is_empty)).then(|| distinct(names))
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
    text.chars().flat_map(escaped).collect()
}

/// Every failing test by name, or else their files, or else as many of the first as fit.
pub fn of(runner: &Runner, call: Option<&Call>, run: &Run) -> Option<Rerun> {
    // These come from the output, which must not be able to pass the runner an option.
    let is_safe = |target: &str| !target.starts_with(['-', '@']);
    let failures = run.failures.iter().filter(|failure| {
        let target = if failure.file.is_empty() { &failure.name } else { &failure.file };
        !target.is_empty() && is_safe(target)
    });
    let failures: Vec<&Failure> = failures.collect();
    let arguments = call.map_or(&[][..], |call| &call.step.words[call.arguments..]);
    let in_script = call.is_some_and(|call| matches!(call.step.via, Via::Script(_)));
    let fewer = (1..failures.len().min(16)).rev().flat_map(|count| [(count, true), (count, false)]);
    let mut choices = [(failures.len(), true), (failures.len(), false)].into_iter().chain(fewer);
    let selected = choices.find_map(|(count, by_name)| {
        let failures = Some(&failures[..count]).filter(|failures| !failures.is_empty())?;
        let selected = (runner.select)(&Wanted { failures, by_name, arguments, in_script })?;
        (line(&selected).len() <= line(arguments).len() + MOST_ADDED).then_some(selected)
    })?;

    let Some(Call { step, arguments: start, .. }) = call else {
        let command = format!("{}{}", runner.usual_command, line(&selected));
        return Some(Rerun { command, faithful: false });
    };
    let program = line(&step.words[..*start]);
    let (program, words, faithful) = match (&step.via, selected.strip_prefix(arguments)) {
        (Via::Line, _) => (program.trim_start(), &selected[..], true),
        (Via::Script(command), Some(added)) => (command.as_str(), added, true),
        // Outside its script, a program in `node_modules` is not on `PATH`.
        _ if runner.usual_command.starts_with("npx ") => (runner.usual_command, &*selected, false),
        _ => (program.trim_start(), &selected[..], false),
    };
    Some(Rerun { command: format!("{}{program}{}", step.before, line(words)), faithful })
}

/// Each word after a space.
fn line(words: &[Word]) -> String {
    words.iter().flat_map(|word| [" ", &word.typed]).collect()
}
