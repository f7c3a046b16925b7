//! XML. An element is a table of its attributes, its children and, with no key, its text.

use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};
use serde_json::{Map, Value};

use super::lexer::LineStarts;
use super::node::{DEPTH_LIMIT, Node, TOO_LARGE};

/// A table that holds the first element. What follows that element is not read.
pub fn parse(text: &str) -> Result<Node, String> {
    let (mut reader, lines) = (Reader::from_str(text), LineStarts::of(text));
    reader.config_mut().expand_empty_elements = true;
    let (mut outer, mut entries) = (Vec::new(), Vec::new());
    while outer.len() < DEPTH_LIMIT {
        let line = lines.line(reader.buffer_position() as usize);
        let entry = |key: &str, text: &str| (key.to_owned(), Node::Text(text.trim().into(), line));
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(tag) => {
                let attributes = tag.attributes().flatten().map(|it| {
                    let value = it.normalized_value(XmlVersion::Implicit1_0);
                    entry(it.key.as_ref(), value.as_deref().unwrap_or(&it.value))
                });
                outer.push(std::mem::replace(&mut entries, attributes.collect()));
            }
            Event::Text(text) if !text.trim().is_empty() => entries.push(entry("", &text)),
            Event::End(tag) => {
                let inner = std::mem::replace(&mut entries, outer.pop().unwrap_or_default());
                entries.push((tag.name().as_ref().to_owned(), Node::Table(inner)));
                if outer.is_empty() {
                    return Ok(Node::Table(entries));
                }
            }
            Event::Eof if outer.is_empty() => return Ok(Node::Table(entries)),
            Event::Eof => return Err("an element is not closed".to_owned()),
            _ => {}
        }
    }
    Err(TOO_LARGE.to_owned())
}

/// An element is its text, or a table of its children. Children of one name make a list.
pub fn value(text: &str) -> Result<Value, String> {
    Ok(without_attributes(&parse(text)?).unwrap_or_default())
}

fn without_attributes(element: &Node) -> Option<Value> {
    let Node::Table(entries) = element else { return None };
    let mut children = Map::new();
    for (name, child) in
        entries.iter().filter_map(|(name, it)| Some((name, without_attributes(it)?)))
    {
        match children.entry(name).or_insert(Value::Null) {
            first @ Value::Null => *first = child,
            Value::Array(list) => list.push(child),
            second => *second = Value::Array(vec![second.take(), child]),
        }
    }
    let text: String = element.all("").filter_map(Node::text).collect();
    if children.is_empty() {
        (!text.is_empty()).then(|| text.into())
    } else {
        Some(children.into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn repeated_elements_make_a_list() {
        let text = "<?xml version=\"1.0\"?>\r\n<r n=\"x\"><f>a</f><!-- <f>c</f> --><f> b </f><g>c</g><e/></r>";
        assert_eq!(
            super::value(text),
            Ok(serde_json::json!({ "r": { "f": ["a", "b"], "g": "c" } }))
        );
    }
}
