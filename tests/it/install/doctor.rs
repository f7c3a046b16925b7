//! Each finding of `editgate doctor`, with its remedy.

use serde_json::{Value, json};

use super::push_hook::with_remote;
use super::{AGENTS, CONFIG, SETTINGS, change_json, succeeds, without_editgate_on_path};
use crate::support::{Sandbox, assert_has, assert_lacks, link, toolbox};

const LOCAL: &str = ".claude/settings.local.json";

fn healthy() -> Sandbox {
    let project = with_remote();
    project.write("a.txt", "good  \n");
    succeeds(&project, "init --pre-push");
    project
}

fn with_python(tools: &str) -> Sandbox {
    let project = healthy().with_python().with_config(&format!("{CONFIG}[lang.python]\n{tools}\n"));
    project.write("a.py", "print('a')\n");
    project
}

fn handler(command: &str) -> Value {
    json!({ "type": "command", "command": command })
}

/// Asserts that doctor has this problem, with this remedy on the line after it.
#[track_caller]
fn finds(project: &Sandbox, what: &str, remedy: &str) -> String {
    let ran = project.run(&["doctor"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    let problems = ran.stdout.split("\nproblem  ").flat_map(|part| part.split("\nok  ").next());
    let found =
        problems.flat_map(|part| part.split("\nnote  ").next()).find(|it| it.contains(what));
    let found = found.unwrap_or_else(|| panic!("expected {what:?} in:\n{}", ran.stdout));
    assert_has(found.split_once(what).unwrap().1.split_once('\n').unwrap().1, remedy);
    ran.stdout
}

/// The same, and that it is the only problem.
#[track_caller]
fn finds_only(project: &Sandbox, what: &str, remedy: &str) {
    assert_has(&finds(project, what, remedy), "\n1 problem to mend");
}

#[test]
fn a_good_set_up_is_proven_for_every_client_and_nothing_is_touched() {
    let project = healthy().with_config(&CONFIG.replace("! grep", "touch ran; ! grep"));
    for (agent, _) in AGENTS {
        succeeds(&project, &format!("init --agent {agent}"));
    }
    project.commit();
    let said = succeeds(&project, "doctor");
    assert_eq!(
        said.matches("formats a sample edit, and blocks on a failing gate").count(),
        AGENTS.len()
    );
    assert_has(&said, "text: trim, tried on a.txt");
    assert_has(&said, "Git runs editgate before a push");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_hand_written_minimum_is_proven_too() {
    let project = healthy();
    let hooks = [handler("editgate hook")];
    let edit = json!([{ "matcher": "Edit|Write", "hooks": hooks }]);
    let wiring = json!({ "hooks": { "PostToolUse": edit, "Stop": [{ "hooks": hooks }] } });
    project.write(SETTINGS, wiring.to_string());
    assert_has(&succeeds(&project, "doctor"), "does not run editgate on SessionStart");
}

#[test]
fn no_wiring() {
    finds_only(&Sandbox::new().with_config(CONFIG), "No client is wired", "editgate init");
}

#[test]
fn invalid_settings() {
    let project = healthy();
    project.write(LOCAL, "{\n  \"a\": 1\n  \"b\": 2\n}\n");
    finds_only(&project, ".claude/settings.local.json:2: invalid JSON", "Correct it");
    project.write(LOCAL, "{}");
    project.write(SETTINGS, project.read(SETTINGS) + ",");
    finds_only(&project, ".claude/settings.json:", "Correct it");
}

#[test]
fn an_invalid_configuration() {
    let project = healthy().with_config(&CONFIG.replace("stdin", "stdn = 1\nstdin"));
    finds_only(&project, "did you mean \"stdin\"", "7 | stdn = 1");
}

#[test]
fn a_misspelt_event() {
    for (right, wrong) in [("PostToolUse", "PostTooluse"), ("Stop", "Stpo"), ("Stop", "stop")] {
        let project = healthy();
        let [right, wrong] = [right, wrong].map(|event| format!("{event:?}"));
        project.write(SETTINGS, project.read(SETTINGS).replace(&right, &wrong));
        finds(&project, &format!("there is no event {wrong}"), &format!("Write {right}"));
    }
}

#[test]
fn other_real_events_and_harmless_hooks_are_no_problem() {
    let project = healthy();
    let events =
        ["PostToolUse", "SessionEnd", "SubagentStart", "Setup", "StopFailure", "PreCompact"];
    let hooks = events.map(|event| (event, json!([{ "hooks": [handler("echo edited >>log")] }])));
    project.write(LOCAL, json!({ "hooks": Value::from_iter(hooks) }).to_string());
    succeeds(&project, "doctor");
}

#[test]
fn a_matcher_in_the_wrong_case() {
    let project = healthy();
    change_json(&project, SETTINGS, |it| {
        it["hooks"]["PostToolUse"][0]["matcher"] = "Edit|write".into()
    });
    finds(&project, "is in the wrong case", "Write \"Write\" for \"write\"");
}

#[test]
fn a_matcher_that_leaves_out_an_edit_tool() {
    let project = healthy();
    change_json(&project, SETTINGS, |it| it["hooks"]["PostToolUse"][0]["matcher"] = "Edit".into());
    finds_only(&project, "does not run editgate after Write", "editgate init");
}

#[test]
fn hooks_switched_off() {
    let project = healthy();
    project.write("../home/.claude/settings.json", "{\n\"disableAllHooks\": true}");
    finds_only(&project, "settings.json:2: \"disableAllHooks\": true", "Remove that key");
    project.write(LOCAL, "{\"disableAllHooks\": false}");
    succeeds(&project, "doctor");

    project.write(".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#);
    succeeds(&project, "init --agent gemini");
    finds_only(&project, "\"enabled\": false turns editgate's hooks off", "Remove that key");
}

#[test]
fn editgate_not_on_the_clients_path() {
    let project = without_editgate_on_path(healthy());
    finds_only(&project, "Claude Code cannot find editgate", "put it on PATH");
    assert_has(&succeeds(&project, "init"), "The hooks will not find editgate");

    let path = project.shell("printf %s \"$PATH\"").stdout;
    let project = healthy();
    project.write(LOCAL, json!({ "env": { "PATH": path } }).to_string());
    finds_only(&project, "Claude Code cannot find editgate", "put it on PATH");
}

#[test]
fn a_wired_command_that_does_not_do_the_job() {
    let project = healthy();
    project.script(".venv/bin/editgate", "echo too old >&2; exit 3");
    finds_only(&project, "did not format a sample edit", "upgrade the editgate");
    project.script(".venv/bin/editgate", "exec editgate \"$@\" >/dev/null");
    finds_only(&project, "let a failing sample gate pass", "upgrade the editgate");
}

#[test]
fn a_hook_wired_twice() {
    let project = healthy();
    let stop = json!([{ "hooks": [handler("editgate hook")] }]);
    project.write(LOCAL, json!({ "hooks": { "Stop": stop } }).to_string());
    finds_only(&project, "wired twice on Stop", "Remove one of the two");
    succeeds(&project, "init --scope local");
    assert_has(&succeeds(&project, "doctor"), "settings.local.json stands aside");
}

#[test]
fn a_client_timeout_below_ours() {
    let project = healthy();
    change_json(&project, SETTINGS, |it| it["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 60.into());
    finds_only(&project, "the client's timeout on Stop is 1m", "editgate init --agent claude");
    succeeds(&project, "init --agent claude");
    succeeds(&project, "doctor");
    let project = project.with_config(&format!("{CONFIG}[stop]\ntimeout = \"40m\"\n"));
    finds_only(&project, "editgate may need 40m", "editgate init --agent claude");
}

#[test]
#[ignore = "needs real tools"]
fn another_hook_that_formats_the_same_files() {
    let project = with_python("fix = [\"ruff-format\"]");
    project.script(".claude/hooks/after.sh", "black \"$(jq -r .tool_input.file_path)\"");
    let with_hook = |command: &str| {
        let group = json!([{ "matcher": "Write|Edit", "hooks": [handler(command)] }]);
        project.write(LOCAL, json!({ "hooks": { "PostToolUse": group } }).to_string());
    };
    with_hook("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/after.sh");
    finds_only(&project, "runs black on the same files", "Remove that hook");
    with_hook("gofmt -w .; ruff check .");
    succeeds(&project, "doctor");
}

#[test]
#[ignore = "needs real tools"]
fn a_missing_or_broken_tool() {
    let project = healthy().with_config(&CONFIG.replace("git stripspace", "house-trim"));
    finds_only(&project, "`house-trim` is not installed", "Install it");
    let project = with_python("fix = [\"ruff-format\"]");
    project.write("ruff.toml", "line-length = \"long\"\n");
    finds_only(&project, "ruff-format", "editgate explain");
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_need_only_be_installed_where_its_files_are() {
    let project = healthy().with_config(&format!("{CONFIG}\n[lang.python]\nfix = ['ruff-format']"));
    finds_only(&project, "`ruff` is not installed", "pip install ruff");
    project.write("api/a.py", "x = 1\n");
    link(&toolbox("python").join(".venv"), &project.path("api/.venv"));
    succeeds(&project, "doctor");
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_that_is_not_the_pinned_version() {
    let project = with_python("fix = [\"ruff-format\"]");
    project.write("pyproject.toml", "[dependency-groups]\ndev = [\"ruff==0.1.0\"]\n");
    finds_only(&project, "pyproject.toml pins 0.1.0", "nstall ruff 0.1.0");
}

#[test]
#[ignore = "needs real tools"]
fn two_tools_that_undo_each_other() {
    let project = with_python("fix = [\"black\", \"ruff-format\"]");
    succeeds(&project, "doctor");
    project.write("ruff.toml", "[format]\nquote-style = \"single\"\n");
    finds_only(&project, "black and ruff-format undo each other on a.py", "Keep one of the two");
}

#[test]
fn no_gate_or_one_that_cannot_start() {
    let project = healthy();
    for (config, what, remedy) in [
        ("", "There is no gate at Stop", "init --gate"),
        ("[gate.a]\nrun = \"true\"\non = [\"push\"]", "There is no gate at Stop", "init --gate"),
        ("[gate.a]\nrun = \"no-such-runner -q\"", "`no-such-runner` is not installed", "`run`"),
        ("[gate.a]\nrun = \"cd .\"\ndir = \"gone\"", "gone, which is not a folder", "`dir`"),
    ] {
        project.write("formatters.toml", config);
        finds_only(&project, what, remedy);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no executable mode")]
fn a_pre_push_hook_that_git_does_not_run() {
    let project = healthy();
    project.shell("chmod -x .git/hooks/pre-push");
    finds_only(&project, "is not executable", "chmod +x .git/hooks/pre-push");
    succeeds(&project, "init --pre-push");
    succeeds(&project, "doctor");

    project.git(&["config", "core.hooksPath", ".githooks"]);
    finds_only(&project, "core.hooksPath makes git look for .githooks/pre-push", "init --pre-push");
    succeeds(&project, "init --pre-push");
    succeeds(&project, "doctor");
}

#[test]
fn husky_not_set_up_in_a_fresh_clone() {
    let project = with_remote();
    project.write(".husky/pre-push", "editgate pre-push \"$@\"\n");
    succeeds(&project, "init");
    finds_only(&project, "husky is not set up", "npx husky");
}

#[test]
fn root_settings_that_are_not_loaded_from_a_subfolder() {
    let mut project = healthy();
    project.write("src/b.txt", "");
    project.cwd = project.path("src");
    finds_only(&project, "Claude Code does not load the root's", "--scope local");
    succeeds(&project, "init --agent claude --scope local");
    succeeds(&project, "doctor");
}

#[test]
fn a_user_wide_install_in_a_repository_that_is_not_trusted() {
    let project = Sandbox::new().with_config(&CONFIG.replace("git stripspace", "touch ran"));
    project.write("a.txt", "good\n");
    succeeds(&project, "init --scope user");
    finds_only(&project, "this repository is not trusted", "editgate trust");
    assert!(!project.path("ran").exists());
    project.write("formatters.toml", CONFIG);
    succeeds(&project, "trust");
    succeeds(&project, "doctor");
}

#[test]
fn codex_hooks_that_await_approval() {
    let project = healthy();
    succeeds(&project, "init --agent codex");
    project.write("../home/.codex/config.toml", "");
    finds_only(&project, "Codex has hooks that are not approved", "/hooks");
}

#[test]
fn a_plugin_without_trust_or_without_editgate() {
    let project = Sandbox::new().with_config(CONFIG);
    let settings = json!({ "enabledPlugins": { "editgate@editgate": true } });
    project.write("../home/.claude/settings.json", settings.to_string());
    finds_only(&project, "this repository is not trusted", "editgate trust");
    succeeds(&project, "trust");
    assert_has(&succeeds(&project, "doctor"), "runs editgate as a plugin");
    finds_only(&without_editgate_on_path(project), "cannot find editgate", "put it on PATH");
}

#[test]
fn user_wide_wiring_that_skips_the_trust_check() {
    let project = Sandbox::new().with_config(CONFIG);
    succeeds(&project, "init --scope user");
    let file = "../home/.claude/settings.json";
    project.write(file, project.read(file).replace(" --scope user", ""));
    finds_only(&project, "in untrusted repositories too", "--scope user");
}

#[test]
fn editgate_alone_switched_off_in_gemini_or_all_hooks_in_copilots_own_settings() {
    let project = healthy();
    project.write(".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["other"]}}"#);
    succeeds(&project, "init --agent gemini --agent copilot");
    succeeds(&project, "doctor");
    let user = "../home/.gemini/settings.json";
    project.write(user, r#"{"hooksConfig": {"disabled": ["editgate"]}}"#);
    finds_only(&project, "\"disabled\": [\"editgate\"] turns", "out of that list");
    project.write(user, "{}");
    project.write(".github/copilot/settings.json", r#"{"disableAllHooks": true}"#);
    finds_only(&project, ".github/copilot/settings.json:1: \"disableAllHooks\"", "Remove that key");
    // Copilot obeys that key in Claude Code's settings too, even for hooks of its own.
    project.write(".github/copilot/settings.json", "{}");
    project.write(SETTINGS, r#"{"disableAllHooks": true}"#);
    finds_only(&project, ".claude/settings.json:1: \"disableAllHooks\"", "Remove that key");
}

#[test]
fn hooks_switched_off_in_codex_or_vs_code() {
    let project = healthy();
    succeeds(&project, "init --agent codex --agent vscode");
    for (file, text, what) in [
        (".codex/config.toml", "[features]\nhooks = false", "config.toml:2: \"hooks\": false"),
        (".codex/config.toml", "features.codex_hooks = false", "config.toml:1: \"codex_hooks\""),
        (
            ".vscode/settings.json",
            "{ // Off.\n\"chat.useHooks\": false, }",
            "settings.json:2: \"chat.useHooks\"",
        ),
        (
            ".vscode/settings.json",
            r#"{"chat.hookFilesLocations": {".github/hooks": false}}"#,
            "\".github/hooks\": false",
        ),
    ] {
        project.write(file, text);
        finds_only(&project, what, "Remove that key");
        std::fs::remove_file(project.path(file)).unwrap();
    }
    let moved = project.outside.join("moved");
    let project = project.with_env("CODEX_HOME", moved);
    project.write("../moved/config.toml", "[features]\nhooks = false");
    finds(&project, "turns editgate's hooks off", "Remove that key");
    project.write(".codex/config.toml", "[features]\nhooks = true");
    assert_lacks(&project.run(&["doctor"]).stdout, "hooks off");
}

#[test]
fn a_hook_that_is_not_waited_for_or_never_runs() {
    for (agent, place, key, value) in [
        (0, "/hooks/Stop/0/hooks/0", "async", json!(true)),
        (0, "/hooks/PreToolUse/0/hooks/0", "asyncRewake", json!(true)),
        (0, "/hooks/Stop/0/hooks/0", "if", json!("Edit(*.py)")),
        (1, "/hooks/Stop/0/hooks/0", "async", json!(true)),
        (4, "/hooks/stop/0", "loop_limit", json!(0)),
    ] {
        let (project, (agent, file)) = (Sandbox::new().with_config(CONFIG), AGENTS[agent]);
        let init = format!("init --agent {agent}");
        succeeds(&project, &init);
        change_json(&project, file, |it| it.pointer_mut(place).unwrap()[key] = value);
        finds_only(&project, &format!("{key:?} in editgate's hook on"), &init);
        succeeds(&project, &init);
        succeeds(&project, "doctor");
    }
}

#[test]
fn the_form_with_args_is_proven_where_it_works_and_init_replaces_it() {
    let project = Sandbox::new().with_config(CONFIG);
    let hooks = [json!({ "type": "command", "command": "editgate", "args": ["hook"] })];
    let edit = json!([{ "matcher": "Edit|Write", "hooks": hooks }]);
    let wiring = json!({ "hooks": { "PostToolUse": edit, "Stop": [{ "hooks": hooks }] } });
    project.write(SETTINGS, wiring.to_string());
    assert_has(&succeeds(&project, "doctor"), "formats a sample edit");
    project.write(AGENTS[1].1, wiring.to_string());
    finds(&project, "\"args\" in editgate's hook on Stop is ignored", "init --agent codex");
    std::fs::remove_file(project.path(AGENTS[1].1)).unwrap();
    let hooks =
        [json!({ "type": "command", "exec": "editgate", "args": ["hook"], "timeoutSec": 900 })];
    let copilots = json!({ "version": 1, "hooks": { "postToolUse": hooks, "agentStop": hooks } });
    project.write(AGENTS[3].1, copilots.to_string());
    assert_has(&project.run(&["doctor"]).stdout, "Copilot CLI's wired command formats");
    project.write(AGENTS[1].1, wiring.to_string());
    succeeds(&project, "init");
    [0, 1, 3].iter().for_each(|at| assert_lacks(&project.read(AGENTS[*at].1), "args"));
    succeeds(&project, "doctor");
}

#[test]
fn a_repository_that_git_refuses_and_one_that_jj_pushes() {
    let project = healthy();
    project.write(".jj/repo/store/type", "git");
    assert_has(&succeeds(&project, "doctor"), "`jj git push` runs no hook");
    let project = project.with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    let said = finds(&project, "another user owns it", "safe.directory");
    let remedy = said.split('`').find(|part| part.starts_with("git config")).unwrap();
    project.shell(remedy);
    assert_lacks(&project.run(&["doctor"]).stdout, "another user");
}

#[test]
fn a_finder_that_is_missing_or_ignored() {
    let project = healthy();
    project.write(".gitignore", ".editgate\n");
    assert_has(&succeeds(&project, "doctor"), "Git ignores .editgate/find.ps1, .editgate/find.sh");
    project.shell("rm .editgate/find.sh");
    finds_only(&project, "need .editgate/find.sh, which is missing", "editgate init");
}

#[test]
fn a_tool_that_times_out_is_named_with_its_file() {
    let project =
        healthy().with_config(&CONFIG.replace("\"git stripspace\"", "\"sleep 60\"\ntimeout = 1"));
    finds_only(&project, "On a.txt, trim timed out", "timeout");
}

#[test]
fn a_common_kind_of_file_without_a_tool_is_named_by_init_too() {
    let project = healthy();
    for name in ["a.vue", "b.vue", "c.vue", "b.txt", "c.txt", "rare.rb"] {
        project.write(name, "good\n");
    }
    for command in ["doctor", "init"] {
        assert_has(&succeeds(&project, command), "these kinds of file: .vue (3 files). ");
    }
}

#[test]
#[cfg_attr(windows, ignore = "its stand-in for git is a shell script")]
fn a_git_that_is_too_old() {
    let project = healthy();
    let git = which::which("git").unwrap();
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    let claims = |version: &str| {
        let answer = format!("case $* in *--version) echo git version {version}; exit; esac");
        project.script("../bin/git", &format!("{answer}\nexec '{}' \"$@\"", git.display()));
    };
    claims("2.9.5");
    finds_only(&project, "Git 2.9.5 is too old", "2.25 or later");
    claims("2.25.0.windows.1");
    succeeds(&project, "doctor");
}

#[test]
fn a_gate_whose_build_folder_is_not_configured() {
    let project = healthy().with_config("[gate.tests]\nrun = \"cmake --build build\"\n");
    project.write("CMakeLists.txt", "project(calc)\n");
    project.script("../bin/cmake", "exit 1");
    let bin = project.outside.join("bin");
    finds_only(
        &project.with_path(&bin),
        "The build folder build is not configured",
        "`cmake -S . -B build`",
    );
}
