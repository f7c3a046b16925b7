//! Tells new findings from those that a file already had.

use std::collections::HashMap;

use crate::base::model::Finding;
use crate::base::model::lines::{self, Hunk};
use crate::base::sys::fs;

/// Those of `found`, in `text`, that have no counterpart among `old`, in `baseline`.
///
/// Where the old findings are not known, those on edited lines count as new.
pub fn new_only(
    found: Vec<Finding>,
    text: &str,
    old: Option<&[Finding]>,
    baseline: &str,
) -> Vec<Finding> {
    let edits = lines::changes(baseline, text);
    let Some(old) = old else {
        return found.into_iter().filter(|finding| is_on_edited_line(finding, &edits)).collect();
    };
    let [now, before] = [text, baseline].map(|text| text.lines().collect::<Vec<_>>());
    let mut found: Vec<_> = found
        .into_iter()
        .map(|finding| (places(&finding, &now, &edits, |hunk| &hunk.new), finding))
        .collect();
    let mut old: Vec<_> = old
        .iter()
        .map(|finding| (places(finding, &before, &edits, |hunk| &hunk.old), finding))
        .collect();

    // The surest likeness first, so that of two equal findings the added one is reported.
    for likeness in 0..3 {
        let mut unmatched = HashMap::<_, Vec<_>>::new();
        for entry in old {
            unmatched.entry((gist(entry.1), entry.0[likeness].clone())).or_default().push(entry);
        }
        found.retain(|(places, finding)| {
            let alike = unmatched.get_mut(&(gist(finding), places[likeness].clone()));
            alike.and_then(Vec::pop).is_none()
        });
        old = unmatched.into_values().flatten().collect();
    }
    found.into_iter().map(|(_, finding)| finding).collect()
}

pub fn is_on_edited_line(finding: &Finding, edits: &[Hunk]) -> bool {
    match finding.line.checked_sub(1) {
        Some(line) => edits.iter().any(|edit| edit.new.contains(&line)),
        None => !edits.is_empty(),
    }
}

/// Names a finding in a way that survives edits to other lines. It is stored, so it is a digest:
/// the line may be a secret file's.
pub fn identity(finding: &Finding, lines: &[&str]) -> String {
    fs::digest([format!("{} {} {}", finding.tool, gist(finding), line_text(finding, lines))])
}

/// Three descriptions of where a finding is that can be equal in both texts: its untouched line,
/// its line's text wherever that moved, and the edit that rewrote its line.
fn places(
    finding: &Finding,
    lines: &[&str],
    edits: &[Hunk],
    side: impl Fn(&Hunk) -> &std::ops::Range<usize>,
) -> [String; 3] {
    let line = finding.line.saturating_sub(1);
    let earlier = edits.partition_point(|edit| side(edit).end <= line);
    let text = line_text(finding, lines);
    if edits.get(earlier).is_some_and(|edit| side(edit).contains(&line)) {
        return [format!("edit {earlier} {text}"), text, format!("edit {earlier}")];
    }
    let offset = line - edits[..earlier].last().map_or(0, |edit| side(edit).end);
    let untouched = format!("{offset} after {earlier}");
    [untouched.clone(), text, untouched]
}

fn line_text(finding: &Finding, lines: &[&str]) -> String {
    let line = finding.line.checked_sub(1).and_then(|line| lines.get(line));
    line.map_or_else(String::new, |line| line.split_whitespace().collect())
}

/// The rule and message without bare numbers, which are mostly lines and lengths.
fn gist(finding: &Finding) -> String {
    let words = finding.message.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = words.filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
    std::iter::once(finding.rule.as_str()).chain(words).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The new lines among those that hold `bad`.
    fn new_lines(baseline: &str, text: &str) -> Vec<usize> {
        let lint = |text: &str| -> Vec<Finding> {
            let bad = text.lines().zip(1..).filter(|(line, _)| line.contains("bad"));
            bad.map(|(_, line)| Finding {
                line,
                message: format!("bad on line {line}"),
                ..Finding::default()
            })
            .collect()
        };
        new_only(lint(text), text, Some(&lint(baseline)), baseline)
            .iter()
            .map(|new| new.line)
            .collect()
    }

    #[test]
    fn old_findings_survive_shifts_moves_and_edits_to_their_line() {
        assert_eq!(new_lines("a\nbad\n", "x\ny\na\nbad\n"), [0; 0]);
        assert_eq!(new_lines("bad 1\na\nb\nc\n", "a\nb\nc\n  bad 1\n"), [0; 0]);
        assert_eq!(new_lines("a\nbad x\nb\n", "a\nbad y\nb\n"), [0; 0]);
    }

    #[test]
    fn a_copy_or_a_replacement_elsewhere_is_new() {
        assert_eq!(new_lines("a\nb\nbad\n", "bad\na\nb\nbad\n"), [1]);
        assert_eq!(new_lines("bad x\na\nb\n", "a\nb\nbad y\n"), [3]);
    }
}
