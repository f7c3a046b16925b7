//! A gate as it is configured, and what its keys say about a file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::patterns::Patterns;
use super::raw::Occasion;
use crate::base::shell;
use crate::project::lockfile::Lockfile;

/// In `run`, this word stands for the changed files.
pub const FILES_WORD: &str = "{files}";

#[derive(Clone, Debug)]
pub struct Gate {
    pub name: String,
    /// Empty if the configuration lacks it, and then the gate cannot pass.
    pub run: String,
    /// The folder of the `formatters.toml` that declares it.
    pub home: PathBuf,
    pub dir: PathBuf,
    /// One set for each folder that patterns start from, since some may begin with `../`.
    pub files: Option<Vec<Patterns>>,
    /// The same for the files that it may change.
    pub writes: Vec<Patterns>,
    pub on: Vec<Occasion>,
    pub timeout: Option<Duration>,
    pub cache: bool,
    pub after: Vec<String>,
    pub report: Vec<String>,
    pub lock: Option<String>,
    pub isolated: bool,
    pub early: bool,
}

impl Gate {
    pub fn is_writer(&self) -> bool {
        !self.writes.is_empty()
    }

    pub fn takes_files(&self) -> bool {
        around_files(&self.run).len() > 1
    }

    /// False for a gate that writes, and for the check of a lockfile.
    pub fn may_run_tests(&self) -> bool {
        let checks_lockfile = self.files.is_some() && Lockfile::checked_by(&self.run).is_some();
        !self.is_writer() && !checks_lockfile
    }

    pub fn tests_at_stop(&self) -> bool {
        self.on.contains(&Occasion::Stop) && self.may_run_tests()
    }

    /// Whether `files` lists this absolute path. `None` if the gate has no `files`.
    pub fn lists(&self, path: &Path) -> Option<bool> {
        Some(self.files.as_ref()?.iter().any(|files| files.matches(path)))
    }

    pub fn may_write(&self, path: &Path) -> bool {
        self.writes.iter().any(|writes| writes.matches(path))
    }

    /// Whether the file is made by this gate, rather than an input that the gate may mend.
    pub fn generates(&self, path: &Path) -> bool {
        let is_specific = |pattern: &str| pattern.contains(|c| !matches!(c, '*' | '/'));
        self.writes.iter().any(|writes| writes.matching(path).is_some_and(is_specific))
            && self.lists(path) != Some(true)
            && !self.takes_files()
    }

    /// `run`, with these shell words in the place of `{files}`.
    pub fn line_for(&self, words: &str) -> String {
        around_files(&self.run).join(words)
    }
}

/// The parts of a line between its `{files}`. Quotes around that word go, and `${files}` is the shell's.
fn around_files(run: &str) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in run.match_indices(FILES_WORD).filter(|(at, _)| !run[..*at].ends_with('$')) {
        let end = at + FILES_WORD.len();
        let quotes = ['"', '\''].map(|it| run[..at].ends_with(it) && run[end..].starts_with(it));
        let quote = usize::from(quotes.contains(&true) && at > start);
        parts.push(&run[start..at - quote]);
        start = end + quote;
    }
    parts.push(&run[start..]);
    parts
}

/// Whether each `{files}` is a word of its own. Inside another word, the quotes around a file's name
/// would not keep the shell from reading that name as code.
pub(super) fn has_files_as_words(run: &str) -> bool {
    let places = around_files(run).len() - 1;
    let words = || shell::split(run).into_iter().flatten().flat_map(|command| command.words);
    places == 0 || words().filter(|word| word.text == FILES_WORD).count() == places
}

#[cfg(test)]
#[test]
fn files_are_filled_in_only_as_words_of_their_own() {
    for (run, filled) in [
        ("lint {files} && fix \"{files}\" '{files}'", Some("lint a b && fix a b a b")),
        ("for f in {files}; do t \"$f\"; done", Some("for f in a b; do t \"$f\"; done")),
        ("t ${files}", Some("t ${files}")),
        ("sh -c 'lint {files}'", None),
        ("lint --only={files}", None),
        ("lint \"a {files} b\"", None),
        ("cat <<END\n{files}\nEND", None),
    ] {
        let line = has_files_as_words(run).then(|| around_files(run).join("a b"));
        assert_eq!(line.as_deref(), filled, "{run}");
    }
}
