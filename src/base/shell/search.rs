//! What `grep` and its kin look for, and where.

use std::path::Path;

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use regex::RegexBuilder;

use super::args::{ArgList, listed};
use super::glob::{alternatives, matches};
use super::programs::GitCall;
use super::script::ShellCommand;
use super::word::Word;
use crate::base::model::Deadline;
use crate::base::sys::git::Git;

const GREP_VALUED: &str = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude \
    --exclude-dir --max-count --context --after-context --before-context";

const RIPGREP_VALUED: &str = "-e -f -m -A -B -C -g -t -T -r -j -M -E -d --regexp --file --glob \
    --iglob --type --type-not --replace --max-count --max-depth --context --sort --color --ignore \
    --after-context --before-context";

pub struct Search {
    pub paths: Vec<Word>,
    /// Patterns, of which a file's name must match one.
    pub included: Vec<String>,
    excluded: Vec<String>,
    reach: FolderReach,
    /// False if it prints only names, counts or a status.
    pub prints_lines: bool,
    prints_only_matches: bool,
    patterns: Vec<String>,
    syntax: PatternSyntax,
    ignores_case: bool,
    inverts: bool,
    /// How many lines it prints around each that it finds.
    pub(super) context: usize,
}

/// Which of a folder's files it reads.
enum FolderReach {
    None,
    All,
    Tracked,
    /// As ripgrep chooses them.
    Filtered {
        hidden: bool,
        ignored: bool,
        globs: Vec<String>,
        types: Vec<String>,
    },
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

        let recurses = is_git || !is_grep || args.has("-r -R --recursive --dereference-recursive");
        let unrestricted = args.count("-u --unrestricted");
        let texts = |names| args.values(names).map(|word| word.text.clone()).collect();
        let reach = match is_git {
            true if !args.has("--no-index") => FolderReach::Tracked,
            _ if !is_grep => FolderReach::Filtered {
                hidden: args.has("--hidden -.") || unrestricted > 1 || program == "ack",
                ignored: args.has("--no-ignore --no-ignore-vcs") || unrestricted > 0,
                globs: texts("-g --glob --iglob"),
                types: texts("-t --type"),
            },
            _ if recurses => FolderReach::All,
            _ => FolderReach::None,
        };
        let left_out = |word: &&Word| {
            let rest = [":!", ":^", ":(exclude)"].iter().find_map(|it| word.text.strip_prefix(it));
            rest.map(str::to_owned)
        };
        let named = globs("--exclude --exclude-dir").chain(negated);
        let excluded = named.chain(args.operands.iter().filter_map(left_out)).collect();
        args.operands.retain(|word| left_out(word).is_none());
        let around = args.values("-A -B -C --context --after-context --before-context");
        let context = around.filter_map(|word| word.text.parse().ok()).max().unwrap_or(0);
        let mut paths: Vec<Word> = args.operands.iter().copied().cloned().collect();
        if paths.is_empty() && recurses && (is_grep || command.input.is_empty()) {
            paths.push(Word::literal("."));
        }
        Some(Self {
            paths,
            included,
            excluded,
            reach,
            context,
            prints_lines: !(args.has("-l -c -q --files-with-matches --count --quiet --name-only")
                || is_grep && args.has("-L")),
            prints_only_matches: args.has("-o --only-matching"),
            patterns,
            syntax: match program {
                _ if program == "fgrep" || args.has("-F --fixed-strings") => PatternSyntax::Fixed,
                _ if program == "egrep" || !is_grep => PatternSyntax::Extended,
                _ if args.has("-E -P --extended-regexp --perl-regexp") => PatternSyntax::Extended,
                _ => PatternSyntax::Basic,
            },
            ignores_case: args.has("-i --ignore-case -S --smart-case") || program == "ag",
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

    /// Whether it reads a file that is somewhere below the resolved folder which it searches.
    pub fn reads(&self, dir: &Path, file: &Path, deadline: Deadline) -> bool {
        let is_admitted = || self.admits(file.strip_prefix(dir).unwrap_or(file));
        let (hidden, ignored, globs, types) = match &self.reach {
            FolderReach::None => return false,
            FolderReach::All => return is_admitted(),
            FolderReach::Tracked => {
                let args = ["--literal-pathspecs", "ls-files", "--"].map(Path::new);
                let listed = || Git::new(dir, deadline).bytes(args.into_iter().chain([file]));
                return is_admitted() && listed().is_ok_and(|it| !it.is_empty());
            }
            FolderReach::Filtered { hidden, ignored, globs, types } => {
                (*hidden, *ignored, globs, types)
            }
        };
        // Ripgrep's own walk, along the one path. With a bad filter, ripgrep reads nothing.
        let walk = || {
            let (mut overrides, mut kinds) = (OverrideBuilder::new(dir), TypesBuilder::new());
            globs.iter().try_for_each(|glob| overrides.add(glob).map(drop))?;
            types.iter().fold(kinds.add_defaults(), |kinds, name| kinds.select(name));
            let (mut walk, wanted) = (WalkBuilder::new(dir), file.to_owned());
            walk.standard_filters(!ignored).hidden(!hidden);
            walk.overrides(overrides.build()?).types(kinds.build()?);
            walk.filter_entry(move |entry| wanted.starts_with(entry.path()));
            Ok::<_, ignore::Error>(walk.build())
        };
        // It follows no link that it comes across.
        !file.is_symlink() && walk().is_ok_and(|it| it.flatten().any(|entry| entry.path() == file))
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

    /// The lines that it would print of these. A pattern that is not understood finds nothing.
    pub fn printed<'a>(&self, lines: &[&'a str]) -> Vec<&'a str> {
        let mut is_found = vec![false; lines.len()];
        for pattern in self.patterns.iter().take(32) {
            let finds = self.finder(pattern);
            is_found.iter_mut().zip(lines).for_each(|(is_found, line)| *is_found |= finds(line));
        }
        let is_printed = |at: &usize| {
            let near = at.saturating_sub(self.context)
                ..=at.saturating_add(self.context).min(lines.len() - 1);
            self.prints_lines && is_found[near].iter().any(|is_found| *is_found != self.inverts)
        };
        (0..lines.len()).filter(is_printed).map(|at| lines[at]).collect()
    }

    fn finder(&self, pattern: &str) -> Box<dyn Fn(&str) -> bool + '_> {
        let pattern = match self.syntax {
            PatternSyntax::Fixed => regex::escape(pattern),
            PatternSyntax::Basic => extended(pattern),
            PatternSyntax::Extended => pattern.to_owned(),
        };
        // Most are plain words, and compiling costs more than the rest of the guard.
        if !pattern.contains(|c| r"\.+*?()[]{}^$".contains(c)) {
            let cased = |it: &str| if self.ignores_case { it.to_lowercase() } else { it.into() };
            let words = cased(&pattern);
            return Box::new(move |line| {
                let line = cased(line);
                words.split('|').any(|word| line.contains(word))
            });
        }
        let mut regex = RegexBuilder::new(&pattern);
        let regex = regex.case_insensitive(self.ignores_case).size_limit(1 << 20).build();
        Box::new(move |line| regex.as_ref().is_ok_and(|regex| regex.is_match(line)))
    }
}

/// In a basic regular expression, a backslash gives these characters their meaning.
pub(super) fn extended(basic: &str) -> String {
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
