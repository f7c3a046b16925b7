//! The commands with which a project formats and lints itself: package scripts, lint-staged, and
//! the recipes of make and just. They say which tool is in use, in what style, and on which files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::arguments;
use super::reach::{self, Reach};
use crate::catalog::evidence::Signs;
use crate::formats::document::strings;
use crate::formats::recipes::{Dialect, RecipeFile};
use crate::plan::folder::Folder;
use crate::plan::memo::Memo;
use crate::sys::fs;

const SCRIPT_LISTS: [(&str, &str); 3] =
    [("package.json", "scripts"), ("deno.json", "tasks"), ("deno.jsonc", "tasks")];
const LINT_STAGED: [&str; 4] =
    ["package.json", ".lintstagedrc.json", ".lintstagedrc.yaml", ".lintstagedrc.yml"];
const RECIPE_FILES: [&str; 6] =
    ["GNUmakefile", "makefile", "Makefile", "justfile", "Justfile", ".justfile"];
/// A task of another name, such as `generate`, runs a formatter on its own output only.
const PURPOSES: [&str; 8] = ["fmt", "format", "lint", "check", "fix", "style", "prett", "vet"];

struct Task {
    /// Words for where it is, up to the name of its file.
    label: String,
    file: &'static str,
    name: String,
    line: String,
    /// The files that lint-staged adds to the line.
    glob: Option<String>,
}

/// One run of a tool.
pub struct Call {
    pub label: String,
    pub file: &'static str,
    pub dir: PathBuf,
    pub options: Vec<String>,
    operands: Vec<String>,
}

impl Call {
    pub fn reach(&self, file: &Path) -> Reach {
        reach::of_operands(&self.operands, &self.dir, file)
    }
}

pub fn calls(folder: &Folder, tool: &Signs) -> Vec<Call> {
    let is_upkeep = |name: &str| {
        ["test", "pretest", "ci"].contains(&name)
            || PURPOSES.iter().chain([&tool.program]).any(|word| name.contains(word))
    };
    let tasks = in_folder(folder);
    let is_script =
        |name: &str| tasks.iter().any(|it| it.file == "package.json" && it.name == name);
    let mut calls = Vec::new();
    for task in tasks.iter().filter(|it| it.line.contains(tool.program) && is_upkeep(&it.name)) {
        let mut dir = folder.path.clone();
        for words in arguments::commands(&task.line) {
            let plain: Vec<&str> = words.iter().map(String::as_str).collect();
            match plain[..] {
                ["cd", to] => dir = fs::resolve(&dir.join(to)),
                ["npm" | "pnpm" | "yarn" | "bun", "run", name, ..]
                | ["pnpm" | "yarn" | "bun", name, ..]
                    if name != task.name && is_script(name) => {}
                _ => calls.extend(arguments::after_program(&words, tool).map(|words| {
                    let (options, mut operands) = arguments::split_operands(words, &dir);
                    operands.extend(task.glob.clone());
                    let label = task.label.clone();
                    Call { label, file: task.file, dir: dir.clone(), options, operands }
                })),
            }
        }
    }
    calls
}

/// A broken manifest has none: the search for dependencies is what reports it.
fn in_folder(folder: &Folder) -> Arc<[Task]> {
    static FOUND: Memo<OsString, Arc<[Task]>> = Memo::new();
    FOUND.get(folder.path.as_os_str(), || {
        let mut tasks = Vec::new();
        for (file, key) in SCRIPT_LISTS {
            tasks.extend(entries(&folder.readable(file)[key]).map(|(name, line)| {
                let label = format!("the script {name} in");
                Task { label, file, name: name.to_owned(), line: line.to_owned(), glob: None }
            }));
        }
        for file in RECIPE_FILES {
            tasks.extend(recipes(file, &folder.text(file).unwrap_or_default()));
        }
        for file in LINT_STAGED {
            let document = folder.readable(file);
            let table = if file == "package.json" { &document["lint-staged"] } else { &document };
            tasks.extend(entries(table).map(|(glob, line)| Task {
                label: "lint-staged in".to_owned(),
                file,
                name: "lint-staged".to_owned(),
                line: line.to_owned(),
                glob: Some(if glob.contains('/') { glob.into() } else { format!("**/{glob}") }),
            }));
        }
        tasks.into()
    })
}

fn entries(table: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = table.as_object().into_iter().flatten();
    entries.flat_map(|(key, lines)| strings(lines).map(move |line| (key.as_str(), line)))
}

/// Each line of each recipe, with make's plain variables filled in.
fn recipes(file: &'static str, text: &str) -> Vec<Task> {
    let parsed = RecipeFile::parse(text, Dialect::of(file));
    let mut tasks = Vec::new();
    for recipe in &parsed.recipes {
        let Some(name) = recipe.targets.first() else { continue };
        tasks.extend(recipe.commands.iter().map(|(_, line)| Task {
            label: format!("the recipe {name} in"),
            file,
            name: name.clone(),
            line: parsed.expand_certain(line.trim_start_matches(['@', '-', '+'])),
            glob: None,
        }));
    }
    tasks
}
