//! A verdict holds exactly as long as what it depends on stays the same.

use serde_json::json;

use super::{FAILS, assert_passes, assert_told, lines_in, project, run};
use crate::support::{EDITGATE, PROGRAMS, SITE, Sandbox, assert_has, assert_lacks, finish};

const IGNORES: (&str, &str) = (".gitignore", "node_modules\n.venv\ngen\n*.log\n");

/// Its gate counts its runs, and then runs this line.
fn counted(line: &str) -> Sandbox {
    let line = format!("echo run >>../runs; {line}");
    project(&format!("detect = false\n[gate.tests]\nrun = {line:?}\n"), &[IGNORES])
}

/// Puts `../bin` on `PATH`.
fn with_programs(project: Sandbox) -> Sandbox {
    let bin = project.outside.join("bin");
    project.with_path(&bin)
}

/// The gate passes on a changed tree, in the middle of a turn.
fn remember_a_pass(project: &Sandbox) {
    project.prompt();
    project.agent_writes("notes.txt", "a\n");
    assert_eq!(project.run(&["check"]).code, 0);
}

#[test]
fn a_change_to_the_installed_packages_voids_a_pass_whoever_makes_it() {
    let site = format!(".venv/{SITE}");
    let records =
        ["node_modules/dep", "node_modules/@scope/dep", &format!("{site}/dep-1.dist-info")];
    for record in records {
        let project = counted(&format!("test -e {record}"));
        project.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
        project.script(&format!(".venv/{PROGRAMS}/python"), "true");
        project.write(&format!("{record}/file"), "");
        remember_a_pass(&project);
        run(&project, &format!("rm -r {record}"));
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
fn an_install_into_an_unknown_place_voids_a_pass_and_makes_the_gates_due() {
    let project = counted("test ! -e ../upgraded");
    project.script("../bin/pip", "touch ../upgraded");
    let project = with_programs(project);
    remember_a_pass(&project);
    project.stop().assert_silent();
    project.prompt();
    project.agent_runs("pip install --upgrade dep");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn another_version_of_the_gates_program_voids_a_pass() {
    let project = counted("runner");
    project.script("../bin/runner", "true");
    let project = with_programs(project);
    remember_a_pass(&project);
    project.script("../bin/runner", "false");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_pass_with_other_variables_stands_for_no_stop_and_no_push() {
    for command in ["check", "pre-push"] {
        let project = counted("test -n \"$SKIP_SLOW\"");
        project.prompt();
        project.agent_writes("notes.txt", "a\n");
        project.commit();
        let pass_with_filter = || {
            let mut editgate = project.command(EDITGATE);
            assert_eq!(finish(editgate.arg(command).env("SKIP_SLOW", "1"), b"").code, 0);
        };
        pass_with_filter();
        assert_eq!(project.run(&["pre-push"]).code, 1, "{command}");
        pass_with_filter();
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
fn a_pass_at_stop_serves_any_push_and_a_check_with_the_same_variables() {
    let project = counted("test -z \"$STRICT\"");
    project.prompt();
    project.agent_writes("notes.txt", "a\n");
    project.commit();
    project.stop().assert_silent();
    let with = |name, command| {
        let mut editgate = project.command(EDITGATE);
        finish(editgate.arg(command).env(name, "1"), b"").code
    };
    assert_eq!([with("TMUX_PANE", "check"), with("OTHER", "pre-push")], [0, 0]);
    assert_eq!(lines_in(&project, "runs"), 1);
    assert_eq!(with("STRICT", "check"), 1);
}

#[test]
fn a_generator_voids_a_pass_and_a_log_does_not() {
    let project = counted("! grep -rs bad gen");
    project.write("../generate.sh", "mkdir -p gen/deep; echo bad >gen/deep/types.txt\n");
    project.write("../serve.sh", "echo started >server.log\n");
    remember_a_pass(&project);
    project.agent_runs("sh ../serve.sh");
    project.stop().assert_silent();
    assert_eq!(lines_in(&project, "runs"), 1);
    project.prompt();
    project.agent_runs("sh ../generate.sh");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn the_agents_own_failed_run_voids_a_pass_also_with_other_arguments() {
    for command in ["runner", "runner --only one"] {
        let project = with_programs(counted("runner"));
        project.script("../bin/runner", "grep -q good ../service");
        project.write("../service", "good\n");
        remember_a_pass(&project);
        project.write("../service", "down\n");
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
        project.hook("PreToolUse", call.clone());
        project.hook("PostToolUseFailure", call);
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
fn the_agents_own_run_is_no_pass_where_its_shell_finds_another_program() {
    let project = project("detect = false\n[gate.tests]\nrun = \"runner\"\n", &[IGNORES]);
    project.write(".venv/pyvenv.cfg", "home = /usr/bin\n");
    project.script(&format!(".venv/{PROGRAMS}/python"), "true");
    project.script(&format!(".venv/{PROGRAMS}/runner"), "false");
    project.script("../bin/runner", "true");
    let project = with_programs(project);
    project.prompt();
    project.agent_writes("notes.txt", "a\n");
    project.agent_runs("runner");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_change_in_another_package_keeps_a_pass_and_a_lockfile_does_not() {
    let gate = |name| {
        format!(
            "[gate.{name}]\nrun = \"echo >>../{name}; ! grep bad {name}/value\"\nfiles = [\"{name}/\"]\n"
        )
    };
    let project = project(&(gate("a") + &gate("b")), &[("a/value", ""), ("b/value", "")]);
    project.prompt();
    project.agent_writes("a/value", "bad\n");
    project.agent_writes("b/value", "new\n");
    assert_has(project.stop().reason(), "gate \"a\" fails");
    project.agent_writes("a/value", "new\n");
    project.stop_again().assert_silent();
    project.write("README.md", "Hello\n");
    assert_eq!((project.run(&["check"]).code, lines_in(&project, "b")), (0, 1));
    project.write("Cargo.lock", "version = 4\n");
    assert_eq!((project.run(&["check"]).code, lines_in(&project, "b")), (0, 2));
}

#[test]
fn a_pass_after_a_repair_outside_the_tree_is_not_called_flaky() {
    let project = counted("test -e ../repaired");
    project.prompt();
    project.agent_writes("notes.txt", "a\n");
    assert_has(project.stop().reason(), FAILS);
    project.agent_runs("touch ../repaired");
    let stop = project.stop_again();
    assert_passes(&stop);
    assert_lacks(stop.for_person(), "flaky");
}

#[test]
fn a_tracked_file_that_a_gate_rewrites_once_is_told() {
    let project = counted("cmp -s wanted.txt lock.txt || cp wanted.txt lock.txt");
    project.write("lock.txt", "a\n");
    project.commit();
    project.prompt();
    project.agent_writes("wanted.txt", "b\n");
    assert_told(&project.stop(), "lock.txt changed during the checks");
}

#[test]
fn deleting_a_file_that_git_assumes_unchanged_is_a_change() {
    let project = counted("test -e kept.txt");
    project.write("kept.txt", "a\n");
    project.commit();
    project.git(&["update-index", "--assume-unchanged", "kept.txt"]);
    project.prompt();
    project.agent_runs("rm kept.txt");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_change_in_a_submodule_voids_the_pass_of_a_gate_whose_files_are_in_it() {
    let project =
        project("[gate.tests]\nrun = \"! grep bad core/src/a\"\nfiles = [\"core/src/\"]\n", &[]);
    project.write("../core/src/a", "good\n");
    run(&project, "cd ../core && git init -q && git add -A && git commit -qm Start");
    project.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", "../core"]);
    project.commit();
    remember_a_pass(&project);
    project.agent_writes("core/src/a", "bad\n");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn an_install_between_two_blocks_is_progress() {
    let project = with_programs(counted("false"));
    project.script("../bin/pip", "true");
    project.prompt();
    project.agent_writes("notes.txt", "a\n");
    assert!(project.stop().blocks() && (0..2).all(|_| project.stop_again().blocks()));
    project.agent_runs("pip install dep");
    assert!(project.stop_again().blocks());
}

#[test]
fn an_ignored_file_from_before_the_turn_is_not_taken_for_the_work_of_its_first_call() {
    let project = counted("true");
    project.write("gen/types.txt", "old\n");
    // Files are stamped by a coarse clock, and this one must be seen to come first.
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.prompt();
    let call = json!({ "tool_name": "mcp__code__find", "tool_input": { "relative_path": "formatters.toml" } });
    project.hook("PostToolBatch", json!({ "tool_calls": [call] }));
    project.stop().assert_silent();
    assert_eq!(lines_in(&project, "runs"), 0);
}

#[test]
fn a_failure_is_not_remembered_without_a_cache() {
    let project = project("[gate.tests]\nrun = \"test -e ../up\"\ncache = false\n", &[]);
    project.prompt();
    project.agent_writes("notes.txt", "a\n");
    assert!(project.stop().blocks() && project.stop_again().blocks());
    project.write("../up", "");
    project.stop_again().assert_silent();
}

#[test]
fn the_persons_change_to_an_ignored_env_file_voids_a_pass() {
    let project = counted("grep -q good .env.local");
    project.write(".git/info/exclude", ".env*\n");
    project.write(".env.local", "MODE=good\n");
    remember_a_pass(&project);
    assert_eq!(project.run(&["check"]).code, 0);
    assert_eq!(project.read("../runs"), "run\n");
    project.write(".env.local", "MODE=poor\n");
    assert_eq!(project.run(&["check"]).code, 1);
}

#[test]
fn a_gate_is_due_for_a_package_that_its_files_leave_out_and_its_manifest_names() {
    let config = "detect = false\n[gate.app]\nrun = '! grep -r bad ../libs'\ndir = 'app'\nfiles = ['/app/']\n";
    let files = [
        ("app/package.json", r#"{ "name": "app", "dependencies": { "@shop/a": "*" } }"#),
        ("libs/a/package.json", r#"{ "name": "@shop/a", "dependencies": { "b": "*" } }"#),
        ("libs/b/package.json", r#"{ "name": "b" }"#),
        ("libs/c/package.json", r#"{ "name": "@shop/c" }"#),
    ];
    let project = project(config, &files);
    project.prompt();
    project.agent_writes("libs/c/index.txt", "bad\n");
    assert_passes(&project.stop());
    project.prompt();
    project.agent_writes("libs/b/index.txt", "bad\n");
    assert_has(&project.stop().reason().replace('\\', "/"), "libs/b/index.txt:bad");
}
