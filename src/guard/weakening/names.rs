//! Patterns for names, and what a file's name says about it.

use std::path::Path;

use crate::project::config::{FILE_NAME, LOCAL_FILE_NAME};

/// The team's settings, and the person's own that lie over them.
pub const CONFIG_NAMES: [&str; 2] = [FILE_NAME, LOCAL_FILE_NAME];

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Other people's code and the inputs of tests decide nothing about this project's checks.
pub fn is_foreign(relative: &Path) -> bool {
    let folders = "node_modules vendor .venv site-packages fixtures __fixtures__ testdata";
    relative.iter().any(|part| folders.split(' ').any(|folder| part == folder))
}

/// Whether `text` fits a pattern in which `*` is any run of characters. Both are in one case.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(0, |at, part| Some(at + after(&inner[at..], part)?)).is_some()
    })
}

/// Whether `text` fits one of these patterns, which are separated by spaces.
pub fn fits_any(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| fits(pattern, text))
}

/// Whether a file is named or placed like one that holds tests.
pub fn is_test_file(relative: &Path) -> bool {
    let name = relative.file_name().unwrap_or_default().to_string_lossy();
    let names = "test_* tests.* test.* *_test.* *_tests.* *.test.* *.spec.* *-spec.* *_spec.* *.cy.* \
        *Test.* *Tests.* *Spec.* *Suite.*";
    let is_test_folder = |part: &std::ffi::OsStr| {
        fits_any("test tests __tests__ spec e2e *.tests", &part.to_string_lossy().to_lowercase())
    };
    fits_any(names, &name) || relative.iter().any(is_test_folder)
}
