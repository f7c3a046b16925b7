//! Whether a new command line checks less than the old one.

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::model::text::pattern;
use crate::base::shell::{self, Separator, SimpleCommand};
use crate::guard::weakening::names::fits_any;
use crate::project::catalog::ecosystems;

/// Steps that check nothing.
const CHORES: &str = "echo printf exit true : rm rimraf mkdir sleep";
const SUBCOMMANDS: &str = "test run check format fmt vet clippy lint nextest ci";
/// After an option, these are its value and no path.
const USUAL_VALUES: &str = "true false always never auto none";

/// A longer command is not compared word by word, so any change to it counts.
const WORD_LIMIT: usize = 1000;

/// An `[[options]]`, for its `programs` or else for all. The lists hold patterns for options, each
/// joined to its value by `=`. A long option that is in none of them changes nothing.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct OptionRules {
    #[serde(rename = "programs")]
    _programs: IgnoredAny,
    /// Options that leave tests out, and others that let more pass.
    deselecting: String,
    lax: String,
    /// Options that may not go.
    strict: String,
    /// Short options that may come and go.
    harmless: String,
    /// Options whose value is the next word, even if that is no number.
    valued: String,
    /// Options with a number that may not fall, or rise.
    floors: String,
    ceilings: String,
    /// Without a path, it looks at the whole project.
    finds_files: bool,
    /// Each operand is one more task.
    takes_tasks: bool,
}

/// The `[[command-words]]`, which are patterns for the shell.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandWords {
    tests: String,
    checks: String,
    chores: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Tests,
    Checks,
}

/// One command of a line.
pub struct Step {
    /// Without its launchers.
    pub program: String,
    /// Options, assignments and operands.
    pub words: Vec<String>,
    /// As it is written.
    pub typed: String,
    rules: Vec<OptionRules>,
    /// It may not run, or the line may pass although it fails.
    pub is_muffled: bool,
}

/// Each side is the lines of a command. A command that did not exist weakens nothing.
pub fn weakens(before: &[&str], after: &[&str]) -> bool {
    if is_too_long(before, after) {
        return !before.is_empty();
    }
    let (old, new) = (steps(before), steps(after));
    let is_escape = |step: &&Step| match &*step.program {
        "exit" => step.words.iter().all(|word| word == "0"),
        program => program == "set" && step.words.iter().any(|word| word.starts_with('+')),
    };
    let escapes = new.iter().filter(is_escape).count() > old.iter().filter(is_escape).count();
    let mut checks = old.iter().filter(|step| !fits_any(CHORES, &step.program));
    checks.any(|old| escapes || !new.iter().any(|new| keeps(old, new)))
}

pub fn is_too_long(before: &[&str], after: &[&str]) -> bool {
    before.iter().chain(after).flat_map(|line| line.split_whitespace()).count() > WORD_LIMIT
}

/// Like `weakens`, for options alone, where having none is a state like any other.
pub fn options_weaken(before: &[&str], after: &[&str]) -> bool {
    let [old, new] = [before, after].map(|it| format!("tool {}", it.join(" ").replace('\n', " ")));
    weakens(&[&old], &[&new])
}

/// For the line that starts editgate, which is long and has to stay exactly as it is, but for
/// `--agent` and a later `--deadline`.
pub fn own_hook_weakens(before: &[&str], after: &[&str]) -> bool {
    let [old, new] = [before, after].map(|lines| {
        let (line, option) =
            (lines.join("\n"), pattern!(r" --agent[ =][a-z]+| --deadline[ =]([0-9]+)"));
        let seconds = option.captures_iter(&line).filter_map(|it| it.get(1)?.as_str().parse().ok());
        (option.replace_all(&line, "").into_owned(), seconds.min().unwrap_or(u64::MAX))
    });
    old.0 != new.0 || new.1 < old.1
}

