//! What `init` and `uninstall` do to the clients' settings files.

use serde_json::{Value, json};

use super::{AGENTS, CONFIG, SETTINGS, change_json, json_in, refuses, succeeds};
use crate::support::{Sandbox, assert_has, assert_lacks, link};

const FINDER: &str = ".editgate/find.sh";

/// Unsorted keys, and spellings that writing the parsed value again would change.
const THEIRS: &str = r#"{
    "model": "caf\u00e9",
    "permissions": { "allow": ["Bash(make:*)"], "deny": ["WebFetch"] },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say done" }] }
        ]
    },
    "cleanupPeriodDays": 1e2,
    "env": {}
}
"#;

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

#[test]
#[ignore = "needs real tools"]
fn init_wires_edits_and_stop_and_says_what_will_happen() {
    let project = Sandbox::new().with_python();
    project.write("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n");
    project.write("a.py", "");
    let said = project.run(&["init", "--gate", "pytest -q"]).stdout;
    assert!(said.starts_with("Created formatters.toml\nCreated .claude/settings.json\n"), "{said}");
    assert_has(&said, "After each edit:\n  python: ruff-check, ruff-format\n");
    assert!(said.ends_with("are checked.\n  python: mypy\n  `pytest -q` must pass.\n"), "{said}");
    assert_lacks(&said, "Warning");

    let hooks = &json_in(&project, SETTINGS)["hooks"];
    assert_eq!(
        hooks["PostToolUse"][0]["matcher"],
        "Edit|Write|NotebookEdit|Bash|PowerShell|Monitor"
    );
    assert_eq!(
        keys(&hooks["Stop"][0]["hooks"][0]),
        ["type", "statusMessage", "command", "timeout"]
    );
    assert_lacks(&project.read(SETTINGS), project.outside.to_str().unwrap());
}

#[test]
fn every_other_key_keeps_its_place_and_uninstall_restores_the_bytes() {
    let as_saved = [
        THEIRS.to_owned(),
        THEIRS.replace('\n', "\r\n"),
        format!("\u{feff}{THEIRS}"),
        THEIRS.trim_end().replace("    ", "\t"),
        THEIRS.replace('\n', ""),
    ];
    for before in as_saved {
        let project = Sandbox::new();
        project.write(SETTINGS, &before);
        assert_has(&succeeds(&project, "init --gate true"), "Updated .claude/settings.json");
        let (text, settings) = (project.read(SETTINGS), json_in(&project, SETTINGS));
        assert_eq!(
            keys(&settings),
            ["model", "permissions", "hooks", "cleanupPeriodDays", "env", "addedByEditgate"]
        );
        assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["command"], "say done");
        assert_has(&settings["hooks"]["Stop"][1].to_string(), "editgate hook");
        assert_eq!(text.contains('\r'), before.contains('\r'));
        assert!(!before.contains('\r') || !text.replace("\r\n", "").contains('\n'));
        assert_eq!(text.starts_with('\u{feff}'), before.starts_with('\u{feff}'));

        succeeds(&project, "uninstall");
        assert_eq!(project.read(SETTINGS), before);
    }
}

#[test]
fn for_every_client_the_second_init_changes_nothing_and_uninstall_leaves_nothing() {
    let project = Sandbox::new().with_config(CONFIG);
    project.commit();
    for (agent, file) in AGENTS {
        let init = format!("init --agent {agent}");
        assert_has(&succeeds(&project, &init), &format!("Created {file}"));
        let first = project.read(file);
        assert_has(&succeeds(&project, &init), &format!("Unchanged: {file}"));
        assert_eq!(project.read(file), first);
    }
    assert_eq!(succeeds(&project, "uninstall --agent codex"), "Removed .codex/hooks.json\n");
    assert_eq!(succeeds(&project, "uninstall").lines().count(), 9);
    assert_eq!(project.shell("ls -A").stdout, ".git\nformatters.toml\n");
    assert_eq!(project.read("formatters.toml"), CONFIG);
    assert_has(&succeeds(&project, "uninstall"), "no editgate wiring");
}

