//! Each client's line, started as that client starts it, on each shell.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::teammate::{clone, install_at};
use super::{AGENTS, SETTINGS, json_in};
use crate::agents::real::{does_the_main_job, set_up};
use crate::support::{EDITGATE, Ran, Sandbox, assert_has, finish, repository, toolbox};

/// As in bash 3.2, which is `sh` on a Mac, `command .` ends the shell if the file is missing.
const LIKE_OLD_BASH: &str =
    r#"command() { [ "$1" != . ] || [ -r "$2" ] || exit 1; builtin command "$@"; }; "#;

pub enum Shell {
    Posix(PathBuf),
    OldBash,
    Pwsh(PathBuf),
}

#[derive(Clone, Copy, Debug)]
pub enum Delivery {
    Stdin,
    /// Cursor's here-document, or its pipe from a file in PowerShell.
    Joined,
}

impl Shell {
    pub fn powershell() -> Self {
        Self::Pwsh(toolbox("wiring-powershell"))
    }

    /// The line of a handler that this shell is given.
    pub fn line(&self, entry: &Value) -> String {
        let handler = entry.pointer("/hooks/0").unwrap_or(entry);
        let keys = match self {
            Self::Pwsh(_) => &["commandWindows", "powershell", "command"][..],
            _ => &["bash", "command"],
        };
        keys.iter().find_map(|key| handler[key].as_str()).unwrap().to_owned()
    }

    pub fn run(&self, project: &Sandbox, line: &str, event: &str, delivery: Delivery) -> Ran {
        let (script, stdin) = match (self, delivery) {
            (_, Delivery::Stdin) => (line.to_owned(), event),
            (Self::Pwsh(_), Delivery::Joined) => {
                project.write("../event.json", event);
                // This encoding writes a byte-order mark.
                let start = "$OutputEncoding = [Text.Encoding]::UTF8";
                let file = project.outside.join("event.json");
                (
                    format!(
                        "{start}; Get-Content '{}' -Raw | & {{ $input | {line} }}",
                        file.display()
                    ),
                    "",
                )
            }
            (_, Delivery::Joined) => (format!("{line} <<'END'\n{event}\nEND"), ""),
        };
        let mut command;
        match self {
            Self::Posix(program) => {
                command = project.command(program);
                command.args(["-c", &script])
            }
            Self::OldBash => {
                command = project.command("bash");
                command.args(["--posix", "-c", &format!("{LIKE_OLD_BASH}{script}")])
            }
            Self::Pwsh(set) => {
                command = project.command(set.join("bin/pwsh"));
                command.env("DOTNET_ROOT", set.join("lib/dotnet"));
                command
                    .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
                    .env("POWERSHELL_UPDATECHECK", "Off");
                command.args(["-NoProfile", "-NonInteractive", "-Command", &script])
            }
        };
        finish(&mut command, stdin.as_bytes())
    }
}

/// Each way in which some client starts a file's lines. Cursor also runs those of Claude Code.
fn ways() -> impl Iterator<Item = (&'static str, &'static str, Delivery)> {
    let joined = [AGENTS[0], AGENTS[4]].map(|(agent, file)| (agent, file, Delivery::Joined));
    AGENTS.into_iter().map(|(agent, file)| (agent, file, Delivery::Stdin)).chain(joined)
}

/// The lines for the start of a conversation, and for a prompt, which stands for the other events.
fn lines(project: &Sandbox, shell: &Shell, file: &str) -> [String; 2] {
    let hooks = &json_in(project, file)["hooks"];
    let mut lists = hooks.as_object().unwrap().values();
    [(); 2].map(|()| shell.line(&lists.next().unwrap()[0]))
}

fn recorded_start(agent: &str, delivery: Delivery) -> String {
    let name = match (agent, delivery) {
        ("cursor", _) | (_, Delivery::Joined) => "cursor/sessionStart".to_owned(),
        ("copilot", _) => "copilot/sessionStart".to_owned(),
        ("opencode", _) => return json!({ "hook_event_name": "session.start" }).to_string(),
        _ => format!("{agent}/SessionStart"),
    };
    std::fs::read_to_string(repository(&format!("fixtures/payloads/{name}.json"))).unwrap()
}

/// The one reply, which must be JSON, as text.
#[track_caller]
fn reply(ran: &Ran, line: &str) -> String {
    assert_eq!(ran.code, 0, "{line}\n{ran:?}");
    let reply = serde_json::from_str::<Value>(&ran.stdout);
    reply.unwrap_or_else(|_| panic!("{line}\n{ran:?}")).to_string()
}

