//! Changes a JSON file's value, and keeps the text of whatever stays the same.

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::file::line_ending;

pub struct Document {
    text: String,
    /// `text` with spaces in place of its comments and byte-order mark, so that offsets agree.
    bare: String,
    pub value: Value,
}

/// A member of an object or an element of an array.
struct Item {
    key: Option<String>,
    /// From the bracket or comma before it.
    lead: Range<usize>,
    value: Range<usize>,
    /// Up to the comma or bracket after it.
    tail: Range<usize>,
}

impl Document {
    /// A blank text is an empty object.
    pub fn parse(text: &str, allows_comments: bool) -> serde_json::Result<Self> {
        let mut text = text.to_owned();
        let mut bare = blanked(&text, allows_comments);
        if bare.trim_ascii().is_empty() {
            let empty = format!("{{}}{}", line_ending(&text));
            let separator =
                if text.trim_ascii().is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text.extend([separator, &empty]);
            bare.extend([separator, &empty]);
        }
        Ok(Self { value: serde_json::from_str(&bare)?, text, bare })
    }

    /// The text of the file once it holds `new`.
    pub fn with(&self, new: &Value) -> Result<String> {
        let span = self.skip_space(0)..self.bare.trim_ascii_end().len();
        let (before, after) = (&self.text[..span.start], &self.text[span.end..]);
        let text = format!("{before}{}{after}", self.rewrite(span, &self.value, new, ""));
        let holds_it = Self::parse(&text, true).is_ok_and(|written| written.value == *new);
        ensure!(holds_it, "its layout could not be kept");
        Ok(text)
    }

    /// `indent` is that of the line on which the value starts.
    fn rewrite(&self, span: Range<usize>, old: &Value, new: &Value, indent: &str) -> String {
        let wanted: Vec<(Option<&String>, &Value)> = match (old, new) {
            _ if old == new => return self.text[span].to_owned(),
            (Value::Object(_), Value::Object(new)) => {
                new.iter().map(|(k, v)| (Some(k), v)).collect()
            }
            (Value::Array(_), Value::Array(new)) => new.iter().map(|value| (None, value)).collect(),
            _ => Vec::new(),
        };
        let items = if wanted.is_empty() { Vec::new() } else { self.items(&span) };
        let Some(last) = items.last() else { return self.fresh(new, indent) };

        let last_lead = &self.bare[last.lead.clone()];
        let inner = last_lead
            .rsplit_once('\n')
            .map(|(_, indent)| indent.trim_matches(|c| c != ' ' && c != '\t'));
        let mut unused: Vec<Option<&Item>> = items.iter().map(Some).collect();
        let mut take = |key: Option<&String>, value: &Value| {
            let is_it = |(index, item): &(usize, &mut Option<&Item>)| match (item.as_ref(), key) {
                (Some(item), Some(key)) => item.key.as_ref() == Some(key),
                (item, _) => item.is_some() && old[*index] == *value,
            };
            let mut matching = unused.iter_mut().enumerate().filter(is_it);
            // Of two members with one name, the last counts.
            if key.is_some() { matching.last() } else { matching.next() }?.1.take()
        };
        let kept: Vec<Option<&Item>> =
            wanted.iter().map(|(key, value)| take(*key, value)).collect();

        // A comment at the end of the last item's line stays there, whatever follows it.
        let closing = &self.text[last.tail.clone()];
        let split = closing.rfind(line_ending(&self.text)).filter(|_| inner.is_some()).unwrap_or(0);
        let (mut remark, closing) = closing.split_at(split);
        let is_last = |item: &Item| item.value == last.value;
        let mut past_last = false;
        let mut parts = Vec::new();
        for ((key, value), item) in wanted.iter().zip(kept) {
            parts.push(match item {
                Some(item) => {
                    let old = key.map_or(*value, |key| &old[key]);
                    let text =
                        self.rewrite(item.value.clone(), old, value, inner.unwrap_or(indent));
                    let tail = if is_last(item) { "" } else { &self.text[item.tail.clone()] };
                    past_last |= is_last(item);
                    format!("{}{text}{tail}", &self.text[item.lead.start..item.value.start])
                }
                None => {
                    let remark = if past_last { std::mem::take(&mut remark) } else { "" };
                    let label = key.map(|key| format!("{}: ", json!(key))).unwrap_or_default();
                    match inner {
                        Some(inner) => {
                            let (newline, text) =
                                (line_ending(&self.text), self.fresh(value, inner));
                            format!("{remark}{newline}{inner}{label}{text}")
                        }
                        None => format!(" {label}{value}"),
                    }
                }
            });
        }
        let leads = unused.iter().flatten().map(|item| self.text[item.lead.clone()].trim_end());
        let orphans: String = leads.collect();
        let closing = match orphans.is_empty() || closing.contains('\n') {
            true => closing.to_owned(),
            false => format!("{}{closing}", line_ending(&self.text)),
        };
        let (open, close) =
            (&self.text[span.start..=span.start], &self.text[span.end - 1..span.end]);
        format!("{open}{}{orphans}{remark}{closing}{close}", parts.join(","))
    }

