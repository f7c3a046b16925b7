//! A file's settings as a flat list, which can be compared key by key.

use crate::base::formats::node::{Node, TOO_LARGE};
use crate::guard::weakening::names::{fits, fits_any};

/// A file whose settings take more bytes is not compared.
const SIZE_LIMIT: usize = 4 << 20;

/// The keys that say what a table in a list is about, in order of preference.
const LABELS: [&str; 6] = ["id", "module", "files", "paths", "path", "includes"];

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

pub fn flattened(tree: &Node) -> Result<Vec<Leaf>, String> {
    let mut flat = Flat { keys: Vec::new(), leaves: Vec::new(), room: SIZE_LIMIT };
    flat.add("", tree).ok_or(TOO_LARGE)?;
    Ok(flat.leaves)
}

struct Flat {
    keys: Vec<String>,
    leaves: Vec<Leaf>,
    room: usize,
}

impl Flat {
    /// An empty key adds no level. `None` once the room is used up.
    fn add(&mut self, key: &str, node: &Node) -> Option<()> {
        let depth = self.keys.len();
        self.keys.extend((!key.is_empty()).then(|| key.to_owned()));
        match node {
            Node::Text(value, line) => self.push(value, *line),
            Node::Empty { line, .. } => self.push("", *line),
            // A change to what it stands for is seen at its anchor.
            Node::Alias(_, line) => self.push("*alias", *line),
            Node::Table(entries) => entries.iter().try_for_each(|(key, node)| self.add(key, node)),
            Node::List(items) => items.iter().try_for_each(|item| {
                labels(item).iter().try_for_each(|label| self.add(label, item))
            }),
        }?;
        self.keys.truncate(depth);
        Some(())
    }

    fn push(&mut self, value: &str, line: usize) -> Option<()> {
        let size = self.keys.iter().map(|key| key.len() + 8).sum::<usize>() + value.len() + 8;
        self.room = self.room.checked_sub(size)?;
        self.leaves.push(Leaf { keys: self.keys.clone(), value: value.to_owned(), line });
        Some(())
    }
}

/// The keys for an item of a list: one for each thing that it applies to, so that neither order nor
/// grouping matters.
fn labels(item: &Node) -> Vec<String> {
    let values = match LABELS.iter().find_map(|label| item.all(label).next()) {
        Some(Node::List(values)) => values.as_slice(),
        value => value.map_or(&[][..], std::slice::from_ref),
    };
    let labels: Vec<_> = values.iter().filter_map(Node::text).map(|it| format!("[{it}]")).collect();
    if labels.is_empty() { vec![String::new()] } else { labels }
}
