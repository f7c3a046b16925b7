//! The project's remaining commit hooks, run by their real runners.

use super::init;
use crate::catalog::fixture::sandbox_with;
use crate::support::{Sandbox, assert_has, assert_lacks, toolbox};

const LICENCE: &str =
    r#"for f; do grep -q SPDX "$f" || { echo "$f lacks its licence line"; exit 1; }; done"#;

const PRE_COMMIT: &str = r#"
repos:
- repo: local
  hooks:
  - {id: ruff, name: ruff, language: system, entry: ruff check, types: [python]}
  - {id: licence, name: licence, language: system, entry: sh licence.sh, types: [python]}
  - {id: client, name: client, language: system, entry: cp schema.txt client.txt, files: ^schema, pass_filenames: false}
  - {id: no-commit-to-branch, name: branch, language: fail, entry: not on main}
  - {id: own, name: own, language: system, entry: editgate check}
  - {id: house, name: house, language: system, entry: house-lint}
  - {id: message, name: message, language: fail, entry: too long, stages: [commit-msg]}
- repo: ../shared-hooks
  rev: v1.0
  hooks:
  - id: no-print
"#;

fn with_hooks(runner: &str) -> Sandbox {
    let project = Sandbox::new().with_python();
    let program = toolbox("hook-runners").join(".venv/bin").join(runner);
    project.script(&format!("../bin/{runner}"), &format!("exec {} \"$@\"", program.display()));
    let manifest = "- {id: no-print, name: no-print, language: pygrep, entry: 'print\\('}\n";
    project.write("../shared-hooks/.pre-commit-hooks.yaml", manifest);
    project.shell(
        "cd ../shared-hooks && git init -q && git add -A && git commit -qm a && git tag v1.0",
    );
    let repository = project.outside.join("shared-hooks");
    project.write(
        ".pre-commit-config.yaml",
        PRE_COMMIT.replace("../shared-hooks", repository.to_str().unwrap()),
    );
    project.write("licence.sh", LICENCE);
    project.write("old.py", "print(1)\n");
    project.write("schema.txt", "one\n");
    project.write("client.txt", "one\n");
    let bin = project.outside.join("bin");
    project.with_path(&bin)
}

fn runs_the_other_hooks_and_installs_none(runner: &str) {
    let project = with_hooks(runner);
    let said = init(&project);
    assert_has(
        &said,
        &format!("`SKIP=no-commit-to-branch,own,ruff {runner} run --files {{files}}` must pass"),
    );
    assert_has(
        &said,
        "no-commit-to-branch in .pre-commit-config.yaml: it is about the commit itself",
    );
    assert_has(&said, "message in .pre-commit-config.yaml: it runs at another stage");

    project.write("old.py", "print(2)\n");
    project.prompt();
    project.agent_writes("my tax.py", "print(20)\n");
    let answer = project.stop();
    assert_has(answer.reason(), "my tax.py lacks its licence line");
    ["old.py", "Skipped", "print("].iter().for_each(|part| assert_lacks(answer.reason(), part));
    assert_has(
        answer.for_person(),
        &format!("no-print, since some hooks are not installed; run `{runner} install-hooks`"),
    );
    assert_has(answer.for_person(), "house, since house-lint is not installed");
    assert_eq!(project.shell("find ~ -name .pre-commit-hooks.yaml").stdout, "");

    assert_eq!(project.shell(&format!("{runner} install-hooks")).code, 0);
    project.agent_writes("my tax.py", "# SPDX\nprint(20)\n");
    let answer = project.stop_again();
    assert_has(answer.reason(), "my tax.py:2:print(20)");
    assert_lacks(answer.for_person(), "install-hooks");

    project.agent_writes("my tax.py", "# SPDX\n");
    project.agent_writes("schema.txt", "two\n");
    let answer = project.stop_again();
    assert!(!answer.blocks(), "{answer:?}");
    assert_has(answer.for_person(), "gate \"hooks\" has changed client.txt.");
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), "");

    std::fs::remove_file(project.path(&format!("../bin/{runner}"))).unwrap();
    project.prompt();
    project.agent_writes("schema.txt", "three\n");
    let answer = project.stop();
    assert!(!answer.blocks(), "{answer:?}");
    assert_has(answer.for_person(), &format!("since {runner} is not installed"));
}

