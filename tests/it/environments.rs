//! Tools and gates run in the environment that the project's own manager has made.

#![cfg(unix)]

mod agent;
mod node;
mod programs;
mod python;
mod toolchains;

use std::path::{Path, PathBuf};

use crate::support::{EDITGATE, Sandbox, link, toolbox};

const FORMAT: &str = "[lang.python]\nfix = [\"ruff-format\"]\ncheck = []\n";

/// A project with only the system's programs and these on `PATH`. Each start of one of these is
/// counted.
fn with_programs(programs: &[PathBuf]) -> Sandbox {
    let project = Sandbox::new();
    let bin = project.outside.join("bin");
    for program in programs {
        let name = program.file_name().unwrap().to_str().unwrap();
        let starts = project.home.join("starts");
        let line = format!("echo {name} >>{}; exec {} \"$@\"", starts.display(), program.display());
        project.script(&format!("../bin/{name}"), &line);
    }
    std::fs::create_dir_all(&bin).unwrap();
    link(EDITGATE.as_ref(), &bin.join("editgate"));
    for name in ["git", "python3", "node"] {
        link(&on_path(name), &bin.join(name));
    }
    project.with_env("PATH", format!("{}:/usr/bin:/bin", bin.display()))
}

fn on_path(program: &str) -> PathBuf {
    which::which(program).unwrap_or_else(|_| panic!("{program} must be on PATH"))
}

fn starts(project: &Sandbox) -> usize {
    std::fs::read_to_string(project.home.join("starts")).unwrap_or_default().lines().count()
}

#[track_caller]
fn run(project: &Sandbox, line: &str) -> String {
    let ran = project.shell(line);
    assert_eq!(ran.code, 0, "{line}: {ran:?}");
    ran.stdout.trim().to_owned()
}

/// Stands for an install, which would need a registry.
fn put_ruff_in(prefix: &Path) {
    std::fs::create_dir_all(prefix.join("bin")).unwrap();
    link(&toolbox("python").join(".venv/bin/ruff"), &prefix.join("bin/ruff"));
}

#[track_caller]
fn formats(project: &Sandbox, path: &str) {
    let answer = project.agent_writes(path, "x   =  1\n");
    assert_eq!(project.read(path), "x = 1\n", "{:?}", answer.0);
}

/// After one edit, the next starts none of the counted programs.
#[track_caller]
fn formats_and_remembers(project: &Sandbox) {
    formats(project, "a.py");
    let before = starts(project);
    formats(project, "deep/er/b.py");
    assert_eq!(starts(project), before);
}

/// The gate passes at Stop, and at a push from a separate checkout.
#[track_caller]
fn gate_passes(project: &Sandbox, command: &str) {
    let gate = format!("[gate.t]\nrun = '''{command} && echo >>~/passes'''\ncache = false\n");
    project.write("formatters.toml", format!("{FORMAT}{gate}"));
    project.commit();
    project.prompt();
    project.agent_writes("stray.txt", "new\n");
    project.stop().assert_silent();
    run(project, "editgate pre-push && rm stray.txt");
    assert_eq!(run(project, "wc -l <~/passes && rm ~/passes"), "2");
}
