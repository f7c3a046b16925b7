//! Failures that come before any test runs.

use super::*;

#[track_caller]
fn assert_blocks_with(sandbox: &Sandbox, expected: &[&str]) {
    let stop = sandbox.stop_after_a_change();
    assert_in_order(stop.reason(), expected);
    assert_brief(stop.reason());
}

#[test]
#[ignore = "needs real tools"]
fn an_import_error_in_conftest_though_it_is_only_on_stderr() {
    let files = [("conftest.py", "import absent\n"), ("test_a.py", "def test_a():\n    pass\n")];
    let expected = [
        "First failure: conftest.py does not load\nconftest.py:1: in <module>\n",
        "ModuleNotFoundError: No module named 'absent'",
    ];
    assert_blocks_with(&project(python(), "pytest -q", &files), &expected);
}

#[test]
fn rustc_errors_lead_and_warnings_do_not() {
    let warnings: String =
        (0..40).map(|number| format!("    let unused_{number} = 1;\n")).collect();
    let source = format!("pub fn a() {{\n{warnings}}}\npub fn b() -> u32 {{ \"x\" }}\n");
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", &source)];
    let expected = [
        "build: 1 error\n",
        "First failure: src/lib.rs:43:21\nerror[E0308]: mismatched types\n",
        "expected `u32`, found `&str`",
        "could not compile `shop`",
    ];
    assert_blocks_with(&project(Sandbox::new(), "cargo test", &files), &expected);
}

#[test]
#[ignore = "needs real tools"]
fn tsc_errors_behind_npm_are_grouped_by_cause() {
    let source: String = (0..60).map(|at| format!("const a{at}: number = \"{at}\";\n")).collect();
    let scripts = r#"{ "scripts": { "test": "tsc && node --test" } }"#;
    let options = r#"{ "compilerOptions": { "noEmit": true, "lib": ["es5"], "types": [] } }"#;
    let files = [("a.ts", &*source), ("package.json", scripts), ("tsconfig.json", options)];
    let expected = [
        "build: 60 errors\n",
        "a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.\n",
        "- a.ts(2,7): TS2322",
        "and 58 like it",
    ];
    assert_blocks_with(&project(node(), "npm test", &files), &expected);
}

#[test]
#[ignore = "needs real tools"]
fn go_build_errors() {
    let files = [
        ("go.mod", "module shop\n\ngo 1.22\n"),
        ("shop.go", "package shop\n\nfunc A() int { return \"x\" }\nfunc B() { y := 1 }\n"),
    ];
    let expected = ["build: 2 errors\n", "shop.go:3:23: cannot use \"x\"", "not used: y"];
    assert_blocks_with(&project(Sandbox::new().with_go(), "go test ./...", &files), &expected);
}

#[test]
#[ignore = "needs real tools"]
fn c_errors_behind_make() {
    let files =
        [("Makefile", "test:\n\tcc -c a.c\n"), ("a.c", "int main(void) {\n  return absent;\n}\n")];
    let expected = ["build: 1 error\n", "First failure: a.c:2:10\n", "return absent;", "make: ***"];
    assert_blocks_with(&project(Sandbox::new(), "make test", &files), &expected);
}
