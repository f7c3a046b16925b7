//! Reads a file of any format into a flat list of settings, each with its line.

use std::path::Path;

use quick_xml::events::Event;
use toml::de::{DeTable, DeValue};

use super::node::{DEPTH_LIMIT, Leaf, Node, or_empty};
use super::rules::{SettingsSyntax, places};
use super::{script, text};
use crate::base::formats::lexer::LineStarts;
use crate::base::formats::recipes::Dialect;
use crate::base::formats::yaml::{self, YamlContent, YamlNode};
use crate::guard::weakening::names::{file_name, fits_any};

/// A file whose settings take more bytes counts as unreadable.
const SIZE_LIMIT: usize = 4 << 20;

/// The keys that say what a table in a list is about, in order of preference.
const LABELS: [&str; 6] = ["id", "module", "files", "paths", "path", "includes"];

const BY_EXTENSION: [(&str, SettingsSyntax); 6] = [
    ("*.toml", SettingsSyntax::Toml),
    ("*.yaml *.yml", SettingsSyntax::Yaml),
    ("*.json *.jsonc *.json5 *.js *.cjs *.mjs *.ts *.cts *.mts", SettingsSyntax::Script),
    ("*.ini *.cfg", SettingsSyntax::Ini),
    ("*.xml *.xml.dist *proj *.props *.runsettings", SettingsSyntax::Xml),
    ("*ignore", SettingsSyntax::Ignore),
];

/// `None` if the text cannot be read in the file's format.
pub fn settings(path: &Path, text: &str) -> Option<Vec<Leaf>> {
    let (name, tool) = (file_name(path), places(path).next()?.0);
    let by_extension = BY_EXTENSION.iter().find(|(names, _)| fits_any(names, &name)).map(|it| it.1);
    let own = tool.format.filter(|it| matches!(it, SettingsSyntax::Wiring | SettingsSyntax::Whole));
    let guess = if text.trim_start().starts_with(['{', '/']) {
        SettingsSyntax::Script
    } else {
        SettingsSyntax::Yaml
    };
    let tree = match own.or(by_extension).or(tool.format).unwrap_or(guess) {
        SettingsSyntax::Toml => {
            let table = DeTable::parse(text).ok()?.into_inner();
            from_toml(&DeValue::Table(table), 1, &LineStarts::of(text))
        }
        SettingsSyntax::Yaml => Node::Table(
            yaml::documents(text).ok()?.iter().map(|it| (String::new(), from_yaml(it))).collect(),
        ),
        SettingsSyntax::Xml => from_xml(text)?,
        SettingsSyntax::Script => script::parse(text)?,
        SettingsSyntax::Wiring => script::wiring(text)?,
        SettingsSyntax::Ini => text::ini(text),
        SettingsSyntax::Ignore => text::ignore_file(text),
        SettingsSyntax::Recipes => text::recipes(text, Dialect::of(&name)),
        SettingsSyntax::GitHook => text::git_hook(text),
        SettingsSyntax::Conftest => text::conftest(text),
        SettingsSyntax::Code => text::code(text, tool),
        SettingsSyntax::Whole => {
            Node::Table(vec![("text".into(), Node::Text(text.trim().into(), 1))])
        }
    };
    let mut flat = Flat { keys: Vec::new(), settings: Vec::new(), room: SIZE_LIMIT };
    flat.add(&tree)?;
    Some(flat.settings)
}

struct Flat {
    keys: Vec<String>,
    settings: Vec<Leaf>,
    room: usize,
}

impl Flat {
    fn add(&mut self, node: &Node) -> Option<()> {
        match node {
            Node::Text(value, line) => {
                let size = self.keys.iter().chain([value]).map(|text| text.len() + 8).sum();
                self.room = self.room.checked_sub(size)?;
                self.settings.push(Leaf {
                    keys: self.keys.clone(),
                    value: value.clone(),
                    line: *line,
                });
                Some(())
            }
            Node::Table(entries) => {
                entries.iter().try_for_each(|(key, node)| self.add_at(key, node))
            }
            Node::List(items) => items.iter().try_for_each(|item| match labels(item) {
                labels if labels.is_empty() => self.add(item),
                labels => labels.iter().try_for_each(|label| self.add_at(label, item)),
            }),
        }
    }

