//! YAML. Scalars stay strings, so that `rev: 24.10` is not the number 24.1.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Map, Value, json};
use yaml_rust2::parser::{Event, Parser};

use super::node::{DEPTH_LIMIT, Node, TOO_LARGE};

/// Roughly in bytes, with aliases expanded: a few lines of them can stand for gigabytes.
const SIZE_LIMIT: usize = 8 << 20;

/// Every document of the text.
pub fn documents(text: &str) -> Result<Vec<Node>, String> {
    let mut reader =
        Reader { parser: Parser::new_from_str(text), anchors: HashMap::new(), size: 0 };
    std::iter::from_fn(|| reader.node(0).transpose()).collect()
}

/// The first document, with its aliases and `<<` keys expanded.
pub fn value(text: &str) -> Result<Value, String> {
    Ok(documents(text)?.first().map(expanded).unwrap_or_default())
}

fn expanded(node: &Node) -> Value {
    let entries = match node {
        Node::Text(text, _) => return text.as_str().into(),
        Node::Alias(target, _) => return expanded(target),
        Node::List(items) => return items.iter().map(expanded).collect(),
        Node::Empty { is_list, .. } => return if *is_list { json!([]) } else { json!({}) },
        Node::Table(entries) => entries,
    };
    let mut map = Map::new();
    for (key, node) in entries {
        let value = expanded(node);
        if key != "<<" {
            map.insert(key.clone(), value);
            continue;
        }
        let tables = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        for (key, value) in tables.iter().filter_map(Value::as_object).flatten() {
            map.entry(key).or_insert_with(|| value.clone());
        }
    }
    map.into()
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// Each with its size.
    anchors: HashMap<usize, (Rc<Node>, usize)>,
    size: usize,
}

impl Reader<'_> {
    /// `None` at the end of a collection, or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, String> {
        if depth > DEPTH_LIMIT || self.size > SIZE_LIMIT {
            return Err(TOO_LARGE.to_owned());
        }
        let start = self.size;
        self.size += size_of::<Value>();
        let (event, mark) = self.parser.next_token().map_err(|error| error.to_string())?;
        let (anchor, node) = match event {
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {
                return self.node(depth);
            }
            Event::Scalar(text, _, anchor, _) => {
                self.size += text.len();
                (anchor, Node::Text(text, mark.line()))
            }
            Event::Alias(anchor) => match self.anchors.get(&anchor) {
                Some((target, size)) => {
                    self.size += size;
                    (0, Node::Alias(target.clone(), mark.line()))
                }
                // The alias is inside its own anchor.
                None => (0, Node::Text(String::new(), mark.line())),
            },
            Event::SequenceStart(anchor, _) => (anchor, Node::List(self.items(depth)?)),
            Event::MappingStart(anchor, _) => {
                let mut items = self.items(depth)?.into_iter();
                let entry = || Some((items.next()?.text().unwrap_or("").to_owned(), items.next()?));
                (anchor, Node::Table(std::iter::from_fn(entry).collect()))
            }
            _ => return Ok(None),
        };
        let node = node.or_empty(mark.line());
        if anchor != 0 {
            self.anchors.insert(anchor, (Rc::new(node.clone()), self.size - start));
        }
        Ok(Some(node))
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>, String> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }
}
