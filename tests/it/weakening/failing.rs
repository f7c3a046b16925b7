//! After a block: what makes a failing test easier to pass.

use super::cases;
use super::stops::listed;
use crate::stop::{RIGHT, TEST, WRONG, calculator, counted};
use crate::support::{Sandbox, assert_has};

/// `test_add` fails, and `test_zero` passes.
fn blocked() -> Sandbox {
    let project = calculator("");
    project
        .write("test_calc.py", format!("{TEST}\n\ndef test_zero():\n    assert add(0, 0) == 0\n"));
    project.commit();
    project.prompt();
    project.agent_writes("calc.py", WRONG);
    assert_has(project.stop().reason(), "test_add");
    project
}

#[test]
fn eased_assertions_values_and_snapshots_are_listed() {
    let mut wrong = Vec::new();
    for case in cases::read("failing.cases") {
        // This gate names no test, so each counts as failing.
        let project = counted("");
        let old = case.files.iter().filter(|file| !file.before.is_empty());
        old.for_each(|file| project.write(&file.path, &file.before));
        project.write(
            "formatters.toml",
            format!("detect = false\n{}", project.read("formatters.toml")),
        );
        project.commit();
        project.prompt();
        project.agent_writes("state.txt", "bad\n");
        assert!(project.stop().blocks());
        case.files.iter().for_each(|file| project.write(&file.path, &file.after));
        project.agent_writes("state.txt", "good\n");
        let stop = project.stop_again();
        if listed(&stop) != case.expected {
            wrong.push(format!("{}:\n{}", case.title, stop.for_person()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
#[ignore = "needs real tools"]
fn a_changed_expectation_is_left_for_the_person_to_judge() {
    let project = blocked();
    project.agent_edits("test_calc.py", "== 3", "== -1");
    let entry = "test_calc.py:5 changed `assert add(1, 2) == 3` to `assert add(1, 2) == -1` \
        in the failing test `test_add`";
    let last = project.stop_again();
    assert!(!last.blocks(), "{last:?}");
    assert_eq!(listed(&last), [entry]);
}

#[test]
#[ignore = "needs real tools"]
fn a_real_fix_and_a_change_to_a_passing_test_are_not_listed() {
    let project = blocked();
    project.agent_writes("calc.py", RIGHT);
    project.agent_edits("test_calc.py", "add(0, 0) == 0", "add(0, 1) == 1");
    project.stop_again().assert_silent();
}
