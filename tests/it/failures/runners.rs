//! Each real runner, from the bug to the fix.
//!
//! Every project has a `total` that adds `0`, two tests that fail once it adds `1`, and a witness:
//! a passing test that leaves a file beside the project.

use super::*;
use crate::support::toolbox;

/// The agent breaks `source`, is blocked, reruns, fixes it wrongly, and then fixes it.
#[track_caller]
fn from_bug_to_fix(sandbox: &Sandbox, source: &str, expected: &[&str]) {
    blocked_and_rerun(sandbox, source, expected);

    sandbox.agent_edits(source, "+ 1", "+ 22");
    let second = sandbox.stop_again();
    assert_in_order(second.reason(), &[PARTIAL, "First failure", "27", "Rerun: "]);
    assert!(!sandbox.witness_ran(), "the whole gate ran:\n{}", second.reason());

    sandbox.agent_edits(source, "+ 22", "+ 0 + 0");
    sandbox.stop_again().assert_silent();
    assert!(sandbox.witness_ran(), "a part of the gate passed it");
}

#[track_caller]
pub fn blocked_and_rerun(sandbox: &Sandbox, source: &str, expected: &[&str]) {
    sandbox.agent_edits(source, "+ 0", "+ 1");
    let first = sandbox.stop();
    let reason = first.reason();
    assert_in_order(reason, &[expected, &["\nRerun: ", "\nFull log: "]].concat());
    assert_brief(reason);
    for noise in [PARTIAL, "site-packages", "node:internal", "/rustc/", "witness"] {
        assert_lacks(reason, noise);
    }
    assert!(sandbox.witness_ran());

    let rerun = sandbox.shell(labelled(reason, "Rerun: "));
    let output = format!("{}{}", rerun.stdout, rerun.stderr);
    assert_ne!(rerun.code, 0, "{reason}");
    // Only the second test gets to print this.
    assert_has(&output, "total is 6");
    assert!(!sandbox.witness_ran(), "a passing test was rerun:\n{reason}");
    assert!(!sandbox.path("x").exists(), "the shell ran a test's name");
}

pub const SHOP_PY: (&str, &str) = ("shop.py", "def total(prices):\n    return sum(prices) + 0\n");
pub const PYTEST: (&str, &str) = (
    "test_shop.py",
    r#"import pytest
from shop import total

@pytest.mark.parametrize("name", ["it's - $(touch x) `touch x` a::b"])
def test_adds(name):
    print("adding")
    assert total([2, 3]) == 5

class TestCart:
    def test_raises(self):
        if total([5]) != 5:
            raise ValueError(f"total is {total([5])}")

    def test_raises_witness(self):
        open("../witness", "w").close()
"#,
);
pub const FROM_PYTEST: &[&str] = &[
    "pytest: 2 failed, 1 passed\n",
    "First failure: test_shop.py::test_adds[it's - $(touch x) `touch x` a::b]\n",
    ">       assert total([2, 3]) == 5\nE       assert 6 == 5\n",
    "test_shop.py:7: AssertionError\n",
    "adding\n",
    "- test_shop.py::TestCart::test_raises: ValueError: total is 6\n",
];

#[test]
#[ignore = "needs real tools"]
fn pytest() {
    let sandbox = project(python(), "pytest -q", &[SHOP_PY, PYTEST]);
    from_bug_to_fix(&sandbox, "shop.py", FROM_PYTEST);
}

#[test]
#[ignore = "needs real tools"]
fn pytest_behind_make() {
    let makefile = ("Makefile", "test:\n\t@true\n\t@pytest -p no:cacheprovider\n");
    let sandbox = project(python(), "make test", &[SHOP_PY, PYTEST, makefile]);
    blocked_and_rerun(&sandbox, "shop.py", FROM_PYTEST);

    // The recipe's other line may set something up, so only make can say that the gate fails.
    assert_lacks(sandbox.stop_after_a_change().reason(), PARTIAL);
    assert!(sandbox.witness_ran());
}

