//! Only the agent's own lines are rewritten, and they stay its own.

use serde_json::json;

use super::{project, run};
use crate::edit::RUFF;
use crate::support::{Sandbox, assert_has};

fn python(files: &[(&str, &str)]) -> Sandbox {
    project(&format!("{RUFF}[gate.tests]\nrun = \"true\"\n"), files).with_python()
}

#[test]
#[ignore = "needs real tools"]
fn a_new_branch_does_not_disown_the_agents_commit() {
    for then in ["git checkout -qb feature", "git switch -qc feature && git switch -q main"] {
        let project = python(&[("a.py", "x = 1\n")]);
        project.prompt();
        for command in ["echo 'y = oops' >>a.py", "git commit -qam Work", then] {
            project.agent_runs(command);
        }
        assert_has(project.stop().reason(), "a.py:2:5 F821");
    }
}

#[test]
#[ignore = "needs real tools"]
fn running_a_file_does_not_make_its_lines_the_agents() {
    let unfinished = "import json\n\na = 1\n";
    for is_another_conversation in [false, true] {
        let mut project = python(&[("a.py", "a = 1\n")]);
        project.prompt();
        if is_another_conversation {
            project.session = "other".into();
            project.prompt();
            project.agent_writes("a.py", unfinished);
            project.session = "session".into();
        } else {
            project.write("a.py", unfinished);
        }
        // Files are stamped by a coarse clock, and the save must be seen to come first.
        std::thread::sleep(std::time::Duration::from_millis(100));
        project.agent_runs("python3 a.py");
        assert!(!project.stop().blocks());
        assert_eq!(project.read("a.py"), unfinished);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_file_whose_earlier_text_is_unknown_is_not_taken_for_a_new_one() {
    let old = "v=[ 0 ]\nw=[ 1 ]\n";
    let project = python(&[("z.py", old)]);
    let persons = format!("{old}mine=[ 2 ]\n");
    project.write("z.py", &persons);
    // More changed files than the start of a turn keeps the texts of.
    run(&project, "mkdir data && seq 2001 | split -l 1 -a 4 - data/");
    project.prompt();
    let mut call = project.write_as_agent("z.py", &format!("{persons}new = 1\n"));
    call["tool_response"] = json!({ "type": "update" });
    project.hook("PostToolUse", call);
    assert_has(&project.read("z.py"), &persons);
    project.stop();
    assert_has(&project.read("z.py"), &persons);
}

#[test]
#[ignore = "needs real tools"]
fn the_earlier_text_is_read_through_gits_filters() {
    let project = python(&[(".gitattributes", "*.py filter=cipher\n")]);
    for direction in ["clean", "smudge"] {
        project.git(&["config", &format!("filter.cipher.{direction}"), "tr a-z n-za-m"]);
    }
    project.write("a.py", "old=missing\n");
    project.commit();
    project.prompt();
    project.agent_runs("echo new=1 >>a.py");
    project.stop().assert_silent();
    assert_eq!(project.read("a.py"), "old=missing\nnew = 1\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_save_during_however_short_a_command_is_left_alone_and_holds_the_agent_once() {
    let project = python(&[("a.py", "a = 1\n")]);
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "./tool.sh" } });
    project.prompt();
    project.hook("PreToolUse", call.clone());
    project.write("a.py", "import json\n\na=1\n");
    project.hook("PostToolUse", call);
    let stop = project.stop();
    assert_has(stop.reason(), "If not, the user saved it");
    assert_has(stop.for_person(), "left alone in case it is not only the agent's work: a.py");
    assert!(!project.stop_again().blocks());
    assert_eq!(project.read("a.py"), "import json\n\na=1\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_file_from_a_here_document_is_formatted() {
    let project = python(&[]);
    project.prompt();
    project.agent_runs("cat >new.py <<'END'\nx = {'a':1}\nEND");
    project.stop().assert_silent();
    assert_eq!(project.read("new.py"), "x = {\"a\": 1}\n");
}
