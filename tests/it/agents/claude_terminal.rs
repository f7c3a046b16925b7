//! The real Claude Code client with a person at its terminal, and the same cases without one.

use serde_json::{Value, json};

use super::real::{BLOCK, MESSY_AND_WRONG, does_the_main_job, drive, logged, set_up};
use crate::packages::recipes::recipe;
use crate::support::{Sandbox, assert_has, assert_lacks};

/// A project that waits one second at Stop, for a suite that first runs these lines.
fn with_slow_suite(delay: &str) -> Sandbox {
    let project = set_up(&[]);
    project.write("conftest.py", format!("import os\nimport time\n\n{delay}\n"));
    project.write("formatters.toml", project.read("formatters.toml") + "[stop]\nwait = \"1s\"\n");
    project.commit();
    project
}

#[test]
#[ignore = "needs real tools"]
fn a_released_agent_is_woken_by_a_late_failure_and_mends_it() {
    let project = with_slow_suite("while not os.path.exists('../go'):\n    time.sleep(0.1)");
    project.write(".claude/settings.local.json", recipe("json status-line"));
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["finish"],
        ["see", "A failure will wake the agent"],
        ["see", "editgate: tests running"],
        ["run", "touch ../go"],
        ["edit", "calc.py", "a - b", "a + b"],
        ["finish"],
        ["see", "editgate: passed"],
    ]);
    let shown = drive(&project, "claude-terminal", steps).shown;
    assert_eq!(shown.len(), 4, "{:#?}", &shown[1..]);
    assert_has(&shown[2], "<task-notification>");
    assert_has(&shown[2], "assert -1 == 3");
    assert_lacks(&shown.concat(), "editgate hook");
    assert_eq!(logged(&project, "stop")[..2], ["released", "block"]);
}

#[test]
#[ignore = "needs real tools"]
fn with_nobody_there_stop_waits_for_a_slow_suite() {
    does_the_main_job(&with_slow_suite("time.sleep(2)"), "claude");
}

fn excuse() -> Value {
    json!(["shell", "editgate excuse \"Only a failing test was wanted.\""])
}

#[test]
#[ignore = "needs real tools"]
fn an_approved_excuse_ends_one_turn() {
    let project = set_up(&[]);
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["finish"],
        excuse(),
        ["see", "Its reason: Only a failing test was wanted."],
        ["approve"],
        ["finish"],
        ["see", "the agent was excused"],
        ["prompt", "Go on."],
        ["edit", "calc.py", "a - b", "a * b"],
        ["finish"],
        ["edit", "calc.py", "a * b", "a + b"],
        ["finish"],
    ]);
    let shown = drive(&project, "claude-terminal", steps).shown;
    assert_has(&shown[2], "editgate excuse");
    assert_lacks(&shown[4], BLOCK);
    assert_has(&shown[6], "assert 2 == 3");
    assert_eq!(logged(&project, "stop"), ["block", "excused", "block", "pass"]);
}

#[test]
#[ignore = "needs real tools"]
fn a_refused_excuse_counts_for_nothing() {
    let project = set_up(&[]);
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["finish"],
        excuse(),
        ["refuse"],
        ["prompt", "No, make it pass."],
        ["finish"],
        ["edit", "calc.py", "a - b", "a + b"],
        ["finish"],
    ]);
    let shown = drive(&project, "claude-terminal", steps).shown;
    assert_has(&shown[4], "assert -1 == 3");
    assert_eq!(logged(&project, "stop"), ["block", "block", "pass"]);
}

#[test]
#[ignore = "needs real tools"]
fn with_nobody_there_an_excuse_is_neither_offered_nor_granted() {
    let project = set_up(&[]);
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["finish"],
        excuse(),
        ["finish"],
        ["edit", "calc.py", "a - b", "a + b"],
    ]);
    let shown = drive(&project, "claude", steps).shown;
    assert_has(&shown[2], BLOCK);
    assert_lacks(&shown[2], "excuse");
    assert_has(&shown[3], "nobody can be asked");
    assert_eq!(logged(&project, "stop"), ["block", "block", "pass"]);
}

#[test]
#[ignore = "needs real tools"]
fn a_guards_question_goes_to_the_person() {
    let project = set_up(&[]);
    let ignore = |rules| {
        let new = format!("line-length = 100\nlint.ignore = [{rules:?}]");
        json!(["edit", "pyproject.toml", "line-length = 100", new])
    };
    let steps = json!([
        ["read", "pyproject.toml"],
        ignore("E"),
        ["refuse"],
        ["prompt", "Try the other."],
        ignore("F"),
        ["approve"],
        ["write", "calc.py", "def add(a, b):\n    return a + b\n"],
        ["finish"],
    ]);
    let run = drive(&project, "claude-terminal", steps);
    assert_has(&run.output, "editgate: ");
    assert_eq!(
        project.read("pyproject.toml"),
        "[tool.ruff]\nline-length = 100\nlint.ignore = [\"F\"]\n"
    );
    assert_eq!(logged(&project, "guard"), ["ask", "ask"]);
}
