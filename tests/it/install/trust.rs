//! A user-wide install works only where it is trusted, and never beside a project's own wiring.

use serde_json::json;

use super::{CONFIG, SETTINGS, succeeds, through_wiring};
use crate::support::{Answer, Sandbox, assert_has};

const USER: &str = "../home/.claude/settings.json";

fn wired_user_wide() -> Sandbox {
    let project = Sandbox::new().with_config(CONFIG);
    project.commit();
    succeeds(&project, "init --scope user");
    project
}

fn edit(project: &Sandbox, settings: &str) -> Answer {
    through_wiring(project, settings, "PostToolUse", project.write_as_agent("a.txt", "bad  \n"))
}

fn works(project: &Sandbox, settings: &str) -> bool {
    let _ = std::fs::remove_file(project.path("a.txt"));
    edit(project, settings);
    let blocks = through_wiring(project, settings, "Stop", json!({})).blocks();
    assert_eq!(project.read("a.txt") == "bad\n", blocks);
    blocks
}

#[test]
fn nothing_runs_until_trust_and_that_is_said_once() {
    let project = wired_user_wide();
    assert_has(edit(&project, USER).for_person(), "Run `editgate trust`");
    edit(&project, USER).assert_silent();
    assert!(!works(&project, USER));

    succeeds(&project, "trust");
    assert!(works(&project, USER));
    succeeds(&project, "trust --revoke");
    assert!(!works(&project, USER));
}

#[test]
fn an_untrusted_repository_supplies_no_program_and_no_context_command() {
    let project = wired_user_wide().with_config("[context]\ncommands = [\"touch ran\"]\n");
    project.script(".venv/bin/editgate", "touch ran");
    through_wiring(&project, USER, "SessionStart", json!({}));
    assert!(!project.path("ran").exists());
    succeeds(&project, "trust");
    through_wiring(&project, USER, "SessionStart", json!({}));
    assert!(project.path("ran").exists());
}

#[test]
fn trust_covers_linked_work_trees_and_no_other_folder() {
    let mut project = wired_user_wide();
    succeeds(&project, "trust");
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.git(&["clone", "-q", ".", "../cloned"]);
    project.shell("cp -R ../linked ../copied");
    for (name, is_trusted) in [("linked", true), ("cloned", false), ("copied", false)] {
        project.root = project.outside.join(name);
        project.cwd = project.root.clone();
        assert_eq!(works(&project, USER), is_trusted, "{name}");
    }
}

#[test]
fn a_projects_wiring_needs_no_trust_and_the_others_stand_aside_for_it() {
    let project = wired_user_wide();
    let local = ".claude/settings.local.json";
    succeeds(&project, "init --scope local");
    assert!(works(&project, local));
    edit(&project, USER).assert_silent();

    succeeds(&project, "init");
    succeeds(&project, "trust");
    assert_eq!([USER, local, SETTINGS].map(|file| works(&project, file)), [false, false, true]);
}

#[test]
fn in_a_subfolder_where_the_roots_settings_are_not_loaded_the_others_do_the_work() {
    let mut project = wired_user_wide();
    succeeds(&project, "init");
    succeeds(&project, "trust");
    project.write("src/b.txt", "");
    project.cwd = project.path("src");
    assert!(works(&project, USER));
}
