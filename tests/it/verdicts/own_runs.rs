//! The agent's own run of a gate, in its many spellings.

use serde_json::json;

use super::{FAILS, lines_in, project, run};
use crate::agents::real::{drive, logged};
use crate::support::{Sandbox, assert_has, finish, link, toolbox};

const GATE: &str = "detect = false\n[gate.tests]\nrun = \"pytest -q\"\n";
const COUNT: &str = "import os\nopen(os.path.dirname(__file__) + '/../runs', 'a').write('\\n')\n";
const TESTS: &str = "def test_other():\n    pass\n\ndef test_state():\n    assert 'bad' not in open('state.txt').read()\n";
const IGNORES: (&str, &str) = (".gitignore", "__pycache__\n.pytest_cache\n.venv\nmade\n");

/// A conversation in which the client gives editgate a script that its shell runs.
fn with_shell_script(project: Sandbox) -> Sandbox {
    let file = project.outside.join("env/sessionstart-hook-0.sh");
    let mut project = project.with_env("CLAUDE_ENV_FILE", file);
    project.hook("SessionStart", json!({ "source": "startup" }));
    project.env.remove(std::ffi::OsStr::new("CLAUDE_ENV_FILE"));
    project
}

/// Runs a line as Claude Code does, in a shell that has run `profile`. Returns its output.
/// `EDITGATE_TEST_SHELL` names another shell, such as zsh or an old bash.
fn agent_tries(project: &Sandbox, profile: &str, line: &str) -> String {
    let mut call = json!({ "tool_name": "Bash", "tool_input": { "command": line } });
    project.hook("PreToolUse", call.clone());
    let script =
        format!("{profile}\n{}\neval \"$1\"", project.read("../env/sessionstart-hook-0.sh"));
    let shell = std::env::var("EDITGATE_TEST_SHELL").unwrap_or_else(|_| "bash".to_owned());
    let ran = finish(project.command(shell).args(["-c", &script, "shell", line]), b"");
    if ran.code == 0 {
        call["tool_response"] = json!({ "stdout": ran.stdout, "interrupted": false });
        project.hook("PostToolUse", call);
    } else {
        call["error"] = json!(format!("Exit code {}\n{}", ran.code, ran.stdout));
        project.hook("PostToolUseFailure", call);
    }
    ran.stdout
}

/// Its `runner` fails while `state.txt` says `bad`, unless it is given a way around that.
fn with_runner(gate: &str, files: &[(&str, &str)]) -> Sandbox {
    let config = format!("detect = false\n[gate.tests]\nrun = {gate:?}\n");
    let project = project(&config, &[files, &[IGNORES, ("sub/state.txt", "")]].concat());
    let body = r#"echo >>"$HOME/../runs"; [ -n "$*$SKIP" ] || [ -e skip ] || ! grep bad state.txt"#;
    project.script("../bin/runner", body);
    let bin = project.outside.join("bin");
    with_shell_script(project.with_path(&bin).never_slow())
}

fn stop_runs_it(project: &Sandbox, profile: &str, line: &str) -> bool {
    project.prompt();
    project.agent_writes("state.txt", &format!("good before {profile} {line}\n"));
    agent_tries(project, profile, line);
    let before = lines_in(project, "runs");
    assert!(!project.stop().blocks(), "{line}");
    lines_in(project, "runs") > before
}

