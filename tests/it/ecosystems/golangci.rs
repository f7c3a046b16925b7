//! What the fixtures of golangci-lint do not show: its first version, and a held edit.

use crate::catalog::fixture::sandbox_with;
use crate::support::{Sandbox, assert_has};

fn module(set: &str, settings: &str) -> Sandbox {
    let project = sandbox_with(&["go".to_owned(), set.to_owned()]);
    project.write("formatters.toml", "edit.timeout = \"10m\"\nedit.wait = \"10m\"\n");
    project.write("go.mod", "module example.com/app\n\ngo 1.22\n");
    project.write(".golangci.yml", settings);
    project.commit();
    project
}

#[test]
#[ignore = "needs real tools"]
fn heavy_version_1_reports_its_findings() {
    let project = module("eco-previous", "linters:\n  disable-all: true\n  enable: [misspell]\n");
    project.write("app/app.go", "package app\n\n// We recieve it.\nfunc Run() {}\n");
    let ran = project.run(&["check", "app/app.go"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_has(&(ran.stdout + &ran.stderr), "app/app.go:3:7");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_an_edit_gets_the_other_formatters_and_keeps_its_unused_import() {
    let project = module("large", "version: \"2\"\nformatters:\n  enable: [gofumpt, goimports]\n");
    project.prompt();
    let start = "package app\n\nimport \"os\"\n\nfunc One() int {\n";
    project.agent_writes("app.go", format!("{start}\n\treturn 1\n}}\n").as_str());
    assert_eq!(project.read("app.go"), format!("{start}\treturn 1\n}}\n"));
}
