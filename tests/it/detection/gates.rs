//! The file that `init` writes: the tools that it lists and the test commands that it proposes.

use serde_json::{Value, json};

use super::{BLACK, PRETTIER, project};
use crate::support::{assert_has, assert_lacks};

const PYTHON_TEST: (&str, &str) = ("tests/test_a.py", "def test_a(): ...\n");
const CRATE: &str = "[package]\nname = 'a'";

/// The gates that `init --yes` writes, each as `folder: command`.
pub fn gates(files: &[(&str, &str)]) -> Vec<String> {
    let project = project(files);
    project.succeeds(&["init", "--yes"]);
    crate::ecosystems::gates(&project)
}

fn for_scripts(scripts: Value, lockfile: &str) -> Vec<String> {
    gates(&[("package.json", &json!({ "scripts": scripts }).to_string()), (lockfile, "")])
}

#[test]
fn python_tests_run_through_the_projects_manager() {
    assert_eq!(gates(&[BLACK, PYTHON_TEST, ("uv.lock", "")]), ["uv run pytest -q"]);
    assert_eq!(
        gates(&[("pyproject.toml", "[tool.poetry]"), PYTHON_TEST]),
        ["poetry run pytest -q"]
    );
    assert_eq!(gates(&[BLACK, PYTHON_TEST]), ["pytest -q"]);
    let plain = ("test/test_a.py", "import unittest\n");
    assert_eq!(gates(&[BLACK, plain]), ["python3 -m unittest discover -s test"]);
    assert_eq!(gates(&[("manage.py", ""), ("app/tests.py", "")]), ["python3 manage.py test"]);
    assert!(gates(&[BLACK, ("a.py", ""), ("uv.lock", "")]).is_empty());
}

#[test]
fn a_test_script_runs_through_the_projects_manager() {
    for (lockfile, run) in [
        ("package-lock.json", "npm test"),
        ("pnpm-lock.yaml", "pnpm test"),
        ("yarn.lock", "yarn test"),
        ("bun.lock", "bun run test"),
    ] {
        assert_eq!(for_scripts(json!({ "test": "jest" }), lockfile), [run]);
    }
    let declared = r#"{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}"#;
    assert_eq!(gates(&[("package.json", declared), ("package-lock.json", "")]), ["yarn test"]);
    let all = json!({ "test": "pnpm run '/^test:.*/'", "test:spec": "vitest run" });
    assert_eq!(for_scripts(all, "pnpm-lock.yaml"), ["pnpm run test:spec"]);
}

#[test]
fn no_proposed_command_watches() {
    let npm = |scripts| for_scripts(scripts, "package-lock.json");
    assert_eq!(npm(json!({ "test": "vitest" })), ["npm test -- --run"]);
    assert_eq!(for_scripts(json!({ "test": "tsc && vitest" }), "yarn.lock"), ["yarn test --run"]);
    assert_eq!(for_scripts(json!({ "test": "vitest" }), "pnpm-lock.yaml"), ["pnpm run test --run"]);
    assert_eq!(npm(json!({ "test": "react-scripts test" })), ["npm test -- --watchAll=false"]);
    assert_eq!(npm(json!({ "test": "jest --watch", "test:ci": "jest" })), ["npm run test:ci"]);
    let indirect = json!({ "test": "npm run unit", "unit": "mocha --watch" });
    assert!(npm(indirect).is_empty());
    assert!(npm(json!({ "test": "vitest && eslint ." })).is_empty());
    assert!(gates(&[("Makefile", "test:\n\tcargo watch -x test\n")]).is_empty());
}

#[test]
fn a_placeholder_script_is_no_gate() {
    for line in ["echo \"Error: no test specified\" && exit 1", "exit 0", ""] {
        assert!(for_scripts(json!({ "test": line }), "package-lock.json").is_empty(), "{line}");
    }
}

#[test]
fn tests_in_a_browser_are_no_gate_even_through_a_workspace() {
    let root = r#"{"workspaces": ["web"], "scripts": {"test": "bun run --filter web test"}}"#;
    let web = r#"{"scripts": {"test": "bunx playwright test"}}"#;
    assert!(gates(&[("package.json", root), ("web/package.json", web)]).is_empty());
}

