//! Tests that failed before the turn.

use super::*;

const ALLOW: &str = "[stop]\nknown-failures = \"allow\"";
const KNOWN: &str = "failed before this turn";
const TESTS: &str =
    "def test_a_old():\n    assert 1 == 2\n\ndef test_b_new():\n    assert 3 == 3\n";

/// A project in which `editgate check` has seen a failure, at the start of the next turn.
fn already_red(sandbox: Sandbox, gate: &str, more: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = committed(sandbox, gate, more, files);
    let check = sandbox.run(&["check"]);
    assert_eq!(check.code, 1, "{check:?}");
    sandbox.prompt();
    sandbox
}

#[test]
#[ignore = "needs real tools"]
fn a_known_failure_is_marked_and_still_blocks_by_default() {
    let sandbox = already_red(python(), "pytest -q", "", &[("test_a.py", TESTS)]);
    let first = format!("First failure ({KNOWN}): test_a.py::test_a_old");
    assert_has(sandbox.stop_after_a_change().reason(), &first);
}

#[test]
#[ignore = "needs real tools"]
fn a_failure_at_the_last_stop_of_a_turn_is_known_in_the_next() {
    let limit = format!("{ALLOW}\nmax-blocks = 1");
    let sandbox = project_with(python(), "pytest -q", &limit, &[]);
    sandbox.agent_writes("test_a.py", TESTS);
    assert_lacks(sandbox.stop().reason(), KNOWN);
    assert!(!sandbox.stop_again().blocks());
    sandbox.prompt();
    assert_has(sandbox.stop_after_a_change().for_person(), &format!("1 test that {KNOWN}"));
}

#[test]
#[ignore = "needs real tools"]
fn allow_excuses_known_failures_but_not_a_new_one_which_leads() {
    let sandbox = already_red(python(), "pytest -q", ALLOW, &[("test_a.py", TESTS)]);
    sandbox.agent_edits("test_a.py", "3 == 3", "3 == 4");
    let expected = [
        &format!("pytest: 2 failed (1 new, 1 {KNOWN})\n"),
        "First new failure: test_a.py::test_b_new\n",
        "assert 3 == 4",
        &format!("{KNOWN}:\n- test_a.py::test_a_old: assert 1 == 2\n"),
    ];
    assert_in_order(sandbox.stop().reason(), &expected);
    // To have failed earlier in this turn is no excuse.
    assert_in_order(sandbox.stop_again().reason(), &expected);

    sandbox.agent_edits("test_a.py", "3 == 4", "4 == 4");
    let stop = sandbox.stop_again();
    assert!(!stop.blocks(), "{stop:?}");
    assert_has(stop.for_person(), &format!("still fails, but only in 1 test that {KNOWN}"));
}

#[test]
#[ignore = "needs real tools"]
fn allow_needs_a_run_in_which_no_new_failure_can_hide() {
    let stops_early = ("pytest.ini", "[pytest]\naddopts = -x\n");
    let crashes = ("test_z.py", "import os\n\ndef test_z():\n    os._exit(1)\n");
    let does_not_load = ("test_z.py", "import absent\n");
    for (gate, (path, text)) in [
        ("pytest -q", stops_early),
        ("pytest -q", crashes),
        ("pytest -q --continue-on-collection-errors", does_not_load),
        ("pytest -q && test ! -e broken", ("broken", "")),
    ] {
        let sandbox = already_red(python(), gate, ALLOW, &[("test_a.py", TESTS)]);
        sandbox.agent_writes(path, text);
        assert!(sandbox.stop().blocks(), "{gate} with {text}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn allow_sees_through_make_and_npm_when_the_runner_comes_last() {
    let tests = "require('node:test')('old', () => { throw new Error('no'); });\n";
    for (gate, file, blocks) in [
        ("make test", ("Makefile", "test:\n\tnode --test\n"), false),
        ("make test", ("Makefile", "test:\n\tnode --test\n\tfalse\n"), true),
        ("npm test", ("package.json", r#"{"scripts":{"test":"node --test"}}"#), false),
        (
            "npm test",
            ("package.json", r#"{"scripts":{"test":"node --test","posttest":"false"}}"#),
            true,
        ),
    ] {
        let sandbox = already_red(Sandbox::new(), gate, ALLOW, &[("a.test.js", tests), file]);
        assert_eq!(sandbox.stop_after_a_change().blocks(), blocks, "{file:?}");
    }
}

#[test]
fn allow_needs_cargo_to_go_on_after_a_failing_binary() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n"),
        ("src/lib.rs", "#[test]\nfn old() {\n    panic!();\n}\n"),
    ];
    for (gate, blocks) in [("cargo test", true), ("cargo test --no-fail-fast", false)] {
        let sandbox = already_red(Sandbox::new(), gate, ALLOW, &files);
        assert_eq!(sandbox.stop_after_a_change().blocks(), blocks, "{gate}");
    }
}

#[test]
fn a_rerun_that_cannot_hold_cargos_doc_tests_says_so_and_they_are_still_known() {
    let source = "//! ```\n//! panic!();\n//! ```\n#[test]\nfn old() {\n    panic!();\n}\n";
    let files = [
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n"),
        (".gitignore", "Cargo.lock\n"),
        ("src/lib.rs", source),
    ];
    let slow = Sandbox::new().with_env("EDITGATE_SLOW", "1ms");
    let sandbox = committed(slow, "cargo test --no-fail-fast", ALLOW, &files);
    sandbox.prompt();
    let stop = sandbox.stop_after_a_change();
    assert!(!stop.blocks(), "{stop:?}");
    sandbox.write("formatters.toml", "[gate.tests]\nrun = 'cargo test --no-fail-fast'\n");
    assert_has(&sandbox.run(&["check"]).stdout, "Rerun some of them:");
}

#[test]
#[ignore = "needs real tools"]
fn allow_needs_go_not_to_inherit_failfast() {
    let test =
        "package shop\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {\n\tt.Fail()\n}\n";
    let files = [("go.mod", "module shop\n"), ("shop_test.go", test)];
    for (flags, blocks) in [("-count=1", false), ("-failfast", true)] {
        let go = Sandbox::new().with_go().with_env("GOFLAGS", flags);
        let sandbox = already_red(go, "go test ./...", ALLOW, &files);
        assert_eq!(sandbox.stop_after_a_change().blocks(), blocks, "{flags}");
    }
}
