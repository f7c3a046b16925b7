//! The machines of a project's author and of a teammate, neither of which has editgate at first.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::builds::VERSION;
use crate::agents::real::does_the_main_job;
use crate::support::{Sandbox, finish, toolbox};

pub const CLIENTS: [&str; 4] = ["claude", "codex", "gemini", "copilot"];

/// It has the project's tools and the package managers.
pub fn machine() -> Sandbox {
    let machine = Sandbox::without_git();
    let dirs = std::env::split_paths(&machine.env[OsStr::new("PATH")]);
    let path = std::env::join_paths(dirs.filter(|dir| !dir.join("editgate").exists())).unwrap();
    packagers(machine.with_env("PATH", path).with_path(&toolbox("python").join(".venv/bin")))
}

pub fn packagers(machine: Sandbox) -> Sandbox {
    let set = toolbox("packagers");
    let bins = ["bin", ".venv/bin", "node_modules/.bin"];
    bins.iter().fold(machine, |machine, bin| machine.with_path(&set.join(bin)))
}

/// A project that uses ruff and has a test, but not yet the code.
pub fn author() -> Sandbox {
    let project = machine();
    project.git(&["init", "-q", "-b", "main"]);
    project.write(".gitignore", "node_modules\n.venv\n__pycache__\n");
    project.write(
        "pyproject.toml",
        "[project]\nname = \"calc\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n\n\
         [tool.ruff]\nline-length = 100\n",
    );
    project.write(
        "test_calc.py",
        "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    );
    project
}

/// Wires every client with the installed `editgate`, which is a shell's words for it, and commits.
#[track_caller]
pub fn wire(project: &Sandbox, editgate: &str) {
    assert_eq!(sh(project, &format!("{editgate} --version")), format!("editgate {VERSION}\n"));
    let agents = CLIENTS.map(|client| format!("--agent {client}")).join(" ");
    sh(project, &format!("{editgate} init --gate 'pytest -q' {agents}"));
    project.commit();
}

pub fn clone_of(project: &Sandbox) -> Sandbox {
    let clone = machine();
    clone.git(&["clone", "-q", project.root.to_str().unwrap(), "."]);
    clone
}

/// The whole road for an install that puts `editgate` in a folder on `PATH`.
#[track_caller]
pub fn works_from(bin: &Path) {
    let project = author().with_path(bin);
    wire(&project, "editgate");
    does_the_main_job(&clone_of(&project).with_path(bin), "claude");
}

/// The stdout of a shell line that must succeed.
#[track_caller]
pub fn sh(machine: &Sandbox, line: &str) -> String {
    succeed(machine.command("sh").args(["-c", line]))
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let ran = finish(command, b"");
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    assert_eq!(ran.code, 0, "{words:?}\n{}{}", ran.stdout, ran.stderr);
    ran.stdout
}
