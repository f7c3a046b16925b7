//! A project that has no tests yet.

use super::*;

const ONE_TEST: (&str, &str) = ("test_a.py", "def test_a():\n    assert True\n");

#[test]
#[ignore = "needs real tools"]
fn a_runner_that_finds_no_tests_is_excused_and_the_person_told() {
    let placeholder = r#"{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}"#;
    let empty_crate =
        "[package]\nname = \"a\"\nedition = \"2021\"\n[lib]\npath = \"a.rs\"\n[workspace]\n";
    let nextest = Sandbox::new().with_path(&crate::support::toolbox("nextest").join("bin"));
    for (sandbox, gate, files) in [
        (python(), "pytest", &[("pytest.ini", "[pytest]\nwarned_about = 1\n")][..]),
        (node(), "jest", &[("package.json", "{}")]),
        (node(), "vitest run", &[("package.json", "{}")]),
        (Sandbox::new(), "npm test", &[("package.json", placeholder)]),
        (Sandbox::new().with_go(), "go test ./...", &[("go.mod", "module a\n")]),
        (nextest, "cargo nextest run", &[("Cargo.toml", empty_crate), ("a.rs", "")]),
    ] {
        let stop = project(sandbox, gate, files).stop_after_a_change();
        assert!(!stop.blocks(), "{gate}: {stop:?}");
        assert_has(stop.for_person(), "found no tests, so nothing was tested");
    }
}

#[test]
#[ignore = "needs real tools"]
fn finding_no_tests_is_never_remembered_as_a_pass() {
    let sandbox = project(python(), "pytest -q", &[]);
    assert_has(sandbox.stop_after_a_change().for_person(), "found no tests");
    let check = sandbox.run(&["check", "--format", "json"]);
    assert_has(&check.stdout, "\"no-tests\"");
}

#[test]
#[ignore = "needs real tools"]
fn it_is_no_excuse_unless_the_runner_is_the_whole_gate_and_says_so() {
    for (gate, files) in [
        ("pytest -q && false", &[][..]),
        ("pytest -q absent/", &[]),
        ("echo 'no tests ran in 0.01s'; exit 5", &[]),
        ("pytest -q -k nothing", &[ONE_TEST]),
    ] {
        assert!(project(python(), gate, files).stop_after_a_change().blocks(), "{gate}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn it_is_no_excuse_if_the_turn_got_rid_of_the_tests() {
    for change in [
        "rm test_a.py",
        "mv test_a.py a.py",
        "echo 'def check_a():\n    assert True' > test_a.py",
        "printf '[pytest]\naddopts = --ignore=test_a.py\n' > pytest.ini",
    ] {
        let sandbox = project(python(), "pytest -q", &[ONE_TEST]);
        sandbox.agent_runs(change);
        let stop = sandbox.stop();
        assert!(stop.blocks(), "{change}: {stop:?}");
        assert_has(stop.reason(), "It found no tests, and the changes remove or deselect some.");
    }
}
