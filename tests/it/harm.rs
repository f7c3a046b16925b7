//! What worked before editgate touched it works afterwards.

#[cfg(target_os = "linux")]
mod attributes;
mod others;
mod parts;
mod rewrites;
mod slow;

use crate::support::{Sandbox, toolbox};

fn listing(language: &str, fixers: &[&str]) -> Sandbox {
    let config = format!("detect = false\nedit.timeout = '4m'\nlang.{language}.fix = {fixers:?}\n");
    Sandbox::new().with_config(&config)
}

fn with_ruff(settings: &str) -> Sandbox {
    let project = listing("python", &["ruff-check", "ruff-format"]).with_python();
    project.write("ruff.toml", format!("target-version = 'py311'\n{settings}"));
    project
}

fn with_isort(project: Sandbox) -> Sandbox {
    project.with_python().with_path(&toolbox("python-tools").join(".venv/bin"))
}

/// The file after a whole turn, in which the agent turns the committed `earlier` into `text`.
fn after_turn(project: &Sandbox, path: &str, earlier: &str, text: &str) -> String {
    project.write(path, earlier);
    project.commit();
    project.prompt();
    project.agent_writes(path, text);
    project.stop();
    project.read(path)
}
