//! Reads findings from a tool's own JSON, where its entry's `finding-fields` say they are.

use serde_json::{Deserializer, Value};

use super::remark::Remark;
use crate::project::catalog::FindingFields;

/// Each attempt may read to the end, so noise that looks like JSON must not get many.
const MOST_FALSE_STARTS: usize = 50;

/// `None` if the messages hold no JSON.
pub fn remarks(fields: &FindingFields, messages: &str) -> Option<Vec<Remark>> {
    let (documents, mut remarks) = (documents(messages), Vec::new());
    let steps: Vec<_> = fields.each.split('.').filter(|step| !step.is_empty()).collect();
    for value in &documents {
        Nested { value, key: "", outer: None }
            .visit(&steps, &mut |at| remarks.extend(at.remark(fields)));
    }
    (!documents.is_empty()).then_some(remarks)
}

/// The objects and lists that start a line, whatever else is printed around them.
pub fn documents(messages: &str) -> Vec<Value> {
    let (mut documents, mut false_starts) = (Vec::new(), 0);
    let mut rest = messages.trim_start_matches('\u{feff}').trim_start();
    while !rest.is_empty() && false_starts < MOST_FALSE_STARTS {
        if rest.starts_with(['{', '[']) {
            let mut values = Deserializer::from_str(rest).into_iter();
            match values.next() {
                Some(Ok(value)) => {
                    documents.push(value);
                    rest = &rest[values.byte_offset()..];
                }
                // What follows is the inside of a report that was cut short.
                Some(Err(error)) if error.is_eof() => break,
                _ => false_starts += 1,
            }
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
    documents
}

/// A value, with the ones that it is inside of.
struct Nested<'a> {
    value: &'a Value,
    /// The nearest key of an object that a `*` stood for.
    key: &'a str,
    outer: Option<&'a Nested<'a>>,
}

impl Nested<'_> {
    fn visit(&self, steps: &[&str], found: &mut dyn FnMut(&Nested)) {
        let Some((step, rest)) = steps.split_first() else { return found(self) };
        let inner: Vec<(&str, &Value)> = match (*step, self.value) {
            ("*", Value::Array(items)) => items.iter().map(|item| (self.key, item)).collect(),
            ("*", Value::Object(members)) => members.iter().map(|(key, at)| (&**key, at)).collect(),
            _ => member(self.value, step).map(|value| (self.key, value)).into_iter().collect(),
        };
        for (key, value) in inner {
            Nested { value, key, outer: Some(self) }.visit(rest, found);
        }
    }

    fn remark(&self, fields: &FindingFields) -> Option<Remark> {
        let number = |name| self.field(name).and_then(|text| text.parse().ok()).unwrap_or(0);
        let holds = |condition: &str| {
            let Some((name, values)) = condition.split_once('=') else { return false };
            self.field(name).is_some_and(|text| values.split('|').any(|value| value == text))
        };
        Some(Remark {
            message: self.field(&fields.message).filter(|_| !holds(&fields.skip))?,
            path: self.field(&fields.path).unwrap_or_default(),
            line: number(&fields.line),
            column: number(&fields.col),
            rule: self.field(&fields.rule).unwrap_or_default(),
            is_warning: holds(&fields.warning),
        })
    }

    /// From this value, or else from the nearest one around it that has the field.
    fn field(&self, name: &str) -> Option<String> {
        if name == "$key" {
            return Some(self.key.to_owned());
        }
        match name.split('.').try_fold(self.value, member) {
            Some(Value::String(text)) => Some(text.clone()),
            Some(Value::Null) => None,
            Some(value @ (Value::Number(_) | Value::Bool(_))) => Some(value.to_string()),
            _ => self.outer?.field(name),
        }
    }
}

fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value.get(name).or_else(|| value.get(name.parse::<usize>().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(fields: &str, messages: &str) -> Option<Vec<String>> {
        let show = |at: Remark| {
            format!("{}:{} {} {} {}", at.path, at.line, at.rule, at.message, at.is_warning)
        };
        Some(remarks(&toml::from_str(fields).unwrap(), messages)?.into_iter().map(show).collect())
    }

    #[test]
    fn a_field_comes_from_the_finding_from_around_it_or_from_a_key() {
        let fields = "each = 'files.*.messages.*'\npath = '$key'\nline = 'at.0'\nrule = 'set'\n\
            message = 'text'\nwarning = 'level=note|hint'\nskip = 'fixed=true'";
        let report = r#"{"files": {"a.php": {"set": "S", "messages": [
            {"text": "one", "at": [3, 1]},
            {"text": "two", "at": ["4"], "set": null, "level": "hint"},
            {"text": "three", "fixed": true}]}}}"#;
        let noisy = format!("[info] starting\r\n{report} done\n{{ bye");
        assert_eq!(read(fields, &noisy).unwrap(), ["a.php:3 S one false", "a.php:4  two true"]);
    }

    #[test]
    fn each_line_may_be_a_finding_and_half_a_report_is_none() {
        let fields = "message = 'text'";
        assert_eq!(
            read(fields, "{\"text\":\"a\"}\n{\"total\":1}\n{\"text\":\"b\"}").unwrap().len(),
            2
        );
        assert_eq!(read(fields, "[\n{\"text\":\"a\"},\n"), None);
        assert_eq!(read(fields, "Segmentation fault"), None);
    }
}
