//! YAML. Scalars stay strings, so that `rev: 24.10` is not the number 24.1.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

const DEPTH_LIMIT: usize = 40;
/// Roughly in bytes, with aliases expanded: a few lines of them can stand for gigabytes.
const SIZE_LIMIT: usize = 8 << 20;

#[derive(Clone)]
pub struct YamlNode {
    /// Counted from 1.
    pub line: usize,
    pub content: YamlContent,
}

#[derive(Clone)]
pub enum YamlContent {
    Scalar(String),
    /// What its anchor stands for.
    Alias(Rc<YamlNode>),
    List(Vec<YamlNode>),
    /// A key that is not a scalar is empty.
    Mapping(Vec<(String, YamlNode)>),
}

/// Every document of the text.
pub fn documents(text: &str) -> Result<Vec<YamlNode>, String> {
    let mut reader =
        YamlReader { parser: Parser::new_from_str(text), anchors: HashMap::new(), size: 0 };
    std::iter::from_fn(|| reader.node(0).transpose()).collect()
}

/// The first document, with its aliases and `<<` keys expanded.
pub fn value(text: &str) -> Result<Value, String> {
    Ok(documents(text)?.first().map(YamlNode::value).unwrap_or_default())
}

impl YamlNode {
    fn value(&self) -> Value {
        let entries = match &self.content {
            YamlContent::Scalar(text) => return text.as_str().into(),
            YamlContent::Alias(target) => return target.value(),
            YamlContent::List(items) => return items.iter().map(Self::value).collect(),
            YamlContent::Mapping(entries) => entries,
        };
        let mut map = Map::new();
        for (key, node) in entries {
            let merged = match (key.as_str(), node.value()) {
                ("<<", Value::Array(tables)) => tables,
                ("<<", table) => vec![table],
                (_, value) => {
                    map.insert(key.clone(), value);
                    continue;
                }
            };
            for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
                map.entry(key).or_insert_with(|| value.clone());
            }
        }
        map.into()
    }
}

struct YamlReader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// Each with its size.
    anchors: HashMap<usize, (Rc<YamlNode>, usize)>,
    size: usize,
}

impl YamlReader<'_> {
    /// `None` at the end of a collection, or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<YamlNode>, String> {
        if depth > DEPTH_LIMIT || self.size > SIZE_LIMIT {
            return Err("it is nested too deeply, or its aliases make it too large".to_owned());
        }
        let start = self.size;
        self.size += size_of::<Value>();
        let (event, mark) = self.parser.next_token().map_err(|error| error.to_string())?;
        let (anchor, content) = match event {
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {
                return self.node(depth);
            }
            Event::Scalar(text, _, anchor, _) => {
                self.size += text.len();
                (anchor, YamlContent::Scalar(text))
            }
            Event::Alias(anchor) => match self.anchors.get(&anchor) {
                Some((target, size)) => {
                    self.size += size;
                    (0, YamlContent::Alias(target.clone()))
                }
                // The alias is inside its own anchor.
                None => (0, YamlContent::Scalar(String::new())),
            },
            Event::SequenceStart(anchor, _) => (anchor, YamlContent::List(self.items(depth)?)),
            Event::MappingStart(anchor, _) => {
                let mut items = self.items(depth)?.into_iter();
                let entry = || match (items.next()?.content, items.next()?) {
                    (YamlContent::Scalar(key), node) => Some((key, node)),
                    (_, node) => Some((String::new(), node)),
                };
                (anchor, YamlContent::Mapping(std::iter::from_fn(entry).collect()))
            }
            _ => return Ok(None),
        };
        let node = YamlNode { line: mark.line(), content };
        if anchor != 0 {
            self.anchors.insert(anchor, (Rc::new(node.clone()), self.size - start));
        }
        Ok(Some(node))
    }

    fn items(&mut self, depth: usize) -> Result<Vec<YamlNode>, String> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }
}
