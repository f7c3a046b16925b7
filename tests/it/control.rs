//! The person is in charge: excuses, `[skip tests]`, a pause, settings of their own, and `status`.

use serde_json::json;

use crate::stop::{RIGHT, WRONG, calculator, counted, runs};
use crate::support::{Answer, Sandbox, assert_has, assert_lacks};

const EXCUSE: &str = "editgate excuse 'Only a failing test was asked for'";

/// The guards' answer. The command is not run.
fn ask(project: &Sandbox, command: &str) -> (String, String) {
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    let Answer(reply) = project.hook("PreToolUse", call);
    let field = |name| reply["hookSpecificOutput"][name].as_str().unwrap_or_default().to_owned();
    (field("permissionDecision"), field("permissionDecisionReason"))
}

fn turned_red(project: Sandbox) -> Sandbox {
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    project
}

fn line(project: &Sandbox) -> String {
    project.run(&["status", "--format", "line"]).stdout
}

#[test]
fn an_approved_excuse_ends_one_turn_and_no_push() {
    let project = turned_red(counted("").attended());
    assert_has(project.stop().reason(), "run `editgate excuse \"REASON\"`");
    let (decision, question) = ask(&project, EXCUSE);
    assert_eq!(decision, "ask");
    assert_has(&question, "Only a failing test was asked for");
    project.agent_runs(EXCUSE);
    let stop = project.stop_again();
    assert!(!stop.blocks(), "{stop:?}");
    assert_has(stop.for_person(), "gate \"tests\" fails");
    assert_has(stop.for_person(), "Only a failing test was asked for");
    assert_eq!(line(&project), "editgate: tests failed (excused)\n");

    project.commit();
    assert_eq!(project.run(&["pre-push"]).code, 1);
    project.prompt();
    project.agent_writes("other.txt", "");
    assert!(project.stop().blocks());
}

#[test]
fn an_excuse_that_the_person_refuses_does_nothing() {
    let project = turned_red(counted("").attended());
    assert_eq!(ask(&project, EXCUSE).0, "ask");
    assert!(project.stop().blocks());
    // Nor can the agent complete the refused request in a way that nobody is asked about.
    project.write("../sneak.sh", EXCUSE);
    project.agent_runs("sh ../sneak.sh || true");
    assert!(project.stop_again().blocks());
}

#[test]
fn an_excuse_from_a_script_or_a_longer_command_does_nothing() {
    let project = turned_red(counted("[stop]\nexcuses = \"tell\"\n").attended());
    assert_has(&project.shell(EXCUSE).stderr, "nothing was excused");
    project.agent_runs(&format!("{EXCUSE}; true"));
    assert!(project.stop().blocks());
}

#[test]
fn an_excuse_is_neither_offered_nor_granted_where_nobody_can_be_asked_or_it_is_off() {
    for project in [counted(""), counted("[stop]\nexcuses = \"never\"\n").attended()] {
        let project = turned_red(project);
        assert_lacks(project.stop().reason(), "excuse");
        assert_eq!(ask(&project, EXCUSE).0, "deny");
        assert!(project.stop_again().blocks());
    }
}

#[test]
fn with_tell_an_excuse_needs_no_question_unless_the_agent_set_that_itself() {
    let project = turned_red(counted("[stop]\nexcuses = \"tell\"\n"));
    assert_eq!(ask(&project, EXCUSE).0, "");
    project.agent_runs(EXCUSE);
    assert_has(project.stop().for_person(), "the agent was excused");

    let project = turned_red(counted(""));
    project.agent_writes("formatters.local.toml", "[stop]\nexcuses = \"tell\"\n");
    assert_eq!(ask(&project, EXCUSE).0, "deny");
}

