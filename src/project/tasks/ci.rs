//! The jobs of CI: their lines, and the services that they are given.

use std::sync::Arc;

use serde_json::{Value, json};

use super::programs::TaskSource;
use super::task::{ProjectTask, fill_in, unknown};
use crate::base::formats::document::{entries, find, items, strings};
use crate::project::folder::Folder;

const WORKFLOWS: &str = ".github/workflows";
const PIPELINE: &str = ".gitlab-ci.yml";
const CIRCLE: &str = ".circleci/config.yml";
const TRAVIS: &str = ".travis.yml";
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
/// An action with one of these in its name starts a service.
const SERVICE_NAMES: &str = "postgres postgis mysql mariadb mssql sqlserver mongo redis valkey \
    memcache elasticsearch opensearch meilisearch clickhouse cockroach couchdb cassandra neo4j dynamodb \
    rabbitmq kafka minio localstack azurite supabase compose database minikube kind-action k3s k3d";
/// The inputs in which an action is given a line to run.
const LINE_INPUTS: [&str; 5] = ["run", "command", "cmd", "runCmd", "coverageCommand"];
/// Actions, workflows and templates can use each other in a circle. At this depth, a file is read
/// by itself and its expressions stay unknown.
const DEPTH_LIMIT: usize = 4;

pub struct JobStep {
    pub task: ProjectTask,
    /// From here on, the job has a database or another service.
    pub starts_service: bool,
    /// Another repository's action or workflow, or a script that is not for a shell. Its commands
    /// cannot be read.
    pub action: Option<String>,
    /// Its lines are known to run, and the code has to satisfy them.
    is_required: bool,
}

/// One task for each step that a change has to pass. `root` is the repository's.
pub fn of_ci(root: &Folder) -> Arc<[ProjectTask]> {
    of_ci_mentioning(root, "").iter().flat_map(|tasks| tasks.iter().cloned()).collect()
}

/// The same, for each file that has the word. An edit cannot afford to parse the others, so
/// references to other files are not followed.
pub fn of_ci_mentioning(root: &Folder, word: &str) -> Vec<Arc<[ProjectTask]>> {
    of_ci_where(root, |text| text.contains(word))
}

pub fn of_ci_where(root: &Folder, is_wanted: impl Fn(&str) -> bool) -> Vec<Arc<[ProjectTask]>> {
    let files: Arc<[String]> = root.remember("CI files", || {
        [PIPELINE.to_owned()].into_iter().chain(workflows(root)).collect()
    });
    let read = |file: &str| {
        let jobs = match file {
            PIPELINE => pipeline(root, DEPTH_LIMIT),
            _ if !checks_changes(&root.readable(file)["on"]) => Vec::new(),
            _ => workflow(root, file, &Value::Null, DEPTH_LIMIT),
        };
        jobs.into_iter().flatten().filter(|step| step.is_required).map(|step| step.task).collect()
    };
    let files = files.iter().filter(|file| root.text(file).is_some_and(|text| is_wanted(&text)));
    files.map(|file| root.remember(file, || read(file))).collect()
}

/// The jobs that a change starts, with only the steps that it has to pass.
pub fn ci_jobs_for_changes(root: &Folder) -> Vec<Vec<JobStep>> {
    let counts = |step: &JobStep| match &*step.task.file {
        CIRCLE | TRAVIS => true,
        PIPELINE => step.is_required,
        file => {
            (step.is_required || step.starts_service) && checks_changes(&root.readable(file)["on"])
        }
    };
    ci_jobs(root).into_iter().map(|job| job.into_iter().filter(counts).collect()).collect()
}

/// Every job, whatever starts it.
pub fn ci_jobs(root: &Folder) -> Vec<Vec<JobStep>> {
    let files = workflows(root);
    let is_called = |file: &&String| files.iter().any(|it| root.contains(it, &format!("./{file}")));
    let started = files.iter().filter(|file| !is_called(file));
    let mut jobs: Vec<_> = started.flat_map(|file| workflow(root, file, &json!({}), 0)).collect();
    jobs.extend(pipeline(root, 0));
    let task = |file| ProjectTask::new(TaskSource::Ci, root, file, "");
    jobs.extend(entries(&root.readable(CIRCLE)["jobs"]).map(|(_, job)| {
        let runs = items(&job["steps"]).map(|step| &step["run"]);
        let lines = runs.filter_map(|run| run.as_str().or(run["command"].as_str()));
        // The first image is the one that the steps run in.
        plain_job(task(CIRCLE), items(&job["docker"]).len() > 1, lines)
    }));
    let travis = root.readable(TRAVIS);
    let lines = ["before_script", "script"].into_iter().flat_map(|key| strings(&travis[key]));
    jobs.push(plain_job(task(TRAVIS), items(&travis["services"]).len() > 0, lines));
    jobs
}

