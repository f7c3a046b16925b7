//! The steps of GitHub workflows and GitLab pipelines that judge a change.

use std::ffi::OsString;
use std::sync::Arc;

use serde_json::Value;

use super::task::{ProjectTask, TaskSource, fill_in, unknown};
use crate::base::formats::document::{entries, items, strings};
use crate::project::folder::Folder;
use crate::project::memo::Memo;

const WORKFLOWS: &str = ".github/workflows";
pub(super) const PIPELINE: &str = ".gitlab-ci.yml";
/// A workflow that none of these starts is a release or a chore.
const CHANGE_EVENTS: [&str; 4] = ["push", "pull_request", "merge_group", "workflow_call"];
/// Actions that run one program: its command, the input with its arguments, and their default.
const ACTIONS: [(&str, &str, &str, &str); 7] = [
    ("astral-sh/ruff-action", "ruff", "args", "check"),
    ("chartboost/ruff-action", "ruff", "args", "check"),
    ("psf/black", "black", "options", "--check"),
    ("isort/isort-action", "isort", "configuration", "--check"),
    ("golangci/golangci-lint-action", "golangci-lint run", "args", ""),
    ("jakebailey/pyright-action", "pyright", "extra-args", ""),
    ("johnnymorganz/stylua-action", "stylua", "args", ""),
];

/// One task for each step. `root` is the repository's.
pub fn of_ci(root: &Folder) -> Arc<[ProjectTask]> {
    of_ci_mentioning(root, "").iter().flat_map(|tasks| tasks.iter().cloned()).collect()
}

/// The tasks of each file that has the word. An edit cannot afford to parse the others.
pub fn of_ci_mentioning(root: &Folder, word: &str) -> Vec<Arc<[ProjectTask]>> {
    static FILES: Memo<OsString, Arc<[String]>> = Memo::new();
    static TASKS: Memo<OsString, Arc<[ProjectTask]>> = Memo::new();
    let files = FILES.get(root.path.as_os_str(), || {
        [PIPELINE.to_owned()].into_iter().chain(workflows(root)).collect()
    });
    let read = |file: &String| {
        let parse = || if file == PIPELINE { pipeline(root) } else { workflow(root, file) }.into();
        TASKS.get(root.path.join(file).as_os_str(), parse)
    };
    files.iter().filter(|file| root.contains(file, word)).map(read).collect()
}

pub(super) fn workflows(root: &Folder) -> Vec<String> {
    let folder = root.has(WORKFLOWS).then(|| Folder::at(&root.path.join(WORKFLOWS)));
    let names = folder.iter().flat_map(|folder| folder.names());
    let names = names.filter(|it| it.ends_with(".yml") || it.ends_with(".yaml"));
    names.map(|name| format!("{WORKFLOWS}/{name}")).collect()
}

fn workflow(root: &Folder, file: &str) -> Vec<ProjectTask> {
    let document = root.readable(file);
    let on = &document["on"];
    let is_for_tags =
        |filter: &Value| filter.get("tags").is_some() && filter.get("branches").is_none();
    let filtered = entries(on).filter(|(_, filter)| !is_for_tags(filter)).map(|(event, _)| event);
    if !on.is_null() && !strings(on).chain(filtered).any(|event| CHANGE_EVENTS.contains(&event)) {
        return Vec::new();
    }
    let fill = |text: &str| fill_in(text, ("${{", "}}"), unknown);
    let mut tasks = Vec::new();
    for (name, job) in entries(&document["jobs"]) {
        for step in items(&job["steps"]).filter(|step| !may_fail(step) && !may_fail(job)) {
            let line = step["run"].as_str().map(str::to_owned).or_else(|| action_line(step));
            let Some(line) = line else { continue };
            let mut places = vec![step, &step["with"]];
            if step.get("run").is_some() {
                places.extend([&job["defaults"]["run"], &document["defaults"]["run"]]);
            }
            let mut task = ProjectTask::new(TaskSource::Workflow, root, file, name);
            task.dir
                .extend(places.iter().find_map(|it| it["working-directory"].as_str()).map(fill));
            task.lines.push(fill(&line));
            tasks.push(task);
        }
    }
    tasks
}

/// The code need not satisfy such a step.
fn may_fail(step: &Value) -> bool {
    step["continue-on-error"] == "true" || step["allow_failure"] == "true"
}

fn action_line(step: &Value) -> Option<String> {
    let action = step["uses"].as_str()?.split('@').next()?.to_lowercase();
    let (_, command, input, default) = ACTIONS.iter().find(|(name, ..)| *name == action)?;
    let arguments = step["with"][input].as_str().unwrap_or(default);
    let line =
        format!("{command} {arguments} {}", step["with"]["src"].as_str().unwrap_or_default());
    Some(line.replace('\n', " "))
}

fn pipeline(root: &Folder) -> Vec<ProjectTask> {
    let document = root.readable(PIPELINE);
    let is_run = |(name, job): &(&str, &Value)| {
        !name.starts_with('.')
            && job.get("script").is_some()
            && job["when"] != "manual"
            && !may_fail(job)
    };
    let task = |(name, job): (&str, &Value)| {
        let lines = ["before_script", "script"].into_iter().flat_map(|key| items(&job[key]));
        let mut task = ProjectTask::new(TaskSource::GitLab, root, PIPELINE, name);
        // They run in one shell, so a `cd` lasts.
        task.lines.push(lines.flat_map(strings).collect::<Vec<_>>().join("\n"));
        task
    };
    entries(&document).filter(is_run).map(task).collect()
}
