//! The value that a JavaScript or TypeScript configuration exports, as far as its literals show.
//!
//! Nothing runs. A function or a call stands for the literals that are written in it: for the one
//! literal if there is only one, and otherwise for a list of them.

use std::collections::HashMap;
use std::iter::Peekable;

use serde_json::{Map, Value};

use super::lexer::{self, JAVASCRIPT};

const DEPTH_LIMIT: usize = 40;
/// Constants that refer to each other can double at each step.
const REFERENCE_LIMIT: usize = 1 << 20;
const STATEMENTS: [&str; 7] = ["const", "let", "var", "function", "export", "import", "module"];

#[derive(Clone, Copy, PartialEq)]
enum ScriptToken<'a> {
    Word(&'a str),
    Quoted(&'a str),
    Mark(char),
}

/// `null` if there is no default export, or it holds no literal.
pub fn exported(text: &str) -> Value {
    use ScriptToken::{Mark, Word};
    let tokens = tokens(text).into_iter().peekable();
    let mut reader = ScriptReader { tokens, constants: HashMap::new(), copied: 0 };
    let mut exported = Value::Null;
    while let Some(token) = reader.tokens.next() {
        match (token, reader.tokens.peek().copied()) {
            (Word("export"), Some(Word("default"))) | (Word("exports"), Some(Mark('='))) => {
                exported = reader.expression(0);
            }
            (Word("const" | "let" | "var" | "function"), Some(Word(name))) => {
                let value = reader.expression(0);
                reader.constants.insert(name, (value.to_string().len(), value));
            }
            _ => {}
        }
    }
    exported
}

fn tokens(text: &str) -> Vec<ScriptToken<'_>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut spans = lexer::spans(text, &JAVASCRIPT).into_iter().peekable();
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let at = text.len() - rest.len();
        let length = if let Some(span) = spans.next_if(|span| span.whole.start <= at) {
            // Neither a comment nor a regular expression.
            tokens.extend((first != '/').then(|| ScriptToken::Quoted(&text[span.inner])));
            span.whole.end.saturating_sub(at)
        } else if is_in_word(first) {
            let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            tokens.push(ScriptToken::Word(&rest[..length]));
            length
        } else {
            tokens.extend((!first.is_whitespace()).then_some(ScriptToken::Mark(first)));
            first.len_utf8()
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    tokens
}

struct ScriptReader<'a> {
    tokens: Peekable<std::vec::IntoIter<ScriptToken<'a>>>,
    /// Each with its size.
    constants: HashMap<&'a str, (usize, Value)>,
    copied: usize,
}

impl ScriptReader<'_> {
    /// Up to a comma, a closing bracket, or at the top level the next statement.
    fn expression(&mut self, depth: usize) -> Value {
        let goes_on = |token: &ScriptToken| match token {
            ScriptToken::Mark(';') => depth > 0,
            ScriptToken::Mark(mark) => !",)]}".contains(*mark),
            ScriptToken::Word(word) => depth > 0 || !STATEMENTS.contains(word),
            ScriptToken::Quoted(_) => true,
        };
        let mut parts = Vec::new();
        while let Some(token) = self.tokens.next_if(goes_on) {
            parts.push(match token {
                ScriptToken::Mark(open @ ('(' | '[' | '{')) if depth < DEPTH_LIMIT => {
                    self.group(open, depth + 1)
                }
                ScriptToken::Quoted(text) => unescaped(text).into(),
                ScriptToken::Word(name) => self.constant(name),
                ScriptToken::Mark(_) => continue,
            });
        }
        one_or_list(parts)
    }

    fn constant(&mut self, name: &str) -> Value {
        let Some((size, value)) = self.constants.get(name) else { return Value::Null };
        self.copied += size;
        if self.copied < REFERENCE_LIMIT { value.clone() } else { Value::Null }
    }

    fn group(&mut self, open: char, depth: usize) -> Value {
        let (mut keyed, mut plain) = (Map::new(), Vec::new());
        loop {
            let first =
                self.tokens.next_if(|it| open == '{' && !matches!(it, ScriptToken::Mark(_)));
            let is_key = |next: &ScriptToken| matches!(next, ScriptToken::Mark(':' | '('));
            match (first, self.tokens.peek().is_some_and(is_key)) {
                (Some(ScriptToken::Word(key) | ScriptToken::Quoted(key)), true)
                    if !["return", "if", "for"].contains(&key) =>
                {
                    keyed.insert(unescaped(key), self.expression(depth));
                }
                (Some(ScriptToken::Word(key)), _) if self.constants.contains_key(key) => {
                    keyed.insert(key.to_owned(), self.constant(key));
                    self.expression(depth);
                }
                _ => match self.expression(depth) {
                    // It is spread into this one.
                    Value::Object(inner) if open == '{' => keyed.extend(inner),
                    value => plain.push(value),
                },
            }
            if self.tokens.next() != Some(ScriptToken::Mark(',')) {
                break;
            }
        }
        plain.retain(|value| !value.is_null());
        match open {
            '[' => plain.into(),
            _ if keyed.is_empty() => one_or_list(plain),
            _ => keyed.into(),
        }
    }
}

fn one_or_list(mut values: Vec<Value>) -> Value {
    values.retain(|value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    if values.len() > 1 { values.into() } else { values.pop().unwrap_or_default() }
}

fn unescaped(text: &str) -> String {
    let mut chars = text.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) }))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_export_is_found_however_it_is_written() {
        for text in [
            "export default { '*.js': 'fix', b: ['c'] };",
            "module.exports = {\r\n  // 'x': 1\r\n  \"*.js\": (files) => `fix`, b: ['c',], }",
            "import x from 'y'\nconst b = ['c']\nconst all: Config = { '*.js': 'fix', b }\nexport default all",
            "function run(f) { return 'fix'; }\nexport default define({ '*.js': run, ...{ b: ['c'] } });",
            "export default { '*.js'(files) { return 'fix' }, b: ['c'] } satisfies Config",
        ] {
            assert_eq!(exported(text), json!({ "*.js": "fix", "b": ["c"] }), "{text}");
        }
    }

    #[test]
    fn text_that_would_blow_up_is_cut_short() {
        let doubling: String =
            (1..60).map(|n| format!("const a{n} = [a{0}, a{0}];", n - 1)).collect();
        let text = format!("const a0 = 'x'; {doubling} export default {}", "[".repeat(100_000));
        assert!(exported(&text).to_string().len() < 2 * REFERENCE_LIMIT);
    }
}
