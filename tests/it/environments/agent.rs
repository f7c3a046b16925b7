//! The variables that Claude Code gives the agent's commands.

use serde_json::json;

use super::{FORMAT, formats, put_ruff_in, with_programs};
use crate::agents::real::{drive, logged};
use crate::support::{Sandbox, assert_has};

const GATE: &str = "[gate.t]\nrun = 'test \"$DB_URL\" = second'\ncache = false\n";

fn start_session(project: Sandbox, file: &str) -> Sandbox {
    let file = project.outside.join(file);
    let mut project = project.with_env("CLAUDE_ENV_FILE", file);
    project.hook("SessionStart", json!({ "source": "startup" }));
    project.env.remove(std::ffi::OsStr::new("CLAUDE_ENV_FILE"));
    project
}

#[test]
#[ignore = "needs real tools"]
fn in_claude_code_a_gate_has_what_another_hook_has_set() {
    let project = Sandbox::new().with_config(GATE);
    let hook = |value: &str| {
        let command = format!("echo 'export DB_URL={value}' >>\"$CLAUDE_ENV_FILE\"");
        json!({ "hooks": [{ "type": "command", "command": command }] })
    };
    let settings = json!({ "hooks": { "SessionStart": [hook("first"), hook("second")] } });
    project.write(".claude/settings.json", settings.to_string());
    assert_eq!(project.run(&["init", "--yes"]).code, 0);
    project.commit();
    drive(&project, "claude", json!([["shell", "printenv DB_URL >seen.txt"], ["finish"]]));
    assert_eq!(project.read("seen.txt"), "second\n");
    assert_eq!(logged(&project, "gate"), ["passed"]);
}

#[test]
#[ignore = "needs real tools"]
fn the_scripts_are_for_their_own_session_and_are_read_again_when_they_change() {
    let project = with_programs(&[]).with_config(&format!("{FORMAT}{GATE}"));
    project.commit();
    let project = start_session(project.with_env("CLAUDE_CODE_SESSION_ID", "one"), "env/a.sh");
    put_ruff_in(&project.outside.join("tools"));
    let script = "echo noise\r\nexport DB_URL=first PATH=\"$HOME/../tools/bin:$PATH\"\r\n";
    project.write("../env/a.sh", script);
    project.prompt();
    formats(&project, "a.py");
    assert!(project.stop().blocks());
    project.write("../env/cwdchanged-hook-0.sh", "export DB_URL=second\n");
    project.prompt();
    formats(&project, "b.py");
    assert!(!project.stop().blocks());

    assert_eq!(project.run(&["check", "--all"]).code, 1);
    let other = project.with_env("CLAUDE_CODE_SESSION_ID", "two");
    assert_has(other.agent_writes("c.py", "x = 1\n").for_person(), "is not installed");
}

#[test]
fn a_script_that_ends_its_shell_is_reported() {
    let project = Sandbox::new().with_config("[gate.t]\nrun = 'true'\n");
    project.write("../env.sh", "echo no such database >&2; exit 3\n");
    let project = start_session(project, "env.sh");
    project.prompt();
    project.agent_writes("a.txt", "a\n");
    assert_has(project.stop().for_person(), "CLAUDE_ENV_FILE: no such database");
}
