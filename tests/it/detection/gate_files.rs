//! The `files` that `init` gives to the gate of a package.

use super::project;

const PYTHON: &str = "[project]\nname = \"api\"\n[dependency-groups]\ndev = [\"pytest\"]\n";
const TEST: (&str, &str) = ("api/tests/test_a.py", "def test_a(): ...\n");
const WEB: (&str, &str) = ("web/package.json", r#"{ "name": "web" }"#);
const APP: &str = r#"{ "name": "app", "scripts": { "test": "vitest run" } }"#;

fn files_of_gate(dir: &str, files: &[(&str, &str)]) -> String {
    let project = project(files);
    project.succeeds(&["init", "--yes"]);
    let config: serde_json::Value = toml::from_str(&project.read("formatters.toml")).unwrap();
    let gate = config["gate"].as_object().unwrap().values().find(|it| it["dir"] == dir).unwrap();
    gate.get("files").map(|files| super::words(files).join(" ")).unwrap_or_default()
}

#[test]
fn a_gate_leaves_out_only_the_packages_that_it_cannot_reach() {
    let api = [("api/pyproject.toml", PYTHON), TEST, WEB, ("docs/a.txt", ""), ("schema/a.sql", "")];
    let (apart, with_web) = ("/* !/*.md !/docs/ !/web/ /api/", "/* !/*.md !/docs/ /api/ /web/");
    for (code, expected) in [
        ("get('/web/home')", apart),
        ("open('../web/package.json')", with_web),
        ("Path(__file__).parents[1] / 'web'", with_web),
        ("open('../docs/a.txt'), open('../README.md')", "/* !/web/ /api/ /docs/"),
        ("glob('../*/package.json')", ""),
    ] {
        assert_eq!(files_of_gate("api", &[&api[..], &[("api/a.py", code)]].concat()), expected);
    }
}

#[test]
fn a_gate_has_the_packages_that_it_uses_at_any_depth() {
    let files = [
        ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "~look": ["libs/c/src"] } } }"#),
        ("app/package.json", APP),
        ("app/a.test.ts", "import { a } from '@shop/one/sub';\n"),
        ("libs/a/package.json", r#"{ "name": "@shop/one", "dependencies": { "two": "*" } }"#),
        ("libs/b/package.json", r#"{ "name": "two" }"#),
        ("libs/b/index.ts", "export * from '~look';\n"),
        ("libs/c/package.json", "{}"),
        ("libs/d/package.json", r#"{ "name": "@shop/one-more" }"#),
    ];
    assert_eq!(files_of_gate("app", &files), "/* !/*.md !/libs/ /app/ /libs/a/ /libs/b/ /libs/c/");
}

#[test]
fn a_gate_has_no_files_where_the_packages_cannot_be_read() {
    let api = [("api/pyproject.toml", PYTHON), TEST, WEB, ("core/setup.py", "setup()\n")];
    assert_eq!(files_of_gate("api", &api), "");
    let app = [("app/package.json", APP), ("app/a.test.ts", ""), ("web/package.json", "{ broken")];
    assert_eq!(files_of_gate("app", &app), "");
}
