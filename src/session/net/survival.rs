//! Whether a text still holds someone's changes to a file.
//!
//! Texts are compared as sets of neighbouring words and operators, so that formatting changes
//! nothing, and an edit changes only what is around it.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

/// What formatters add, drop and exchange.
const LAYOUT: &[u8] = b" \t\r\n\x0c\"'`,;()[]{}\\";
/// A change of fewer pairs than this can be gone after any edit of its line, and can turn up in
/// any other file.
const TELLING: usize = 8;

/// The percentage of the work by which it is known in another file.
pub const MOST_OF_IT: usize = 75;

type Pairs = HashSet<u64>;

/// What a file has beyond the version that git holds.
pub struct Work<'a> {
    base: &'a [u8],
    text: &'a [u8],
    whole: Pairs,
    added: Pairs,
    /// What the base has in its place.
    displaced: Pairs,
}

impl<'a> Work<'a> {
    /// `base` is empty for a new file.
    pub fn of(base: &'a [u8], text: &'a [u8]) -> Self {
        let whole = within_lines(text);
        let (added, displaced) =
            (&whole - &all_pairs(base), &within_lines(base) - &all_pairs(text));
        Self { base, text, whole, added, displaced }
    }

    /// Whether the work is left once the file holds `next`, if perhaps edited.
    pub fn outlasts(&self, next: &[u8]) -> bool {
        if are_alike(self.base, self.text) {
            return true;
        }
        if next.trim_ascii().is_empty() || are_alike(self.base, next) {
            return are_alike(self.text, next);
        }
        let left = all_pairs(next);
        let has_half = |part: &Pairs| has_share(&left, part, 50);
        if !self.added.is_empty() && has_half(&self.added) {
            return true;
        }
        if self.added.len() >= TELLING || !self.displaced.is_empty() && has_half(&self.displaced) {
            return false;
        }
        // An edit keeps some of a small change's words, or puts others in its place.
        let old_words = Pairs::from_iter(tokens(self.base));
        let [words, next_words] =
            [self.text, next].map(|text| &Pairs::from_iter(tokens(text)) - &old_words);
        // Any long text has some of a few words.
        let is_reworded =
            words.len() > 1 && has_half(&words) && next_words.len() <= 3 * words.len();
        let is_replaced =
            !self.displaced.is_empty() && tokens(next).count() + 1 >= tokens(self.text).count();
        is_reworded || has_half(&self.whole) && (is_replaced || self.added.is_empty())
    }

    /// Whether another file or a commit's has this percentage of the work.
    pub fn is_in(&self, other: &[u8], percent: usize) -> bool {
        if are_alike(self.text, other) {
            return true;
        }
        let theirs = all_pairs(other);
        let has = |part: &Pairs| !part.is_empty() && has_share(&theirs, part, percent);
        has(&self.added) && (self.added.len() >= TELLING || has(&self.whole))
    }
}

/// Equal but for the kind of quotes, empty lines, and spaces other than indentation.
pub fn are_alike(one: &[u8], other: &[u8]) -> bool {
    fn bare(text: &[u8]) -> impl Iterator<Item = u8> {
        let lines = text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        lines.flat_map(|line| {
            let (indent, rest) = line.split_at(line.len() - line.trim_ascii_start().len());
            let rest = rest.iter().filter(|byte| !byte.is_ascii_whitespace());
            indent.iter().chain(rest).chain(b"\n").map(|it| if *it == b'\'' { b'"' } else { *it })
        })
    }
    one == other || bare(one).eq(bare(other))
}

fn has_share(all: &Pairs, part: &Pairs, percent: usize) -> bool {
    part.intersection(all).count() * 100 >= part.len() * percent
}

/// What to look for. Lines may be sorted, so a pair does not span two, and a word that is alone on
/// its line stands for itself.
fn within_lines(text: &[u8]) -> Pairs {
    let mut found = Pairs::new();
    for line in text.split(|byte| *byte == b'\n') {
        match &Vec::from_iter(tokens(line))[..] {
            [only] => drop(found.insert(*only)),
            tokens => found.extend(tokens.windows(2).map(pair)),
        }
    }
    found
}