fn plain_job<'a>(
    mut task: ProjectTask,
    starts_service: bool,
    lines: impl IntoIterator<Item = &'a str>,
) -> Vec<JobStep> {
    task.lines.extend(lines.into_iter().map(str::to_owned));
    vec![JobStep { task, starts_service, action: None, is_required: false }]
}

fn workflows(root: &Folder) -> Vec<String> {
    let folder = root.has(WORKFLOWS).then(|| Folder::at(&root.path.join(WORKFLOWS)));
    let names = folder.iter().flat_map(|folder| folder.names());
    let names = names.filter(|it| it.ends_with(".yml") || it.ends_with(".yaml"));
    names.map(|name| format!("{WORKFLOWS}/{name}")).collect()
}

/// Whether a change starts a workflow with these events.
pub fn checks_changes(on: &Value) -> bool {
    let is_for_tags =
        |filter: &Value| filter.get("tags").is_some() && filter.get("branches").is_none();
    let filtered = entries(on).filter(|(_, filter)| !is_for_tags(filter)).map(|(event, _)| event);
    on.is_null() || strings(on).chain(filtered).any(|event| CHANGE_EVENTS.contains(&event))
}

/// `given` holds the inputs from the workflow that calls it.
fn workflow(root: &Folder, file: &str, given: &Value, depth: usize) -> Vec<Vec<JobStep>> {
    let document = root.readable(file);
    let inputs = with_defaults(given, &document["on"]["workflow_call"]["inputs"]);
    let jobs_of = |(name, job): (&str, &Value)| {
        let (env, matrix) = (merged(&document["env"], &job["env"]), &job["strategy"]["matrix"]);
        let known = (depth < DEPTH_LIMIT)
            .then(|| json!({ "inputs": inputs, "env": env, "matrix": matrix }));
        let (known, task) =
            (known.unwrap_or_default(), ProjectTask::new(TaskSource::Ci, root, file, name));
        if let Some(file) = job["uses"].as_str().and_then(|it| it.strip_prefix("./")) {
            let called = || workflow(root, file, &filled_inputs(job, &known), depth + 1);
            return if depth < DEPTH_LIMIT { called() } else { Vec::new() };
        }
        // Another repository's workflow cannot be read, but what it is given may tell.
        if job.get("uses").is_some() && names_service(&format!("{} {}", job["uses"], job["with"])) {
            return vec![plain_job(task, true, ["./tests"])];
        }
        let defaults = [job, &document].map(|it| &it["defaults"]["run"]["working-directory"]);
        let dir = defaults.into_iter().find_map(Value::as_str).unwrap_or_default();
        let mut all = plain_job(task.clone(), job.get("services").is_some(), []);
        all[0].action = job["uses"].as_str().map(str::to_owned);
        all[0].is_required = all[0].action.is_some();
        all.extend(items(&job["steps"]).flat_map(|step| steps(&task, step, dir, &known, depth)));
        all.iter_mut().for_each(|step| step.is_required &= !may_fail(job));
        vec![all]
    };
    entries(&document["jobs"]).flat_map(jobs_of).collect()
}

