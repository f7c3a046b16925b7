//! The Windows build with Windows builds of the tools. `tests/windows` runs these under Wine.

#![cfg(windows)]

mod edits;
mod environments;
mod gates;
mod pushes;
mod with_sh;

use std::path::PathBuf;

use crate::support::{Sandbox, finish, toolbox};

const TEST: &str =
    "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3, \"déjà vu\"\n";
const RIGHT: &str = "def add(a, b):\n    return a + b\n";
const WRONG: &str = "def add(a, b):\n    return a - b\n";

fn tools(path: &str) -> PathBuf {
    toolbox("windows-tools").join(path)
}

/// In a folder with a space and an accent, on a machine with Python and Node but no `sh`.
fn project(config: &str) -> Sandbox {
    project_in("Café au lait ", config)
}

fn project_in(folder: &str, config: &str) -> Sandbox {
    let folders = [r"runtimes\Library\bin", r"runtimes\Scripts", "runtimes"].map(tools);
    let project = Sandbox::in_folder(folder).with_git().never_slow();
    let project = project.with_only_path(&toolbox("windows-git").join(r"mingw64\bin"));
    folders.iter().fold(project, |project, it| project.with_path(it)).with_config(config)
}

/// The same with a module and its test, committed, and a turn that has begun.
fn calculator(config: &str) -> Sandbox {
    let project = project(config);
    project.write("calc.py", RIGHT);
    project.write("test_calc.py", TEST);
    project.commit();
    project.prompt();
    project
}

/// Runs a program on the project's `PATH`, which must succeed, and returns its stdout.
#[track_caller]
fn run(project: &Sandbox, words: &[&str]) -> String {
    let ran = finish(project.command(words[0]).args(&words[1..]), b"");
    assert_eq!(ran.code, 0, "{words:?}: {ran:?}");
    ran.stdout
}