fn never_fails_in_silence(shell: &Shell) {
    let project = clone();
    project.git(&["switch", "-qc", "münze"]);
    let start = project.event("SessionStart", json!({})).to_string();
    let is_powershell = matches!(shell, Shell::Pwsh(_));
    let is_told = |project: &Sandbox| {
        for (agent, file, delivery) in ways() {
            let [line, _] = lines(project, shell, file);
            let ran = shell.run(project, &line, &recorded_start(agent, delivery), delivery);
            assert_has(&reply(&ran, &line), "editgate is not installed");
        }
    };
    let works = |project: &Sandbox, agent, file, delivery| {
        // Both shapes of line are tried on one client, since PowerShell starts slowly.
        let skipped = usize::from(is_powershell && agent != "cursor");
        for line in &lines(project, shell, file)[skipped..] {
            let ran = shell.run(project, line, &start, delivery);
            assert_has(&reply(&ran, line), "Branch: münze");
            assert!(ran.stdout.is_ascii() && ran.stderr.is_empty(), "{line}\n{ran:?}");
        }
    };

    is_told(&project);
    install_at(&project, ".venv/bin/editgate");
    ways().for_each(|(agent, file, delivery)| works(&project, agent, file, delivery));

    std::fs::remove_dir_all(project.path(".editgate")).unwrap();
    is_told(&project);
    let [_, line] = lines(&project, shell, SETTINGS);
    assert_eq!(shell.run(&project, &line, &start, Delivery::Stdin).code, 0);
    let project = project.with_path(Path::new(EDITGATE).parent().unwrap());
    for (agent, file, delivery) in ways() {
        // With no finder to tell the two apart, a line takes the event as its own client gives it.
        if !is_powershell || matches!(delivery, Delivery::Joined) == (agent == "cursor") {
            works(&project, agent, file, delivery);
        }
    }
}

