//! The agent may undo or delete what only it has written.

use serde_json::json;

use super::{assert_stopped, bash, verdict};
use crate::support::Sandbox;

/// A turn has begun, and the person's uncommitted work is in `theirs.py` and `drafts/`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new().with_config("detect = false\n");
    for path in ["app.py", "lib.py", "theirs.py"] {
        sandbox.write(path, "one = 1\ntwo = 2\n");
    }
    sandbox.commit();
    sandbox.write("theirs.py", "one = 11\ntwo = 2\n");
    sandbox.write("drafts/idea.md", "An idea.\n");
    sandbox.prompt();
    sandbox
}

fn next_turn(sandbox: &Sandbox) {
    assert!(!sandbox.stop().blocks());
    sandbox.prompt();
}

#[track_caller]
fn assert_asks(sandbox: &Sandbox, command: &str, files: &str) {
    assert_stopped(&bash(sandbox, command), "ask", &format!("uncommitted work in {files}."));
}

#[test]
fn its_edits_and_files_stay_its_own_in_later_turns() {
    let mut sandbox = project();
    sandbox.agent_edits("app.py", "one = 1", "one = 3");
    sandbox.agent_writes("trial/a.py", "a = 1\n");
    sandbox.agent_runs("echo 'three = 3' >>lib.py && echo 'b = 1' >trial/b.py");
    for turn in 0..3 {
        for command in ["git checkout app.py", "git restore app.py lib.py", "rm -rf trial"] {
            assert_eq!(verdict(&bash(&sandbox, command)), ("", ""), "{command}, turn {turn}");
        }
        assert_asks(&sandbox, "git reset --hard", "theirs.py");
        assert_asks(&sandbox, "git clean -fd", "drafts/");
        next_turn(&sandbox);
        if turn == 1 {
            sandbox.agent_edits("app.py", "two = 2", "two = 4");
        }
    }
    sandbox.session = "another".into();
    sandbox.prompt();
    assert_asks(&sandbox, "git checkout app.py", "app.py");
}

#[test]
fn a_file_that_the_person_also_changed_is_not_its_own() {
    let sandbox = project();
    sandbox.agent_edits("theirs.py", "two = 2", "two = 4");
    sandbox.write("lib.py", "one = 12\ntwo = 2\n");
    sandbox.agent_edits("lib.py", "two = 2", "two = 4");
    sandbox.agent_edits("app.py", "two = 2", "two = 4");
    sandbox.write("app.py", "one = 13\ntwo = 4\n");
    for _ in 0..2 {
        assert_asks(&sandbox, "git checkout .", "app.py, lib.py, theirs.py");
        next_turn(&sandbox);
    }
}

#[test]
fn what_the_person_saves_between_turns_is_theirs() {
    let sandbox = project();
    sandbox.agent_edits("app.py", "two = 2", "two = 4");
    sandbox.agent_writes("trial/a.py", "a = 1\n");
    sandbox.stop();
    sandbox.write("app.py", "one = 13\ntwo = 4\n");
    sandbox.write("trial/notes.md", "Mine.\n");
    sandbox.prompt();
    assert_asks(&sandbox, "git checkout app.py", "app.py");
    assert_asks(&sandbox, "rm -rf trial", "trial/notes.md");
    assert_asks(&sandbox, "git clean -fd trial", "trial/");
}

#[test]
fn what_changes_during_a_command_that_does_not_name_it_is_not_its_own() {
    let sandbox = project();
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "make report" } });
    sandbox.hook("PreToolUse", call.clone());
    sandbox.write("report/index.html", "Done.\n");
    sandbox.write("app.py", "one = 13\ntwo = 2\n");
    sandbox.hook("PostToolUse", call);
    assert_asks(&sandbox, "rm -rf report", "report/index.html");
    assert_asks(&sandbox, "git checkout app.py", "app.py");
}

#[test]
#[ignore = "needs real tools"]
fn what_its_own_script_changes_is_its_own() {
    let sandbox = project().with_python();
    sandbox.agent_runs("cat <<EOF >fix.py\nopen('app.py', 'a').write('x')\nEOF\npython fix.py");
    assert_eq!(sandbox.read("app.py"), "one = 1\ntwo = 2\nx");
    bash(&sandbox, "git checkout app.py").assert_silent();
}

#[test]
fn the_persons_file_stays_theirs_when_it_is_moved() {
    let sandbox = project();
    sandbox.agent_runs("mkdir trial && mv drafts/idea.md trial/");
    for _ in 0..2 {
        assert_asks(&sandbox, "rm -rf trial", "trial/idea.md");
        next_turn(&sandbox);
    }
}

#[test]
fn a_staged_change_and_a_nested_repository_are_not_its_own_by_default() {
    let sandbox = project();
    sandbox.git(&["add", "theirs.py"]);
    sandbox.write("theirs.py", "one = 1\ntwo = 2\n");
    sandbox.git(&["init", "-q", "nested"]);
    sandbox.write("nested/src/a.py", "a = 1\n");
    next_turn(&sandbox);
    assert_asks(&sandbox, "git reset --hard", "theirs.py");
    assert_asks(&sandbox, "rm -rf nested/src", "src/a.py");
}

#[test]
fn its_work_in_another_work_tree_is_its_own() {
    let sandbox = project();
    sandbox.agent_runs("git worktree add -q ../home/other");
    sandbox.agent_edits("../home/other/app.py", "two = 2", "two = 4");
    sandbox.write("../home/other/lib.py", "one = 12\n");
    assert_asks(&sandbox, "cd ~/other && git reset --hard", "lib.py");
}

#[test]
fn a_subagent_may_undo_its_own_work_but_not_a_siblings() {
    let sandbox = project();
    for (agent, path) in [("one", "app.py"), ("two", "lib.py")] {
        let mut call = sandbox.write_as_agent(path, "changed = 1\n");
        call["agent_id"] = json!(agent);
        sandbox.hook("PostToolUse", call);
    }
    let restore = |path: &str| {
        let input = json!({ "command": format!("git restore {path}") });
        sandbox.hook(
            "PreToolUse",
            json!({ "tool_name": "Bash", "tool_input": input, "agent_id": "two" }),
        )
    };
    restore("lib.py").assert_silent();
    assert_stopped(&restore("app.py"), "ask", "uncommitted work in app.py.");
}
