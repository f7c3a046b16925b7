//! Recognises a command, whatever launches it and whichever other arguments it has.

use serde::Deserialize;

use super::args::option_name;
use super::glob::matches;
use super::launchers::{Launched, launched, program_name};

/// Their first argument is a script, which counts as a program.
const INTERPRETERS: &str = "python*|coverage|ruby|node|perl|sh|bash";

/// A program and arguments, such as `cargo test|nextest`. `|` separates alternatives, and `*` is any
/// text. An argument after `!` must be absent, and one after `^` must come first. `$` means that
/// there are only options.
#[derive(Clone, Debug, Deserialize)]
pub struct CommandPattern(String);

impl CommandPattern {
    /// The command's arguments, if it fits.
    pub fn arguments<'a>(&self, words: &'a [String]) -> Option<&'a [String]> {
        let mut parts = self.0.split(' ');
        let program = parts.next()?;
        let mut started = launched_with_script(words, INTERPRETERS).into_iter();
        let arguments = &words[started.find(|it| fits(program, &it.program))?.arguments..];
        let has = |part: &str| arguments.iter().any(|word| fits(part, option_name(word)));
        let holds = |part: &str| match part.strip_prefix('!') {
            Some(absent) => !has(absent),
            None if part == "$" => arguments.iter().all(|word| word.starts_with('-')),
            None if part.starts_with('^') => {
                arguments.first().is_some_and(|it| fits(&part[1..], it))
            }
            None => has(part),
        };
        parts.all(holds).then_some(arguments)
    }

    pub fn fits(&self, words: &[String]) -> bool {
        self.arguments(words).is_some()
    }
}

pub fn any_fits(patterns: &[CommandPattern], words: &[String]) -> bool {
    patterns.iter().any(|pattern| pattern.fits(words))
}

/// The word that names what a command finally runs: a program, or an interpreter's script.
pub fn innermost(words: &[String]) -> Option<&String> {
    words.get(launched_with_script(words, INTERPRETERS).pop()?.arguments.checked_sub(1)?)
}

/// Like `launched`, but the script of one of these interpreters counts as a program too.
pub fn launched_with_script(words: &[impl AsRef<str>], interpreters: &str) -> Vec<Launched> {
    let mut all = launched(words);
    if let Some(last) = all.last().filter(|it| fits(interpreters, &it.program))
        && let Some(at) =
            (last.arguments..words.len()).find(|at| !words[*at].as_ref().starts_with('-'))
    {
        let program = program_name(words[at].as_ref());
        all.push(Launched { program, arguments: at + 1, ..*last });
    }
    all
}

/// Whether a word matches one of several wildcard patterns, which `|` separates.
pub fn fits(alternatives: &str, word: &str) -> bool {
    alternatives.split('|').any(|pattern| matches(pattern, word))
}
