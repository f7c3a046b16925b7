//! What changed in a turn, whose work it is, and when gates are due.

use serde_json::json;

use crate::edit::RUFF;
use crate::stop::{counted, runs};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn python() -> Sandbox {
    let project = counted(RUFF).with_python();
    project.write("a.py", "a = 1\n");
    project.write("b.py", "b = 1\n");
    project.commit();
    project
}

#[test]
fn after_a_question_nothing_runs() {
    let project = counted("");
    project.write("state.txt", "bad, but the person's\n");
    project.prompt();
    project.agent_runs("ls");
    project.stop().assert_silent();
    assert_eq!(runs(&project), 0);
}

#[test]
fn the_person_hears_of_a_red_gate_that_is_not_run_again() {
    let project = counted("");
    project.write("state.txt", "bad\n");
    assert_eq!(project.run(&["check"]).code, 1);
    project.prompt();
    assert_has(project.stop().for_person(), "gate \"tests\" failed when it last ran");
    assert_eq!(runs(&project), 1);
}

#[test]
fn files_decides_when_a_gate_is_due_and_a_lockfile_always_makes_it_so() {
    let project = counted("files = [\"src/\"]\n");
    let locks = [("uv.lock", 2), (".terraform.lock.hcl", 3)];
    for (path, total) in
        [[("docs/guide.md", 0), ("src/a.txt", 1)], locks, [("README.md", 3), ("a.lock.ts", 3)]]
            .concat()
    {
        project.prompt();
        project.agent_writes(path, "text\n");
        project.stop().assert_silent();
        assert_eq!(runs(&project), total, "{path}");
    }
    project.run(&["check"]);
    assert_eq!(runs(&project), 3);
}

#[test]
fn without_a_recorded_start_gates_run_unless_this_exact_tree_has_passed() {
    let project = counted("");
    let stop = || project.stop().assert_silent();
    stop();
    stop();
    project.write("new.txt", "a");
    stop();
    project.commit();
    stop();
    assert_eq!(runs(&project), 2);
    project.shell("chmod +x new.txt");
    stop();
    assert_eq!(runs(&project), if cfg!(windows) { 2 } else { 3 }, "only Unix has that mode");
}

#[test]
fn a_pass_is_not_remembered_if_the_tree_moved_or_the_cache_is_off() {
    let project = counted("cache = false\n");
    project.stop();
    project.stop();
    assert_eq!(runs(&project), 2);

    let project =
        Sandbox::new().with_config("[gate.tests]\nrun = \"echo >>../runs; echo b >a.txt\"\n");
    for _ in 0..2 {
        project.write("a.txt", "a\n");
        project.stop();
    }
    // The first Stop tries again, and the second knows that this does not help.
    assert_eq!(runs(&project), 3);
}

#[test]
#[ignore = "needs real tools"]
fn a_shell_edit_is_treated_as_an_edit_also_when_it_is_committed() {
    let project = python();
    project.prompt();
    project.agent_runs("sed -i.bak 's/a = 1/a=2/' a.py && rm a.py.bak");
    project.agent_runs("echo 'c=oops' >>b.py && git commit -qam Change");
    assert_has(project.stop().reason(), "b.py:2:5 F821");
    assert_eq!(
        (project.read("a.py"), project.read("b.py")),
        ("a = 2\n".into(), "b = 1\nc = oops\n".into())
    );
    assert_has(project.stop_again().reason(), "b.py:2:5 F821");
}

#[test]
#[ignore = "needs real tools"]
fn the_agent_is_asked_to_format_what_its_script_changed_without_naming_it() {
    let project = python();
    project.script("codemod", "sleep 0.05; echo a=2 >a.py");
    project.prompt();
    project.agent_runs("./codemod");
    assert_has(
        project.stop().reason(),
        "Not formatted: a.py. If your command wrote that, run `editgate fix`",
    );
    assert_eq!(project.read("a.py"), "a=2\n");
    assert_eq!(project.run(&["fix", "a.py"]).code, 0);
    project.stop_again().assert_silent();
    assert_eq!(project.read("a.py"), "a = 2\n");
}

#[test]
#[ignore = "needs real tools"]
fn what_the_person_saves_during_the_turn_is_not_rewritten_or_blamed() {
    let project = python();
    project.prompt();
    project.write("b.py", "b=theirs\n");
    project.agent_runs("echo a=2 >a.py");
    project.write("c.py", "c=theirs\n");
    project.agent_writes("d.py", "d = 1\n");
    project.write("d.py", "d = 1\ne=theirs\n");
    project.stop().assert_silent();
    let texts = ["a.py", "b.py", "c.py", "d.py"].map(|name| project.read(name));
    assert_eq!(texts, ["a = 2\n", "b=theirs\n", "c=theirs\n", "d = 1\ne=theirs\n"]);
    assert_eq!(runs(&project), 1);
}

