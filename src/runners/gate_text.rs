//! The text of a gate's command and of the task files behind it. It tells, before the gate runs,
//! which runners it may start and which variables it relies on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::steps;
use crate::model::text::pattern;
use crate::shell::listed;
use crate::sys::fs;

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
const SETTINGS_FILES: [&str; 3] = [".env", ".env.test", ".env.local"];
const MOST_FILES: usize = 32;
const LARGEST_FILE: u64 = 256 << 10;

pub struct GateText {
    text: String,
    /// Files of variables, which their loaders apply only where a variable has no value yet.
    settings: String,
}

impl GateText {
    pub fn read(command: &str, dir: &Path) -> Self {
        let steps = steps::of(command, dir, &[]);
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
        let settings = dirs.iter().flat_map(|dir| SETTINGS_FILES.map(|name| dir.join(name)));
        Self { text, settings: settings.map(|path| contents(&path) + "\n").collect() }
    }

    /// Whether any of these words, separated by spaces, is a word or the end of a path in it.
    pub fn mentions(&self, names: &str) -> bool {
        words(&self.text).any(|word| listed(names, word.rsplit('/').next().unwrap_or(word)))
    }

    /// Also as `$(GO) test`. The word `go` alone is too common.
    pub fn runs_go_tests(&self) -> bool {
        self.mentions("gotestsum")
            || self.text.contains(" test")
                && pattern!(r"(?-u:\b)(go|GO[A-Z_]*[)}]) test").is_match(&self.text)
    }

    /// Whether the gate may act differently once this variable has a value, as with
    /// `PYTHONPATH ?= src`. A plain assignment replaces or extends the value, and does no harm.
    pub fn depends_on(&self, variable: &str) -> bool {
        let assigns = |line: &str| {
            let rests = || line.split(variable).skip(1);
            rests().any(|rest| rest.trim_start().trim_start_matches(':').starts_with('='))
                && !line.contains(&format!("${{{variable}:"))
                && !rests().any(|rest| rest.starts_with(['-', '+']))
        };
        self.settings.contains(variable)
            || self.text.lines().any(|line| line.contains(variable) && !assigns(line))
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
