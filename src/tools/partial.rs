//! Narrows a fixer's result to the agent's own lines, in a file that was not clean before.
//!
//! A part is a text that no tool has proposed, so it is taken only where all of this holds:
//!
//! 1. Changes to more than layout are taken together or not at all, and only if they stand apart
//!    from the ones that the file needed before.
//! 2. Where indentation has meaning, all re-indenting is taken or none.
//! 3. The fixer makes the same of the part as of the whole. Alone, this would prove little: a fixer
//!    also repairs what a bad part has broken.

mod align;
pub mod imports;
mod piece;
mod rewrites;

use std::collections::HashSet;

pub use piece::Fixer;
use piece::Piece;

use crate::base::model::Fix;
use crate::base::model::lines::{self, Hunk};

/// A piece is left out if it changes more lines than this that the agent did not edit.
const MOST_OTHER_LINES: usize = 20;
/// A part can make further pieces touch the edit. This is far more steps than that takes.
const MOST_STEPS: usize = 8;

#[derive(Debug, PartialEq, Eq)]
pub enum Narrowed {
    /// None of the fixer's changes is the agent's concern.
    Untouched,
    /// Some are, and cannot safely be made.
    Withheld,
    Part(String),
    Whole(String),
}

impl Narrowed {
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Untouched | Self::Withheld => None,
            Self::Part(text) | Self::Whole(text) => Some(text),
        }
    }
}

/// What `text` should become, given that the fixer turns it into `whole`.
///
/// The fixer is not run again when all its changes are to edited lines.
pub fn narrow(fixer: &Fixer, baseline: &str, text: &str, whole: &str) -> Narrowed {
    // Line endings belong to the whole file, so a part keeps the file's own.
    let wanted = lines::saved_like(text, whole);
    let edits = Edits::between(baseline, text);
    let is_agents = |piece: &Piece| edits.touch(piece) && edits.keep_small(piece);
    if wanted == whole && fixer.pieces(text, whole).iter().all(is_agents) {
        return Narrowed::Whole(whole.to_owned());
    }

    let earlier = lines::saved_like(text, baseline);
    let fixed_earlier = (fixer.run)(&earlier);
    if fixed_earlier.as_deref().is_some_and(|fixed| fixed == earlier || fixed == baseline) {
        return Narrowed::Whole(whole.to_owned());
    }
    let fixed_earlier = fixed_earlier.as_deref().map(|fixed| lines::saved_like(text, fixed));
    if fixed_earlier.as_ref() == Some(&earlier) {
        return if wanted == text { Narrowed::Untouched } else { Narrowed::Whole(wanted.into()) };
    }
    let needed_before = fixed_earlier.as_ref().map(|fixed| fixer.pieces(&earlier, fixed));
    part(fixer, baseline, text, whole, needed_before.as_deref())
}

/// The layout of the edited lines, for a result of which the rest has to wait.
pub fn layout_only(fixer: &Fixer, baseline: &str, text: &str, whole: &str) -> Narrowed {
    match part(fixer, baseline, text, whole, None) {
        Narrowed::Withheld => Narrowed::Untouched,
        narrowed => narrowed,
    }
}

/// The old and the new lines of each place in which a fix changes more than layout.
pub fn beyond_layout(fix: &Fix) -> Vec<(String, String)> {
    let only_lays_out = fix.is_by_formatters;
    let fixer = Fixer { only_lays_out, lints: false, is_free_form: true, run: &|_| None };
    let differ = |old: &str, new: &str| fixer.substance(old).ne(fixer.substance(new));
    // Words that only move to another line can fall into different pieces.
    if !differ(&fix.before, &fix.after) {
        return Vec::new();
    }
    let pieces = fixer.pieces(&fix.before, &fix.after).into_iter();
    pieces.filter(|it| differ(&it.old, &it.new)).map(|it| (it.old, it.new)).collect()
}

