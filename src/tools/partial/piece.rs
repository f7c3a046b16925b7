//! Says what each piece of a fixer's result does: change layout, re-indent, or rewrite.

use super::align::{depth, fine_hunks};
use crate::base::model::lines::{self, Hunk};

/// A tool, as it acts on one file.
pub struct Fixer<'a> {
    /// Whatever punctuation it adds or drops is layout. That is known only of a formatter.
    pub only_lays_out: bool,
    /// Even its changes to layout are findings, so those that an edit caused elsewhere count.
    pub lints: bool,
    /// Indentation has no meaning in the file's language.
    pub is_free_form: bool,
    /// Its result for another text.
    pub run: &'a dyn Fn(&str) -> Option<String>,
}

pub struct Piece {
    pub hunk: Hunk,
    pub old: String,
    pub new: String,
    /// A lint fix or a move, or a part of one. Anything else is layout: it keeps the words in
    /// order, and opens as many brackets.
    pub is_rewrite: bool,
    /// It changes indentation that has meaning.
    pub reindents: bool,
}

impl Piece {
    /// It only adds, removes or trims blank lines.
    pub fn is_spacing(&self) -> bool {
        self.old.trim().is_empty() && self.new.trim().is_empty()
    }

    /// What it does, wherever it stands.
    pub fn content(&self) -> (&str, &str) {
        (&self.old, &self.new)
    }
}

impl Fixer<'_> {
    pub fn pieces(&self, text: &str, fixed: &str) -> Vec<Piece> {
        let (old, new) = (lines::split(text), lines::split(fixed));
        let hunks = with_brackets_paired(fine_hunks(&old, &new), &old, &new);
        let has_tabs = |lines: &[&str]| code(lines).any(|line| line.starts_with('\t'));
        let swaps_tabs =
            |at: &Hunk| has_tabs(&old[at.old.clone()]) != has_tabs(&new[at.new.clone()]);
        let retabs = hunks.iter().any(swaps_tabs);
        let piece = |hunk: Hunk| {
            let (old, new) = (&old[hunk.old.clone()], &new[hunk.new.clone()]);
            let reindents = !self.is_free_form
                && (moves_statements(old, new) || retabs && brings_other_indent(old, new));
            let (old, new) = (old.concat(), new.concat());
            // A linter re-indents a block as it takes away the line above it.
            let is_layout = self.substance(&old).eq(self.substance(&new))
                && depth(&old) == depth(&new)
                && (self.only_lays_out || !reindents);
            Piece { hunk, old, new, is_rewrite: !is_layout, reindents }
        };
        hunks.into_iter().map(piece).collect()
    }

    /// The characters that a change of layout leaves as they are.
    pub fn substance(&self, text: &str) -> impl Iterator<Item = char> {
        text.chars().filter_map(|c| match c {
            _ if self.only_lays_out => c.is_alphanumeric().then(|| c.to_ascii_lowercase()),
            ',' | ';' | '(' | ')' | '\\' | '\u{feff}' => None,
            '\'' => Some('"'),
            _ => (!c.is_whitespace()).then_some(c),
        })
    }
}

/// Joins a hunk that adds or drops a bracket with the one that has its partner.
fn with_brackets_paired(hunks: Vec<Hunk>, old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let depth_of = |lines: &[&str]| lines.iter().map(|line| depth(line)).sum::<i64>();
    let (mut joined, mut unpaired) = (Vec::<Hunk>::new(), 0);
    for hunk in hunks {
        let added = depth_of(&new[hunk.new.clone()]) - depth_of(&old[hunk.old.clone()]);
        match joined.last_mut().filter(|_| unpaired != 0) {
            Some(open) => (open.old.end, open.new.end) = (hunk.old.end, hunk.new.end),
            None => joined.push(hunk),
        }
        unpaired += added;
    }
    joined
}

/// Whether a statement is at another indentation afterwards. One that is split may add deeper ones.
fn moves_statements(old: &[&str], new: &[&str]) -> bool {
    let (old, new) = (statement_indents(old), statement_indents(new));
    if old.is_empty() {
        return new.iter().any(|indent| !indent.is_empty());
    }
    let mut later = new.iter();
    let are_kept = old.first() == new.first() && old.iter().all(|at| later.any(|new| new == at));
    !new.is_empty() && !are_kept
}

/// The indentation of the lines that do not continue another, without repeats.
fn statement_indents<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let (mut indents, mut open, mut is_continued) = (Vec::new(), 0, false);
    for line in code(lines) {
        if open <= 0 && !is_continued {
            indents.push(&line[..line.len() - line.trim_start().len()]);
        }
        open += depth(line);
        is_continued = line.trim_end().ends_with('\\');
    }
    indents.dedup();
    indents
}

/// Whether there are tabs afterwards where there were none, or the same with spaces.
fn brings_other_indent(old: &[&str], new: &[&str]) -> bool {
    let has = |lines: &[&str], start: char| code(lines).any(|line| line.starts_with(start));
    ['\t', ' '].into_iter().any(|start| has(new, start) && !has(old, start))
}

fn code<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().copied().filter(|line| !line.trim().is_empty())
}
