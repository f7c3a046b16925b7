//! A change stays owed until it passes or the person is told, whatever happens in between.

use serde_json::json;

use super::{FAILS, assert_told, assert_told_of_failure, notify, run, running};
use crate::stop::{WRONG, calculator, counted, runs};
use crate::support::{Sandbox, assert_has};

fn start_background_command(project: &Sandbox) {
    let input = json!({ "command": "make slowly", "run_in_background": true });
    let mut call = json!({ "tool_name": "Bash", "tool_input": input });
    project.hook("PreToolUse", call.clone());
    call["duration_ms"] = json!(5);
    call["tool_response"] = json!({ "backgroundTaskId": "task" });
    project.hook("PostToolUse", call);
}

#[test]
fn after_an_interruption_and_clear_the_person_is_told() {
    let mut project = counted("");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    // However many conversations begin and are dropped.
    for session in ["second", "third"] {
        project.session = session.into();
        project.hook("SessionStart", json!({ "source": "clear" }));
        project.prompt();
    }
    assert_told_of_failure(&project.stop());
}

#[test]
fn what_holds_for_both_conversations_is_told_once() {
    let mut project = counted("[gate.luck]\nrun = \"test -e ../luck\"\n");
    project.prompt();
    project.agent_writes("a.py", "import os  # noqa\n");
    project.agent_writes("b.py", "import os  # noqa\n");
    assert!(project.stop().blocks());
    run(&project, "rm a.py; touch ../luck");
    project.session = "second".into();
    project.prompt();
    project.agent_writes("a.py", "import os  # noqa\n");
    let stop = project.stop();
    for note in ["a.py:1", "another conversation loosened checks:\nb.py:1"] {
        assert_eq!(stop.for_person().matches(note).count(), 1, "{stop:?}");
    }
}

#[test]
fn after_clear_what_was_left_is_told_even_if_it_was_committed() {
    let mut project = counted("files = [\"state.txt\"]\n");
    project.prompt();
    project.agent_runs("echo bad >state.txt && git commit -qam Work");
    project.session = "second".into();
    project.prompt();
    project.agent_writes("notes.txt", "unwatched\n");
    assert_told_of_failure(&project.stop());
}

#[test]
fn what_was_left_is_told_although_the_agent_has_gone_to_another_work_tree() {
    let mut project = counted("");
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    project.session = "second".into();
    project.prompt();
    project.cwd = project.outside.join("linked");
    assert_told_of_failure(&project.stop());
}

