//! Which commits a push answers for: those that no remote has, or that the default branch lacks.

use super::{accepted, commit, refused, run, with_old_git, with_remote};
use crate::edit::RUFF;
use crate::stop::{counted, runs};
use crate::support::{Sandbox, assert_has, assert_lacks};

/// Ten lines, of which the first and the last are given.
fn module(first: &str, last: &str) -> String {
    let middle: String = (1..9).map(|number| format!("v{number} = {number}\n")).collect();
    format!("{first}\n{middle}{last}\n")
}

fn linted() -> Sandbox {
    let project = Sandbox::new().with_python().with_config(RUFF);
    project.write("ruff.toml", "[lint]\nselect = [\"F\"]\n");
    commit(&project, "both.py", &module("a = 0", "z = 0"));
    with_remote(project)
}

/// A commit that reaches the remote without being judged.
fn already_pushed(project: &Sandbox, path: &str, content: &str) {
    commit(project, path, content);
    run(project, "git push -q --no-verify origin HEAD");
}

#[test]
#[ignore = "needs real tools"]
fn after_a_merge_only_the_pushers_own_lines_are_new() {
    for project in [linted(), with_old_git(linted())] {
        run(&project, "git checkout -qb topic");
        already_pushed(&project, "both.py", &module("a   = earlier", "z = 0"));
        run(&project, "git checkout -q main");
        project.write("theirs.py", "x   = unknown\n");
        already_pushed(&project, "both.py", &module("a = 0", "z   = theirs"));
        run(&project, "git checkout -q topic && git merge -q main -m Merge");
        assert_eq!(project.run(&["pre-push"]).code, 0);

        commit(&project, "both.py", &(project.read("both.py") + "y = mine\n"));
        let said = refused(&project, "origin topic");
        assert_has(&said, "`mine`");
        assert_eq!(said.matches("F821").count(), 1, "{said}");
        run(&project, "git reset -q --hard HEAD~");
        accepted(&project, "origin topic");
    }
}

#[test]
#[ignore = "needs real tools"]
fn in_a_conflict_only_what_neither_side_wrote_is_new() {
    let project = linted();
    run(&project, "git checkout -qb topic");
    already_pushed(&project, "both.py", &module("a   = earlier", "z = 0"));
    run(&project, "git checkout -q main");
    already_pushed(&project, "both.py", &module("b   = theirs", "z = 0"));
    run(&project, "git checkout -q topic && ! git merge -q main -m Merge");
    commit(&project, "both.py", &module("a   = earlier\nb   = theirs\nc = slipped_in", "z = 0"));
    let said = refused(&project, "origin topic");
    assert_has(&said, "`slipped_in`");
    assert_lacks(&said, "`theirs`");
    project.write("both.py", module("a   = earlier\nb   = theirs", "z = 0"));
    run(&project, "git commit -qa --amend -m Merge");
    accepted(&project, "origin topic");
}

#[test]
#[ignore = "needs real tools"]
fn a_rebase_or_a_branch_off_any_remotes_branch_brings_nothing_of_theirs() {
    let project = linted();
    run(&project, "git checkout -qb topic");
    already_pushed(&project, "mine.py", "y = 1\n");
    run(&project, "git checkout -qb develop main && git init -q --bare ../upstream.git");
    commit(&project, "theirs.py", "x   = unknown\n");
    run(
        &project,
        "git remote add upstream ../upstream.git && git push -q --no-verify upstream develop",
    );
    run(&project, "git checkout -q topic && git rebase -q develop");
    assert_has(&accepted(&project, "--force origin topic"), "1 file");
    assert_eq!(accepted(&project, "origin develop:other"), "");
}

/// Merges two branches that the remote has, each of which changes one file.
fn merge_of(project: &Sandbox, [one, other]: [(&str, &str); 2]) {
    run(project, "git checkout -qB topic main");
    already_pushed(project, one.0, one.1);
    run(project, "git checkout -q main");
    already_pushed(project, other.0, other.1);
    run(project, "git checkout -q topic && git merge -q main -m Merge");
}

#[test]
fn a_merge_runs_the_gates_whose_inputs_neither_side_had() {
    let gates = "[gate.pair]\nrun = '! test -e pair/a -a -e pair/b'\nfiles = ['pair/*']\n\
        [gate.theirs]\nrun = 'false'\nfiles = ['pair/b']\n";
    let project = Sandbox::new().with_config(gates);
    project.commit();
    let project = with_remote(project);
    merge_of(&project, [("pair/a", ""), ("pair/b", "")]);
    let said = refused(&project, "origin topic");
    assert_has(&said, "\"pair\" failed");
    assert_lacks(&said, "theirs");
}

#[test]
#[ignore = "needs real tools"]
fn a_type_error_that_only_the_merge_has_is_new() {
    let config = "[lang.python]\nfix = []\ncheck = [\"mypy\"]\n";
    let project = Sandbox::new().with_python().with_config(config);
    project.write("mypy.ini", "[mypy]\nfiles = .\n");
    commit(&project, "a.py", "def f(x: int) -> None: ...\n");
    let project = with_remote(project);
    let changed = "def f(x: str) -> None: ...\n\n\nmine: int = 'old'\n";
    merge_of(&project, [("a.py", changed), ("b.py", "import a\n\na.f(1)\ntheirs: str = 1\n")]);
    let said = refused(&project, "origin topic");
    assert_has(&said, "b.py:3");
    assert_has(&said, "1 finding");
}

#[test]
fn a_push_to_a_url_goes_by_what_that_remote_reports() {
    let project = with_remote(counted(""));
    run(&project, "git remote remove origin && git checkout -qb topic");
    commit(&project, "state.txt", "better\n");
    accepted(&project, "../remote.git topic:main");
    assert_eq!(accepted(&project, "--force ../remote.git main:main"), "");
    assert_eq!(runs(&project), 1);
}
