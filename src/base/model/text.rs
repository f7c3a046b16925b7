//! Text: matching it, fitting it into a number of bytes, and keeping it from acting on a terminal.

use std::borrow::Cow;

/// A regular expression that is compiled when first used.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// Without a byte-order mark, and with LF line ends.
pub fn plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// `text` with each control character, except newline and tab, written as an escape.
pub fn plain(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    if !text.contains(acts) {
        return text.into();
    }
    let escape = |c: char| if acts(c) { c.escape_default().to_string() } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(escape).collect::<String>().into()
}

/// `plain` on one line, for a path or a message in a list.
pub fn one_line(text: &str) -> String {
    plain(text).replace('\n', "\\n")
}

/// At most `limit` bytes from the start, ending in `…` if anything was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let Some(room) = limit.checked_sub('…'.len_utf8()) else { return "".into() };
    let end = (0..=room).rfind(|end| text.is_char_boundary(*end)).unwrap_or(0);
    format!("{}…", &text[..end]).into()
}

/// The whole lines from the start that fit in `limit` bytes, or else a part of the first.
pub fn head(text: &str, limit: usize) -> Cow<'_, str> {
    let window = text.as_bytes().get(..=limit);
    match window.map(|window| window.iter().rposition(|byte| *byte == b'\n')) {
        Some(Some(end)) if end > 0 => text[..end].into(),
        _ => clip(text, limit),
    }
}

/// The whole lines at the end that fit in `limit` bytes, or else a part of the last.
pub fn tail(text: &str, limit: usize) -> &str {
    let text = text.trim_end();
    let Some(from) = text.len().checked_sub(limit + 1) else { return text };
    let line = text.as_bytes()[from..].iter().position(|byte| *byte == b'\n');
    let character = || (from + 1..text.len()).find(|start| text.is_char_boundary(*start));
    &text[line.map(|line| from + line + 1).or_else(character).unwrap_or(text.len())..]
}

/// As many lines as fit in `limit` bytes, then how many more there are.
pub fn list(lines: &[String], limit: usize) -> String {
    let mut used = 0;
    let fits = |line: &&String| {
        used += line.len() + 1;
        used + "… and 1000000 more".len() <= limit
    };
    let mut shown: Vec<String> = lines.iter().take_while(fits).cloned().collect();
    if shown.len() < lines.len() {
        shown.push(format!("… and {} more", lines.len() - shown.len()));
    }
    shown.join("\n")
}

/// A short list on one line, for the middle of a sentence.
pub fn in_a_row(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| one_line(&clip(item.as_ref(), 200))).collect();
    list(&items, 300).replace('\n', ", ")
}

/// The first `most` items, and then `rest` of how many are left, if any are.
pub fn at_most(
    most: usize,
    mut items: impl ExactSizeIterator<Item = String>,
    rest: impl FnOnce(usize) -> String,
) -> Vec<String> {
    let mut shown: Vec<_> = items.by_ref().take(most).collect();
    shown.extend((items.len() > 0).then(|| rest(items.len())));
    shown
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_stay_within_the_limit_and_keep_their_end_of_the_text() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let parts = ["a", "é", "😀", "\n", "word "];
            let text: String = (0..random.usize(..30)).map(|_| parts[random.usize(..5)]).collect();
            let limit = random.usize(..40);
            let (head, tail) = (head(&text, limit), tail(&text, limit));
            assert!(head.len() <= limit && text.starts_with(head.trim_end_matches('…')));
            assert!(tail.len() <= limit && text.trim_end().ends_with(tail));
        }
        assert_eq!(head("one\ntwo\nthree", 9), "one\ntwo");
        assert_eq!(tail("one\ntwo\nthree\n", 10), "two\nthree");
    }

    #[test]
    fn escape_sequences_become_text() {
        assert_eq!(one_line("a\u{1b}]0;x\u{7}\nb"), "a\\u{1b}]0;x\\u{7}\\nb");
    }
}
