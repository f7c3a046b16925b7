//! Narrows a fixer's result to the agent's own lines, in a file that was not clean before.

use std::collections::HashSet;

use super::align::fine_hunks;
use crate::catalog::Role;
use crate::model::lines::{self, Hunk};

/// What `text` should become, given that the fixer turns it into `whole`.
///
/// `fix` runs the fixer on another text. It is not called when all changes are to edited lines.
pub fn narrow(
    role: Role,
    baseline: &str,
    text: &str,
    whole: &str,
    fix: impl Fn(&str) -> Option<String>,
) -> String {
    let edits = lines::changes(baseline, text);
    // Line endings belong to the whole file, so a part keeps the file's own.
    let wanted = lines::saved_like(text, whole);
    let (old, new) = (lines::split(text), lines::split(&wanted));
    let pieces = fine_hunks(&old, &new);
    let touched = touched(&pieces, &edits, &old, &new);
    if wanted == whole && !touched.contains(&false) {
        return whole.to_owned();
    }

    let earlier = lines::saved_like(text, baseline);
    let fixed_earlier = fix(&earlier);
    if fixed_earlier.as_deref().is_some_and(|fixed| fixed == earlier || fixed == baseline) {
        return whole.to_owned();
    }
    // An edit can cause a lint fix far away, as when it removes the last use of an import.
    let caused =
        fixed_earlier.filter(|_| matches!(role, Role::Linter | Role::Rewriter)).map(|fixed| {
            not_needed_before(&pieces, &old, &new, &earlier, &lines::saved_like(text, &fixed))
        });
    let is_kept =
        |index: &usize| touched[*index] || caused.as_ref().is_some_and(|caused| caused[*index]);
    let partial =
        lines::apply(&old, &new, (0..pieces.len()).filter(is_kept).map(|index| &pieces[index]));

    // Pieces can depend on each other. They did not, if the fixer takes the part to the same end.
    let is_sound = || fix(&partial).as_deref() == Some(whole);
    if partial != text && is_sound() { partial } else { text.to_owned() }
}

/// For each piece, whether it changes an edited line, or only the space beside one.
fn touched(pieces: &[Hunk], edits: &[Hunk], old: &[&str], new: &[&str]) -> Vec<bool> {
    let is_blank = |line: &&str| line.trim().is_empty();
    let is_touched = |piece: &Hunk| {
        let (mut start, mut end) = (piece.old.start, piece.old.end);
        let is_spacing = old[piece.old.clone()].iter().chain(&new[piece.new.clone()]).all(is_blank);
        if is_spacing {
            start -= old[..start].iter().rev().take(50).take_while(|line| is_blank(line)).count();
            end += old[end..].iter().take(50).take_while(|line| is_blank(line)).count();
        }
        let reach = usize::from(is_spacing || piece.old.is_empty());
        let next = edits.partition_point(|edit| edit.new.end + reach <= start);
        edits.get(next).is_some_and(|edit| edit.new.start < end + reach)
    };
    pieces.iter().map(is_touched).collect()
}

/// For each piece, whether the fixer made no such change to the earlier text.
fn not_needed_before(
    pieces: &[Hunk],
    old: &[&str],
    new: &[&str],
    earlier: &str,
    fixed: &str,
) -> Vec<bool> {
    let content = |piece: &Hunk, old: &[&str], new: &[&str]| {
        (old[piece.old.clone()].concat(), new[piece.new.clone()].concat())
    };
    let (earlier, fixed) = (lines::split(earlier), lines::split(fixed));
    let needed_before: HashSet<_> =
        fine_hunks(&earlier, &fixed).iter().map(|piece| content(piece, &earlier, &fixed)).collect();
    pieces.iter().map(|piece| !needed_before.contains(&content(piece, old, new))).collect()
}