#[test]
fn each_scope_has_its_own_file() {
    let project = Sandbox::new().with_config(CONFIG);
    let [local, user] = [".claude/settings.local.json", "../home/.claude/settings.json"];
    assert_has(&succeeds(&project, "init --scope local"), &format!("Add {local} to .gitignore"));
    assert_has(&succeeds(&project, "init --scope user"), "editgate trust");
    assert!(project.path(local).exists() && !project.path(SETTINGS).exists());

    assert_has(&succeeds(&project, "uninstall"), "The user-wide wiring stays");
    assert!(!project.path(local).exists() && project.path(user).exists());
    succeeds(&project, "uninstall --scope user");
    assert!(!project.path(user).exists());
    assert_has(&refuses(&project, "init --scope local --agent codex"), "no local settings");

    let moved = project.outside.join("moved");
    let project = project.with_env("CLAUDE_CONFIG_DIR", &moved);
    succeeds(&project, "init --scope user");
    assert!(moved.join("settings.json").exists() && !project.path(user).exists());
}

#[test]
fn the_home_folder_is_not_taken_for_a_project() {
    let mut project = Sandbox::without_git();
    project.cwd = project.home.clone();
    assert_has(&refuses(&project, "init"), "use --scope user");
    succeeds(&project, "init --scope user");
    assert_eq!(project.shell("ls -A").stdout, ".claude\n.editgate\n.gitconfig\n");
    assert_has(&succeeds(&project, "uninstall"), "The user-wide wiring stays");
    assert!(project.home.join(".editgate/find.sh").exists());
}

#[test]
fn init_from_a_subfolder_wires_the_root() {
    let mut project = Sandbox::new();
    project.write("src/a.txt", "");
    project.cwd = project.path("src");
    succeeds(&project, "init --gate true");
    assert!(project.path(SETTINGS).exists() && project.path("formatters.toml").exists());
}

#[test]
fn init_finds_the_clients_in_use_and_says_what_is_left_to_approve() {
    let project = Sandbox::new().with_config(CONFIG);
    project.write(".codex/config.toml", "");
    project.write("GEMINI.md", "");
    let said = succeeds(&project, "init");
    assert_eq!(
        AGENTS.map(|(_, file)| project.path(file).exists()),
        [true, true, true, false, false, false]
    );
    assert_has(&said, "Codex: trust the project, then approve each hook with /hooks");
}

#[test]
fn an_invalid_file_is_named_by_line_and_nothing_is_written() {
    let cases: [(&[u8], &str); 6] = [
        (b"{\n  \"model\": \"opus\",\n}\n", "settings.json:2: invalid JSON: Trailing comma"),
        (b"{\n  // mine\n}\n", "settings.json:2: invalid JSON"),
        (b"[]", "settings.json:1: it must hold a JSON object"),
        (b"{\n\"hooks\": {\n\"Stop\": {}}}", "settings.json:3: \"Stop\" must be a list"),
        (b"{\n\"permissions\": {\n\"deny\": 1}}", "settings.json:3: \"deny\" must be a list"),
        (b"\xff\xfe{\0}\0", "settings.json cannot be read: it is not UTF-8"),
    ];
    for (bytes, message) in cases {
        let project = Sandbox::new();
        project.write(SETTINGS, bytes);
        assert_has(&refuses(&project, "init --agent claude --agent codex --pre-push"), message);
        assert_eq!(std::fs::read(project.path(SETTINGS)).unwrap(), bytes);
        assert_eq!(project.shell("ls -A").stdout, ".claude\n.git\n");
        assert!(!project.path(".git/hooks/pre-push").exists());
    }
}

#[test]
fn one_invalid_file_does_not_keep_editgate_in_the_others() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init --agent codex");
    project.write(SETTINGS, "{");
    assert_has(&refuses(&project, "uninstall"), "settings.json:1: invalid JSON");
    assert!(!project.path(".codex/hooks.json").exists());
    assert_eq!(project.read(SETTINGS), "{");
}

#[test]
fn geminis_comments_are_kept() {
    let project = Sandbox::new().with_config(CONFIG);
    let before = "{\n  // Why.\n  \"ui\": { \"theme\": \"Ayu\" } /* dark */\n}\n";
    project.write(".gemini/settings.json", before);
    succeeds(&project, "init --agent gemini");
    assert_has(
        &project.read(".gemini/settings.json"),
        "// Why.\n  \"ui\": { \"theme\": \"Ayu\" },",
    );
    succeeds(&project, "uninstall");
    assert_eq!(project.read(".gemini/settings.json"), before);
}

