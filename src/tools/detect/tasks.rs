//! Finds a tool in a project's tasks and CI, which say that it is in use, in what style, and on
//! which files.

use std::path::Path;
use std::sync::Arc;

use super::own_command::OwnCommand;
use super::reach::{self, Reach};
use crate::base::shell;
use crate::project::catalog::{BuiltInTool, Role};
use crate::project::folder::Folder;
use crate::project::tasks::{self, ProjectTask, TaskStep};

/// A task of another name, such as `generate`, runs a formatter on its own output only.
const PURPOSES: [&str; 12] = [
    "fmt", "format", "lint", "check", "fix", "style", "prett", "vet", "type", "typing", "verify",
    "analy",
];
const OUTPUT_PURPOSES: [&str; 4] = ["gen", "build", "release", "version"];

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
        let all = wanted.into_iter().flat_map(|task| commands(task, &folder.path, tool));
        let mut all: Vec<_> = all.collect();
        // A linter's fixing command may have only some of the rules that its checking one has.
        all.sort_by_key(|own| tool.role != Role::Formatter && own.command.writes());
        all.into()
    })
}

/// `root` is the repository's.
pub fn in_ci(root: &Folder, tool: &'static BuiltInTool) -> Arc<[TaskCommand]> {
    root.remember(&format!("CI that runs {}", tool.name), || {
        let files = tasks::of_ci_where(root, |text| mentions(text, root, tool));
        let steps = files.iter().flat_map(|file| file.iter()).filter(|task| names(task, tool));
        let is_enforced = |TaskCommand { task, command }: &TaskCommand| {
            !command.has_option("--exit-zero") && (!command.writes() || is_upkeep(&task.name, tool))
        };
        steps.flat_map(|task| commands(task, &root.path, tool)).filter(is_enforced).collect()
    })
}

fn names(task: &ProjectTask, tool: &BuiltInTool) -> bool {
    let folder = Folder::at(&task.home);
    task.lines.iter().any(|line| mentions(line, &folder, tool))
}

/// Whether the text, or a shell script in `folder` that it names, may start the tool.
fn mentions(text: &str, folder: &Folder, tool: &BuiltInTool) -> bool {
    let has_it = |text: &str| {
        text.contains(tool.program)
            || !tool.started_by.is_empty() && tool.started_by.iter().all(|it| text.contains(it))
    };
    let script = |(at, end): (usize, &str)| {
        let is_outside = |c: char| !c.is_alphanumeric() && !"._-/".contains(c);
        let name = text[..at + end.len()].rsplit(is_outside).next()?;
        folder.text(name.trim_start_matches("./"))
    };
    has_it(text) || text.match_indices(".sh").filter_map(script).any(|script| has_it(&script))
}

/// The steps, with those of each shell script in its place, unless that makes something.
pub fn with_scripts(steps: Vec<TaskStep>, top: &Path) -> Vec<TaskStep> {
    let is_opaque = |step: &TaskStep| {
        let name = shell::innermost(&step.words).and_then(|it| it.rsplit('/').next());
        name.is_none_or(|it| {
            !it.ends_with(".sh") || OUTPUT_PURPOSES.iter().any(|word| it.contains(word))
        })
    };
    tasks::through_scripts(steps, top, is_opaque, |_| false)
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
    let steps = with_scripts(steps.collect(), top).into_iter();
    let commands = steps.filter_map(|step| OwnCommand::in_step(&step, tool));
    commands.map(|command| TaskCommand { task: task.clone(), command }).collect()
}
