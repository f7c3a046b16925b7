//! Shortens output that no runner explains.

use super::lines;
use crate::base::model::text::{self, clip, count, pattern};

/// How many lines before the first failure may lead up to it.
const LEAD_IN: usize = 3;

/// The start, the lines around the first sign of a failure, and the end, in at most `limit` bytes.
pub fn of(output: &str, limit: usize) -> String {
    if output.len() <= limit {
        return output.to_owned();
    }
    let lines: Vec<String> = output.lines().map(|line| shortened(line, limit / 5)).collect();
    let mut is_kept = vec![false; lines.len()];
    let mut room = limit.saturating_sub("\n[100000000 lines left out]".len() * 3);
    let mut keep = |order: &mut dyn Iterator<Item = usize>, share: usize| {
        let floor = room.saturating_sub(share);
        for at in order {
            if !is_kept[at] {
                match room.checked_sub(lines[at].len() + 1).filter(|left| *left >= floor) {
                    Some(left) => (room, is_kept[at]) = (left, true),
                    None => break,
                }
            }
        }
    };
    match lines.iter().position(|line| shows_a_failure(line)) {
        Some(first) => {
            keep(&mut (first..lines.len()), limit * 2 / 5);
            keep(&mut (0..first).rev().take(LEAD_IN), limit / 10);
            keep(&mut (0..first), limit / 10);
        }
        None => keep(&mut (0..lines.len()), limit * 2 / 5),
    }
    keep(&mut (0..lines.len()).rev(), limit);

    let marked: Vec<_> = lines.iter().zip(is_kept).collect();
    let mut shown = Vec::new();
    for part in marked.chunk_by(|one, next| one.1 == next.1) {
        if part[0].1 {
            shown.extend(part.iter().map(|(line, _)| (*line).clone()));
        } else {
            let left_out = part.iter().map(|(line, _)| stands_for(line)).sum();
            shown.push(format!("[{} left out]", count(left_out, "line")));
        }
    }
    shown.join("\n")
}

/// The last lines of an output that may stop anywhere, in at most `limit` bytes.
pub fn ending(output: &str, limit: usize) -> String {
    text::tail(&lines::as_displayed(text::tail(output, 1 << 16)), limit).to_owned()
}

/// Passing tests and totals of zero use the same words as a failure does.
fn shows_a_failure(line: &str) -> bool {
    let failure = pattern!(
        r"(?x)(?-u:\b)(FAIL(ED|URE)?|ERROR|FATAL|Traceback|panicked)(?-u:\b)|^\s*(not\ ok|[✗✘✖×])\s
        |(Error|Exception|Failure|[\s:]error|^error|^panic|^fatal)(\[[A-Z0-9]+\])?:
        |[Aa]ssert.*[Ff]ailed|[Ff]ailed\ (test|assert)|[Ee]xpected.*(got|but|found|actual)"
    );
    let harmless =
        pattern!(r"^\s*(ok|PASS|[✓✔√])|(\.\.\.\s*ok|PASSED)$|(ERROR|FAIL)[A-Z]*[:=]\s*0");
    line.len() > 3 && failure.is_match(line) && !harmless.is_match(line)
}

/// How many lines of the whole output this is: an excerpt may be shortened again.
fn stands_for(line: &str) -> usize {
    let number = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(" lines left out]"));
    number.and_then(|number| number.parse::<u32>().ok()).map_or(1, |number| number as usize)
}

/// Both ends of a line, in at most `limit` bytes.
fn shortened(line: &str, limit: usize) -> String {
    if line.len() <= limit {
        return line.to_owned();
    }
    format!("{}{}", clip(line, limit / 2), text::tail(line, limit / 2))
}
