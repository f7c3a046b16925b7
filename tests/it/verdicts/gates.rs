//! What a gate's run proves: prerequisites, pipes, touched trees, and which passes are reused.

use serde_json::json;

use super::{FAILS, GATE, assert_passes, assert_told, lines_in, project, run};
use crate::stop::{counted, runs};
use crate::support::{Sandbox, assert_has};

fn built(build_config: &str, test_config: &str) -> Sandbox {
    let config = format!(
        "[gate.build]\nrun = \"mkdir -p dist && cp state.txt dist/\"\n{build_config}\
         [gate.tests]\nrun = \"grep good dist/state.txt\"\nafter = [\"build\"]\n{test_config}"
    );
    project(&config, &[("state.txt", "good\n"), (".gitignore", "dist/\n")])
}

#[test]
fn a_remembered_build_runs_again_for_the_gate_that_needs_its_products() {
    let project = built("", "");
    for text in ["bad\n", "good again\n", "bad\n"] {
        project.prompt();
        project.agent_writes("state.txt", text);
        assert_eq!(project.stop().blocks(), text == "bad\n", "{text}");
    }
    for (text, code) in [("good at last\n", 0), ("bad\n", 1)] {
        project.write("state.txt", text);
        project.commit();
        assert_eq!(project.run(&["pre-push"]).code, code, "{text}");
    }
}

