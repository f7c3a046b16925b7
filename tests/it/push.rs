//! At push: real `git push` to a bare remote, judged by the commits and not by the work tree.

mod checkout;
mod history;

use crate::edit::{RUFF, legacy_python};
use crate::stop::{RIGHT, TEST, WRONG, calculator, counted, runs};
use crate::support::{Ran, Sandbox, assert_has, assert_lacks, eventually, link, run, toolbox};

/// Pushes what is committed to a new remote, then installs the hook.
fn with_remote(project: Sandbox) -> Sandbox {
    project.git(&["init", "-q", "--bare", "-b", "main", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project.git(&["push", "-q", "-u", "origin", "main"]);
    project.script(".git/hooks/pre-push", r#"exec editgate pre-push "$@""#);
    project
}

fn push(project: &Sandbox, arguments: &str) -> Ran {
    project.shell(&format!("git push -q {arguments} 2>&1"))
}

#[track_caller]
fn accepted(project: &Sandbox, arguments: &str) -> String {
    let ran = push(project, arguments);
    assert_eq!(ran.code, 0, "{}", ran.stdout);
    ran.stdout
}

#[track_caller]
fn refused(project: &Sandbox, arguments: &str) -> String {
    let remote = || project.git(&["ls-remote", "origin"]);
    let before = remote();
    let ran = push(project, arguments);
    assert_ne!(ran.code, 0, "{}", ran.stdout);
    assert_eq!(remote(), before);
    ran.stdout
}

/// From here on, the project has the oldest git that is supported.
fn with_old_git(project: Sandbox) -> Sandbox {
    link(&toolbox("git-old").join("bin/git"), &project.home.join("git"));
    let home = project.home.clone();
    let project = project.with_path(&home);
    assert_has(&project.git(&["version"]), "2.25.0");
    project
}

fn commit(project: &Sandbox, path: &str, content: &str) {
    project.write(path, content);
    project.commit();
}

#[test]
#[ignore = "needs real tools"]
fn a_failing_commit_is_refused_and_its_fix_goes_through() {
    let project = with_remote(calculator(""));
    commit(&project, "calc.py", WRONG);
    assert_has(&refused(&project, "origin main"), "assert -1 == 3");
    commit(&project, "calc.py", &format!("{RIGHT}\n\nONE = 1\n"));
    assert_has(&accepted(&project, "origin main"), "Gate \"tests\" passed");
}

#[test]
#[ignore = "needs real tools"]
fn a_broken_commit_whose_fix_is_not_committed_is_refused() {
    let project = with_remote(calculator(""));
    commit(&project, "calc.py", WRONG);
    project.write("calc.py", RIGHT);
    refused(&project, "origin main");
    project.git(&["add", "calc.py"]);
    refused(&project, "origin main");
    project.git(&["reset", "-q"]);
    project.git(&["update-index", "--assume-unchanged", "calc.py"]);
    refused(&project, "origin main");
    assert_eq!(project.read("calc.py"), RIGHT);
}

#[test]
fn a_configuration_that_is_not_committed_applies_with_the_persons_own_over_it() {
    let project = Sandbox::new();
    project.write(".gitignore", "formatters.local.toml\n");
    project.commit();
    let project = with_remote(project);
    commit(&project, "a.txt", "a\n");
    project.write("formatters.toml", "[gate.tests]\nrun = 'echo red; false'\n");
    project.write("formatters.local.toml", "[edit]\ntimeout = '9s'\n");
    assert_has(&refused(&project, ""), "red");
    project.write("formatters.local.toml", "[gate.tests]\nrun = 'true'\n");
    accepted(&project, "");
}

#[test]
#[ignore = "needs real tools"]
fn a_commit_that_needs_an_untracked_file_is_refused() {
    let project = with_remote(calculator(""));
    commit(&project, "calc.py", "from helper import add\n\n__all__ = [\"add\"]\n");
    project.write("helper.py", RIGHT);
    assert_has(&refused(&project, "origin main"), "No module named 'helper'");
}

#[test]
#[ignore = "needs real tools"]
fn a_dirty_tree_does_not_stop_a_good_commit_and_nothing_is_moved() {
    let project = with_remote(calculator(""));
    commit(&project, "notes.txt", "a\n");
    project.write("calc.py", WRONG);
    project.write("test_new.py", "assert False\n");
    project.write("notes.txt", "b\n");
    project.git(&["add", "notes.txt"]);
    let state = || project.shell("git status -s; git diff HEAD; git stash list; git worktree list");
    let before = state().stdout;
    accepted(&project, "origin main");
    assert_eq!(state().stdout, before);
}

#[test]
fn each_ref_is_judged_by_its_own_commit() {
    let project = with_remote(counted(""));
    for (branch, state) in [("fine", "better\n"), ("broken", "bad\n")] {
        project.git(&["switch", "-q", "-c", branch, "main"]);
        commit(&project, "state.txt", state);
    }
    accepted(&project, "origin fine");
    project.git(&["switch", "-q", "main"]);
    assert_has(&refused(&project, "origin broken"), "checking broken at");
    refused(&project, "origin fine:other broken");
    refused(&project, "origin broken~0:refs/heads/z");
    project.git(&["tag", "-a", "-m", "Release", "v1", "broken"]);
    refused(&project, "origin v1");
}

#[test]
fn a_push_that_sends_no_new_commit_runs_nothing() {
    let project = with_remote(counted(""));
    project.git(&["tag", "-a", "-m", "Release", "v1"]);
    project.git(&["tag", "a-file", "HEAD:state.txt"]);
    for arguments in ["origin main", "origin main:old", "origin :old", "origin v1 a-file"] {
        assert_eq!(accepted(&project, arguments), "", "{arguments}");
    }
    assert_eq!(runs(&project), 0);
}

#[test]
fn a_force_push_over_an_unfetched_commit_is_judged() {
    let project = with_remote(counted(""));
    let theirs = "git clone -q ../remote.git ../other && cd ../other \
        && git commit -q --allow-empty -m Theirs && git push -q";
    assert_eq!(project.shell(theirs).code, 0);
    commit(&project, "state.txt", "bad\n");
    refused(&project, "--force origin main");
    commit(&project, "state.txt", "better\n");
    accepted(&project, "--force origin main");
}

#[test]
#[ignore = "needs real tools"]
fn a_commit_that_only_deletes_is_judged() {
    let project = with_remote(calculator(""));
    project.git(&["rm", "-q", "calc.py"]);
    project.commit();
    assert_has(&refused(&project, "origin main"), "No module named 'calc'");
}

#[test]
#[ignore = "needs real tools"]
fn only_new_lines_and_findings_count_unless_no_remote_has_anything() {
    let project = Sandbox::new().with_python().with_config(RUFF);
    let old = legacy_python(&project);
    let project = with_remote(project);
    project.git(&["switch", "-q", "-c", "topic"]);
    commit(&project, "old.py", &old.replace("return a+b+missing7\n", "return a+brandnew\n"));
    let said = refused(&project, "origin topic");
    assert_has(&said, "+    return a + brandnew");
    assert_eq!(said.matches("F821").count(), 1, "{said}");

    commit(&project, "old.py", &old.replace("return a+b+missing7\n", "return a+b\n"));
    let said = refused(&project, "origin topic");
    let advice = said.split('`').find(|part| part.starts_with("editgate fix")).unwrap();
    assert_eq!(project.shell(advice).code, 0);
    project.commit();
    accepted(&project, "origin topic");

    project.git(&["init", "-q", "--bare", "../empty.git"]);
    project.git(&["remote", "remove", "origin"]);
    assert_has(&push(&project, "../empty.git topic").stdout, "119 findings");
}

#[test]
fn a_pass_at_stop_is_reused_for_the_identical_tree_only() {
    let project = with_remote(counted(""));
    project.agent_writes("state.txt", "better\n");
    project.stop().assert_silent();
    project.commit();
    assert_has(&accepted(&project, "origin main"), "has passed on these exact files");
    assert_eq!(runs(&project), 1);

    project.agent_writes("state.txt", "best\n");
    project.agent_writes("extra.txt", "not committed\n");
    project.stop().assert_silent();
    project.git(&["commit", "-q", "-m", "Part", "state.txt"]);
    assert_eq!(project.run(&["pre-push"]).code, 0);
    assert_eq!(runs(&project), 3);
    assert_eq!(project.run(&["pre-push", "--no-cache"]).code, 0);
    assert_eq!(runs(&project), 4);
}

#[test]
fn standalone_it_judges_what_a_push_of_head_would_send() {
    let project = with_remote(counted("[gate.slow]\nrun = \"false\"\non = [\"stop\"]\n"));
    assert_eq!(project.run(&["pre-push"]).stdout, "There is nothing to push.\n");
    commit(&project, "state.txt", "bad\n");
    assert_eq!(project.run(&["pre-push"]).code, 1);
    commit(&project, "state.txt", "better\n");
    assert_eq!(project.run(&["pre-push"]).code, 0);

    let garbled = project.shell("echo nonsense | editgate pre-push origin url");
    assert_eq!(garbled.code, 2);
    assert_has(&garbled.stderr, "not from git's pre-push hook");
    assert_has(&Sandbox::new().run(&["pre-push"]).stderr, "no commit to push yet");
}

#[test]
fn a_test_that_runs_git_from_a_linked_work_tree_leaves_the_repository_alone() {
    let gate = "[gate.git]\nrun = \"cd $(mktemp -d -p ~) && git init -q && git commit -q --allow-empty -m Test\"\n";
    let mut project = with_remote(counted(gate));
    project.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("{}/remote.git", project.outside.display()),
    ]);
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.cwd = project.outside.join("linked");
    commit(&project, "../linked/state.txt", "better\n");
    let head = project.git(&["rev-parse", "HEAD"]);
    assert_has(&accepted(&project, "origin linked"), "Gate \"git\" passed");
    assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
    assert_eq!(project.git(&["config", "core.bare"]), "false");
}

#[test]
fn killing_it_during_a_gate_costs_no_work_and_the_next_push_is_judged() {
    let gate = "[gate.slow]\nrun = \"test -e ~/pid || { echo $$ >~/gate; echo $PPID >~/pid; sleep 600; }\"\n";
    let project = with_remote(counted(gate));
    commit(&project, "state.txt", "better\n");
    project.write("state.txt", "unsaved work\n");
    std::thread::scope(|scope| {
        scope.spawn(|| refused(&project, "origin main"));
        assert!(eventually(|| project.shell("test -s ~/pid").code == 0));
        project.shell("kill -KILL $(cat ~/pid)");
    });
    project.assert_ended("../home/gate");
    assert_eq!(project.read("state.txt"), "unsaved work\n");
    assert_eq!(project.git(&["stash", "list"]), "");
    accepted(&project, "origin main");
}

/// A package under `src`, installed as editable in an environment that also has pytest.
pub fn editable(environment: &str) -> Sandbox {
    let project = Sandbox::new().with_config("[gate.tests]\nrun = \"python -m pytest -q\"\n");
    project.write("src/calc.py", RIGHT);
    project.write("tests/test_calc.py", TEST);
    let site = "import site; print(site.getsitepackages()[0])";
    let install = format!(
        "python3 -m venv --without-pip {environment} && site=$({environment}/bin/python -c '{site}') \
        && echo $PWD/src >$site/__editable__.calc.pth && {}/.venv/bin/python -c '{site}' >$site/tools.pth",
        toolbox("python").display()
    );
    assert_eq!(project.shell(&install).code, 0);
    project.commit();
    project
}

#[test]
#[ignore = "needs real tools"]
fn an_editable_install_imports_the_commit_and_not_the_work_tree() {
    let activated = editable("../environment");
    let bin = activated.outside.join("environment/bin");
    for project in [editable(".venv"), activated.with_path(&bin)].map(with_remote) {
        commit(&project, "src/calc.py", WRONG);
        project.write("src/calc.py", RIGHT);
        assert_has(&refused(&project, "origin main"), "assert -1 == 3");
        commit(&project, "src/calc.py", &format!("{RIGHT}# mended\n"));
        project.write("src/calc.py", WRONG);
        accepted(&project, "origin main");
    }
}

#[test]
#[ignore = "needs real tools"]
fn an_editable_install_that_cannot_be_redirected_is_refused_with_the_cause() {
    let project = with_remote(editable("../unused"));
    let site = project.shell("python3 -m site --user-site").stdout;
    project.write(
        &format!("{}/calc.pth", site.trim()),
        format!("{}\n", project.path("src").display()),
    );
    commit(&project, "src/calc.py", WRONG);
    project.write("src/calc.py", RIGHT);
    let said = refused(&project, "origin main");
    assert_has(&said, "calc.pth is an editable install of this work tree");
    assert_lacks(&said, "passed");
}

#[test]
#[ignore = "needs real tools"]
fn a_workspace_package_is_taken_from_the_commit_and_the_rest_from_node_modules() {
    let project = Sandbox::new().with_config("[gate.tests]\nrun = \"vitest run\"\n");
    let source = |sign: char| format!("export const add = (a, b) => a {sign} b;\n");
    project.write("package.json", r#"{"type": "module", "workspaces": ["calc"]}"#);
    project.write("calc/package.json", r#"{"name": "calc", "type": "module", "main": "index.js"}"#);
    project.write("calc/index.js", source('+'));
    project.write(
        "add.test.js",
        "import { expect, test } from 'vitest';\nimport { add } from 'calc';\n\
        test('adds', () => expect(add(1, 2)).toBe(3));\n",
    );
    std::fs::create_dir_all(project.path("node_modules/.bin")).unwrap();
    for name in ["node_modules/vitest", "node_modules/.bin/vitest"] {
        link(&toolbox("node").join(name), &project.path(name));
    }
    link("../calc".as_ref(), &project.path("node_modules/calc"));
    project.commit();
    let project = with_remote(project);

    commit(&project, "calc/index.js", &source('-'));
    project.write("calc/index.js", source('+'));
    assert_has(&refused(&project, "origin main"), "expected -1 to be 3");
    commit(&project, "calc/index.js", &(source('+') + "// mended\n"));
    project.write("calc/index.js", source('-'));
    accepted(&project, "origin main");
}

#[test]
#[ignore = "needs real tools"]
fn go_and_cargo_test_the_commit_in_a_dirty_tree() {
    let gates =
        "[gate.go]\nrun = \"go test ./...\"\n[gate.cargo]\nrun = \"cargo test -q --offline\"\n";
    let project = Sandbox::new().with_go().with_config(gates);
    let write = |sum: u32| {
        let go = format!(
            "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {{\n\tif 1+2 != {sum} {{\n\t\tt.Fatal(\"wrong\")\n\t}}\n}}\n"
        );
        project.write("calc_test.go", go);
        project.write(
            "src/lib.rs",
            format!("#[test]\nfn adds() {{\n    assert_eq!(1 + 2, {sum});\n}}\n"),
        );
    };
    project.write("go.mod", "module calc\n\ngo 1.21\n");
    project.write("Cargo.toml", "[package]\nname = \"calc\"\nedition = \"2021\"\n");
    project.commit();
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project.script(".git/hooks/pre-push", r#"exec editgate pre-push "$@""#);

    write(4);
    project.commit();
    write(3);
    assert_has(&refused(&project, "origin main"), "2 gates failed");
    project.commit();
    write(4);
    assert_has(&accepted(&project, "origin main"), "2 gates passed");
}

#[test]
#[ignore = "needs real tools"]
fn a_test_that_failed_at_a_push_is_known_at_the_next_stop() {
    let project = with_remote(calculator(""));
    commit(&project, "calc.py", WRONG);
    project.write("notes.txt", "dirty\n");
    refused(&project, "origin main");
    run(&project, "rm notes.txt");
    project.prompt();
    project.agent_writes("other.txt", "new\n");
    assert_has(project.stop().reason(), "failed before this turn");
}
