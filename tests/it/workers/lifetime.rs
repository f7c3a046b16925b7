//! When workers start, when they are replaced, and that none is left behind.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{create, eventually, project, the_worker, workers};
use crate::support::{Sandbox, assert_has};

const PRETTIER: &str = "[lang.json]\nfix = ['prettier']\n";
const BLACK: &str = "[lang.python]\nfix = ['black']\n";

/// Each process that loads the configuration leaves its id in `loads`. While the file `fault`
/// exists, formatting runs the code in it, once.
fn prettier_project(more: &str) -> Sandbox {
    let sandbox = project(&format!("{PRETTIER}{more}")).with_node("node");
    let config = "const fs = require('fs');
        fs.appendFileSync('loads', process.pid + '\\n');
        module.exports = { plugins: [__dirname + '/plugin.cjs'] };";
    // The link's target is the code, since a worker would notice a file that it had read.
    let plugin = "const fs = require('fs'), { json } = require('prettier/parser-babel').parsers;
        function preprocess(text) {
          let code = '';
          try { code = fs.readlinkSync('fault'); fs.unlinkSync('fault'); } catch {}
          eval(code);
          return text;
        }
        exports.parsers = { json: { ...json, preprocess } };";
    sandbox.write("prettier.config.cjs", config);
    sandbox.write("plugin.cjs", plugin);
    sandbox
}

fn plant_fault(sandbox: &Sandbox, code: &str) {
    std::os::unix::fs::symlink(code, sandbox.path("fault")).unwrap();
}

#[track_caller]
fn formats(sandbox: &Sandbox, path: &str) {
    let (messy, neat) =
        if path.ends_with(".py") { ("a=1", "a = 1\n") } else { ("[1,2]", "[1, 2]\n") };
    let (text, reply) = create(sandbox, path, messy, &[]);
    assert_eq!(text, neat, "{reply}");
}

fn await_exit(pid: &str) {
    eventually("the worker has exited", || !crate::support::is_running(pid));
}

