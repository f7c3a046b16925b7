//! Checkers of the whole project: what is new blocks, and what is unknown is told.

use super::{assert_told, project};
use crate::support::{Sandbox, assert_has};

const FINDING: &str = "a.py has no f";

/// `b.py` needs the `f` of `a.py`. The checker runs `first` before it looks.
fn checked(first: &str, more_config: &str) -> Sandbox {
    let config = format!(
        "[gate.tests]\nrun = \"true\"\n[lang.python]\nfix = []\ncheck = [\"types\"]\n\
         [tool.types]\ncommand = \"sh check.sh\"\nscope = \"project\"\n{more_config}"
    );
    let check = format!("{first}\ngrep -qs 'def f' a.py || ! echo 'b.py:1:1: {FINDING}'\n");
    let files = [("check.sh", &*check), ("a.py", "def f(): pass\n"), ("b.py", "from a import f\n")];
    project(&config, &files)
}

#[test]
fn deleting_or_moving_a_module_runs_the_checker() {
    for command in ["git rm -q a.py", "rm a.py && git commit -qam Work", "mv a.py a.txt"] {
        let project = checked("", "");
        project.prompt();
        project.agent_runs(command);
        assert_has(project.stop().reason(), FINDING);
    }
}

#[test]
fn another_conversations_earlier_work_on_a_file_does_not_keep_the_checker_from_running() {
    for command in ["rm a.py", "sh ../generate.sh"] {
        let mut project = checked("", "");
        project.write("../generate.sh", "echo 'def g(): pass' >a.py\n");
        project.prompt();
        project.agent_runs("rm a.py");
        project.agent_writes("a.py", "def f(): ...\n");
        project.stop().assert_silent();
        project.session = "other".into();
        project.prompt();
        project.agent_runs(command);
        assert_has(project.stop().reason(), FINDING);
    }
}

#[test]
fn a_finding_that_the_turn_began_with_does_not_block_even_if_it_is_not_committed() {
    let project = checked("", "");
    project.write("a.py", "def g(): pass\n");
    project.prompt();
    project.agent_writes("c.py", "c = 1\n");
    assert!(!project.stop().blocks());
}

#[test]
fn findings_are_not_dropped_when_the_earlier_ones_cannot_be_had() {
    for earlier in ["exit 70", "exec sleep 600"] {
        let project = checked(&format!("grep -q 'def f' a.py && {earlier}"), "timeout = 1\n");
        project.prompt();
        project.agent_writes("a.py", "def g(): pass\n");
        assert_has(&project.stop().0.to_string(), "types");
    }
}

#[test]
fn a_checker_that_times_out_or_breaks_is_named_in_every_turn() {
    for (first, more) in [("exec sleep 600", "timeout = \"200ms\"\n"), ("exit 70", "")] {
        let project = checked(first, more);
        for text in ["x = 1\n", "x = 2\n"] {
            project.prompt();
            project.agent_writes("a.py", text);
            assert_told(&project.stop(), "types");
        }
    }
}

#[test]
fn a_missing_linter_is_named_in_every_turn() {
    let config = "[gate.tests]\nrun = \"true\"\n[lang.python]\nfix = []\ncheck = [\"house\"]\n\
                  [tool.house]\ncommand = \"not-installed {file}\"\n";
    let project = project(config, &[]);
    for text in ["x = 1\n", "x = 2\n"] {
        project.prompt();
        project.agent_writes("a.py", text);
        assert_told(&project.stop(), "not-installed");
    }
}

#[test]
fn the_agents_own_commit_does_not_make_a_finding_old_when_no_start_was_recorded() {
    let project = checked("", "");
    project.agent_writes("a.py", "def g(): pass\n");
    project.agent_runs("sleep 0.02 && git commit -qam Work");
    assert_has(project.stop().reason(), FINDING);
}

#[test]
fn a_background_command_may_overwrite_another_conversations_edit() {
    let mut project = checked("", "");
    project.session = "other".into();
    project.prompt();
    project.agent_writes("a.py", "def f(): ...\n");
    project.session = "session".into();
    project.prompt();
    let input = serde_json::json!({ "command": "make slowly", "run_in_background": true });
    let call = serde_json::json!({ "tool_name": "Bash", "tool_input": input });
    project.hook("PreToolUse", call.clone());
    project.hook("PostToolUse", call);
    // Files are stamped by a coarse clock, and this write must be seen to come after the call.
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.write("a.py", "def g(): pass\n");
    assert_has(project.stop().reason(), FINDING);
}
