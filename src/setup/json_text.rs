//! Gives a JSON file a new value, and keeps the text of whatever stays the same.

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode, CstWhitespace};
use jsonc_parser::errors::ParseError;
use serde_json::{Map, Value, json};

use super::file::line_ending;
use crate::base::formats::json::WITH_COMMENTS;

const BOM: &str = "\u{feff}";

/// A text with no value in it is an empty object.
pub fn read(text: &str, allow_comments: bool) -> Result<Value, ParseError> {
    let options = ParseOptions { allow_comments, allow_trailing_commas: false, ..WITH_COMMENTS };
    let text = text.trim_start_matches(BOM);
    // The tree that can be edited takes comments whatever the options say.
    jsonc_parser::parse_to_value(text, &options)?;
    Ok(CstRootNode::parse(text, &options)?.to_serde_value().unwrap_or_else(|| json!({})))
}

/// `text` holds an object, or nothing.
pub fn with_value(text: &str, new: &Value) -> Result<String> {
    let (bom, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
    let root = CstRootNode::parse(body, &WITH_COMMENTS)?;
    root.object_value_or_set();
    update(&root.value().context("it holds no value")?, new);
    let mut written = format!("{bom}{root}");
    if body.trim().is_empty() && !written.ends_with('\n') {
        written += line_ending(body);
    }
    ensure!(read(&written, true).is_ok_and(|held| held == *new), "its layout could not be kept");
    Ok(written)
}

/// `node` and `new` are both objects, or both arrays.
fn update(node: &CstNode, new: &Value) {
    let has_content = !node.children_exclude_trivia_and_tokens().is_empty();
    let is_one_line = has_content && !node.to_string().contains('\n');
    let gap = gap_after_bracket(node);
    if let (Some(object), Some(members)) = (node.as_object(), new.as_object()) {
        update_object(&object, members, is_one_line);
    } else if let (Some(array), Some(items)) = (node.as_array(), new.as_array()) {
        update_array(&array, items, is_one_line);
    }
    // On one line, each item that is removed from the front leaves the space that followed it.
    for (index, space) in spaces_after_bracket(node).iter().enumerate() {
        space.set_value(if index == 0 { gap.clone() } else { String::new() });
    }
}

fn update_object(object: &CstObject, members: &Map<String, Value>, is_one_line: bool) {
    let old = object.properties();
    let mut added = Vec::new();
    for (name, value) in members {
        // Of two members with one name, the last counts.
        let Some(member) = old.iter().rfind(|old| old.decoded_name().as_ref() == Some(name)) else {
            added.push((name, value));
            continue;
        };
        match member.value().zip(member.value().and_then(|node| node.to_serde_value())) {
            Some((_, held)) if held == *value => {}
            Some((node, held))
                if held.is_object() && value.is_object() || held.is_array() && value.is_array() =>
            {
                update(&node, value)
            }
            _ if is_one_line => member.set_value(verbatim(value)),
            _ => member.set_value(input(value)),
        }
    }
    let is_gone = |name: String| !members.contains_key(&name);
    old.into_iter()
        .filter(|old| old.decoded_name().is_some_and(is_gone))
        .for_each(|old| old.remove());
    for (name, value) in added {
        // The library would spread the object over several lines, which no removal could undo.
        let last = object.properties().pop().filter(|_| is_one_line);
        match last.and_then(|last| Some((last.value()?, last))) {
            Some((held, last)) => {
                last.set_value(verbatim(format!("{held}, {}: {value}", json!(name))))
            }
            None => drop(object.append(name, input(value))),
        }
    }
}

fn update_array(array: &CstArray, items: &[Value], is_one_line: bool) {
    let mut old = array.elements().into_iter();
    for (index, item) in items.iter().enumerate() {
        let is_it = |old: &CstNode| old.to_serde_value().as_ref() == Some(item);
        match old.as_slice().iter().position(is_it) {
            Some(passed) => {
                old.by_ref().take(passed).for_each(CstNode::remove);
                old.next();
            }
            None if is_one_line => {
                // The library puts a first item before any space that follows the bracket.
                let gap = (index == 0).then(|| gap_after_bracket(&array.clone().into()));
                array.insert(index, verbatim(format!("{}{item}", gap.unwrap_or_default())));
            }
            None => drop(array.insert(index, input(item))),
        }
    }
    old.for_each(CstNode::remove);
}

fn spaces_after_bracket(node: &CstNode) -> Vec<CstWhitespace> {
    node.children().iter().skip(1).map_while(CstNode::as_whitespace).collect()
}

fn gap_after_bracket(node: &CstNode) -> String {
    spaces_after_bracket(node).iter().map(CstWhitespace::value).collect()
}

/// A number is the one value whose text the library writes as it is given.
fn verbatim(json: impl ToString) -> CstInputValue {
    CstInputValue::Number(json.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_addition_follows_the_file_and_its_removal_restores_it() {
        let text =
            "\u{feff}// é\r\n{\r\n\t\"a\": [1.50, \"\\u00e9//\"],\r\n\t\"b\": 1e3 // last\r\n}";
        let old = read(text, true).unwrap();
        let mut new = old.clone();
        new["c"] = json!({ "d": true });
        let added = with_value(text, &new).unwrap();
        let member = "1e3, // last\r\n\t\"c\": {\r\n\t\t\"d\": true\r\n\t}";
        assert_eq!(added, text.replace("1e3 // last", member));
        assert_eq!(with_value(&added, &old).unwrap(), text);
    }

    #[test]
    fn what_is_on_one_line_stays_there() {
        for text in [
            r#"{"a":{"b":[1]},"c":2}"#,
            r#"{ "a": { "b": [ 1 ] }, "c": 2 }"#,
            r#"{    "a": {        "b": [            1        ]    },    "c": 2}"#,
        ] {
            let new =
                json!({ "a": { "b": [0, 0.5, 1, { "x": 2 }], "d": [3] }, "c": 2, "e": 4, "f": 5 });
            let added = with_value(text, &new).unwrap();
            assert!(!added.contains('\n'));
            assert_eq!(with_value(&added, &read(text, false).unwrap()).unwrap(), text);
        }
    }

    fn random_json(random: &mut fastrand::Rng, depth: usize) -> String {
        let gaps = ["", " ", "\n  ", "\r\n\t", " /* é,] */ ", " // \"}\n"];
        let gap = |random: &mut fastrand::Rng| gaps[random.usize(..gaps.len())];
        let kind = random.usize(..if depth == 0 { 4 } else { 10 });
        if let Some(scalar) = ["1.5", "null", r#""a\\""#, r#""/*\"é""#].get(kind) {
            return (*scalar).to_owned();
        }
        let is_object = kind > 6;
        let item = |random: &mut fastrand::Rng| {
            let key = format!("\"{}\":", random.char('a'..='d'));
            let key = if is_object { key.as_str() } else { "" };
            format!("{}{key}{}{}", gap(random), random_json(random, depth - 1), gap(random))
        };
        let items = (0..random.usize(..4)).map(|_| item(random)).collect::<Vec<_>>().join(",");
        if is_object { format!("{{{items}}}") } else { format!("[{items}]") }
    }

    #[test]
    fn any_document_can_be_given_any_value() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let [old, new] =
                [(); 2].map(|()| format!("{{\"a\": {}}}", random_json(&mut random, 3)));
            assert_eq!(with_value(&old, &read(&old, true).unwrap()).unwrap(), old);
            assert!(with_value(&old, &read(&new, true).unwrap()).is_ok(), "{old:?} to {new:?}");
        }
    }
}