    fn add_at(&mut self, key: &str, node: &Node) -> Option<()> {
        let depth = self.keys.len();
        self.keys.extend((!key.is_empty()).then(|| key.to_owned()));
        self.add(node)?;
        self.keys.truncate(depth);
        Some(())
    }
}

/// One for each thing that a table applies to, so that neither order nor grouping matters.
fn labels(item: &Node) -> Vec<String> {
    let Node::Table(entries) = item else { return Vec::new() };
    let values = match LABELS.iter().find_map(|label| entries.iter().find(|(key, _)| key == label))
    {
        Some((_, Node::List(values))) => values.as_slice(),
        Some((_, value)) => std::slice::from_ref(value),
        None => &[],
    };
    let label = |value: &Node| match value {
        Node::Text(text, _) => Some(format!("[{text}]")),
        _ => None,
    };
    values.iter().filter_map(label).collect()
}

fn from_toml(value: &DeValue, line: usize, lines: &LineStarts) -> Node {
    let inner = |value: &toml::Spanned<DeValue>| {
        from_toml(value.get_ref(), lines.line(value.span().start), lines)
    };
    let text = match value {
        DeValue::Array(items) => {
            return or_empty(Node::List(items.iter().map(inner).collect()), line);
        }
        DeValue::Table(table) => {
            let entries =
                table.iter().map(|(key, value)| (key.get_ref().to_string(), inner(value)));
            return or_empty(Node::Table(entries.collect()), line);
        }
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.as_str().to_owned(),
        DeValue::Float(number) => number.as_str().to_owned(),
        DeValue::Boolean(flag) => flag.to_string(),
        DeValue::Datetime(time) => time.to_string(),
    };
    Node::Text(text, line)
}

/// Aliases are not expanded: a change to the value is seen at its anchor.
fn from_yaml(node: &YamlNode) -> Node {
    let tree = match &node.content {
        YamlContent::Scalar(text) => Node::Text(text.clone(), node.line),
        YamlContent::Alias(_) => Node::Text("*alias".to_owned(), node.line),
        YamlContent::List(items) => Node::List(items.iter().map(from_yaml).collect()),
        YamlContent::Mapping(entries) => {
            Node::Table(entries.iter().map(|(key, it)| (key.clone(), from_yaml(it))).collect())
        }
    };
    or_empty(tree, node.line)
}

/// Attributes are keys too. A Maven plugin has its `artifactId` for a key.
fn from_xml(text: &str) -> Option<Node> {
    let (mut reader, lines) = (quick_xml::Reader::from_str(text), LineStarts::of(text));
    reader.config_mut().expand_empty_elements = true;
    let mut open = vec![(String::new(), Vec::new())];
    while open.len() <= DEPTH_LIMIT {
        let line = lines.line(reader.buffer_position() as usize);
        let leaf = |key: &str, text: &str| (key.to_owned(), Node::Text(text.trim().into(), line));
        match reader.read_event().ok()? {
            Event::Start(tag) => {
                let attributes =
                    tag.attributes().flatten().map(|it| leaf(it.key.as_ref(), &it.value));
                open.push((tag.name().as_ref().to_owned(), attributes.collect()));
            }
            Event::Text(text) if !text.trim().is_empty() => match &mut open[..] {
                [.., (parent, _), (name, _)] if name == "artifactId" => {
                    *parent = text.trim().into()
                }
                all => all.last_mut()?.1.push(leaf("", &text)),
            },
            Event::End(_) => {
                let (name, entries) = open.pop()?;
                open.last_mut()?.1.push((name, Node::Table(entries)));
            }
            Event::Eof => {
                return open.pop().filter(|_| open.is_empty()).map(|it| Node::Table(it.1));
            }
            _ => {}
        }
    }
    None
}
