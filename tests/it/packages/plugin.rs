//! The Claude Code plugin and its marketplace.

use std::path::Path;

use serde_json::{Value, json};

use super::team::{author, sh, succeed};
use crate::agents::real::{MESSY_AND_WRONG, does_the_main_job, drive};
use crate::support::{
    EDITGATE, Sandbox, assert_has, assert_lacks, finish, link, repository, toolbox,
};

const PLUGIN: &str = "packaging/claude-plugin";

fn claude_plugin(machine: &Sandbox, args: &[&str]) {
    let mut claude = machine.command(toolbox("claude").join("node_modules/.bin/claude"));
    claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    succeed(claude.current_dir(&machine.home).arg("plugin").args(args));
}

/// The plugin is installed from a copy of the marketplace, and editgate is not installed.
fn with_plugin() -> Sandbox {
    let project = author().with_config("[gate.tests]\nrun = \"pytest -q\"\n");
    project.commit();
    let copy = format!(
        "mkdir -p ~/m/packaging && cp -R .claude-plugin ~/m && cp -R {PLUGIN} ~/m/packaging"
    );
    succeed(project.command("sh").args(["-c", &copy]).current_dir(repository("")));
    claude_plugin(&project, &["validate", "--strict", "m"]);
    claude_plugin(&project, &["validate", "--strict", &format!("m/{PLUGIN}")]);
    claude_plugin(&project, &["marketplace", "add", "./m"]);
    claude_plugin(&project, &["install", "editgate@editgate"]);
    project
}

fn with_editgate(project: Sandbox) -> Sandbox {
    project.with_path(Path::new(EDITGATE).parent().unwrap())
}

#[test]
#[ignore = "needs real tools"]
fn heavy_it_asks_for_editgate_then_for_trust_and_then_does_the_main_job() {
    let only_says = |project: &Sandbox, message| {
        let run = drive(project, "claude", json!([["write", "calc.py", MESSY_AND_WRONG]]));
        assert_has(&run.output, message);
        assert_eq!((run.shown.len(), &*project.read("calc.py")), (2, MESSY_AND_WRONG));
        sh(project, "rm calc.py");
    };
    let project = with_plugin();
    only_says(&project, "editgate is not installed");
    let project = with_editgate(project);
    only_says(&project, "editgate trust");
    sh(&project, "editgate trust");
    does_the_main_job(&project, "claude");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_beside_a_projects_wiring_it_does_and_says_nothing() {
    let project = with_editgate(with_plugin());
    sh(&project, "editgate init && editgate trust");
    project.commit();
    does_the_main_job(&project, "claude");

    let project = with_plugin();
    std::fs::create_dir_all(project.path(".venv/bin")).unwrap();
    link(Path::new(EDITGATE), &project.path(".venv/bin/editgate"));
    sh(&project, ".venv/bin/editgate init");
    project.commit();
    assert_lacks(&does_the_main_job(&project, "claude").output, "not installed");
}

/// Each handler, with what its command does in place of the command: the arguments that it gives
/// editgate, and what it prints when there is none.
fn behaviour(settings: &Path, home: &Path) -> Value {
    let (without, with) =
        (Sandbox::without_git().with_env("PATH", "/usr/bin:/bin"), Sandbox::new());
    let arguments = r#"printf '%s\n' "$@" | grep -vx -e --agent -e claude | sort"#;
    with.script("bin/editgate", &format!("[ \"$2\" != --help ] || echo --wake\n{arguments}"));
    let bin = with.path("bin");
    let machines = [without, with.with_path(&bin)];
    let mut settings: Value = serde_json::from_slice(&std::fs::read(settings).unwrap()).unwrap();
    for (event, groups) in settings["hooks"].as_object_mut().unwrap() {
        for group in groups.as_array_mut().unwrap() {
            let command = group["hooks"][0]["command"].take();
            group["does"] = Value::from_iter(machines.iter().map(|machine| {
                let mut shell = machine.command("sh");
                shell.args(["-c", command.as_str().unwrap()]).env("HOME", home);
                let event = json!({ "hook_event_name": event }).to_string();
                let ran =
                    finish(shell.env("CLAUDE_PLUGIN_ROOT", repository(PLUGIN)), event.as_bytes());
                // The advice on how to install differs, since a plugin cannot use a project's install.
                json!([ran.code, ran.stdout.split(". ").next(), ran.stderr])
            }));
        }
    }
    settings["hooks"].take()
}

#[test]
#[cfg_attr(windows, ignore = "its stand-in for editgate is a shell script")]
fn its_hooks_do_what_the_user_wide_wiring_does() {
    let project = Sandbox::new();
    assert_eq!(project.run(&["init", "--scope", "user", "--yes"]).code, 0);
    let expected = behaviour(&project.home.join(".claude/settings.json"), &project.home);
    let found = behaviour(&repository(PLUGIN).join("hooks/hooks.json"), &project.home);
    assert_has(&found["Stop"].to_string(), "--scope");
    assert!(found == expected, "{PLUGIN} has\n{found:#}\nand init writes\n{expected:#}");
}
