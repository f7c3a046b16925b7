//! The tasks that a person starts by name.

use std::ffi::OsString;
use std::sync::Arc;

use serde_json::Value;

use super::task::{ProjectTask, TaskSource, fill_in, unknown};
use crate::base::formats::document::{entries, find, items, strings};
use crate::base::formats::recipes::{Dialect, RecipeFile};
use crate::project::folder::Folder;
use crate::project::memo::Memo;

pub const MISE_FILES: [&str; 5] =
    ["mise.toml", ".mise.toml", ".config/mise.toml", "mise/config.toml", ".mise/config.toml"];

/// Files with a table of tasks, and its key.
const TABLES: [(TaskSource, &[&str], &str); 9] = [
    (TaskSource::Package, &["package.json"], "scripts"),
    (TaskSource::Deno, &["deno.json", "deno.jsonc"], "tasks"),
    (TaskSource::Composer, &["composer.json"], "scripts"),
    (TaskSource::Mise, &MISE_FILES, "tasks"),
    (
        TaskSource::Taskfile,
        &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml"],
        "tasks",
    ),
    (TaskSource::Pixi, &["pixi.toml"], "tasks"),
    (TaskSource::Pixi, &["pyproject.toml"], "tool.pixi.tasks"),
    (TaskSource::Poe, &["pyproject.toml"], "tool.poe.tasks"),
    (TaskSource::Pdm, &["pyproject.toml"], "tool.pdm.scripts"),
];
/// The names that those programs give to a task's commands, prerequisites and folder.
const COMMAND_KEYS: [&str; 7] = ["run", "cmd", "cmds", "command", "shell", "sequence", "composite"];
const NEEDS_KEYS: [&str; 5] = ["depends", "depends-on", "depends_on", "deps", "dependencies"];
const FOLDER_KEYS: [&str; 3] = ["dir", "cwd", "working_dir"];

const RECIPE_FILES: [(TaskSource, [&str; 3]); 2] = [
    (TaskSource::Make, Dialect::Make.file_names()),
    (TaskSource::Just, Dialect::Just.file_names()),
];
const SHELL_SCRIPTS: [&str; 6] = ["lint", "format", "fmt", "check", "typecheck", "test"];

pub fn in_folder(folder: &Folder) -> Arc<[ProjectTask]> {
    static FOUND: Memo<OsString, Arc<[ProjectTask]>> = Memo::new();
    FOUND.get(folder.path.as_os_str(), || {
        let mut tasks = Vec::new();
        for (source, files, key) in TABLES {
            // Most manifests have no tasks, and an edit in another language need not parse them.
            let word = key.split('.').nth(1).unwrap_or(key);
            for file in files.iter().filter(|file| folder.contains(file, word)) {
                let document = folder.readable(file);
                for (name, written) in find(&document, key).into_iter().flat_map(entries) {
                    tasks.push(read(
                        ProjectTask::new(source, folder, file, name),
                        written,
                        &document,
                    ));
                }
            }
        }
        for (source, files) in RECIPE_FILES {
            let file = files.into_iter().find(|file| folder.has(file));
            tasks.extend(file.into_iter().flat_map(|file| recipes(source, folder, file)));
        }
        tasks.extend([hatch, tox, tox_in_toml, shell_scripts].iter().flat_map(|read| read(folder)));
        tasks.into()
    })
}

/// A task is a line, a list of lines, or a table.
fn read(mut task: ProjectTask, written: &Value, document: &Value) -> ProjectTask {
    let fill = |line: &str| {
        fill_in(line, ("{{", "}}"), |name| {
            let name = name.trim_start_matches("vars").trim_start_matches('.');
            let value = written["vars"][name].as_str().or(document["vars"][name].as_str());
            match value.filter(|value| !value.contains("{{")) {
                Some(value) => value.to_owned(),
                None if name == "CLI_ARGS" => String::new(),
                None if ["ROOT_DIR", "TASKFILE_DIR", "config_root"].contains(&name) => ".".into(),
                None => unknown(name),
            }
        })
    };
    let called = |item: &Value| Some(item["task"].as_str().or(item["ref"].as_str())?.to_owned());
    let key = COMMAND_KEYS.into_iter().find(|key| written.get(key).is_some());
    let commands = key.map_or(written, |key| &written[key]);
    if key == Some("cmd") && commands.is_array() {
        task.lines.extend(shlex::try_join(strings(commands)));
    } else {
        let lists_tasks = matches!(key, Some("sequence" | "composite"))
            || task.source == TaskSource::Poe && commands.is_array();
        for item in items(commands) {
            task.needs.extend(called(item));
            match item.as_str().or(item["cmd"].as_str()).or(item["shell"].as_str()) {
                Some(name) if lists_tasks && item.is_string() && !name.contains(' ') => {
                    task.needs.push(name.to_owned());
                }
                Some(line) if task.source == TaskSource::Composer => {
                    task.lines.push(composer_line(line));
                }
                line => task.lines.extend(line.map(fill)),
            }
        }
    }
    for item in NEEDS_KEYS.iter().flat_map(|key| items(&written[key])) {
        task.needs.extend(item.as_str().map(str::to_owned).or_else(|| called(item)));
    }
    if let Some(dir) = FOLDER_KEYS.iter().find_map(|key| written[key].as_str()) {
        task.dir = task.dir.join(fill(dir));
    }
    task.needs_arguments = written.get("requires").is_some();
    task
}