#[test]
#[ignore = "needs real tools"]
fn unittest() {
    let tests = r#"import unittest
from shop import total

class Cart(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(total([2, 3]), 5)

    def test_raises(self):
        self.assertTrue(total([5]) == 5, f"total is {total([5])}")

    def test_raises_witness(self):
        open("../witness", "w").close()
"#;
    let sandbox = project(python(), "python -m unittest", &[SHOP_PY, ("test_shop.py", tests)]);
    let expected = [
        "unittest: failures=2 in 3 tests\n",
        "First failure: test_shop.Cart.test_adds\n",
        "File \"test_shop.py\", line 6, in test_adds\n",
        "AssertionError: 6 != 5\n",
        "- test_shop.Cart.test_raises: AssertionError: False is not true : total is 6\n",
    ];
    from_bug_to_fix(&sandbox, "shop.py", &expected);
}

pub const SHOP_JS: (&str, &str) =
    ("shop.js", "exports.total = (prices) => prices.reduce((a, b) => a + b) + 0;\n");

pub fn javascript_tests(imports: &str, assertion: &str) -> String {
    format!(
        r#"{imports}
const {{ total }} = require("./shop.js");
describe("cart", () => {{
  test("adds", () => {{
    {assertion};
  }});
  test("it's > $(touch x) [1]", () => {{
    if (total([5]) !== 5) throw new Error(`total is ${{total([5])}}`);
  }});
  test("adds a witness", () => require("node:fs").writeFileSync("../witness", ""));
}});
"#
    )
}

#[test]
#[ignore = "needs real tools"]
fn jest_behind_npm_though_it_reports_on_stderr() {
    let tests = javascript_tests("", "expect(total([2, 3])).toBe(5)");
    let manifest = ("package.json", r#"{ "scripts": { "test": "jest --ci" } }"#);
    let sandbox = node();
    let temp = sandbox.home.clone();
    let files = [SHOP_JS, ("shop.test.js", &tests), manifest];
    let sandbox = project(sandbox.with_env("TMPDIR", temp), "npm test", &files);
    let expected = [
        "jest: 2 failed, 1 passed, 3 total\n",
        "First failure: shop.test.js › cart › adds\n",
        "Expected: 5\nReceived: 6\n",
        "(shop.test.js:5:",
        "- shop.test.js › cart › it's > $(touch x) [1]: total is 6\n",
    ];
    from_bug_to_fix(&sandbox, "shop.js", &expected);
}

#[test]
#[ignore = "needs real tools"]
fn vitest() {
    let tests = javascript_tests("", "expect(total([2, 3])).toBe(5)");
    let files = [SHOP_JS, ("shop.test.js", &tests), ("package.json", "{}")];
    let sandbox = project(node(), "vitest run --globals --no-cache", &files);
    let expected = [
        "vitest: 2 failed, 1 passed (3)\n",
        "First failure: shop.test.js > cart > adds\n",
        "AssertionError: expected 6 to be 5",
        "❯ shop.test.js:5:",
        "- shop.test.js > cart > it's > $(touch x) [1]: Error: total is 6\n",
    ];
    from_bug_to_fix(&sandbox, "shop.js", &expected);
}

#[test]
#[ignore = "needs real tools"]
fn node_test_with_either_reporter() {
    let imports = r#"const { describe, test } = require("node:test");"#;
    let tests =
        javascript_tests(imports, r#"require("node:assert").strictEqual(total([2, 3]), 5)"#);
    for reporter in ["tap", "spec"] {
        let gate = format!("node --test --test-reporter={reporter}");
        let sandbox = project(Sandbox::new(), &gate, &[SHOP_JS, ("shop.test.js", &tests)]);
        let expected = [
            "node --test: 2 failed, 1 passed\n",
            "First failure: shop.test.js > cart > adds\n",
            "6 !== 5\n",
            "(shop.test.js:5:",
            "- shop.test.js > cart > it's > $(touch x) [1]: ",
            "total is 6\n",
        ];
        from_bug_to_fix(&sandbox, "shop.js", &expected);
    }
}

#[test]
#[ignore = "needs real tools"]
fn go_test() {
    let tests = r#"package shop

import (
	"os"
	"testing"
)

func TestAdds(t *testing.T) {
	if got := Total(2, 3); got != 5 {
		t.Errorf("got %d, want 5", got)
	}
}

func TestTable(t *testing.T) {
	t.Run("it's $(touch x)", func(t *testing.T) {
		if got := Total(5, 0); got != 5 {
			t.Fatalf("total is %d", got)
		}
	})
}

func TestAddsWitness(t *testing.T) { os.WriteFile("../witness", nil, 0o600) }
"#;
    let files = [
        ("go.mod", "module shop\n\ngo 1.22\n"),
        ("shop.go", "package shop\n\nfunc Total(a, b int) int { return a + b + 0 }\n"),
        ("shop_test.go", tests),
    ];
    let sandbox = project(Sandbox::new().with_go(), "go test -count 1 -vet off ./...", &files);
    let expected = [
        "go test: 2 tests failed; 1 package failed, 0 passed\n",
        "First failure: shop.TestAdds\nshop_test.go:10: got 6, want 5\n",
        "- shop.TestTable/it's_$(touch_x): total is 6\n",
    ];
    from_bug_to_fix(&sandbox, "shop.go", &expected);
}

fn crate_with(sandbox: Sandbox, gate: &str) -> Sandbox {
    let source = r#"pub fn total(prices: &[u32]) -> u32 {
    prices.iter().sum::<u32>() + 0
}

#[test]
fn adds() {
    assert_eq!(total(&[2, 3]), 5);
}

#[test]
fn refuses() -> Result<(), String> {
    if total(&[5]) == 5 { Ok(()) } else { Err(format!("total is {}", total(&[5]))) }
}

#[test]
fn adds_a_witness() {
    std::fs::write("../witness", "").unwrap();
}
"#;
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", source), (".gitignore", "Cargo.lock\n")];
    project(sandbox.with_env("RUST_BACKTRACE", "1"), gate, &files)
}

#[test]
fn cargo_test() {
    let sandbox = crate_with(Sandbox::new(), "cargo test --lib -- --test-threads 1");
    let expected = [
        "cargo test: 2 failed, 1 passed\n",
        "First failure: adds (--lib)\n",
        "src/lib.rs:7:5:\nassertion `left == right` failed\n  left: 6\n right: 5\n",
        "- refuses (--lib): Error: \"total is 6\"\n",
    ];
    from_bug_to_fix(&sandbox, "src/lib.rs", &expected);
}

#[test]
#[ignore = "needs real tools"]
fn nextest() {
    let sandbox = Sandbox::new().with_path(&toolbox("nextest").join("bin"));
    let sandbox = crate_with(sandbox, "cargo nextest run --no-fail-fast -j 1");
    let expected = [
        "nextest: 3 tests run: 1 passed",
        "First failure: shop adds\n",
        "src/lib.rs:7:5:\nassertion `left == right` failed\n  left: 6\n right: 5\n",
        "- shop refuses: Error: \"total is 6\"\n",
    ];
    from_bug_to_fix(&sandbox, "src/lib.rs", &expected);
}
