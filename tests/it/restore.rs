//! Lost work is noticed, and `restore` puts it back. What the scripts here discard is scratch.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::agents::real::drive;
use crate::support::{Answer, Sandbox, assert_has, assert_lacks};

const CALC: &str = "def add(a, b):\n    return a + b\n";
const MINE: &str = "def add(a, b):\n    return a + b\n\n\ndef half(a):  # mine\n    return a/2\n";
const PLAN: &str = "The only copy of the plan for the next release.\n";
const GONE: &str = "uncommitted work is gone from";

/// The person has changed `calc.py` and made `notes/plan.md`.
fn project() -> Sandbox {
    let project = Sandbox::new().with_config("detect = false\n");
    project.write(".gitignore", "private\n");
    project.write("calc.py", CALC);
    project.write("lib.py", "one = 1\n");
    project.commit();
    project.write("calc.py", MINE);
    project.write("notes/plan.md", PLAN);
    project
}

fn prompted() -> Sandbox {
    let project = project();
    project.prompt();
    project
}

/// No guard can read a script.
fn script(project: &Sandbox, body: &str) -> Answer {
    project.write("../home/script.sh", body);
    project.agent_runs("sh ~/script.sh")
}

#[track_caller]
fn restore(project: &Sandbox, paths: &[&str]) -> String {
    let ran = project.run(&[&["restore"], paths].concat());
    assert_eq!((ran.code, &*ran.stderr), (0, ""), "{ran:?}");
    ran.stdout
}

#[track_caller]
fn assert_refused(project: &Sandbox, path: &str, cause: &str) {
    let ran = project.run(&["restore", path]);
    assert_eq!(ran.code, 2, "{ran:?}");
    assert_has(&ran.stderr, cause);
}

/// The text of the file that a line of the output names after these words.
#[track_caller]
fn text_after(output: &str, words: &str) -> String {
    let line =
        output.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("{output}"));
    fs::read_to_string(line.split_once(" in ").unwrap().1).unwrap()
}

#[track_caller]
fn assert_lost(answer: &Answer, files: &str) {
    for told in [answer.for_agent(), answer.for_person()] {
        assert_has(told, &format!("{GONE} {files}."));
    }
}

#[test]
fn a_loss_is_told_once_and_restoring_keeps_the_present_text() {
    let project = prompted();
    let answer = script(&project, "git checkout -q -- .");
    assert_lost(&answer, "calc.py");
    assert_has(answer.for_person(), "`editgate restore calc.py`");
    script(&project, "echo '# later' >>calc.py").assert_silent();
    assert_lacks(project.stop().for_person(), GONE);
    assert_has(&restore(&project, &[]), "calc.py\n  From the prompt of 20");

    let report = restore(&project, &["calc.py"]);
    assert_eq!(project.read("calc.py"), MINE);
    assert_eq!(text_after(&report, "that it replaced"), format!("{CALC}# later\n"));
    assert_has(&restore(&project, &["calc.py"]), "is already as it was");
    assert_has(&restore(&project, &[]), "No lost work");
    script(&project, "true").assert_silent();
    assert_lost(&script(&project, "git checkout -q -- ."), "calc.py");
}

#[test]
fn every_way_of_losing_work_is_noticed() {
    for (body, files) in [
        ("git clean -qfd", "notes/plan.md"),
        (": >notes/plan.md", "notes/plan.md"),
        ("cp lib.py calc.py", "calc.py"),
        ("printf 'def add(a, b):\\n    return b + a\\n' >calc.py", "calc.py"),
        ("git stash -qu && git stash drop -q", "calc.py, notes/plan.md"),
        ("git commit -qam Half && git reset -q --hard HEAD~", "calc.py"),
        ("rm -rf .git notes", "notes/plan.md"),
    ] {
        let project = prompted();
        assert_lost(&script(&project, body), files);
        restore(&project, &["."]);
        assert_eq!(
            [project.read("calc.py"), project.read("notes/plan.md")],
            [MINE, PLAN],
            "{body}"
        );
    }
}

#[test]
fn edits_moves_formatting_commits_and_stashes_are_no_loss() {
    for body in [
        "echo 'import os' | cat - calc.py >new && mv new calc.py && echo More. >>notes/plan.md",
        "sed 's|a/2|(a / 2)|; s/    /\t/' calc.py >new && mv new calc.py",
        "mv notes docs && git mv calc.py sums.py && echo 'two = 2' >>sums.py",
        "git mv calc.py sums.py && git add -A && git commit -qm Move",
        "git switch -qc topic && echo '# end' >>calc.py && git add -A && git commit -qm All && git switch -q main",
        "git stash -qu && echo 2 >>lib.py && git stash -q",
        "git add -A && rm -r calc.py notes",
    ] {
        let project = prompted();
        assert_eq!(script(&project, body).for_person(), "", "{body}");
        assert_lacks(project.stop().for_person(), GONE);
    }
}

