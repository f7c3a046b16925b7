//! What the agent is told when a conversation starts, and how the person is called back.

#[cfg(target_os = "linux")]
mod notify;

use serde_json::json;

use crate::stop::{RIGHT, WRONG, calculator};
use crate::support::{Answer, Sandbox, assert_has, assert_lacks};

fn start(project: &Sandbox) -> Answer {
    project.hook("SessionStart", json!({ "source": "startup" }))
}

#[test]
#[ignore = "needs real tools"]
fn the_agent_hears_the_branch_commits_changes_tools_and_gates() {
    let project = calculator("[gate.slow]\nrun = \"./soak\"\non = [\"push\"]\n");
    project.write("web/formatters.toml", "[gate.web]\nrun = \"npm test\"\n");
    project.commit();
    for number in 1..=5 {
        project.git(&["commit", "-q", "--allow-empty", "-m", &format!("Step {number}")]);
    }
    project.git(&["switch", "-qc", "feature"]);
    project.write("calc.py", WRONG);
    project.write("notes é.txt", "");
    let commits = project.git(&["log", "-5", "--format=  %h %s"]);
    let answer = start(&project);
    assert_eq!(
        answer.for_agent(),
        format!(
            "Branch: feature
Last commits:
{commits}
Uncommitted: M calc.py, ?? notes é.txt
editgate runs these on the files you edit, so you need not:
  .py: ruff-check, ruff-format
When you finish, editgate runs these gates, and tells you if one fails:
  tests: pytest -q
  web (in web): npm test
Gates for `git push` only:
  slow: ./soak
To run the gates sooner, use `editgate check`. Its report is short, and its passes count when you finish."
        )
    );
    assert_eq!(answer.for_person(), "");
}

#[test]
#[ignore = "needs real tools"]
fn a_gate_left_red_is_named_until_it_passes() {
    let mut project = calculator("");
    project.agent_writes("calc.py", WRONG);
    assert!(project.stop().blocks());
    project.session = "next".into();
    assert_has(
        start(&project).for_agent(),
        "Gate tests failed when it last ran: test_calc.py::test_add",
    );
    project.write("calc.py", RIGHT);
    assert_eq!(project.run(&["check"]).code, 0);
    assert_lacks(start(&project).for_agent(), "failed");
}

#[test]
fn a_tool_that_is_not_installed_is_not_promised() {
    let config = "lang.python.fix = [\"house\"]\ntool.house.command = \"no-such-program {file}\"\n";
    let project = Sandbox::new().with_config(config);
    project.write("a.py", "\n");
    assert_lacks(start(&project).for_agent(), "house");
}

#[test]
fn a_new_repository_a_detached_head_and_a_plain_folder_get_what_there_is() {
    let project = Sandbox::new();
    assert_eq!(start(&project).for_agent(), "Branch: main\nUncommitted: none");
    project.commit();
    project.git(&["switch", "-q", "--detach"]);
    assert_has(start(&project).for_agent(), "Branch: none (detached HEAD)\nLast commits:");

    start(&Sandbox::without_git()).assert_silent();
    let folder = Sandbox::without_git().with_config("gate.tests.run = \"make test\"\n");
    assert!(start(&folder).for_agent().starts_with("When you finish"));
}

#[test]
fn configured_commands_run_in_the_configurations_folder_and_failures_are_named() {
    let mut project = Sandbox::new()
        .with_config("context.commands = [\"cat TODO\", \"echo oops >&2; exit 3\"]\n");
    project.write("TODO", "Mend the parser\n");
    project.write("src/a.txt", "");
    project.cwd = project.path("src");
    let answer = start(&project);
    assert_has(answer.for_agent(), "\n$ cat TODO\nMend the parser\n$ echo oops >&2; exit 3 (");
    assert!(answer.for_agent().ends_with("3)\noops"), "{answer:?}");
}

#[test]
fn a_flood_is_cut_and_leaves_room_for_the_rest() {
    let project = Sandbox::new().with_config("context.commands = [\"seq 99999\", \"echo last\"]\n");
    (0..300).for_each(|number| project.write(&format!("{number}.txt"), ""));
    let answer = start(&project);
    assert!(answer.for_agent().len() <= 10_000);
    assert_has(answer.for_agent(), ", and 289 more\n");
    assert_has(answer.for_agent(), "\n[the rest is left out]\n$ echo last\nlast");
}

#[test]
fn two_floods_both_say_that_they_were_cut() {
    let project = Sandbox::new().with_config("context.commands = [\"seq 9999\", \"seq 9998\"]\n");
    assert_eq!(start(&project).for_agent().matches("[the rest is left out]").count(), 2);
}

#[test]
fn a_command_that_hangs_is_ended_and_the_rest_is_given() {
    let project = Sandbox::new().with_config("context.commands = [\"echo $$ >id; sleep 600\"]\n");
    let event = project.event("SessionStart", json!({})).to_string();
    let answer = project.hook_with(&["--deadline", "8"], event.as_bytes());
    assert_has(answer.for_agent(), "Branch: main");
    assert_has(answer.for_agent(), "sleep 600 (timed out");
    project.assert_ended("id");
}

#[test]
fn secrets_are_masked_and_escapes_stay_text() {
    let project = Sandbox::new().with_config("context.commands = [\"cat .env\"]\n");
    project.write(".env", "API_KEY=Zq81Zq81Zq81\n# \u{1b}[2J\n");
    project.git(&["commit", "-q", "--allow-empty", "-m", "Use Zq81Zq81Zq81 \u{1b}[31m"]);
    let answer = start(&project);
    assert_has(answer.for_agent(), "Use [masked] \\u{1b}[31m");
    assert_has(answer.for_agent(), "API_KEY=[masked]");
    assert_lacks(answer.for_agent(), "\u{1b}");
}

#[test]
fn it_can_be_turned_off_and_a_broken_configuration_is_named() {
    let off = "[context]\nenabled = false\ncommands = [\"touch ran\"]\n";
    let project = Sandbox::new().with_config(off);
    start(&project).assert_silent();
    assert!(!project.path("ran").exists());

    let answer = start(&project.with_config("[context\n"));
    assert_has(answer.for_person(), "formatters.toml:1");
    assert_eq!(answer.for_agent(), answer.for_person());
}
