//! Every job of CI, whatever starts it, as its lines and the services that it is given.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::ci::{PIPELINE, workflows};
use super::task::{fill_in, unknown};
use crate::base::formats::document::{entries, find, items, strings};
use crate::project::folder::Folder;

/// An action with one of these in its name starts a service.
const SERVICE_NAMES: &str = "postgres postgis mysql mariadb mssql sqlserver mongo redis valkey \
    memcache elasticsearch opensearch meilisearch clickhouse cockroach couchdb cassandra neo4j dynamodb \
    rabbitmq kafka minio localstack azurite supabase compose database minikube kind-action k3s k3d";
/// The inputs in which an action is given a line to run.
const LINE_INPUTS: [&str; 5] = ["run", "command", "cmd", "runCmd", "coverageCommand"];
/// Actions, workflows and templates can use each other in a circle.
const DEPTH_LIMIT: usize = 4;

pub enum JobStep {
    /// From here on, the job has a database or another service.
    Service,
    /// The folder may hold a `$variable`.
    Line(PathBuf, String),
}

pub fn ci_jobs(root: &Folder) -> Vec<Vec<JobStep>> {
    let files = workflows(root);
    let is_called = |file: &&String| files.iter().any(|it| root.contains(it, &format!("./{file}")));
    let started = files.iter().filter(|file| !is_called(file));
    let mut jobs: Vec<_> = started.flat_map(|file| workflow(root, file, &json!({}), 0)).collect();
    jobs.extend(pipeline(root));
    jobs.extend(entries(&root.readable(".circleci/config.yml")["jobs"]).map(|(_, job)| {
        let runs = items(&job["steps"]).map(|step| &step["run"]);
        let lines = runs.filter_map(|run| run.as_str().or(run["command"].as_str()));
        // The first image is the one that the steps run in.
        plain_job(root, items(&job["docker"]).len() > 1, lines)
    }));
    let travis = root.readable(".travis.yml");
    let lines = ["before_script", "script"].into_iter().flat_map(|key| strings(&travis[key]));
    jobs.push(plain_job(root, items(&travis["services"]).len() > 0, lines));
    jobs
}

fn plain_job<'a>(
    root: &Folder,
    has_service: bool,
    lines: impl Iterator<Item = &'a str>,
) -> Vec<JobStep> {
    let lines = lines.map(|line| JobStep::Line(root.path.clone(), line.to_owned()));
    has_service.then_some(JobStep::Service).into_iter().chain(lines).collect()
}

fn workflow(root: &Folder, file: &str, given: &Value, depth: usize) -> Vec<Vec<JobStep>> {
    let document = root.readable(file);
    let inputs = with_defaults(given, &document["on"]["workflow_call"]["inputs"]);
    let jobs_of = |(_, job): (&str, &Value)| {
        let known = json!({
            "inputs": inputs,
            "env": merged(&document["env"], &job["env"]),
            "matrix": job["strategy"]["matrix"],
        });
        if let Some(file) = job["uses"].as_str().and_then(|it| it.strip_prefix("./")) {
            let called = || workflow(root, file, &filled_inputs(job, &known), depth + 1);
            return if depth < DEPTH_LIMIT { called() } else { Vec::new() };
        }
        let defaults = [job, &document].map(|it| &it["defaults"]["run"]["working-directory"]);
        let dir = defaults.into_iter().find_map(Value::as_str).unwrap_or_default();
        let mut all = Vec::from_iter(job.get("services").map(|_| JobStep::Service));
        all.extend(items(&job["steps"]).flat_map(|step| steps(root, step, dir, &known, depth)));
        // Another repository's workflow cannot be read, but what it is given may tell.
        if job.get("uses").is_some() && names_service(&format!("{} {}", job["uses"], job["with"])) {
            all = plain_job(root, true, ["./tests"].into_iter());
        }
        vec![all]
    };
    entries(&document["jobs"]).flat_map(jobs_of).collect()
}

fn steps(root: &Folder, step: &Value, dir: &str, known: &Value, depth: usize) -> Vec<JobStep> {
    let action = step["uses"].as_str().unwrap_or_default();
    let mut all = Vec::from_iter(names_service(action).then_some(JobStep::Service));
    if let Some(folder) = action.strip_prefix("./").filter(|_| depth < DEPTH_LIMIT) {
        for name in ["action.yml", "action.yaml"] {
            let action = root.readable(&format!("{}/{name}", folder.trim_end_matches('/')));
            let inputs = with_defaults(&filled_inputs(step, known), &action["inputs"]);
            let github = json!({ "action_path": root.path.join(folder).to_string_lossy() });
            let known = merged(known, &json!({ "inputs": inputs, "github": github }));
            let inner = items(&action["runs"]["steps"]);
            all.extend(inner.flat_map(|step| steps(root, step, "", &known, depth + 1)));
        }
        return all;
    }
    let own = [step, &step["with"]].into_iter().find_map(|it| it["working-directory"].as_str());
    let dir = root.path.join(filled(own.unwrap_or(dir), known).join("$"));
    let lines = LINE_INPUTS.iter().map(|input| &step["with"][input]).chain([&step["run"]]);
    let lines = lines.filter_map(Value::as_str).flat_map(|line| filled(line, known));
    all.extend(lines.map(|line| JobStep::Line(dir.clone(), line)));
    all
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

fn pipeline(root: &Folder) -> Vec<Vec<JobStep>> {
    let document = with_includes(root, PIPELINE, 0);
    let job = |(_, job): (&str, &Value)| {
        let setting = |key| {
            let general = || document["default"].get(key).or(document.get(key));
            inherited(&document, job, key, 0).or_else(general).unwrap_or(&Value::Null)
        };
        let lines = ["before_script", "script"].map(|key| script(&document, setting(key), 0));
        // They run in one shell, so a `cd` lasts.
        plain_job(root, items(setting("services")).len() > 0, [&*lines.join("\n")].into_iter())
    };
    let is_job = |(name, job): &(&str, &Value)| {
        !name.starts_with('.') && inherited(&document, job, "script", 0).is_some()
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