    /// The items of the object or array at `span`.
    fn items(&self, span: &Range<usize>) -> Vec<Item> {
        let is_object = self.bare[span.start..].starts_with('{');
        let item_at = |from: usize| {
            let start = self.skip_space(from);
            let (key, value_start) = if is_object {
                let end = self.skip_value(start)?;
                let key = serde_json::from_str(&self.bare[start..end]).ok();
                (key, self.skip_space(self.skip_space(end) + 1))
            } else {
                (None, start)
            };
            let end = self.skip_value(value_start)?;
            Some(Item {
                key,
                lead: from..start,
                value: value_start..end,
                tail: end..self.skip_space(end),
            })
        };
        let next =
            |item: &Item| Some(item.tail.end + 1).filter(|from| *from < span.end).and_then(item_at);
        std::iter::successors(item_at(span.start + 1), next).collect()
    }

    fn skip_space(&self, from: usize) -> usize {
        self.bare.len() - self.bare[from..].trim_ascii_start().len()
    }

    fn skip_value(&self, from: usize) -> Option<usize> {
        let mut values =
            serde_json::Deserializer::from_str(&self.bare[from..]).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        Some(from + values.byte_offset())
    }

    /// New text, indented like the file's.
    fn fresh(&self, value: &Value, indent: &str) -> String {
        let member =
            self.bare.lines().skip(1).find(|line| line.trim_ascii_start().starts_with('"'));
        let step = member.and_then(|line| line.split('"').next()).filter(|step| !step.is_empty());
        let reindent = |line: &str| {
            let content = line.trim_start_matches(' ');
            format!("{}{content}", step.unwrap_or("  ").repeat((line.len() - content.len()) / 2))
        };
        let lines: Vec<String> = format!("{value:#}").lines().map(reindent).collect();
        lines.join(&format!("{}{indent}", line_ending(&self.text)))
    }
}

fn blanked(text: &str, allows_comments: bool) -> String {
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut bare = " ".repeat(text.len() - rest.len());
    let (mut in_string, mut escaped) = (false, false);
    while let Some(next) = rest.chars().next().filter(|_| allows_comments) {
        let comment = match rest.as_bytes() {
            [b'/', b'/', ..] if !in_string => rest.find(['\r', '\n']).unwrap_or(rest.len()),
            [b'/', b'*', ..] if !in_string => {
                rest[2..].find("*/").map_or(rest.len(), |end| end + 4)
            }
            _ => 0,
        };
        if comment > 0 {
            bare.extend(rest[..comment].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            rest = &rest[comment..];
            continue;
        }
        in_string ^= next == '"' && !escaped;
        escaped = next == '\\' && !escaped;
        bare.push(next);
        rest = &rest[next.len_utf8()..];
    }
    bare + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(text: &str, change: impl FnOnce(&mut Value)) -> String {
        let document = Document::parse(text, true).unwrap();
        let mut value = document.value.clone();
        change(&mut value);
        document.with(&value).unwrap()
    }

    #[test]
    fn an_addition_follows_the_file_and_its_removal_restores_it() {
        let text =
            "\u{feff}// é\r\n{\r\n\t\"a\": [1.50, \"\\u00e9//\"],\r\n\t\"b\": 1e3 // last\r\n}";
        let added = changed(text, |value| value["c"] = json!({ "d": [true] }));
        let member = "1e3, // last\r\n\t\"c\": {\r\n\t\t\"d\": [\r\n\t\t\ttrue\r\n\t\t]\r\n\t}";
        assert_eq!(added, text.replace("1e3 // last", member));
        assert_eq!(
            changed(&added, |value| drop(value.as_object_mut().unwrap().shift_remove("c"))),
            text
        );
    }

    fn random_json(random: &mut fastrand::Rng, depth: usize) -> String {
        let gaps = ["", " ", "\n  ", "\r\n\t", " /* é,] */ ", " // \"}\n"];
        let gap = |random: &mut fastrand::Rng| gaps[random.usize(..gaps.len())];
        let kind = random.usize(..if depth == 0 { 4 } else { 10 });
        if let Some(scalar) = ["1.0", "null", r#""a\\""#, r#""/*\"é""#].get(kind) {
            return (*scalar).to_owned();
        }
        let is_object = kind > 6;
        let item = |random: &mut fastrand::Rng| {
            let key = format!("\"{}\"{}:", random.char('a'..='d'), gap(random));
            let key = if is_object { key.as_str() } else { "" };
            format!("{}{key}{}{}", gap(random), random_json(random, depth - 1), gap(random))
        };
        let items = (0..random.usize(..4)).map(|_| item(random)).collect::<Vec<_>>().join(",");
        if is_object { format!("{{{items}}}") } else { format!("[{items}]") }
    }

    #[test]
    fn any_document_can_be_given_any_value() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let (old, new) = (random_json(&mut random, 3), random_json(&mut random, 3));
            let new = Document::parse(&new, true).unwrap().value;
            let document = Document::parse(&old, true).unwrap();
            assert_eq!(document.with(&document.value).unwrap(), old);
            assert!(document.with(&new).is_ok(), "{old:?} to {new}");
            if let Some(part) = old.get(..random.usize(..old.len())) {
                let _ = Document::parse(part, true).map(|document| document.with(&new));
            }
        }
    }
}
