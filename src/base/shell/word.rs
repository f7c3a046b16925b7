//! One argument after expansion, as far as that can be known beforehand.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::glob;
use crate::base::sys::fs;
use crate::base::sys::paths::native;

/// Stands for a part that is known only when the command runs.
pub const UNKNOWN: char = '\u{fffd}';

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    /// The text as a pattern, if it has a wildcard outside quotes.
    pub glob: Option<String>,
    /// The word stands for what `find` selects below the folder that it names.
    pub found: Option<Arc<Selection>>,
}

impl Word {
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unquoted(text: &str) -> Self {
        Self {
            glob: text.contains(['*', '?', '[']).then(|| text.to_owned()),
            ..Self::literal(text)
        }
    }

    pub fn unknown() -> Self {
        Self::literal(UNKNOWN)
    }

    pub fn of_path(path: Option<&Path>) -> Self {
        // A nested shell would take Windows's backslashes for escapes.
        let text = path.map(|path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        text.map_or_else(Self::unknown, Self::literal)
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// As in rsync's `host:path`. A drive is no host.
    pub fn is_remote(&self) -> bool {
        self.text.contains(':') && !Path::new(&self.text).is_absolute()
    }

    pub fn push(&mut self, next: &Self) {
        if self.text.is_empty() {
            return self.clone_from(next);
        }
        if next.text.is_empty() {
            return;
        }
        // A path made from one of find's results is no longer that result.
        if self.found.take().is_some() {
            self.push(&Self::literal(format!("/{UNKNOWN}")));
        }
        let next = if next.found.is_some() { &Self::unknown() } else { next };
        if self.glob.is_some() || next.glob.is_some() {
            let start = self.glob.take().unwrap_or_else(|| glob::escape(&self.text));
            self.glob =
                Some(start + &next.glob.clone().unwrap_or_else(|| glob::escape(&next.text)));
        }
        self.text.push_str(&next.text);
    }

    /// The words that it splits into outside quotes.
    pub fn fields(&self) -> Vec<Self> {
        if self.found.is_some() || self.glob.is_some() {
            return vec![self.clone()];
        }
        self.text.split_whitespace().map(Self::unquoted).collect()
    }

    /// With `value` in place of each `placeholder`, as `xargs -I` and `find -exec` put it.
    pub fn filled(&self, placeholder: &str, value: &Self) -> Self {
        if placeholder.is_empty() || !self.text.contains(placeholder) {
            return self.clone();
        }
        let mut filled = Self::default();
        for (index, part) in self.text.splitn(8, placeholder).enumerate() {
            if index > 0 {
                filled.push(value);
            }
            filled.push(&Self::literal(part));
        }
        filled
    }

    pub fn join(words: &[Self], separator: &str) -> String {
        words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(separator)
    }

    /// The absolute paths that it names. A glob that matches nothing names itself.
    pub fn paths(&self, dir: Option<&Path>) -> Vec<PathBuf> {
        let Some(path) = self.path(dir) else { return Vec::new() };
        let expand = |pattern: &String| glob::expand(&native(pattern), dir.unwrap_or(&path));
        let matched = self.glob.as_ref().map(expand).filter(|paths| !paths.is_empty());
        matched.unwrap_or_else(|| vec![path])
    }

    /// The absolute path as it is written, unless its start is unknown.
    pub fn path(&self, dir: Option<&Path>) -> Option<PathBuf> {
        if self.text.is_empty() || self.text.starts_with(UNKNOWN) {
            return None;
        }
        let path = PathBuf::from(&*native(&self.text));
        dir.map(|dir| dir.join(&path)).or_else(|| path.has_root().then_some(path))
    }
}

/// The tests of a `find`, as far as they can be known without running it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Patterns, of which a name must match one.
    pub names: Vec<String>,
    /// Patterns that no part of the path may match.
    pub except: Vec<String>,
    /// It also has a test of age, size or the like.
    pub has_other_tests: bool,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        self.names.is_empty() && self.except.is_empty() && !self.has_other_tests
    }

    /// Whether the names select a relative path, or a folder above it.
    pub fn reaches(&self, path: &str) -> bool {
        let any = |patterns: &[String]| {
            path.split('/').any(|name| patterns.iter().any(|it| glob::matches(it, name)))
        };
        (self.names.is_empty() || any(&self.names)) && !any(&self.except)
    }
}

/// The path resolved, except that a link stands for itself, as it does for `rm` and `mv`.
pub fn entry(path: &Path) -> PathBuf {
    // With a final slash, `is_symlink` follows the link, as those programs do.
    match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) if path.is_symlink() => fs::resolve(dir).join(name),
        _ => fs::resolve(path),
    }
}
