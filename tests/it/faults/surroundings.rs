//! The main job in repositories and on machines that are not in the usual state.

use serde_json::json;

use crate::support::{Answer, Sandbox, assert_has, finish};

const CONFIG: &str = "[lang.text]\nextensions = [\"txt\"]\nfix = [\"upper\"]\n\
    [tool.upper]\ncommand = \"tr a-z A-Z\"\nstdin = true\n\
    [gate.tests]\nrun = \"! grep -r --include='*.txt' BAD .\"\n";

fn committed() -> Sandbox {
    let project = Sandbox::new().with_config(CONFIG);
    project.write("a.txt", "ONE\n");
    project.commit();
    project
}

#[track_caller]
fn prepare(project: &Sandbox, line: &str) {
    let ran = project.shell(line);
    assert_eq!(ran.code, 0, "{ran:?}");
}

/// Makes another folder beside the project the project.
fn moved_to(mut project: Sandbox, name: &str) -> Sandbox {
    project.root = project.outside.join(name);
    project.cwd = project.root.clone();
    project
}

#[track_caller]
fn assert_main_job(project: &Sandbox) {
    project.prompt();
    project.agent_writes("new.txt", "bad\n");
    assert_eq!(project.read("new.txt"), "BAD\n");
    assert_has(project.stop().reason(), "new.txt:BAD");
    project.agent_writes("new.txt", "good\n");
    project.stop_again().assert_silent();
}

#[test]
fn with_no_commits_or_no_repository() {
    assert_main_job(&Sandbox::new().with_config(CONFIG));
    assert_main_job(&Sandbox::without_git().with_config(CONFIG));
}

#[test]
#[cfg_attr(windows, ignore = "Git supplies the utilities on Windows")]
fn with_git_not_installed() {
    let project = committed();
    prepare(&project, "mkdir ../bin && ln -s $(command -v tr) $(command -v grep) ../bin");
    let bin = project.outside.join("bin");
    let project = project.with_env("PATH", bin);
    project.prompt();
    project.agent_writes("a.txt", "bad\n");
    let stop = project.stop();
    assert_has(stop.reason(), "a.txt:BAD");
    assert_has(stop.for_person(), "git could not be started");
    project.agent_writes("a.txt", "good\n");
    project.stop_again().assert_silent();
}

#[test]
fn in_a_shallow_clone_whose_path_has_spaces_and_accents() {
    let project = committed();
    project.commit();
    prepare(&project, "git clone -q --depth 1 file://$PWD \"../l'été à \\$HOME\"");
    let project = moved_to(project, "l'été à $HOME");
    assert_main_job(&project);
    project.commit();
    project.write("new.txt", "BAD\n");
    assert_eq!(project.run(&["pre-push"]).code, 0);
}

#[test]
fn in_a_repository_with_sha256_ids() {
    let project = Sandbox::without_git().with_config(CONFIG);
    project.git(&["init", "-q", "--object-format=sha256"]);
    project.commit();
    assert_main_job(&project);
}

#[test]
fn a_change_in_a_submodule_is_tested_and_not_rewritten() {
    let project = committed();
    prepare(&project, "git clone -q . ../library");
    prepare(&project, "git -c protocol.file.allow=always submodule -q add \"$PWD/../library\"");
    project.commit();
    assert_main_job(&project);
    for (text, blocks) in [("lower\n", false), ("lower BAD\n", true)] {
        project.prompt();
        project.agent_writes("library/a.txt", text).assert_silent();
        assert_eq!(project.stop().blocks(), blocks);
        assert_eq!(project.read("library/a.txt"), text);
    }
    project.commit();
    assert_eq!(project.run(&["pre-push"]).code, 0);
}

#[test]
fn during_a_rebase_the_conflict_is_left_alone_and_the_rebase_goes_on() {
    let project = committed();
    prepare(&project, "git switch -qc topic && echo TWO >a.txt && git commit -qam Two");
    prepare(&project, "git switch -q main && echo THREE >a.txt && git commit -qam Three");
    prepare(&project, "! git rebase main topic");
    project.prompt();
    let conflict = project.read("a.txt") + "more\n";
    project.agent_writes("a.txt", &conflict).assert_silent();
    project.stop();
    assert_eq!(project.read("a.txt"), conflict);

    assert_main_job(&project);
    project.agent_writes("a.txt", "both\n");
    prepare(&project, "git add -A && GIT_EDITOR=true git rebase --continue");
    assert_eq!(project.git(&["show", "topic:a.txt"]), "BOTH");
}

#[test]
fn while_another_git_holds_the_index() {
    let project = committed();
    project.write(".git/index.lock", "");
    assert_main_job(&project);
    assert!(project.path(".git/index.lock").exists());
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no limit on the size of files")]
fn when_no_byte_can_be_written_the_edit_stays_and_stop_still_blocks() {
    let project = committed();
    project.prompt();
    // Under this limit every write to a file fails, as on a full disk.
    let hook = |name, fields| {
        let mut command = project.command("sh");
        command.args(["-c", "trap '' XFSZ; ulimit -f 0; exec editgate hook"]);
        Answer::parse(
            &finish(&mut command, project.event(name, fields).to_string().as_bytes()).stdout,
        )
    };
    let edit = hook("PostToolUse", project.write_as_agent("a.txt", "BAD one\n"));
    assert_has(edit.for_person(), "a.txt was not formatted");
    assert_has(hook("Stop", json!({ "stop_hook_active": false })).reason(), "a.txt:BAD one");
    assert_has(hook("Stop", json!({ "stop_hook_active": true })).for_person(), "still fail");
    assert_eq!(project.read("a.txt"), "BAD one\n");
    assert_eq!(project.git(&["status", "--short"]), " M a.txt");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs real tools"]
fn a_clock_that_jumps_hides_no_change() {
    let library = crate::support::toolbox("clock").join("lib/faketime/libfaketimeMT.so.1");
    for jumps in [["+400d", "-400d", "+0d"], ["-400d", "+0d", "+400d"], ["+0d", "+400d", "-400d"]] {
        let project = committed()
            .with_env("LD_PRELOAD", &library)
            .with_env("NO_FAKE_STAT", "1")
            .with_env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .with_env("FAKETIME", "+400d");
        let year = project.shell("date +%Y").stdout;
        let project = project.with_env("FAKETIME", "-400d");
        assert_ne!(project.shell("date +%Y").stdout, year);

        let project = project.with_env("FAKETIME", jumps[0]);
        project.prompt();
        let project = project.with_env("FAKETIME", jumps[1]);
        project.agent_runs("echo BAD >a.txt");
        project.agent_writes("b.txt", "mine\n");
        let project = project.with_env("FAKETIME", jumps[2]);
        assert_has(project.stop().reason(), "a.txt:BAD");
        assert_eq!(project.read("b.txt"), "MINE\n");
    }
}
