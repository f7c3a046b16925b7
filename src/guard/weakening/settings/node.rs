//! A file's settings: first as a tree, and then as a flat list.

use crate::guard::weakening::names::{fits, fits_any};

/// A file that nests deeper counts as unreadable.
pub const DEPTH_LIMIT: usize = 40;

pub enum Node {
    /// A value and its line.
    Text(String, usize),
    List(Vec<Node>),
    /// An empty key adds no level.
    Table(Vec<(String, Node)>),
}

/// One value, or one item of a list. An empty list or table has one empty value.
#[derive(Clone)]
pub struct Leaf {
    /// As written. A label, such as `[tests/**]`, stands for a table in a list.
    pub keys: Vec<String>,
    pub value: String,
    pub line: usize,
}

impl Leaf {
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

/// The settings below the dotted `section`, without those keys.
pub fn under(settings: &[Leaf], section: &str) -> Vec<Leaf> {
    let section: Vec<String> = section.split_terminator('.').map(plain_key).collect();
    let is_inside = |setting: &&Leaf| {
        setting.keys.len() >= section.len()
            && section.iter().enumerate().all(|(index, key)| fits(key, &setting.key(index)))
    };
    let inner =
        |setting: &Leaf| Leaf { keys: setting.keys[section.len()..].to_vec(), ..setting.clone() };
    settings.iter().filter(is_inside).map(inner).collect()
}

/// A list or table, or the empty value that stands for one with nothing in it.
pub fn or_empty(node: Node, line: usize) -> Node {
    match &node {
        Node::List(items) if items.is_empty() => Node::Text(String::new(), line),
        Node::Table(entries) if entries.is_empty() => Node::Text(String::new(), line),
        _ => node,
    }
}