/// Whether the change adds an option that leaves tests out.
pub fn deselects(before: &[&str], after: &[&str]) -> bool {
    let [old, new] = [before, after].map(|lines| {
        let is_command = lines.first().is_some_and(|line| !line.starts_with('-'));
        if is_command { steps(lines) } else { steps(&[&format!("tool {}", lines.join(" "))]) }
    });
    let is_new = |word: &String| old.iter().all(|step| !step.words.contains(word));
    new.iter().any(|step| {
        step.words.iter().any(|it| is_new(it) && step.is(it, |rules| &rules.deselecting))
    })
}

pub fn steps(lines: &[&str]) -> Vec<Step> {
    let mut steps = Vec::new();
    for line in lines.iter().flat_map(|line| line.lines()).take(WORD_LIMIT) {
        let line = line.trim().trim_start_matches('@');
        let words = line.split_whitespace().map(shell::TypedWord::typed).collect();
        let commands =
            shell::split(line).unwrap_or(vec![SimpleCommand { words, ..<_>::default() }]);
        for (index, command) in commands.iter().enumerate().take(WORD_LIMIT) {
            let fails_anyway = commands.get(index + 1).is_some_and(|next| {
                next.words[0].text == "exit" && next.words.get(1).is_none_or(|it| it.text != "0")
            });
            let is_fallback = index > 0 && commands[index - 1].then == Separator::Or;
            let is_heard = matches!(command.then, Separator::And | Separator::End)
                || command.then == Separator::Or && fails_anyway;
            let step = Step::of(command, command.is_nested || is_fallback || !is_heard);
            // `|| exit` passes the failure on, and what follows a pipe only shows the output.
            let only_follows =
                is_fallback || index > 0 && commands[index - 1].then == Separator::Pipe;
            steps.extend(step.filter(|_| !only_follows || command.words[0].text == "xargs"));
        }
    }
    steps
}

impl Step {
    fn of(command: &SimpleCommand, is_muffled: bool) -> Option<Self> {
        let launched = shell::launched(&command.words);
        let applies = |section: &&ecosystems::Section| {
            section.programs.is_empty()
                || launched.iter().any(|it| section.programs.contains(&&*it.program))
        };
        let rules = ecosystems::sections("options").filter(applies).map(|it| it.parse()).collect();
        // A launcher that chooses packages is part of what is checked.
        let start = launched.iter().rfind(|it| !it.is_elsewhere)?.arguments.checked_sub(1)?;
        let mut all = command.words.iter().map(|word| word.text.as_str());
        let assigned = all.by_ref().take(start).filter(|word| shell::is_assignment(word));
        let words = assigned.map(str::to_owned).collect();
        let mut all = all.peekable();
        // `npm test` is `npm run test`.
        let program = all
            .next()
            .and_then(|first| all.next_if(|it| first == "npm" && *it == "test").or(Some(first)))?;
        let typed = shell::joined(&command.words);
        let mut step = Self { program: program.to_owned(), words, typed, rules, is_muffled };
        while let Some(word) = all.next() {
            let is_valued = step.is(word, |rules| &rules.valued);
            let is_value = |next: &&str| {
                let is_usual = next.starts_with(char::is_numeric) || fits_any(USUAL_VALUES, next);
                !next.starts_with('-') && (is_valued || is_usual)
            };
            match all.next_if(|next| word.starts_with('-') && !word.contains('=') && is_value(next))
            {
                Some(value) => step.words.push(format!("{word}={value}")),
                None => step.words.extend(shell::alternatives(word)),
            }
        }
        Some(step)
    }

