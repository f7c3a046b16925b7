//! Finds a tool in a project's tasks and CI, which say that it is in use, in what style, and on
//! which files.

use std::path::Path;
use std::sync::Arc;

use super::own_command::OwnCommand;
use super::reach::{self, Reach};
use crate::project::catalog::BuiltInTool;
use crate::project::folder::Folder;
use crate::project::tasks::{self, ProjectTask, TaskStep};

/// A task of another name, such as `generate`, runs a formatter on its own output only.
const PURPOSES: [&str; 12] = [
    "fmt", "format", "lint", "check", "fix", "style", "prett", "vet", "type", "typing", "verify",
    "analy",
];
const OUTPUT_PURPOSES: [&str; 4] = ["gen", "build", "release", "version"];
const WRITES: &str = "--write -w --fix --in-place -i";

pub struct TaskCommand {
    pub task: ProjectTask,
    pub command: OwnCommand,
}

impl TaskCommand {
    pub fn reach(&self, file: &Path) -> Reach {
        match self.command.reach(file) {
            Reach::Covers if self.command.is_given_files() => {
                reach::of_filter(&self.task.given, &self.task.home, file)
            }
            reach => reach,
        }
    }
}

pub fn in_folder(folder: &Folder, tool: &'static BuiltInTool) -> Arc<[TaskCommand]> {
    let all = tasks::in_folder(folder);
    if !all.iter().any(|task| names(task, tool)) {
        return Arc::default();
    }
    folder.remember(&format!("tasks that run {}", tool.name), || {
        let is_wanted = |task: &&ProjectTask| task.is_about_code() || is_upkeep(&task.name, tool);
        let mut wanted: Vec<_> = all.iter().filter(is_wanted).collect();
        // The task that has the command is better evidence than one that only starts it.
        wanted.sort_by_key(|task| !names(task, tool));
        wanted.into_iter().flat_map(|task| commands(task, &folder.path, tool)).collect()
    })
}

/// `root` is the repository's.
pub fn in_ci(root: &Folder, tool: &'static BuiltInTool) -> Arc<[TaskCommand]> {
    root.remember(&format!("CI that runs {}", tool.name), || {
        let files = tasks::of_ci_mentioning(root, tool.program);
        let steps = files.iter().flat_map(|file| file.iter()).filter(|task| names(task, tool));
        let is_enforced = |TaskCommand { task, command }: &TaskCommand| {
            !command.has_option("--exit-zero")
                && (!command.has_option(WRITES) || is_upkeep(&task.name, tool))
        };
        steps.flat_map(|task| commands(task, &root.path, tool)).filter(is_enforced).collect()
    })
}

fn names(task: &ProjectTask, tool: &BuiltInTool) -> bool {
    task.lines.iter().any(|line| line.contains(tool.program))
}

fn is_upkeep(name: &str, tool: &BuiltInTool) -> bool {
    let has = |word: &&str| name.contains(word);
    // `generate-types` makes files; `type-check` and `lint:build` check them.
    let makes_types =
        name.contains("type") && !name.contains("check") && OUTPUT_PURPOSES.iter().any(has);
    ["test", "pretest", "ci"].contains(&name)
        || PURPOSES.iter().chain([&tool.program]).any(has) && !makes_types
}

fn commands(task: &ProjectTask, top: &Path, tool: &BuiltInTool) -> Vec<TaskCommand> {
    let is_for_output = |step: &TaskStep| {
        let name = step.task.as_deref().filter(|name| *name != task.name).unwrap_or_default();
        OUTPUT_PURPOSES.iter().any(|word| name.contains(word)) && !is_upkeep(name, tool)
    };
    // A task called `types` that runs a formatter has just written them.
    let only_types = ["types", "typings"].contains(&&*task.name) && !tool.evidence().checks_types;
    let steps = tasks::steps(task, top).into_iter().filter(|it| !only_types && !is_for_output(it));
    let commands = steps.filter_map(|step| OwnCommand::in_step(&step, tool));
    commands.map(|command| TaskCommand { task: task.clone(), command }).collect()
}
