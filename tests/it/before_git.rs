//! The agent's commits and pushes, judged before its command runs.

use serde_json::json;

use crate::edit::RUFF;
use crate::stop::{counted, runs};
use crate::support::{Answer, Sandbox, assert_has, assert_lacks, run, toolbox};

const AT_COMMIT: &str = "on = [\"commit\", \"stop\", \"push\"]\n";
const FAILS: &str = "gate \"tests\" fails";
const BY_ITSELF: &str = "as a command of its own";

/// The command is not run.
fn ask(project: &Sandbox, options: &[&str], command: &str) -> Answer {
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    project.hook_with(options, project.event("PreToolUse", call).to_string().as_bytes())
}

fn denial(answer: &Answer) -> Option<String> {
    let output = &answer.0["hookSpecificOutput"];
    let reason = output["permissionDecisionReason"].as_str().map(str::to_owned);
    reason.filter(|_| output["permissionDecision"] == "deny")
}

#[track_caller]
fn refused(project: &Sandbox, command: &str) -> String {
    let answer = ask(project, &[], command);
    denial(&answer).unwrap_or_else(|| panic!("{command} was let through: {answer:?}"))
}

#[track_caller]
fn allowed(project: &Sandbox, command: &str) -> Answer {
    let answer = ask(project, &[], command);
    assert_eq!(denial(&answer), None, "{command}");
    answer
}

/// With no hook of git's, at the start of a turn.
fn cloned(project: Sandbox) -> Sandbox {
    run(
        &project,
        "git init -q --bare -b main ../remote.git && git remote add origin ../remote.git",
    );
    run(&project, "git push -qu origin main");
    project.prompt();
    project
}

fn linted() -> Sandbox {
    let project = Sandbox::new().with_python().with_config(RUFF).waiting_for_linters();
    project.write("ruff.toml", "[lint]\nselect = [\"F\"]\n");
    project.commit();
    cloned(project)
}

#[test]
#[ignore = "needs real tools"]
fn a_commit_gets_the_fixes_that_waited_for_stop() {
    let project = linted();
    project.agent_writes("a.py", "import os\n\nx = 1\n");
    project.agent_writes("later.py", "import os\n\ny = unknown\n");
    assert_has(allowed(&project, "git add a.py && git commit -m A").for_agent(), "a.py");
    assert_eq!(project.read("a.py").trim(), "x = 1");
    // What the commit leaves out is neither fixed nor held against it.
    assert_has(&project.read("later.py"), "import os");
    assert_has(&refused(&project, "git add -A; git commit -m A"), "later.py:1:5 F821");
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]), "");

    project.agent_writes("b.py", "import os\n\nx = 1\n");
    project.agent_runs("git add b.py");
    assert_has(&refused(&project, "git commit -m B"), "changed b.py. Stage that again");
    assert_has(&refused(&project, "git commit -m B"), "latest changes to b.py");
    allowed(&project, "git commit -m B b.py").assert_silent();
    allowed(&project, "git add b.py && git commit -m B").assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn a_fix_that_would_leave_nothing_to_commit_is_reported_instead() {
    let project = linted();
    project.agent_writes("a.py", "a = 1\n");
    run(&project, "git add -A && git commit -qm a");
    project.stop();
    project.prompt();
    project.agent_writes("a.py", "import os\n\na = 1\n");
    assert_has(&refused(&project, "git commit -am b"), "F401");
    assert_has(&project.read("a.py"), "import os");
}

#[test]
#[ignore = "needs real tools"]
fn a_line_that_writes_code_and_commits_it_is_split() {
    let project = linted();
    assert_has(&refused(&project, "echo 'x = y' >a.py && git add . && git commit -m A"), BY_ITSELF);
    allowed(&project, "echo A >../message && ./script && git commit -aF ../message");
    run(&project, "echo 'x=y' >a.py && git add . && git commit -qm A");
    let said = refused(&project, "git push");
    assert_has(&said, "F821");
    assert_has(&said, "editgate fix --since");
    allowed(&project, "git pull --rebase && git push");
}

#[test]
fn a_finding_that_may_not_be_the_agents_holds_one_commit_and_then_one_stop() {
    let checker = "[lang.python]\nfix = []\ncheck = [\"own\"]\n[tool.own]\n\
                   command = \"sh -c 'echo a.py:1:1: wrong; exit 1' {file}\"\n";
    let project = cloned(counted(checker));
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "./generate" } });
    project.hook("PreToolUse", call.clone());
    project.write("a.py", "a = 1\n");
    project.hook("PostToolUse", call);
    let commit = "git add -A && git commit -m Work";
    assert_has(&refused(&project, commit), "a.py:1:1");
    assert_has(allowed(&project, commit).for_person(), "a.py:1:1");
    assert_has(project.stop().reason(), "a.py:1:1");
    assert_has(project.stop_again().for_person(), "a.py:1:1");
}

