//! Splits what a fixer did into the smallest pieces that can be taken one at a time.
//!
//! A plain diff of a re-indented file is one hunk. Formatters keep a text's words and brackets in
//! order, so the two sides can be cut wherever both have said the same.

use crate::base::model::lines::{self, Hunk};

pub fn fine_hunks(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let [old_shapes, new_shapes] =
        [old, new].map(|lines| lines.iter().map(|line| shape(line)).collect::<Vec<_>>());
    let end = Hunk { old: old.len()..old.len(), new: new.len()..new.len() };
    let mut pieces = Vec::new();
    let mut at = (0, 0);
    for block in lines::compare(&old_shapes, &new_shapes).into_iter().chain([end]) {
        let alike = (at.0..block.old.start).zip(at.1..);
        pieces.extend(alike.map(|(old, new)| Hunk { old: old..old + 1, new: new..new + 1 }));
        at = (block.old.start, block.new.start);
        while at != (block.old.end, block.new.end) {
            let (taken, given) = first_piece(&old[at.0..block.old.end], &new[at.1..block.new.end]);
            pieces.push(Hunk { old: at.0..at.0 + taken, new: at.1..at.1 + given });
            at = (at.0 + taken, at.1 + given);
        }
    }
    pieces.retain(|piece| old[piece.old.clone()] != new[piece.new.clone()]);
    pieces
}

/// A line without what formatters change within one.
fn shape(line: &str) -> String {
    let line = line.trim_end().trim_end_matches([',', ';']);
    line.chars().filter(|c| !c.is_whitespace() && !matches!(c, '"' | '\'' | '\u{feff}')).collect()
}

/// How many lines of each side make up the next piece. At least one side has a line.
fn first_piece(old: &[&str], new: &[&str]) -> (usize, usize) {
    let is_blank = |lines: &[&str]| lines.first().is_some_and(|line| line.trim().is_empty());
    if new.is_empty() || is_blank(old) && !is_blank(new) {
        return (1, 0);
    }
    if old.is_empty() {
        return (0, new.len());
    }
    if is_blank(new) && !is_blank(old) {
        return (0, 1);
    }
    let mut sides = [old, new].map(|lines| Side { lines, taken: 0, words: Vec::new(), depth: 0 });
    for side in &mut sides {
        side.take_line();
    }
    let mut agreed = 0;
    loop {
        let [one, other] = &sides;
        let common = one.words.len().min(other.words.len());
        if one.words[agreed..common] != other.words[agreed..common] {
            return (old.len(), new.len());
        }
        agreed = common;
        let progress = |side: &Side| (side.words.len(), -side.depth);
        let behind = match progress(one).cmp(&progress(other)) {
            std::cmp::Ordering::Equal => return (one.taken, other.taken),
            order => usize::from(order.is_gt()),
        };
        if !sides[behind].take_line() && !sides[1 - behind].take_line() {
            return (old.len(), new.len());
        }
    }
}

/// How many more brackets the text opens than it closes.
pub fn depth(text: &str) -> i64 {
    let step = |byte| match byte {
        b'(' | b'[' | b'{' => 1,
        b')' | b']' | b'}' => -1,
        _ => 0,
    };
    text.bytes().map(step).sum()
}

struct Side<'a> {
    lines: &'a [&'a str],
    taken: usize,
    words: Vec<char>,
    /// Brackets still open.
    depth: i64,
}

impl Side<'_> {
    fn take_line(&mut self) -> bool {
        let Some(line) = self.lines.get(self.taken) else { return false };
        self.taken += 1;
        self.depth += depth(line);
        self.words
            .extend(line.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::lines::{apply, split};

    #[test]
    fn joins_splits_and_indents_are_pieces_of_their_own() {
        let old = split("f(a,\n  b)\ng(c,d)\n\th()\nk()\n");
        let new = split("f(a, b)\ng(\n  c,\n  d,\n)\n  h()\n\nk()\n");
        let pieces: Vec<_> =
            fine_hunks(&old, &new).into_iter().map(|hunk| (hunk.old, hunk.new)).collect();
        assert_eq!(pieces, [(0..2, 0..1), (2..3, 1..5), (3..4, 5..6), (4..4, 6..7)]);
    }

    #[test]
    fn all_the_pieces_together_give_the_new_text() {
        let mut random = fastrand::Rng::with_seed(5);
        let parts = ["a", "b", "é", "(", ")", " ", ",", "\n", "\n", "\r\n"];
        let mut text =
            || (0..random.usize(..25)).map(|_| parts[random.usize(..10)]).collect::<String>();
        for _ in 0..3000 {
            let (old, new) = (text(), text());
            let (old_lines, new_lines) = (split(&old), split(&new));
            assert_eq!(apply(&old_lines, &new_lines, &fine_hunks(&old_lines, &new_lines)), new);
        }
    }
}