/// Only the status 2 wakes the agent, with or without the finder.
fn passes_on_the_call_to_wake(shell: &Shell) {
    let project = clone();
    let line = shell.line(&json_in(&project, SETTINGS)["hooks"]["Stop"][1]);
    project.script("../bin/editgate", r#"[ "$2" = --help ] && echo --wake || exit 2"#);
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    let status = || shell.run(&project, &line, "{}", Delivery::Stdin).code;
    assert_eq!(status(), 2);
    std::fs::remove_dir_all(project.path(".editgate")).unwrap();
    assert_eq!(status(), 2);
    std::fs::remove_dir_all(bin).unwrap();
    assert_eq!(status(), 0);
}

#[test]
fn under_sh() {
    never_fails_in_silence(&Shell::Posix("sh".into()));
    passes_on_the_call_to_wake(&Shell::Posix("sh".into()));
}

#[test]
#[ignore = "needs real tools"]
fn under_bash_new_and_old() {
    never_fails_in_silence(&Shell::Posix("bash".into()));
    never_fails_in_silence(&Shell::OldBash);
}

/// Codex and Cursor use the person's own shell.
#[test]
#[ignore = "needs real tools"]
fn under_zsh() {
    let zsh = Shell::Posix(toolbox("wiring-zsh").join("bin/zsh"));
    let project = clone();
    install_at(&project, "node_modules/.bin/editgate");
    let start = project.event("SessionStart", json!({})).to_string();
    for (_, file, delivery) in ways().filter(|way| ["claude", "codex", "cursor"].contains(&way.0)) {
        for line in lines(&project, &zsh, file) {
            assert_has(&reply(&zsh.run(&project, &line, &start, delivery), &line), "Branch: main");
        }
    }
}

#[test]
#[ignore = "needs real tools"]
fn heavy_under_powershell() {
    never_fails_in_silence(&Shell::powershell());
    passes_on_the_call_to_wake(&Shell::powershell());
}

#[test]
#[ignore = "needs real tools"]
fn heavy_under_powershell_only_the_projects_wiring_takes_the_projects_install() {
    let (shell, mut project) = (Shell::powershell(), clone());
    super::succeeds(&project, "init --agent claude --scope user");
    project.write("node_modules/editgate/package.json", "{}");
    project.script("node_modules/.bin/editgate", "exit 9");
    install_at(&project, "node_modules/editgate-any/bin/editgate");
    project.write("src/deep/b.txt", "");
    project.cwd = project.path("src/deep");
    let start = project.event("SessionStart", json!({})).to_string();
    let said = |file| {
        let [line, _] = lines(&project, &shell, file);
        reply(&shell.run(&project, &line, &start, Delivery::Stdin), &line)
    };
    assert_has(&said(AGENTS[1].1), "Branch: main");
    assert_has(&said("../home/.claude/settings.json"), "Install the project's");
}

/// With this key, the client starts its hooks as it does on a Windows that has no Git Bash.
#[test]
#[ignore = "needs real tools"]
fn heavy_claude_code_does_the_main_job_through_powershell() {
    let (project, set) = (set_up(&[]), toolbox("wiring-powershell"));
    super::change_json(&project, SETTINGS, |settings| {
        settings["env"] = json!({
            "DOTNET_ROOT": set.join("lib/dotnet"), "POWERSHELL_TELEMETRY_OPTOUT": "1",
        });
        let hooks = settings["hooks"].as_object_mut().unwrap();
        hooks.retain(|event, _| ["SessionStart", "PostToolUse", "Stop"].contains(&&**event));
        for group in hooks.values_mut().flat_map(|groups| groups.as_array_mut().unwrap()) {
            group["hooks"][0]["shell"] = "powershell".into();
        }
    });
    // Only the finder for PowerShell can lead to editgate.
    std::fs::remove_file(project.path(".editgate/find.sh")).unwrap();
    project.commit();
    install_at(&project, "node_modules/.bin/editgate");
    let project = super::without_editgate_on_path(project).with_path(&set.join("bin"));
    does_the_main_job(&project, "claude");
}

/// Windows PowerShell 5.1 cannot be had here, so its code page is put into the script.
#[test]
#[ignore = "needs real tools"]
fn heavy_an_event_that_windows_powershell_has_garbled_is_read_rightly() {
    let (shell, project) = (Shell::powershell(), clone());
    install_at(&project, ".venv/bin/editgate");
    let finder = project.read(".editgate/find.ps1");
    let page = "[Text.Encoding]::GetEncoding(1252)";
    project.write(".editgate/find.ps1", finder.replace("[Text.Encoding]::Default", page));
    let [_, line] = lines(&project, &shell, AGENTS[4].1);
    for (name, is_garbled) in [("é.txt", true), ("ü.txt", false), ("字.txt", false)] {
        let event = project.event("PostToolUse", project.write_as_agent(name, "a  \n")).to_string();
        let garbled = encoding_rs::WINDOWS_1252.decode(event.as_bytes()).0;
        let ran = shell.run(
            &project,
            &line,
            if is_garbled { &garbled } else { &event },
            Delivery::Joined,
        );
        assert_eq!(project.read(name), "a\n", "{ran:?}");
    }
}

#[test]
#[cfg(unix)]
fn the_search_goes_up_a_path_with_backslashes() {
    let project = clone();
    // On Windows these names are a checkout and a work tree inside it.
    project.script(r"C:\main/.venv/bin/editgate", "echo {}");
    project.write(r"C:\main\tree/.editgate/find.sh", project.read(".editgate/find.sh"));
    let (shell, project) =
        (Shell::Posix("sh".into()), project.with_env("CLAUDE_PROJECT_DIR", r"C:\main\tree"));
    let [_, line] = lines(&project, &shell, SETTINGS);
    assert_eq!(shell.run(&project, &line, "", Delivery::Stdin).stdout, "{}\n");
}

#[test]
fn the_plugin_has_the_finders_of_the_user_wide_wiring() {
    let project = Sandbox::new();
    super::succeeds(&project, "init --scope user");
    let plugin = |name: &str| {
        std::fs::read_to_string(repository("packaging/claude-plugin/hooks").join(name)).unwrap()
    };
    let body = |text: &str| text.replace('\r', "").split_once("\n\n").unwrap().1.to_owned();
    for kind in ["sh", "ps1"] {
        let finder = project.read(&format!("../home/.editgate/find.{kind}"));
        assert_eq!(body(&plugin(&format!("start.{kind}"))), body(&finder));
    }
    let lines = (project.read("../home/.claude/settings.json").replace(" --agent claude", ""))
        .replace("~/.editgate/find.sh", "$CLAUDE_PLUGIN_ROOT/hooks/start.sh")
        .replace("~/.editgate/find.ps1", "$env:CLAUDE_PLUGIN_ROOT/hooks/start.ps1");
    let hooks = |text: &str| serde_json::from_str::<Value>(text).unwrap()["hooks"].take();
    assert_eq!(hooks(&plugin("hooks.json")), hooks(&lines));
}
