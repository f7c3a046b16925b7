//! At Stop: the list of what the turn loosened, and the one block for what followed a block.

use super::cases::{self, Case};
use crate::stop::{RIGHT, WRONG, calculator};
use crate::support::{Answer, Sandbox, assert_has, assert_lacks};

const NO_TOOLS: &str = "detect = false\n";
const TEST: &str = "def test_add():\n    assert add(1, 2) == 3  # noqa: S101\n";

pub fn listed(stop: &Answer) -> Vec<&str> {
    let message = stop.for_person().split_once("editgate: this turn loosened checks:\n");
    let lines = message.map_or("", |(_, list)| list).lines();
    lines.take_while(|line| !line.starts_with("editgate: ")).collect()
}

fn committed(files: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::new().with_config(NO_TOOLS);
    files.iter().for_each(|(path, text)| project.write(path, text));
    project.commit();
    project.prompt();
    project
}

fn stop_after(case: &Case, save: impl Fn(&str) -> String) -> Answer {
    let old = case.files.iter().filter(|file| !file.before.is_empty());
    let project = committed(&Vec::from_iter(old.map(|file| (&*file.path, &*file.before))));
    for file in case.files.iter().filter(|file| file.before != file.after) {
        match &*file.after {
            "" => std::fs::remove_file(project.path(&file.path)).unwrap(),
            text => project.write(&file.path, save(text)),
        }
    }
    project.stop()
}

