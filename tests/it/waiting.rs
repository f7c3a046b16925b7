//! Checks that run apart from any hook: `[stop] wait`, early gates, and checkers after an edit.

use serde_json::json;

use crate::stop::{TEST, WRONG, calculator, runs};
use crate::support::{
    Answer, EDITGATE, Ran, Sandbox, assert_has, assert_lacks, eventually, finish,
};

/// A gate that counts its runs, goes on until the test writes `../go`, and fails on a bad state.
fn held(more_config: &str) -> Sandbox {
    let run = "echo $$ >../pid; echo >>../runs; echo warming up; \
        until test -e ../go; do sleep 0.05; done; ! grep bad state.txt";
    let config = format!("[gate.tests]\nrun = \"{run}\"\n{more_config}");
    let project = Sandbox::new().attended().with_config(&config);
    project.write("state.txt", "good\n");
    project.commit();
    project.prompt();
    project
}

const WAIT: &str = "[stop]\nwait = \"1s\"\n";

fn waker(project: &Sandbox) -> Ran {
    let event = project.event("Stop", json!({ "stop_hook_active": false })).to_string();
    let mut command = project.command(EDITGATE);
    finish(
        command.args(["hook", "--wake"]).env("CLAUDE_PROJECT_DIR", &project.root),
        event.as_bytes(),
    )
}

/// Starts both hooks of a Stop as the client does. `meanwhile` runs once the turn has ended.
fn stop_and_wake(project: &Sandbox, meanwhile: impl FnOnce(&Answer)) -> Ran {
    /// Ends the gate if an assertion fails, so that the test fails rather than hangs.
    struct Release<'a>(&'a Sandbox);
    impl Drop for Release<'_> {
        fn drop(&mut self) {
            self.0.write("../go", "");
        }
    }
    std::thread::scope(|scope| {
        let waking = scope.spawn(|| {
            let woken = waker(project);
            project.write("../waker-ended", "");
            woken
        });
        let release = Release(project);
        meanwhile(&project.stop());
        drop(release);
        waking.join().unwrap()
    })
}

/// Ends the turn while its checks run. The hook that would wake the agent ends with the next prompt.
pub fn release(project: &Sandbox) {
    let event = project.event("Stop", json!({ "stop_hook_active": false })).to_string();
    let mut command = project.command(EDITGATE);
    command.args(["hook", "--wake"]).env("CLAUDE_PROJECT_DIR", &project.root);
    std::thread::spawn(move || finish(&mut command, event.as_bytes()));
    assert_has(project.stop().for_person(), "still running");
}

#[track_caller]
fn await_runs(project: &Sandbox, count: usize) {
    assert!(eventually(|| runs(project) == count), "{} runs", runs(project));
}

fn await_idle(project: &Sandbox) {
    assert!(eventually(|| project.status()["running"] == json!([])));
}

#[test]
fn a_gate_in_the_background_sees_the_variables_that_it_would_in_the_hook() {
    let gate = "[gate.tests]\nrun = \"env >>../seen\"\n";
    let seen = |more_config: &str| {
        let config = format!("{gate}{more_config}");
        let project = Sandbox::new().attended().with_env("FORCE_COLOR", "1").with_config(&config);
        project.commit();
        project.prompt();
        project.agent_writes("state.txt", "good\n");
        stop_and_wake(&project, |_| {});
        let seen = project.read("../seen");
        let names = seen.lines().filter_map(|line| Some(line.split_once('=')?.0.to_owned()));
        std::collections::BTreeSet::from_iter(names)
    };
    let in_hook = seen("");
    assert!(in_hook.contains("FORCE_COLOR"), "{in_hook:?}");
    assert_eq!(seen(WAIT), in_hook);
}

#[test]
fn the_turn_ends_while_the_gate_runs_and_a_late_failure_wakes_the_agent() {
    let project = held(WAIT);
    project.agent_writes("state.txt", "bad\n");
    let woken = stop_and_wake(&project, |stop| {
        assert!(!stop.blocks(), "{stop:?}");
        assert_has(stop.for_person(), "still running: gate \"tests\"");
        assert!(eventually(|| project.run(&["status"]).stdout.contains("  | warming up")));
        assert_eq!(project.status()["running"][0]["background"], true);
    });
    assert_eq!((woken.code, runs(&project)), (2, 1), "{woken:?}");
    assert_has(&woken.stderr, "not finished, because gate \"tests\" fails");
}

#[test]
fn a_copy_of_an_order_that_a_killed_write_left_keeps_no_later_failure_from_the_agent() {
    let project = held(WAIT);
    project.agent_writes("state.txt", "bad\n");
    stop_and_wake(&project, |_| {
        await_runs(&project, 1);
        let orders = project.state.join("v1/runs");
        let order = orders.read_dir().unwrap().next().unwrap().unwrap();
        std::fs::copy(order.path(), orders.join(".tmpA1b2C3")).unwrap();
        project.run(&["worker", "stop"]);
    });
    std::fs::remove_file(project.path("../go")).unwrap();
    project.prompt();
    project.agent_writes("state.txt", "bad again\n");
    let woken = stop_and_wake(&project, |stop| assert_has(stop.for_person(), "still running"));
    assert_has(&woken.stderr, "not finished, because gate \"tests\" fails");
}

