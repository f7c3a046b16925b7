//! Reads other tools' configuration, in JSON, TOML, YAML, XML or INI, into one shape.

use serde_json::Value;

use super::{ini, json, xml, yaml};

/// A file of no known format is one string.
pub fn parse(name: &str, text: &str) -> Result<Value, String> {
    match name.rsplit('.').next().unwrap_or_default() {
        // An editor empties a file before it saves it. Other JSON files may stay empty.
        _ if name == "package.json" && text.trim().is_empty() => Err("it is empty".to_owned()),
        "json" | "jsonc" | "json5" => json::value(text),
        "toml" | "Pipfile" => toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{} at line {}", error.message().trim(), before.matches('\n').count() + 1)
        }),
        "yaml" | "yml" => yaml::value(text),
        "cfg" | "ini" | "flake8" | "pep8" | "editorconfig" => Ok(ini::value(text)),
        // PHP_CodeSniffer's ruleset. Larger XML files are only searched for words.
        _ if name.trim_start_matches('.').starts_with("phpcs.xml") => xml::value(text),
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

/// The items of a list, or else the one value.
pub fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    match value {
        Value::Array(items) => items.iter(),
        Value::Null => [].iter(),
        _ => std::slice::from_ref(value).iter(),
    }
}

/// A string, or the strings of a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    items(value).filter_map(Value::as_str)
}

/// Nothing unless the value is a table.
pub fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Whether the word stands on its own in a line that is not a comment. One that ends in `*` may
/// go on.
pub fn mentions(text: &str, word: &str) -> bool {
    let (is_prefix, word) = (word.ends_with('*'), word.trim_end_matches('*'));
    let continues = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let is_code = |line: &&str| !line.starts_with('#') && !line.starts_with("//");
    text.lines().map(str::trim_start).filter(is_code).any(|line| {
        line.match_indices(word).any(|(at, _)| {
            !line[..at].ends_with(continues)
                && (is_prefix || !line[at + word.len()..].starts_with(continues))
        })
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::formats::recipes::{Dialect, RecipeFile};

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
            "*a", "- ", "<<", "#", "? ", "---", "|", "$(", ")", "\t",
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
            crate::base::formats::javascript::exported(&format!("export default {text}"));
            for dialect in [Dialect::Make, Dialect::Just] {
                RecipeFile::parse(&text, dialect).expand(&text);
            }
        }
        assert!(parsed > 3000);
    }
}
