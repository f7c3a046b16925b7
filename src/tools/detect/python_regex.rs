//! Python's regular expressions, as other tools' configuration writes them.

use std::sync::Arc;

use fancy_regex::Regex;

use crate::project::memo::Memo;

/// Like `re.search`. `Err` says why the pattern cannot be used.
pub fn search(pattern: &str, text: &str) -> Result<bool, String> {
    static COMPILED: Memo<String, Result<Arc<Regex>, String>> = Memo::new();
    let compile =
        || Regex::new(&translate(pattern)).map(Arc::new).map_err(|error| error.to_string());
    COMPILED.get(pattern, compile)?.is_match(text).map_err(|error| error.to_string())
}

/// Rewrites the few things that the two dialects read differently.
fn translate(pattern: &str) -> String {
    let mut out = String::new();
    let mut chars = pattern.chars();
    let mut in_class = false;
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('Z') => out.push_str(r"\z"),
                Some(plain @ ('<' | '>')) => out.push(plain),
                escaped => out.extend(['\\'].into_iter().chain(escaped)),
            },
            '[' | '&' | '~' | '#' if in_class => out.extend(['\\', c]),
            ' ' if in_class => out.push_str(r"\x20"),
            _ => {
                in_class = c == '[' || in_class && c != ']';
                out.push(c);
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_python() {
        let cases = [
            ("(?x)^(\n  a/.*|  # why\n  b[ ]c\\.py\n)$\n", "b c.py", true),
            (r"^(?!src/).*\.py\Z", "src/a.py", false),
            (r"^(?!src/).*\.py\Z", "lib/a.py", true),
            (r"app/[[]id\]/", "app/[id]/a.ts", true),
            (r"^{{name}}\/", "{{name}}/a.py", true),
            ("^$", "a.py", false),
        ];
        for (pattern, text, found) in cases {
            assert_eq!(search(pattern, text), Ok(found), "{pattern}");
        }
        assert!(search("(", "a").is_err());
    }
}
