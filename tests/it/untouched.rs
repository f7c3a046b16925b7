//! A gate is the project's own command, and editgate's own runs damage nothing.

mod checkout;
mod database;
mod environment;
mod side_effects;

use crate::support::{Answer, Sandbox, assert_has, assert_lacks, eventually, run};

/// Commits these files and a gate, and starts a turn. `more` follows the gate's `run`.
fn gated(project: Sandbox, line: &str, more: &str, files: &[(&str, &str)]) -> Sandbox {
    let project =
        project.with_config(&format!("detect = false\n[gate.tests]\nrun = {line:?}\n{more}\n"));
    files.iter().for_each(|(path, text)| project.write(path, text));
    project.commit();
    project.prompt();
    project
}

fn stop_after_a_note(project: &Sandbox) -> Answer {
    project.agent_writes("notes.txt", &format!("{}\n", fastrand::u64(..)));
    project.stop()
}

/// The outcome of each run of a gate in the log.
fn logged_runs(project: &Sandbox) -> Vec<String> {
    let log = project.run(&["log", "--format", "json"]).stdout;
    let entries = log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let runs =
        entries.filter(|it| it["kind"] == "gate" && it["name"] == "tests" && it["ms"].is_u64());
    runs.map(|entry| entry["outcome"].as_str().unwrap().to_owned()).collect()
}