fn state_files(sandbox: &Sandbox, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(sandbox.state.join("v1/workers")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

#[test]
#[ignore = "needs real tools"]
fn sixteen_hooks_at_once_start_one_worker_which_stop_ends() {
    let sandbox = &prettier_project("");
    std::thread::scope(|scope| {
        for number in 0..16 {
            scope.spawn(move || formats(sandbox, &format!("{number}.json")));
        }
    });
    let worker = the_worker(sandbox);
    assert_eq!((&*worker.tool, worker.runs), ("prettier", 16));
    assert_eq!(sandbox.read("loads").trim(), worker.pid);

    assert_eq!(sandbox.run(&["worker", "stop"]).stdout, "Stopped 1 worker.\n");
    await_exit(&worker.pid);
    assert_eq!(sandbox.run(&["worker", "status"]).stdout, "No worker is running.\n");
    assert_eq!(state_files(sandbox, "sock"), [] as [PathBuf; 0]);
}

#[test]
#[ignore = "needs real tools"]
fn session_start_warms_the_workers_that_the_first_edits_use() {
    let languages = format!("{BLACK}[lang.javascript]\nfix = ['eslint', 'prettier']");
    let sandbox = project(&languages).with_node("node").with_python();
    sandbox.write("eslint.config.mjs", "export default [{ rules: { 'no-var': 2 } }];");
    sandbox.hook("SessionStart", json!({ "source": "startup" }));
    let warmed = workers(&sandbox);
    let tools: Vec<_> = warmed.iter().map(|worker| (&*worker.tool, worker.runs)).collect();
    assert_eq!(tools, [("black", 0), ("eslint", 0), ("prettier", 0)]);

    formats(&sandbox, "a.py");
    assert_eq!(create(&sandbox, "a.js", "var a=1", &[]).0, "let a = 1;\n");
    for (before, after) in warmed.iter().zip(workers(&sandbox)) {
        assert!(after.pid == before.pid && after.runs > 0, "{before:?} became {after:?}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_worker_that_crashes_or_outgrows_its_cap_is_replaced() {
    let sandbox = prettier_project("");
    formats(&sandbox, "a.json");
    for fault in ["process.kill(process.pid, 'SIGKILL')", "globalThis.leak = Buffer.alloc(6e8, 1)"]
    {
        let old = the_worker(&sandbox).pid;
        plant_fault(&sandbox, fault);
        formats(&sandbox, "a.json");
        await_exit(&old);
        formats(&sandbox, "a.json");
        assert_ne!(the_worker(&sandbox).pid, old);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_worker_that_hangs_is_killed_in_time_for_a_cold_run() {
    let sandbox = prettier_project("[tool.prettier]\ntimeout = '24s'");
    formats(&sandbox, "a.json");
    let old = the_worker(&sandbox).pid;
    plant_fault(&sandbox, "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)");
    formats(&sandbox, "a.json");
    await_exit(&old);
}

#[test]
#[ignore = "needs real tools"]
fn a_worker_that_is_slow_to_load_is_not_taken_for_hung() {
    let sandbox = prettier_project("[tool.prettier]\ntimeout = '40s'");
    plant_fault(&sandbox, "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 22000)");
    std::thread::scope(|scope| {
        scope.spawn(|| formats(&sandbox, "a.json"));
        eventually("the worker is in its first run", || !sandbox.path("fault").is_symlink());
        formats(&sandbox, "b.json");
    });
    assert_eq!(sandbox.read("loads").trim(), the_worker(&sandbox).pid);
}

#[test]
#[ignore = "needs real tools"]
fn a_worker_exits_when_idle_or_when_its_project_or_binary_is_gone() {
    let causes: [fn(&Sandbox); 3] = [
        |sandbox| {
            for record in state_files(sandbox, "json") {
                let long_ago = SystemTime::now() - Duration::from_secs(31 * 60);
                std::fs::File::open(record).unwrap().set_modified(long_ago).unwrap();
            }
        },
        |sandbox| std::fs::remove_dir_all(&sandbox.root).unwrap(),
        |sandbox| std::fs::remove_file(sandbox.outside.join("editgate")).unwrap(),
    ];
    for cause in causes {
        let sandbox = prettier_project(BLACK).with_python();
        sandbox.write("a.json", "[1,2]");
        sandbox.write("a.py", "a=1");
        let fixed =
            sandbox.shell(r#"cp "$(command -v editgate)" .. && ../editgate fix a.json a.py"#);
        let running = workers(&sandbox);
        assert_eq!(running.len(), 2, "{fixed:?}");
        cause(&sandbox);
        running.iter().for_each(|worker| await_exit(&worker.pid));
    }
}

#[test]
#[ignore = "needs real tools"]
fn where_workers_are_off_none_is_left_and_many_files_still_share_one_process() {
    for (name, value) in [("CI", "true"), ("EDITGATE_WORKERS", "0")] {
        let sandbox = prettier_project("").with_env(name, value);
        formats(&sandbox, "a.json");
        assert_eq!(workers(&sandbox), []);

        sandbox.write("loads", "");
        (0..8).for_each(|number| sandbox.write(&format!("{number}.json"), "[1,2]"));
        let ran = sandbox.run(&["check", "--all", "--no-gates"]);
        assert_eq!((ran.code, sandbox.read("loads").lines().count()), (1, 1), "{ran:?}");
        assert_has(&ran.stdout, "7.json");
        assert_eq!(workers(&sandbox), []);
        await_exit(sandbox.read("loads").trim());
    }
}

fn socket_of_the_worker(sandbox: &Sandbox) -> PathBuf {
    let record = std::fs::read(&state_files(sandbox, "json")[0]).unwrap();
    let record: serde_json::Value = serde_json::from_slice(&record).unwrap();
    record["address"].as_str().unwrap().into()
}

#[test]
#[ignore = "needs real tools"]
fn a_busy_worker_drops_the_requests_that_nobody_waits_for_any_longer() {
    let sandbox = project(PRETTIER).with_node("node");
    create(&sandbox, "a.json", "{}\n", &[]);
    let pid = the_worker(&sandbox).pid;
    let request = json!({
        "op": "run", "args": ["--stdin-filepath", "b.json"], "input": "{}", "env": {},
        "limitSeconds": 240, "batch": null,
    });
    sandbox.shell(&format!("kill -STOP {pid}"));
    let client = UnixStream::connect(socket_of_the_worker(&sandbox)).unwrap();
    writeln!(&client, "{request}").unwrap();
    drop(client);
    sandbox.shell(&format!("kill -CONT {pid}"));
    let worker = the_worker(&sandbox);
    assert_eq!((worker.pid, worker.runs), (pid, 1));
}

#[test]
#[ignore = "needs real tools"]
fn the_socket_is_private_also_when_the_state_folder_has_a_long_path() {
    for folder in ["state".to_owned(), "long".repeat(30)] {
        let mut sandbox = project(BLACK).with_python();
        sandbox.state = sandbox.outside.join(folder);
        sandbox.env.insert("EDITGATE_STATE_DIR".into(), sandbox.state.clone().into());
        formats(&sandbox, "a.py");
        assert_eq!(the_worker(&sandbox).runs, 1);
        let mode = socket_of_the_worker(&sandbox)
            .parent()
            .unwrap()
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o700);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_flag_that_the_worker_does_not_know_runs_cold() {
    let sandbox =
        project(&format!("{BLACK}[tool.black]\nargs = ['--skip-source-first-line']")).with_python();
    assert_eq!(create(&sandbox, "a.py", "a=1\nb=2\n", &[]).0, "a=1\nb = 2\n");
    assert_eq!(the_worker(&sandbox).runs, 0);
}

#[test]
#[ignore = "needs real tools"]
fn a_monorepo_keeps_as_many_workers_as_fit_into_memory() {
    let sandbox = project(&format!("{BLACK}[tool.black]\ndir-markers = ['package']")).with_python();
    for number in 0..9 {
        sandbox.write(&format!("p{number}/package"), "");
        formats(&sandbox, &format!("p{number}/a.py"));
    }
    assert_eq!(workers(&sandbox).len(), 9);
}
