//! Recognises a command, whatever launches it and whichever other arguments it has.

use serde::Deserialize;

use crate::base::shell;

/// Their first argument is a script, which counts as a program.
const INTERPRETERS: [&str; 7] = ["python*", "coverage", "ruby", "node", "perl", "sh", "bash"];

/// A program and arguments, such as `cargo test|nextest`. `|` parts alternatives, and `*` is any
/// text. An argument after `!` must be absent, and `$` means that there are only options.
#[derive(Clone, Debug, Deserialize)]
pub struct CommandPattern(String);

impl CommandPattern {
    /// The command's arguments, if it fits.
    pub fn arguments<'a>(&self, words: &'a [String]) -> Option<&'a [String]> {
        let mut parts = self.0.split(' ');
        let program = parts.next()?;
        let (_, arguments) = programs(words).into_iter().find(|(name, _)| fits(program, name))?;
        let has = |part: &str| {
            arguments.iter().any(|word| fits(part, word.split('=').next().unwrap_or(word)))
        };
        let holds = |part: &str| match part.strip_prefix('!') {
            Some(absent) => !has(absent),
            None if part == "$" => arguments.iter().all(|word| word.starts_with('-')),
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
    let (_, arguments) = programs(words).pop()?;
    words.get(words.len().checked_sub(arguments.len() + 1)?)
}

/// Each program that a command starts, outermost first, with its arguments.
fn programs(words: &[String]) -> Vec<(String, &[String])> {
    let started = shell::launched(words).into_iter();
    let mut all: Vec<_> = started.map(|it| (it.program, &words[it.arguments..])).collect();
    if let Some((program, arguments)) = all.last()
        && INTERPRETERS.iter().any(|name| fits(name, program))
        && let Some(at) = arguments.iter().position(|word| !word.starts_with('-'))
    {
        all.push((shell::program_name(&arguments[at]), &arguments[at + 1..]));
    }
    all
}

pub fn fits(alternatives: &str, word: &str) -> bool {
    alternatives.split('|').any(|pattern| shell::matches(pattern, word))
}
