//! The text of a gate's command and of the task files behind it. It tells, before the gate runs,
//! which runners it may start and which paths it names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::programs::{PYPROJECT, TASK_PROGRAMS};
use crate::base::shell::listed;
use crate::base::sys::fs;

/// Programs whose tasks are not followed, and the files that hold them.
const OTHER_TASK_FILES: [(&str, &[&str]); 3] = [
    ("turbo nx", &["turbo.json", "turbo.jsonc", "nx.json"]),
    ("nox", &["noxfile.py"]),
    ("rye task", &[PYPROJECT]),
];
const MOST_FILES: usize = 32;
const LARGEST_FILE: u64 = 256 << 10;

pub struct GateText(pub String);

impl GateText {
    pub fn read(command: &str, dir: &Path) -> Self {
        let steps = super::steps::steps_of_line(command, &[], dir, dir);
        let dirs: BTreeSet<&Path> = steps.iter().map(|step| &*step.dir).chain([dir]).collect();
        let mut text = command.to_owned();
        let mut seen = BTreeSet::new();
        // A Makefile may call a script, which calls npm.
        let mut start = 0;
        for _ in 0..3 {
            let names = files_named_in(&text[start..], start == 0);
            let paths = dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name)));
            let new = paths.filter(|path| path.is_file() && seen.insert(path.clone()));
            let new: Vec<PathBuf> = new.take(MOST_FILES).collect();
            start = text.len();
            text.extend(new.iter().map(|path| format!("\n{}", contents(path))));
        }
        Self(text)
    }

    /// Whether any of these words, separated by spaces, is a word or the end of a path in it.
    pub fn mentions(&self, names: &str) -> bool {
        words(&self.0).any(|word| listed(names, word.rsplit('/').next().unwrap_or(word)))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "-_./".contains(c))).filter(|it| !it.is_empty())
}

/// Any word of the gate's command may name a script. In a task file, which names many other files,
/// a word must look like one.
fn files_named_in(text: &str, is_command: bool) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for word in words(text).collect::<BTreeSet<_>>() {
        let all = TASK_PROGRAMS.iter().map(|it| (it.names, it.files)).chain(OTHER_TASK_FILES);
        let own = all.filter(|(programs, _)| listed(programs, word));
        names.extend(own.flat_map(|(_, files)| files).map(|file| (*file).to_owned()));
        let is_script = [".sh", ".mk", ".env"].iter().any(|end| word.ends_with(end))
            || ["./", "scripts/", "script/", "bin/"].iter().any(|start| word.starts_with(start));
        names.extend((is_command || is_script).then(|| word.to_owned()));
    }
    names
}

fn contents(path: &Path) -> String {
    fs::read_bounded(path, LARGEST_FILE).map(|bytes| fs::decode(&bytes)).unwrap_or_default()
}