#[test]
#[ignore = "needs real tools"]
fn pre_commit() {
    runs_the_other_hooks_and_installs_none("pre-commit");
}

#[test]
#[ignore = "needs real tools"]
fn prek() {
    runs_the_other_hooks_and_installs_none("prek");
}

#[test]
#[ignore = "needs real tools"]
fn lefthook_neither_stages_nor_stashes() {
    let project = Sandbox::new().with_python().with_path(&toolbox("hook-tools").join("bin"));
    let jobs = "pre-commit:\n  commands:\n    \
        ruff: {run: 'ruff check {staged_files}', glob: '*.py'}\n    \
        licence: {run: 'sh licence.sh {staged_files}', glob: '*.py'}\n    \
        copy: {run: cp a.py copy.txt, glob: a.py, stage_fixed: true}\n    \
        format: {run: 'ruff format {staged_files}', glob: '*.py', stage_fixed: true}\n    \
        house: {run: house-lint}\n    \
        secrets: {run: gitleaks protect --staged}\n";
    project.write("lefthook.yml", jobs);
    project.write("licence.sh", LICENCE);
    project.write("a.py", "a = 1\n");
    // The formatter stays, since another fixer runs.
    assert_has(&init(&project), "LEFTHOOK_EXCLUDE=ruff,secrets ");

    project.prompt();
    project.agent_runs("echo 'a = 2' > a.py && git add a.py");
    project.agent_writes("a.py", "# SPDX\na = 3\n");
    project.agent_writes("it's.py", "b = 1\n");
    let answer = project.stop();
    assert_has(answer.reason(), "it's.py lacks its licence line");
    assert_lacks(answer.reason(), "not found");
    assert_has(answer.for_person(), "house, since house-lint is not installed");
    assert_eq!(project.read("copy.txt"), "# SPDX\na = 3\n");
    assert_eq!(project.git(&["show", ":a.py"]), "a = 2");
    assert!(!project.path(".git/hooks/pre-commit").exists());
}

#[test]
fn the_commands_of_lint_staged_become_gates_for_their_files() {
    let project = Sandbox::new();
    project.write("package.json", r#"{ "lint-staged": { "*.{md,txt}": "sh licence.sh" } }"#);
    project.write("licence.sh", LICENCE);
    project.write(".husky/pre-commit", "npx lint-staged\n");
    assert_lacks(&init(&project), "editgate does not");
    project.prompt();
    project.agent_writes("a.css", "");
    assert!(!project.stop().blocks());
    project.agent_writes("docs/a.md", "");
    assert_has(project.stop().reason(), "docs/a.md lacks its licence line");
}

#[test]
#[ignore = "needs real tools"]
fn a_command_of_lint_staged_keeps_the_formatter_that_follows_it() {
    let project = Sandbox::new().with_node("node");
    let commands = r#"{ "lint-staged": { "*.js": ["sh untidy.sh", "prettier --write"] } }"#;
    project.write("package.json", commands);
    project.write("untidy.sh", r#"for f; do echo 'let  a' >"$f"; done"#);
    project.write("a.js", "let a;\n");
    init(&project);
    project.commit();
    project.prompt();
    project.agent_writes("b.js", "let a;\n");
    assert!(!project.stop().blocks());
    assert_eq!(project.read("b.js"), "let a;\n");
    assert_has(
        &project.read("formatters.toml"),
        "sh untidy.sh {files} && prettier --write {files}",
    );
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_checker_that_gives_up_on_the_edited_text_blocks() {
    let project =
        sandbox_with(&["eco-python".to_owned()]).with_config("lang.yaml.check = [\"zizmor\"]\n");
    let workflow = "on: issues\npermissions: {}\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [run: ls]\n";
    project.write(".github/workflows/ci.yml", workflow);
    project.commit();
    project.prompt();
    project.agent_edits(".github/workflows/ci.yml", "runs-on", "run-on");
    assert_has(project.stop().reason(), "could read this file before the change");
}
