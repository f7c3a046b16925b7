//! The scripts and recipes with which a project formats and lints itself.

use serde_json::{Value, json};

use super::project;
use crate::support::{Sandbox, assert_has, assert_lacks};

fn with_scripts(scripts: Value) -> Sandbox {
    let manifest = json!({ "scripts": scripts, "devDependencies": { "prettier": "3" } });
    project(&[("package.json", &manifest.to_string()), ("src/a.ts", ""), ("test/a.ts", "")])
}

#[test]
#[ignore = "needs real tools"]
fn a_formatter_reaches_only_what_its_scripts_run_it_on() {
    let project = with_scripts(json!({
        "format": "prettier --check --cache --no-semi \"src/**/*.{js,ts}\" '!src/raw/**'",
        "format:docs": "prettier --write ./docs",
        "lint": "npm-run-all prettier && npm run format",
    }))
    .with_node("node");
    let files = [
        ("src/deep/a.ts", "x=1;\n", "x = 1\n"),
        ("docs/a.md", "*  a\n", "- a\n"),
        ("src/raw/a.ts", "x=1;\n", "x=1;\n"),
        ("src/a.json", "[1,2]\n", "[1,2]\n"),
        ("README.md", "*  a\n", "*  a\n"),
    ];
    files.iter().for_each(|(file, before, _)| project.write(file, before));
    assert_eq!(project.run(&["fix", "--all"]).code, 0);
    for (file, _, after) in files {
        assert_eq!(project.read(file), after, "{file}");
    }
    assert_has(&project.explanation("README.md"), "in package.json is for other files");
}

#[test]
fn a_script_whose_files_cannot_be_told_bounds_nothing() {
    for scripts in [
        json!({ "format": "prettier --write ." }),
        json!({ "format": "prettier --write $(git ls-files)" }),
        json!({ "format": "git ls-files | xargs prettier --write", "lint": "prettier -c src" }),
        json!({ "generate": "make-client && prettier --write src" }),
    ] {
        assert_eq!(with_scripts(scripts.clone()).tools("README.md"), "prettier", "{scripts}");
    }
}

#[test]
fn a_script_that_calls_a_script_named_after_the_tool_is_not_a_call_of_the_tool() {
    let scripts = json!({ "prettier": "prettier src", "fix": "yarn prettier --write" });
    let project = with_scripts(scripts);
    assert_eq!([project.tools("src/a.ts"), project.tools("test/a.ts")], ["prettier", ""]);
}

#[test]
fn lint_staged_adds_its_files() {
    let project = with_scripts(json!({ "format": "prettier --write src" }));
    project
        .write(".lintstagedrc.json", r#"{"*.@(md|yml)": ["prettier -w"], "*.ts?(x)": "oxlint"}"#);
    for (file, tools) in [
        ("src/a.tsx", "oxlint prettier"),
        ("test/a.ts", "oxlint"),
        ("docs/a.md", "prettier"),
        ("a.json", ""),
    ] {
        assert_eq!(project.tools(file), tools, "{file}");
    }
}

#[test]
fn scripts_settle_between_configured_tools() {
    let tools = |scripts| {
        let project = with_scripts(scripts);
        project.write(".prettierrc", "{}");
        project.write("biome.json", "{}");
        project.tools("src/a.ts")
    };
    assert_eq!(tools(json!({ "lint": "biome ci" })), "biome");
    assert_eq!(
        tools(json!({ "lint": "biome lint", "fmt": "prettier -w ." })),
        "biome-lint prettier"
    );
    let apart = json!({ "lint": "biome lint", "fmt": "biome format --write" });
    assert_eq!(tools(apart), "biome-lint biome-format");
    let all = json!({ "lint": "biome lint", "fmt": "biome format", "check": "biome check" });
    assert_eq!(tools(all), "biome");
}

#[test]
fn only_options_that_set_style_are_taken_from_a_script() {
    let project = with_scripts(json!({
        "lint": "biome check --write --unsafe ./ > /dev/null 2>&1",
        "typecheck": "tsc --build --force",
    }));
    for option in ["--unsafe", "null", "2>"] {
        assert_lacks(&project.arguments("src/a.ts", "biome"), option);
    }
    assert_lacks(&project.arguments("src/a.ts", "tsc"), "--build");
}

#[test]
fn a_recipe_is_evidence_with_its_variables_and_folder() {
    let makefile = "SOURCES := src\nblack = $(PYTHON) -m black -S -l 120\n\n\
                    .PHONY: format\nformat: deps\n\t@$(black) $(SOURCES)\n\
                    \tcd infra && terraform fmt -recursive -check\n\tgofmt -s -w src; true\n";
    let project = project(&[("Makefile", makefile), ("src/a.py", ""), ("go.mod", "module a")]);
    assert_has(&project.arguments("src/a.py", "black"), "-S -l 120");
    assert_eq!(project.tools("setup.py"), "");
    assert_eq!(project.arguments("infra/main.tf", "terraform-fmt"), "fmt -no-color -");
    assert_eq!(project.tools("other/main.tf"), "");
    assert_eq!(project.arguments("src/a.go", "gofmt"), "-s");
    assert_eq!(project.tools("main.go"), "gofmt");
}

#[test]
fn just_and_deno_tasks_are_read_too() {
    let project = project(&[
        ("justfile", "fmt *files:\n    shfmt -i 2 -w {{files}}\n"),
        ("deno.json", r#"{"tasks": {"check": "deno fmt --check && deno lint"}}"#),
    ]);
    assert_has(&project.arguments("bin/a.sh", "shfmt"), "-i 2 --filename");
    assert_eq!(project.tools("a.ts"), "deno-fmt | deno-lint");
}