#[test]
#[ignore = "needs real tools"]
fn new_files_from_the_shell_are_checked_and_not_rewritten() {
    let project = python();
    project.write("../pack/lib/third.py", "import os\nx=1\n");
    project.shell("tar -cf ../pack.tar -C ../pack lib");
    project.prompt();
    project.agent_runs("sleep 0.05; tar -xf ../pack.tar");
    let stop = project.stop();
    assert_has(stop.reason(), "lib/third.py:1:8 F401");
    assert_has(stop.for_person(), "left alone");
    assert!(!project.stop_again().blocks());
    assert_eq!(project.read("lib/third.py"), "import os\nx=1\n");
}

#[test]
#[ignore = "needs real tools"]
fn what_a_pull_or_a_switch_brings_is_not_rewritten_but_is_tested() {
    let project = python();
    project.shell("git switch -qc other && echo b=theirs >b.py && git commit -qam Other && git switch -q main");
    for command in
        ["git switch -q other", "git switch -q main && git merge -q other && echo a=2 >a.py"]
    {
        project.prompt();
        project.agent_runs(command);
        project.stop().assert_silent();
        assert_eq!(project.read("b.py"), "b=theirs\n");
    }
    assert_eq!((project.read("a.py"), runs(&project)), ("a = 2\n".into(), 2));
}

#[test]
#[ignore = "needs real tools"]
fn a_renamed_file_keeps_its_old_lines_and_a_deletion_makes_gates_due() {
    let project = python();
    project.write("old.py", "a=missing\nb=2\nc=3\nd=4\n");
    project.commit();
    project.prompt();
    project.agent_runs("git mv old.py new.py && echo e=5 >>new.py");
    project.stop().assert_silent();
    assert_eq!(project.read("new.py"), "a=missing\nb=2\nc=3\nd=4\ne = 5\n");
    project.prompt();
    project.agent_runs("rm b.py");
    project.stop();
    assert_eq!(runs(&project), 2);
}

#[test]
#[ignore = "needs real tools"]
fn turns_are_tracked_outside_git() {
    let gate = "[gate.tests]\nrun = \"echo >>../runs; ! grep bad a.py\"\n";
    let project = Sandbox::without_git().with_python().with_config(&format!("{RUFF}{gate}"));
    project.write("a.py", "old=1\n");
    project.prompt();
    project.stop().assert_silent();
    project.prompt();
    project.agent_runs("echo bad=2 >>a.py");
    assert!(project.stop().blocks());
    assert_eq!((project.read("a.py"), runs(&project)), ("old=1\nbad = 2\n".into(), 1));
}

#[test]
fn changes_stay_pending_when_the_person_interrupts() {
    let project = counted("");
    project.prompt();
    project.agent_runs("echo bad >state.txt");
    project.prompt();
    assert!(project.stop().blocks());
    project.prompt();
    assert!(project.stop().blocks());
}

#[test]
fn our_own_block_sent_back_as_a_prompt_starts_no_new_turn() {
    let project = counted("[stop]\nmax-blocks = 2\n");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    for _ in 0..2 {
        let stop = project.stop();
        project.hook("UserPromptSubmit", json!({ "prompt": stop.reason() }));
    }
    assert_has(project.stop().for_person(), "after 2 blocks");
}

#[test]
fn plan_mode_and_a_background_agent_postpone_the_verdict_and_a_dev_server_does_not() {
    let project = counted("");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    let with_task = |kind| {
        project.hook("Stop", json!({ "background_tasks": [{ "type": kind, "status": "running" }] }))
    };
    project.hook("Stop", json!({ "permission_mode": "plan" })).assert_silent();
    with_task("subagent").assert_silent();
    assert_eq!(runs(&project), 0);
    assert!(with_task("shell").blocks());
}

#[test]
#[ignore = "needs real tools"]
fn a_subagent_answers_for_its_own_files_only() {
    let project = python();
    project.prompt();
    project.agent_writes("a.py", "a = main_agents\n");
    let mut call = project.write_as_agent("b.py", "b = subagents\n");
    call["agent_id"] = json!("helper");
    project.hook("PostToolUse", call);
    project.hook("SubagentStop", json!({ "agent_id": "reader" })).assert_silent();
    let stop = project.hook("SubagentStop", json!({ "agent_id": "helper" }));
    assert_has(stop.reason(), "b.py:1:5 F821");
    assert_lacks(stop.reason(), "a.py");
    assert_eq!(runs(&project), 0);
    assert_has(project.stop().reason(), "2 new findings");
}

