//! Works out the text that an edit would leave, without touching the file.

use crate::model::{Change, Replacement};
use crate::sys::fs::TEXT_LIMIT;

/// `None` if the change is unknown or does not apply, in which case the client refuses it too.
pub fn apply(before: Option<&str>, change: &Change) -> Option<String> {
    match change {
        Change::Write(text) => Some(plain_lines(text)),
        Change::Replace(replacements) => {
            replacements.iter().try_fold(plain_lines(before.unwrap_or_default()), replace)
        }
        Change::Delete | Change::Unknown => None,
    }
}

/// Without a byte-order mark, and with LF line ends.
pub fn plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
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
