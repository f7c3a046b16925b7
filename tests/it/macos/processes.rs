//! What has to hold with `/proc` and without. These run once more under `enter.sh`.

use std::process::Stdio;

use crate::bad_input::with_tool;
use crate::support::{EDITGATE, Sandbox, eventually, is_running, link};

#[test]
#[ignore = "needs real tools"]
fn when_editgate_is_ended_so_is_a_server_in_a_session_of_its_own_but_no_build_daemon() {
    let project = Sandbox::new().with_config("[gate.tests]\nrun = 'sh start'\n");
    project.write("apart", "echo $$ >../new.$1; mv ../new.$1 ../$1; sleep 600 & wait\n");
    project.write("start", "setsid sh apart server & setsid sh apart GradleDaemon & wait\n");
    let mut check = project.command(EDITGATE);
    let mut check = check.args(["check", "--all"]).stdout(Stdio::null()).spawn().unwrap();
    let names = ["../server", "../GradleDaemon"];
    assert!(eventually(|| names.iter().all(|name| project.path(name).exists())));
    project.shell(&format!("kill {}", check.id()));
    check.wait().unwrap();

    let daemon = project.read("../GradleDaemon");
    let was_spared = is_running(daemon.trim());
    project.shell(&format!("kill -s KILL -- -{daemon}"));
    project.assert_ended("../server");
    assert!(was_spared);
}

#[test]
#[ignore = "needs real tools"]
fn when_editgate_is_killed_the_watchdog_gives_a_gate_its_teardown() {
    let gate = "trap 'echo tidying; touch ../tidy; exit' INT; echo $$ >../a; mv ../a ../id\n\
                while :; do sleep 1; done";
    let project = Sandbox::new().with_config(&format!("[gate.tests]\nrun = {gate:?}\n"));
    let mut check = project.command(EDITGATE);
    let mut check = check.args(["check", "--all"]).stdout(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| project.path("../id").exists()));
    check.kill().unwrap();
    check.wait().unwrap();
    project.assert_ended("../id");
    assert!(project.path("../tidy").exists());
}

/// On a Mac, `/tmp` and `/var` are links into `/private`.
#[test]
fn the_project_home_and_state_may_all_be_named_through_a_link() {
    let mut project = with_tool("tr a-z A-Z");
    let gate = "[gate.tests]\nrun = '! grep BAD a.txt'\n";
    project.write("formatters.toml", project.read("formatters.toml") + gate);
    project.commit();
    let linked = project.outside.join("var");
    link(&project.outside, &linked);
    (project.root, project.cwd) = (linked.join("project"), linked.join("project"));
    let project = project
        .with_env("HOME", linked.join("home"))
        .with_env("TMPDIR", linked.join("home"))
        .with_env("EDITGATE_STATE_DIR", linked.join("state"));

    project.prompt();
    project.agent_writes("a.txt", "bad\n");
    assert!(project.stop().blocks());
    project.agent_runs("echo good >a.txt");
    assert!(!project.stop_again().blocks());
    assert_eq!(project.read("a.txt"), "GOOD\n");

    project.git(&["init", "-q", "--bare", "../remote"]);
    project.git(&["remote", "add", "origin", "../remote"]);
    project.write("a.txt", "BAD\n");
    project.commit();
    project.write("a.txt", "GOOD\n");
    assert_eq!(project.run(&["pre-push"]).code, 1);
}
