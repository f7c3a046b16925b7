//! A machine with the `sh` of Git for Windows, for which the brush shell stands in.

use serde_json::json;

use super::edits::with_node;
use super::pushes::add_remote;
use super::{RIGHT, TEST, WRONG, project, tools};
use crate::support::{EDITGATE, Sandbox, assert_has, assert_lacks, finish, repository, toolbox};

/// As after its installer, only git is on `PATH`.
fn with_sh(config: &str) -> Sandbox {
    project(config).with_path(&toolbox("windows-sh").join(r"mingw64\bin"))
}

fn set_up(arguments: &[&str]) -> Sandbox {
    let project = with_sh("");
    std::fs::remove_file(project.path("formatters.toml")).unwrap();
    project.write("pyproject.toml", "[tool.ruff]\nline-length = 100\n");
    project.write("test_calc.py", TEST);
    // Not on `PATH`, which brush, unlike Git's shell, leaves in the spelling of Windows.
    project.write(".venv/Scripts/editgate.exe", std::fs::read(EDITGATE).unwrap());
    let init = project.run(&[&["init", "--gate", "pytest -q"], arguments].concat());
    assert_eq!(init.code, 0, "{init:?}");
    project.commit();
    project
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_gate_and_a_tool_find_gits_sh() {
    let project = with_sh(
        r#"[gate.tests]
run = "for word in a b; do echo word $word; done; false | true"
[lang.sql]
fix = ["greet"]
[tool.greet]
stdin = true
command = ["sh", "-c", "echo bonjour"]
"#,
    );
    project.prompt();
    let answer = project.agent_writes("a.sql", "hello\n");
    assert_eq!(project.read("a.sql"), "bonjour\n", "{answer:?}");
    assert_has(project.stop().reason(), "word b");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_each_shell_gets_its_rerun_line() {
    // brush, unlike Git's shell, can start no script.
    let project = with_node(with_sh("[gate.tests]\nrun = \"jest.cmd\"\n"));
    project.write("package.json", "{}\n");
    project.prompt();
    let test = |name| format!("test(\"{name}\", () => expect(0).toBe(1));\n");
    project.agent_writes("a.test.js", &["one", "two"].map(test).concat());
    let lines = "Rerun: node_modules/.bin/jest -t '^(one|two)$' a.test.js\n\
        In PowerShell: node_modules/.bin/jest.cmd -t '\"^(one|two)$\"' a.test.js\n";
    assert_has(project.stop().reason(), lines);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_agents_path_reaches_a_gate() {
    let project = with_sh("[gate.tests]\nrun = \"greet.bat\"\n");
    project.write("../extra/greet.bat", "@echo it says %GREETING%\r\n@exit /b 1\r\n");
    // Git's own shell would convert a path of its spelling.
    let extra = project.outside.join("extra");
    project.write(
        "../env.sh",
        format!("export GREETING=bonjour PATH='{};'\"$PATH\"\n", extra.display()),
    );
    let script = project.outside.join("env.sh");
    let project = project.with_env("CLAUDE_ENV_FILE", script);
    project.prompt();
    project.agent_writes("a.txt", "hello\n");
    assert_has(project.stop().reason(), "it says bonjour");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_gits_hook_refuses_a_push_that_fails() {
    let project = set_up(&["--pre-push"]).with_path(&toolbox("windows-sh").join(r"usr\bin"));
    let doctor = project.run(&["doctor"]);
    assert_eq!(doctor.code, 0, "{}", doctor.stdout);
    add_remote(&project);
    project.write("calc.py", WRONG);
    project.commit();
    let push = finish(project.command("git").args(["push", "origin", "main"]), b"");
    assert_ne!(push.code, 0);
    assert_has(&(push.stdout + &push.stderr), "déjà vu");
    project.write("calc.py", RIGHT);
    project.commit();
    project.git(&["push", "origin", "main"]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_claude_code_formats_blocks_and_passes() {
    let bash = toolbox("windows-sh").join(r"bin\bash.exe");
    let project = set_up(&[]).with_env("CLAUDE_CODE_GIT_BASH_PATH", bash);
    let steps = json!([
        ["write", "calc.py", "def add( a,b ):\n  return a-b\n"],
        ["finish"],
        ["edit", "calc.py", "    return a - b", "    return a+b"],
        ["finish"],
    ]);
    let mut command = project.command("python");
    command.arg("-B").arg(repository("tests/clients/drive.py")).arg("claude");
    command.arg(tools(r"claude\node_modules\@anthropic-ai\claude-code-win32-x64\claude.exe"));
    let ran = finish(command.arg(&project.home), steps.to_string().as_bytes());
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let Some([_, after_edit, after_stop, after_fix]) = report["shown"].as_array().map(|it| &it[..])
    else {
        panic!("the model should have had four turns: {}", report["output"])
    };
    assert_has(after_edit.as_str().unwrap(), "def add(a, b):");
    assert_has(after_stop.as_str().unwrap(), "déjà vu");
    assert_lacks(after_fix.as_str().unwrap(), "not finished");
    assert_eq!(project.read("calc.py"), RIGHT);
}