#[test]
fn editing_the_configuration_in_the_turn_opens_no_gate() {
    for (has_prompt, command) in [(true, None), (false, None), (true, Some("rm formatters.toml"))] {
        let project = counted("");
        if has_prompt {
            project.prompt();
        }
        project.agent_writes("state.txt", "bad\n");
        match command {
            Some(command) => project.agent_runs(command),
            None => project.agent_writes(
                "formatters.toml",
                "[gate.tests]\nrun = \"true\"\n[stop]\nmax-blocks = 0\n",
            ),
        };
        let stop = project.stop();
        assert_has(stop.reason(), "gate \"tests\" fails");
        assert_has(stop.for_person(), "formatters.toml changed in this turn");
    }
}

#[test]
fn the_persons_change_to_the_configuration_applies_from_the_next_prompt() {
    let project = counted("");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    assert!(project.stop().blocks());
    project.write("formatters.toml", "[gate.tests]\nrun = \"true\"\n");
    project.prompt();
    assert!(!project.stop().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn two_conversations_keep_their_findings_apart_and_share_one_run_of_a_gate() {
    let mut project = python();
    project.prompt();
    project.session = "second".into();
    project.prompt();
    project.agent_writes("b.py", "b = seconds\n");
    project.session = "session".into();
    project.agent_writes("a.py", "a = 2\n");
    let stop_of = |session: &str| project.hook("Stop", json!({ "session_id": session }));
    let (first, second) = std::thread::scope(|scope| {
        let second = scope.spawn(|| stop_of("second"));
        (stop_of("session"), second.join().unwrap())
    });
    first.assert_silent();
    assert_has(second.reason(), "b.py:1:5 F821");
    assert_eq!(runs(&project), 1);
}

#[test]
#[ignore = "needs real tools"]
fn corrupt_or_missing_state_means_that_more_is_checked() {
    for damage in
        ["find ../state -type f | while read -r f; do echo '{\"' >\"$f\"; done", "rm -r ../state"]
    {
        let project = python();
        project.prompt();
        project.agent_writes("a.py", "a = oops\n");
        project.agent_writes("state.txt", "bad\n");
        assert_eq!(project.shell(damage).code, 0);
        assert_has(project.stop().reason(), "gate \"tests\" fails; 1 new finding");
    }
}

#[test]
#[ignore = "needs real tools"]
fn with_no_usable_state_folder_edits_are_formatted_and_stop_cannot_loop() {
    let project = python();
    project.write("../state", "a file, where a folder should be");
    project.prompt();
    project.agent_writes("a.py", "a=2\n");
    project.agent_writes("state.txt", "bad\n");
    assert_eq!(project.read("a.py"), "a = 2\n");
    assert!(project.stop().blocks());
    assert_has(project.stop_again().for_person(), "the checks still fail");
}

#[test]
fn old_state_is_pruned() {
    let project = counted("");
    project.write("../state/v1/output/old.log", "old");
    project.write("../state/v1/output/new.log", "new");
    project.shell("touch -t 202001010000 ../state/v1/output/old.log");
    project.stop();
    let exists = |name: &str| project.state.join("v1/output").join(name).exists();
    assert_eq!((exists("old.log"), exists("new.log")), (false, true));
}

#[test]
fn a_file_that_git_was_told_to_overlook_still_counts() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let project = counted("");
        project.git(&["update-index", flag, "state.txt"]);
        project.stop().assert_silent();
        project.prompt();
        project.agent_writes("state.txt", "bad\n");
        assert!(project.stop().blocks(), "{flag}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its stand-in for git is a shell script")]
fn new_and_moved_files_do_not_cost_a_run_of_git_each() {
    let project = counted("");
    for number in 0..300 {
        project.write(&format!("old/f{number}.py"), format!("x = {number}\n"));
    }
    project.commit();
    let git = project.shell("command -v git").stdout;
    project.script("../bin/git", &format!("echo >>~/git; exec {} \"$@\"", git.trim()));
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    project.prompt();
    project.agent_runs("mv old moved && mkdir new && seq 2000 | split -l 1 -a 4 - new/");
    project.stop().assert_silent();
    assert_eq!(runs(&project), 1);
    let runs_of_git = project.read("../home/git").len();
    assert!(runs_of_git < 30, "{runs_of_git}");
}
