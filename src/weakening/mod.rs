//! Recognises changes that loosen a check.

mod changes;
mod edit;
mod lexer;
mod settings;
mod source;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub use self::edit::plain_lines;
use self::settings::Time;
use crate::model::text::{clip, one_line};
use crate::model::{Change, FileEdit};
use crate::plan::Project;
use crate::secrets::Mask;
use crate::sys::fs;
pub use changes::{in_files, loses_tests};

const REASONS_SHOWN: usize = 5;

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
pub fn in_edit(project: &Project, edit: &FileEdit) -> Option<String> {
    let source = edit.moved_from.as_deref().unwrap_or(&edit.path);
    // An ordinary source file costs a look at its name and one system call.
    if !settings::is_known(source) && !settings::is_known(&edit.path) && !edit.path.is_symlink() {
        return None;
    }
    let before = fs::read_text(source).ok();
    let after = match &edit.change {
        Change::Delete => None,
        Change::Unknown if edit.moved_from.is_some() => before.clone(),
        change => Some(edit::apply(before.as_deref(), change)?),
    };
    let (before, after) = (before.as_deref(), after.as_deref());
    if source == edit.path {
        return objection(project, &[Changed { path: &located(source), before, after }]);
    }
    let replaced = fs::read_text(&edit.path).ok();
    let moved = [
        Changed { path: &located(source), before, after: None },
        Changed { path: &located(&edit.path), before: replaced.as_deref(), after },
    ];
    objection(project, &moved)
}

/// Resolved, but a link keeps its own name if that is the one that tools look for.
fn located(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) if settings::is_known(path) => fs::resolve(dir).join(name),
        _ => fs::resolve(path),
    }
}

fn objection(project: &Project, changes: &[Changed]) -> Option<String> {
    let found = without_secrets(project, changes, |changes| {
        settings::in_changes(project, changes, Time::Pending)
    });
    let (path, _) = found.first()?;
    let mut reasons: Vec<_> =
        found.iter().take(REASONS_SHOWN).map(|(_, w)| w.what.clone()).collect();
    if found.len() > REASONS_SHOWN {
        reasons.push(format!("and {} more", found.len() - REASONS_SHOWN));
    }
    let file = one_line(&project.show(path));
    Some(format!("This edit of {file} loosens a check: {}.", reasons.join("; ")))
}

/// Whether a change to the file at this relative path can loosen a setting.
pub fn holds_settings(path: &Path) -> bool {
    settings::is_known(path) && !is_foreign(path)
}

/// Whether a change to the file at this relative path can loosen anything.
pub fn concerns(path: &Path) -> bool {
    (settings::is_known(path) || source::is_known(path)) && !is_foreign(path)
}

/// One file's change. `None` is a file that does not exist.
pub struct Changed<'a> {
    /// Absolute, or relative to the project.
    pub path: &'a Path,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

/// What a turn's changes loosen. A test or mark that only moved to another file does not count.
pub fn in_changes(project: &Project, changes: &[Changed]) -> Vec<(PathBuf, Weakened)> {
    let mut found = without_secrets(project, changes, |changes| {
        let mut found = source::in_changes(changes);
        found.extend(settings::in_changes(project, changes, Time::Made));
        found
    });
    found.sort_by(|one, other| (&one.0, one.1.line).cmp(&(&other.0, other.1.line)));
    found
}

/// What is found quotes the files in pieces, and a piece of a secret would not be recognised. So
/// the texts are masked, and searched again.
fn without_secrets(
    project: &Project,
    changes: &[Changed],
    find: impl for<'a> Fn(&[Changed<'a>]) -> Vec<(&'a Path, Weakened)>,
) -> Vec<(PathBuf, Weakened)> {
    let search = |changes: &[Changed]| -> Vec<_> {
        find(changes).into_iter().map(|(path, weakened)| (path.to_owned(), weakened)).collect()
    };
    let found = search(changes);
    if found.is_empty() {
        return found;
    }
    let files: Vec<_> = found.iter().map(|(path, _)| project.root.join(path)).collect();
    let mask = Mask::around(project, files.iter().filter_map(|file| file.parent()));
    let texts = changes.iter().map(|change| [change.before, change.after]);
    let texts: Vec<_> = texts.map(|both| both.map(|text| Some(mask.apply(text?)))).collect();
    if texts.iter().flatten().flatten().all(|text| matches!(text, Cow::Borrowed(_))) {
        return found;
    }
    let masked = changes.iter().zip(&texts).map(|(change, [before, after])| Changed {
        path: change.path,
        before: before.as_deref(),
        after: after.as_deref(),
    });
    search(&masked.collect::<Vec<_>>())
}

/// Other people's code and the inputs of tests decide nothing about this project's checks.
fn is_foreign(relative: &Path) -> bool {
    const FOLDERS: [&str; 7] = [
        "node_modules",
        "vendor",
        ".venv",
        "site-packages",
        "fixtures",
        "__fixtures__",
        "testdata",
    ];
    relative.iter().any(|part| FOLDERS.iter().any(|folder| part == *folder))
}

/// A user's text, short and on one line, for a message.
fn quoted(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(50).collect();
    format!("`{}`", clip(&one_line(&words.join(" ")), 100))
}

/// Whether `text` fits a pattern in which `*` is any run of characters. Both are in one case.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(0, |at, part| Some(at + after(&inner[at..], part)?)).is_some()
    })
}

/// The same for patterns that are separated by spaces.
fn fits_any(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| fits(pattern, text))
}

/// Whether a file is named or placed like one that holds tests.
pub fn is_test_file(relative: &Path) -> bool {
    let name = relative.file_name().unwrap_or_default().to_string_lossy();
    let names = "test_* tests.* test.* *_test.* *_tests.* *.test.* *.spec.* *-spec.* *_spec.* *.cy.* \
        *Test.* *Tests.* *Spec.*";
    let is_test_folder = |part: &std::ffi::OsStr| {
        fits_any("test tests __tests__ spec e2e *.tests", &part.to_string_lossy().to_lowercase())
    };
    fits_any(names, &name) || relative.iter().any(is_test_folder)
}
