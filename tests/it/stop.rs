//! At Stop: gates, their limits, and which work trees are judged.

use serde_json::json;

use crate::edit::RUFF;
use crate::support::{Sandbox, assert_has, assert_lacks, for_sh};

pub const TEST: &str = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n";
pub const RIGHT: &str = "def add(a, b):\n    return a + b\n";
pub const WRONG: &str = "def add(a, b):\n    return a - b\n";

/// A committed project whose real tests pass.
pub fn calculator(more_config: &str) -> Sandbox {
    let config = format!("{RUFF}[gate.tests]\nrun = \"pytest -q\"\n{more_config}");
    let project = Sandbox::new().with_python().with_config(&config);
    project.write("calc.py", RIGHT);
    project.write("test_calc.py", TEST);
    project.commit();
    project
}

/// A committed project whose gate counts its runs, and fails while `state.txt` says `bad`.
pub fn counted(more_config: &str) -> Sandbox {
    let project = Sandbox::new();
    let runs = for_sh(&project.outside.join("runs"));
    let gate = format!("[gate.tests]\nrun = \"echo >>{runs}; ! grep bad state.txt\"\n");
    project.write("formatters.toml", gate + more_config);
    project.write("state.txt", "good\n");
    project.commit();
    project
}

pub fn runs(project: &Sandbox) -> usize {
    std::fs::read_to_string(project.outside.join("runs")).unwrap_or_default().len()
}

