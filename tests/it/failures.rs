//! What a failing gate tells the agent, and what follows from knowing which tests failed.

mod builds;
mod floods;
mod javascript;
mod known;
mod likely;
mod no_tests;
mod reports;
mod reruns;
mod runners;

use crate::support::{Answer, Sandbox, assert_has, assert_lacks};

const PARTIAL: &str = "Only the tests that failed last time were run.";

/// Commits these files and a gate, and starts a turn.
fn project(sandbox: Sandbox, gate: &str, files: &[(&str, &str)]) -> Sandbox {
    project_with(sandbox, gate, "", files)
}

/// The same, with more of formatters.toml after the gate's `run`.
fn project_with(sandbox: Sandbox, gate: &str, more: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = committed(sandbox, gate, more, files);
    sandbox.prompt();
    sandbox
}

fn committed(sandbox: Sandbox, gate: &str, more: &str, files: &[(&str, &str)]) -> Sandbox {
    let config = format!("detect = false\n[gate.tests]\nrun = {gate:?}\n{more}\n");
    let sandbox = sandbox.with_config(&config).with_env("PYTHONDONTWRITEBYTECODE", "1");
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox.commit();
    sandbox
}

fn python() -> Sandbox {
    Sandbox::new().with_python()
}

fn node() -> Sandbox {
    Sandbox::new().with_node("node")
}

impl Sandbox {
    /// Stops after a change that has no bearing on the tests.
    fn stop_after_a_change(&self) -> Answer {
        self.agent_writes("notes.txt", &format!("{}\n", fastrand::u64(..)));
        self.stop()
    }

    /// Whether a test has written `../witness` since the last call.
    fn witness_ran(&self) -> bool {
        std::fs::remove_file(self.outside.join("witness")).is_ok()
    }
}

/// The rest of the line that starts with `label`.
#[track_caller]
fn labelled<'a>(reason: &'a str, label: &str) -> &'a str {
    let found = reason.lines().find_map(|line| line.strip_prefix(label));
    found.unwrap_or_else(|| panic!("expected {label:?} in:\n{reason}"))
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| match rest.split_once(part) {
        Some((_, after)) => after,
        None => panic!("expected {part:?} next in:\n{text}"),
    });
}

#[track_caller]
fn assert_brief(reason: &str) {
    let length = reason.chars().count();
    assert!(length <= 3_000, "{length} characters:\n{reason}");
}
