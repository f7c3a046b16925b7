//! Finds what an edit would weaken before it is made, from the text that it would leave.

use std::path::{Path, PathBuf};

use super::changes::without_secrets;
use super::found::Changed;
use super::settings::{self, Timing};
use crate::base::model::text::{at_most, one_line, plain_lines};
use crate::base::model::{Change, FileEdit, Replacement};
use crate::base::sys::fs::{self, TEXT_LIMIT};
use crate::project::Project;

const REASONS_SHOWN: usize = 5;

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
        change => Some(edited(before.as_deref().unwrap_or_default(), change)?),
    };
    let (before, after) = (before.as_deref(), after.as_deref());
    if source == edit.path {
        return reason(project, &[Changed { path: &located(source), before, after }]);
    }
    let replaced = fs::read_text(&edit.path).ok();
    let moved = [
        Changed { path: &located(source), before, after: None },
        Changed { path: &located(&edit.path), before: replaced.as_deref(), after },
    ];
    reason(project, &moved)
}

/// Resolved, but a link keeps its own name if that is the one that tools look for.
fn located(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) if settings::is_known(path) => fs::resolve(dir).join(name),
        _ => fs::resolve(path),
    }
}

fn reason(project: &Project, changes: &[Changed]) -> Option<String> {
    let found = without_secrets(project, changes, |changes| {
        settings::in_changes(project, changes, Timing::Pending)
    });
    let (path, _) = found.first()?;
    let all = found.iter().map(|(_, weakened)| weakened.what.clone());
    let reasons = at_most(REASONS_SHOWN, all, |more| format!("and {more} more"));
    let file = one_line(&project.show(path));
    Some(format!("This edit of {file} weakens a check: {}.", reasons.join("; ")))
}

/// `None` if the change is unknown or does not apply, in which case the client refuses it too.
pub fn edited(before: &str, change: &Change) -> Option<String> {
    match change {
        Change::Write(text) => Some(plain_lines(text)),
        Change::Replace(replacements) => replacements.iter().try_fold(plain_lines(before), replace),
        Change::Delete | Change::Unknown => None,
    }
}

fn replace(text: String, replacement: &Replacement) -> Option<String> {
    let (old, new) = (plain_lines(&replacement.old), plain_lines(&replacement.new));
    if old.is_empty() {
        let separator = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        return Some(format!("{text}{separator}{new}"));
    }
    let most = if replacement.all { usize::MAX } else { 1 };
    match text.matches(&old).take(most).count() {
        0 => replace_lines(&text, &old, &new),
        times if (times * new.len()) as u64 > TEXT_LIMIT => None,
        times => Some(text.replacen(&old, &new, times)),
    }
}

/// Some clients match whole lines whatever their indentation.
fn replace_lines(text: &str, old: &str, new: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let old: Vec<&str> = old.lines().map(str::trim).collect();
    let is_old = |window: &[&str]| window.iter().map(|line| line.trim()).eq(old.iter().copied());
    let start = lines.windows(old.len()).position(is_old)?;
    let new: Vec<&str> = new.lines().collect();
    Some([&lines[..start], &new, &lines[start + old.len()..], &[""]].concat().join("\n"))
}