#[test]
fn a_run_from_before_the_prompt_does_not_answer_for_a_gate_without_a_cache() {
    let run = "grep up ../service; code=$?; echo >>../runs; \
        until test -e ../go; do sleep 0.05; done; exit $code";
    for (before, after) in [("down", "up"), ("up", "down")] {
        let config = format!("[gate.tests]\nrun = \"{run}\"\ncache = false\n{WAIT}");
        let project = Sandbox::new().attended().with_config(&config);
        project.write("../service", before);
        project.commit();
        project.prompt();
        project.agent_writes("notes.txt", "new\n");
        stop_and_wake(&project, |_| {
            await_runs(&project, 1);
            project.write("../service", after);
            project.prompt();
            // The first Stop's waker must be gone, or this one might not wait.
            assert!(eventually(|| project.path("../waker-ended").exists()));
            std::thread::scope(|scope| {
                scope.spawn(|| project.shell("sleep 2; touch ../go"));
                assert_eq!(project.stop().blocks(), after == "down");
            });
        });
    }
}

#[test]
fn a_late_pass_wakes_nobody_and_leaves_nothing_owed() {
    let project = held(WAIT);
    project.agent_writes("state.txt", "fine\n");
    let woken = stop_and_wake(&project, |stop| assert_has(stop.for_person(), "still running"));
    assert_eq!((woken.code, woken.stderr.as_str()), (0, ""));
    assert_eq!(project.status()["owed"], false);
    project.prompt().assert_silent();
    project.commit();
    assert_eq!((project.run(&["pre-push"]).code, runs(&project)), (0, 1));
}

