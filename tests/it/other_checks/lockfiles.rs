//! Each lockfile's check, with its real manager. The packages are local, so nothing is downloaded.

use super::init;
use crate::catalog::fixture::sandbox_with;
use crate::support::{Sandbox, assert_has, toolbox};

/// `stale` is an edit of the manifest that its lockfile lacks. Returns the reason of Stop's block.
fn stop_after(project: Sandbox, files: &[(&str, &str)], lock: &str, stale: [&str; 2]) -> String {
    files.iter().for_each(|(path, text)| project.write(path, text));
    let ran = project.shell(lock);
    assert_eq!(ran.code, 0, "{ran:?}");
    project.write(
        "formatters.toml",
        "detect = false\nstop.timeout = \"20m\"\n[gate.tests]\nrun = \"true\"\n",
    );
    init(&project);
    let (manifest, text) = files[0];

    project.prompt();
    project.agent_writes(manifest, &format!("{text}\n"));
    let answer = project.stop();
    assert!(!answer.blocks(), "{answer:?}");
    assert_has(&project.run(&["log"]).stdout, "-lock");

    project.prompt();
    project.agent_edits(manifest, stale[0], stale[1]);
    project.stop().reason().to_owned()
}

fn with_programs(set: &str, bin: &str) -> Sandbox {
    Sandbox::new().with_path(&toolbox(set).join(bin))
}

fn python(set: &str, lock: &str) -> String {
    let manifest = "[project]\nname = \"shop\"\nversion = \"1\"\nrequires-python = \">=3.9\"\ndependencies = []\n";
    let project = with_programs(set, ".venv/bin").with_env("PDM_CHECK_UPDATE", "0");
    project.write(".gitignore", ".pdm-python\n");
    stop_after(project, &[("pyproject.toml", manifest)], lock, ["3.9", "3.10"])
}

fn node(project: Sandbox, lock: &str) -> String {
    let files = [
        (
            "package.json",
            r#"{ "name": "shop", "license": "MIT", "dependencies": { "a": "file:./a" } }"#,
        ),
        ("a/package.json", r#"{ "name": "a", "version": "1.0.0" }"#),
        (".gitignore", ".yarn\n.pnp.*\n"),
    ];
    stop_after(project, &files, lock, [r#""a": "#, r#""is-odd": "3", "a": "#])
}

#[test]
#[ignore = "needs real tools"]
fn uv() {
    assert_has(
        &python("hook-runners", "uv lock --offline"),
        "If uv.lock is out of date, run `uv lock`",
    );
}

#[test]
#[ignore = "needs real tools"]
fn poetry() {
    assert_has(&python("env-python", "poetry lock"), "run `poetry lock`");
}

#[test]
#[ignore = "needs real tools"]
fn pdm() {
    assert_has(&python("env-python", "pdm lock"), "run `pdm lock --update-reuse`");
}

#[test]
#[ignore = "needs real tools"]
fn npm() {
    assert_has(&node(Sandbox::new(), "npm install --offline"), "run `npm install`");
}

#[test]
#[ignore = "needs real tools"]
fn pnpm() {
    let project = with_programs("env-node", "node_modules/.bin");
    assert_has(&node(project, "pnpm install --offline"), "run `pnpm install`");
}

#[test]
#[ignore = "needs real tools"]
fn yarn_4() {
    let project = with_programs("env-node", "node_modules/.bin");
    assert_has(&node(project, "touch yarn.lock && yarn install"), "run `yarn install`");
}

#[test]
#[ignore = "needs real tools"]
fn yarn_1() {
    let project = with_programs("hook-tools", "node_modules/.bin");
    assert_has(&node(project, "yarn install --offline"), "run `yarn install`");
}

#[test]
#[ignore = "needs real tools"]
fn bun() {
    let project = with_programs("runners", "node_modules/.bin");
    assert_has(&node(project, "bun install"), "run `bun install`");
}

#[test]
fn cargo() {
    let files =
        [("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\n"), ("src/lib.rs", "")];
    let said =
        stop_after(Sandbox::new(), &files, "cargo generate-lockfile --offline", ["0.1", "0.2"]);
    assert_has(&said, "run `cargo update --workspace`");
}

#[test]
#[ignore = "needs real tools"]
fn go_is_held_to_be_tidy_only_where_ci_holds_it() {
    let manifest = "module shop\n\ngo 1.23\n\nrequire a v0.0.0\n\nreplace a => ./a\n";
    let files = [
        ("go.mod", manifest),
        ("shop.go", "package shop\n\nimport _ \"a\"\n"),
        ("a/go.mod", "module a\n"),
        ("a/a.go", "package a\n"),
    ];
    let said =
        stop_after(Sandbox::new().with_go(), &files, "touch go.sum", ["require a v0.0.0", ""]);
    assert_has(&said, "run `go mod tidy`");

    let project = Sandbox::new().with_go();
    project.write(".gitlab-ci.yml", "tidy:\n  script: [go mod tidy, git diff --exit-code]\n");
    assert_has(
        &stop_after(project, &files, "touch go.sum", ["v0.0.0", "v0.0.0 // indirect"]),
        "go mod tidy -diff",
    );
}

#[test]
#[ignore = "needs real tools"]
fn heavy_bundler() {
    let project = sandbox_with(&["eco-debian".to_owned()]);
    let said = stop_after(
        project,
        &[("Gemfile", "gem \"rake\"\n")],
        "bundle lock --local",
        ["gem", "gem \"json\"\ngem"],
    );
    assert_has(&said, "run `bundle install`");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_composer() {
    let manifest =
        r#"{ "require": { "php": ">=7" }, "repositories": [{ "packagist.org": false }] }"#;
    let project = sandbox_with(&["eco-debian".to_owned()]);
    project.write(".gitignore", "vendor\n");
    let said =
        stop_after(project, &[("composer.json", manifest)], "composer update -n", ["7", "8"]);
    assert_has(&said, "run `composer update");
}