#[test]
fn a_gate_holds_a_commit_however_it_is_written() {
    let project =
        cloned(counted(&format!("{AT_COMMIT}[stop]\nmax-blocks = 20\nmax-idle-blocks = 20\n")));
    project.write("sub/file", "");
    project.agent_writes("state.txt", "bad\n");
    for command in [
        "git commit -am Work",
        "git commit -uno -m \"$(cat <<'E'\nWork\nE\n)\" state.txt",
        "cd sub && git add .. && git commit --amend --no-edit 2>&1 | tail -1",
        "cd .. && git -C project commit -a -m Work",
        "sh -c 'git add -p && git commit -m Work'",
    ] {
        assert_has(&refused(&project, command), FAILS);
    }
    assert_has(&refused(&project, "./mend && git commit -am Work"), BY_ITSELF);
    let before = runs(&project);
    run(&project, "git init -q ../other");
    for command in [
        "git commit --dry-run -a",
        "echo git commit -a; git log --grep push",
        "git -C ../other commit -am Work",
        "mkdir new && cd new && git init && git commit -am Work",
    ] {
        allowed(&project, command).assert_silent();
    }
    assert_eq!(runs(&project), before);
}

#[test]
fn a_gate_for_commits_alone_sees_the_work_of_earlier_turns() {
    let project = cloned(counted("on = [\"commit\"]\nfiles = [\"state.txt\"]\n"));
    project.agent_writes("state.txt", "bad\n");
    project.agent_writes("notes.txt", "Fine\n");
    assert!(!project.stop().blocks());
    project.prompt();
    allowed(&project, "git add notes.txt && git commit -m Notes");
    assert_has(&refused(&project, "git commit -am Work"), FAILS);
}