#[test]
fn work_is_followed_through_edits_moves_stashes_and_commits_until_it_is_lost() {
    for (first, second, file) in [
        ("mv notes/plan.md ~/", "rm ~/plan.md", "notes/plan.md"),
        ("git stash -q", "git stash clear", "calc.py"),
        ("git stash -q && git stash pop -q", "git reset -q --hard", "calc.py"),
        (
            "git switch -qc t && git commit -qam T && git switch -q main",
            "git branch -qD t",
            "calc.py",
        ),
        (
            "sed -i.bak 's/half.*/third(number):/; s|a/2|number // 3|' calc.py && true",
            "git checkout -q . && rm *.bak",
            "calc.py",
        ),
    ] {
        let project = prompted();
        assert_eq!(project.agent_runs(first).for_person(), "", "{first}");
        assert_lost(&script(&project, second), file);
    }
    let project = prompted();
    project.agent_edits("calc.py", "mine", "ours");
    assert_lost(&script(&project, "git checkout -q ."), "calc.py");
    assert_has(&text_after(&restore(&project, &["calc.py"]), "With the edits"), "ours");
    project.agent_runs("git stash -q");
    project.stop();
    project.prompt();
    assert_lost(&script(&project, "git stash drop -q"), "calc.py");
}

#[test]
fn what_the_agents_edit_tool_removes_is_no_loss_but_can_be_restored() {
    let project = prompted();
    project.agent_writes("calc.py", CALC);
    project.agent_writes("notes/plan.md", "Something quite different.\n");
    script(&project, "echo And more. >>notes/plan.md").assert_silent();
    assert_lacks(project.stop().for_person(), GONE);
    project.prompt();
    assert_refused(&project, ".", "no lost work is on record in that folder");
    for _ in 0..2 {
        restore(&project, &["calc.py", "notes/plan.md"]);
        assert_eq!([project.read("calc.py"), project.read("notes/plan.md")], [MINE, PLAN]);
    }
}

#[test]
fn nobody_is_told_of_the_agents_own_work_or_of_output() {
    for is_interrupted in [false, true] {
        let project = prompted();
        project.agent_edits("lib.py", "1", "2");
        project.agent_writes("own.py", PLAN);
        project.write("build/app.js", CALC);
        project.write("server.log", CALC);
        project.write("api.py", "# @generated\nversion = 1\n");
        if !is_interrupted {
            project.stop();
        }
        project.prompt();
        script(&project, "git checkout -q lib.py && rm -r own.py build server.log api.py")
            .assert_silent();
    }
}

#[test]
fn a_failed_an_unreported_and_an_interrupted_command_are_covered() {
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "make tidy" } });
    let lose = || {
        let project = prompted();
        project.hook("PreToolUse", call.clone());
        project.git(&["checkout", "calc.py"]);
        project
    };
    assert_lost(&lose().hook("PostToolUseFailure", call.clone()), "calc.py");

    let mut project = lose();
    assert_has(&restore(&project, &[]), "calc.py");
    project.session = "after /clear".into();
    assert_lost(&project.prompt(), "calc.py");

    let project = prompted();
    project.git(&["checkout", "calc.py"]);
    let stop = project.stop();
    assert!(!stop.blocks());
    assert_has(stop.for_person(), "`editgate restore calc.py`");
    let next = project.prompt();
    assert_has(next.for_agent(), "`editgate restore calc.py`");
    assert_eq!(next.for_person(), "");
    project.prompt().assert_silent();
}

#[test]
fn what_the_person_discards_between_turns_is_no_loss() {
    let project = prompted();
    project.agent_runs("touch new");
    project.stop();
    project.git(&["checkout", "calc.py"]);
    project.prompt().assert_silent();
    script(&project, "true").assert_silent();
}