#[test]
fn settings_behind_a_link_stay_there() {
    let project = Sandbox::new().with_config(CONFIG);
    project.write("../dotfiles/claude.json", "{}\n");
    project.write(".claude/other", "");
    link(&project.path("../dotfiles/claude.json"), &project.path(SETTINGS));
    succeeds(&project, "init");
    assert_has(&project.read("../dotfiles/claude.json"), "editgate hook");
    succeeds(&project, "uninstall");
    assert!(project.path(SETTINGS).is_symlink());
    assert_eq!(project.read(SETTINGS), "{}\n");
}

#[test]
fn the_clients_timeouts_stay_above_the_deadline_and_that_above_the_configuration() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init --agent claude --agent gemini");
    project.write("api/formatters.toml", "[stop]\ntimeout = \"40m\"\n[edit]\ntimeout = 90\n");
    succeeds(&project, "init");
    for (file, event, deadline, timeout) in [
        (SETTINGS, "PostToolUse", 95, 100),
        (SETTINGS, "Stop", 2415, 2420),
        (".gemini/settings.json", "AfterAgent", 2415, 2_420_000),
    ] {
        let handler = &json_in(&project, file)["hooks"][event][0]["hooks"][0];
        assert_has(handler["command"].as_str().unwrap(), &format!("--deadline {deadline};"));
        assert_eq!(handler["timeout"], timeout);
    }
}

#[test]
fn a_hand_written_hook_is_replaced_unless_it_does_more() {
    let project = Sandbox::new().with_config(CONFIG);
    let [bare, more, other] = ["editgate hook", "./log.sh && editgate hook", "say done"]
        .map(|command| json!({ "type": "command", "command": command }));
    let hooks =
        json!({ "Stop": [{ "hooks": [bare, other] }], "SessionEnd": [{ "hooks": [more] }] });
    project.write(SETTINGS, json!({ "hooks": hooks }).to_string());
    succeeds(&project, "init");
    assert_eq!(json_in(&project, SETTINGS)["hooks"]["Stop"][0], json!({ "hooks": [other] }));
    succeeds(&project, "uninstall");
    let left = json!({ "Stop": [{ "hooks": [other] }], "SessionEnd": [{ "hooks": [more] }] });
    assert_eq!(json_in(&project, SETTINGS), json!({ "hooks": left }));
}

