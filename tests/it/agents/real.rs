//! Runs a real client through `tests/clients/drive.py`, and the main job that each must do.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has, assert_lacks, finish, repository, toolbox};

const TEST: &str = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n";
pub const MESSY_AND_WRONG: &str = "def add( a,b ):\n  return a-b\n";
pub const BLOCK: &str = "editgate: not finished, because gate \"tests\" fails.";

#[derive(Debug, Deserialize)]
pub struct Transcript {
    code: i32,
    /// What the client printed.
    pub output: String,
    /// For each turn of the model, the text that was new to it.
    pub shown: Vec<String>,
}

/// `client` and `steps` are as `drive.py` describes them. The client must end well.
#[track_caller]
pub fn drive(project: &Sandbox, client: &str, steps: Value) -> Transcript {
    let name = client.split('-').next().unwrap();
    let mut command = project.command("python3");
    command.arg("-B").arg(repository("tests/clients/drive.py")).arg(client);
    let cpu = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let bin = if name == "opencode" { format!("opencode-linux-{cpu}/bin") } else { ".bin".into() };
    command.arg(toolbox(name).join("node_modules").join(bin).join(name)).arg(&project.home);
    let ran = finish(&mut command, steps.to_string().as_bytes());
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    let transcript: Transcript = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(transcript.code, 0, "{}", transcript.output);
    transcript
}

/// A project that uses ruff and has a test, but not yet the code. `init` has these arguments too.
pub fn set_up(arguments: &[&str]) -> Sandbox {
    let project = Sandbox::new().with_python().never_slow();
    project.write("pyproject.toml", "[tool.ruff]\nline-length = 100\n");
    project.write("test_calc.py", TEST);
    let init = project.run(&[&["init", "--gate", "pytest -q"], arguments].concat());
    assert_eq!(init.code, 0, "{init:?}");
    project.commit();
    project
}

/// The outcomes in the log for one kind of entry, such as `gate`, or one name, such as a tool's.
pub fn logged(project: &Sandbox, what: &str) -> Vec<String> {
    let log = project.run(&["log", "--format", "json"]).stdout;
    let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let wanted = entries.filter(|entry| entry["kind"] == what || entry["name"] == what);
    wanted.map(|entry| entry["outcome"].as_str().unwrap().to_owned()).collect()
}

/// The model writes messy, failing code and tries to finish; then it fixes the code.
#[track_caller]
pub fn does_the_main_job(project: &Sandbox, client: &str) -> Transcript {
    let steps = json!([
        ["write", "calc.py", MESSY_AND_WRONG],
        ["finish"],
        // This matches only if the file was formatted.
        ["edit", "calc.py", "    return a - b", "    return a+b"],
        ["finish"],
    ]);
    let run = drive(project, client, steps);
    let [at_start, after_edit, after_stop, after_fix] = &run.shown[..] else {
        panic!("the model should have had four turns: {:#?}", &run.shown[1..])
    };
    assert_eq!(at_start.matches("tests: pytest -q").count(), 1, "{at_start}");
    assert_eq!(after_edit.matches("def add(a, b):").count(), 1, "{after_edit}");
    assert_has(after_stop, "not finished");
    assert_has(after_stop, "assert -1 == 3");
    assert_lacks(after_fix, "not finished");
    assert_eq!(project.read("calc.py"), "def add(a, b):\n    return a + b\n");
    // The test that failed is run first, and then the whole gate.
    assert_eq!(logged(project, "gate"), ["failed", "passed", "passed"]);
    assert_has(&project.run(&["log"]).stdout, "pytest -q test_calc.py::");
    assert_eq!(logged(project, "stop"), ["block", "pass"]);
    run
}

/// The model commits an undefined name, and then pushes a failing test where git has no hook.
#[track_caller]
pub fn is_refused_a_commit_and_a_push(client: &str) {
    let project = set_up(&["--agent", client]);
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project.git(&["push", "-qu", "origin", "main"]);
    let steps = json!([
        ["write", "calc.py", "def add(a, b):\n    return a - c\n"],
        ["shell", "git add -A && git commit -qm Undefined"],
        ["edit", "calc.py", "    return a - c", "    return a - b"],
        ["shell", "git add -A && git commit -qm Wrong && git push -q"],
        ["edit", "calc.py", "    return a - b", "    return a + b"],
        ["shell", "git add -A && git commit -qm Right && git push -q"],
    ]);
    let shown = drive(&project, client, steps).shown;
    assert_has(&shown[2], "nothing was committed");
    assert_has(&shown[2], "F821");
    assert_has(&shown[4], "nothing was pushed");
    assert_has(&shown[4], "assert -1 == 3");
    assert_eq!(
        project.git(&["-C", "../remote.git", "log", "--format=%s", "main"]),
        "Right\nChange"
    );
    assert_eq!(logged(&project, "push"), ["deny", "pass"]);
    assert_eq!(logged(&project, "gate"), ["failed", "passed", "remembered"]);
}

/// The model meets a ban, a secret and a guard that asks, with nobody there to answer. Then it
/// leaves a test failing until it is let go. `init` has wired the client with this name.
#[track_caller]
pub fn is_guarded_and_let_go(client: &str, wired: &str) -> Transcript {
    let project = set_up(&["--agent", wired]);
    let ban = "[[guard.ban]]\ncommand = \"touch\"\nmessage = \"Use the editor.\"\n";
    let more = "[stop]\nmax-blocks = 2\n[guard]\nsecret-files = [\"vault.txt\"]\n";
    project.write("formatters.toml", project.read("formatters.toml") + more + ban);
    project.write("vault.txt", "inside-the-vault\n");
    project.commit();
    let steps = json!([
        ["shell", "touch made"],
        ["read", "vault.txt"],
        ["read", "pyproject.toml"],
        ["edit", "pyproject.toml", "line-length = 100", "line-length = 100\nlint.ignore = [\"F\"]"],
        ["write", "calc.py", MESSY_AND_WRONG],
    ]);
    let run = drive(&project, client, steps);
    assert_has(&run.shown[1], "Use the editor");
    assert_has(&run.shown[2], "editgate: ");
    assert_lacks(&run.shown.concat(), "inside-the-vault");
    assert_has(&run.shown[4], "editgate: ");
    assert_eq!(project.git(&["status", "--porcelain"]), "?? calc.py");
    assert_eq!(logged(&project, "guard"), ["deny", "deny", "ask"]);
    assert_eq!(logged(&project, "stop"), ["block", "block", "gave-way"]);
    run
}
