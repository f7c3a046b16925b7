//! The tasks that a person starts by name.

use std::sync::Arc;

use serde_json::Value;

use super::programs::{PYPROJECT, TASK_PROGRAMS, TaskProgram, TaskSource};
use super::task::{ProjectTask, fill_in, unknown};
use crate::base::formats::document::{entries, items, strings};
use crate::base::formats::recipes::{Dialect, RecipeFile};
use crate::project::folder::Folder;

/// The names that the programs give to a task's commands, prerequisites and folder.
const COMMAND_KEYS: [&str; 7] = ["run", "cmd", "cmds", "command", "shell", "sequence", "composite"];
const NEEDS_KEYS: [&str; 5] = ["depends", "depends-on", "depends_on", "deps", "dependencies"];
const FOLDER_KEYS: [&str; 3] = ["dir", "cwd", "working_dir"];

const SHELL_SCRIPTS: [&str; 6] = ["lint", "format", "fmt", "check", "typecheck", "test"];

pub fn in_folder(folder: &Folder) -> Arc<[ProjectTask]> {
    folder.remember("named tasks", || {
        let tasks = TASK_PROGRAMS.iter().flat_map(|program| of_program(program, folder));
        tasks.chain(shell_scripts(folder)).collect()
    })
}

pub fn of_program(program: &TaskProgram, folder: &Folder) -> Vec<ProjectTask> {
    let TaskProgram { source, names, key, .. } = *program;
    let mut tasks = Vec::new();
    // Most manifests have no tasks, and an edit in another language need not parse them.
    let may_have_tasks = |file: &&str| {
        folder.contains(file, key) && (*file != PYPROJECT || folder.contains(file, names))
    };
    for file in program.files.iter().copied().filter(may_have_tasks) {
        if matches!(source, TaskSource::Make | TaskSource::Just) {
            return recipes(source, folder, file);
        }
        let document = folder.readable(file);
        let table = match file {
            "tox.ini" => &*document,
            PYPROJECT => &document["tool"][names][key],
            _ => &document[key],
        };
        for (name, written) in entries(table) {
            let task = ProjectTask::new(source, folder, file, name);
            match source {
                TaskSource::Hatch => tasks.extend(hatch_scripts(task, written)),
                TaskSource::Tox => tasks.extend(tox_environment(task, written)),
                _ => tasks.push(read(task, written, &document)),
            }
        }
    }
    tasks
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
                Some(line) if matches!(task.source, TaskSource::Package | TaskSource::Deno) => {
                    task.lines.push(line.to_owned());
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
    let line = line.replace(" @no_additional_args", "").replace(" @additional_args", "");
    match line.strip_prefix('@') {
        Some(rest) if rest.starts_with("php ") || rest.starts_with("composer ") => rest.to_owned(),
        Some(rest) => format!("composer run-script {rest}"),
        None => line,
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

fn hatch_scripts(environment: ProjectTask, table: &Value) -> impl Iterator<Item = ProjectTask> {
    entries(&table["scripts"]).map(move |(name, lines)| ProjectTask {
        name: format!("{}:{name}", environment.name).trim_start_matches("default:").to_owned(),
        lines: strings(lines).map(with_default_arguments).collect(),
        ..environment.clone()
    })
}

fn tox_environment(mut task: ProjectTask, table: &Value) -> Option<ProjectTask> {
    // In TOML a command is a list of words, among which a table stands for the arguments.
    let of_words = |command: &Value| {
        let words = items(command).flat_map(|word| strings(word.get("default").unwrap_or(word)));
        let words: Vec<_> = words.filter(|it| *it != "-").map(with_default_arguments).collect();
        shlex::try_join(words.iter().map(String::as_str).filter(|word| !word.is_empty())).ok()
    };
    if task.file == "tox.ini" {
        task.name = task.name.strip_prefix("testenv:")?.to_owned();
        let commands = table["commands"].as_str()?.replace("\\\n", " ");
        let lines = commands.lines().map(|line| line.trim_start_matches(['-', ' ']));
        task.lines = lines.map(with_default_arguments).collect();
    } else {
        task.lines = items(&table["commands"]).filter_map(of_words).collect();
    }
    let dir = table["changedir"].as_str().or(table["change_dir"].as_str());
    task.dir.extend(dir.map(with_default_arguments));
    Some(task)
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