#[test]
fn a_build_and_the_gate_after_it_are_due_together_whichever_watches_the_change() {
    let (watches, other) = ("files = [\"state.txt\"]\n", "files = [\"src/\"]\n");
    for project in [built(watches, other), built(other, watches)] {
        assert_eq!(project.run(&["check"]).code, 0);
        project.prompt();
        project.agent_writes("state.txt", "bad\n");
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_failure_inside_a_pipe_is_a_failure_and_a_closed_pipe_is_none() {
    for (line, fails) in [
        ("false | tail -10", true),
        ("true | false | cat && echo done", true),
        ("(exit 3) 2>&1 | tee ../log", true),
        ("yes | head -1", false),
        ("yes | sh -c 'read answer'", false),
        ("! echo good | grep bad", false),
        ("! echo bad | grep bad", true),
        ("false | cat || true", false),
    ] {
        let project = project(&format!("[gate.tests]\nrun = {line:?}\n"), &[]);
        let ran = project.run(&["check"]);
        assert_eq!(ran.code, i32::from(fails), "{line}: {ran:?}");
    }
}

/// The first run of its gate sees the last commit, as if someone stashed and popped meanwhile.
fn stashed_once() -> Sandbox {
    let script = "mkdir ../stashed 2>/dev/null || exec grep good state.txt\n\
                  git stash -q; grep good state.txt; code=$?; git stash pop -q; exit $code\n";
    let files = [("state.txt", "good\n"), ("test.sh", script)];
    project("[gate.tests]\nrun = \"sh test.sh\"\n", &files)
}

#[test]
fn a_pass_is_void_if_the_tree_was_touched_although_its_content_came_back() {
    let project = stashed_once();
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    let stop = project.stop();
    if !stop.blocks() {
        assert_told(&stop, "while it ran");
    }
    project.commit();
    assert_eq!(project.run(&["pre-push"]).code, 1);
}

#[test]
fn a_save_just_after_one_run_that_is_undone_in_the_next_leaves_no_pass() {
    let gate = "mkdir ../first 2>/dev/null && touch ../save\n\
                grep good state.txt && echo bad >state.txt\n";
    let files = [("state.txt", "bad\n"), ("test.sh", gate)];
    let project = project("[gate.tests]\nrun = \"sh test.sh\"\n", &files);
    // The save lands as soon as the tree has been read.
    let git = r#"PATH=${PATH#*:} git "$@"; code=$?
        case " $* " in *" status "*) rm ../save 2>/dev/null && echo good >state.txt ;; esac
        exit $code"#;
    project.script("../slow/git", git);
    let slow = project.path("../slow");
    let project = project.with_path(&slow);
    project.run(&["check", "--all"]);
    assert_eq!(project.read("state.txt"), "bad\n");
    assert_eq!(project.run(&["check", "--all"]).code, 1);
}

#[test]
fn a_gate_that_breaks_what_another_has_passed_is_not_silent() {
    let config = "[gate.tests]\nrun = \"! grep bad state.txt\"\n\
                  [gate.generate]\nrun = \"cp source.txt state.txt\"\nafter = [\"tests\"]\n";
    let project = project(config, &[("state.txt", "good\n"), ("source.txt", "good\n")]);
    project.prompt();
    project.agent_writes("source.txt", "bad\n");
    let stop = project.stop();
    if !stop.blocks() {
        assert_told(&stop, "while it ran");
        project.prompt();
        assert_has(&project.stop().0.to_string(), "fail");
    }
}

#[test]
fn a_gate_that_writes_a_report_into_the_tree_every_time_does_not_block() {
    let project = project("[gate.tests]\nrun = \"echo $$ >report.txt\"\n", &[]);
    project.prompt();
    project.agent_writes("notes.txt", "harmless\n");
    assert!(!project.stop().blocks());
}

#[test]
fn a_failure_on_an_unchanged_tree_is_run_twice_at_most() {
    let project = counted("[stop]\nmax-idle-blocks = 5\n");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    for _ in 0..5 {
        assert_has(project.stop_again().reason(), FAILS);
    }
    assert!(runs(&project) <= 2, "{}", runs(&project));
}

#[test]
fn a_pass_at_stop_is_reused_at_push_with_sha_256_and_with_crlf() {
    for (format, attributes, end) in [("sha256", "", "\n"), ("sha1", "*.txt eol=crlf\n", "\r\n")] {
        let project =
            Sandbox::without_git().with_config("[gate.tests]\nrun = \"echo >>~/../runs\"\n");
        project.git(&["init", "-q", "-b", "main", &format!("--object-format={format}")]);
        project.write(".gitattributes", attributes);
        project.write("state.txt", format!("one{end}"));
        project.commit();
        project.prompt();
        project.agent_writes("state.txt", &format!("two{end}"));
        project.stop().assert_silent();
        project.commit();
        assert_eq!(project.run(&["pre-push"]).code, 0);
        assert_eq!(runs(&project), 1, "{format}");
    }
}

/// Runs the command, and reports its success as the client does.
fn agent_succeeds(project: &Sandbox, command: &str) {
    let mut call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    project.hook("PreToolUse", call.clone());
    run(project, command);
    call["tool_response"] = json!({ "interrupted": false });
    project.hook("PostToolUse", call);
}

#[test]
fn the_agents_own_run_of_a_gates_command_counts_only_if_it_proves_a_pass() {
    let command = "sh test.sh";
    let config = format!("[gate.tests]\nrun = {command:?}\n");
    let files = [("test.sh", "echo >>../runs; ! grep bad state.txt\n")];
    let project = project(&config, &files);
    project.prompt();
    project.agent_writes("state.txt", "good\n");
    agent_succeeds(&project, command);
    project.stop().assert_silent();
    assert_eq!(lines_in(&project, "runs"), 1);

    let input = json!({ "command": command });
    let failed = json!({ "tool_name": "Bash", "tool_input": input, "error": "Exit code 1" });
    let response = json!({ "backgroundTaskId": "task" });
    let unfinished = json!({ "tool_name": "Bash", "tool_input": input, "tool_response": response });
    for (event, call) in [("PostToolUseFailure", failed), ("PostToolUse", unfinished)] {
        project.prompt();
        project.agent_writes("state.txt", &format!("bad before {event}\n"));
        project.hook("PreToolUse", json!({ "tool_name": "Bash", "tool_input": input }));
        project.hook(event, call);
        assert_has(project.stop().reason(), FAILS);
    }
    for hiding in ["sh test.sh | tail -3", "sh test.sh; true", "sh test.sh || true"] {
        project.prompt();
        project.agent_writes("state.txt", &format!("bad before {hiding}\n"));
        agent_succeeds(&project, hiding);
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
fn the_agents_own_run_proves_nothing_in_another_folder_or_on_stale_products() {
    let mut nested = project(GATE, &[("state.txt", "good\n"), ("other/state.txt", "good\n")]);
    nested.prompt();
    nested.agent_writes("state.txt", "bad\n");
    nested.cwd = nested.path("other");
    agent_succeeds(&nested, "! grep bad state.txt");
    assert_has(nested.stop().reason(), FAILS);

    let project = built("", "");
    run(&project, "mkdir dist && cp state.txt dist/");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    agent_succeeds(&project, "grep good dist/state.txt");
    assert_has(project.stop().reason(), FAILS);
    project.agent_writes("state.txt", "good again\n");
    assert_passes(&project.stop_again());
}

#[test]
fn a_file_that_changes_during_every_run_is_told_every_time() {
    let project = project("[gate.tests]\nrun = \"echo >>draft.txt\"\n", &[]);
    for text in ["one\n", "two\n"] {
        project.write("draft.txt", text);
        project.prompt();
        project.agent_writes("notes.txt", text);
        assert_has(project.stop().for_person(), "draft.txt changed while it ran");
    }
    project.prompt();
    project.agent_writes("notes.txt", "three\n");
    assert_has(project.stop().for_person(), "draft.txt changed while it ran");
}

#[test]
fn a_gate_without_a_cache_is_not_called_flaky_once_its_cause_is_mended_elsewhere() {
    let project = project("[gate.tests]\nrun = \"test -e ../service\"\ncache = false\n", &[]);
    project.prompt();
    project.agent_writes("notes.txt", "harmless\n");
    assert_has(project.stop().reason(), FAILS);
    project.agent_runs("touch ../service");
    project.stop_again().assert_silent();
}
