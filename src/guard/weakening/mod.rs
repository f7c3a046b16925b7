//! Recognises changes that loosen a check.

use std::path::Path;

use crate::model::FileEdit;
use crate::plan::Project;

/// One loosening in one file.
#[derive(Debug, PartialEq, Eq)]
pub struct Weakened {
    /// In the new text, counted from 1; 0 for something that was removed.
    pub line: usize,
    /// Such as "new `@pytest.mark.skip`". It holds no line number.
    pub what: String,
    /// A test was deleted, skipped or deselected.
    pub loses_test: bool,
}

/// The reason to object to an edit that has not been made yet.
pub fn in_edit(_: &Project, _: &FileEdit) -> Option<String> {
    None
}

/// Whether a change to the file at this relative path can loosen a setting.
pub fn holds_settings(_path: &Path) -> bool {
    false
}

/// One file's change in a turn. `None` is a file that does not exist.
pub struct Changed<'a> {
    /// Relative to the work tree.
    pub path: &'a Path,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

/// What a turn's changes loosen. A test or mark that only moved to another file does not count.
pub fn in_changes<'a>(_: &[Changed<'a>]) -> Vec<(&'a Path, Weakened)> {
    Vec::new()
}
