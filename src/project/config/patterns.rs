//! Patterns in gitignore syntax.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Compiling a pattern costs more than the rest of an edit that no tool matches, so nothing is
/// compiled until a path comes along that some pattern could match.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    base: PathBuf,
    lines: Vec<String>,
    compiled: OnceLock<Gitignore>,
}

impl Patterns {
    /// The patterns are relative to `base`. An invalid one matches nothing.
    pub fn new(base: &Path, lines: Vec<String>) -> Self {
        let tidy =
            |line: String| line.strip_prefix("./").map(|rest| format!("/{rest}")).unwrap_or(line);
        Self { base: base.into(), lines: lines.into_iter().map(tidy).collect(), ..Self::default() }
    }

    /// Why a line is not a valid pattern.
    pub fn fault_in(line: &str) -> Option<String> {
        if !line.contains(['[', '{', '}', '\\']) {
            return None;
        }
        GitignoreBuilder::new("").add_line(None, line).err().map(|error| error.to_string())
    }

    /// Whether the file, or a folder above it, is matched.
    pub fn matches(&self, file: &Path) -> bool {
        self.matching(file).is_some()
    }

    /// The pattern that matches the file, or a folder above it.
    pub fn matching(&self, file: &Path) -> Option<&str> {
        if self.lines.is_empty() {
            return None;
        }
        let relative = file.strip_prefix(&self.base).ok()?;
        let text = relative.to_string_lossy();
        if !self.lines.iter().any(|line| could_match(line, &text)) {
            return None;
        }
        let compiled = self.compiled.get_or_init(|| compile(self.lines.iter().map(String::as_str)));
        match compiled.matched_path_or_any_parents(relative, false) {
            Match::Ignore(glob) => Some(glob.original()),
            _ => None,
        }
    }
}

/// A matcher for relative paths.
pub fn compile<'a>(lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Neither blank nor a comment.
pub fn is_pattern(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('#')
}

/// False only if the pattern cannot match the path or a folder of it, as a literal part is absent.
pub fn could_match(line: &str, path: &str) -> bool {
    if !is_pattern(line) {
        return false;
    }
    let pattern = line.trim_end().trim_start_matches('!');
    let plain = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
    plain.split(['*', '?', '/']).all(|literal| path.contains(literal))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_never_changes_an_answer() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut text = |parts: &[&str]| -> String {
            (0..random.usize(1..5)).map(|_| parts[random.usize(..parts.len())]).collect()
        };
        let mut matched = 0;
        for _ in 0..1500 {
            let line = text(&["a", "b", "*", "**", "/", "?", "[ab]", "{a,b}", ".c", "\\a", " "]);
            let path = format!("{}/{}", text(&["a", "b"]), text(&["a", "b", ".c"]));
            if compile([line.as_str()]).matched_path_or_any_parents(&path, false).is_ignore() {
                matched += 1;
                assert!(could_match(&line, &path), "{line:?} matches {path:?}");
            }
        }
        assert!(matched > 50);
    }
}