#[test]
#[ignore = "needs real tools"]
fn a_failing_test_blocks_until_it_is_really_fixed() {
    let project = calculator("");
    project.agent_writes("calc.py", WRONG);
    let stop = project.stop();
    assert!(
        stop.reason().starts_with("editgate: not finished, because gate \"tests\" fails."),
        "{stop:?}"
    );
    assert_has(stop.reason(), "`pytest -q`");
    assert_has(stop.reason(), "assert -1 == 3");
    let log = stop.reason().rsplit_once("Full log: ").unwrap().1;
    assert_has(&std::fs::read_to_string(log).unwrap(), "1 failed");

    project.agent_edits("calc.py", "a - b", "a * b");
    assert_has(project.stop_again().reason(), "assert 2 == 3");
    project.agent_edits("calc.py", "a * b", "b + a");
    project.stop_again().assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn old_bytecode_never_passes_for_a_same_sized_edit_in_the_same_second() {
    let project = calculator("");
    project.shell("touch -t 202001010000 calc.py");
    project.stop().assert_silent();
    project.agent_writes("calc.py", WRONG);
    project.shell("touch -t 202001010000 calc.py");
    assert!(project.stop().blocks());
    // Back to the committed text, so that git sees no change.
    project.agent_writes("calc.py", RIGHT);
    project.shell("touch -t 202001010000 calc.py");
    assert_eq!(project.run(&["check", "--no-cache"]).code, 0);
}

#[test]
#[ignore = "needs real tools"]
fn vitest_go_and_cargo_block_with_their_failures() {
    let gates = "[gate.js]\nrun = \"vitest run\"\n[gate.go]\nrun = \"go test ./...\"\ndir = \"go\"\n\
        [gate.rust]\nrun = \"cargo test --offline\"\ndir = \"rust\"\n";
    let project = Sandbox::new().with_node("node").with_go().with_config(gates);
    project.write(
        "a.test.js",
        "import { expect, test } from 'vitest';\ntest('sum', () => expect(40 + 1).toBe(42));\n",
    );
    project.write("go/go.mod", "module example.com/a\n\ngo 1.22\n");
    project.write(
        "go/a_test.go",
        "package a\nimport \"testing\"\nfunc TestSum(t *testing.T) { t.Fatal(\"got 51\") }\n",
    );
    project.write("rust/Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\"\n");
    project.write("rust/src/lib.rs", "#[test]\nfn sum() { assert_eq!(60 + 1, 62); }\n");
    let stop = project.stop();
    for part in ["expected 41 to be 42", "got 51", "left: 61", "`go test ./...` in go"] {
        assert_has(stop.reason(), part);
    }
    assert_lacks(stop.reason(), "\u{1b}");
}

#[test]
fn independent_gates_run_side_by_side_and_others_wait() {
    let meet = |own: &str, other: &str| {
        format!(
            "[gate.{own}]\nrun = \"touch ../{own}; until [ -e ../{other} ]; do sleep 0.05; done\"\ntimeout = 60\n"
        )
    };
    let last =
        "[gate.a-last]\nrun = \"test -e ../left -a -e ../right\"\nafter = [\"left\", \"right\"]\n";
    let project = Sandbox::new().with_config(&format!(
        "{}{}{last}",
        meet("left", "right"),
        meet("right", "left")
    ));
    project.stop().assert_silent();

    let project = Sandbox::new().with_config(
        "[gate.build]\nrun = \"false\"\n[gate.tests]\nrun = \"touch ran\"\nafter = [\"build\"]\n",
    );
    assert_has(project.stop().reason(), "it waits for gate \"build\"");
    assert!(!project.path("ran").exists());
}

#[test]
fn the_reason_fits_for_any_output_and_names_every_gate() {
    let flood = r#"run = 'yes "é😀$(printf "\033[31m\377\001")" | head -c 3000000 >&2; echo the end; exit 1'"#;
    let gates: String = (0..14).map(|n| format!("[gate.g{n}]\n{flood}\n")).collect();
    let gates = gates.replace("3000000", "30000");
    let stop = Sandbox::new().with_config(&gates).stop();
    assert!(stop.reason().len() <= 10_000, "{}", stop.reason().len());
    assert!(!stop.reason().contains(|c: char| c.is_control() && c != '\n'));
    (0..14).for_each(|n| assert_has(stop.reason(), &format!("Gate \"g{n}\" failed")));

    let stop = Sandbox::new().with_config(&format!("[gate.one]\n{flood}\n")).stop();
    assert!(stop.reason().len() <= 3_300, "{}", stop.reason().len());
    assert_has(stop.reason(), "the end");
}

#[test]
#[ignore = "needs real tools"]
fn a_gate_that_hangs_blocks_with_its_last_output_and_leaves_nothing_running() {
    let hang = "echo watching for changes; sleep 600 & echo $! >../child; setsid sleep 600 & echo $! >../stray; wait";
    for (timeout, flags) in
        [("timeout = 2\n", &[][..]), ("[stop]\ntimeout = 2\n", &[]), ("", &["--deadline", "4"])]
    {
        let project =
            Sandbox::new().with_config(&format!("[gate.tests]\nrun = \"{hang}\"\n{timeout}"));
        let stop =
            project.hook_with(flags, project.event("Stop", json!({})).to_string().as_bytes());
        assert_has(stop.reason(), "timed out after");
        assert_has(stop.reason(), "Its last output:\nwatching for changes");
        project.assert_ended("../child");
        project.assert_ended("../stray");
    }
}

#[test]
fn a_gate_that_cannot_start_and_a_configuration_that_cannot_be_read_block_with_the_cause() {
    for (config, cause) in [
        ("[gate.tests]\nrun = \"no-such-runner\"\n", "no-such-runner"),
        ("[gate.tests]\nrun = \"true\"\ndir = \"gone\"\n", "its folder gone does not exist"),
        ("[gate.tests]\nrn = \"true\"\n", "it has no `run`"),
        ("[gate.tests]\nrun = \"true\n", "formatters.toml:2:"),
        ("version = 2\n", "upgrade editgate"),
    ] {
        assert_has(Sandbox::new().with_config(config).stop().reason(), cause);
    }
}

#[test]
fn it_gives_way_after_the_idle_limit_and_tells_the_person() {
    let project = counted("");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    assert!(
        project.stop().blocks() && project.stop_again().blocks() && project.stop_again().blocks()
    );
    let last = project.stop_again();
    assert!(!last.blocks());
    assert_has(
        last.for_person(),
        "after 3 blocks with no change, but the checks still fail: gate \"tests\" fails",
    );

    project.prompt();
    project.agent_writes("state.txt", "bad again\n");
    assert!(project.stop().blocks());
}

#[test]
fn a_gate_that_writes_files_does_not_look_like_progress() {
    let project = Sandbox::new().with_config(
        "[gate.tests]\nrun = \"echo >>report.txt; false\"\n[stop]\nmax-idle-blocks = 2\n",
    );
    assert!(project.stop().blocks() && project.stop_again().blocks());
    assert_has(project.stop_again().for_person(), "2 blocks with no change");
}

#[test]
fn it_gives_way_after_the_limit_for_a_prompt_even_while_the_agent_keeps_trying() {
    let project = counted("");
    project.prompt();
    for attempt in 0..8 {
        project.agent_writes("state.txt", &format!("bad {attempt}\n"));
        let stop = project.stop_again();
        assert!(stop.blocks() && stop.for_person().is_empty(), "{stop:?}");
    }
    project.agent_writes("state.txt", "bad still\n");
    assert_has(project.stop_again().for_person(), "after 8 blocks, but the checks still fail");
}

#[test]
fn unlimited_keeps_blocking_and_the_clients_last_block_warns_the_person() {
    let project = counted("[stop]\nmax-blocks = \"unlimited\"\nmax-idle-blocks = \"unlimited\"\n");
    project.agent_writes("state.txt", "bad\n");
    for number in 1..=10 {
        let stop = project.stop_again();
        assert!(stop.blocks());
        assert_eq!(
            stop.for_person().contains("the last block that the client honours"),
            number >= 8
        );
    }
}

#[test]
fn without_a_gate_the_person_is_told_once() {
    let project = Sandbox::new().with_config("");
    project.agent_writes("a.txt", "a");
    assert_has(project.stop().for_person(), "No tests run at Stop");
    project.agent_writes("a.txt", "b");
    project.stop().assert_silent();
}

#[test]
fn a_gate_for_pushes_only_does_not_run() {
    let project = counted("on = [\"push\"]\n[gate.quick]\nrun = \"true\"\n");
    project.agent_writes("state.txt", "bad\n");
    project.stop().assert_silent();
    assert_eq!(runs(&project), 0);
}

#[test]
fn it_is_right_from_a_subfolder_and_after_a_cd_to_another_repository() {
    let mut project = counted("");
    project.write("sub/a.txt", "");
    project.write("../other/formatters.toml", "[gate.trap]\nrun = \"touch ../sprung\"\n");
    project.shell("git init -q ../other && cp -R ../other nested");
    project.agent_writes("state.txt", "bad\n");
    for cwd in ["sub", "../other", "nested"] {
        project.cwd = project.path(cwd);
        project.prompt();
        project.agent_writes(&format!("{cwd}/b.txt"), "b");
        assert_has(project.stop().reason(), "gate \"tests\" fails");
    }
    assert!(!project.path("../sprung").exists() && !project.path("sprung").exists());
}

#[test]
fn a_linked_work_tree_is_the_one_that_is_tested() {
    let mut project = counted("");
    project.prompt();
    project.git(&["worktree", "add", "-q", ".claude/worktrees/fix"]);
    project.cwd = project.path(".claude/worktrees/fix");
    project.agent_writes(".claude/worktrees/fix/state.txt", "bad\n");
    assert!(project.stop().blocks());
    project.cwd = project.root.clone();
    assert_has(project.stop_again().reason(), "in .claude/worktrees/fix");
    assert_eq!(runs(&project), 2);
}

#[test]
#[ignore = "needs real tools"]
fn the_nearest_configuration_chooses_the_tools_and_the_gates_above_it_still_run() {
    let project = calculator("");
    project.write(
        "web/formatters.toml",
        "[gate.web]\nrun = \"! grep bad page.txt\"\n[lang.python]\nfix = []\n",
    );
    project.write("web/page.txt", "bad\n");
    project.commit();
    project.prompt();
    project.agent_writes("calc.py", &format!("{RIGHT}# changed\n"));
    project.stop().assert_silent();

    project.write("calc.py", WRONG);
    project.prompt();
    project.agent_writes("web/a.py", "x=1\n").assert_silent();
    assert_has(project.stop().reason(), "gate \"tests\" fails; gate \"web\" fails");
    assert_eq!(project.read("web/a.py"), "x=1\n");
}

#[test]
fn a_missing_tool_is_told_to_the_person_and_does_not_block() {
    let project = counted(
        "[lang.python]\nfix = [\"absent\"]\n[tool.absent]\ncommand = \"no-such-formatter\"\nstdin = true\n",
    );
    let edit = project.agent_writes("a.py", "x=1\n");
    assert_has(edit.for_person(), "`no-such-formatter` is not installed");
    assert_eq!(edit.for_agent(), "");
    project.agent_writes("b.py", "x=1\n").assert_silent();
    let stop = project.stop();
    assert!(!stop.blocks());
    assert_has(stop.for_person(), "not checked: absent did not run");
}

#[test]
#[ignore = "needs real tools"]
fn a_whole_project_checker_waits_for_stop_and_reports_only_what_the_turn_broke() {
    let mypy = "[lang.python]\ncheck = [\"types\"]\n[tool.types]\ncommand = \"mypy .\"\nscope = \"project\"\n";
    let project = counted(mypy).with_python();
    project.write("lib.py", "old: int = 'a'\n\n\ndef size() -> int:\n    return 1\n");
    project.write("user.py", "from lib import size\n\nn: int = size()\nalso_old: int = 'b'\n");
    project.commit();
    project.prompt();
    project.agent_edits("lib.py", "int:\n    return 1", "str:\n    return ''").assert_silent();
    let stop = project.stop();
    assert_has(stop.reason(), "1 new finding is left");
    assert_has(stop.reason(), "user.py:3 ");
    project.agent_edits("user.py", "n: int", "n: str");
    project.stop_again().assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn a_linked_work_tree_borrows_the_environment_and_imports_its_own_code() {
    let activated = crate::push::editable("../environment");
    let bin = activated.outside.join("environment/bin");
    for mut project in [crate::push::editable(".venv"), activated.with_path(&bin)] {
        project.git(&["worktree", "add", "-q", ".claude/worktrees/fix"]);
        project.cwd = project.path(".claude/worktrees/fix");
        project.agent_writes(".claude/worktrees/fix/src/calc.py", WRONG);
        assert_has(project.stop().reason(), "assert -1 == 3");
        project.agent_writes(".claude/worktrees/fix/src/calc.py", RIGHT);
        project.stop_again().assert_silent();
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_for_one_file_that_is_moved_to_stop_reports_there_and_writes_nothing() {
    let config = "[lang.python]\nfix = []\ncheck = [\"ruff-check\", \"ruff-format\"]\n\
        [tool.ruff-check]\nscope = \"project\"\n[tool.ruff-format]\nscope = \"project\"\n";
    let project = Sandbox::new().with_python().with_config(config);
    project.write("a.py", "print(old)\n");
    project.commit();
    project.prompt();
    project.agent_writes("a.py", "print(old)\nx=new\n").assert_silent();
    let stop = project.stop();
    assert_has(stop.reason(), "a.py:2:3 F821");
    assert_has(stop.reason(), "a.py ruff-format The file is not formatted.");
    assert_lacks(stop.reason(), "`old`");
    assert_eq!(project.read("a.py"), "print(old)\nx=new\n");
}
