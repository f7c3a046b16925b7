//! Decides whether the lint fixes and moves that an edit calls for can be made without the rest.

use std::collections::{HashMap, HashSet};

use super::imports::{self, names};
use super::piece::Piece;

/// Two fixes that share one of these words still have nothing to do with each other.
const KEYWORDS: [&str; 10] =
    ["import", "from", "as", "use", "using", "include", "type", "var", "let", "const"];

/// Whether `new` can be applied while `left` is not. `needed_before` is all that the fixer would
/// have done to the earlier text.
pub fn stand_apart(new: &[&Piece], left: &[&Piece], needed_before: &[Piece]) -> bool {
    if new.is_empty() || left.is_empty() {
        return true;
    }
    // If exactly the old fixes are left, then none of them is cut in two.
    let old = needed_before.iter().filter(|piece| piece.is_rewrite);
    let leaves_the_old = contents(old) == contents(left.iter().copied());

    // A new fix and an old one can still have an edit in common: an import that both need, or the
    // removal of one that neither needs any longer.
    let (ours, theirs) = (changed_names(new), changed_names(left));
    let may_need_an_addition = !new.iter().all(|piece| only_removes(piece))
        && gains(left.iter().copied()).values().any(|gain| *gain > 0);
    leaves_the_old && ours.is_disjoint(&theirs) && !may_need_an_addition
}

fn contents<'a>(pieces: impl Iterator<Item = &'a Piece>) -> Vec<(&'a str, &'a str)> {
    let mut contents: Vec<_> = pieces.map(Piece::content).collect();
    contents.sort_unstable();
    contents
}

fn changed_names<'a>(pieces: &[&'a Piece]) -> HashSet<&'a str> {
    let all = pieces.iter().flat_map(|piece| gains([*piece]));
    all.filter(|(_, gain)| *gain != 0).map(|(name, _)| name).collect()
}

/// How many more times each name is there after these pieces than before.
fn gains<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> HashMap<&'a str, i64> {
    let mut gains = HashMap::new();
    for (text, step) in pieces.into_iter().flat_map(|at| [(&at.new, 1), (&at.old, -1)]) {
        for name in names(text).filter(|name| !KEYWORDS.contains(name)) {
            *gains.entry(name).or_default() += step;
        }
    }
    gains
}

fn only_removes(piece: &Piece) -> bool {
    piece.new.trim().is_empty() || imports::are_only_dropped(&piece.old, &piece.new)
}
