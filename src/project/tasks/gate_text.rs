//! The text of a gate's command and of the task files behind it. It tells, before the gate runs,
//! which runners it may start and which paths it names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::shell::listed;
use crate::base::sys::fs;

/// Programs that run tasks, and the files that they take them from.
const TASK_FILES: [(&str, &str); 10] = [
    ("make gmake", "Makefile makefile GNUmakefile"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.yml Taskfile.yaml"),
    ("mise", "mise.toml .mise.toml"),
    ("npm pnpm yarn bun", "package.json"),
    ("turbo nx", "turbo.json turbo.jsonc nx.json"),
    ("deno", "deno.json deno.jsonc"),
    ("composer", "composer.json"),
    ("tox nox", "tox.ini tox.toml noxfile.py"),
    ("tox poe pdm hatch pixi rye task", "pyproject.toml pixi.toml hatch.toml"),
];
const MOST_FILES: usize = 32;
const LARGEST_FILE: u64 = 256 << 10;

pub struct GateText(pub String);

impl GateText {
    pub fn read(command: &str, dir: &Path) -> Self {
        let steps = super::steps_of_line(command, &[], dir, dir);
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

/// Only the command's own words are all tried: task files name many files that are no scripts.
fn files_named_in(text: &str, is_command: bool) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for word in words(text).collect::<BTreeSet<_>>() {
        let task_files = TASK_FILES.iter().filter(|(programs, _)| listed(programs, word));
        names.extend(task_files.flat_map(|(_, files)| files.split(' ')).map(str::to_owned));
        let is_script = [".sh", ".mk", ".env"].iter().any(|end| word.ends_with(end))
            || ["./", "scripts/", "script/", "bin/"].iter().any(|start| word.starts_with(start));
        names.extend((is_command || is_script).then(|| word.to_owned()));
    }
    names
}

fn contents(path: &Path) -> String {
    fs::read_bounded(path, LARGEST_FILE).map(|bytes| fs::decode(&bytes)).unwrap_or_default()
}
