//! Many gates and many turns stay within the machine's means, and out of each other's way.

use std::fs::{self, File};

use serde_json::json;

use super::{assert_passes, assert_told, lines_in, project, run};
use crate::support::{Answer, EDITGATE, Sandbox, finish};

/// Every package's gate is due.
fn monorepo(packages: usize, line: &str) -> Sandbox {
    let project = project("", &[]);
    for number in 0..packages {
        let gate = format!("[gate.tests]\nrun = {line:?}\n");
        project.write(&format!("pkg/{number}/formatters.toml"), gate);
    }
    project.commit();
    project.prompt();
    project.agent_writes("package-lock.json", "{}\n");
    project
}

#[test]
fn three_hundred_gates_pass_with_256_open_files_and_within_a_job_limit() {
    let project = monorepo(300, "echo + >>~/../jobs; sleep 0.05; echo - >>~/../jobs");
    let mut hook = project.command("sh");
    hook.args(["-c", "ulimit -n 256; exec \"$0\" hook", EDITGATE]);
    let ran = finish(&mut hook, project.event("Stop", json!({})).to_string().as_bytes());
    assert_passes(&Answer::parse(&ran.stdout));
    assert_eq!(lines_in(&project, "jobs"), 600);
    let (mut running, mut most) = (0, 0);
    for line in project.read("../jobs").lines() {
        running = if line == "+" { running + 1 } else { running - 1 };
        most = running.max(most);
    }
    let cores = std::thread::available_parallelism().unwrap().get();
    assert!(most <= 2 * cores + 2, "{most} gates at once on {cores} cores");
}

#[test]
fn the_tree_is_not_read_again_for_each_gate() {
    let project = monorepo(30, "echo >>~/../runs");
    let git = project.shell("command -v git").stdout;
    project.script("../bin/git", &format!("echo >>~/../calls; exec {} \"$@\"", git.trim()));
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    assert_passes(&project.stop());
    assert_eq!(lines_in(&project, "runs"), 30);
    assert!(lines_in(&project, "calls") < 30, "{}", lines_in(&project, "calls"));
}

#[test]
fn questions_beside_a_growing_file_do_not_take_the_state_past_its_size() {
    const STATED_SIZE: u64 = 256 << 20;
    let project = project("[gate.tests]\nrun = \"true\"\n", &[]);
    // The day's pruning by age is over.
    project.prompt();
    project.stop();
    // Stands for the texts of many earlier questions.
    let texts = project.state.join("v1/earlier-texts");
    fs::create_dir_all(&texts).unwrap();
    File::create(texts.join("earlier")).unwrap().set_len(STATED_SIZE - (9 << 20)).unwrap();

    project.write("server.log", "a line of the log\n".repeat(100_000));
    for _ in 0..6 {
        run(&project, "echo more >>server.log");
        project.prompt();
    }
    let kept: u64 = texts.read_dir().unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum();
    assert!(kept <= STATED_SIZE, "{kept}");
}

/// Fails if another run has the database, and says so in `../collisions`.
const USES_THE_DATABASE: &str =
    "mkdir ~/database || { echo >>~/../collisions; exit 1; }; sleep 0.3; rmdir ~/database";

#[test]
fn a_gate_that_fails_beside_another_is_tried_alone_before_it_blocks() {
    assert_told(&monorepo(3, USES_THE_DATABASE).stop(), "passed alone");
}

#[test]
fn gates_do_not_fail_each_other_across_work_trees_and_with_a_lock_never_meet() {
    for lock in ["", "lock = \"database\"\n"] {
        let gate = |name| format!("[gate.{name}]\nrun = {USES_THE_DATABASE:?}\n{lock}");
        let second = if lock.is_empty() { String::new() } else { gate("second") };
        let mut project = project(&(gate("first") + &second), &[]);
        let stops = ["left", "right"].map(|name| {
            project.git(&["worktree", "add", "-q", &format!("../{name}")]);
            (project.session, project.cwd) = (name.into(), project.outside.join(name));
            project.prompt();
            project.agent_writes(&format!("../{name}/notes.txt"), name);
            json!({ "session_id": name, "cwd": project.cwd })
        });
        std::thread::scope(|scope| {
            for stop in stops {
                scope.spawn(|| assert!(!project.hook("Stop", stop).blocks()));
            }
        });
        assert!(lock.is_empty() || lines_in(&project, "collisions") == 0);
    }
}