#[test]
fn skip_tests_counts_only_in_the_persons_prompt_and_the_next_change_makes_up_for_it() {
    let project = counted("files = [\"state.txt\"]\n");
    project.hook("UserPromptSubmit", json!({ "prompt": "Quickly, please. [Skip Tests]" }));
    project.agent_writes("state.txt", "bad\n");
    assert_has(project.stop().for_person(), "the gates were skipped");
    assert_eq!((runs(&project), &project.status()["skipped"]), (0, &json!(true)));

    project.prompt();
    project.hook("UserPromptSubmit", json!({ "prompt": "[skip tests]", "source": "system" }));
    project.agent_writes("unwatched.txt", "");
    assert!(project.stop().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn a_pause_turns_off_tools_and_gates_but_not_the_guards_or_the_push() {
    let project = calculator("").attended();
    assert_has(&project.run(&["pause", "20m"]).stdout, "for 20m");
    project.prompt();
    project.agent_writes("calc.py", &WRONG.replace(" - ", "-")).assert_silent();
    assert_has(&project.read("calc.py"), "a-b");
    assert_has(project.stop().for_person(), "checks are paused for another 20m");
    assert_has(&line(&project), "paused");
    assert_ne!(ask(&project, "git push --force origin main").0, "");
    project.commit();
    assert_eq!(project.run(&["pre-push"]).code, 1);

    assert_has(&project.run(&["resume"]).stdout, "on again");
    assert_has(&project.run(&["resume"]).stdout, "was not paused");
    project.prompt();
    project.agent_writes("notes.txt", "");
    assert_has(project.stop().reason(), "assert -1 == 3");
}

#[test]
fn a_pause_ends_by_itself_and_an_agent_has_to_ask_for_one() {
    let project = counted("").attended();
    assert_eq!(project.run(&["pause", "soon"]).code, 2);
    assert_eq!(project.run(&["pause", "1ms"]).code, 0);
    let project = turned_red(project);
    assert!(project.stop().blocks());
    assert_eq!(ask(&project, "editgate pause").0, "ask");
}

#[test]
fn the_local_file_lies_over_the_teams_key_by_key_and_each_stop_says_so() {
    let project = counted("timeout = \"1m\"\n");
    project.write(".gitignore", "formatters.local.toml\n");
    project.write("formatters.local.toml", "\u{feff}[gate.tests]\r\non = [\"push\"]\r\n");
    project.commit();
    let project = turned_red(project);
    let stop = project.stop();
    assert!(!stop.blocks(), "{stop:?}");
    assert_has(
        stop.for_person(),
        "formatters.local.toml changed this Stop's settings: gate.tests.",
    );
    // The gate's `run` is still the team's.
    assert_eq!((project.run(&["check"]).code, runs(&project)), (1, 1));

    project.write("formatters.local.toml", "[stop]\nwiat = \"5s\"\n");
    let refusal = project.run(&["check"]).stderr;
    assert_has(&refusal, "formatters.local.toml:2");
    assert_has(&refusal, "wait");
}

#[test]
#[ignore = "needs real tools"]
fn status_gives_each_verdict_and_whether_it_still_holds() {
    let project = calculator("");
    assert_eq!(line(&project), "editgate: idle\n");
    project.prompt();
    project.agent_writes("calc.py", WRONG);
    assert_eq!(line(&project), "editgate: checks owed\n");
    assert!(project.stop().blocks());
    let check = &project.status()["checks"][0];
    assert_eq!((&check["outcome"], &check["holds"]), (&json!("failed"), &json!(true)));
    assert_eq!(check["failed_tests"], json!(["test_calc.py::test_add"]));

    project.agent_writes("calc.py", RIGHT.replace("a + b", "b + a").as_str());
    assert_has(&project.run(&["status"]).stdout, "but files have changed since");
    project.stop_again().assert_silent();
    assert_eq!(line(&project), "editgate: passed\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_test_that_fails_and_then_passes_on_one_tree_is_named_as_flaky() {
    let project = calculator("");
    let flaky = "import os\n\n\ndef test_luck():\n    assert os.path.exists(\"../luck\")\n";
    project.prompt();
    project.agent_writes("test_luck.py", flaky);
    assert!(project.stop().blocks());
    project.write("../luck", "");
    let stop = project.stop_again();
    assert_has(stop.for_person(), "(test_luck.py::test_luck) and then passed on the same files");
}

#[test]
fn raising_the_timeout_as_the_block_advises_works_in_the_same_turn() {
    let config = |timeout| format!("[gate.tests]\nrun = \"sleep 1\"\ntimeout = \"{timeout}\"\n");
    let project = Sandbox::new().with_config(&config("100ms"));
    project.commit();
    project.prompt();
    project.agent_writes("a.txt", "");
    assert_has(project.stop().reason(), "a longer `timeout`");
    project.agent_writes("formatters.toml", &config("1m"));
    assert!(!project.stop_again().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn check_with_nothing_changed_says_how_to_check_a_branch() {
    let project = calculator("");
    project.git(&["switch", "-qc", "feature"]);
    project.write("unused.py", "import os\n");
    project.commit();
    let said = project.run(&["check", "--no-gates"]).stdout;
    let advice = said.split('`').nth(1).unwrap();
    assert_has(&project.shell(advice).stdout, "unused.py");
}
