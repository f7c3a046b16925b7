//! Results that the console shows in an unusual form, or that are only in a report.

use super::runners::{FROM_PYTEST, PYTEST, SHOP_JS, SHOP_PY, blocked_and_rerun, javascript_tests};
use super::*;
use crate::support::{link, toolbox};

fn with_pytest_plugins() -> Sandbox {
    let sandbox = Sandbox::new();
    link(&toolbox("runners").join(".venv"), &sandbox.path(".venv"));
    sandbox
}

#[test]
#[ignore = "needs real tools"]
fn pytest_with_plugins_that_replace_its_output() {
    // pytest-pretty is active as soon as it is installed.
    for gate in ["pytest", "PYTHONPATH=. pytest -n 1 --tb=long"] {
        let sandbox = project(with_pytest_plugins(), gate, &[SHOP_PY, PYTEST]);
        blocked_and_rerun(&sandbox, "shop.py", FROM_PYTEST);
    }
}

#[test]
#[ignore = "needs real tools"]
fn pytest_below_its_root_folder_with_no_failures_in_its_summary() {
    let tests = PYTEST.1.replace("../", "../../");
    let files = [("pytest.ini", ""), ("api/shop.py", SHOP_PY.1), ("api/test_shop.py", &tests)];
    let sandbox = project_with(python(), "pytest -rs", "dir = \"api\"", &files);
    blocked_and_rerun(&sandbox, "api/shop.py", FROM_PYTEST);
}

#[test]
#[ignore = "needs real tools"]
fn pytest_in_a_script_that_sets_it_up() {
    let script = ("run.sh", "export SHOP=1\npytest\n");
    let needs_it = ("conftest.py", "import os\nos.environ['SHOP']\n");
    let sandbox = project(python(), "sh run.sh", &[SHOP_PY, PYTEST, script, needs_it]);
    sandbox.agent_edits("shop.py", "+ 0", "+ 1");
    let stop = sandbox.stop();
    assert_in_order(stop.reason(), FROM_PYTEST);
    assert_has(&sandbox.shell(labelled(stop.reason(), "Rerun: ")).stdout, "2 failed");
}

#[test]
#[ignore = "needs real tools"]
fn vitest_behind_turbo_is_rerun_in_its_package() {
    let tests = javascript_tests("", "expect(total([2, 3])).toBe(5)").replace("../", "../../../");
    let files = [
        ("package.json", r#"{"name":"all","packageManager":"npm@10.0.0","workspaces":["p/*"]}"#),
        ("package-lock.json", r#"{"lockfileVersion":3,"packages":{}}"#),
        ("turbo.json", r#"{"tasks":{"test":{"cache":false}}}"#),
        (".gitignore", ".turbo\n"),
        (
            "p/shop/package.json",
            r#"{"name":"@a/shop","scripts":{"test":"vitest run --globals --no-cache"}}"#,
        ),
        ("p/shop/shop.js", SHOP_JS.1),
        ("p/shop/shop.test.js", &tests),
    ];
    let sandbox = Sandbox::new()
        .with_node("runners")
        .with_env("FORCE_COLOR", "1")
        .with_env("TURBO_TELEMETRY_DISABLED", "1")
        .with_env("TURBO_NO_UPDATE_NOTIFIER", "1")
        .with_env("npm_config_update_notifier", "false");
    let expected = [
        "vitest in p/shop: 2 failed, 1 passed (3)\n",
        "First failure: p/shop/shop.test.js > cart > adds\n",
        "expected 6 to be 5",
    ];
    blocked_and_rerun(&project(sandbox, "turbo run test", &files), "p/shop/shop.js", &expected);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_ctest_says_why_in_its_log() {
    let settings = "cmake_minimum_required(VERSION 3.10)\nproject(a NONE)\nenable_testing()\n\
        add_test(NAME good COMMAND echo fine)\nadd_test(NAME bad COMMAND sh -c \"echo got 6; exit 1\")\n";
    let files = [("CMakeLists.txt", settings), (".gitignore", "build\n")];
    let sandbox = Sandbox::new().with_path(&toolbox("eco-debian"));
    let sandbox = project(sandbox, "cmake -B build >/dev/null && make -s -C build test", &files);
    assert_in_order(
        sandbox.stop_after_a_change().reason(),
        &["1 tests failed", "First failure: bad\ngot 6\n"],
    );
}

const FAILING: &str = r#"<testsuite><testcase classname="CartTest" name="total"><failure message="expected 5 but was 6"/></testcase><testcase name="empty"/></testsuite>"#;

fn reporting(script: &str) -> Sandbox {
    let files = [("test.sh", script), ("failing.xml", FAILING), (".gitignore", "build\n")];
    let sandbox = project_with(Sandbox::new(), "sh test.sh", "report = \"build/**/*.xml\"", &files);
    sandbox.write("build/old/TEST-old.xml", FAILING.replace("total", "from_an_earlier_run"));
    sandbox
}

#[test]
fn a_junit_report_gives_the_cause_if_this_run_wrote_it() {
    let script = "test -e notes.txt || exit 0; cp failing.xml build; echo BUILD FAILED; exit 1";
    let stop = reporting(script).stop_after_a_change();
    let expected = [
        "1 failed, 1 passed\n",
        "First failure: CartTest.total\nexpected 5 but was 6",
        "BUILD FAILED",
    ];
    assert_in_order(stop.reason(), &expected);
    assert_lacks(stop.reason(), "from_an_earlier_run");
}

#[test]
fn the_exit_code_decides_whatever_the_report_says() {
    for writes in [
        "true",
        "cp failing.xml build",
        "echo '<testsuite><testcase name=\"a\"/></testsuite>' >build/a.xml",
        "head -c 70 failing.xml >build/a.xml",
        "printf '\\377\\000<<' >build/a.xml",
        #[cfg(unix)]
        "dd if=/dev/null of=build/a.xml bs=1048576 seek=4000 2>/dev/null",
        #[cfg(unix)]
        "mkfifo build/a.xml",
    ] {
        reporting(writes).stop_after_a_change().assert_silent();
        let stop = reporting(&format!("{writes}; echo the cause; exit 1")).stop_after_a_change();
        assert_has(stop.reason(), "\nthe cause\n");
        assert_lacks(stop.reason(), "from_an_earlier_run");
    }
}