#[test]
fn staged_work_is_kept_beside_the_work_trees() {
    let project = project();
    project.write("lib.py", "one = 11\n");
    project.git(&["add", "calc.py", "lib.py"]);
    project.write("lib.py", "one = 1\n");
    project.write("calc.py", format!("{CALC}# second thoughts\n"));
    project.prompt();
    project.agent_runs("git add notes").assert_silent();
    assert_lost(&script(&project, "git reset -q notes && git reset -q --hard"), "calc.py, lib.py");
    let report = restore(&project, &["calc.py", "lib.py"]);
    assert_eq!(project.read("lib.py"), "one = 11\n");
    assert_has(&project.read("calc.py"), "second thoughts");
    assert_eq!(text_after(&report, "The staged version"), MINE);

    project.git(&["add", "calc.py"]);
    project.write("calc.py", MINE);
    project.prompt();
    project.agent_runs("git commit -qam All").assert_silent();
}

#[cfg(unix)]
#[test]
fn bytes_modes_links_and_odd_names_come_back() {
    use std::os::unix::fs::PermissionsExt;
    let project = project();
    let names = ["-n", "it's $(a) é", "two\nlines", "logo.png"];
    names.iter().for_each(|name| project.write(name, "old\n"));
    project.commit();
    let bytes = |name: &str| [b"\0\xff\r\n", name.as_bytes()].concat();
    names.iter().for_each(|name| project.write(name, bytes(name)));
    project.script("run.sh", "echo run");
    crate::support::link("calc.py".as_ref(), &project.path("link"));
    // Only Linux allows such a name.
    let latin = "\"$(printf 'caf\\351')\"";
    project.shell(&format!("echo menu >{latin}"));
    project.prompt();

    let answer = script(&project, "git checkout -q -- ./-n it*");
    let command = answer.for_person().split('`').nth(1).unwrap();
    assert_eq!(project.shell(command).code, 0, "{command}");
    let answer = script(&project, "git checkout -q -- two* logo.png && git clean -qf");
    assert_has(answer.for_person(), "`editgate restore` lists it");
    restore(&project, &["."]);
    for name in names {
        assert_eq!(fs::read(project.path(name)).unwrap(), bytes(name));
    }
    assert_eq!(project.path("run.sh").metadata().unwrap().permissions().mode() & 0o100, 0o100);
    assert_eq!(project.path("link").read_link().unwrap().to_str(), Some("calc.py"));
    if cfg!(target_os = "linux") {
        assert_eq!(project.shell(&format!("cat {latin}")).stdout, "menu\n");
    }
}

#[test]
fn a_loss_lasts_through_later_prompts_and_conversations_and_is_told_to_one() {
    let mut project = prompted();
    project.session = "second".into();
    project.prompt();
    assert_lost(&script(&project, "git checkout -q ."), "calc.py");
    project.session = "session".into();
    script(&project, "true").assert_silent();

    project.session = "after /clear".into();
    project.write("calc.py", format!("{CALC}# another try\n"));
    project.prompt();
    assert_lost(&script(&project, "git checkout -q ."), "calc.py");
    project.stop();
    project.prompt();
    assert_eq!(text_after(&restore(&project, &[]), "The earlier version"), MINE);
    restore(&project, &["calc.py"]);
    assert_has(&project.read("calc.py"), "another try");
}

#[test]
fn each_work_tree_subfolder_and_nested_repository_has_its_own_paths() {
    let mut project = project();
    project.git(&["worktree", "add", "-q", "../home/task"]);
    project.write("../home/task/calc.py", PLAN.to_uppercase());
    project.git(&["init", "-q", "nested"]);
    project.write("nested/a.py", "inner = 1\n");
    project.prompt();
    assert_lost(&script(&project, "rm nested/a.py"), "nested/a.py");
    restore(&project, &["nested"]);
    assert_eq!(project.read("nested/a.py"), "inner = 1\n");

    let answer = project.agent_runs("git worktree remove --force ~/task");
    assert_has(answer.for_person(), "task/calc.py");
    assert_has(&restore(&project, &[]), "calc.py");
    project.cwd = project.path("notes");
    let answer = script(&project, "rm plan.md");
    assert_has(answer.for_person(), "project/notes/plan.md`");
    restore(&project, &["plan.md", "../../home/task"]);
    assert_eq!(project.read("../home/task/calc.py"), PLAN.to_uppercase());
    assert_eq!([project.read("calc.py"), project.read("notes/plan.md")], [MINE, PLAN]);
}

