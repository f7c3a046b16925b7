//! `init --install-with`: a machine with no editgate gets it when a conversation starts.

use serde_json::json;

use super::shells::{Delivery, Shell};
use super::{AGENTS, CONFIG, SETTINGS, json_in, refuses, succeeds, without_editgate_on_path};
use crate::agents::real::{does_the_main_job, drive, set_up};
use crate::support::{Answer, EDITGATE, Sandbox, assert_has, assert_lacks};

const FILE: &str = ".editgate/install-with";
const FAILED: &str = "did not install it; see .editgate/install.log";

fn installing_with(command: &str) -> Sandbox {
    let project = Sandbox::new().with_config(CONFIG);
    let ran =
        project.run(&["init", "--agent", "claude", "--agent", "codex", "--install-with", command]);
    assert_has(&ran.stdout, "runs when a conversation starts");
    project.commit();
    without_editgate_on_path(project)
}

/// A script outside the project that counts its runs, and then puts editgate into this folder.
fn installer(project: &Sandbox, folder: &str) {
    let steps = format!(
        "echo run >>../runs; echo noise; mkdir -p {folder}; ln -s '{EDITGATE}' {folder}/editgate"
    );
    project.script("../install", &steps);
}

fn send(project: &Sandbox, shell: &Shell, file: &str, name: &str, session: &str) -> Answer {
    let line = shell.line(&json_in(project, file)["hooks"][name][0]);
    let event = project.event(name, json!({ "session_id": session, "prompt": "SessionStart" }));
    let ran = shell.run(project, &line, &event.to_string(), Delivery::Stdin);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{ran:?}");
    Answer::parse(&ran.stdout)
}

fn installs_once_and_only_at_the_start(shell: &Shell) {
    let mut project = installing_with("../install");
    installer(&project, ".venv/bin");
    send(&project, shell, SETTINGS, "UserPromptSubmit", "one");
    assert!(!project.path("../runs").exists());
    // Codex may start in a subfolder, and the command still runs at the root.
    project.write("src/a.txt", "");
    project.cwd = project.path("src");
    std::thread::scope(|scope| {
        for session in ["one", "two", "three"] {
            let project = &project;
            scope.spawn(move || {
                let answer = send(project, shell, AGENTS[1].1, "SessionStart", session);
                assert_has(answer.for_agent(), "Branch: main");
            });
        }
    });
    assert_eq!(project.read("../runs"), "run\n");
}