#[test]
fn a_workspace_has_one_gate_and_a_go_module_has_its_own() {
    let cargo = [
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\nexclude = ['apart']"),
        ("crates/a/Cargo.toml", CRATE),
        ("apart/Cargo.toml", CRATE),
    ];
    assert_eq!(gates(&cargo), ["apart: cargo test", "cargo test --workspace"]);
    let go = [
        ("go.work", "use ./api\nuse ./cli\nuse ./untested\n"),
        ("api/go.mod", ""),
        ("api/a_test.go", ""),
        ("cli/go.mod", ""),
        ("cli/cmd/a_test.go", ""),
        ("untested/go.mod", ""),
    ];
    assert_eq!(gates(&go), ["api: go test ./...", "cli: go test ./..."]);
    let tested = r#"{"scripts": {"test": "jest"}}"#;
    let mut pnpm = vec![("pnpm-workspace.yaml", ""), ("packages/a/package.json", tested)];
    assert_eq!(gates(&pnpm), ["packages/a: pnpm test"]);
    pnpm.push(("package.json", r#"{"scripts": {"test": "pnpm -r test"}}"#));
    assert_eq!(gates(&pnpm), ["pnpm test"]);
}

#[test]
fn each_package_of_a_mixed_repository_has_a_gate_and_no_example_does() {
    let tested = r#"{"scripts": {"test": "jest"}}"#;
    let files = [
        ("backend/pyproject.toml", ""),
        ("backend/uv.lock", ""),
        ("backend/tests/test_a.py", ""),
        ("web app/package.json", tested),
        ("examples/one/package.json", tested),
        ("backend/tests/fixtures/Cargo.toml", CRATE),
        ("backend/testing/sample/pytest.ini", ""),
        ("vendor/a/Cargo.toml", CRATE),
        ("broken/package.json", "{"),
    ];
    assert_eq!(gates(&files), ["backend: uv run pytest -q", "web app: npm test"]);
}

#[test]
fn a_recipe_is_proposed_where_no_runner_is_known() {
    assert_eq!(gates(&[("Makefile", "CC := cc\r\ntest: all\r\n\t./run\r\n")]), ["make test"]);
    assert_eq!(gates(&[("justfile", "@test *flags:\n    ./run\n")]), ["just test"]);
    assert!(
        gates(&[("justfile", "test name:\n    ./run\n"), ("Makefile", "test := 1")]).is_empty()
    );
    assert_eq!(gates(&[("Makefile", "test:\n\t./run\n"), ("Cargo.toml", CRATE)]), ["make test"]);
    assert_eq!(gates(&[("deno.json", r#"{"tasks": {"test": "deno test"}}"#)]), ["deno task test"]);
}

#[test]
#[ignore = "needs real tools"]
fn a_test_command_never_runs_until_it_is_accepted() {
    let project = project(&[("Makefile", "test:\n\ttouch ran\n")]);
    project.commit();
    assert_has(&project.succeeds(&["init"]), "`--yes` accepts `make test`");
    project.prompt();
    project.agent_writes("a.c", "int a;\n");
    assert!(!project.stop().blocks());
    project.run(&["check", "--all"]);
    assert!(!project.path("ran").exists());

    assert_has(&project.succeeds(&["init", "--yes"]), "`make test` must pass.");
    assert!(!project.path("ran").exists());
    assert_eq!(project.run(&["check", "--all"]).code, 0);
    assert!(project.path("ran").exists());
}

#[test]
fn a_tool_that_only_one_folder_gets_is_named_with_that_folder() {
    let project = project(&[("web/.prettierrc", "{}"), ("web/a.js", ""), ("b.js", "")]);
    assert_has(&project.succeeds(&["init", "--yes"]), "javascript: prettier in web/");
}

#[test]
fn the_written_file_gives_every_file_the_tools_that_it_had() {
    let sources = ["a.py", "tests/fixtures/a.py", "a.js", "web/a.js"];
    let project = project(&[BLACK, PRETTIER, ("web/biome.json", "{}")]);
    sources.iter().for_each(|file| project.write(file, ""));
    let before = sources.map(|file| project.tools(file));
    assert_eq!(before, ["black", "", "prettier", "biome"]);

    let said = project.succeeds(&["init", "--yes"]);
    assert_eq!(sources.map(|file| project.tools(file)), before);
    assert_has(&said, "python: black");
    assert_has(&said, "javascript: biome in web/, prettier");
    let written = project.read("formatters.toml");
    assert_has(&written, "[lang.python]\nfix = [\"black\"]");
    assert_lacks(&written, "[lang.javascript]");
}
