//! A checkout as Git for Windows makes it: LF in the commits, and CRLF on disk.

use crate::support::{Sandbox, assert_has, assert_lacks};

/// It has a line that is not formatted, and a finding, which are nobody's business now.
const OLD: &str = "legacy = [ 1,2 ]\nprint(unknown)\n\n\ndef add(a, b):\n    return a + b\n";

fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

fn checkout() -> Sandbox {
    let config = "[lang.python]\nfix = [\"ruff-check\", \"ruff-format\"]\n\n\
                  [gate.tests]\nrun = \"\"\"\ntrue\ntest -f calc.py\n\"\"\"\n";
    let project = Sandbox::new().with_python().with_config(config);
    project.write("calc.py", OLD);
    project.commit();
    project.git(&["config", "core.autocrlf", "true"]);
    assert_eq!(project.shell("rm calc.py formatters.toml && git checkout .").code, 0);
    assert_eq!(project.read("calc.py"), crlf(OLD));
    project
}

#[test]
#[ignore = "needs real tools"]
fn a_turn_touches_only_the_edited_line_and_keeps_crlf() {
    let project = checkout();
    project.prompt();
    let answer = project.agent_edits("calc.py", "a + b", "b+a");
    assert_has(answer.for_agent(), "b + a");
    assert_lacks(answer.for_agent(), "unknown");
    project.agent_runs(r"printf 'extra=1\r\n' >>calc.py");
    project.stop().assert_silent();
    let text = project.read("calc.py");
    assert!(text.starts_with(&crlf(&OLD.replace("a + b", "b + a"))), "{text:?}");
    assert!(text.ends_with("\r\nextra = 1\r\n"), "{text:?}");
}

#[test]
#[ignore = "needs real tools"]
fn the_commands_compare_with_commits_whatever_the_line_endings() {
    let project = checkout();
    project.write("calc.py", crlf(&OLD.replace("a + b", "b+a")));
    assert_eq!(project.run(&["check"]).code, 1);
    assert_eq!(project.run(&["fix"]).code, 0);
    assert_eq!(project.read("calc.py"), crlf(&OLD.replace("a + b", "b + a")));

    project.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    project.git(&["remote", "add", "origin", "../remote"]);
    project.commit();
    let push = project.run(&["pre-push"]);
    assert_eq!(push.code, 0, "{push:?}");
    assert_has(&push.stdout, "checking main");
}

#[test]
#[ignore = "needs real tools"]
fn a_renamed_file_keeps_its_old_lines() {
    let project = checkout();
    project.git(&["mv", "calc.py", "sums.py"]);
    let check = project.run(&["check", "--no-gates"]);
    assert_eq!(check.code, 0, "{check:?}");
}
