//! An agent is not held for what it did not do, and the person hears of it instead.

use serde_json::json;

use super::{FAILS, assert_told_of_failure, run};
use crate::stop::{counted, runs};
use crate::support::{assert_has, assert_lacks};

#[test]
fn what_the_person_breaks_during_a_question_is_told_and_does_not_block() {
    let project = counted("");
    project.prompt();
    project.write("state.txt", "bad\n");
    project.agent_runs("git status && cat state.txt");
    assert_told_of_failure(&project.stop());
}

#[test]
fn a_look_into_a_red_work_tree_runs_nothing() {
    let mut project = counted("");
    run(&project, "git worktree add -q ../linked && echo bad >../linked/state.txt");
    project.prompt();
    project.agent_runs("git -C ../linked diff");
    project.cwd = project.outside.join("linked");
    project.agent_runs("cd ../linked && git log -1");
    project.stop().assert_silent();
    assert_eq!(runs(&project), 0);
}

#[test]
fn a_question_is_not_blocked_for_what_another_conversation_is_doing() {
    let mut project = counted("");
    project.prompt();
    project.session = "other".into();
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    project.session = "session".into();
    assert!(!project.stop().blocks());
    project.session = "other".into();
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_block_names_another_conversation_whose_call_names_no_file_even_after_its_verdict() {
    let mut project = counted("[stop]\nmax-blocks = 1\n");
    project.write("../generate.sh", "echo bad >state.txt\n");
    project.prompt();
    project.agent_writes("notes.txt", "harmless\n");
    project.session = "other".into();
    project.prompt();
    project.agent_runs("sh ../generate.sh");
    assert_has(project.stop().reason(), FAILS);
    assert_told_of_failure(&project.stop_again());
    project.session = "session".into();
    assert_has(project.stop().reason(), "Another conversation");
}

#[test]
fn a_block_says_so_if_another_conversation_changed_files_and_only_then() {
    let mut project = counted("");
    project.prompt();
    project.session = "other".into();
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    assert_lacks(project.stop().reason(), "Another conversation");
    project.session = "session".into();
    project.agent_writes("notes.txt", "harmless\n");
    assert_has(project.stop().reason(), "Another conversation");
}

#[test]
fn a_save_just_after_another_conversations_verdict_is_not_left_to_that_one() {
    let mut project = counted("");
    project.prompt();
    project.agent_writes("state.txt", "fine\n");
    project.stop().assert_silent();
    project.session = "other".into();
    project.prompt();
    project.write("state.txt", "bad\n");
    assert_told_of_failure(&project.stop());
}

#[test]
fn a_block_names_a_conversation_that_wrote_in_a_work_tree_before_the_agent_came_there() {
    let mut project = counted("");
    run(&project, "git worktree add -q ../linked");
    project.prompt();
    project.session = "other".into();
    project.prompt();
    project.agent_runs("echo bad >../linked/state.txt");
    project.session = "session".into();
    let path = project.outside.join("linked/notes.txt");
    project
        .hook("PreToolUse", json!({ "tool_name": "Write", "tool_input": { "file_path": path } }));
    project.agent_writes(path.to_str().unwrap(), "harmless\n");
    assert_has(project.stop().reason(), "Another conversation");
}

#[test]
fn a_block_names_another_conversation_that_has_undone_an_edit() {
    let mut project = counted("");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    project.agent_writes("notes.txt", "a\n");
    project.session = "other".into();
    project.prompt();
    project.agent_runs("git clean -qf");
    project.session = "session".into();
    assert_has(project.stop().reason(), "Another conversation");
}

#[test]
fn a_block_names_another_conversation_that_has_changed_or_deleted_an_ignored_file() {
    for (line, names_it) in [("echo bad >local.cfg", true), ("rm local.cfg", true), ("true", false)]
    {
        let mut project = counted("[gate.local]\nrun = \"grep good local.cfg\"\n");
        project.write(".gitignore", "local.cfg\n");
        project.write("local.cfg", "good\n");
        project.commit();
        project.prompt();
        project.session = "other".into();
        project.prompt();
        project.agent_runs(line);
        project.agent_runs("mkdir -p empty");
        project.session = "session".into();
        project.agent_writes("state.txt", if names_it { "fine\n" } else { "bad\n" });
        let stop = project.stop();
        assert_eq!(stop.reason().contains("Another conversation"), names_it, "{line}: {stop:?}");
    }
}
