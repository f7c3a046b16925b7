//! Wiring editgate into clients and git, taking it out, and proving it.

mod doctor;
mod gates;
mod house_style;
mod lfs;
mod new_machine;
pub mod push_hook;
mod settings;
mod shells;
mod teammate;
#[cfg(unix)]
mod terminal;
mod trust;

use std::ffi::OsStr;

use serde_json::Value;

use crate::support::{Answer, Sandbox, finish};

const SETTINGS: &str = ".claude/settings.json";
const AGENTS: [(&str, &str); 6] = [
    ("claude", SETTINGS),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/editgate.json"),
    ("cursor", ".cursor/hooks.json"),
    ("opencode", ".opencode/editgate.json"),
];
/// A formatter for `.txt` files that every machine with git has, and a gate that fails on `bad`.
pub const CONFIG: &str = r#"[lang.text]
extensions = ["txt"]
fix = ["trim"]

[tool.trim]
command = "git stripspace"
stdin = true

[gate.tests]
run = "! grep -r --include=*.txt bad ."
"#;

/// Runs editgate, which must succeed, and returns what it printed. No argument has a space.
#[track_caller]
pub fn succeeds(project: &Sandbox, arguments: &str) -> String {
    let ran = project.run(&Vec::from_iter(arguments.split(' ')));
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{ran:?}");
    ran.stdout
}

/// Runs editgate, which must refuse, and returns why.
#[track_caller]
fn refuses(project: &Sandbox, arguments: &str) -> String {
    let ran = project.run(&Vec::from_iter(arguments.split(' ')));
    assert_eq!(ran.code, 2, "{ran:?}");
    ran.stderr
}

pub fn json_in(project: &Sandbox, path: &str) -> Value {
    serde_json::from_str(project.read(path).trim_start_matches('\u{feff}')).unwrap()
}

fn change_json(project: &Sandbox, path: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = json_in(project, path);
    change(&mut settings);
    project.write(path, format!("{settings:#}\n"));
}

/// Sends Claude Code's event to the first command that a settings file has for it.
#[track_caller]
pub fn through_wiring(project: &Sandbox, settings: &str, event: &str, fields: Value) -> Answer {
    // The client loads the project's settings only when it is started at the root.
    let started_in = if settings == SETTINGS { &project.root } else { &project.cwd };
    let settings = json_in(project, settings);
    let line = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    let mut command = project.command("sh");
    command.args(["-c", line]).env("CLAUDE_PROJECT_DIR", started_in);
    let ran = finish(&mut command, project.event(event, fields).to_string().as_bytes());
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{ran:?}");
    Answer::parse(&ran.stdout)
}

/// The event and the POSIX command of each hook in a settings file of any client.
pub fn commands_in(project: &Sandbox, settings: &str) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (event, groups) in json_in(project, settings)["hooks"].as_object().unwrap() {
        for group in groups.as_array().unwrap() {
            let handler = group.pointer("/hooks/0").unwrap_or(group);
            let line = handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap();
            all.push((event.clone(), line.to_owned()));
        }
    }
    all
}

fn without_editgate_on_path(project: Sandbox) -> Sandbox {
    let dirs = std::env::split_paths(&project.env[OsStr::new("PATH")]);
    let others = dirs.filter(|dir| which::which(dir.join("editgate")).is_err());
    let path = std::env::join_paths(others).unwrap();
    project.with_env("PATH", path)
}
