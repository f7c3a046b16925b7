//! What lint-staged, lefthook and husky run, and on which files.

use serde_json::Value;

use super::programs::TaskSource;
use super::task::{FileFilter, GIVEN_FILES, ProjectTask};
use crate::base::formats::document::{entries, items, strings};
use crate::project::folder::Folder;

const LEFTHOOK_NAMES: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const LEFTHOOK_FILES: [&str; 4] = ["{staged_files}", "{push_files}", "{all_files}", "{files}"];
const GIT_HOOKS: [&str; 2] = ["pre-commit", "pre-push"];

pub fn in_folder(folder: &Folder) -> Vec<ProjectTask> {
    let mut tasks = lint_staged(folder);
    let names = LEFTHOOK_NAMES.iter().flat_map(|name| {
        ["yml", "yaml", "toml", "json", "jsonc"].map(|extension| format!("{name}.{extension}"))
    });
    if let Some(file) = names.into_iter().find(|name| folder.has(name)) {
        let document = folder.readable(&file);
        let crosses_slashes = document["glob_matcher"] != "doublestar";
        for (name, hook) in entries(&document) {
            let mut task = ProjectTask::new(TaskSource::Lefthook, folder, &file, name);
            task.git_hook = Some(name.to_owned());
            lefthook_job(task, hook, crosses_slashes, &mut tasks);
        }
    }
    for name in GIT_HOOKS {
        let file = format!(".husky/{name}");
        tasks.extend(folder.text(&file).map(|text| ProjectTask {
            lines: vec![text.to_string()],
            git_hook: Some(name.to_owned()),
            ..ProjectTask::new(TaskSource::Husky, folder, &file, name)
        }));
    }
    tasks
}

fn lint_staged(folder: &Folder) -> Vec<ProjectTask> {
    let is_own =
        |name: &&str| name.starts_with(".lintstagedrc") || name.starts_with("lint-staged.config.");
    let mut tasks = Vec::new();
    for file in folder.names().filter(is_own).chain(["package.json"]) {
        let document = folder.settings(file);
        let table = if file == "package.json" { &document["lint-staged"] } else { &document };
        for (glob, commands) in entries(table) {
            let mut task = ProjectTask::new(TaskSource::LintStaged, folder, file, "lint-staged");
            task.git_hook = Some(GIT_HOOKS[0].to_owned());
            // A function puts the files into its line itself, which the reader cannot follow.
            let line =
                |line: &str| format!("{} {GIVEN_FILES}", line.split("${").next().unwrap_or(line));
            task.lines = nested_strings(commands).into_iter().map(line).collect();
            match glob.strip_prefix('!') {
                Some(glob) => task.given.excluded_globs.push(at_any_depth(glob)),
                None => task.given.globs.push(at_any_depth(glob)),
            }
            tasks.push(task);
        }
    }
    tasks
}

fn nested_strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(inner) => inner.iter().flat_map(nested_strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

/// A glob without a slash is for a file's name.
fn at_any_depth(glob: &str) -> String {
    if glob.contains('/') { glob.to_owned() } else { format!("**/{glob}") }
}

/// A hook, a group or a command. Each passes its folder and filters on to those inside it.
fn lefthook_job(
    mut task: ProjectTask,
    job: &Value,
    crosses_slashes: bool,
    tasks: &mut Vec<ProjectTask>,
) {
    if job["skip"] == "true" || job["skip"] == true {
        return;
    }
    let globs = |value: &Value| -> Vec<String> {
        let written = strings(value);
        if crosses_slashes {
            written.flat_map(across_folders).collect()
        } else {
            written.map(str::to_owned).collect()
        }
    };
    let FileFilter { globs: included, excluded_globs, excluded_regexes } = &mut task.given;
    included.extend(globs(&job["glob"]));
    excluded_globs.extend(globs(&job["exclude"]));
    // One string is a glob in lefthook 2, and a regular expression before that.
    excluded_regexes.extend(job["exclude"].as_str().map(str::to_owned));
    task.is_fixer |= job["stage_fixed"] == "true" || job["stage_fixed"] == true;
    if let Some(root) = job["root"].as_str() {
        task.dir = task.home.join(root.trim_start_matches('/'));
    }
    if let Some(line) = job["run"].as_str() {
        let given = |line: String, mark: &&str| line.replace(mark, GIVEN_FILES);
        let lines = vec![LEFTHOOK_FILES.iter().fold(line.to_owned(), given)];
        tasks.push(ProjectTask { lines, ..task.clone() });
    }
    let jobs = items(&job["jobs"]).chain(items(&job["group"]["jobs"]));
    let jobs = jobs.map(|inner| (inner["name"].as_str().unwrap_or(&task.name), inner));
    for (name, inner) in entries(&job["commands"]).chain(jobs) {
        lefthook_job(
            ProjectTask { name: name.to_owned(), ..task.clone() },
            inner,
            crosses_slashes,
            tasks,
        );
    }
}

/// The globs that together mean what this one does in lefthook and treefmt, where `*` also matches
/// a slash, and `**/` is at least one folder.
pub fn across_folders(glob: &str) -> Vec<String> {
    const STAR_LIMIT: usize = 4;
    let single = glob.replace("**", "*");
    let mut parts = single.splitn(STAR_LIMIT + 1, '*');
    let start = vec![parts.next().unwrap_or_default().to_owned()];
    parts.fold(start, |globs, part| {
        let both = |glob: &String| [format!("{glob}*{part}"), format!("{glob}*/**/*{part}")];
        globs.iter().flat_map(both).collect()
    })
}
