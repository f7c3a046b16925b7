//! Finds what a half-resolved merge conflict leaves behind. A formatter would turn it into a
//! heading or a quotation, which nobody notices.

use std::collections::HashSet;
use std::path::Path;

use crate::base::model::{Earlier, Finding};
use crate::project::catalog;

const OURS: &str = "<<<<<<<";
const DIVIDER: &str = "=======";
const THEIRS: &str = ">>>>>>>";
const MARKS: [&str; 4] = [OURS, "|||||||", DIVIDER, THEIRS];

pub struct Leftover {
    pub finding: Finding,
    /// The earlier text had it too, and not as part of a conflict.
    pub is_old: bool,
}

/// A quick look, which spares most files any other.
pub fn are_suspected(text: &str) -> bool {
    // A search for one repeated character is many times slower than one with the line break.
    let start = text.trim_start_matches('\u{feff}');
    let starts_line = |mark: &&str| start.starts_with(mark) || text.contains(&format!("\n{mark}"));
    MARKS.iter().any(starts_line) && lines_of(text).into_iter().any(is_marker)
}

pub fn leftovers(path: &Path, text: &str, earlier: &Earlier) -> Vec<Leftover> {
    let (now, before) = (lines_of(text), lines_of(earlier.text().unwrap_or_default()));
    let (old, had_conflict) = outside_conflicts(&before);
    let language = catalog::language_by_name(path).map(|language| language.name);
    let is_prose = language.is_none_or(|name| name == "markdown");
    let mut is_in_fence = false;
    let mut found = Vec::new();
    for (index, line) in now.iter().enumerate() {
        is_in_fence ^= is_prose && ["```", "~~~"].iter().any(|fence| line.starts_with(fence));
        if !is_marker(line) {
            continue;
        }
        let is_old = old.contains(&identity(&now, index));
        let is_unproven = is_old || earlier.text().is_none();
        let is_meant = if had_conflict && !is_old {
            adorns(&now, index, |title, next| title.chars().count() == 7 && next.is_empty())
        } else if is_prose {
            let fits = |title: &str, next: &str| title.chars().count() == 7 || next.is_empty();
            is_in_fence || adorns(&now, index, |title, next| is_unproven || fits(title, next))
        } else {
            // A section of a docstring.
            let is_word = |c: char| c.is_alphanumeric() || matches!(c, ' ' | ':');
            adorns(&now, index, |title, _| title.chars().all(is_word))
        };
        found.extend((!is_meant).then(|| Leftover { finding: finding(path, index, line), is_old }));
    }
    found
}

fn finding(path: &Path, index: usize, line: &str) -> Finding {
    Finding {
        tool: "editgate".to_owned(),
        path: path.to_owned(),
        line: index + 1,
        column: 0,
        rule: "conflict-marker".to_owned(),
        message: format!("`{}` is left from a merge conflict. Finish resolving it.", &line[..7]),
    }
}

fn lines_of(text: &str) -> Vec<&str> {
    text.trim_start_matches('\u{feff}').lines().map(str::trim_end).collect()
}

fn is_marker(line: &str) -> bool {
    let (mark, label) = line.split_once(' ').unwrap_or((line, ""));
    MARKS.contains(&mark) && (mark != DIVIDER || label.is_empty())
}

/// Whether the line is a rule under a title that `is_title` accepts, given the line that follows,
/// or one of a pair above and below a title.
fn adorns(lines: &[&str], index: usize, is_title: impl Fn(&str, &str) -> bool) -> bool {
    let at =
        |offset| index.checked_add_signed(offset).and_then(|at| lines.get(at)).map_or("", |at| *at);
    let is_underline = !at(-1).is_empty() && is_title(at(-1), at(1));
    // A rule that follows text underlines that text, and so opens no pair.
    let opens_pair = |top: isize| at(top - 1).is_empty() && at(top) == at(top + 2);
    lines[index] == DIVIDER && (is_underline || opens_pair(0) || opens_pair(-2))
}

/// All dividers look alike, so the line before tells them apart.
fn identity<'a>(lines: &[&'a str], index: usize) -> (&'a str, &'a str) {
    let before = index.checked_sub(1).filter(|_| lines[index] == DIVIDER);
    (before.map_or("", |before| lines[before]), lines[index])
}

/// The lines like markers that are in no whole conflict, and whether there is such a conflict.
fn outside_conflicts<'a>(lines: &[&'a str]) -> (HashSet<(&'a str, &'a str)>, bool) {
    let (mut outside, mut opened_at, mut had_conflict) = (Vec::new(), None, false);
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_marker(line)) {
        if line.starts_with(OURS) {
            opened_at = Some(outside.len());
        }
        outside.push(identity(lines, index));
        if let Some(start) = opened_at.take_if(|_| line.starts_with(THEIRS)) {
            outside.truncate(start);
            had_conflict = true;
        }
    }
    (outside.into_iter().collect(), had_conflict)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_lines(name: &str, earlier: &str, text: &str) -> Vec<usize> {
        let found = leftovers(Path::new(name), text, &Earlier::Text(earlier.to_owned()));
        assert!(found.is_empty() || are_suspected(text));
        found.iter().filter(|at| !at.is_old).map(|at| at.finding.line).collect()
    }

    #[test]
    fn each_marker_of_a_conflict_is_found_alone() {
        let conflict =
            "Title\n=======\n<<<<<<< HEAD\nours\n||||||| base\n=======\n\n>>>>>>> side\n";
        for marker in ["<<<<<<< HEAD", "||||||| base", "=======", ">>>>>>> side"] {
            let text = format!("Title\r\n=======\r\nours\r\n{marker}\r\n\r\n");
            for name in ["a.md", "a.rst", "a.py"] {
                assert_eq!(new_lines(name, conflict, &text), [4], "{marker} in {name}");
            }
        }
        assert_eq!(new_lines("a.md", "", "ours\n=======\ntheirs\n"), [2]);
        assert_eq!(new_lines("a.css", "", "}\n=======\n\n"), [2]);
    }

    #[test]
    fn titles_examples_and_old_lines_are_no_leftovers() {
        for (name, text) in [
            ("a.md", "Guide\n=======\n\nOptions\n=======\ntext\n"),
            ("a.md", "Look for this:\n\n```\n<<<<<<< HEAD\n```\n"),
            ("a.rst", "=======\n Title\n=======\n\n======= ===\n"),
            ("a.py", "'''\nUsage\n=======\nCall it.\n>>>>>>>> 1\n'''\n"),
        ] {
            assert_eq!(new_lines(name, "", text), [0; 0], "{text}");
        }
        assert_eq!(new_lines("a.js", ">>>>>>> x\n", "a\n>>>>>>> x\n"), [0; 0]);
    }
}
