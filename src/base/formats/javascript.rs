//! JavaScript and TypeScript configuration, as far as its literals show. Nothing runs.

use std::collections::HashMap;
use std::mem::{replace, take};

use serde_json::{Map, Value};

use super::lexer::{self, JAVASCRIPT, LineStarts};
use super::node::{DEPTH_LIMIT, TOO_LARGE};

/// Constants that refer to each other can double at each step.
const REFERENCE_LIMIT: usize = 1 << 20;
const STATEMENTS: &str = "const let var function export import module.exports";

pub enum Part<'a> {
    /// A name or a number, with its dots.
    Word(&'a str),
    Quoted(String),
    Regex(&'a str),
    Mark(char),
    /// An opening bracket, and what is between the commas inside it.
    Group(char, Vec<Expression<'a>>),
}

/// Each part with its line.
pub type Expression<'a> = Vec<(Part<'a>, usize)>;

/// The text's parts, nested by their brackets and split at commas.
pub fn parse(text: &str) -> Result<Vec<Expression<'_>>, String> {
    let is_in_word = |c: char| c.is_alphanumeric() || "_$.-".contains(c);
    let (lines, unpaired) = (LineStarts::of(text), "its brackets do not match");
    let mut spans = lexer::spans(text, &JAVASCRIPT).into_iter().peekable();
    let (mut outer, mut finished, mut parts, mut at) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (start, line) = (at, lines.line(at));
        at += first.len_utf8();
        if let Some(span) = spans.next_if(|span| span.whole.start <= start) {
            let inner = &text[span.inner];
            let part =
                if first == '/' { Part::Regex(inner) } else { Part::Quoted(unescaped(inner)) };
            parts.extend((!span.is_comment).then_some((part, line)));
            at = span.whole.end;
            continue;
        }
        match first {
            '(' | '[' | '{' if outer.len() == DEPTH_LIMIT => return Err(TOO_LARGE.to_owned()),
            '(' | '[' | '{' => outer.push((first, line, take(&mut finished), take(&mut parts))),
            ',' => finished.push(take(&mut parts)),
            ')' | ']' | '}' => {
                let closes = |it: &(char, _, _, _)| {
                    matches!((it.0, first), ('(', ')') | ('[', ']') | ('{', '}'))
                };
                let (open, line, before, around) = outer.pop().filter(closes).ok_or(unpaired)?;
                finished.push(replace(&mut parts, around));
                parts.push((Part::Group(open, replace(&mut finished, before)), line));
            }
            _ if is_in_word(first) => {
                at = text[at..].find(|c| !is_in_word(c)).map_or(text.len(), |length| at + length);
                parts.push((Part::Word(&text[start..at]), line));
            }
            _ => parts.extend((!first.is_whitespace()).then_some((Part::Mark(first), line))),
        }
    }
    finished.push(parts);
    if outer.is_empty() { Ok(finished) } else { Err(unpaired.to_owned()) }
}

fn unescaped(text: &str) -> String {
    let as_json = text.contains('\\').then(|| serde_json::from_str(&format!("\"{text}\"")).ok());
    let mut chars = text.chars();
    let next = || chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) });
    as_json.flatten().unwrap_or_else(|| std::iter::from_fn(next).collect())
}

/// The default export, or `null`. A function or a call stands for the literals that are written in
/// it: for the one literal if there is only one, and otherwise for a list of them.
pub fn exported(text: &str) -> Value {
    use Part::{Mark, Word};
    let starts_statement = |part: &Part| match part {
        Word(word) => STATEMENTS.split(' ').any(|it| it == *word),
        part => matches!(part, Mark(';')),
    };
    let (mut scope, mut exported) = (Scope::default(), Value::Null);
    let expressions = parse(text).unwrap_or_default();
    for statement in
        expressions.iter().flat_map(|it| it.chunk_by(|_, next| !starts_statement(&next.0)))
    {
        match statement {
            [(Word("export"), _), (Word("default"), _), rest @ ..]
            | [(Word("module.exports"), _), (Mark('='), _), rest @ ..] => {
                exported = scope.value(rest)
            }
            [(Word("const" | "let" | "var" | "function"), _), (Word(name), _), rest @ ..] => {
                let value = scope.value(rest);
                scope.constants.insert(name, (value.to_string().len(), value));
            }
            _ => {}
        }
    }
    exported
}

#[derive(Default)]
struct Scope<'a> {
    /// Each with its size.
    constants: HashMap<&'a str, (usize, Value)>,
    copied: usize,
}

impl Scope<'_> {
    fn value(&mut self, parts: &[(Part, usize)]) -> Value {
        let values = parts.iter().map(|(part, _)| match part {
            Part::Group(open, inside) => self.group(*open, inside),
            Part::Quoted(text) => text.as_str().into(),
            Part::Word(word) => {
                word.split('.').find_map(|it| self.constant(it)).unwrap_or_default()
            }
            Part::Regex(_) | Part::Mark(_) => Value::Null,
        });
        one_or_list(values.collect())
    }

    fn constant(&mut self, name: &str) -> Option<Value> {
        let (size, value) = self.constants.get(name)?;
        self.copied += size;
        (self.copied < REFERENCE_LIMIT).then(|| value.clone())
    }

    fn group(&mut self, open: char, inside: &[Expression]) -> Value {
        let (mut keyed, mut plain) = (Map::new(), Vec::new());
        for parts in inside {
            let name = parts.first().and_then(|(part, _)| part.name());
            let name = name.filter(|name| {
                open == '{' && !name.starts_with("...") && !["return", "if", "for"].contains(name)
            });
            match (name, parts.get(1)) {
                (Some(key), Some((Part::Mark(':') | Part::Group('(', _), _))) => {
                    keyed.insert(key.to_owned(), self.value(&parts[1..]));
                }
                (Some(key), _) if self.constants.contains_key(key) => {
                    keyed.extend(self.constant(key).map(|value| (key.to_owned(), value)));
                }
                _ => match self.value(parts) {
                    Value::Object(spread) if open == '{' => keyed.extend(spread),
                    Value::Null => {}
                    value => plain.push(value),
                },
            }
        }
        match open {
            '[' => plain.into(),
            _ if keyed.is_empty() => one_or_list(plain),
            _ => keyed.into(),
        }
    }
}

impl Part<'_> {
    /// Its text, if it could be a key.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::Quoted(text) => Some(text),
            _ => None,
        }
    }
}

fn one_or_list(mut values: Vec<Value>) -> Value {
    values.retain(|value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    if values.len() > 1 { values.into() } else { values.pop().unwrap_or_default() }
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