#[test]
fn a_verdict_that_never_came_is_owed_at_the_next_prompt_and_stop() {
    let project = held(WAIT);
    project.agent_writes("state.txt", "bad\n");
    let woken = stop_and_wake(&project, |_| {
        await_runs(&project, 1);
        project.run(&["worker", "stop"]);
        project.assert_ended("../pid");
    });
    assert_eq!(woken.code, 0);
    assert_has(project.prompt().for_person(), "have not passed yet");
    let stop = project.stop();
    assert_has(&format!("{stop:?}"), r#"gate \"tests\" fails"#);
}

#[test]
fn a_run_that_another_replaces_on_a_newer_tree_still_wakes_the_agent() {
    let project = held(&format!("isolated = true\n{WAIT}"));
    project.agent_writes("state.txt", "bad\n");
    let woken = std::thread::scope(|scope| {
        stop_and_wake(&project, |_| {
            await_runs(&project, 1);
            project.write("notes.txt", "The person's own.\n");
            scope.spawn(|| project.run(&["check"]));
            await_runs(&project, 2);
        })
    });
    assert_has(&woken.stderr, "not finished, because gate \"tests\" fails");
}

#[test]
fn lost_records_are_told_as_the_turn_ends_and_a_late_pass_still_settles_it() {
    let project = held(WAIT);
    project.agent_writes("state.txt", "fine\n");
    std::fs::remove_dir_all(&project.state).unwrap();
    stop_and_wake(&project, |stop| assert_has(stop.for_person(), "records were deleted"));
    project.prompt().assert_silent();
    project.stop().assert_silent();
}

#[test]
fn a_verdict_that_never_came_is_owed_though_the_calls_are_no_longer_on_record() {
    let project = held(WAIT);
    project.agent_writes("state.txt", "bad\n");
    std::fs::remove_dir_all(&project.state).unwrap();
    stop_and_wake(&project, |_| drop(project.run(&["worker", "stop"])));
    project.prompt();
    assert_has(project.stop().reason(), r#"gate "tests" fails"#);
}

#[test]
fn stop_waits_for_everything_if_nobody_attends_or_nothing_can_wake_the_agent() {
    for attended in ["0", "1"] {
        let project = held(WAIT).with_env("CLAUDE_CODE_SESSION_ATTENDED", attended);
        project.agent_writes("state.txt", "bad\n");
        std::thread::scope(|scope| {
            scope.spawn(|| project.shell("sleep 3; touch ../go"));
            scope.spawn(|| (attended == "0").then(|| waker(&project)));
            assert!(project.stop().blocks());
        });
    }
}

#[test]
fn a_gate_starts_early_only_if_asked_and_stop_joins_it() {
    let project = held("early = true\n");
    project.agent_writes("state.txt", "fine\n").assert_silent();
    await_runs(&project, 1);
    std::thread::scope(|scope| {
        scope.spawn(|| project.shell("sleep 1; touch ../go"));
        project.stop().assert_silent();
    });
    assert_eq!(runs(&project), 1);

    let project = held("");
    project.agent_writes("state.txt", "fine\n");
    assert!(!project.state.join("v1/runs").exists());
}

#[test]
#[ignore = "needs real tools"]
fn an_early_run_gives_way_to_the_agents_command_and_to_a_newer_edit() {
    let project = held("early = true\n");
    project.agent_writes("state.txt", "fine\n");
    await_runs(&project, 1);
    project.write("../own-tests.sh", "! ps -o stat= -p $(cat ../pid) | grep -qv Z");
    project.agent_runs("sh ../own-tests.sh");
    await_runs(&project, 2);
    project.write("../second", project.read("../pid"));
    project.agent_writes("state.txt", "bad\n");
    project.assert_ended("../second");
    project.write("../go", "");
    assert!(project.stop().blocks());
    await_idle(&project);
}

#[test]
fn following_the_status_prints_the_output_and_ends_with_the_run() {
    let project = held("early = true\n");
    project.agent_writes("state.txt", "bad\n");
    await_runs(&project, 1);
    let ran = project
        .shell("editgate status --follow | { read -r first; echo \"$first\"; touch ../go; cat; }");
    assert_has(&ran.stdout, "tests is running in the background");
}

#[test]
#[ignore = "needs real tools"]
fn a_type_error_in_an_edited_file_arrives_once_with_a_later_event_and_a_callers_at_stop() {
    let config = "[lang.python]\nfix = []\ncheck = [\"mypy\"]\n";
    let project =
        Sandbox::new().with_python().with_config(config).with_env("EDITGATE_EDIT_WAIT", "2s");
    project.write("mypy.ini", "[mypy]\nfiles = .\n");
    project.write("prices.py", "def price(cents: int) -> int:\n    return cents\n");
    project.write("shop.py", "from prices import price\n\nprice(1)\n");
    project.commit();
    project.prompt();
    let edit =
        project.agent_writes("prices.py", "def price(cents: str) -> int:\n    return cents\n");
    assert_lacks(edit.for_agent(), "Incompatible");
    let next_event = || project.hook("PostToolBatch", json!({})).for_agent().to_owned();
    let mut heard = String::new();
    assert!(eventually(|| {
        heard = next_event();
        !heard.is_empty()
    }));
    assert_has(&heard, "Incompatible return value");
    assert_lacks(&heard, "shop.py");
    await_idle(&project);
    assert_eq!(next_event(), "");
    assert_has(project.stop().reason(), "shop.py:3");
}

/// A passing test, which comes first in the suite, counts how often the whole suite runs.
fn with_counting_test(slow: &str) -> Sandbox {
    let project = calculator("").with_env("EDITGATE_SLOW", slow);
    let counter = project.outside.join("runs");
    let test = format!("def test_other():\n    open({counter:?}, 'a').write('.')\n");
    project.write("test_another.py", test);
    project
}

#[test]
#[ignore = "needs real tools"]
fn a_slow_suite_is_not_run_twice_to_learn_that_many_failures_are_new() {
    let project = with_counting_test("1ms");
    for number in 0..60 {
        project.write(&format!("test_one_of_the_many_ways_to_add_{number}.py"), TEST);
    }
    project.commit();
    project.prompt();
    project.agent_writes("calc.py", WRONG);
    assert_has(project.stop().reason(), "Rerun some of them");
    assert_eq!(runs(&project), 1);
}

#[test]
#[ignore = "needs real tools"]
fn the_agents_own_run_before_any_edit_shows_that_a_suite_is_slow() {
    let project = with_counting_test("10s");
    let programs = project.path(".venv/bin");
    let project = project.with_path(&programs);
    project.commit();
    project.prompt();
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "pytest -q" } });
    let mut ended = call.clone();
    ended["duration_ms"] = json!(600_000);
    ended["tool_response"] = json!({});
    project.hook("PreToolUse", call);
    project.hook("PostToolUse", ended);
    project.agent_writes("calc.py", WRONG);
    assert_has(project.stop().reason(), "test_calc.py");
    assert_eq!(runs(&project), 0);
}

#[test]
fn what_only_the_person_must_hear_is_told_and_stays_owed_when_the_checks_end_after_the_turn() {
    let checker = "[lang.python]\nfix = []\ncheck = [\"own\"]\n[tool.own]\n\
                   command = \"sh -c 'echo a.py:1:1: wrong; exit 1' {file}\"\n";
    let project = held(&format!("{WAIT}{checker}")).with_env("DISPLAY", "simulated");
    for notifier in ["../bin/notify-send", "../bin/osascript"] {
        project.script(notifier, r#"echo "$@" >>~/notice"#);
    }
    let notifiers = project.outside.join("bin");
    let project = project.with_path(&notifiers);
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "./generate" } });
    project.hook("PreToolUse", call.clone());
    project.write("a.py", "a = 1\n");
    project.hook("PostToolUse", call);
    project.write("../go", "");
    assert_has(project.stop().reason(), "a.py:1:1");
    std::fs::remove_file(project.outside.join("go")).unwrap();
    project.agent_writes("state.txt", "new\n");
    assert_eq!(stop_and_wake(&project, |stop| assert!(!stop.blocks())).code, 0);
    if cfg!(unix) {
        assert_has(&project.read("../home/notice"), "a.py:1:1");
    }
    assert_has(project.stop().for_person(), "may not be the agent's work");
}