#[test]
fn a_change_in_a_new_work_tree_outlasts_an_interruption_and_a_postponement() {
    for is_postponed in [false, true] {
        let mut project = counted("");
        project.prompt();
        project.agent_runs("git worktree add -q ../linked");
        project.cwd = project.outside.join("linked");
        project.agent_writes("../linked/state.txt", "bad\n");
        if is_postponed {
            project.hook("Stop", running("subagent")).assert_silent();
        }
        project.prompt();
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
fn a_command_that_works_in_another_work_tree_has_that_one_judged() {
    for command in [
        "cd ../linked && sh break.sh",
        "(cd ../linked; sh break.sh; git commit -qam Work)",
        "git -C ../linked apply ../break.patch",
    ] {
        let project = counted("");
        project.write("break.sh", "echo bad >state.txt\n");
        project.commit();
        run(&project, "sh break.sh && git diff >../break.patch && git checkout -q .");
        project.git(&["worktree", "add", "-q", "../linked"]);
        project.prompt();
        project.agent_runs(command);
        assert!(project.stop().blocks(), "{command}");
    }
}

#[test]
fn a_background_command_that_ends_after_stop_is_judged_at_its_notification() {
    let project = counted("");
    project.prompt();
    start_background_command(&project);
    project.hook("Stop", running("shell")).assert_silent();
    project.write("state.txt", "bad\n");
    notify(&project);
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_background_command_that_ends_before_the_next_prompt_is_told_to_the_person() {
    let project = counted("");
    project.prompt();
    start_background_command(&project);
    project.hook("Stop", running("shell")).assert_silent();
    project.prompt();
    project.hook("Stop", running("shell")).assert_silent();
    project.write("state.txt", "bad\n");
    project.prompt();
    assert_told_of_failure(&project.stop());
}

#[test]
fn what_an_mcp_tool_writes_blocks() {
    let project = counted("");
    project.prompt();
    project.write("state.txt", "bad\n");
    let call = json!({ "tool_name": "mcp__code__replace", "tool_input": { "symbol": "state" } });
    project.hook("PostToolBatch", json!({ "tool_calls": [call] }));
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn stop_is_postponed_in_silence_twice_at_most_and_never_past_a_prompt() {
    for fields in [running("subagent"), running("teammate"), json!({ "permission_mode": "plan" })] {
        for (silences, go_on) in
            [(2, notify as fn(&Sandbox)), (1, |project| drop(project.prompt()))]
        {
            let project = counted("");
            project.prompt();
            project.agent_writes("state.txt", "bad\n");
            for _ in 0..silences {
                project.hook("Stop", fields.clone()).assert_silent();
                go_on(&project);
            }
            assert_told(&project.hook("Stop", fields.clone()), "postponed");
            assert_eq!(runs(&project), 0);
            assert_has(project.stop().reason(), FAILS);
        }
    }
}

#[test]
fn losing_the_state_folder_after_an_interruption_hides_nothing() {
    for damage in ["rm -r ../state", "find ../state -type f -exec truncate -s 9 {} +"] {
        let project = counted("");
        project.prompt();
        project.agent_runs("echo bad >state.txt && git commit -qam Work");
        run(&project, damage);
        project.prompt();
        let stop = project.stop();
        assert!(stop.blocks() || stop.for_person().contains("fail"), "{damage}: {stop:?}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_failure_that_was_mended_since_is_not_a_known_one() {
    let project = calculator("[stop]\nknown-failures = \"allow\"\n");
    project.git(&["switch", "-qc", "experiment"]);
    project.write("calc.py", "def add(a, b):\n    return 7\n");
    project.commit();
    assert_eq!(project.run(&["check", "--all"]).code, 1);
    project.git(&["switch", "-q", "main"]);
    project.prompt();
    project.agent_writes("calc.py", WRONG);
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_background_command_whose_start_is_not_on_record_is_judged_at_its_notification() {
    let project = counted("");
    project.prompt();
    project.hook("Stop", running("shell")).assert_silent();
    project.write("state.txt", "bad\n");
    notify(&project);
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn the_person_is_told_once_of_records_lost_in_any_work_tree() {
    let project = counted("");
    run(&project, "git worktree add -q ../linked");
    project.prompt();
    project.agent_runs("echo bad >../linked/state.txt");
    std::fs::remove_dir_all(&project.state).unwrap();
    project.prompt();
    assert_has(project.stop().for_person(), "linked were waiting for their checks");
    project.prompt();
    project.stop().assert_silent();
}

#[test]
fn a_background_command_stays_owed_though_its_records_are_lost() {
    let project = counted("");
    project.prompt();
    start_background_command(&project);
    project.hook("Stop", running("shell")).assert_silent();
    std::fs::remove_dir_all(&project.state).unwrap();
    project.write("state.txt", "bad\n");
    project.prompt();
    assert_told_of_failure(&project.stop());
}

#[test]
fn a_background_command_that_has_ended_leaves_later_saves_to_the_person() {
    let project = counted("");
    project.prompt();
    start_background_command(&project);
    project.hook("Stop", json!({ "background_tasks": [] })).assert_silent();
    project.write("state.txt", "bad\n");
    project.prompt();
    project.stop().assert_silent();
}

#[test]
fn postponements_are_told_after_a_change_that_only_git_made() {
    let project = counted("");
    project.write("state.txt", "fine\n");
    project.prompt();
    project.agent_runs("git stash -q");
    let told = [(); 3].map(|()| project.hook("Stop", running("subagent")).for_person().to_owned());
    assert_eq!(told.map(|it| it.contains("postponed")), [false, false, true]);
}

#[test]
fn a_stored_failure_does_not_hide_another_conversations_edit_to_an_ignored_file() {
    let mut project = counted("");
    run(&project, "git rm -q --cached state.txt && echo state.txt >.gitignore");
    project.commit();
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    assert!(project.stop().blocks() && project.stop_again().blocks());
    project.session = "other".into();
    project.prompt();
    project.agent_writes("state.txt", "good again\n");
    project.session = "session".into();
    project.stop_again().assert_silent();
}

#[test]
fn a_void_verdict_on_what_another_conversation_left_is_told() {
    let mut project = super::project("[gate.tests]\nrun = \"echo >>a.txt\"\n", &[("a.txt", "")]);
    project.prompt();
    project.agent_writes("notes.txt", "harmless\n");
    project.session = "other".into();
    project.prompt();
    assert_has(project.stop().for_person(), "a.txt changed while it ran");
}
