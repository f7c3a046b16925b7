//! A red tree never passes in silence, and a green one is never refused.

mod authors;
mod baseline;
mod blame;
mod changes;
mod checkers;
mod debts;
mod gates;
mod inputs;
mod limits;
mod linters;
mod own_runs;
mod queue;
mod scale;
mod work_trees;

use serde_json::{Value, json};

use crate::support::{Answer, Sandbox, assert_has, run};

/// A gate that fails while the `state.txt` in its folder says `bad`.
const GATE: &str = "[gate.tests]\nrun = \"! grep bad state.txt\"\n";
/// The id of a prompt that is not the person's. The events that follow it carry it too.
const CLIENTS_PROMPT: &str = "from the client";
const FAILS: &str = "gate \"tests\" fails";

/// A project with these files, committed.
fn project(config: &str, files: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::new().with_config(config);
    for (path, text) in files {
        project.write(path, text);
    }
    project.commit();
    project
}

/// The number of lines in a file beside the project.
fn lines_in(project: &Sandbox, name: &str) -> usize {
    std::fs::read_to_string(project.outside.join(name)).unwrap_or_default().lines().count()
}

/// The client tells the agent that a background task has ended.
fn notify(project: &Sandbox) {
    let prompt = "<task-notification>\n<status>completed</status>\n</task-notification>";
    project.hook("UserPromptSubmit", json!({ "prompt": prompt, "prompt_id": CLIENTS_PROMPT }));
}

/// The fields of a Stop while a task of this type runs.
fn running(kind: &str) -> Value {
    json!({ "background_tasks": [{ "id": "task", "type": kind, "status": "running" }] })
}

/// Asserts that the agent may stop, and that the person hears this.
#[track_caller]
fn assert_told(stop: &Answer, part: &str) {
    assert!(!stop.blocks(), "expected no block, got {:#}", stop.0);
    assert_has(stop.for_person(), part);
}

#[track_caller]
fn assert_told_of_failure(stop: &Answer) {
    assert_told(stop, "gate \"tests\"");
    assert_told(stop, "fail");
}

#[track_caller]
fn assert_passes(stop: &Answer) {
    assert!(!stop.blocks() && !stop.for_person().contains("fail"), "{:#}", stop.0);
}