/// A step of a workflow's job, followed by those of the project's own action if it uses one.
fn steps(job: &ProjectTask, step: &Value, dir: &str, known: &Value, depth: usize) -> Vec<JobStep> {
    let action = step["uses"].as_str().unwrap_or_default();
    let mut all = plain_job(job.clone(), names_service(action), []);
    if let Some(folder) = action.strip_prefix("./").filter(|_| depth < DEPTH_LIMIT) {
        for name in ["action.yml", "action.yaml"] {
            let action = Folder::at(&job.home.join(folder)).readable(name);
            let inputs = with_defaults(&filled_inputs(step, known), &action["inputs"]);
            let github = json!({ "action_path": job.home.join(folder).to_string_lossy() });
            let known = merged(known, &json!({ "inputs": inputs, "github": github }));
            let inner = items(&action["runs"]["steps"]);
            all.extend(inner.flat_map(|step| steps(job, step, "", &known, depth + 1)));
        }
        return all;
    }
    let (JobStep { task, is_required, .. }, of_action) = (&mut all[0], action_line(step));
    let own = [step, &step["with"]].into_iter().find_map(|it| it["working-directory"].as_str());
    task.dir
        .extend(own.or(of_action.is_none().then_some(dir)).map(|it| filled(it, known).join("$")));
    let program =
        step["shell"].as_str().filter(|it| it.starts_with("python") || it.starts_with("node"));
    let line = step["run"].as_str().filter(|_| program.is_none()).or(of_action.as_deref());
    let action = program.map_or(action, |_| step["name"].as_str().unwrap_or("a script"));
    let inputs = LINE_INPUTS.iter().filter_map(|input| step["with"][input].as_str());
    task.lines.extend(inputs.chain(line).flat_map(|line| filled(line, known)));
    let is_unread = line.is_none() && !action.is_empty();
    *is_required = (line.is_some() || is_unread && task.lines.is_empty()) && !may_fail(step);
    all[0].action = is_unread.then(|| action.to_owned());
    all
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

fn names_service(text: &str) -> bool {
    // PHP's Composer has nothing to do with Docker Compose.
    let text = text.to_lowercase().replace("composer", "");
    SERVICE_NAMES.split(' ').any(|name| text.contains(name))
}

/// The text with its expressions filled in. One that is all expression gives each of a matrix's values.
fn filled(text: &str, known: &Value) -> Vec<String> {
    let values = |name: &str| -> Vec<String> {
        let key = name.strip_prefix("matrix.").unwrap_or_default();
        let included = items(&known["matrix"]["include"]).map(|entry| &entry[key]);
        find(known, name).into_iter().chain(included).flat_map(strings).map(Into::into).collect()
    };
    let whole = text.trim().strip_prefix("${{").and_then(|it| it.strip_suffix("}}"));
    let all = whole.map(|name| values(name.trim())).filter(|all| !all.is_empty());
    let only = |name: &str| <[_; 1]>::try_from(values(name)).map_or(unknown(name), |[it]| it);
    all.unwrap_or_else(|| vec![fill_in(text, ("${{", "}}"), only)])
}

fn filled_inputs(caller: &Value, known: &Value) -> Value {
    let given = entries(&caller["with"]);
    given.filter_map(|(name, value)| Some((name, filled(value.as_str()?, known)))).collect()
}

fn with_defaults(given: &Value, declared: &Value) -> Value {
    let defaults = entries(declared).map(|(name, input)| (name, input["default"].clone()));
    merged(&defaults.collect(), given)
}

fn merged(under: &Value, over: &Value) -> Value {
    entries(under).chain(entries(over)).map(|(key, value)| (key, value.clone())).collect()
}

fn pipeline(root: &Folder, depth: usize) -> Vec<Vec<JobStep>> {
    let document = with_includes(root, PIPELINE, depth);
    let job = |(name, job): (&str, &Value)| {
        let setting = |key| {
            let general = || document["default"].get(key).or(document.get(key));
            inherited(&document, job, key, depth).or_else(general).unwrap_or(&Value::Null)
        };
        let mut task = ProjectTask::new(TaskSource::Ci, root, PIPELINE, name);
        // They run in one shell, so a `cd` lasts.
        let lines = ["before_script", "script"].map(|key| script(&document, setting(key), 0));
        task.lines.push(lines.join("\n"));
        let is_required = job["when"] != "manual" && !may_fail(job);
        let starts_service = items(setting("services")).len() > 0;
        vec![JobStep { task, starts_service, action: None, is_required }]
    };
    let is_job = |(name, job): &(&str, &Value)| {
        !name.starts_with('.') && inherited(&document, job, "script", depth).is_some()
    };
    entries(&document).filter(is_job).map(job).collect()
}

fn with_includes(root: &Folder, file: &str, depth: usize) -> Value {
    let own = root.readable(file.trim_start_matches('/'));
    let files = items(&own["include"]).filter_map(|it| it.as_str().or(it["local"].as_str()));
    let included =
        files.filter(|_| depth < DEPTH_LIMIT).map(|it| with_includes(root, it, depth + 1));
    merged(&included.fold(Value::Null, |all, next| merged(&all, &next)), &own)
}

fn inherited<'a>(all: &'a Value, job: &'a Value, key: &str, depth: usize) -> Option<&'a Value> {
    let parents = items(&job["extends"]).rev().filter_map(|name| all.get(name.as_str()?));
    let mut parents = parents.filter(|_| depth < DEPTH_LIMIT);
    job.get(key).or_else(|| parents.find_map(|parent| inherited(all, parent, key, depth + 1)))
}

/// `!reference [.template, script]` is read as a list of those two names.
fn script(all: &Value, lines: &Value, depth: usize) -> String {
    let Some(list) = lines.as_array().filter(|_| depth < 2 * DEPTH_LIMIT) else {
        return lines.as_str().unwrap_or_default().to_owned();
    };
    let referred = || all.get(lines[0].as_str()?)?.get(lines[1].as_str()?);
    let parts = referred().map_or(&list[..], std::slice::from_ref).iter();
    parts.map(|part| script(all, part, depth + 1)).collect::<Vec<_>>().join("\n")
}
