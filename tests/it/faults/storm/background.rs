//! Kills the processes of a Stop that does not wait for its gate, and of a gate that starts early.

use std::fs;
use std::io::Write;
use std::process::{Child, Output, Stdio};
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::{Counts, processes_in};
use crate::support::{Answer, EDITGATE, Sandbox, eventually};

const LANES: usize = 4;
/// It runs for as long as the trial wants, and has a child of its own.
const GATE: &str = ": >../started\n\
                    sh -c 'while [ -e ../hold ]; do sleep 0.1; done'\n\
                    ! grep bad state.txt\n";

#[test]
fn a_run_that_was_killed_is_owed_and_leaves_no_process() {
    let counts = Counts::default();
    std::thread::scope(|scope| {
        for lane in 0..LANES {
            let counts = &counts;
            scope.spawn(move || {
                let (project, mut random) = (project(lane % 2 == 0), Rng::with_seed(lane as u64));
                for round in 0..crate::faults::size(32, 1_000) / LANES {
                    trial(&project, round, &mut random, counts);
                }
            });
        }
    });
    let counts = counts.0.into_inner().unwrap();
    println!("{counts:#?}");
    assert!(counts["agents woken"] > 0 && counts.contains_key("runs killed"), "{counts:#?}");
    let faults = ["silent reds", "reds not owed", "false blocks", "processes left"];
    assert_eq!(faults.map(|fault| counts[fault]), [0; 4], "{counts:#?}");
}

#[test]
fn a_gate_ends_even_if_editgate_is_killed_in_the_gates_first_moment() {
    let project =
        Sandbox::new().with_config("[gate.tests]\nrun = 'kill -KILL $PPID; exec sleep 90'\n");
    for _ in 0..100 {
        let status = project.command(EDITGATE).arg("check").stdin(Stdio::null()).status().unwrap();
        assert_eq!(status.code(), None);
    }
    assert_eq!(left(&project), 0);
}

fn project(is_early: bool) -> Sandbox {
    let config = format!(
        "[stop]\nwait = \"200ms\"\n[gate.tests]\nrun = \"sh test.sh\"\nearly = {is_early}\n"
    );
    let project = Sandbox::new().with_env("CLAUDE_CODE_SESSION_ATTENDED", "1").with_config(&config);
    project.write("test.sh", GATE);
    project.commit();
    project
}

fn trial(project: &Sandbox, round: usize, random: &mut Rng, counts: &Counts) {
    let is_red = random.usize(..4) > 0;
    project.write("../hold", "");
    let _ = fs::remove_file(project.path("../started"));
    project.prompt();
    project
        .agent_writes("state.txt", &format!("{} {round}\n", if is_red { "bad" } else { "good" }));
    std::thread::sleep(Duration::from_millis(random.u64(..800)));
    let mut hooks = [start(project, &["--wake"]), start(project, &[])];
    if random.usize(..4) > 0 {
        assert!(eventually(|| project.path("../started").exists()), "the gate never started");
    }
    std::thread::sleep(Duration::from_millis(random.u64(..300)));

    let signal = if random.bool() { "KILL" } else { "TERM" };
    let kill = |what, victims: Vec<u32>| {
        for victim in victims {
            if project.shell(&format!("kill -{signal} {victim}")).code == 0 {
                counts.add(what, 1);
            }
        }
    };
    let (runs, gates) = (|| running(project, "\0background\0"), || running(project, "test.sh"));
    // Whether the turn can still get its verdict, and whether that is the gate's own.
    let (mut is_attended, mut is_undisturbed) = (true, true);
    match random.usize(..7) {
        0 | 1 => kill("runs killed", runs()),
        2 => {
            kill("gates killed", gates());
            is_undisturbed = false;
        }
        3 => {
            kill("hooks killed", vec![hooks[random.usize(..2)].id()]);
            is_attended = false;
        }
        ending => {
            is_attended = false;
            kill("hooks killed", hooks.iter().map(Child::id).collect());
            hooks.iter_mut().for_each(|hook| drop(hook.wait()));
            if ending > 4 {
                kill("runs killed", runs());
            }
            // A run that a hook started in its last moment is still to be ended.
            project.run(&["worker", "stop"]);
            // The gate is still held, so whatever has lost its owner would stay.
            counts.add("processes left", left(project));
        }
    }
    fs::remove_file(project.path("../hold")).unwrap();

    let [waker, stop]: [Output; 2] = hooks.map(|hook| hook.wait_with_output().unwrap());
    let is_woken = waker.status.code() == Some(2);
    let is_blocked = is_woken || Answer::parse(&String::from_utf8_lossy(&stop.stdout)).blocks();
    counts.add("trials", 1);
    counts.add("agents woken", usize::from(is_woken));
    counts.add("silent reds", usize::from(is_red && is_attended && !is_blocked));
    counts.add("false blocks", usize::from(!is_red && is_undisturbed && is_blocked));
    counts.add("processes left", left(project));

    project.prompt();
    let is_blocked = project.stop().blocks();
    counts.add("reds not owed", usize::from(is_red && !is_blocked));
    counts.add("false blocks", usize::from(!is_red && is_blocked));
}

fn start(project: &Sandbox, args: &[&str]) -> Child {
    let event = project.event("Stop", json!({ "stop_hook_active": false }));
    let mut command = project.command(EDITGATE);
    command.arg("hook").args(args);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = command.spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    hook
}

/// The project's processes that have this in their command line.
fn running(project: &Sandbox, part: &str) -> Vec<u32> {
    let has_part = |id: &u32| {
        fs::read_to_string(format!("/proc/{id}/cmdline")).is_ok_and(|line| line.contains(part))
    };
    processes_in(project).into_iter().filter(has_part).collect()
}

fn left(project: &Sandbox) -> usize {
    eventually(|| processes_in(project).is_empty());
    processes_in(project).len()
}
