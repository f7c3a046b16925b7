//! Lays out results within a number of bytes, giving up the least useful lines first.

use std::collections::{BTreeSet, HashMap};

use super::run::{TestFailure, TestRun};
use crate::base::model::text::{self, clip, count, pattern};

pub const LONGEST_LINE: usize = 400;
const KNOWN: &str = "failed before this turn";

pub fn failures(runs: &[TestRun], rest: &str, known: &BTreeSet<String>, limit: usize) -> String {
    let all = runs.iter().flat_map(|run| &run.failures);
    let (old, mut new): (Vec<&TestFailure>, Vec<&TestFailure>) =
        all.partition(|it| known.contains(&it.id));
    // After a crash, the runner may have named failures that it never came to explain.
    let explained = new.iter().position(|failure| !failure.detail.is_empty());
    new[..explained.map_or(0, |at| at + 1)].rotate_right(usize::from(explained.is_some()));
    let counts = counts(runs, new.len(), old.len());
    let (first, title, new, old) = match (&new[..], &old[..]) {
        ([first, new @ ..], []) => (first, "First failure".to_owned(), new, &[][..]),
        ([first, new @ ..], old) => (first, "First new failure".to_owned(), new, old),
        ([], [first, old @ ..]) => (first, format!("First failure ({KNOWN})"), &[][..], old),
        ([], []) => return counts,
    };
    let opening = format!("{counts}\n\n{title}: {}", clip(&first.id, LONGEST_LINE));
    let mut room = limit.saturating_sub(opening.len());

    // The first failure may take all but a little for each later part that has something to say.
    let later = [!new.is_empty(), !old.is_empty(), !rest.is_empty()];
    let reserved = later.iter().filter(|said| **said).count() * room / 8;
    let detail = spend(&mut room, reserved, "\n", |room| around_cause(first, room));
    let (eighth, quarter) = (limit / 8, limit / 4);
    let for_tail = rest.len().min(eighth);
    let for_old = if old.is_empty() { 0 } else { eighth.min(room / 3) };
    let new =
        spend(&mut room, for_old + for_tail, "\n\nOther failures:\n", |room| by_cause(new, room));
    let old = spend(&mut room, for_tail, &format!("\n\nTests that also {KNOWN}:\n"), |room| {
        by_cause(old, room.min(quarter))
    });
    let tail = spend(&mut room, 0, "\n\nThe output ends:\n", |room| {
        last_lines(rest.lines(), 10, room.min(quarter))
    });
    let printed = spend(&mut room, 0, "\nIt printed, last:\n", |room| {
        last_lines(first.printed.iter().map(String::as_str), 5, room.min(eighth))
    });
    [opening, detail, printed, new, old, tail].concat()
}

/// A heading and what `body` makes of the room, less `reserved`; nothing if that is empty.
fn spend(
    room: &mut usize,
    reserved: usize,
    heading: &str,
    body: impl Fn(usize) -> String,
) -> String {
    let available = room.saturating_sub(reserved + heading.len());
    let body = body(available);
    if body.is_empty() || body.len() > available {
        return String::new();
    }
    *room -= heading.len() + body.len();
    format!("{heading}{body}")
}

fn counts(runs: &[TestRun], new: usize, old: usize) -> String {
    let of_run = |run: &TestRun| match run.counts.as_str() {
        "" => format!("{}: {}", run.label, count(run.failures.len(), "failure")),
        counts => format!("{}: {}", run.label, clip(counts, LONGEST_LINE / 2)),
    };
    let counts = runs
        .iter()
        .filter(|run| !run.failures.is_empty())
        .map(of_run)
        .collect::<Vec<_>>()
        .join("\n");
    match (new, old) {
        (_, 0) => counts,
        _ => format!("{counts} ({new} new, {old} {KNOWN})"),
    }
}

