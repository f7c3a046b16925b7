//! The real OpenCode client, through the plugin.

use serde_json::json;

use super::real::{BLOCK, MESSY_AND_WRONG, drive, logged, set_up};
use crate::support::{assert_has, assert_lacks};

#[test]
#[ignore = "needs real tools"]
fn heavy_in_a_terminal_an_edit_is_formatted_and_the_idle_agent_is_prompted_with_the_failure() {
    let project = set_up(&["--agent", "opencode"]);
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["finish"],
        ["edit", "calc.py", "    return a - b", "    return a+b"],
        ["finish"],
        ["run", "until editgate log --format json | grep -q '\"pass\"'; do sleep 0.2; done"],
    ]);
    let shown = drive(&project, "opencode-terminal", steps).shown;
    assert_eq!(shown.len(), 4);
    assert_has(&shown[0], "tests: pytest -q");
    assert_has(&shown[1], "def add(a, b):");
    assert_has(&shown[2], BLOCK);
    assert_eq!(project.read("calc.py"), "def add(a, b):\n    return a + b\n");
    assert_eq!(logged(&project, "stop"), ["block", "pass"]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_headless_run_is_guarded_and_formatted_but_cannot_be_held() {
    let project = set_up(&["--agent", "opencode"]);
    let guard = "[guard]\nsecret-files = [\"vault.txt\"]\n[[guard.ban]]\ncommand = \"touch\"\nmessage = \"Use the editor.\"\n";
    project.write("formatters.toml", project.read("formatters.toml") + guard);
    project.write("vault.txt", "inside-the-vault\n");
    project.commit();
    let steps = json!([
        ["shell", "touch made"],
        ["read", "vault.txt"],
        ["write", "calc.py", MESSY_AND_WRONG]
    ]);
    let shown = drive(&project, "opencode", steps).shown;
    assert_has(&shown[1], "Use the editor");
    assert_has(&shown[2], "editgate: ");
    assert_lacks(&shown.concat(), "inside-the-vault");
    assert_has(&shown[3], "def add(a, b):");
    assert_eq!(shown.len(), 4);
    assert!(!project.path("made").exists());
}