#[test]
fn deny_rules_follow_the_configuration_and_the_persons_own_stay() {
    let project = Sandbox::new().with_config("[guard]\nsecret-files = [\"vault/\"]\n");
    project.write(SETTINGS, r#"{"permissions": {"deny": ["Read(id_rsa)"]}}"#);
    let rules = || json_in(&project, SETTINGS)["permissions"]["deny"].clone();
    succeeds(&project, "init");
    for rule in ["Read(.env)", "Read(!*.example)", "Read(vault/)", "Read(id_rsa)"] {
        assert_eq!(
            rules().as_array().unwrap().iter().filter(|it| *it == rule).count(),
            1,
            "{rule}"
        );
    }
    change_json(&project, SETTINGS, |settings| {
        settings["permissions"]["deny"].as_array_mut().unwrap().push("WebFetch".into());
    });
    project.write("formatters.toml", "[guard]\nsecrets = false\n");
    succeeds(&project, "init");
    assert_eq!(rules(), json!(["Read(id_rsa)", "WebFetch"]));
}

#[test]
fn a_sandbox_is_kept_from_writing_the_script_that_hooks_run_outside_it() {
    let project = Sandbox::new().with_config(CONFIG);
    project.write(SETTINGS, r#"{"sandbox": {"enabled": true}}"#);
    succeeds(&project, "init");
    assert_eq!(json_in(&project, SETTINGS)["permissions"]["deny"], json!(["Edit(.editgate/**)"]));
    succeeds(&project, "uninstall");
    assert_eq!(json_in(&project, SETTINGS), json!({ "sandbox": { "enabled": true } }));
}

#[test]
fn unlimited_blocks_lift_claudes_cap_unless_the_person_set_it() {
    let project = Sandbox::new().with_config("[stop]\nmax-blocks = \"unlimited\"\n");
    let env = || json_in(&project, SETTINGS)["env"].clone();
    succeeds(&project, "init");
    assert_eq!(env(), json!({ "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "0" }));
    succeeds(&project, "uninstall");
    assert!(!project.path(SETTINGS).exists());

    project.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "30"}}"#);
    succeeds(&project, "init");
    succeeds(&project, "uninstall");
    assert_eq!(env(), json!({ "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "30" }));
}

#[test]
fn newer_wiring_is_not_downgraded() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init");
    project.write(FINDER, project.read(FINDER).replace("wiring v3", "wiring v4"));
    assert_has(&project.run(&["doctor"]).stdout, "This editgate is too old for .editgate/find.sh");
    assert_has(&refuses(&project, "init"), "wired by a newer editgate");
}

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let project = Sandbox::new();
    let said = succeeds(&project, "init --dry-run --pre-push --gate true");
    for part in
        ["Would create formatters.toml", "+run = \"true\"", "Would create .git/hooks/pre-push"]
    {
        assert_has(&said, part);
    }
    assert_eq!(project.shell("ls -A; ls .git/hooks/pre-push").stdout, ".git\n");

    succeeds(&project, "init");
    assert_has(&succeeds(&project, "uninstall --dry-run"), "Would remove .claude/settings.json");
    assert!(project.path(SETTINGS).exists());
}

#[test]
fn nothing_names_a_package() {
    let project = Sandbox::new().with_config(CONFIG);
    for (agent, _) in AGENTS {
        succeeds(&project, &format!("init --pre-push --agent {agent}"));
    }
    let search = "grep -rE '(install|add|npx|uvx)( -+[a-zA-Z]+)* editgate' . --exclude-dir=objects";
    assert_eq!(project.shell(search).code, 1);
}

#[test]
fn vs_code_is_wired_through_copilots_file() {
    let project = Sandbox::new().with_config(CONFIG);
    let said = succeeds(&project, "init --agent vscode --agent copilot");
    assert_eq!(said.matches("Created .github/hooks/editgate.json").count(), 1);
    succeeds(&project, "uninstall --agent vscode");
    assert!(!project.path(".github").exists() && !project.path(FINDER).exists());
}

#[test]
fn git_is_told_once_to_ignore_the_local_configuration() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init");
    project.commit();
    project.write(".git/info/exclude", "dist\r\nbuild");
    project.write("formatters.local.toml", "");
    assert_has(&project.run(&["doctor"]).stdout, "Git does not ignore formatters.local.toml");
    for _ in 0..2 {
        succeeds(&project, "init");
        assert_eq!(project.read(".git/info/exclude"), "dist\r\nbuild\r\nformatters.local.toml\r\n");
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_has(&succeeds(&project, "doctor"), "Nothing to mend");
}

#[test]
fn with_the_sandbox_on_no_deny_rule_keeps_the_tests_from_their_env_file() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init");
    let (local, sandbox) = (".claude/settings.local.json", json!({ "enabled": true }));
    project.write(local, json!({ "sandbox": sandbox }).to_string());
    assert_has(&succeeds(&project, "doctor"), "sandbox.filesystem.allowRead");
    change_json(&project, SETTINGS, |settings| settings["sandbox"] = sandbox);
    succeeds(&project, "init");
    assert_lacks(&project.read(SETTINGS), "Read(");
    assert_lacks(&succeeds(&project, "doctor"), "sandbox");
}

#[test]
fn uninstall_leaves_nothing_of_an_unfinished_turn_in_the_git_folder() {
    let project = Sandbox::new().with_config(super::CONFIG);
    succeeds(&project, "init");
    project.prompt();
    project.agent_writes("a.txt", "bad\n");
    assert!(project.stop().blocks());
    let ours = || project.shell("ls -R .git | grep editgate").stdout;
    assert_eq!(ours(), "editgate-owed\n");
    succeeds(&project, "uninstall");
    assert_eq!(ours(), "");
}
