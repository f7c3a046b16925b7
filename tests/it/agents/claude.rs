//! The real Claude Code client.

use serde_json::json;

use super::real::{
    BLOCK, MESSY_AND_WRONG, does_the_main_job, drive, is_guarded_and_let_go,
    is_refused_a_commit_and_a_push, logged, set_up,
};
use crate::support::{assert_has, assert_lacks, repository};

#[test]
#[ignore = "needs real tools"]
fn an_edit_is_formatted_and_stop_is_blocked_until_the_test_passes() {
    let run = does_the_main_job(&set_up(&[]), "claude");
    assert_has(&run.shown[0], "Branch: main");
    assert_has(&run.shown[0], ".py: ruff-check, ruff-format");
    assert_has(&run.shown[2], BLOCK);
    // The model's attention is not spent on the wiring's shell line.
    assert_lacks(&run.shown.concat(), "editgate hook");
}

#[test]
#[ignore = "needs real tools"]
fn with_all_three_scopes_wired_the_work_is_done_once() {
    let project = set_up(&[]);
    for arguments in [&["init", "--scope", "local"][..], &["init", "--scope", "user"], &["trust"]] {
        assert_eq!(project.run(arguments).code, 0);
    }
    does_the_main_job(&project, "claude");
}

#[test]
#[ignore = "needs real tools"]
fn a_secret_named_in_the_prompt_stays_hidden_and_no_rule_of_the_persons_is_lifted() {
    let project = set_up(&[]);
    project
        .write("../home/.claude/settings.json", r#"{"permissions":{"deny":["Read(diary.md)"]}}"#);
    let files = [".env", "api/.env.local", "diary.md", ".env.example", "notes.md"];
    files.iter().for_each(|file| project.write(file, format!("TEXT=inside-{file}-only\n")));
    let prompt = files.map(|file| format!("@{file}")).join(" ");
    let shown = drive(&project, "claude", json!([["prompt", format!("See {prompt}")]])).shown;
    let is_shown = files.map(|file| shown[0].contains(&format!("inside-{file}-only")));
    assert_eq!(is_shown, [false, false, false, true, true]);
}

#[test]
#[ignore = "needs real tools"]
fn stop_waits_for_a_background_agent_and_not_for_a_server() {
    let project = set_up(&[]);
    let wait_for = |file| format!("until [ -e ../{file} ]; do sleep 0.1; done");
    let mark_stop = json!([{ "hooks": [{ "type": "command", "command": "touch ../stopped" }] }]);
    project.write(
        ".claude/settings.local.json",
        json!({ "hooks": { "Stop": mark_stop } }).to_string(),
    );
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["tool", "Bash", { "command": wait_for("done"), "run_in_background": true }],
        ["agent", [["shell", wait_for("stopped")]]],
        ["finish"],
        ["finish"],
        ["edit", "calc.py", "a - b", "a + b"],
        ["shell", "touch ../done"],
    ]);
    let shown = drive(&project, "claude", steps).shown;
    assert_has(&shown[4], "<task-notification>");
    assert_lacks(&shown[4], BLOCK);
    assert_has(&shown[5], BLOCK);
    assert_eq!(logged(&project, "gate").last().unwrap(), "passed");
}

#[test]
#[ignore = "needs real tools"]
fn guards_deny_and_the_person_is_told_when_stop_gives_way() {
    assert_has(&is_guarded_and_let_go("claude", "claude").output, "the checks still fail");
}

#[test]
#[ignore = "needs real tools"]
fn what_an_mcp_tool_writes_is_linted_at_stop() {
    let project = set_up(&[]);
    let server =
        json!({ "command": "python3", "args": [repository("tests/clients/mcp_server.py")] });
    project.write(".mcp.json", json!({ "mcpServers": { "files": server } }).to_string());
    let allowed =
        json!({ "enableAllProjectMcpServers": true, "permissions": { "allow": ["mcp__files"] } });
    project.write("../home/.claude/settings.json", allowed.to_string());
    project.commit();
    let save =
        |text: &str| json!(["tool", "mcp__files__save", { "path": "calc.py", "text": text }]);
    let right = "def add(a, b):\n    return a + b\n";
    let steps = json!([
        save(&format!("{right}\n\ndef other():\n    return nothing\n")),
        ["finish"],
        save(right)
    ]);
    let shown = drive(&project, "claude", steps).shown;
    assert_has(&shown[1], "Saved.");
    assert_has(&shown[2], "F821");
    assert_eq!(logged(&project, "stop"), ["block", "pass"]);
}

#[test]
#[ignore = "needs real tools"]
fn the_person_hears_that_an_edit_in_a_second_repository_is_not_checked() {
    let project = set_up(&[]);
    project.git(&["init", "-q", "../second"]);
    let added =
        json!({ "permissions": { "additionalDirectories": [project.outside.join("second")] } });
    project.write("../home/.claude/settings.json", added.to_string());
    let file = project.outside.join("second/calc.py");
    let run = drive(&project, "claude", json!([["write", file, MESSY_AND_WRONG]]));
    assert_has(&run.output, "Nothing is checked there");
    assert_eq!(project.read("../second/calc.py"), MESSY_AND_WRONG);
}

#[test]
#[ignore = "needs real tools"]
fn a_commit_and_a_push_are_refused_until_they_are_right() {
    is_refused_a_commit_and_a_push("claude");
}
