//! Results that are read from reports, where the console hides them.

use super::runners::{FROM_PYTEST, PYTEST, SHOP_JS, SHOP_PY, blocked_and_rerun, javascript_tests};
use super::*;
use crate::support::{link, toolbox};

const GO_MODULE: (&str, &str) = ("go.mod", "module shop\n\ngo 1.22\n");
const GO_TESTS: &str = r#"package shop

import "testing"

func TestAdds(t *testing.T) {
	t.Log("a \"quoted\" <é>\\n")
	if got := 5 + 0; got != 5 {
		t.Errorf("got %d, want 5", got)
	}
}

func TestFine(t *testing.T)  { t.Log("fine") }
func TestLater(t *testing.T) { t.Skip("no database") }
"#;

fn with_pytest_plugins() -> Sandbox {
    let sandbox = Sandbox::new();
    link(&toolbox("runners").join(".venv"), &sandbox.path(".venv"));
    sandbox
}

/// What `editgate check` says of a gate that passes.
#[track_caller]
fn said_when_green(sandbox: &Sandbox) -> String {
    let check = sandbox.run(&["check"]);
    assert_eq!(check.code, 0, "{check:?}");
    check.stdout + &check.stderr
}

#[test]
fn pytest_with_plugins_that_replace_its_output() {
    // pytest-pretty is active as soon as it is installed.
    for gate in ["pytest", "PYTHONPATH=. pytest -n 1 --tb=long"] {
        let sandbox = project(with_pytest_plugins(), gate, &[SHOP_PY, PYTEST]);
        blocked_and_rerun(&sandbox, "shop.py", FROM_PYTEST);
    }
}

#[test]
fn pytest_below_its_root_folder() {
    let files = [("pytest.ini", ""), ("api/shop.py", SHOP_PY.1), ("api/test_shop.py", PYTEST.1)];
    let sandbox = project_with(python(), "pytest >/dev/null", "dir = \"api\"", &files);
    sandbox.agent_edits("api/shop.py", "+ 0", "+ 1");
    assert_in_order(sandbox.stop().reason(), FROM_PYTEST);
}

#[test]
fn pytest_in_a_script_that_sets_it_up_and_hides_its_output() {
    let script = ("run.sh", "export SHOP=1\n.venv/bin/pytest >/dev/null\n");
    let needs_it = ("conftest.py", "import os\nos.environ['SHOP']\n");
    let sandbox = project(python(), "sh run.sh", &[SHOP_PY, PYTEST, script, needs_it]);
    sandbox.agent_edits("shop.py", "+ 0", "+ 1");
    let stop = sandbox.stop();
    assert_in_order(stop.reason(), FROM_PYTEST);
    let rerun = labelled(stop.reason(), "Rerun: ").replace("run.sh", "shown.sh");
    sandbox.write("shown.sh", script.1.replace(">/dev/null", ""));
    assert_has(&sandbox.shell(&rerun).stdout, "2 failed");
}

