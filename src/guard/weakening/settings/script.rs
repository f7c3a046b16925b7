//! Reads JSON with comments, and the literals in a JavaScript configuration, without running it.

use std::iter::{Copied, Peekable};

use jsonc_parser::ParseOptions;

use super::node::{DEPTH_LIMIT, Node, or_empty};
use crate::base::formats::json::WITH_COMMENTS;
use crate::base::formats::lexer::{self, JAVASCRIPT, LineStarts};
use crate::guard::weakening::names::fits_any;

/// The tree of a text's literals. Calls and statements add no level to it.
pub fn parse(text: &str) -> Option<Node> {
    let tokens = tokens(text);
    let mut tokens = tokens.iter().copied().peekable();
    let mut nodes = Vec::new();
    while tokens.peek().is_some() {
        nodes.extend(expression(&mut tokens, 0)?);
        if tokens.next().is_some_and(|(token, _)| token != Token::Mark(',')) {
            return None;
        }
    }
    Some(Node::Table(nodes.into_iter().map(|node| (String::new(), node)).collect()))
}

/// A client's settings, without the hooks that are not editgate's.
pub fn wiring(text: &str) -> Option<Node> {
    // Clients drop a file that is not JSON, and every hook with it. Some allow comments.
    let mut tree = parse(text)?;
    let options = ParseOptions { allow_trailing_commas: false, ..WITH_COMMENTS };
    jsonc_parser::parse_to_value(text, &options).ok()??;
    keep_own_hooks(&mut tree, false);
    Some(tree)
}

/// Returns whether anything that mentions editgate is left.
fn keep_own_hooks(node: &mut Node, in_hooks: bool) -> bool {
    match node {
        Node::Text(text, _) => text.contains("editgate"),
        Node::List(items) => {
            items.retain_mut(|item| keep_own_hooks(item, in_hooks) || !in_hooks);
            !items.is_empty()
        }
        Node::Table(entries) => {
            let mut is_own = false;
            entries.retain_mut(|(key, value)| {
                is_own |= keep_own_hooks(value, in_hooks || key == "hooks");
                // An event with an empty list has no hook to lose.
                !(in_hooks && matches!(value, Node::Text(text, _) if text.is_empty()))
            });
            is_own
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Quoted(&'a str),
    Mark(char),
}

/// Each with its line.
type Tokens<'a> = Peekable<Copied<std::slice::Iter<'a, (Token<'a>, usize)>>>;

fn tokens(text: &str) -> Vec<(Token<'_>, usize)> {
    let is_in_word = |c: char| c.is_alphanumeric() || "_$.-".contains(c);
    let lines = LineStarts::of(text);
    let mut spans = lexer::spans(text, &JAVASCRIPT).into_iter().peekable();
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (token, end) = if let Some(span) = spans.next_if(|span| span.whole.start <= at) {
            ((!span.is_comment).then(|| Token::Quoted(&text[span.inner])), span.whole.end)
        } else if is_in_word(first) {
            let end = text[at..].find(|c| !is_in_word(c)).map_or(text.len(), |length| at + length);
            (Some(Token::Word(text[at..end].trim_matches('.'))), end)
        } else {
            ((!first.is_whitespace()).then_some(Token::Mark(first)), at + first.len_utf8())
        };
        tokens.extend(token.map(|token| (token, lines.line(at))));
        at = end;
    }
    tokens
}

/// The parts of one expression, up to a comma or a closing bracket.
fn expression(tokens: &mut Tokens, depth: usize) -> Option<Vec<Node>> {
    let mut nodes = Vec::new();
    // The setting that the next bracket gives a value to.
    let mut key = None;
    while let Some((token, line)) =
        tokens.next_if(|(token, _)| !matches!(token, Token::Mark(',' | ')' | ']' | '}')))
    {
        match token {
            Token::Mark(open @ ('(' | '[' | '{')) => {
                let group = group(tokens, open, line, depth + 1)?;
                nodes.push(match key.take() {
                    Some(key) => keyed(key, group),
                    None => group,
                });
            }
            Token::Mark('=') => {}
            Token::Mark(_) => key = None,
            Token::Word("as" | "const") => {}
            Token::Word(plugin) if plugin.ends_with(".configs") => {
                let name = subscript(tokens).unwrap_or_default();
                nodes.push(keyed("presets", Node::Text(format!("{plugin}.{name}"), line)));
            }
            Token::Word(word) => {
                key = implied_key(word);
                let text = Node::Text(word.to_owned(), line);
                nodes.push(if word.contains(".configs.") { keyed("presets", text) } else { text });
            }
            Token::Quoted(text) => nodes.push(Node::Text(unescaped(text), line)),
        }
    }
    Some(nodes)
}

/// Takes a `["name"]`.
fn subscript<'a>(tokens: &mut Tokens<'a>) -> Option<&'a str> {
    let next: Vec<_> = tokens.clone().take(3).map(|(token, _)| token).collect();
    let [Token::Mark('['), Token::Quoted(name), Token::Mark(']')] = next[..] else { return None };
    tokens.nth(2);
    Some(name)
}

/// For `globalIgnores([…])`, `const excluded = […]` and their like.
fn implied_key(word: &str) -> Option<&'static str> {
    const KEYS: [(&str, &str); 3] =
        [("*ignore* *exclude*", "ignores"), ("*rules", "rules"), ("*.extends", "presets")];
    let word = word.to_lowercase();
    KEYS.iter().find(|(names, _)| fits_any(names, &word)).map(|(_, key)| *key)
}

fn keyed(key: &str, node: Node) -> Node {
    Node::Table(vec![(key.to_owned(), node)])
}

fn unescaped(text: &str) -> String {
    let as_json = text.contains('\\').then(|| serde_json::from_str(&format!("\"{text}\"")).ok());
    as_json.flatten().unwrap_or_else(|| text.to_owned())
}

/// What follows an opening bracket, up to the one that closes it.
fn group(tokens: &mut Tokens, open: char, line: usize, depth: usize) -> Option<Node> {
    if depth > DEPTH_LIMIT {
        return None;
    }
    let mut entries = Vec::new();
    loop {
        let mut key = String::new();
        if open == '{'
            && let Some((Token::Word(name) | Token::Quoted(name), _)) =
                tokens.next_if(|(token, _)| !matches!(token, Token::Mark(_)))
            && tokens.next_if(|(token, _)| *token == Token::Mark(':')).is_some()
        {
            key = unescaped(name);
        }
        let mut parts = expression(tokens, depth)?;
        match parts.len() {
            0 => {}
            1 => entries.push((key, parts.pop()?)),
            _ => entries.push((key, Node::List(parts))),
        }
        let node = match (open, tokens.next()?.0) {
            (_, Token::Mark(',')) => continue,
            ('{', Token::Mark('}')) => Node::Table(entries),
            ('[', Token::Mark(']')) | ('(', Token::Mark(')')) => {
                Node::List(entries.into_iter().map(|(_, node)| node).collect())
            }
            _ => return None,
        };
        return Some(or_empty(node, line));
    }
}