#[test]
#[ignore = "needs real tools"]
fn the_same_suite_counts_however_it_is_spelled() {
    let files = [
        ("Makefile", "RUN = runner\ncheck: lint test\ntest:\n\t@$(RUN)\nlint:\n\t@test -d sub\n"),
        ("package.json", r#"{ "scripts": { "test": "npm run unit", "unit": "runner" } }"#),
        ("scripts/test.sh", "set -eu\ncd \"$(dirname \"$0\")/..\"\nexec runner \"$@\"\n"),
    ];
    let project = with_runner("runner", &files);
    for line in [
        "runner 2>&1 | tail -5",
        "runner | head -50",
        "../bin/runner >../log 2>&1; echo \"exit: $?\"; tail ../log",
        "cd sub && timeout 60 make -s -C .. check | grep -v noise && git status --short",
        "npm test && test -e missing",
        "cd sub; bash ../scripts/test.sh",
    ] {
        assert!(!stop_runs_it(&project, "", line), "{line}");
    }
    let project = with_runner("make check", &files);
    assert!(!stop_runs_it(&project, "", "make lint | tail && runner | tail"));
    assert!(stop_runs_it(&project, "", "make test"));
}

#[test]
#[ignore = "needs real tools"]
fn a_task_of_mise_counts_unless_it_has_variables_of_its_own() {
    let tasks = "[env]\nA = 'b'\n[tasks.test]\nrun = 'runner'\n\
        [tasks.quick]\nrun = 'runner'\nenv.SKIP = '1'\n";
    let project = with_runner("runner", &[("mise.toml", tasks)]);
    link(&toolbox("env-native").join("bin/mise"), &project.outside.join("bin/mise"));
    run(&project, "mise trust");
    for profile in ["", "mise() { command mise \"$@\"; }"] {
        assert!(!stop_runs_it(&project, profile, "mise run test 2>&1 | tail -3"), "{profile}");
    }
    assert!(stop_runs_it(&project, "", "mise run quick"));
    assert!(stop_runs_it(&project, "", "runner"), "the shell lacks mise's variables");
}

#[test]
#[ignore = "needs real tools"]
fn a_run_that_proves_nothing_never_hides_a_failure() {
    let files = [
        ("Makefile", "lax:\n\t-runner\npiped:\n\trunner | cat\nsub:\n\trunner\ntest:\n\trunner\n"),
        ("exported/Makefile", "export SKIP = 1\ntest:\n\tcd .. && runner\n"),
        ("ignoring/Makefile", ".IGNORE:\ntest:\n\tcd .. && runner\n"),
        ("lax.sh", "runner\necho done\n"),
        ("chained.sh", "set -e\nrunner && echo passed\necho done\n"),
    ];
    let project = with_runner("runner", &files);
    let lines = [
        "runner | tail -1",
        "runner; true",
        "runner || true",
        "runner part",
        "SKIP=1 runner",
        "export SKIP=1; runner",
        "cd sub && runner",
        "false && runner; true",
        "exit 0; runner",
        "false && cd sub; cd .. ; runner part",
        "make lax",
        "make piped",
        "make sub",
        "make -n test",
        "MAKEFLAGS=-i make test",
        "make -C exported test",
        "make -C ignoring test",
        "sh lax.sh",
        "sh chained.sh",
        "echo >skip && runner && rm skip",
        "echo | tee skip; runner; rm skip",
        "SKIP=1 runner; runner | cat",
        "git stash -uq; touch state.txt; runner; rm state.txt; git stash pop",
    ];
    let in_profiles = [
        ("shopt -s expand_aliases; alias runner='runner part'", "runner"),
        ("runner() { true; }", "runner | cat"),
        ("lenient() { export SKIP=1; }", "lenient && runner"),
    ];
    for (profile, line) in lines.map(|line| ("", line)).into_iter().chain(in_profiles) {
        project.prompt();
        project.agent_writes("state.txt", &format!("bad before {line}\n"));
        agent_tries(&project, profile, line);
        let stop = project.stop();
        assert!(stop.blocks() && stop.reason().contains(FAILS), "{line}: {stop:?}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_pass_is_not_taken_if_it_was_cut_off_or_a_later_command_changed_its_inputs() {
    let project = with_runner("runner", &[]);
    assert!(stop_runs_it(&project, "", "runner && echo >made"));
    // It passes as soon as nobody reads it.
    let body =
        r#"echo >>../runs; trap '' PIPE; [ ! -e ../endless ] || while echo more; do :; done"#;
    project.script("../bin/runner", &format!("{body}; rm -f ../endless"));
    project.write("../endless", "");
    assert!(stop_runs_it(&project, "", "runner | head -1"));
}

#[test]
#[ignore = "needs real tools"]
fn a_run_whose_status_is_noted_sees_what_it_would_have_seen() {
    let project = with_runner("runner", &[]);
    project.script("../bin/runner", "env | sort; cat");
    project.prompt();
    for profile in ["", "set -a", "set -eu", "set -o posix"] {
        for line in ["runner | cat", "../bin/runner; echo $?"] {
            let unnoted = agent_tries(&project, profile, &format!("{line} || true"));
            assert_eq!(agent_tries(&project, profile, line), unnoted, "{profile}: {line}");
        }
    }
}

#[test]
#[ignore = "needs real tools"]
fn stop_first_tries_the_tests_that_failed_for_the_agent() {
    let files = [IGNORES, ("conftest.py", COUNT), ("test_a.py", TESTS)];
    let project =
        with_shell_script(project(GATE, &files).with_python().with_env("EDITGATE_SLOW", "1ms"));
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    agent_tries(&project, "", ". .venv/bin/activate && pytest --tb=short 2>&1 | tail -5");
    assert_has(project.stop().reason(), "test_state");
    let log = project.run(&["log"]).stdout;
    assert_has(&log, "test_a.py::test_state");
    assert_eq!(logged(&project, "gate"), ["failed"]);
}

#[test]
#[ignore = "needs real tools"]
fn in_claude_code_a_piped_run_counts_only_if_it_passed() {
    for (state, runs) in [("good", 0), ("bad", 1)] {
        let project = project(GATE, &[IGNORES, ("test_a.py", TESTS)]).with_python();
        assert_eq!(project.run(&["init", "--yes"]).code, 0);
        project.commit();
        let write = format!("echo {state} >state.txt");
        let steps = json!([
            ["shell", write],
            ["shell", "source .venv/bin/activate; pytest 2>&1 | tail -3"],
            ["finish"]
        ]);
        drive(&project, "claude", steps);
        assert_eq!(logged(&project, "gate").len().min(1), runs, "{state}");
    }
}