    /// What its first words say that it is for, if that is to judge the code.
    pub fn purpose(&self) -> Option<Purpose> {
        static WORDS: LazyLock<CommandWords> = LazyLock::new(|| {
            ecosystems::sections("command-words").next().expect("the catalogue has one").parse()
        });
        let is_operand = |word: &&String| {
            !shell::is_assignment(word) && (!word.starts_with('-') || *word == "--version")
        };
        let first = [&self.program].into_iter().chain(self.words.iter().filter(is_operand).take(4));
        let first: Vec<_> = first.filter_map(|word| word.rsplit('/').next()).collect();
        let has = |patterns: &str| {
            patterns
                .split_ascii_whitespace()
                .any(|it| first.iter().any(|word| shell::matches(it, word)))
        };
        // `npm ci` installs, and the shell has a `test` of its own, whose options come first.
        let is_lookalike = matches!(first[..], ["npm", "ci", ..])
            || self.program == "test" && self.typed.starts_with("test ");
        if is_lookalike || fits_any(CHORES, &self.program) || has(&WORDS.chores) {
            None
        } else if has(&WORDS.tests) {
            Some(Purpose::Tests)
        } else {
            has(&WORDS.checks).then_some(Purpose::Checks)
        }
    }

    fn is(&self, word: &str, list: impl Fn(&OptionRules) -> &String) -> bool {
        self.rules.iter().any(|rules| fits_any(list(rules), word))
    }

    fn limit(&self, name: &str) -> Option<f64> {
        self.words
            .iter()
            .rev()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    }
}

/// Whether `new` checks at least what `old` did.
pub fn keeps(old: &Step, new: &Step) -> bool {
    let is_operand = |word: &String| !word.starts_with('-') && !shell::is_assignment(word);
    let is_path = |word: &String| is_operand(word) && !fits_any(SUBCOMMANDS, word);
    let is_lax = |word: &str| old.is(word, |it| &it.lax) || old.is(word, |it| &it.deselecting);
    let is_strict = |word: &str| old.is(word, |it| &it.strict) && !is_lax(word);
    let is_harmless = |word: &String| {
        old.is(word, |it| &it.harmless) || word.starts_with("--") || shell::is_assignment(word)
    };
    let is_limit_kept = |word: &str| {
        let name = word.split('=').next().unwrap_or(word);
        match (old.limit(name), new.limit(name)) {
            (was, now) if old.is(name, |it| &it.floors) => Some(now >= was),
            _ if !old.is(name, |it| &it.ceilings) => None,
            (None, _) => Some(name == "--max-warnings"),
            (was, now) => Some(now.is_some() && now <= was),
        }
    };
    // One more path after a path widens the check; a first path narrows it.
    let takes_more = old.words.iter().any(is_path) || old.rules.iter().any(|it| it.takes_tasks);
    let has_all_paths = new.words.iter().any(|word| word == "." || word == "./...")
        || old.rules.iter().any(|it| it.finds_files) && !new.words.iter().any(is_path);
    let may_go = |word: &String| match is_operand(word) {
        // With no path, a test runner finds all the tests.
        true if word.contains('/')
            && !word.ends_with("...")
            && old.purpose() == Some(Purpose::Tests) =>
        {
            has_all_paths
                || !new
                    .words
                    .iter()
                    .any(|it| is_operand(it) && (it.contains('/') || !old.words.contains(it)))
        }
        true => has_all_paths && is_path(word),
        false => {
            is_lax(word) || is_harmless(word) && !is_strict(word) || old.is(word, |it| &it.harmless)
        }
    };
    let may_come = |word: &String| match is_operand(word) {
        true => takes_more || word == ".",
        // Each test runner has short options of its own that choose tests.
        false => {
            !is_lax(word)
                && (is_harmless(word) || is_strict(word) || old.purpose() != Some(Purpose::Tests))
        }
    };
    let all_may = |words: &[String], others: &[String], may: &dyn Fn(&String) -> bool| {
        words.iter().all(|it| others.contains(it) || is_limit_kept(it).unwrap_or_else(|| may(it)))
    };
    old.program == new.program
        && (old.is_muffled || !new.is_muffled)
        && all_may(&old.words, &new.words, &may_go)
        && all_may(&new.words, &old.words, &may_come)
}

#[cfg(test)]
#[test]
fn the_catalogue_has_one_set_of_options_for_all_programs() {
    let all = ecosystems::sections("options").map(|it| (it.parse::<OptionRules>(), it.programs));
    assert_eq!(all.filter(|(_, programs)| programs.is_empty()).count(), 1);
}