/// Where to look. Lines may be split and joined, so here a pair does span two.
fn all_pairs(text: &[u8]) -> Pairs {
    let tokens = Vec::from_iter(tokens(text));
    tokens.windows(2).map(pair).chain(tokens.iter().copied()).collect()
}

fn pair(tokens: &[u64]) -> u64 {
    tokens[0].rotate_left(1) ^ tokens[1]
}

/// A hash of each word and each sign, in any case.
fn tokens(text: &[u8]) -> impl Iterator<Item = u64> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte > 0x7f;
    let tokens = text.chunk_by(move |one, next| is_letter(one) && is_letter(next));
    tokens.filter(|token| !LAYOUT.contains(&token[0])).map(|token| {
        let mut hasher = DefaultHasher::new();
        token.iter().for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
        hasher.finish()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "LIMIT = 1\n\n\ndef add(a, b):\n    return a + b\n";

    #[test]
    fn work_outlasts_edits_and_formatting_but_not_a_reset_or_another_version() {
        let half = format!("{BASE}\ndef half(a):\n  return {{'half':a/2, 'of':a}}\n");
        let limit = BASE.replace('1', "2");
        let other = BASE.replace("a + b", "b + a");
        let laid_out =
            "def half(a):\n    return {\n        \"half\": a / 2,\n        \"of\": a,\n    }\n";
        for (base, text, next, outlasts) in [
            (BASE, &*half, BASE, false),
            (BASE, &half, &other, false),
            (BASE, &half, "", false),
            (BASE, &half, &format!("{BASE}{laid_out}"), true),
            (BASE, &half, &half.replace("half(", "halve("), true),
            (BASE, &half, laid_out, true),
            (BASE, &limit, BASE, false),
            (BASE, &limit, &other, false),
            (BASE, &limit, "print()\n", false),
            (BASE, &limit, &BASE.replace('1', "3"), true),
            (BASE, &BASE.replace('+', "-"), BASE, false),
            (BASE, &BASE.replace("a + b", "(a + b,)"), BASE, false),
            (BASE, "LIMIT = 1\n", BASE, false),
            (BASE, "LIMIT = 1\n", "LIMIT = 1\nMORE = 2\n", true),
            (BASE, &BASE.replace(" + ", "+").replace('\n', "\r\n"), BASE, true),
            (
                "import sys\nrun()\n",
                "import sys\nimport os\nrun()\n",
                "import os\nimport sys\nrun()\n",
                true,
            ),
            ("b\nc\n", "b\nc\na\n", "a\nb\nc\n", true),
            ("b\nc\n", "b\nc\na\n", "b\nc\nd\n", false),
            ("", "select a from b\n", "SELECT a\nFROM b;\n", true),
            ("", "The only copy.\n", "The one copy.\n", true),
            (BASE, &format!("{BASE}# a note\n"), &other, false),
            ("", "An idea.\n", "x\n", false),
            ("", "my notes\n", "The notes of each release say what is new in it.\n", false),
            ("", "An idea.\n", "An idea.\nAnd another one, which is longer.\n", true),
            ("", "", "x\n", true),
        ] {
            let work = Work::of(base.as_bytes(), text.as_bytes());
            assert_eq!(work.outlasts(next.as_bytes()), outlasts, "{text:?} to {next:?}");
        }
    }

    #[test]
    fn a_small_change_is_not_found_in_an_unrelated_file() {
        let limit = BASE.replace('1', "2");
        let work = Work::of(BASE.as_bytes(), limit.as_bytes());
        assert!(work.is_in(format!("import os\n{limit}").as_bytes(), 75));
        assert!(!work.is_in(b"size = 2\ndef other(): pass\n", 75));
        assert!(!work.is_in(BASE.as_bytes(), 75));
    }
}
