//! Stand-ins for macOS, run on Linux.

#![cfg(target_os = "linux")]

mod case;
mod processes;

use std::process::Command;

use crate::packages::rerun::pass_under;
use crate::support::{EDITGATE, Sandbox, repository, toolbox};

/// Runs the words that are added to it as `macos/enter.sh` describes, in a folder of `place`.
fn as_on_a_mac(place: &Sandbox) -> Command {
    toolbox("macos-debian");
    let mut command = Command::new("unshare");
    command.args(["--mount-proc", "--pid", "--kill-child", "sh"]);
    command.arg(repository("tests/it/macos/enter.sh")).arg(&place.root);
    command.arg(toolbox("macos-bash").join("bin"));
    command
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_stand_in_differs_from_linux_as_it_should() {
    let place = Sandbox::without_git();
    let line = r#"test ! -e /proc/$$ && test -L "${TMPDIR%/}" && : >"$TMPDIR/a" && test -f "$TMPDIR/A" &&
        echo $(ulimit -n) ${BASH_VERSION%%.*} $(ps -o comm= -p $$)"#;
    let ran = crate::support::finish(as_on_a_mac(&place).args(["/bin/sh", "-c", line]), b"");
    assert_eq!(ran.stdout, "256 4 sh\n", "{ran:?}");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_program_in_the_project_sees_one_spelling_of_its_folder_while_editgate_runs() {
    let place = Sandbox::without_git();
    let script = r#"import os, subprocess, sys
os.chdir(os.environ["TMPDIR"])
subprocess.run("git init -q project && echo >project/formatters.toml", shell=True, check=True)
os.chdir("project")
seen = {os.getcwd()}
for _ in range(10):
    run = subprocess.Popen([sys.argv[1], "status"], stdout=subprocess.DEVNULL)
    while run.poll() is None:
        seen.add(os.getcwd())
    assert run.returncode == 0
print(len(seen), seen)"#;
    let mut python = as_on_a_mac(&place);
    python.args(["python3", "-c", script, EDITGATE]).env("EDITGATE_STATE_DIR", &place.state);
    let ran = crate::support::finish(&mut python, b"");
    assert!(ran.stdout.starts_with("1 "), "{ran:?}");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_tests_of_processes_files_workers_and_stop_pass_as_on_a_mac() {
    let wanted = [
        "bad_input::",
        "edit::",
        "harm::others::",
        "macos::processes::",
        "stop::",
        "verdicts::queue::",
        "waiting::",
        "workers::lifetime::",
    ];
    let except = [
        // They read /proc, or use a name that a Mac refuses too.
        "memory_stays_bounded",
        "not_utf8",
        // The stand-in's disk lists `Cargo.toml` and `UPPER.PY` in lower case, and has NTFS's groups.
        "gofmt_and_rustfmt",
        "go_and_cargo",
        "any_file_name",
        "keeps_its_group",
    ];
    pass_under(&mut as_on_a_mac(&Sandbox::without_git()), &wanted, &except);
}