#[test]
fn vitest_behind_turbo_with_a_reporter_that_shows_nothing() {
    let tests = javascript_tests("", "expect(total([2, 3])).toBe(5)").replace("../", "../../../");
    let files = [
        ("package.json", r#"{"name":"all","packageManager":"npm@10.0.0","workspaces":["p/*"]}"#),
        ("package-lock.json", r#"{"lockfileVersion":3,"packages":{}}"#),
        ("turbo.json", r#"{"tasks":{"test":{"cache":false}}}"#),
        (".gitignore", ".turbo\n"),
        ("p/shop/package.json", r#"{"name":"shop","scripts":{"test":"vitest run --globals"}}"#),
        (
            "p/shop/vitest.config.mjs",
            "export default { cacheDir: '.turbo', test: { reporters: [{ onInit() {} }] } };",
        ),
        ("p/shop/shop.js", SHOP_JS.1),
        ("p/shop/shop.test.js", &tests),
    ];
    let sandbox = Sandbox::new()
        .with_node("runners")
        .with_env("TURBO_TELEMETRY_DISABLED", "1")
        .with_env("TURBO_NO_UPDATE_NOTIFIER", "1")
        .with_env("npm_config_update_notifier", "false");
    let sandbox = project(sandbox, "turbo run test", &files);
    sandbox.agent_edits("p/shop/shop.js", "+ 0", "+ 1");
    let stop = sandbox.stop();
    let expected = [
        "vitest in p/shop: 2 failed, 1 passed (3)\n",
        "First failure: p/shop/shop.test.js > cart > adds\n",
        "expected 6 to be 5",
        "Error: total is 6\n",
    ];
    assert_in_order(stop.reason(), &expected);
    assert!(sandbox.witness_ran());

    sandbox.write("p/shop/vitest.config.mjs", "export default { cacheDir: '.turbo' };");
    let rerun = sandbox.shell(labelled(stop.reason(), "Rerun: "));
    assert_has(&rerun.stdout, "2 failed");
    assert!(!sandbox.witness_ran());
}

#[test]
fn jest_with_a_reporter_of_the_projects_own() {
    let tests = javascript_tests("", "expect(total([2, 3])).toBe(5)");
    let manifest = r#"{"scripts":{"test":"jest"},"jest":{"reporters":["./quiet.js"]}}"#;
    let reporter = "module.exports = class { onRunComplete() { console.log('reporter ran'); } };";
    let files =
        [SHOP_JS, ("shop.test.js", &tests), ("package.json", manifest), ("quiet.js", reporter)];
    let sandbox = node();
    let temp = sandbox.home.clone();
    let sandbox = project(sandbox.with_env("TMPDIR", temp), "npm test", &files);
    sandbox.agent_edits("shop.js", "+ 0", "+ 1");
    let expected =
        ["jest: 2 failed, 1 passed", "Expected: 5\nReceived: 6\n", "reporter ran", "Rerun: "];
    assert_in_order(sandbox.stop().reason(), &expected);
}

#[test]
fn go_behind_a_prefix_prints_what_it_always_does() {
    let gate =
        "go test -vet off ./... >../plain; failed=$?; sed 's/^/[api] /' ../plain; exit $failed";
    let sandbox = project(Sandbox::new().with_go(), gate, &[GO_MODULE, ("a_test.go", GO_TESTS)]);
    let assert_as_usual = || {
        let timeless = |text: &str| {
            text.replace("(cached)", "s").replace(|c: char| c == '.' || c.is_ascii_digit(), "")
        };
        let usual = sandbox.shell("go test -vet off ./...").stdout;
        assert_eq!(timeless(&sandbox.read("../plain")), timeless(&usual));
    };
    let green = said_when_green(&sandbox);
    assert_has(&green, "go test: 2 passed, 1 skipped (skipped: shop.TestLater)");
    assert_as_usual();

    sandbox.agent_edits("a_test.go", "+ 0", "+ 1");
    let expected = [
        "go test: 1 failed, 1 passed, 1 skipped\n",
        "First failure: shop.TestAdds\n",
        "got 6, want 5",
    ];
    assert_in_order(sandbox.stop().reason(), &expected);
    assert_as_usual();
}

#[test]
fn nextest_with_its_output_thrown_away() {
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";
    let source = "#[test]\nfn adds() {\n    assert_eq!(2 + 3, 5);\n}\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", source), (".gitignore", "Cargo.lock\n")];
    let sandbox = Sandbox::new().with_path(&toolbox("nextest").join("bin"));
    let sandbox = project(sandbox, "cargo nextest run 2>/dev/null", &files);
    sandbox.agent_edits("src/lib.rs", "+ 3", "+ 4");
    let stop = sandbox.stop();
    assert_in_order(stop.reason(), &["nextest: 1 failed", "First failure: shop adds", "left: 6"]);
}

#[test]
fn a_green_run_says_what_was_skipped() {
    let tests = "import pytest\n\ndef test_a():\n    pass\n\ndef test_b():\n    pytest.skip()\n";
    let sandbox = project(python(), "pytest -qq", &[("test_a.py", tests)]);
    let said = said_when_green(&sandbox);
    assert_has(&said, "pytest: 1 passed, 1 skipped (skipped: test_a.py::test_b)");
}

#[test]
fn tests_cannot_tell_that_they_are_recorded() {
    let python_test = "import os, sys\n\ndef test_a():\n    assert os.environ['PYTHONPATH'] == 'src'\n    assert 'EDITGATE_REPORTS' not in os.environ\n    assert not [path for path in sys.path if 'recorders' in path]\n";
    let node_test = "test('a', () => expect(process.env.NODE_OPTIONS).toBe('--no-warnings'));";
    let go_test = "package shop\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif testing.Verbose() {\n\t\tt.Fail()\n\t}\n}\n";
    let node = node().with_env("NODE_OPTIONS", "--no-warnings");
    for (sandbox, gate, files) in [
        (python(), "PYTHONPATH=src pytest", &[("test_a.py", python_test)][..]),
        (
            python(),
            "python -I -m pytest -p no:cacheprovider",
            &[("test_a.py", "def test_a():\n    pass\n")],
        ),
        (
            node,
            "vitest run --globals --no-cache",
            &[("a.test.js", node_test), ("package.json", "{}")],
        ),
        (Sandbox::new().with_go(), "go test -vet off ./...", &[GO_MODULE, ("a_test.go", go_test)]),
    ] {
        // A second run would hide a first one that the recorder made fail.
        let sandbox = project(sandbox, &format!("echo run >>../runs && {gate}"), files);
        sandbox.stop_after_a_change().assert_silent();
        assert_eq!(sandbox.read("../runs"), "run\n", "{gate}");
    }
}

#[test]
fn a_gate_that_a_recorder_disturbs_is_run_without_it() {
    // As in a container that is given the variables, and not the files that they name.
    let container =
        "exec env NODE_OPTIONS=\"$(echo \"$NODE_OPTIONS\" | sed s/recorders/gone/)\" \"$@\"";
    let sandbox = Sandbox::new();
    sandbox.script("../bin/container", container);
    let bin = sandbox.outside.join("bin");
    let gate = "echo run >>../runs; container node -e 0 jest";
    let sandbox = project(sandbox.with_path(&bin), gate, &[]);
    sandbox.stop_after_a_change().assert_silent();
    assert_eq!(sandbox.read("../runs"), "run\nrun\n");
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
        "dd if=/dev/null of=build/a.xml bs=1048576 seek=4000 2>/dev/null",
        "mkfifo build/a.xml",
    ] {
        reporting(writes).stop_after_a_change().assert_silent();
        let stop = reporting(&format!("{writes}; echo the cause; exit 1")).stop_after_a_change();
        assert_has(stop.reason(), "\nthe cause\n");
        assert_lacks(stop.reason(), "from_an_earlier_run");
    }
}
