//! A suite has side effects unless its gate says that it is isolated.

use serde_json::json;

use super::*;
use crate::support::EDITGATE;

/// Notes its start and its end, goes on until `../go` is there, and tears down slowly at Ctrl-C.
const SUITE: &str = "trap 'sleep 1; echo interrupted; echo teardown >>~/events; exit 130' INT\n\
    echo start >>~/events\nuntil test -e ~/go; do sleep 0.05; done\necho end >>~/events\n";

fn with_suite(project: Sandbox, more: &str) -> Sandbox {
    gated(project, "sh suite.sh", more, &[("suite.sh", SUITE)])
}

fn events(project: &Sandbox) -> String {
    let text = std::fs::read_to_string(project.home.join("events")).unwrap_or_default();
    text.trim().replace('\n', " ")
}

#[track_caller]
fn await_events(project: &Sandbox, expected: &str) {
    assert!(eventually(|| events(project) == expected), "{}", events(project));
}

fn go(project: &Sandbox) {
    project.write("../home/go", "");
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no signals")]
fn a_timeout_is_a_ctrl_c_with_time_for_teardown() {
    let project = with_suite(Sandbox::new(), "timeout = 1");
    assert_has(stop_after_a_note(&project).reason(), "timed out");
    assert_eq!(
        (&*events(&project), logged_runs(&project)),
        ("start teardown", vec!["timed-out".into()])
    );
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no signals")]
fn a_gate_tears_down_once_however_editgate_is_ended() {
    for signals in ["INT", "TERM", "KILL", "TERM KILL"] {
        let project = with_suite(Sandbox::new(), "");
        let mut check = project.command(EDITGATE).arg("check").spawn().unwrap();
        await_events(&project, "start");
        run(
            &project,
            &format!("for it in {signals}; do kill -s $it {}; sleep 0.2; done", check.id()),
        );
        check.wait().unwrap();
        await_events(&project, "start teardown");
        if !signals.contains("KILL") {
            assert_eq!(logged_runs(&project), ["interrupted"]);
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no signals")]
fn a_slow_gate_is_cancelled_only_if_it_is_isolated_and_otherwise_waits_to_be_needed() {
    for (key, expected, logged) in [("isolated = true", "start teardown", 2), ("", "", 1)] {
        // The other gate fails once this one has had its chance to start.
        let other = "[gate.other]\nrun = '! test -e bad || { for n in $(seq 10); do test -e ~/events || sleep 0.1; done; false; }'";
        let project =
            with_suite(Sandbox::new().with_env("EDITGATE_SLOW", "3s"), &format!("{key}\n{other}"));
        std::thread::scope(|scope| {
            scope.spawn(|| (await_events(&project, "start"), project.shell("sleep 3; touch ~/go")));
            stop_after_a_note(&project).assert_silent();
        });
        run(&project, "rm ~/go ~/events");
        project.agent_writes("bad", "");
        assert_has(project.stop().reason(), r#"gate "other" fails"#);
        assert_eq!((&*events(&project), logged_runs(&project).len()), (expected, logged), "{key}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no signals")]
fn a_run_in_the_background_goes_on_to_its_end_and_the_agents_own_run_waits_for_it() {
    for is_stopped_by_person in [false, true] {
        let project = with_suite(Sandbox::new().attended(), "[stop]\nwait = 1");
        project.agent_writes("notes.txt", "one\n");
        crate::waiting::release(&project);
        await_events(&project, "start");
        project.prompt();
        let before = |tool: &str, input| {
            project.hook("PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
        };
        before("Write", json!({ "file_path": project.path("notes.txt"), "content": "two\n" }));
        project.agent_writes("notes.txt", "two\n");
        before("Bash", json!({ "command": "touch other" })).assert_silent();
        let own_run = || before("Bash", json!({ "command": "sh suite.sh" }));
        assert_has(&own_run().0.to_string(), "is still running");
        assert_eq!(events(&project), "start");

        if is_stopped_by_person {
            assert_has(&project.run(&["worker", "stop"]).stdout, "1 background run");
            assert_eq!(events(&project), "start teardown");
        } else {
            go(&project);
            own_run().assert_silent();
            assert_eq!(events(&project), "start end");
        }
        assert_eq!(
            logged_runs(&project),
            [if is_stopped_by_person { "interrupted" } else { "passed" }]
        );
    }
}

#[test]
fn one_gate_takes_turns_across_work_trees_unless_it_is_isolated() {
    for (key, expected) in [("", "start end start end"), ("isolated = true", "start start end end")]
    {
        let project = with_suite(Sandbox::new(), &format!("cache = false\n{key}"));
        run(&project, "git worktree add -q ../other");
        std::thread::scope(|scope| {
            scope.spawn(|| run(&project, "editgate check"));
            scope.spawn(|| run(&project, "cd ../other && editgate check"));
            // Both have come as far as their runs.
            let waits = |dir| {
                let status = project.shell(&format!("cd {dir} && editgate status")).stdout;
                status.contains("is running") || status.contains("is queued")
            };
            let are_there = eventually(|| {
                waits(".")
                    && waits("../other")
                    && events(&project).len() >= expected.find(" end").unwrap()
            });
            go(&project);
            assert!(are_there);
        });
        assert_eq!(events(&project), expected);
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_code_before_the_turn_is_tested_only_if_the_settings_ask_for_it() {
    let test = "import os\n\ndef test_old():\n    open(os.path.expanduser('~/events'), 'a').write('run\\n')\n    assert False\n";
    for (more, is_tried) in
        [("", false), ("isolated = true", true), ("[stop]\nknown-failures = 'allow'", true)]
    {
        let project =
            gated(Sandbox::new().with_python(), "pytest -q", more, &[("test_a.py", test)]);
        let said = stop_after_a_note(&project).0.to_string();
        assert_eq!(said.contains("failed before this turn"), is_tried, "{more}: {said}");
        assert_eq!(events(&project), if is_tried { "run run" } else { "run" });
        assert_eq!(logged_runs(&project).len(), 1 + usize::from(is_tried));
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_test_that_needs_an_earlier_one_blocks_once_and_is_then_never_run_alone() {
    let files = [
        ("cart.py", "TOTAL = 5\n"),
        ("test_a.py", "import time, wsgiref.util\n\ndef test_a():\n    time.sleep(1)\n"),
        ("test_cart.py", "def test_cart():\n    import wsgiref\n    assert wsgiref.util\n"),
    ];
    let project = gated(
        Sandbox::new().with_python().with_env("EDITGATE_SLOW", "1s"),
        "pytest -q",
        "",
        &files,
    );
    stop_after_a_note(&project).assert_silent();
    let blocks = [1, 2, 3].map(|number| {
        project.prompt();
        project.agent_writes("cart.py", &format!("TOTAL = 5 # {number}\n"));
        project.stop().blocks()
    });
    assert_eq!(blocks, [true, false, false]);
    assert_eq!(logged_runs(&project), ["passed", "failed", "failed", "passed", "passed"]);
}
