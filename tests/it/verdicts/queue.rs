//! The checks of all conversations share the machine through one queue.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{assert_passes, lines_in, project};
use crate::support::{Answer, EDITGATE, Sandbox, assert_has, assert_lacks, eventually};

/// Notes its work tree in `../runs`, goes on until `../go` exists, and fails on a bad state.
const HELD: &str = "basename $PWD >>~/../runs; \
    until test -e ~/../go || ! test -d ~; do sleep 0.05; done; ! grep bad state.txt";

fn held(more_config: &str) -> Sandbox {
    project(&format!("[gate.tests]\nrun = {HELD:?}\n{more_config}"), &[])
}

/// Adds a work tree, in which a conversation of the same name makes one edit.
fn edit_in(project: &mut Sandbox, name: &str, state: &str) {
    project.git(&["worktree", "add", "-q", "--detach", &format!("../{name}")]);
    (project.session, project.cwd) = (name.into(), project.outside.join(name));
    project.prompt();
    project.agent_writes(&format!("../{name}/state.txt"), state);
}

fn start_stop(project: &Sandbox, args: &[&str]) -> Child {
    let mut command = project.command(EDITGATE);
    command.arg("hook").args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut hook = command.spawn().unwrap();
    serde_json::to_writer(hook.stdin.take().unwrap(), &project.event("Stop", json!({}))).unwrap();
    hook
}

/// Returns once `status` lists the gate as `running` or `queued`.
#[track_caller]
fn stop_in(project: &mut Sandbox, name: &str, state: &str, list: &str) -> (Child, Value) {
    edit_in(project, name, state);
    let hook = start_stop(project, &[]);
    assert!(eventually(|| project.status()[list] != json!([])), "{}", project.status());
    assert!(eventually(|| lines_in(project, "runs") > 0));
    (hook, project.status())
}

fn answer(hook: Child) -> Answer {
    Answer::parse(&String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap())
}

#[test]
fn the_limit_holds_over_conversations_and_a_killed_one_frees_its_place() {
    let mut project = held("isolated = true\n").with_env("EDITGATE_JOBS", "1");
    let (mut first, _) = stop_in(&mut project, "one", "1", "running");
    let (second, status) = stop_in(&mut project, "two", "2", "queued");
    assert_eq!(status["running"], json!([]));
    assert_has(&project.run(&["status"]).stdout, "tests is queued behind other checks");
    assert_eq!(project.read("../runs"), "one\n");
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(eventually(|| lines_in(&project, "runs") == 2));
    project.write("../go", "");
    answer(second).assert_silent();
}

#[test]
fn time_in_the_queue_is_not_stops_and_isolation_is_suggested_once() {
    let mut project = held("");
    let (first, _) = stop_in(&mut project, "one", "1", "running");
    project
        .write("formatters.toml", project.read("formatters.toml") + "[stop]\ntimeout = \"6s\"\n");
    project.commit();
    let waiting = ["two", "three"].map(|name| stop_in(&mut project, name, name, "queued"));
    assert_has(waiting[0].1["queued"][0]["waits_for"].as_str().unwrap(), "one");
    std::thread::sleep(std::time::Duration::from_secs(7));
    project.write("../go", "");
    let answers = [first].into_iter().chain(waiting.map(|it| it.0)).map(answer);
    let told = answers.inspect(|it| assert!(!it.blocks(), "{it:?}"));
    assert_eq!(told.filter(|it| it.for_person().contains("isolated = true")).count(), 1);
    assert_eq!(project.read("../runs"), "one\ntwo\nthree\n");
}

#[test]
fn a_gate_that_the_client_cannot_wait_for_does_not_fail_and_stays_owed() {
    let mut project = held("");
    let (first, _) = stop_in(&mut project, "one", "1", "running");
    edit_in(&mut project, "two", "bad");
    let late = answer(start_stop(&project, &["--deadline", "6"]));
    project.write("../go", "");
    assert!(!late.blocks(), "{late:?}");
    assert_has(late.for_person(), "not checked: gate \"tests\"");
    assert_passes(&answer(first));
    project.prompt();
    assert_has(project.stop().reason(), "gate \"tests\" fails");
}

#[test]
fn identical_trees_share_a_pass_but_no_failure_and_no_run_without_a_cache() {
    for (state, more, runs) in [("good", "", 1), ("bad", "", 2), ("good", "cache = false\n", 2)] {
        let mut project = held(more);
        let first = stop_in(&mut project, "one", state, "running").0;
        let second = stop_in(&mut project, "two", state, "queued").0;
        project.write("../go", "");
        assert_eq!([first, second].map(|it| answer(it).blocks()), [state == "bad"; 2]);
        assert_eq!(lines_in(&project, "runs"), runs, "{state} {more}");
    }
}

#[test]
fn a_pass_is_shared_while_the_first_trees_other_gates_still_run() {
    let quick = "[gate.quick]\nrun = \"echo >>~/../quick\"\n";
    let mut project = held(&format!("cache = false\nisolated = true\n{quick}"));
    let first = stop_in(&mut project, "one", "same", "running").0;
    let second = stop_in(&mut project, "two", "same", "running").0;
    assert!(eventually(|| lines_in(&project, "runs") == 2));
    project.write("../go", "");
    [first, second].into_iter().for_each(|it| answer(it).assert_silent());
    assert_eq!(lines_in(&project, "quick"), 1);
}

#[test]
fn a_tree_that_changes_while_it_waits_does_not_take_the_shared_pass() {
    let mut project = held("");
    let first = stop_in(&mut project, "one", "good", "running").0;
    let second = stop_in(&mut project, "two", "good", "queued").0;
    project.write("../two/state.txt", "bad");
    project.write("../go", "");
    assert_eq!([first, second].map(|it| answer(it).blocks()), [false, true]);
}

#[test]
fn a_stop_takes_the_place_of_another_conversations_early_run() {
    let run = format!("grep quick state.txt || {{ {HELD}; }}");
    let config = format!("[gate.tests]\nrun = {run:?}\nearly = true\n");
    let mut project = project(&config, &[]).with_env("EDITGATE_JOBS", "1");
    edit_in(&mut project, "one", "1");
    assert!(eventually(|| lines_in(&project, "runs") == 1));
    edit_in(&mut project, "two", "quick");
    answer(start_stop(&project, &["--deadline", "90"])).assert_silent();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs real tools")]
fn a_gate_may_call_editgate() {
    let config = "[gate.tests]\nrun = \"cd ../inner && editgate check --all\"\n";
    let outer = project(config, &[]).with_env("EDITGATE_JOBS", "1");
    outer.write("../inner/formatters.toml", "[gate.inner]\nrun = \"echo >>../runs\"\n");
    outer.git(&["-C", "../inner", "init", "-q"]);
    assert_eq!((outer.run(&["check", "--all"]).code, lines_in(&outer, "runs")), (0, 1));

    outer.write("formatters.toml", "[gate.tests]\nrun = \"editgate check --all\"\n");
    let said = outer.run(&["check", "--all"]).stdout;
    assert_has(&said, "would wait for itself");
    assert_lacks(&said, "timed out");
}
