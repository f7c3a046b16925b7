//! What a project runs besides its formatters and tests: generators, commit hooks and lockfiles.

mod commit_hooks;
mod lockfiles;
mod proposals;
mod writing;

use serde_json::json;

use crate::support::Sandbox;

/// The reason for which an edit of this file is refused, if it is.
fn refusal_to_edit(project: &Sandbox, path: &str) -> Option<String> {
    let input = json!({ "file_path": project.path(path), "old_string": "1", "new_string": "2" });
    let reply = project.hook("PreToolUse", json!({ "tool_name": "Edit", "tool_input": input })).0;
    let output = &reply["hookSpecificOutput"];
    let reason = output["permissionDecisionReason"].as_str().map(str::to_owned);
    reason.filter(|_| output["permissionDecision"] == "deny")
}

/// Runs `init --yes`, commits the result, and returns what it printed.
fn init(project: &Sandbox) -> String {
    let ran = project.run(&["init", "--yes"]);
    assert_eq!(ran.code, 0, "{ran:?}");
    project.commit();
    ran.stdout
}
