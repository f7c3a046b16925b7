//! The texts of an XML file's elements. Attributes are left out.

use quick_xml::events::Event;
use serde_json::{Map, Value};

const DEPTH_LIMIT: usize = 40;

/// An element is its text, or a table of its children. Children of one name make a list.
pub fn value(text: &str) -> Result<Value, String> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut open = vec![(String::new(), Map::new())];
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| error.to_string())?;
        let written = text.get(start..reader.buffer_position() as usize).unwrap_or_default();
        match event {
            Event::Start(_) if open.len() > DEPTH_LIMIT => {
                return Err("it is nested too deeply".to_owned());
            }
            Event::Start(_) => open.push(Default::default()),
            Event::Text(_) => open.last_mut().into_iter().for_each(|it| it.0.push_str(written)),
            Event::End(_) => {
                let (inside, children) = open.pop().unwrap_or_default();
                let element =
                    if children.is_empty() { inside.trim().into() } else { children.into() };
                let Some((_, siblings)) = open.last_mut() else { continue };
                match siblings
                    .entry(written.trim_matches(['<', '/', '>', ' ']))
                    .or_insert(Value::Null)
                {
                    first @ Value::Null => *first = element,
                    Value::Array(list) => list.push(element),
                    second => *second = Value::Array(vec![second.take(), element]),
                }
            }
            Event::Eof => return Ok(open.pop().unwrap_or_default().1.into()),
            _ => {}
        }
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
