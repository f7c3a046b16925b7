//! A document as it is written: with its lines, its repeated keys and its aliases.

use std::rc::Rc;

use toml::de::{DeTable, DeValue};

use super::lexer::LineStarts;

pub const DEPTH_LIMIT: usize = 40;
/// The error for a text that may well be valid, and is past a reader's limits.
pub const TOO_LARGE: &str = "it is nested too deeply, or is too large";

/// Lines count from 1.
#[derive(Clone)]
pub enum Node {
    /// Any single value, and its line.
    Text(String, usize),
    List(Vec<Node>),
    /// An entry with an empty key belongs to the table itself, as an XML element's text does.
    Table(Vec<(String, Node)>),
    /// `[]` or `{}`.
    Empty {
        is_list: bool,
        line: usize,
    },
    /// What a YAML alias stands for, and the alias's line.
    Alias(Rc<Node>, usize),
}

impl Node {
    pub fn keyed(key: &str, node: Self) -> Self {
        Self::Table(vec![(key.to_owned(), node)])
    }

    /// Gives a list or table with nothing in it a line, which it cannot have from its items.
    pub fn or_empty(self, line: usize) -> Self {
        match &self {
            Self::List(items) if items.is_empty() => Self::Empty { is_list: true, line },
            Self::Table(entries) if entries.is_empty() => Self::Empty { is_list: false, line },
            _ => self,
        }
    }

    /// The values of a table under this key.
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Self> {
        let entries = if let Self::Table(entries) = self { &entries[..] } else { &[] };
        entries.iter().filter(move |entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text, _) = self { Some(text) } else { None }
    }

    pub fn of_toml(text: &str) -> Result<Self, String> {
        let table = DeTable::parse(text).map_err(|error| error.to_string())?.into_inner();
        Ok(from_toml(&DeValue::Table(table), 1, &LineStarts::of(text)))
    }
}

fn from_toml(value: &DeValue, line: usize, lines: &LineStarts) -> Node {
    let inner = |value: &toml::Spanned<DeValue>| {
        from_toml(value.get_ref(), lines.line(value.span().start), lines)
    };
    let text = match value {
        DeValue::Array(items) => {
            return Node::List(items.iter().map(inner).collect()).or_empty(line);
        }
        DeValue::Table(table) => {
            let entries =
                table.iter().map(|(key, value)| (key.get_ref().to_string(), inner(value)));
            return Node::Table(entries.collect()).or_empty(line);
        }
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.as_str().to_owned(),
        DeValue::Float(number) => number.as_str().to_owned(),
        DeValue::Boolean(flag) => flag.to_string(),
        DeValue::Datetime(time) => time.to_string(),
    };
    Node::Text(text, line)
}
