//! Gates on a machine with no `sh`.

use std::os::windows::process::CommandExt;

use serde_json::json;

use super::edits::with_node;
use super::{RIGHT, WRONG, calculator, project};
use crate::support::{Ran, Sandbox, assert_has, assert_lacks, eventually, finish, is_running};

fn gate(line: &str) -> String {
    format!("[gate.tests]\nrun = {}\n", json!(line))
}

fn check(project: &Sandbox, line: &str) -> Ran {
    project.write("formatters.toml", gate(line));
    project.run(&["check", "--all"])
}

fn rerun_line(reason: &str) -> &str {
    reason.lines().find_map(|line| line.strip_prefix("Rerun: ")).expect(reason)
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_red_stop_shows_pythons_words_and_a_green_one_passes() {
    let project = calculator(&gate("pytest -q"));
    project.agent_writes("calc.py", WRONG);
    let stop = project.stop();
    for part in ["1 failed", "test_calc.py::test_add", "déjà vu"] {
        assert_has(stop.reason(), part);
    }
    assert_eq!(rerun_line(stop.reason()), "pytest -q test_calc.py::test_add");
    let log = stop.reason().lines().find_map(|line| line.strip_prefix("Full log: ")).unwrap();
    assert_lacks(log, "/");
    assert_has(&std::fs::read_to_string(log).unwrap(), "déjà vu");

    project.agent_writes("calc.py", &RIGHT.replace("a + b", "b + a"));
    assert!(!project.stop_again().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn heavy_plain_lines_run_without_sh() {
    let project = project("");
    let show =
        "import os, sys\nprint(os.path.basename(os.getcwd()), os.environ.get('A'), sys.argv[1:])\n";
    project.write("sub dir/show.py", format!("{show}sys.exit(1)\n"));
    project.write("fail", "#!/bin/sh\n");
    project.write("fail.bat", "@echo from the batch file\r\n@exit /b 3\r\n");
    for (line, expected) in [
        (
            r"cd 'sub dir' && A='1 2' python show.py 'it'\''s' '^(a|b)$'",
            r#"sub dir 1 2 ["it's", '^(a|b)$']"#,
        ),
        ("export A=x; python 'sub dir/show.py' \"${A}y '$A'\" '${A}'", r#"x ["xy 'x'", '${A}']"#),
        ("python 'sub dir/show.py' piped 2>&1 | cat", "None ['piped']"),
        ("echo input | python 'sub dir/show.py' last | head -n 1", "None ['last']"),
        ("(python -V && python 'sub dir/show.py' second) | head -n 5", "None ['second']"),
        ("./fail", "from the batch file"),
        (
            "python -c 'import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)'",
            "an access violation",
        ),
    ] {
        let ran = check(&project, line);
        assert_eq!(ran.code, 1, "{line}: {ran:?}");
        assert_has(&ran.stdout, "failed (");
        assert_has(&ran.stdout, expected);
    }
    assert_eq!(
        check(&project, "word=Python; python -V | findstr $word && (false || true)").code,
        0
    );
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_line_that_needs_sh_says_so() {
    let project = project("");
    project.write("test.sh", "#!/bin/sh\n");
    for (line, expected) in [
        ("for a in b; do python -V; done", "needs `sh` for `for a in b"),
        ("[ -f a ] || python -V", "needs `sh` for `[`"),
        ("python -V ${A:-b}", "needs `sh` for `${A:-b}`"),
        ("./test.sh", "./test.sh is a script, which needs `sh`"),
        ("python -V | grep 3", "grep: command not found. This machine has no `sh`."),
    ] {
        let ran = check(&project, line);
        assert_ne!(ran.code, 0, "{line}: {ran:?}");
        assert_has(&ran.stdout, "could not run");
        assert_has(&ran.stdout, expected);
    }
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_rerun_line_keeps_its_pattern_through_cmd() {
    let project = with_node(project(&gate("jest")));
    project.write("package.json", "{}\n");
    project.commit();
    project.prompt();
    let test = |(name, value)| format!("test(\"{name}\", () => expect({value}).toBe(1));\n");
    project.agent_writes("a.test.js", &[("one", 0), ("two", 0), ("three", 1)].map(test).concat());
    let stop = project.stop();
    let line = rerun_line(stop.reason());
    assert_has(line, r#"'"^(one|two)$"'"#);
    // PowerShell does not run under Wine. It would drop the outer quotes, and hand the rest to cmd.exe.
    let (program, arguments) = line.split_once(' ').unwrap();
    let line = format!("{} {}", program.replace('/', "\\"), arguments.replace('\'', ""));
    let again = finish(project.command("cmd").arg("/c").raw_arg(line), b"");
    assert_has(&again.stderr, "2 failed, 1 skipped");
}

/// Starts a child with each argument on its command line, and notes its id in a file of that name.
const STARTER: &str = "import subprocess, sys, time
for name in sys.argv[2:]:
    words = [sys.executable, '-c', 'import time; time.sleep(600)', name]
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd='/')
    with open('../' + name, 'w') as file:
        file.write(str(child.pid))
time.sleep(int(sys.argv[1]))
";

#[test]
#[ignore = "needs real tools"]
fn heavy_a_timeout_ends_the_gate_and_its_children() {
    let project = project(&(gate("python start.py 600 child") + "timeout = \"20s\"\n"));
    project.write("start.py", STARTER);
    assert_has(&project.run(&["check", "--all"]).stdout, "timed out after 20");
    project.assert_ended("../child");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_only_a_build_daemon_outlives_its_gate() {
    let project = project("");
    project.write("start.py", STARTER);
    assert_eq!(check(&project, "python start.py 0 server GradleDaemon").code, 0);
    project.assert_ended("../server");
    let daemon = project.read("../GradleDaemon");
    assert!(is_running(&daemon));
    super::run(&project, &["taskkill", "/F", "/PID", &daemon]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_stop_joins_a_run_in_the_background() {
    let project = calculator(&(gate("python held.py") + "early = true\n"));
    let held = "import os, sys, time\nopen('../runs', 'a').write('x')\n\
        while not os.path.exists('../go'):\n    time.sleep(0.05)\nsys.exit('too late')\n";
    project.agent_writes("held.py", held);
    assert!(eventually(|| project.status()["running"][0]["background"] == true));
    project.write("../go", "");
    assert_has(project.stop().reason(), "too late");
    assert_eq!(project.read("../runs"), "x");
}
