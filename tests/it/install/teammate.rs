//! The committed wiring in someone else's clone, however they installed editgate.

use serde_json::json;

use super::{
    AGENTS, CONFIG, SETTINGS, commands_in, succeeds, through_wiring, without_editgate_on_path,
};
use crate::support::{
    Answer, EDITGATE, Sandbox, assert_has, finish, folder_of_editgate, link, repository,
};

/// A clone of a project wired for every client, with CRLF, in a folder that a shell would mangle.
pub fn clone() -> Sandbox {
    let mut project = Sandbox::new().with_config(CONFIG);
    for (agent, _) in AGENTS {
        succeeds(&project, &format!("init --agent {agent}"));
    }
    project.commit();
    let clone =
        project.outside.join(if cfg!(windows) { "it's [a] $clone" } else { "it's [a] $clone *" });
    project.git(&["clone", "-q", "--config=core.autocrlf=true", ".", clone.to_str().unwrap()]);
    (project.root, project.cwd) = (clone.clone(), clone);
    project.write(".git/info/exclude", "node_modules\n.venv\n");
    without_editgate_on_path(project)
}

pub fn install_at(project: &Sandbox, path: &str) {
    let path = match cfg!(windows) {
        true => project.path(&path.replace(".venv/bin", ".venv/Scripts")).with_extension("exe"),
        false => project.path(path),
    };
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    match cfg!(windows) {
        true => drop(std::fs::copy(EDITGATE, path).unwrap()),
        false => link(EDITGATE.as_ref(), &path),
    }
}

#[track_caller]
fn assert_does_the_main_job(project: &Sandbox) {
    through_wiring(project, SETTINGS, "PostToolUse", project.write_as_agent("a.txt", "bad  \n"));
    assert_eq!(project.read("a.txt"), "bad\n");
    assert_has(through_wiring(project, SETTINGS, "Stop", json!({})).reason(), "a.txt:bad");
}

#[test]
fn the_projects_own_install_is_found_from_any_folder_and_comes_before_path() {
    // On Windows, what npm puts into `.bin` is only ever a launcher.
    let paths = [".venv/bin/editgate", "node_modules/.bin/editgate"];
    for path in paths.into_iter().take(if cfg!(windows) { 1 } else { 2 }) {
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
    assert_does_the_main_job(&project.with_path(&folder_of_editgate()));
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
    for (agent, file, events) in [
        ("claude", SETTINGS, ["SessionStart", "PreToolUse-Bash", "Stop"]),
        ("codex", AGENTS[1].1, ["SessionStart", "PreToolUse-Bash", "Stop"]),
        ("gemini", AGENTS[2].1, ["SessionStart", "BeforeTool-replace", "AfterAgent"]),
        ("copilot", AGENTS[3].1, ["sessionStart", "preToolUse-bash", "agentStop"]),
        ("cursor", AGENTS[4].1, ["sessionStart", "beforeShellExecution", "stop"]),
    ] {
        let told = events.map(|name| {
            let event = repository(&format!("fixtures/payloads/{agent}/{name}.json"));
            let long_event = std::fs::read_to_string(event).unwrap() + &" ".repeat(200_000);
            let commands = commands_in(&project, file).into_iter();
            let commands = commands.filter(|(event, _)| Some(&**event) == name.split('-').next());
            let replies = commands.map(|(_, line)| {
                let ran = finish(project.command("sh").args(["-c", &line]), long_event.as_bytes());
                assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{agent} {name}");
                Answer::parse(&ran.stdout).0.to_string()
            });
            replies.filter(|reply| reply.contains("editgate is not installed")).count()
        });
        // When a turn ends, Cursor has no reply but the one that keeps the agent working.
        assert_eq!(told, [1, 0, usize::from(agent != "cursor")], "{agent}");
    }
}

#[test]
fn codex_finds_the_projects_install_from_a_subfolder() {
    let mut project = clone();
    install_at(&project, ".venv/bin/editgate");
    project.write("src/deep/b.txt", "");
    project.cwd = project.path("src/deep");
    through_wiring(&project, AGENTS[1].1, "PostToolUse", project.write_as_agent("a.txt", "a  \n"));
    assert_eq!(project.read("a.txt"), "a\n");
}

#[test]
fn a_broken_finder_blocks_nothing() {
    let project = clone();
    project.write(".editgate/find.sh", "<<<<<<< HEAD\n)\n");
    for (_, line) in AGENTS.iter().flat_map(|(_, file)| commands_in(&project, file)) {
        assert_eq!(project.shell(&line).code, 0, "{line}");
    }
}

#[test]
fn an_editgate_that_cannot_wake_the_agent_is_not_asked_to() {
    let project = clone();
    project.script(".venv/bin/editgate", r#"[ "$2" = --help ] || touch asked"#);
    let commands = commands_in(&project, SETTINGS);
    let (_, wake) = commands.iter().find(|(_, line)| line.contains("--wake")).unwrap();
    assert_eq!(project.shell(wake).code, 0);
    assert!(!project.path("asked").exists());
}
