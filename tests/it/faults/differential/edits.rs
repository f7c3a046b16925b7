//! The edits that an agent might make, most of them with one badly spaced call.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;
use regex::bytes::RegexBuilder;

use super::judge::Parsed;
use super::languages::Language;

pub const MESS: &str = "probe( 7";

static OPERAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[(=,] ?([a-z_0-9]+)[,) ;]").unwrap());

/// Not in a string or a comment, where no formatter would mend it.
pub fn has_mess_in_code(parsed: &Parsed) -> bool {
    parsed.tree.contains("probe") && !parsed.tree.contains(MESS)
}

/// `text` after one edit, with the same line endings. It may no longer parse.
pub fn make(language: &Language, text: &str, random: &mut Rng) -> Option<String> {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let at = random.usize(..lines.len());
    let line = Some(lines[at].clone()).filter(|line| !line.trim().is_empty())?;
    let indent = &line[..line.len() - line.trim_start().len()];
    let step = if text.contains("\n\t") { "\t" } else { "    " };
    let more = if random.u8(..4) == 0 { ", 1234567890".repeat(9) } else { String::new() };
    let call = format!("{MESS}{more} )");
    let written = |form: &str| {
        let lines = form.lines().map(|line| format!("{indent}{}", line.replace("CALL", &call)));
        lines.collect::<Vec<_>>()
    };
    let replacement = match random.u8(..8) {
        0 => [written(language.statement), vec![line.clone()]].concat(),
        1 => [written(random.choice(language.baits)?), vec![line.clone()]].concat(),
        2 | 3 => {
            let operand = OPERAND.captures(&line)?.get(1)?;
            vec![[&line[..operand.start()], &call, &line[operand.end()..]].concat()]
        }
        4 => {
            let (open, close) = language.block;
            [written(open), vec![format!("{step}{line}")], written(close)].concat()
        }
        5 => vec![line.clone(); if random.bool() { 0 } else { 2 }],
        _ => {
            let (import, usage) = random.choice(language.imports)?;
            let place = random.choice(import_lines(language, &lines))? + random.usize(..2);
            lines.insert(place, (*import).to_owned());
            lines.push(usage.replace("CALL", &call));
            vec![lines[at].clone()]
        }
    };
    lines.splice(at..=at, replacement);
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(lines.join(ending) + ending)
}

pub fn import_lines(language: &Language, lines: &[String]) -> Vec<usize> {
    let import = RegexBuilder::new(language.import_line).unicode(false).build().unwrap();
    (0..lines.len()).filter(|at| import.is_match(lines[*at].as_bytes())).collect()
}