/// Takes pieces until none is left to take, so that a later check finds nothing more to do.
/// Without `needed_before`, the fixer's changes to the earlier text, it takes only layout.
fn part(
    fixer: &Fixer,
    baseline: &str,
    text: &str,
    whole: &str,
    needed_before: Option<&[Piece]>,
) -> Narrowed {
    let mut part = text.to_owned();
    let old_contents: Option<HashSet<_>> =
        needed_before.map(|old| old.iter().map(Piece::content).collect());
    for _ in 0..MOST_STEPS {
        let wanted = lines::saved_like(&part, whole);
        let (pieces, edits) = (fixer.pieces(&part, &wanted), Edits::between(baseline, &part));
        // An edit can cause a change far away, as when it removes the last use of an import.
        let is_caused = |piece: &Piece| {
            (piece.is_rewrite || fixer.lints)
                && old_contents.as_ref().is_some_and(|old| !old.contains(&piece.content()))
        };
        let mut taken: Vec<_> = pieces.iter().map(|at| edits.touch(at) || is_caused(at)).collect();
        if part == text && !taken.contains(&true) {
            return Narrowed::Untouched;
        }
        leave_out(&pieces, &mut taken, |piece| !edits.keep_small(piece));
        leave_out_unsafe(&pieces, &mut taken, needed_before);
        let hunks = pieces.iter().zip(&taken).filter(|(_, taken)| **taken).map(|(at, _)| &at.hunk);
        let next = lines::apply(&lines::split(&part), &lines::split(&wanted), hunks);
        if next == part {
            let is_sound = part != text && (fixer.run)(&part).as_deref() == Some(whole);
            return if is_sound { Narrowed::Part(part) } else { Narrowed::Withheld };
        }
        part = next;
    }
    Narrowed::Withheld
}

fn leave_out_unsafe(pieces: &[Piece], taken: &mut [bool], needed_before: Option<&[Piece]>) {
    let is_rewrite = |piece: &Piece| piece.is_rewrite;
    let those = |taken: &[bool], side: bool, is_of_kind: &dyn Fn(&Piece) -> bool| -> Vec<&Piece> {
        let marked = pieces.iter().zip(taken);
        marked.filter(|(at, taken)| **taken == side && is_of_kind(at)).map(|(at, _)| at).collect()
    };
    let leaves_indents = |taken: &[bool]| !those(taken, false, &|piece| piece.reindents).is_empty();

    let (new, left) = (those(taken, true, &is_rewrite), those(taken, false, &is_rewrite));
    let stand_apart = needed_before.is_some_and(|old| rewrites::stand_apart(&new, &left, old));
    if !stand_apart || leaves_indents(taken) && new.iter().any(|piece| piece.reindents) {
        leave_out(pieces, taken, is_rewrite);
    }
    if leaves_indents(taken) {
        leave_out(pieces, taken, |piece| piece.reindents);
    }
    leave_out_spacing_of_left_rewrites(pieces, taken);
}

/// The blank line after an import goes only if the import does.
fn leave_out_spacing_of_left_rewrites(pieces: &[Piece], taken: &mut [bool]) {
    let counts = |piece: &Piece| piece.is_rewrite || piece.is_spacing();
    let adjoin =
        |a: &Piece, b: &Piece| a.hunk.old.end == b.hunk.old.start && counts(a) && counts(b);
    let mut start = 0;
    for group in pieces.chunk_by(adjoin) {
        let taken = &mut taken[start..start + group.len()];
        if group.iter().zip(&*taken).any(|(at, taken)| at.is_rewrite && !taken) {
            leave_out(group, taken, Piece::is_spacing);
        }
        start += group.len();
    }
}

fn leave_out(pieces: &[Piece], taken: &mut [bool], is_left: impl Fn(&Piece) -> bool) {
    pieces.iter().zip(taken).for_each(|(piece, taken)| *taken &= !is_left(piece));
}

/// The agent's changes to a text.
struct Edits<'a> {
    hunks: Vec<Hunk>,
    lines: Vec<&'a str>,
}

impl<'a> Edits<'a> {
    fn between(baseline: &str, text: &'a str) -> Self {
        Self { hunks: lines::changes(baseline, text), lines: lines::split(text) }
    }

    /// Whether the piece changes an edited line, or only the space beside one.
    fn touch(&self, piece: &Piece) -> bool {
        let is_blank = |line: &&&str| line.trim().is_empty();
        let (mut start, mut end) = (piece.hunk.old.start, piece.hunk.old.end);
        if piece.is_spacing() {
            start -= self.lines[..start].iter().rev().take(50).take_while(is_blank).count();
            end += self.lines[end..].iter().take(50).take_while(is_blank).count();
        }
        let reach = usize::from(piece.is_spacing() || piece.old.is_empty());
        let next = self.hunks.partition_point(|edit| edit.new.end + reach <= start);
        self.hunks.get(next).is_some_and(|edit| edit.new.start < end + reach)
    }

    fn keep_small(&self, piece: &Piece) -> bool {
        let is_edited = |line: &usize| {
            let next = self.hunks.partition_point(|edit| edit.new.end <= *line);
            self.hunks.get(next).is_some_and(|edit| edit.new.contains(line))
        };
        piece.hunk.old.clone().filter(|line| !is_edited(line)).count() <= MOST_OTHER_LINES
    }
}
