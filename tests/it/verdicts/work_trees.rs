//! A work tree is checked on its own code.

use super::{FAILS, assert_told, project, run};
use crate::support::{Sandbox, assert_has};

const NESTED: &str = ".claude/worktrees/one";

/// Adds a linked work tree, and starts a turn there.
fn enter(project: &mut Sandbox, folder: &str) {
    project.git(&["worktree", "add", "-q", "--detach", folder]);
    project.cwd = dunce::canonicalize(project.path(folder)).unwrap();
    project.session = folder.into();
    project.prompt();
}

#[test]
#[ignore = "needs real tools"]
fn a_workspace_package_from_the_main_tree_is_no_pass_until_the_install_that_is_named() {
    let manifest = r#"{ "workspaces": ["core"], "scripts": { "test": "node app.js" } }"#;
    let files = [
        (".gitignore", "node_modules\n.claude\npackage-lock.json\n"),
        ("package.json", manifest),
        ("core/package.json", r#"{ "name": "core", "version": "1.0.0" }"#),
        ("core/index.js", "exports.n = 1;\n"),
        ("app.js", "process.exit(require('core').n - 1);\n"),
    ];
    let mut project = project("detect = false\n[gate.tests]\nrun = \"npm test\"\n", &files);
    run(&project, "npm install --offline --no-audit");
    enter(&mut project, NESTED);
    project.agent_writes(&format!("{NESTED}/core/index.js"), "exports.n = 2;\n");
    assert_told(&project.stop(), "Run `npm install` there.");
    project.prompt();
    project.agent_runs("npm install --offline --no-audit");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_build_folder_that_all_work_trees_share_does_not_pass_a_red_one() {
    let library = |sum| format!("#[test]\nfn adds() {{\n    assert_eq!({sum}, 5);\n}}\n");
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", &library("2 + 3")),
        (".gitignore", "Cargo.lock\n"),
    ];
    let project = project("detect = false\n[gate.tests]\nrun = \"cargo test -q --lib\"\n", &files);
    let shared = project.outside.join("target");
    let mut project = project.with_env("CARGO_TARGET_DIR", shared);
    enter(&mut project, "../red");
    project.agent_writes("../red/src/lib.rs", &library("2 * 3"));
    let red = (project.cwd.clone(), project.session.clone());
    enter(&mut project, "../green");
    project.agent_writes("../green/src/lib.rs", &library("3 + 2"));
    project.stop().assert_silent();
    (project.cwd, project.session) = red;
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_failure_inside_a_nested_work_tree_is_named_as_that_trees() {
    let config = "detect = false\n[gate.tests]\nrun = \"! grep -r --include='*.txt' bad .\"\n";
    let project = project(config, &[(".gitignore", ".claude\n")]);
    project.git(&["worktree", "add", "-q", "--detach", NESTED]);
    project.write(&format!("{NESTED}/state.txt"), "bad\n");
    project.prompt();
    project.agent_writes("state.txt", "good\n");
    assert_has(project.stop().reason(), &format!("{NESTED}/ belongs to another work tree"));
}

#[test]
fn a_work_tree_does_not_inherit_the_settings_of_a_removed_one_at_the_same_path() {
    let mut project = project("[gate.tests]\nrun = \"false\"\n", &[]);
    enter(&mut project, "../linked");
    project.agent_writes("../linked/notes.txt", "a\n");
    project.cwd = project.root.clone();
    project.write("formatters.toml", "[gate.tests]\nrun = \"true\"\n");
    run(&project, "git worktree remove --force ../linked && git commit -qam Mend");
    project.prompt();
    project.agent_runs("git worktree add -q --detach ../linked");
    project.stop().assert_silent();
}
