//! `init --pre-push`, proven by real pushes.

use super::{CONFIG, refuses, succeeds, without_editgate_on_path};
use crate::support::{Ran, Sandbox, assert_has, link, toolbox};

const HOOK: &str = ".git/hooks/pre-push";
/// The person's hook: it records its first argument and its input, outside the project.
const THEIRS: &str = "{ echo \"$1\"; cat; } >../theirs\nexit 0";

pub fn with_remote() -> Sandbox {
    let project = Sandbox::new().with_config(CONFIG);
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
    project
}

fn push(project: &Sandbox, text: &str) -> Ran {
    project.write("a.txt", text);
    project.commit();
    project.shell("git push -q origin main 2>&1")
}

#[track_caller]
pub fn assert_gated(project: &Sandbox) {
    let refused = push(project, "bad\n");
    assert_eq!(refused.code, 1, "{refused:?}");
    assert_has(&refused.stdout, "a.txt:bad");
    let allowed = push(project, "good\n");
    assert_eq!(allowed.code, 0, "{allowed:?}");
}

#[track_caller]
fn assert_theirs_got_the_push(project: &Sandbox) {
    let (head, none) = (project.git(&["rev-parse", "HEAD"]), "0".repeat(40));
    let expected = format!("origin\nrefs/heads/main {head} refs/heads/main {none}\n");
    assert_eq!(project.read("../theirs"), expected);
}

#[test]
#[ignore = "needs real tools"]
fn a_new_hook_gates_the_push_and_uninstall_removes_it() {
    let project = with_remote();
    assert_has(&succeeds(&project, "init --pre-push"), "At git push:");
    assert_has(&succeeds(&project, "init --pre-push"), "Unchanged: .git/hooks/pre-push");
    assert_gated(&project);
    assert_eq!(project.shell("git push -q origin main").code, 0);
    let lint = toolbox("lint").join("bin/shellcheck");
    assert_eq!(project.shell(&format!("'{}' {HOOK}", lint.display())).stdout, "");

    succeeds(&project, "uninstall --agent claude");
    assert!(project.path(HOOK).exists());
    succeeds(&project, "uninstall");
    assert!(!project.path(HOOK).exists());
}

#[test]
fn an_existing_shell_hook_still_gets_the_refs_and_its_say() {
    let project = with_remote();
    project.script(HOOK, THEIRS);
    let before = project.read(HOOK);
    succeeds(&project, "init --pre-push");
    assert_gated(&project);
    assert_theirs_got_the_push(&project);
    succeeds(&project, "uninstall");
    assert_eq!(project.read(HOOK), before);

    project.script(HOOK, "exit 1");
    succeeds(&project, "init --pre-push");
    assert_eq!(push(&project, "fine\n").code, 1);
}

#[test]
#[ignore = "needs real tools"]
fn a_hook_in_another_language_or_behind_a_link_is_moved_aside_and_back() {
    let python = "#!/usr/bin/env python3\nimport sys\n\
                  open('../theirs', 'w').write(sys.argv[1] + '\\n' + sys.stdin.read())\n";
    for is_link in [false, true] {
        let project = with_remote();
        if is_link {
            project.script("scripts/push.sh", THEIRS);
            link("../../scripts/push.sh".as_ref(), &project.path(HOOK));
        } else {
            project.write("../hook.py", python);
            project.shell(&format!("install ../hook.py {HOOK}"));
        }
        let before = project.read(HOOK);
        assert_has(&succeeds(&project, "init --pre-push"), "Your own hook moves");
        assert_has(&succeeds(&project, "init --pre-push"), "Unchanged: .git/hooks/pre-push");
        assert_gated(&project);
        assert_theirs_got_the_push(&project);
        succeeds(&project, "uninstall");
        assert_eq!((project.read(HOOK), project.path(HOOK).is_symlink()), (before, is_link));
    }
}

#[test]
fn a_hook_that_was_switched_off_stays_off() {
    let project = with_remote();
    project.write(HOOK, "#!/bin/sh\nexit 1\n");
    succeeds(&project, "init --pre-push");
    assert_gated(&project);
}

#[test]
fn a_hook_that_calls_editgate_already_is_left_alone() {
    let project = with_remote();
    project.script(HOOK, "exec editgate pre-push \"$@\"");
    assert_has(&succeeds(&project, "init --pre-push"), "Unchanged: .git/hooks/pre-push");
    succeeds(&project, "uninstall");
    assert_gated(&project);
}

#[test]
fn the_repositorys_hooks_path_is_followed() {
    let project = with_remote();
    project.git(&["config", "core.hooksPath", "tools/git hooks"]);
    assert_has(&succeeds(&project, "init --pre-push"), "Created tools/git hooks/pre-push");
    assert_gated(&project);
    assert_eq!(project.git(&["config", "core.hooksPath"]), "tools/git hooks");
}

#[test]
fn a_hooks_path_that_all_repositories_share_is_refused() {
    let project = with_remote();
    project.git(&["config", "--global", "core.hooksPath", "~/hooks"]);
    assert_has(&refuses(&project, "init --pre-push"), "makes all your repositories share");
    assert!(!project.home.join("hooks").exists());
    assert_has(&refuses(&Sandbox::without_git(), "init --pre-push"), "needs a git repository");
}

#[test]
#[ignore = "needs real tools"]
fn under_husky_the_projects_own_script_gets_the_lines() {
    let project = with_remote().with_node("husky");
    assert_eq!(project.shell("node_modules/.bin/husky").code, 0);
    project.write(".husky/pre-push", THEIRS);
    assert_has(&succeeds(&project, "init --pre-push"), "Updated .husky/pre-push");
    // Every `npm install` writes husky's own folder again.
    project.shell("node_modules/.bin/husky");
    assert_gated(&project);
    assert_theirs_got_the_push(&project);
    succeeds(&project, "uninstall");
    assert_eq!(project.read(".husky/pre-push"), THEIRS);
}

#[test]
fn a_linked_work_tree_wires_the_hook_that_they_all_share() {
    let mut project = with_remote();
    project.commit();
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.cwd = project.path("../linked");
    succeeds(&project, "init --pre-push");
    project.cwd = project.root.clone();
    assert_gated(&project);
}

#[test]
fn someone_without_editgate_is_told_and_can_push() {
    let project = with_remote();
    project.script(HOOK, THEIRS);
    succeeds(&project, "init --pre-push");
    let project = without_editgate_on_path(project);
    let pushed = push(&project, "bad\n");
    // Which stream a hook's output goes to depends on the git.
    let said = pushed.stdout + &pushed.stderr;
    assert_eq!((pushed.code, said.lines().count()), (0, 1), "{said}");
    assert_has(&said, "editgate is not installed, so this push is not checked");
    assert_theirs_got_the_push(&project);
}