#[test]
fn secret_ignored_and_large_files_are_not_kept() {
    let project = project();
    project.write(".env", "API_KEY=opensesame-4f9a1c77e2b05d68\n");
    project.write("private/a.md", "opensesame\n");
    project.write(".npmrc", "//r.example.com/:_authToken=opensesame-4f9a1c77e2b05d68\n");
    project.git(&["add", ".npmrc"]);
    project.write(".npmrc", "save-exact=true\n");
    project.write("vault.bin", "\0opensesame\n");
    project.write("large.csv", "1,2\n".repeat(600_000));
    project.prompt();
    project.agent_runs("echo 3,4 >>large.csv && mv large.csv data.csv").assert_silent();
    let answer = script(&project, "rm -r .env private data.csv vault.bin");
    assert_lost(&answer, ".env, large.csv, vault.bin");
    assert_has(answer.for_person(), "`editgate restore vault.bin`");
    assert_has(answer.for_person(), ".env cannot be restored, since no copy of a secret");
    assert_has(
        answer.for_person(),
        "large.csv cannot be restored, since it was past the size limits (2 MiB",
    );
    assert_refused(&project, ".env", "secret");
    assert_refused(&project, "large.csv", "2 MiB");
    assert_refused(&project, "private/a.md", "Ignored files are not kept");

    project.write("formatters.toml", "guard.secret-files = ['vault.bin']\n");
    project.prompt();
    let found = project.command("grep").args(["-rl", "opensesame"]).arg(&project.state).output();
    assert_eq!(String::from_utf8_lossy(&found.unwrap().stdout), "");
}

#[test]
fn a_file_past_the_limit_on_their_number_is_named_at_stop() {
    let project = project();
    (0..2_000).for_each(|number| project.write(&format!("many/{number}"), ""));
    project.prompt();
    fs::remove_file(project.path("notes/plan.md")).unwrap();
    assert_has(project.stop().for_person(), "notes/plan.md cannot be restored, since it was past");
}

#[test]
fn lost_work_goes_after_fourteen_days_and_never_to_make_room() {
    let project = prompted();
    script(&project, "git checkout -q .");
    let prune_after = |days: u64| {
        let then = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
        let state = ignore::WalkBuilder::new(&project.state).standard_filters(false).build();
        for file in state.flatten().filter(|it| it.path().is_file()) {
            fs::File::options().append(true).open(file.path()).unwrap().set_modified(then).unwrap();
        }
        let filler = fs::File::create(project.state.join("v1/earlier-texts/filler")).unwrap();
        filler.set_len(200 << 20).unwrap();
        project.prompt();
        project.stop();
        restore(&project, &[])
    };
    assert_has(&prune_after(13), "calc.py");
    assert_has(&prune_after(15), "No lost work");
}

#[test]
fn a_folder_in_the_way_and_a_damaged_copy_change_nothing() {
    let project = prompted();
    script(&project, "git checkout -q . && rm notes/plan.md && mkdir notes/plan.md");
    assert_refused(&project, "notes/plan.md", "a folder is in its place");
    project.shell(
        "for copy in \"$EDITGATE_STATE_DIR\"/v1/lost-work/*/[0-9a-f]*; do echo x >\"$copy\"; done",
    );
    assert_refused(&project, "calc.py", "damaged");
    assert_eq!(project.read("calc.py"), CALC);
}

#[cfg(unix)]
#[test]
fn no_git_runs_for_a_command_that_leaves_the_work_in_a_file() {
    let project = prompted();
    project.agent_writes("own.txt", "Own.\n");
    let git = project.shell("command -v git").stdout;
    let spy = format!(
        "[ -z \"$GIT_OPTIONAL_LOCKS\" ] || echo \"$*\" >>~/calls; exec {} \"$@\"",
        git.trim()
    );
    project.script("../bin/git", &spy);
    project.write("../home/calls", "");
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    for command in [
        "touch new && echo 2 >lib.py && echo 3 >lib.py && echo 4 >own.txt",
        "echo 5 >lib.py && echo '# end' >>calc.py",
        "sed -i.bak s/half/halve/ calc.py",
        "mv notes docs",
        "git add -A",
    ] {
        project.agent_runs(command).assert_silent();
        assert_eq!(project.read("../home/calls"), "", "{command}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn claude_code_hears_of_a_failed_scripts_loss_and_restores_it() {
    let project = project();
    project.write("../home/tidy.sh", "git checkout -q -- calc.py; exit 1");
    assert_eq!(project.run(&["init", "--agent", "claude", "--yes"]).code, 0);
    let steps =
        json!([["shell", "sh ~/tidy.sh"], ["shell", "editgate restore calc.py"], ["finish"]]);
    let transcript = drive(&project, "claude", steps);
    assert_has(&transcript.shown[1], "`editgate restore calc.py` puts it back");
    assert_has(&transcript.shown[2], "Restored calc.py as it was");
    assert_lacks(&transcript.shown[2], GONE);
    assert_has(&transcript.output, GONE);
    assert_eq!(project.read("calc.py"), MINE);
}
