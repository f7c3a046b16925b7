//! Far more output than a reason can hold.

use super::*;
use crate::support::EDITGATE;

#[test]
#[ignore = "needs real tools"]
fn one_bug_that_fails_108_tests() {
    let tests = r#"import pytest
from shop import total

@pytest.mark.parametrize("price", range(108))
def test_total(price):
    print("chatter\n" * 50)
    assert total([price]) == price

def test_witness():
    open("../witness", "w").close()
"#;
    let source = "import json\n\ndef total(prices):\n    return sum(json.loads(str(prices)))\n";
    let sandbox =
        project(python(), "pytest --tb=short", &[("shop.py", source), ("test_shop.py", tests)]);
    sandbox.agent_edits("shop.py", "str(prices)", "prices");

    let stop = sandbox.stop();
    let expected = [
        "pytest: 108 failed, 1 passed\n",
        "First failure: test_shop.py::test_total[0]\n",
        "test_shop.py:7: in test_total\n",
        "shop.py:4: in total\n    return sum(json.loads(prices))\nE   TypeError: the JSON object",
        "- test_shop.py::test_total[1]: TypeError",
        "and 106 like it",
        "\nRerun: .venv/bin/pytest --tb=short test_shop.py::test_total\n",
    ];
    assert_in_order(stop.reason(), &expected);
    assert_brief(stop.reason());
    let log = std::fs::read_to_string(labelled(stop.reason(), "Full log: ")).unwrap();
    assert_eq!(log.matches("chatter\n").count(), 108 * 50);
}

#[test]
#[ignore = "needs real tools"]
fn many_long_failures_of_different_kinds_stay_brief_and_are_all_counted() {
    let test = |number: usize| {
        let error = format!("type('Fault{}', (Exception,), {{}})", "x".repeat(number));
        format!("def test_{number}():\n    raise {error}('long ' * 2000)\n")
    };
    let sandbox = project(python(), "pytest -q", &[]);
    (0..40).for_each(|at| sandbox.write(&format!("test_a_long_name_{at:02}.py"), test(at)));
    let stop = sandbox.stop_after_a_change();
    let expected = ["pytest: 40 failed\n", "Fault: long", "… and ", "\nRerun some of them: "];
    assert_in_order(stop.reason(), &expected);
    assert_brief(stop.reason());
}

#[test]
fn an_unknown_runner_gets_its_head_and_its_tail() {
    let gate =
        "echo 'the cause' >&2; seq 50000; printf '1%%\\r\\033[1mthe verdict\\033[0m'; exit 3";
    let stop = project(Sandbox::new(), gate, &[]).stop_after_a_change();
    let expected =
        ["(exit 3)", "\nthe cause\n1\n2\n", " lines left out]\n", "\n50000\nthe verdict\n"];
    assert_in_order(stop.reason(), &expected);
    assert_lacks(stop.reason(), "Rerun");
    assert_brief(stop.reason());
}

#[test]
fn an_unknown_runner_keeps_the_lines_around_its_first_failure() {
    let failure = "echo 'checking the cart'; echo 'FAILED: total'; echo '  got 6, wanted 5'";
    let gate = format!("seq -f 'ok %g no ERROR' 5000; {failure}; seq 5000; echo the end; exit 1");
    let stop = project(Sandbox::new(), &gate, &[]).stop_after_a_change();
    let around = "\nchecking the cart\nFAILED: total\n  got 6, wanted 5\n";
    assert_in_order(stop.reason(), &[" left out]", around, " left out]", "5000\nthe end\n"]);
    assert_brief(stop.reason());
}

#[test]
#[ignore = "needs real tools"]
fn a_log_of_150_megabytes_takes_little_memory_and_keeps_its_end() {
    // Short lines are the dearest to keep, and long ones the quickest to write.
    let flood = "echo start; yes '' | head -n 2000000; yes \"$(printf %0999d 0)\" | head -n 148000";
    let gate = format!("{flood}; pytest -q");
    let sandbox = project(python(), &gate, &[("test_a.py", "def test_a():\n    assert 1 == 2\n")]);
    let measure = "import resource, subprocess, sys
subprocess.run(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print('Peak:', peak >> (20 if sys.platform == 'darwin' else 10))";
    let mut command = sandbox.command(sandbox.path(".venv/bin/python"));
    let ran = crate::support::finish(command.args(["-c", measure, EDITGATE, "check"]), b"");
    let said = format!("{}{}", ran.stdout, ran.stderr);

    assert_in_order(&said, &["First failure: test_a.py::test_a", "assert 1 == 2"]);
    let megabytes: u32 = labelled(&said, "Peak: ").parse().unwrap();
    assert!(megabytes < 80, "{megabytes} MB");
    let log = std::fs::read_to_string(labelled(&said, "Full log: ")).unwrap();
    assert!(log.len() < 80_000_000 && log.starts_with("start\n"));
    assert!(log.split_once(" bytes left out]\n").unwrap().1.contains("assert 1 == 2"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs real tools"]
fn a_log_keeps_its_end_though_a_daemon_holds_the_gates_output_open() {
    let daemon =
        "setsid sh -c 'touch ../apart; exec sleep 20' & until test -e ../apart; do :; done";
    let gate = format!("{daemon}; seq 5000; printf 'the verdict'; exit 1");
    let sandbox = project(Sandbox::new(), &gate, &[]);
    let stop = sandbox.stop_after_a_change();
    let log = std::fs::read_to_string(labelled(stop.reason(), "Full log: ")).unwrap();
    assert!(log.ends_with("5000\nthe verdict"), "{}", &log[log.len() - 30..]);
}
