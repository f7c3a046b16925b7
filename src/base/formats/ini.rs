//! INI files, as Python's `configparser` reads them.

use serde_json::{Map, Value};

pub struct IniSection<'a> {
    /// Empty for the keys above the first heading.
    pub name: &'a str,
    pub line: usize,
    pub keys: Vec<IniKey<'a>>,
}

pub struct IniKey<'a> {
    pub name: &'a str,
    /// The value's lines, each with its number. A comment after a value is still in it, since only
    /// some tools take it for one.
    pub values: Vec<(usize, &'a str)>,
}

/// The first section has no name. Lines count from 1.
pub fn sections(text: &str) -> Vec<IniSection<'_>> {
    let mut finished = Vec::new();
    let mut section = IniSection { name: "", line: 1, keys: Vec::new() };
    let mut key_indent = 0;
    for (number, line) in (1..).zip(text.lines()) {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        if let Some(key) = section.keys.last_mut().filter(|_| indent > key_indent) {
            key.values.push((number, content));
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|it| it.rsplit_once(']'))
        {
            let next = IniSection { name: name.trim(), line: number, keys: Vec::new() };
            finished.push(std::mem::replace(&mut section, next));
        } else if let Some((name, value)) = content.split_once(['=', ':']) {
            section.keys.push(IniKey { name: name.trim(), values: vec![(number, value.trim())] });
            key_indent = indent;
        }
    }
    finished.push(section);
    finished
}

/// A table of sections. A value of several lines is one string.
pub fn value(text: &str) -> Value {
    let key = |key: &IniKey| {
        let lines: Vec<&str> = key.values.iter().map(|(_, line)| *line).collect();
        (key.name.to_owned(), lines.join("\n").into())
    };
    let written =
        sections(text).into_iter().filter(|it| !it.name.is_empty() || !it.keys.is_empty());
    let table = |section: IniSection| {
        (section.name.to_owned(), Value::Object(section.keys.iter().map(key).collect()))
    };
    written.map(table).collect::<Map<_, _>>().into()
}
