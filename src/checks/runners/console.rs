//! A gate's output, from which each runner's reader takes its own lines.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::base::sys::paths::from_address;

/// The gate's output, less what earlier readers have taken.
pub struct Console<'a> {
    pub lines: Vec<&'a str>,
    /// Where the runner ran.
    pub dir: PathBuf,
    /// The gate's command shows that it starts the runner that reads now.
    pub is_expected: bool,
}

impl<'a> Console<'a> {
    /// Takes lines, so that no other reader sees them and the tail does not repeat them.
    pub fn take(&mut self, range: Range<usize>) -> Vec<&'a str> {
        self.lines[range].iter_mut().map(std::mem::take).collect()
    }

    /// Takes every line that `is_wanted`.
    pub fn take_each(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
        self.lines.iter_mut().filter(|line| is_wanted(line)).map(std::mem::take).collect()
    }

    /// Takes each block: a line that `starts` one, and those after it up to one that `ends` it
    /// or starts the next.
    pub fn take_blocks(
        &mut self,
        starts: impl Fn(&str) -> bool,
        ends: impl Fn(&str) -> bool,
    ) -> Vec<(&'a str, Vec<&'a str>)> {
        let mut blocks = Vec::new();
        let mut from = 0;
        while let Some(start) = self.find(from, &starts) {
            from = self.end(start + 1, |line| starts(line) || ends(line));
            blocks.push((std::mem::take(&mut self.lines[start]), self.take(start + 1..from)));
        }
        blocks
    }

    pub fn find(&self, from: usize, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        (from..self.lines.len()).find(|at| is_wanted(self.lines[*at]))
    }

    /// Like `find`, but stops at the end of the output.
    pub fn end(&self, from: usize, is_end: impl Fn(&str) -> bool) -> usize {
        self.find(from, is_end).unwrap_or(self.lines.len())
    }

    pub fn has(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.find(0, is_wanted).is_some()
    }

    /// `path` as seen from the runner's folder, so that it is alike in every checkout.
    pub fn relative(&self, path: &str) -> String {
        let path = if path.starts_with("file:") { from_address(path) } else { path.to_owned() };
        let inside = Path::new(&path).strip_prefix(&self.dir);
        inside.map_or(path.clone(), |inside| inside.to_string_lossy().replace('\\', "/"))
    }
}
