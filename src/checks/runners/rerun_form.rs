//! Writes the arguments that make a described runner run only some tests.

use serde::Deserialize;

use super::arguments::{Arguments, Flags};
use super::layout::LazyPattern;
use super::run::TestFailure;
use super::selection::{Precision, Wanted, distinct};
use crate::base::model::text::pattern;
use crate::base::shell::TypedWord;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RerunForm {
    /// Each a program, perhaps with a subcommand.
    commands: Vec<String>,
    /// The form is only for a gate that gives this argument.
    with: Option<String>,
    /// Another program to run, which gets none of the gate's arguments.
    pub stand_in: Option<String>,
    /// The gate's flags, separated by spaces, as `Flags` has them.
    switches: String,
    with_value: String,
    /// The gate's own files or tasks give way to the selection.
    drops_targets: bool,
    /// The gate's own filters, which do too.
    replaces: Vec<String>,
    /// Its first group is the build task that failed, which comes before the selection.
    pub task: Option<LazyPattern>,
    /// Words that come before the selection.
    add: Vec<String>,
    flag: Option<String>,
    /// One test, from `{file}` and `{name}`. `{file*}` and `{name*}` are regular expressions.
    test: Option<String>,
    /// All tests of a file or class.
    file: Option<String>,
    /// With this between them, the tests are one word. Otherwise each is, after its own `flag`.
    separator: Option<String>,
    /// That one word, with `{}` for the tests.
    within: Option<String>,
}

impl RerunForm {
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.commands.iter().filter_map(|command| command.split(' ').next())
    }

    pub fn starts(&self, program: &str, words: &[&str]) -> Option<usize> {
        self.commands.iter().find_map(|command| {
            let own: Vec<&str> = command.split(' ').collect();
            (own[0] == program && words.starts_with(&own[1..])).then_some(own.len() - 1)
        })
    }

    pub fn fits(&self, wanted: &Wanted) -> bool {
        let is_given = |text: &String| wanted.arguments.iter().any(|word| word.text == *text);
        self.commands.iter().any(|command| *command == wanted.command)
            && self.with.as_ref().is_none_or(is_given)
    }

    pub fn select(&self, wanted: &Wanted, console: &str) -> Option<Vec<TypedWord>> {
        let with_value = [&self.with_value].into_iter().chain(&self.replaces);
        let with_value = with_value.map(String::as_str).collect::<Vec<_>>().join(" ");
        let flags = Flags { switches: &self.switches, with_value: &with_value };
        let given = if self.stand_in.is_some() { &[] } else { wanted.arguments };
        let mut arguments = Arguments::read(given, &flags);
        arguments = self.replaces.iter().fold(arguments, |kept, flag| kept.without(flag));
        if self.drops_targets {
            arguments = arguments.without_targets();
        }
        let mut added: Vec<String> =
            self.add.iter().filter(|it| !arguments.has(it)).cloned().collect();
        if let Some(task) = &self.task {
            // With several, it is not known which test belongs to which.
            let tasks = task.captures_iter(console).filter_map(|it| Some(it.get(1)?.as_str()));
            let [task] = distinct(tasks)[..] else { return None };
            added.push(task.to_owned());
        }
        if self.test.is_some() || self.file.is_some() {
            added.extend(self.selection(wanted)?);
        }
        Some(arguments.and(added))
    }

    fn selection(&self, wanted: &Wanted) -> Option<Vec<String>> {
        let one = |failure: &&TestFailure| {
            let by_name = self.test.as_ref().filter(|_| wanted.precision != Precision::File);
            by_name
                .and_then(|it| filled(it, failure))
                .or_else(|| filled(self.file.as_ref()?, failure))
        };
        let tests = wanted.failures.iter().map(one).collect::<Option<Vec<String>>>()?;
        let tests = distinct(tests.iter().map(String::as_str));
        let values = match &self.separator {
            Some(separator) => {
                vec![self.within.as_deref().unwrap_or("{}").replace("{}", &tests.join(separator))]
            }
            None => tests.into_iter().map(str::to_owned).collect(),
        };
        Some(
            values
                .into_iter()
                .flat_map(|value| self.flag.clone().into_iter().chain([value]))
                .collect(),
        )
    }
}

/// None if the failure lacks a part, or the result would pass for an option.
fn filled(template: &str, failure: &TestFailure) -> Option<String> {
    let mut is_whole = true;
    let text =
        pattern!(r"\{(file|name)(\*?)\}").replace_all(template, |found: &regex::Captures| {
            let part = if &found[1] == "file" { &failure.file } else { &failure.name };
            is_whole &= !part.is_empty();
            if found[2].is_empty() { part.clone() } else { loose_pattern(part) }
        });
    (is_whole && !text.starts_with(['-', '@'])).then(|| text.into_owned())
}

/// A pattern with no escapes, which means the same in every dialect and survives any quoting.
fn loose_pattern(text: &str) -> String {
    let special = pattern!(r"[^A-Za-z0-9_#: ][^A-Za-z0-9_]*|[#: ]+[^A-Za-z0-9_#: ][^A-Za-z0-9_]*");
    let wildcard = |found: &regex::Captures| if found[0].len() == 1 { "." } else { ".+" };
    special.replace_all(text, wildcard).into_owned()
}