#[test]
fn one_run_serves_the_commit_the_push_stop_and_gits_hook() {
    let project = cloned(counted(AT_COMMIT));
    project.agent_writes("state.txt", "better\n");
    project.agent_writes("new.txt", "new\n");
    let line =
        "git switch -qc topic && git add -A && git commit -qm Work && git push -qu origin topic";
    allowed(&project, line).assert_silent();
    project.script(".git/hooks/pre-push", r#"exec editgate pre-push "$@""#);
    project.agent_runs(line);
    allowed(&project, "gh pr create --fill").assert_silent();
    project.stop().assert_silent();
    assert_eq!(runs(&project), 1);
}

#[test]
fn a_push_is_judged_by_the_commit_that_its_line_would_make() {
    let project = cloned(counted("[stop]\nmax-blocks = 20\nmax-idle-blocks = 20\n"));
    project.agent_writes("state.txt", "bad\n");
    project.agent_writes("new.txt", "new\n");
    let state = || run(&project, "git status --porcelain; git for-each-ref; git reflog");
    let before = state();
    for command in [
        "git add -A && git commit -m Work && git push",
        "git checkout -b x && git commit -am Work && git push -u origin $(git branch --show-current)",
        "git commit -m Work state.txt; git tag v1; git push origin v1",
        "git add *.txt && git commit --amend --no-edit && git push origin +HEAD:topic",
        "git commit -am Work && git push --all",
        "git switch -c x && git commit -am Work && gh pr create --title 'A push'",
    ] {
        assert_has(&refused(&project, command), FAILS);
    }
    for command in [
        "git push",
        "git add new.txt && git commit -m New && git push",
        "git add . && git reset -q state.txt && git commit -m New && git push",
        "git add . && git commit -m New new.txt && git push",
        "git commit -am Work && git push origin HEAD~:main",
        "git commit -am Work && git push --dry-run",
        "git commit -am Work && git push origin :topic",
    ] {
        allowed(&project, command).assert_silent();
    }
    for command in [
        "git pull --rebase && git push",
        "npm version patch && git push",
        "echo good >state.txt && git commit -am Work && git push",
        "git push origin $(./branch)",
    ] {
        assert_has(&refused(&project, command), BY_ITSELF);
    }
    assert_eq!(state(), before);
}

#[test]
fn a_push_is_left_to_gits_hook_only_where_that_runs() {
    let project = cloned(counted("[guard]\nweakening = \"off\"\n"));
    project.script(".husky/pre-push", r#"exec editgate pre-push "$@""#);
    run(&project, "echo bad >state.txt && git add -A && git commit -qm Bad");
    project.script(".husky/_/pre-push", r#"exec sh .husky/pre-push "$@""#);
    run(&project, "git config core.hooksPath .husky/_ && git worktree add -q -b task ../linked");
    allowed(&project, "git pull --rebase && git push").assert_silent();
    assert_eq!(runs(&project), 0);
    for command in
        ["git push --no-verify", "HUSKY=0 git push", "cd ../linked && git push origin task"]
    {
        assert_has(&refused(&project, command), FAILS);
    }
}

#[test]
fn what_was_pushed_elsewhere_is_judged_on_its_way_to_the_default_branch() {
    let project = cloned(counted(""));
    run(&project, "git init -q --bare ../fork.git && git remote add fork ../fork.git");
    run(&project, "git switch -qc topic && echo bad >state.txt && git commit -qam Bad");
    run(&project, "git push -q fork topic topic:main");
    allowed(&project, "git push origin topic");
    assert_has(&refused(&project, "git push origin topic:main"), FAILS);
    assert_has(&refused(&project, "gh pr create --base main --fill"), FAILS);
    project.script(".git/hooks/pre-push", r#"exec editgate pre-push "$@""#);
    assert_has(&project.shell("git push origin topic topic:main").stdout, "\"tests\" failed");
    run(&project, "git push -q origin topic");
}

#[test]
fn a_pause_an_excuse_or_many_refusals_let_a_commit_through_and_never_a_push() {
    let project = cloned(counted(&format!("{AT_COMMIT}[stop]\nexcuses = \"tell\"\n")));
    project.agent_writes("state.txt", "bad\n");
    let (commit, both) = ("git commit -am Work", "git commit -am Work && git push");
    assert_has(&refused(&project, commit), "editgate excuse");
    project.agent_runs("editgate excuse 'The test is meant to fail'");
    allowed(&project, commit);
    assert_has(&refused(&project, both), "nothing was pushed");

    project.prompt();
    run(&project, "editgate pause");
    allowed(&project, commit);
    assert_has(&refused(&project, both), "nothing was pushed");
    run(&project, "editgate resume");

    project.prompt();
    (0..3).for_each(|_| assert_has(&refused(&project, commit), FAILS));
    assert_has(allowed(&project, commit).for_person(), "let the agent's commit through");
    (0..3).for_each(|_| assert_lacks(&refused(&project, both), "Do not try"));
    assert_has(&refused(&project, both), "Do not try this push again");
    assert!(project.stop().blocks());
}

#[test]
fn a_hook_that_runs_out_of_time_refuses_the_push_and_names_a_way_on() {
    let project = Sandbox::new().with_config("[gate.slow]\nrun = 'test -e ../go || sleep 600'\n");
    project.commit();
    let project = cloned(project);
    run(&project, "touch new && git add new && git commit -qm New");
    let answer = ask(&project, &["--deadline", "3"], "git push");
    assert_has(&denial(&answer).unwrap(), "run `editgate check`");
    run(&project, "touch ../go && editgate check && rm ../go");
    allowed(&project, "git push");
}

#[test]
fn a_gate_that_is_known_to_outlast_the_hook_is_not_started() {
    let gate = "[gate.slow]\nrun = 'echo >>../runs; sleep 4'\n";
    let project = Sandbox::new().with_config(gate);
    project.commit();
    let project = cloned(project);
    run(&project, "editgate check && touch new && git add new && git commit -qm New");
    let answer = ask(&project, &["--deadline", "4"], "git push");
    assert_has(&denial(&answer).unwrap(), "run `editgate check`");
    assert_eq!(runs(&project), 1);
}

#[test]
#[ignore = "needs real tools"]
fn a_push_by_jj_is_judged() {
    let project =
        cloned(counted("[stop]\nmax-idle-blocks = 8\n")).with_path(&toolbox("jj").join("bin"));
    run(&project, "jj git init --colocate && jj bookmark track main --remote origin");
    run(&project, "echo bad >state.txt && jj describe -m Bad");
    allowed(&project, "jj git push").assert_silent();
    assert_has(&refused(&project, "jj git push -c @"), FAILS);
    assert_has(&refused(&project, "jj bookmark set main -r @ && jj git push"), BY_ITSELF);
    run(&project, "jj bookmark set main -r @");
    for command in ["jj git push", "jj st && jj git push -b main", "jj git push --all"] {
        assert_has(&refused(&project, command), FAILS);
    }
    project.write("state.txt", "better\n");
    allowed(&project, "jj git push").assert_silent();
}

#[test]
fn a_gate_that_writes_runs_before_a_commit_and_its_output_has_to_be_staged() {
    let gate = "[gate.copy]\nrun = \"cp a.txt b.txt\"\nwrites = [\"b.txt\"]\n";
    let project = Sandbox::new().with_config(&[gate, AT_COMMIT].concat());
    ["a.txt", "b.txt"].iter().for_each(|name| project.write(name, "1\n"));
    project.commit();
    project.prompt();
    project.agent_writes("a.txt", "2\n");
    assert_has(&refused(&project, "git add a.txt && git commit -m a"), "b.txt");
    assert_eq!(project.read("b.txt"), "2\n");
    allowed(&project, "git add -A && git commit -m a");
}
