//! What one folder holds. A listing answers for a hundred configuration names in one system call.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::memo::Memo;
use crate::base::formats::{document, javascript, json, yaml};
use crate::base::sys::fs::{self, upward};

/// In a larger folder, asking for each name is quicker than listing it.
const LISTING_LIMIT: usize = 500;

pub type Chain = Arc<[Arc<Folder>]>;

pub struct Folder {
    pub path: PathBuf,
    /// Each with whether it is a link.
    names: Option<BTreeMap<String, bool>>,
    texts: Memo<String, Option<Arc<str>>>,
    documents: Memo<String, Result<Arc<Value>, Unreadable>>,
    remembered: Memo<String, Arc<dyn Any + Send + Sync>>,
}

/// A file that may hold evidence, and does not parse.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: String,
}

impl Folder {
    pub fn at(path: &Path) -> Arc<Self> {
        static FOLDERS: Memo<OsString, Arc<Folder>> = Memo::new();
        FOLDERS.get(path.as_os_str(), || Arc::new(Self::reread(path)))
    }

    /// As it is now, whatever this process has read there before.
    pub fn reread(path: &Path) -> Self {
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
        let names = entries.map(|entry| {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            (entry.file_name().to_string_lossy().into_owned(), is_link)
        });
        let names: BTreeMap<_, _> = names.take(LISTING_LIMIT).collect();
        Self {
            path: path.to_owned(),
            names: (names.len() < LISTING_LIMIT).then_some(names),
            texts: Memo::new(),
            documents: Memo::new(),
            remembered: Memo::new(),
        }
    }

    /// The folders that hold a file, nearest first.
    pub fn above(file: &Path, root: &Path) -> Chain {
        Self::upward(file.parent().unwrap_or(file), root)
    }

    /// A folder, and then those above it as far as `root`.
    pub fn upward(dir: &Path, root: &Path) -> Chain {
        static CHAINS: Memo<[OsString; 2], Chain> = Memo::new();
        CHAINS.get(&[dir, root].map(Into::into), || upward(dir, root).map(Self::at).collect())
    }

    /// Works something out from this folder's files once, and keeps it under `topic`.
    pub fn remember<T>(&self, topic: &str, make: impl FnOnce() -> T) -> T
    where
        T: Any + Clone + Send + Sync,
    {
        let value = self.remembered.get(topic, || Arc::new(make()));
        value.downcast_ref::<T>().expect("each topic has one type").clone()
    }

    /// `name` may be a relative path, with forward slashes.
    pub fn has(&self, name: &str) -> bool {
        let first = name.split('/').next().unwrap_or(name);
        match &self.names {
            Some(names) if first == name || !names.contains_key(first) => names.contains_key(first),
            _ => self.path.join(name).exists(),
        }
    }

    pub fn is_link(path: &Path) -> bool {
        let listed = || {
            let name = path.file_name()?.to_str()?;
            Self::at(path.parent()?).names.as_ref()?.get(name).copied()
        };
        listed().unwrap_or_else(|| path.is_symlink())
    }

    /// Nothing for a very large folder.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().flatten().map(|(name, _)| name.as_str())
    }

    pub fn text(&self, name: &str) -> Option<Arc<str>> {
        let read = || fs::read_text(&self.path.join(name)).ok().map(Arc::from);
        // For a nested name, asking first would cost a system call each time.
        self.has(name.split('/').next().unwrap_or(name)).then(|| self.texts.get(name, read))?
    }

    /// Whether the file has this text in it, which is far quicker to tell than to parse it.
    pub fn contains(&self, name: &str, part: &str) -> bool {
        self.text(name).is_some_and(|text| text.contains(part))
    }

    /// The settings of a tool of Node's, which may be a script, or JSON or YAML under any name.
    pub fn settings(&self, name: &str) -> Arc<Value> {
        let document = self.readable(name);
        let Value::String(text) = &*document else { return document };
        Arc::new(match name.rsplit('.').next() {
            Some("js" | "cjs" | "mjs" | "ts" | "cts" | "mts") => javascript::exported(text),
            _ => json::value(text).or_else(|_| yaml::value(text)).unwrap_or_default(),
        })
    }

    /// A configuration file of any format, as JSON.
    pub fn document(&self, name: &str) -> Result<Option<Arc<Value>>, Unreadable> {
        let read = || {
            let path = self.path.join(name);
            let text = fs::read_text(&path).map_err(|error| error.to_string());
            let parsed = text.and_then(|text| document::parse(name, &text));
            parsed.map(Arc::new).map_err(|cause| Unreadable { path, cause })
        };
        self.has(name).then(|| self.documents.get(name, read)).transpose()
    }

    /// For callers to whom a broken file is as good as none.
    pub fn readable(&self, name: &str) -> Arc<Value> {
        self.document(name).ok().flatten().unwrap_or_default()
    }

    /// Whether `file`, `file#key.key` or `file#key.key=value` holds here. In a file that has no keys,
    /// `file#word` holds if the word is in it. In any file, `file#start*` holds if a word starts so.
    pub fn has_setting(&self, setting: &str) -> Result<bool, Unreadable> {
        let Some((name, key)) = setting.split_once('#') else { return Ok(self.has(setting)) };
        let (key, wanted) = key.split_once('=').map_or((key, None), |(key, to)| (key, Some(to)));
        let Some(document) = self.document(name)? else { return Ok(false) };
        Ok(match (&*document, wanted) {
            _ if key.ends_with('*') => {
                self.text(name).is_some_and(|it| document::mentions(&it, key))
            }
            (Value::String(text), _) => document::mentions(text, key),
            (document, None) => document::find(document, key).is_some(),
            (document, Some(wanted)) => document::find(document, key).is_some_and(|value| {
                value == wanted || wanted.parse::<Value>().is_ok_and(|wanted| wanted == *value)
            }),
        })
    }
}