fn a_failure_is_told_and_tried_again_by_the_next_conversation(shell: &Shell) {
    let project = installing_with("../install 'it''s \\ \"$HOME\" `x` %s é'\n");
    project
        .script("../install", r#"printf '%s\n' "$1" >>../runs; echo 'no "network"' >&2; exit 3"#);
    for session in ["one", "one", "two"] {
        assert_has(send(&project, shell, SETTINGS, "SessionStart", session).for_person(), FAILED);
    }
    let runs = project.read("../runs");
    assert_eq!(runs.matches("s \\ \"$HOME\" `x` %s é\n").count(), 2, "{runs}");
    let log = project.read("../home/.editgate/install.log");
    assert_has(&log, "no \"network\"");
    assert_has(&log, "Its exit status is 3.");
    let stop = send(&project, shell, SETTINGS, "Stop", "two");
    assert!(!stop.blocks() && stop.for_person().contains("not installed"), "{stop:?}");
}

fn a_command_that_hangs_is_ended_with_its_children(shell: &Shell, seconds: u32) {
    let project = installing_with("../install");
    project.script("../install", "sleep 600 & echo $! >../child; wait");
    let shorter = project.read(SETTINGS).replace("300;", &format!("{seconds};"));
    project.write(SETTINGS, shorter);
    assert_has(send(&project, shell, SETTINGS, "SessionStart", "one").for_person(), FAILED);
    assert_has(&project.read("../home/.editgate/install.log"), "It took more than");
    // A busy machine may not have got as far as the child.
    if project.path("../child").metadata().is_ok_and(|file| file.len() > 0) {
        project.assert_ended("../child");
    }
}

#[test]
#[cfg(unix)]
fn under_sh() {
    let shell = Shell::Posix("sh".into());
    installs_once_and_only_at_the_start(&shell);
    a_failure_is_told_and_tried_again_by_the_next_conversation(&shell);
}

#[test]
#[ignore = "needs real tools"]
fn the_deadline_holds_with_setsid_and_with_only_bashs_jobs() {
    a_command_that_hangs_is_ended_with_its_children(&Shell::Posix("sh".into()), 1);
    let scratch = Sandbox::without_git();
    let without_setsid = r#"command() { [ "$2" != setsid ] && builtin command "$@"; }"#;
    scratch.script("sh", &format!("exec bash --posix -c '{without_setsid}; '\"$2\""));
    a_command_that_hangs_is_ended_with_its_children(&Shell::Posix(scratch.path("sh")), 1);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_under_powershell() {
    let shell = Shell::powershell();
    installs_once_and_only_at_the_start(&shell);
    a_failure_is_told_and_tried_again_by_the_next_conversation(&shell);
    a_command_that_hangs_is_ended_with_its_children(&shell, 3);
}

#[test]
#[cfg(unix)]
fn an_install_into_the_home_folder_is_found_though_path_lacks_it_and_a_stale_lock_is_broken() {
    let project = installing_with("../install");
    installer(&project, "~/.local/bin");
    project.write("../home/.editgate/install.lock", project.shell("echo $$").stdout);
    let answer = send(&project, &Shell::Posix("sh".into()), SETTINGS, "SessionStart", "one");
    assert_has(answer.for_agent(), "Branch: main");
}

#[test]
fn a_persons_own_wiring_never_runs_it() {
    let project = installing_with("touch ran");
    for (scope, file) in
        [("user", "../home/.claude/settings.json"), ("local", ".claude/settings.local.json")]
    {
        let init = format!("init --agent claude --scope {scope}");
        assert_has(&refuses(&project, &format!("{init} --install-with x")), "leave out --scope");
        succeeds(&project, &init);
        send(&project, &Shell::Posix("sh".into()), file, "SessionStart", scope);
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn init_keeps_it_doctor_names_it_and_an_empty_one_or_uninstall_removes_it() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init --agent claude --agent gemini");
    project.commit();
    succeeds(&project, "init --agent claude --install-with ./get-editgate");
    assert_has(&project.run(&["doctor"]).stdout, "Gemini CLI does not run the command in");
    succeeds(&project, "init");
    assert_eq!(project.read(FILE), "./get-editgate\n");
    assert_has(&succeeds(&project, "doctor"), "starts with `./get-editgate`");
    assert_lacks(&succeeds(&project, "init"), "Updated");

    succeeds(&project, "init --install-with=");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    succeeds(&project, "init --install-with ./get-editgate");
    std::fs::rename(project.path(FILE), project.path("../kept")).unwrap();
    assert_has(&project.run(&["doctor"]).stdout, "need .editgate/install-with, which is missing");
    std::fs::rename(project.path("../kept"), project.path(FILE)).unwrap();
    succeeds(&project, "uninstall");
    assert!(!project.path(".editgate").exists());
}

#[test]
#[ignore = "needs real tools"]
fn claude_code_tells_of_a_failure_and_does_the_main_job_after_a_success() {
    let project = without_editgate_on_path(set_up(&["--install-with", "../install"]));
    project.script("../install", "exit 1");
    let run = drive(&project, "claude", json!([["shell", "true"]]));
    assert_has(&run.output, FAILED);
    assert_eq!(run.shown.len(), 2);
    installer(&project, "~/.local/bin");
    does_the_main_job(&project, "claude");
    assert_eq!(project.read("../runs"), "run\n");
}

#[test]
fn an_editgate_that_may_be_too_old_for_the_configuration_says_so() {
    for newer in [
        "version = 2",
        "[stop]\nfrom-the-future = true",
        "[guard]\nweakening = \"later\"",
        "[lang.python]\nfix = [\"future-tool\"]",
    ] {
        let project = Sandbox::new().with_config(newer);
        project.prompt();
        let said = [project.agent_writes("a.txt", "").0, project.stop().0];
        assert_has(&json!(said).to_string(), "too old");
    }
}
