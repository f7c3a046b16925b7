//! The committed wiring in someone else's clone, however they installed editgate.

use serde_json::{Value, json};

use super::{
    AGENTS, CONFIG, SETTINGS, json_in, succeeds, through_wiring, without_editgate_on_path,
};
use crate::support::{Answer, EDITGATE, Sandbox, assert_has, finish, link};

/// A clone, in a folder whose name a shell would mangle, of a project wired for every client.
fn clone() -> Sandbox {
    let mut project = Sandbox::new().with_config(CONFIG);
    for (agent, _) in AGENTS {
        succeeds(&project, &format!("init --agent {agent}"));
    }
    project.commit();
    let clone = project.outside.join("it's [a] $clone *");
    project.git(&["clone", "-q", ".", clone.to_str().unwrap()]);
    (project.root, project.cwd) = (clone.clone(), clone);
    project.write(".git/info/exclude", "node_modules\n.venv\n");
    without_editgate_on_path(project)
}

fn install_at(project: &Sandbox, path: &str) {
    std::fs::create_dir_all(project.path(path).parent().unwrap()).unwrap();
    link(EDITGATE.as_ref(), &project.path(path));
}

#[track_caller]
fn assert_does_the_main_job(project: &Sandbox) {
    through_wiring(project, SETTINGS, "PostToolUse", project.write_as_agent("a.txt", "bad  \n"));
    assert_eq!(project.read("a.txt"), "bad\n");
    assert_has(through_wiring(project, SETTINGS, "Stop", json!({})).reason(), "a.txt:bad");
}

#[test]
fn the_projects_own_install_is_found_from_any_folder_and_comes_before_path() {
    for path in [".venv/bin/editgate", "node_modules/.bin/editgate"] {
        let project = clone();
        project.script("../bin/editgate", "exit 9");
        install_at(&project, path);
        project.write("src/deep/b.txt", "");
        let (bin, deep) = (project.outside.join("bin"), project.path("src/deep"));
        let mut project = project.with_path(&bin);
        project.cwd = deep;
        assert_does_the_main_job(&project);
    }
}

#[test]
fn an_npm_install_starts_the_native_binary_and_not_the_launcher() {
    let project = clone();
    project.write("node_modules/editgate/package.json", "{}");
    project.script("node_modules/.bin/editgate", "exit 9");
    install_at(&project, "node_modules/editgate-linux-x64/bin/editgate");
    assert_does_the_main_job(&project);
}

#[test]
fn an_install_above_the_repository_is_not_the_projects() {
    let project = clone();
    project.script("../.venv/bin/editgate", "exit 9");
    assert_does_the_main_job(&project.with_path(std::path::Path::new(EDITGATE).parent().unwrap()));
}

#[test]
fn a_linked_work_tree_uses_the_main_checkouts_install() {
    let mut project = clone();
    install_at(&project, ".venv/bin/editgate");
    project.git(&["worktree", "add", "-q", ".claude/worktrees/task"]);
    project.root = project.path(".claude/worktrees/task");
    project.cwd = project.root.clone();
    assert_does_the_main_job(&project);
}

#[test]
fn without_editgate_no_hook_of_any_client_blocks_and_one_line_says_how_to_install() {
    let project = clone();
    let long_event = json!({ "content": "x".repeat(200_000) }).to_string();
    for (agent, file) in AGENTS {
        let mut told = Vec::new();
        for (event, groups) in json_in(&project, file)["hooks"].as_object().unwrap() {
            for group in groups.as_array().unwrap() {
                let handler = group.pointer("/hooks/0").unwrap_or(group);
                let line = handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap();
                let ran = finish(project.command("sh").args(["-c", line]), long_event.as_bytes());
                assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{agent} {event}");
                if Answer::parse(&ran.stdout).0 != Value::Null {
                    assert_has(&ran.stdout, "Install it with");
                    told.push(event.clone());
                }
            }
        }
        assert_eq!(told.len(), 2, "{agent} should say it at the start and at Stop: {told:?}");
    }
}