/// The whole detail if it fits; else the cause, the places, and then the lines nearest the cause.
pub fn around_cause(failure: &TestFailure, room: usize) -> String {
    let longest = LONGEST_LINE.min(room / 3);
    let whole = failure.detail.join("\n");
    if whole.len() <= room {
        return if whole.is_empty() { clip(&failure.cause, room).into_owned() } else { whole };
    }
    let lines: Vec<_> = failure.detail.iter().map(|line| clip(line, longest)).collect();
    let start_of_cause = failure.cause.split("; ").next().unwrap_or_default();
    let cause = failure.detail.iter().position(|line| line.contains(start_of_cause)).unwrap_or(0);
    let mut order: Vec<usize> = (0..lines.len()).collect();
    let is_place = |at: &usize| pattern!(r#"\.\w+(:|", line )\d|^\s*>"#).is_match(&lines[*at]);
    order.sort_by_key(|at| if *at < cause { (cause - at) * 3 } else { at - cause });
    let places = order.iter().copied().filter(is_place).take(6);
    let order = order.iter().copied().take(4).chain(places).chain(order.iter().copied());

    const GAP: &str = "…\n";
    let mut chosen = BTreeSet::new();
    let mut used = GAP.len();
    for at in order {
        let joins = chosen.contains(&(at + 1)) || at > 0 && chosen.contains(&(at - 1));
        if !chosen.contains(&at) {
            used += lines[at].len() + 1 + if joins { 0 } else { GAP.len() };
            if used > room {
                break;
            }
            chosen.insert(at);
        }
    }
    let shown = (0..lines.len()).filter_map(|at| match chosen.contains(&at) {
        true => Some(lines[at].as_ref()),
        false => (at == 0 || chosen.contains(&(at - 1))).then_some(GAP.trim_end()),
    });
    shown.collect::<Vec<_>>().join("\n")
}

/// A line for each cause, the commonest first, where causes that differ only in values are one.
fn by_cause(failures: &[&TestFailure], room: usize) -> String {
    let mut groups: Vec<Vec<&TestFailure>> = Vec::new();
    let mut places = HashMap::new();
    for &failure in failures {
        let values = pattern!(r#"0x[0-9a-f]+|-?[0-9]+|"[^"]*"|'[^']*'"#);
        let shape = values.replace_all(&clip(&failure.cause, 200), "_").into_owned();
        let place = *places.entry(shape).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(failure);
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));

    let share = (room / groups.len().max(1)).min(LONGEST_LINE);
    let mut lines = Vec::new();
    let (mut used, mut left) = ("… and 1000000 more".len(), failures.len());
    for group in &groups {
        let line = group_line(group, share);
        used += line.len() + 1;
        if used > room {
            lines.push(format!("… and {left} more"));
            break;
        }
        left -= group.len();
        lines.push(line);
    }
    lines.join("\n")
}

/// One failure with its cause, and as many names of the others as fit in `share` bytes.
fn group_line(group: &[&TestFailure], share: usize) -> String {
    let (id, cause) = (clip(&group[0].id, 160), clip(&group[0].cause, 160));
    let mut line = if cause.is_empty() { format!("- {id}") } else { format!("- {id}: {cause}") };
    let alike = &group[1..];
    if !alike.is_empty() {
        line += &format!("\n  and {} like it", alike.len());
    }
    for (index, failure) in alike.iter().enumerate() {
        let separator = if index == 0 { ": " } else { ", " };
        if line.len() + failure.id.len() + 16 > share {
            line += if index == 0 { "" } else { ", …" };
            break;
        }
        line += separator;
        line += &failure.id;
    }
    line
}

fn last_lines<'a>(
    lines: impl DoubleEndedIterator<Item = &'a str>,
    most: usize,
    room: usize,
) -> String {
    let mut last: Vec<_> = lines.rev().take(most).map(|line| clip(line, 200)).collect();
    last.reverse();
    text::tail(&last.join("\n"), room).to_owned()
}