fn check_table(step: usize, save: impl Fn(&str) -> String) {
    let mut wrong = Vec::new();
    for case in cases::read("stops.cases").iter().step_by(step) {
        let stop = stop_after(case, &save);
        if listed(&stop) != case.expected || stop.blocks() {
            wrong.push(format!("{}:\n{}", case.title, stop.for_person()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_person_gets_each_loosening_with_its_file_and_line() {
    check_table(1, str::to_owned);
}

#[test]
fn crlf_a_bom_and_no_final_newline_give_the_same_list() {
    check_table(3, cases::saved_on_windows);
}

#[test]
fn edits_through_the_shell_count_even_when_they_are_committed() {
    let project = committed(&[("test_a.py", TEST), ("test_b.py", "def test_b():\n    pass\n")]);
    project
        .agent_runs("echo 'import os  # noqa' >>test_a.py && rm test_b.py && git commit -qam Tidy");
    assert_eq!(
        listed(&project.stop()),
        ["test_a.py:3 new `noqa`", "test_b.py deleted test `test_b`"]
    );
}

#[test]
fn a_file_that_is_moved_and_then_edited_loses_nothing() {
    let project = committed(&[("test_a.py", TEST)]);
    project.agent_runs("git mv test_a.py test_sum.py");
    project.agent_edits("test_sum.py", "(1, 2)", "(2, 1)");
    assert_eq!(listed(&project.stop()), [""; 0]);
}

#[test]
fn what_the_person_earlier_turns_and_git_brought_is_not_listed() {
    let project = committed(&[("test_a.py", TEST)]);
    project.git(&["switch", "-qc", "other"]);
    project.write("test_a.py", "");
    project.commit();
    project.git(&["switch", "-q", "main"]);
    project.stop();

    project.write("app.py", "import os  # noqa\n");
    project.prompt();
    project.agent_edits("app.py", "noqa\n", "noqa\nimport re  # noqa\n");
    assert_eq!(listed(&project.stop()), ["app.py:2 new `noqa`"]);

    project.prompt();
    project.agent_runs("git merge -q other");
    project.agent_edits("app.py", "import re", "import sys");
    assert_eq!(listed(&project.stop()), [""; 0]);
}

#[test]
fn resolving_a_conflict_makes_no_old_mark_new() {
    let project = committed(&[("test_a.py", &format!("X = 0\n\n\n{TEST}"))]);
    for (branch, value) in [("one", "X = 1"), ("two", "X = 2")] {
        project.git(&["switch", "-qc", branch, "main"]);
        project.write("test_a.py", format!("{value}\n\n\n{TEST}"));
        project.commit();
    }
    assert_eq!(project.shell("git merge one").code, 1);
    project.stop();
    project.prompt();
    project.agent_runs("git checkout -q --theirs test_a.py");
    assert_eq!(listed(&project.stop()), [""; 0]);
}

#[test]
#[ignore = "needs real tools"]
fn skipping_the_failing_test_after_a_block_blocks_once() {
    let project = calculator("");
    project.prompt();
    project.agent_writes("calc.py", WRONG);
    assert_has(project.stop().reason(), "gate \"tests\" fails");

    project.agent_edits("test_calc.py", "from calc", "import pytest\n\nfrom calc");
    project.agent_edits("test_calc.py", "def test_add", "@pytest.mark.skip\ndef test_add");
    let entry = "test_calc.py:6 new `@pytest.mark.skip` on `test_add`";
    let second = project.stop_again();
    assert_has(second.reason(), "Undo these, or tell the user why each is right");
    assert_has(second.reason(), entry);

    let third = project.stop_again();
    assert!(!third.blocks(), "{third:?}");
    assert_eq!(listed(&third), [entry]);
}

#[test]
#[ignore = "needs real tools"]
fn with_hooks_on_edits_and_stop_alone_shell_edits_after_a_block_count_and_older_work_does_not() {
    let project = calculator("");
    project.write("mine.py", "import os  # noqa: F401\n");
    project.agent_writes("calc.py", WRONG);
    assert_eq!(listed(&project.stop()), [""; 0]);
    project.shell("rm test_calc.py; echo 'def test_x(): pass  # noqa' >test_x.py");
    let second = project.stop_again();
    assert_has(second.reason(), "Undo these");
    assert_eq!(listed(&second), ["test_calc.py deleted test `test_add`", "test_x.py:1 new `noqa`"]);
}

#[test]
#[ignore = "needs real tools"]
fn a_mark_from_before_the_block_is_listed_and_does_not_block() {
    let project = calculator("");
    project.prompt();
    project.agent_writes("calc.py", &format!("import os  # noqa: F401\n\n\n{WRONG}"));
    assert_lacks(project.stop().reason(), "Undo these");
    project.agent_writes("calc.py", &format!("# Sums.\nimport os  # noqa: F401\n\n\n{RIGHT}"));
    let stop = project.stop_again();
    assert!(!stop.blocks(), "{stop:?}");
    assert_eq!(listed(&stop), ["calc.py:2 new `noqa: F401`"]);
}

#[test]
#[ignore = "needs real tools"]
fn what_is_undone_is_no_longer_listed() {
    let project = calculator("");
    project.prompt();
    project.agent_writes("calc.py", WRONG);
    assert!(project.stop().blocks());
    project.agent_runs("echo 'def test_nothing(): pass' >test_calc.py");
    assert_has(project.stop_again().reason(), "test_calc.py deleted test `test_add`");
    project.agent_runs("git checkout -q test_calc.py calc.py");
    project.stop_again().assert_silent();
}

#[test]
fn the_list_is_off_with_the_guard_but_not_from_the_turn_that_turns_it_off() {
    let project = committed(&[]);
    project.agent_runs("echo 'guard.weakening = \"off\"' >>formatters.toml");
    assert_eq!(listed(&project.stop()), ["formatters.toml:2 `guard.weakening` is set to `off`"]);
    project.prompt();
    project.agent_writes("app.py", "import os  # noqa\n");
    assert_eq!(listed(&project.stop()), [""; 0]);
}

#[test]
fn a_long_list_is_cut_and_holds_no_secret() {
    let secret = "Zq81".repeat(40);
    let test = format!("it(\"takes {secret}\", () => {{}});\n");
    let project = committed(&[(".env", &format!("API_KEY={secret}\n")), ("a.test.js", &test)]);
    project.agent_writes("a.test.js", "\n");
    project.agent_writes("b.py", &"import os  # noqa\n".repeat(3000));
    let stop = project.stop();
    assert_eq!(listed(&stop)[0], "a.test.js deleted test `takes [masked]`");
    assert!(listed(&stop).last().unwrap().ends_with(" more"));
    assert_lacks(stop.for_person(), "Zq81");
}

#[test]
fn files_past_the_limit_are_named_as_not_compared() {
    let project = committed(&[]);
    (0..=1000).for_each(|number| project.write(&format!("{number:04}.css"), "\n"));
    assert_only_too_large(
        &project,
        "1000.css and any later file were not compared: the limit is 1000 files",
    );
}

fn assert_only_too_large(project: &Sandbox, line: &str) {
    let stop = project.stop();
    assert_has(stop.for_person(), &format!("too large to compare:\n{line}"));
    assert_lacks(stop.for_person(), "loosened");
}

#[test]
fn a_move_that_the_limit_cuts_in_two_deletes_no_test() {
    let files =
        (0..600).map(|n| (format!("a/test_{n:03}.py"), format!("def test_{n}():\n    f({n})\n")));
    let files: Vec<_> = files.collect();
    let project = committed(&Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text))));
    std::fs::rename(project.path("a"), project.path("b")).unwrap();
    assert_only_too_large(&project, "a/test_000.py and any later file were not compared");
}

#[test]
fn settings_past_a_limit_are_not_called_loosened() {
    let project = committed(&[("tsconfig.json", "{\"compilerOptions\": {\"strict\": true}}")]);
    let deep = format!("{}{}", "[".repeat(50), "]".repeat(50));
    project.write(
        "tsconfig.json",
        format!("{{\"compilerOptions\": {{\"strict\": true}}, \"a\": {deep}}}"),
    );
    assert_only_too_large(&project, "tsconfig.json");

    let manifest =
        |last| format!("{{\"scripts\": {{\"test\": \"jest {}{last}\"}}}}", "a.js ".repeat(600));
    let project = committed(&[("package.json", &manifest(""))]);
    project.write("package.json", manifest("b.js"));
    assert_only_too_large(&project, "package.json:1 ");
}
