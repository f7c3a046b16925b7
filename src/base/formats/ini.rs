//! INI files, as Python's `configparser` reads them.

use serde_json::{Value, json};

/// A line that is neither blank nor a comment.
#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    /// Empty above the first heading.
    pub section: &'a str,
    /// `None` for a heading.
    pub key: Option<&'a str>,
    /// A comment after the value is still in it, since only some tools take it for one.
    pub value: &'a str,
    /// It goes on with the value of the line before.
    pub continues: bool,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut key_indent) = (Vec::<Line>::new(), 0);
    for (number, line) in (1..).zip(text.lines()) {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        let last = Line { number, continues: false, ..lines.last().copied().unwrap_or_default() };
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        if last.key.is_some() && indent > key_indent {
            lines.push(Line { value: content, continues: true, ..last });
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|it| it.rsplit_once(']'))
        {
            lines.push(Line { number, section: name.trim(), ..Line::default() });
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            lines.push(Line { key: Some(key.trim()), value: value.trim(), ..last });
            key_indent = indent;
        }
    }
    lines
}

/// A table of sections. A value of several lines is one string.
pub fn value(text: &str) -> Value {
    let mut sections = json!({});
    for parts in lines(text).chunk_by(|_, next| next.continues) {
        let value = parts.iter().map(|line| line.value).collect::<Vec<_>>().join("\n");
        match parts[0] {
            Line { section, key: Some(key), .. } => sections[section][key] = value.into(),
            Line { section, .. } => sections[section] = json!({}),
        }
    }
    sections
}
