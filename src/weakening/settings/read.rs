//! Reads a file of any format into a flat list of settings, each with its line.

use std::path::Path;

use toml::de::{DeTable, DeValue};
use yaml_rust2::parser::{Event, Parser};

use super::{script, text};
use crate::weakening::lexer::LineStarts;
use crate::weakening::{fits, fits_any};

/// A file that nests deeper, or whose settings take more bytes, counts as unreadable.
pub const DEPTH_LIMIT: usize = 40;
const SIZE_LIMIT: usize = 4 << 20;

/// The keys that say what a table in a list is about, in order of preference.
const LABELS: [&str; 6] = ["id", "module", "files", "paths", "path", "includes"];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Toml,
    Yaml,
    /// JSON with comments, or the object literals of JavaScript.
    Script,
    /// A client's JSON, of whose hooks only editgate's count.
    Wiring,
    Ini,
    Ignore,
    Make,
    GitHook,
    Conftest,
    /// JSON or YAML.
    Either,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        const BY_NAME: [(&str, Format); 8] = [
            ("*.toml", Format::Toml),
            ("*.yaml *.yml", Format::Yaml),
            ("*.json *.jsonc *.json5 *.js *.cjs *.mjs *.ts *.cts *.mts", Format::Script),
            ("*.ini *.cfg .flake8 *pylintrc .coveragerc .editorconfig *shellcheckrc", Format::Ini),
            ("config .gitconfig", Format::Ini),
            ("*ignore", Format::Ignore),
            ("*makefile *justfile", Format::Make),
            ("conftest.py", Format::Conftest),
        ];
        let name = file_name(path);
        let folder = path.parent().map(file_name).unwrap_or_default();
        let by_name = BY_NAME.iter().find(|(names, _)| fits_any(names, &name));
        match by_name.map(|(_, format)| *format) {
            Some(Self::Script)
                if fits_any(".claude .codex .gemini .cursor *copilot hooks", &folder) =>
            {
                Self::Wiring
            }
            Some(format) => format,
            None if name.starts_with("pre-") => Self::GitHook,
            None => Self::Either,
        }
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub enum Node {
    /// A value and its line.
    Text(String, usize),
    List(Vec<Node>),
    /// An empty key adds no level.
    Table(Vec<(String, Node)>),
}

/// One value, or one item of a list. An empty list or table has one empty value.
#[derive(Clone)]
pub struct Setting {
    /// As written. A label, such as `[tests/**]`, stands for a table in a list.
    pub keys: Vec<String>,
    pub value: String,
    pub line: usize,
}

impl Setting {
    /// Whether it names other settings that these build on.
    pub fn is_link(&self) -> bool {
        fits_any("extend extends", &self.key(0))
    }

    pub fn key(&self, index: usize) -> String {
        self.keys.get(index).map(|key| plain_key(key)).unwrap_or_default()
    }
}

/// Alike for `line-length`, `line_length` and `lineLength`.
pub fn plain_key(key: &str) -> String {
    key.to_lowercase().replace(['-', '_', ' '], "")
}

/// `None` if the text cannot be read in the file's format.
pub fn settings(path: &Path, text: &str) -> Option<Vec<Setting>> {
    let tree = match Format::of(path) {
        Format::Toml => {
            let table = DeTable::parse(text).ok()?.into_inner();
            from_toml(&DeValue::Table(table), 1, &LineStarts::of(text))
        }
        Format::Script => script::parse(text)?,
        Format::Either if text.trim_start().starts_with(['{', '/']) => script::parse(text)?,
        Format::Yaml | Format::Either => from_yaml(text)?,
        Format::Wiring => script::wiring(text)?,
        Format::Ini => text::ini(text),
        Format::Ignore => text::ignore_file(text),
        Format::Make => text::makefile(text),
        Format::GitHook => text::git_hook(text),
        Format::Conftest => text::conftest(text),
    };
    let mut flat = Flat { keys: Vec::new(), settings: Vec::new(), room: SIZE_LIMIT };
    flat.add(&tree)?;
    Some(flat.settings)
}

/// The settings below the dotted `section`, without those keys.
pub fn under(settings: &[Setting], section: &str) -> Vec<Setting> {
    let section: Vec<String> = section.split_terminator('.').map(plain_key).collect();
    let is_inside = |setting: &&Setting| {
        setting.keys.len() >= section.len()
            && section.iter().enumerate().all(|(index, key)| fits(key, &setting.key(index)))
    };
    let inner = |setting: &Setting| Setting {
        keys: setting.keys[section.len()..].to_vec(),
        ..setting.clone()
    };
    settings.iter().filter(is_inside).map(inner).collect()
}

struct Flat {
    keys: Vec<String>,
    settings: Vec<Setting>,
    room: usize,
}

impl Flat {
    fn add(&mut self, node: &Node) -> Option<()> {
        match node {
            Node::Text(value, line) => {
                let size = self.keys.iter().chain([value]).map(|text| text.len() + 8).sum();
                self.room = self.room.checked_sub(size)?;
                self.settings.push(Setting {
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

/// A list or table, or the empty value that stands for one with nothing in it.
pub fn or_empty(node: Node, line: usize) -> Node {
    match &node {
        Node::List(items) if items.is_empty() => Node::Text(String::new(), line),
        Node::Table(entries) if entries.is_empty() => Node::Text(String::new(), line),
        _ => node,
    }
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
fn from_yaml(text: &str) -> Option<Node> {
    let mut parser = Parser::new_from_str(text);
    let mut open = vec![Vec::new()];
    loop {
        let (event, mark) = parser.next_token().ok()?;
        let node = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > DEPTH_LIMIT => {
                return None;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::Scalar(text, ..) => Node::Text(text, mark.line()),
            Event::Alias(_) => Node::Text("*alias".to_owned(), mark.line()),
            Event::SequenceEnd => Node::List(open.pop()?),
            Event::MappingEnd => {
                let mut nodes = open.pop()?.into_iter();
                let entry = || match (nodes.next()?, nodes.next()?) {
                    (Node::Text(key, _), value) => Some((key, value)),
                    (_, value) => Some((String::new(), value)),
                };
                Node::Table(std::iter::from_fn(entry).collect())
            }
            Event::StreamEnd => {
                let documents = open.pop()?.into_iter().map(|document| (String::new(), document));
                return Some(Node::Table(documents.collect()));
            }
            _ => continue,
        };
        open.last_mut()?.push(or_empty(node, mark.line()));
    }
}
