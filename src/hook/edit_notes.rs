//! What an agent is told after its edits.

use std::path::Path;

use crate::base::model::lines::{self, Hunk};
use crate::base::model::text::{clip, list, one_line};
use crate::base::model::{FileReport, Fix};
use crate::base::sys::fs::relative;
use crate::checks::wording::finding_line;
use crate::tools;

/// For the changed lines of all files together. Past it, the agent gets their numbers.
const LINES_BUDGET: usize = 1_500;
const FINDINGS_BUDGET: usize = 2_000;

pub fn notes(files: &[FileReport], root: &Path) -> Vec<String> {
    let mut budget = LINES_BUDGET;
    let fixes =
        files.iter().filter_map(|file| Some((file, file.fix.as_ref().filter(|fix| fix.written)?)));
    let fixes: Vec<_> = fixes
        .map(|(file, fix)| changed_lines(&one_line(&relative(&file.path, root)), fix, &mut budget))
        .collect();
    let findings: Vec<_> = files
        .iter()
        .flat_map(|file| &file.findings)
        .map(|finding| finding_line(finding, root))
        .collect();
    let notes = [list(&fixes, 2 * LINES_BUDGET), list(&findings, FINDINGS_BUDGET)];
    notes.into_iter().filter(|note| !note.is_empty()).collect()
}

/// One line for each file in which a written fix changed more than layout.
pub fn rewrites(files: &[FileReport], root: &Path) -> Vec<String> {
    let quote = |lines: &str| {
        let words: Vec<_> = lines.split_whitespace().collect();
        one_line(&clip(&words.join(" "), 100))
    };
    let change = |(old, new): &(String, String)| match (quote(old), quote(new)) {
        (old, new) if new.is_empty() => format!("removed `{old}`"),
        (old, new) if old.is_empty() => format!("added `{new}`"),
        (old, new) => format!("changed `{old}` to `{new}`"),
    };
    let line = |file: &FileReport| {
        let fix = file.fix.as_ref().filter(|fix| fix.written)?;
        let mut places = tools::beyond_layout(fix);
        // What is gone is the hardest to notice.
        places.sort_by_key(|(_, new)| !new.trim().is_empty());
        let changes = list(&Vec::from_iter(places.iter().map(change)), 400).replace('\n', "; ");
        let (name, tools) = (one_line(&relative(&file.path, root)), fix.tools.join(" and "));
        (!places.is_empty()).then(|| format!("{name}: {tools} {changes}"))
    };
    files.iter().filter_map(line).collect()
}

/// The lines as they now read, so that the agent's next edit matches them.
fn changed_lines(name: &str, fix: &Fix, budget: &mut usize) -> String {
    let tools = fix.tools.join(" and ");
    let hunks = lines::changes(&fix.before, &fix.after);
    if hunks.is_empty() {
        return format!("{tools} changed only the line endings or byte-order mark of {name}.");
    }
    let now: Vec<&str> = fix.after.trim_start_matches('\u{feff}').lines().collect();
    let show = |hunk: &Hunk| match hunk.new.len() {
        0 => format!(
            "({} removed after line {})",
            crate::base::model::text::count(hunk.old.len(), "line"),
            hunk.new.start
        ),
        _ => hunk
            .new
            .clone()
            .map(|index| format!("{}\t{}", index + 1, now[index]))
            .collect::<Vec<_>>()
            .join("\n"),
    };
    let size: usize = hunks
        .iter()
        .map(|hunk| 30 + hunk.new.clone().map(|index| now[index].len() + 5).sum::<usize>())
        .sum();
    if let Some(left) = budget.checked_sub(size) {
        *budget = left;
        return format!(
            "{tools} changed {name}. These lines now read:\n{}",
            hunks.iter().map(show).collect::<Vec<_>>().join("\n")
        );
    }
    format!(
        "{tools} changed {name} at lines {}. Read them before you edit them again.",
        ranges(&hunks)
    )
}

/// At most ten ranges, with the closest ones joined.
fn ranges(hunks: &[Hunk]) -> String {
    let mut gaps: Vec<usize> =
        hunks.windows(2).map(|pair| pair[1].new.start - pair[0].new.end).collect();
    gaps.sort_unstable_by(|one, other| other.cmp(one));
    let widest_joined = gaps.get(9).copied().unwrap_or(0);
    let groups = hunks.chunk_by(|one, next| next.new.start - one.new.end <= widest_joined);
    let range = |group: &[Hunk]| match (group[0].new.start + 1, group[group.len() - 1].new.end) {
        (first, last) if last > first => format!("{first}-{last}"),
        (first, _) => first.to_string(),
    };
    groups.map(range).collect::<Vec<_>>().join(", ")
}