/// `@php` is the interpreter, and any other `@name` is a script.
fn composer_line(line: &str) -> String {
    match line.strip_prefix('@') {
        Some(rest) if rest.starts_with("php ") || rest.starts_with("composer ") => rest.to_owned(),
        Some(rest) => format!("composer run-script {rest}"),
        None => line.to_owned(),
    }
}

fn recipes(source: TaskSource, folder: &Folder, file: &str) -> Vec<ProjectTask> {
    let parsed = RecipeFile::parse(&folder.text(file).unwrap_or_default(), Dialect::of(file));
    let line = |(_, line): &(usize, String)| {
        let line = parsed.expand_certain(line.trim_start_matches(['@', '-', '+']));
        fill_in(&line.replace("$(MAKE)", "make").replace("$$", "$"), ("{{", "}}"), unknown)
    };
    let mut tasks: Vec<ProjectTask> = Vec::new();
    for recipe in &parsed.recipes {
        for name in recipe.targets.iter().filter(|name| !name.starts_with('.')) {
            let at = tasks.iter().position(|task| task.name == *name).unwrap_or_else(|| {
                tasks.push(ProjectTask::new(source, folder, file, name));
                tasks.len() - 1
            });
            let needs = parsed.expand_certain(&recipe.needs.join(" "));
            tasks[at].needs.extend(needs.split_whitespace().map(str::to_owned));
            tasks[at].lines.extend(recipe.commands.iter().map(line));
            tasks[at].needs_arguments |= recipe.needs_arguments;
        }
    }
    tasks
}

/// Hatch and tox write `{args:src}` for the arguments, with their default.
fn with_default_arguments(line: &str) -> String {
    fill_in(line, ("{", "}"), |inside| match inside.split_once(':').unwrap_or((inside, "")) {
        ("args" | "posargs", default) => default.to_owned(),
        ("toxinidir" | "tox_root" | "root", _) => ".".to_owned(),
        _ => unknown(inside),
    })
}

fn hatch(folder: &Folder) -> Vec<ProjectTask> {
    let mut tasks = Vec::new();
    for (file, key) in [("pyproject.toml", "tool.hatch.envs"), ("hatch.toml", "envs")] {
        if !folder.contains(file, "envs") {
            continue;
        }
        let document = folder.readable(file);
        for (environment, table) in find(&document, key).into_iter().flat_map(entries) {
            tasks.extend(entries(&table["scripts"]).map(|(name, lines)| {
                let name = format!("{environment}:{name}");
                let name = name.trim_start_matches("default:");
                let lines = strings(lines).map(with_default_arguments).collect();
                ProjectTask { lines, ..ProjectTask::new(TaskSource::Hatch, folder, file, name) }
            }));
        }
    }
    tasks
}

fn tox(folder: &Folder) -> Vec<ProjectTask> {
    let document = folder.readable("tox.ini");
    let task = |(section, table): (&str, &Value)| {
        let name = section.strip_prefix("testenv:")?;
        let commands = table["commands"].as_str()?.replace("\\\n", " ");
        let lines = commands.lines().map(|line| line.trim_start_matches(['-', ' ']));
        let mut task = ProjectTask::new(TaskSource::Tox, folder, "tox.ini", name);
        task.lines = lines.map(with_default_arguments).collect();
        task.dir.extend(table["changedir"].as_str().map(with_default_arguments));
        Some(task)
    };
    entries(&document).filter_map(task).collect()
}

/// Here a command is a list of words, among which a table stands for the arguments.
fn tox_in_toml(folder: &Folder) -> Vec<ProjectTask> {
    let line = |command: &Value| {
        let words = items(command).flat_map(|word| strings(word.get("default").unwrap_or(word)));
        let words: Vec<_> = words.filter(|it| *it != "-").map(with_default_arguments).collect();
        shlex::try_join(words.iter().map(String::as_str).filter(|word| !word.is_empty())).ok()
    };
    let mut tasks = Vec::new();
    for (file, key) in [("pyproject.toml", "tool.tox.env"), ("tox.toml", "env")] {
        let document = folder.contains(file, key).then(|| folder.readable(file));
        for (name, table) in document.iter().filter_map(|it| find(it, key)).flat_map(entries) {
            let mut task = ProjectTask::new(TaskSource::Tox, folder, file, name);
            task.lines = items(&table["commands"]).filter_map(line).collect();
            task.dir.extend(table["change_dir"].as_str().map(with_default_arguments));
            tasks.push(task);
        }
    }
    tasks
}

fn shell_scripts(folder: &Folder) -> Vec<ProjectTask> {
    let mut tasks = Vec::new();
    for dir in ["scripts", "script"].into_iter().filter(|dir| folder.has(dir)) {
        for name in Folder::at(&folder.path.join(dir)).names() {
            let (stem, file) = (name.trim_end_matches(".sh"), format!("{dir}/{name}"));
            let text = SHELL_SCRIPTS.contains(&stem).then(|| folder.text(&file)).flatten();
            let is_shell = |text: &Arc<str>| {
                stem != name || text.lines().next().is_some_and(|line| line.contains("sh"))
            };
            tasks.extend(text.filter(is_shell).map(|text| ProjectTask {
                lines: vec![text.to_string()],
                ..ProjectTask::new(TaskSource::Shell, folder, &file, stem)
            }));
        }
    }
    tasks
}
