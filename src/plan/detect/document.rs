//! Reads other tools' configuration, in JSON, TOML, YAML or INI, into one shape.

use std::collections::HashMap;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

const YAML_DEPTH_LIMIT: usize = 32;
/// Roughly in bytes, with aliases expanded: a few lines of them can stand for gigabytes.
const YAML_SIZE_LIMIT: usize = 8 << 20;

/// A file of no known format is one string.
pub fn parse(name: &str, text: &str) -> Result<Value, String> {
    match name.rsplit('.').next().unwrap_or_default() {
        "json" | "jsonc" => serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&without_comments(text)))
            .map_err(|error| error.to_string()),
        "toml" | "Pipfile" => toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{} at line {}", error.message().trim(), before.matches('\n').count() + 1)
        }),
        "yaml" | "yml" => Yaml::read(text),
        "cfg" | "ini" | "flake8" | "pep8" | "editorconfig" => Ok(ini(text)),
        _ => Ok(text.into()),
    }
}

/// Follows a dotted path. A key may itself hold dots, and a list holds its items as keys.
pub fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    if let Value::Array(items) = value {
        return items.iter().find(|item| *item == path);
    }
    value.get(path).or_else(|| {
        let (key, rest) = path.split_once('.')?;
        find(value.get(key)?, rest)
    })
}

/// A string, or the strings of a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}

/// Whether the word stands on its own in a line that is not a comment.
pub fn mentions(text: &str, word: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let is_code = |line: &&str| !line.starts_with('#') && !line.starts_with("//");
    text.lines().map(str::trim_start).filter(is_code).any(|line| {
        line.match_indices(word).any(|(at, _)| {
            !line[..at].ends_with(continues) && !line[at + word.len()..].starts_with(continues)
        })
    })
}

/// JSON without the comments and trailing commas that many tools allow. Lines keep their numbers.
fn without_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("/*") {
            rest.find("*/").map_or(rest.len(), |end| end + 2)
        } else if next == '"' {
            let mut escaped = true;
            let ends = |c| {
                let was_escaped = std::mem::replace(&mut escaped, false);
                escaped = c == '\\' && !was_escaped;
                c == '"' && !was_escaped
            };
            rest.find(ends).map_or(rest.len(), |end| end + 1)
        } else {
            next.len_utf8()
        };
        let token;
        (token, rest) = rest.split_at(length);
        if matches!(next, '}' | ']') && kept.trim_end().ends_with(',') {
            kept.remove(kept.trim_end().len() - 1);
        }
        if next == '/' && length > 1 {
            kept.extend(token.matches('\n'))
        } else {
            kept.push_str(token)
        }
    }
    kept
}

fn ini(text: &str) -> Value {
    let mut sections = Value::Object(Map::new());
    let (mut section, mut key) = ("", "");
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            (section, key) = (name.trim(), "");
            sections[section] = Value::Object(Map::new());
        } else if line.starts_with([' ', '\t']) && !key.is_empty() {
            if let Value::String(value) = &mut sections[section][key] {
                value.push('\n');
                value.push_str(line.trim());
            }
        } else if let Some((name, value)) = line.split_once(['=', ':']) {
            key = name.trim();
            sections[section][key] = value.trim().into();
        }
    }
    sections
}

/// Scalars stay strings, so that `rev: 24.10` is not the number 24.1.
struct Yaml<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, (Value, usize)>,
    size: usize,
}

impl<'a> Yaml<'a> {
    fn read(text: &'a str) -> Result<Value, String> {
        let mut yaml =
            Self { parser: Parser::new_from_str(text), anchors: HashMap::new(), size: 0 };
        Ok(yaml.node(0)?.unwrap_or_default())
    }

    /// `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        if depth > YAML_DEPTH_LIMIT || self.size > YAML_SIZE_LIMIT {
            return Err("it is nested too deeply, or its aliases make it too large".to_owned());
        }
        let start = self.size;
        self.size += size_of::<Value>();
        let (anchor, value) = match self.parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::Scalar(text, _, anchor, _) => {
                self.size += text.len();
                (anchor, Value::String(text))
            }
            Event::Alias(anchor) => {
                let (value, size) = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.size += size;
                (0, value)
            }
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                (anchor, items.collect::<Result<_, _>>()?)
            }
            Event::MappingStart(anchor, _) => (anchor, self.mapping(depth + 1)?),
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), self.size - start));
        }
        Ok(Some(value))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, String> {
        let mut map = Map::new();
        while let Some(key) = self.node(depth)? {
            match (key.as_str().unwrap_or_default(), self.node(depth)?.unwrap_or_default()) {
                ("<<", Value::Object(merged)) => {
                    for (key, value) in merged {
                        map.entry(key).or_insert(value);
                    }
                }
                (key, value) => drop(map.insert(key.to_owned(), value)),
            }
        }
        Ok(map.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_format_gives_the_same_shape() {
        let samples = [
            ("a.jsonc", "// c\r\n{\"s\": {/* \" */ \"k\": \"1.10\", \"u\": \"//\\\"\",},}"),
            ("a.toml", "[s]\r\nk = '1.10'\r\nu = '//\"'"),
            ("a.yaml", "s:\r\n  <<: &a {k: 1.10}\r\n  u: //\""),
            ("a.cfg", "[s]\r\n; c\r\nk = 1.10\r\nu: //\""),
        ];
        for (name, text) in samples {
            assert_eq!(parse(name, text), Ok(json!({"s": {"k": "1.10", "u": "//\""}})), "{name}");
        }
    }

    #[test]
    fn yaml_that_would_blow_up_is_refused() {
        let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
        let aliases = format!("k0: &a0 x\n{}", (1..20).map(level).collect::<String>());
        for text in [aliases, "- ".repeat(100_000)] {
            assert!(parse("a.yaml", &text).is_err());
        }
    }

    #[test]
    fn no_text_makes_a_reader_panic() {
        let parts = [
            "[", "]", "{", "}", "\"", "\\", "/", "*", ",", ":", " ", "\n", "=", "é", "a", "&a ",
            "*a", "- ", "<<", "#", "? ", "---", "|",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        let mut parsed = 0;
        for _ in 0..3000 {
            let text: String =
                (0..random.usize(..14)).map(|_| parts[random.usize(..parts.len())]).collect();
            for name in ["a.json", "a.yaml", "a.ini"] {
                parsed += usize::from(parse(name, &text).is_ok());
            }
            mentions(&text, "a");
        }
        assert!(parsed > 3000);
    }
}
