//! A change to a file, and what is found in it.

use std::path::{Path, PathBuf};

use crate::base::model::text::{clip, one_line};

/// One file's change. `None` is a file that does not exist.
pub struct Changed<'a> {
    /// Absolute, or relative to the project.
    pub path: &'a Path,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

pub type Findings = Vec<(PathBuf, Weakened)>;

/// One weakening in one file.
#[derive(Debug, PartialEq, Eq)]
pub struct Weakened {
    /// In the new text, counted from 1; 0 for something that was removed.
    pub line: usize,
    /// Such as "new `@pytest.mark.skip`". It holds no line number.
    pub what: String,
    /// A test was deleted, skipped or deselected.
    pub loses_test: bool,
    /// One of editgate's own limits kept it from looking, so nothing may be weakened at all.
    pub is_unsure: bool,
}

impl Weakened {
    /// One that costs no test.
    pub fn at(line: usize, what: String) -> Self {
        Self { line, what, loses_test: false, is_unsure: false }
    }
}

/// A user's text, short and on one line, for a message.
pub fn quoted(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(50).collect();
    format!("`{}`", clip(&one_line(&words.join(" ")), 100))
}
