//! Texts as lines: how two differ, and applying some of the differences.

use std::borrow::Cow;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// Past this, a comparison settles for coarser hunks.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// Lines of one text that are replaced by lines of another, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Each line keeps its ending.
pub fn split(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub fn compare<Line: Hash + Ord>(old: &[Line], new: &[Line]) -> Vec<Hunk> {
    let deadline = Some(Instant::now() + TIME_LIMIT);
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut at_old, mut at_new) = (0, 0);
    for step in similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline) {
        let (tag, old, new) = step.as_tag_tuple();
        let hunk = Hunk { old: at_old..at_old + old.len(), new: at_new..at_new + new.len() };
        (at_old, at_new) = (hunk.old.end, hunk.new.end);
        match hunks.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.old.end == hunk.old.start => {
                (last.old.end, last.new.end) = (at_old, at_new);
            }
            _ => hunks.push(hunk),
        }
    }
    hunks
}

/// The lines that differ in more than their endings.
pub fn changes(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|text| text.trim_start_matches('\u{feff}').lines());
    compare(&old.collect::<Vec<_>>(), &new.collect::<Vec<_>>())
}

/// `old` with these hunks, which are in order, taken from `new`.
pub fn apply<'a>(old: &[&str], new: &[&str], hunks: impl IntoIterator<Item = &'a Hunk>) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for hunk in hunks {
        text.extend(old[done..hunk.old.start].iter().chain(&new[hunk.new.clone()]).copied());
        done = hunk.old.end;
    }
    text.extend(old[done..].iter().copied());
    text
}

/// `theirs` with the changes from `ancestor` to `ours`, except those to lines that they changed.
pub fn merge(ancestor: &str, ours: &str, theirs: &str) -> String {
    let [ancestor, ours] = [ancestor, ours].map(|text| saved_like(theirs, text));
    let [ancestor, ours, theirs] = [&*ancestor, &*ours, theirs].map(split);
    let their_hunks = compare(&ancestor, &theirs);
    let relocate = |hunk: Hunk| {
        let earlier = their_hunks.partition_point(|other| other.old.end <= hunk.old.start);
        let clashes = their_hunks.get(earlier).is_some_and(|next| next.old.start < hunk.old.end);
        let last = their_hunks[..earlier].last();
        let start =
            last.map_or(hunk.old.start, |last| last.new.end + hunk.old.start - last.old.end);
        (!clashes).then(|| Hunk { old: start..start + hunk.old.len(), new: hunk.new })
    };
    let hunks: Vec<Hunk> = compare(&ancestor, &ours).into_iter().filter_map(relocate).collect();
    apply(&theirs, &ours, &hunks)
}

/// `text` with the line endings and the byte-order mark of `model`.
pub fn saved_like<'a>(model: &str, text: &'a str) -> Cow<'a, str> {
    let (crlf, all) = (model.matches("\r\n").count(), model.matches('\n').count());
    let bare = text.trim_start_matches('\u{feff}');
    let ended: Cow<str> = match crlf {
        0 if all > 0 && bare.contains("\r\n") => bare.replace("\r\n", "\n").into(),
        1.. if crlf == all => bare.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        0 => bare.into(),
        _ => with_endings_of(model.trim_start_matches('\u{feff}'), bare).into(),
    };
    if model.starts_with('\u{feff}') { format!("\u{feff}{ended}").into() } else { ended }
}

/// Each line ends as its counterpart in `model` does, and a new one as the line before it.
fn with_endings_of(model: &str, text: &str) -> String {
    let [model_lines, lines] = [model, text].map(|text| text.lines().collect::<Vec<_>>());
    let (model, hunks) = (split(model), compare(&model_lines, &lines));
    let counterpart =
        |index: usize| match hunks[..hunks.partition_point(|at| at.new.start <= index)] {
            [.., Hunk { ref old, ref new }] if new.contains(&index) => {
                (old.start + index - new.start).min(old.end.saturating_sub(1))
            }
            [.., Hunk { ref old, ref new }] => old.end + index - new.end,
            [] => index,
        };
    let ended = split(text).into_iter().zip(&lines).enumerate().map(|(index, (whole, line))| {
        let is_crlf = model.get(counterpart(index)).is_some_and(|line| line.ends_with("\r\n"));
        let ending = if is_crlf { "\r\n" } else { "\n" };
        [*line, if whole == *line { "" } else { ending }]
    });
    ended.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_hunks_give_the_new_text_and_a_merge_with_one_side_unchanged_gives_the_other() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text = || -> String {
            (0..random.usize(1..12))
                .map(|_| ["a\n", "b\n", "c\n", "\n"][random.usize(..4)])
                .collect()
        };
        for _ in 0..2000 {
            let (one, other, third) = (text(), text(), text());
            let (old, new) = (split(&one), split(&other));
            assert_eq!(apply(&old, &new, &compare(&old, &new)), other);
            assert_eq!(merge(&one, &other, &one), other);
            assert_eq!(merge(&one, &one, &other), other);
            assert!(merge(&one, &other, &third).len() <= other.len() + third.len());
        }
    }

    #[test]
    fn mixed_endings_are_kept_line_by_line() {
        let model = "\u{feff}a\r\nb\nc\r\nd\ne";
        assert_eq!(saved_like(model, "a\nb\nc\nd\ne"), model);
        assert_eq!(saved_like(model, "b\r\nC\nnew\nd\n"), "\u{feff}b\nC\r\nnew\r\nd\n");
    }

    #[test]
    fn a_merge_keeps_both_sides_and_theirs_where_they_clash() {
        assert_eq!(
            merge("a\nb\nc\nd\n", "A\nb\nC\nd\n", "x\ny\nb\nc\nd\nz\n"),
            "x\ny\nb\nC\nd\nz\n"
        );
    }
}
