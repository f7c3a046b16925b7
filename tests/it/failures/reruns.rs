//! The command that reruns the failing tests, and the Stop that runs it first.

use super::*;

const TWO_TESTS: &str = "def test_a():\n    assert 1 == 2\n\ndef test_b():\n    assert 3 == 3\n";

#[test]
#[ignore = "needs real tools"]
fn the_command_works_from_the_root_in_a_shell_without_the_virtual_environment() {
    let files = [("my api/test_a.py", TWO_TESTS)];
    for (gate, more) in [("pytest -q", "dir = \"my api\""), ("cd 'my api' && pytest -q", "")] {
        let sandbox = project_with(python(), gate, more, &files);
        let stop = sandbox.stop_after_a_change();
        let command = labelled(stop.reason(), "Rerun: ");
        assert_has(command, ".venv/bin/pytest -q test_a.py::test_a");
        assert_has(&sandbox.shell(command).stdout, "\n1 failed in ");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_fix_that_breaks_another_test_is_caught_by_the_whole_gate() {
    let sandbox = project(python(), "pytest -q", &[("test_a.py", TWO_TESTS)]);
    assert_has(sandbox.stop_after_a_change().reason(), "assert 1 == 2");
    sandbox.agent_edits("test_a.py", "1 == 2", "2 == 2");
    sandbox.agent_edits("test_a.py", "3 == 3", "3 == 4");
    let stop = sandbox.stop_again();
    assert_in_order(stop.reason(), &["1 failed, 1 passed", "First failure: test_a.py::test_b"]);
    assert_lacks(stop.reason(), PARTIAL);
}

#[test]
#[ignore = "needs real tools"]
fn a_failing_test_that_was_fixed_and_renamed_does_not_block() {
    let sandbox = project(python(), "pytest -q", &[("test_a.py", TWO_TESTS)]);
    assert!(sandbox.stop_after_a_change().blocks());
    sandbox.agent_edits("test_a.py", "test_a():\n    assert 1", "test_c():\n    assert 1 + 1");
    let stop = sandbox.stop_again();
    assert!(!stop.blocks(), "{stop:?}");
}

#[test]
#[ignore = "needs real tools"]
fn a_test_that_cannot_pass_alone_does_not_block_for_ever() {
    let tests =
        "cart = []\n\ndef test_a():\n    cart.append(1)\n\ndef test_b():\n    assert cart == [2]\n";
    let sandbox = project(python(), "pytest -q", &[("test_a.py", tests)]);
    assert!(sandbox.stop_after_a_change().blocks());
    sandbox.agent_edits("test_a.py", "append(1)", "append(2)");
    assert_has(sandbox.stop_again().reason(), PARTIAL);
    sandbox.stop_again().assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn the_steps_before_the_runner_run_before_the_failed_tests_too() {
    let files = [("source.txt", TWO_TESTS), (".gitignore", "test_a.py\n")];
    let sandbox = project(python(), "cp source.txt test_a.py && pytest -q", &files);
    assert!(sandbox.stop_after_a_change().blocks());
    sandbox.agent_edits("source.txt", "1 == 2", "1 == 7");
    assert_in_order(sandbox.stop_again().reason(), &[PARTIAL, "assert 1 == 7"]);
}
