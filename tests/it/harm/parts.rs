//! In a file that was not clean before, a part of a fixer's result is taken only where it is sound.

use super::{after_turn, listing, with_isort, with_ruff};
use crate::support::assert_has;

#[test]
#[ignore = "needs real tools"]
fn indentation_that_has_meaning_is_never_mixed() {
    let earlier = "def total(items):\n\tif items:\n\t\treturn sum(items)\n\treturn 0\n";
    let text = earlier.replace("sum(items)", "sum(items)+1");
    for formatter in ["ruff-format", "black"] {
        let project = listing("python", &[formatter]).with_python();
        assert_eq!(after_turn(&project, "a.py", earlier, &text), text, "{formatter}");
    }

    let project = listing("yaml", &["prettier"]).with_node("node");
    let earlier = "a:\n    b: 1\n    c:\n        - 2\n    d: 3\ne: 4\n";
    let text = earlier.replace("b: 1", "b:  5").replace("e: 4", "e:  6");
    assert_eq!(after_turn(&project, "a.yaml", earlier, &text), text.replace("e:  6", "e: 6"));
}

#[test]
#[ignore = "needs real tools"]
fn a_moved_import_is_neither_doubled_nor_lost() {
    let project = listing("go", &["gofmt"]).with_go();
    let earlier = "package m\n\nimport (\n\t\"sync\"\n\t\"bytes\"\n)\n\nvar a  sync.Mutex\n";
    let text = earlier.replace("\"bytes\"\n", "\"bytes\"\n\t\"io\"\n") + "\nvar c  io.Reader\n";
    let result = after_turn(&project, "a.go", earlier, &text);
    for import in ["\"sync\"", "\"bytes\"", "\"io\""] {
        assert_eq!(result.matches(import).count(), 1, "{result}");
    }
    assert!(result.ends_with("var a  sync.Mutex\n\nvar c io.Reader\n"), "{result}");

    let earlier = "import sys\nimport json\nimport abc\n\nprint(sys, json, abc)\n";
    let text = earlier.replace("json\n", "json\nimport os\n") + "print(os)\n";
    for project in [with_ruff("lint.select = ['I']"), with_isort(listing("python", &["isort"]))] {
        let result = after_turn(&project, "a.py", earlier, &text);
        let mut lines = [&result, &text].map(|text| text.lines().collect::<Vec<_>>());
        lines.iter_mut().for_each(|lines| lines.sort_unstable());
        assert_eq!(lines[0], lines[1]);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_lint_fix_comes_with_its_import_or_not_at_all() {
    let earlier = "from datetime import datetime, timezone\n\nA = datetime.now(timezone.utc)\n";
    let text = format!("{earlier}\n\ndef b():\n    return datetime.now(timezone.utc)\n");
    for select in ["['UP']", "['E', 'F', 'UP', 'I']"] {
        let project = with_ruff(&format!("lint.select = {select}"));
        let result = after_turn(&project, "a.py", earlier, &text);
        assert_eq!(project.shell(".venv/bin/python -c 'import a; a.b()'").code, 0, "{result}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_lint_fix_that_cannot_be_made_alone_is_told_as_a_finding() {
    let project = with_ruff("lint.select = ['UP']");
    project.write("a.py", "from datetime import timezone\n\nA = timezone.utc\nB = 1\nC = 2\n");
    let answer = project.agent_edits("a.py", "C = 2", "C = timezone.utc");
    assert_has(answer.for_agent(), "a.py:5:5 UP017");
    assert_eq!(answer.for_agent().lines().count(), 1, "{answer:?}");
}

#[test]
#[ignore = "needs real tools"]
fn a_lint_fix_that_stands_apart_from_the_old_ones_is_made() {
    let project = with_ruff("lint.select = ['E713', 'F541']");
    let earlier = "a = not 1 in []\nb=1\nc = 2\n";
    let result = after_turn(&project, "a.py", earlier, &earlier.replace("c = 2", "c=f'new'"));
    assert_eq!(result, earlier.replace("c = 2", "c = \"new\""));
}

#[test]
#[ignore = "needs real tools"]
fn fixers_run_until_each_accepts_the_text_and_rivals_are_named() {
    let text = "from types import SimpleNamespace\n\nfrom django import urls\n\nprint(SimpleNamespace, urls)\n";
    let project = with_isort(listing("python", &["ruff-check", "isort"])).waiting_for_linters();
    project.write("ruff.toml", "lint.select = ['I']\n");
    project.agent_writes("a.py", text).assert_silent();

    project.write(".isort.cfg", "[settings]\nforce_alphabetical_sort = true\n");
    let answer = project.agent_writes("b.py", text);
    assert_has(answer.for_person(), "ruff-check and isort undo each other's changes to b.py");

    // The formatter's new lines give the linter something to fix.
    let project = with_ruff("line-length = 20\nlint.select = ['COM812']");
    project.prompt();
    project.agent_writes("a.py", "print(1111111, 22222222)\n");
    assert!(!project.stop().blocks());
    assert_eq!(project.shell(".venv/bin/ruff check && .venv/bin/ruff format --check").code, 0);
}
