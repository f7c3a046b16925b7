//! Loosened checks: before an edit, at Stop, and the facts that come before a first edit.

mod cases;
mod edits;
mod facts;
mod failing;
mod stops;

use serde_json::{Value, json};

use crate::support::{Answer, Sandbox};

fn before_tool(project: &Sandbox, tool: &str, input: Value) -> Answer {
    project.hook("PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
}

pub fn before_write(project: &Sandbox, path: &str, content: &str) -> Answer {
    before_tool(project, "Write", json!({ "file_path": project.path(path), "content": content }))
}

fn before_edit(project: &Sandbox, path: &str, old: &str, new: &str) -> Answer {
    let input = json!({ "file_path": project.path(path), "old_string": old, "new_string": new });
    before_tool(project, "Edit", input)
}

/// The reason of the `ask` or `deny` that this must be.
#[track_caller]
fn reason(answer: &Answer, decision: &str) -> String {
    let output = &answer.0["hookSpecificOutput"];
    assert_eq!(output["permissionDecision"], decision, "{answer:?}");
    output["permissionDecisionReason"].as_str().unwrap().to_owned()
}
