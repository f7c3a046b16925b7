//! Workers, the cache, batches and native binaries: quicker ways to the command line's result.

mod cache;
mod freshness;
#[cfg(unix)]
mod lifetime;
mod native;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Answer, EDITGATE, Sandbox, finish, link, toolbox};

/// A project with these languages, and so much time that a busy machine changes nothing.
fn project(languages: &str) -> Sandbox {
    Sandbox::new()
        .waiting_for_linters()
        .with_config(&format!("detect = false\n[edit]\ntimeout = '4m'\n{languages}"))
}

/// Links one package of a set into the project's own `node_modules`, in place of any other version.
fn install(sandbox: &Sandbox, set: &str, package: &str) {
    let modules = toolbox(set).join("node_modules");
    std::fs::create_dir_all(sandbox.path("node_modules/.bin")).unwrap();
    for name in [package.to_owned(), format!(".bin/{package}")] {
        let path = sandbox.path("node_modules").join(&name);
        let _ = std::fs::remove_file(&path);
        if let Ok(target) = dunce::canonicalize(modules.join(name)) {
            link(&target, &path);
        }
    }
}

/// An agent that has heard nothing yet creates a file. Returns its bytes afterwards, and the reply.
fn create(sandbox: &Sandbox, path: &str, text: &str, env: &[(&str, &str)]) -> (String, String) {
    static SESSIONS: AtomicUsize = AtomicUsize::new(0);
    let _ = std::fs::remove_file(sandbox.path(path));
    let mut event = sandbox.event("PostToolUse", sandbox.write_as_agent(path, text));
    event["session_id"] = json!(SESSIONS.fetch_add(1, Ordering::Relaxed).to_string());
    let mut command = sandbox.command(EDITGATE);
    let ran = finish(command.arg("hook").envs(env.iter().copied()), event.to_string().as_bytes());
    let answer = Answer::parse(&ran.stdout);
    (sandbox.read(path), format!("{}{}", answer.for_agent(), answer.for_person()))
}

#[derive(Debug, PartialEq)]
struct Worker {
    tool: String,
    pid: String,
    runs: usize,
}

fn workers(sandbox: &Sandbox) -> Vec<Worker> {
    let mut status = String::new();
    eventually("no worker is busy", || {
        status = sandbox.run(&["worker", "status"]).stdout;
        !status.contains(" busy ")
    });
    let rows = status.lines().skip(1).filter(|line| !line.starts_with(' '));
    rows.map(|row| row.split_whitespace().collect::<Vec<_>>())
        .map(|row| Worker {
            tool: row[0].into(),
            pid: row[1].into(),
            runs: row[2].parse().unwrap(),
        })
        .collect()
}

#[track_caller]
fn the_worker(sandbox: &Sandbox) -> Worker {
    let mut all = workers(sandbox);
    assert_eq!(all.len(), 1, "{all:?}");
    all.remove(0)
}

#[track_caller]
fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
