//! What `grep` and its kin look for, and where.

use std::path::Path;

use regex::RegexBuilder;

use super::args::{ArgList, listed};
use super::glob::{alternatives, matches};
use super::programs::GitCall;
use super::script::ShellCommand;
use super::word::Word;

const GREP_VALUED: &str = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude \
    --exclude-dir --max-count --context --after-context --before-context";

const RIPGREP_VALUED: &str = "-e -f -m -A -B -C -g -t -T -r -j -M -E -d --regexp --file --glob \
    --iglob --type --type-not --replace --max-count --max-depth --context --sort --color --ignore";

pub struct Search {
    pub paths: Vec<Word>,
    /// Patterns, of which a file's name must match one.
    pub included: Vec<String>,
    excluded: Vec<String>,
    /// It goes into folders, and there into hidden and ignored files too.
    pub reaches_everything: bool,
    /// False if it prints only names, counts or a status.
    pub prints_lines: bool,
    prints_only_matches: bool,
    patterns: Vec<String>,
    syntax: PatternSyntax,
    ignores_case: bool,
    inverts: bool,
}

#[derive(PartialEq)]
enum PatternSyntax {
    Fixed,
    Basic,
    Extended,
}

impl Search {
    pub fn of(command: &ShellCommand) -> Option<Self> {
        let program = command.program.as_str();
        let git = GitCall::of(command).filter(|git| git.subcommand == "grep");
        let is_git = git.is_some();
        let is_grep = is_git || listed("grep egrep fgrep zgrep ggrep ugrep", program);
        if !is_grep && !listed("rg ag ack", program) {
            return None;
        }
        let valued = if is_grep { GREP_VALUED } else { RIPGREP_VALUED };
        let mut args = ArgList::parse(git.map_or(&command.args, |git| git.args), valued);
        if args.has("--files") {
            return None;
        }
        let mut patterns: Vec<_> = args.values("-e --regexp").map(|it| it.text.clone()).collect();
        if !args.has("-e --regexp -f --file") && !args.operands.is_empty() {
            patterns.push(args.operands.remove(0).text.clone());
        }
        let globs = |names| args.values(names).flat_map(|word| alternatives(&word.text));
        let (negated, included): (Vec<_>, Vec<_>) =
            globs("--include -g --glob --iglob").partition(|glob| glob.starts_with('!'));
        let negated = negated.iter().map(|glob| glob[1..].to_owned());

        let recurses = !is_grep || args.has("-r -R --recursive --dereference-recursive");
        let unrestricted = args.count("-u --unrestricted");
        let is_unfiltered = (args.has("--hidden -.") || unrestricted > 1)
            && (args.has("--no-ignore --no-ignore-vcs") || unrestricted > 0);
        let mut paths: Vec<Word> = args.operands.iter().copied().cloned().collect();
        if paths.is_empty() && recurses && (is_grep || command.input.is_empty()) {
            paths.push(Word::literal("."));
        }
        Some(Self {
            paths,
            included,
            excluded: globs("--exclude --exclude-dir").chain(negated).collect(),
            reaches_everything: match is_grep {
                true => recurses && !is_git,
                false => is_unfiltered && !args.has("-t --type"),
            },
            prints_lines: !(args.has("-l -c -q --files-with-matches --count --quiet")
                || is_grep && args.has("-L")),
            prints_only_matches: args.has("-o --only-matching"),
            patterns,
            syntax: match program {
                _ if program == "fgrep" || args.has("-F --fixed-strings") => PatternSyntax::Fixed,
                _ if program == "egrep" || !is_grep => PatternSyntax::Extended,
                _ if args.has("-E -P --extended-regexp --perl-regexp") => PatternSyntax::Extended,
                _ => PatternSyntax::Basic,
            },
            ignores_case: args.has("-i --ignore-case"),
            inverts: args.has("-v --invert-match"),
        })
    }

    /// Whether its filters let a file through. The path starts at the folder that is searched.
    pub fn admits(&self, file: &Path) -> bool {
        let fits = |patterns: &[String], name: &std::ffi::OsStr| {
            let last_parts = patterns.iter().filter_map(|pattern| {
                pattern.trim_end_matches("/**").trim_end_matches('/').rsplit('/').next()
            });
            last_parts.into_iter().any(|pattern| matches(pattern, &name.to_string_lossy()))
        };
        (self.included.is_empty() || file.file_name().is_some_and(|it| fits(&self.included, it)))
            && !file.iter().any(|name| fits(&self.excluded, name))
    }

    /// Whether all that it tells of lines such as `NAME=value` is which names there are.
    pub fn tells_only_names(&self) -> bool {
        let is_name = |pattern: &String| {
            let name = pattern
                .trim_end_matches('=')
                .replace("[^#=", "[")
                .replace("[^=", "[")
                .replace(r"\w", "");
            let is_in_name = |c: char| c.is_ascii_alphanumeric() || r"^_[]-*+:#()|\ ?".contains(c);
            let is_placed = pattern.starts_with('^') || pattern.ends_with('=');
            let prints_little = self.prints_only_matches && !name.contains("[^");
            name.chars().all(is_in_name)
                && if self.prints_lines {
                    prints_little && is_placed
                } else {
                    is_placed || name.contains('_')
                }
        };
        !self.patterns.is_empty() && self.patterns.iter().all(is_name)
    }

    /// Whether it would print a line of this text. A pattern that is not understood finds nothing.
    pub fn finds_in(&self, text: &str) -> bool {
        let finds = |pattern: &String| {
            let pattern = match self.syntax {
                PatternSyntax::Fixed => regex::escape(pattern),
                PatternSyntax::Basic => extended(pattern),
                PatternSyntax::Extended => pattern.clone(),
            };
            // Most are plain words, and compiling costs more than the rest of the guard.
            if !pattern.contains(|c| r"\.+*?()[]{}^$".contains(c)) {
                let cased =
                    |it: &str| if self.ignores_case { it.to_lowercase() } else { it.into() };
                let text = cased(text);
                return cased(&pattern).split('|').any(|word| text.contains(word));
            }
            let mut regex = RegexBuilder::new(&pattern);
            regex.case_insensitive(self.ignores_case).size_limit(1 << 20);
            regex.build().is_ok_and(|regex| text.lines().any(|line| regex.is_match(line)))
        };
        self.inverts || self.patterns.iter().take(32).any(finds)
    }
}

/// In a basic regular expression, a backslash gives these characters their meaning.
fn extended(basic: &str) -> String {
    let is_swapped = |c: char| "|(){}+?".contains(c);
    let (mut extended, mut chars) = (String::new(), basic.chars());
    while let Some(next) = chars.next() {
        match (next, (next == '\\').then(|| chars.next()).flatten()) {
            (_, Some(escaped)) if is_swapped(escaped) => extended.push(escaped),
            (_, Some(escaped)) => extended.extend(['\\', escaped]),
            (plain, None) if is_swapped(plain) => extended.extend(['\\', plain]),
            (plain, None) => extended.push(plain),
        }
    }
    extended
}
