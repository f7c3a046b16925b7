//! Before an edit: which changes need the person's consent.

use serde_json::{Value, json};

use super::{before_edit, before_write, cases, reason};
use crate::support::{Sandbox, assert_has, assert_lacks, link};

/// Each case has a folder of its own, and its last file is the one that is edited.
fn check_table(save: impl Fn(&str) -> String) {
    let (project, cases) = (Sandbox::new(), cases::read("edits.cases"));
    for (index, case) in cases.iter().enumerate() {
        for file in case.files.iter().filter(|file| !file.before.is_empty()) {
            project.write(&format!("{index}/{}", file.path), save(&file.before));
        }
    }
    project.commit();
    let mut wrong = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let file = case.files.last().unwrap();
        let answer = before_write(&project, &format!("{index}/{}", file.path), &save(&file.after));
        let is_right = match case.expected.first() {
            Some(part) => !answer.0.is_null() && reason(&answer, "ask").contains(part),
            None => answer.0.is_null(),
        };
        wrong.extend((!is_right).then(|| format!("{}: {}", case.title, answer.0)));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_change_is_judged_by_its_section() {
    check_table(str::to_owned);
}

#[test]
fn crlf_a_bom_and_no_final_newline_change_no_verdict() {
    check_table(cases::saved_on_windows);
}

fn with_ruff(config: &str) -> Sandbox {
    let project = Sandbox::new().with_config(config);
    project.write("ruff.toml", "[lint]\r\nselect = [\"E\", \"F\"]\r\nignore = []\r\n");
    project
}

#[test]
fn a_replacement_is_judged_by_the_text_it_would_leave() {
    let project = with_ruff("");
    let answer = before_edit(&project, "ruff.toml", "]\nignore = []", "]\nignore = [\"F401\"]");
    assert_has(
        &reason(&answer, "ask"),
        "This edit of ruff.toml weakens a check: `lint.ignore` gains `F401`.",
    );
    assert_has(&project.read("ruff.toml"), "ignore = []");
    before_edit(&project, "ruff.toml", "\"F\"", "\"F\", \"I\"").assert_silent();
    before_edit(&project, "ruff.toml", "not in the file", "ignore = [\"F\"]").assert_silent();
}

#[test]
fn the_setting_chooses_between_asking_denying_and_silence() {
    let edit = |config| before_edit(&with_ruff(config), "ruff.toml", "[]", "[\"F401\"]");
    assert_has(&reason(&edit("guard.weakening = \"deny\""), "deny"), "`F401`");
    edit("guard.weakening = \"off\"").assert_silent();
}

#[test]
fn a_link_to_a_configuration_is_that_configuration() {
    let project = with_ruff("");
    link(&project.path("ruff.toml"), &project.path("notes.txt"));
    assert_has(&reason(&before_edit(&project, "notes.txt", "[]", "[\"F\"]"), "ask"), "ruff.toml");
}

#[test]
fn a_patch_that_deletes_or_moves_a_configuration_is_refused() {
    let project = with_ruff("");
    let patch = |body: &str| {
        let input = json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch\n") });
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "session", "turn_id": "1",
            "cwd": project.root, "tool_name": "apply_patch", "tool_input": input,
        });
        project.hook_with(&["--agent", "codex"], event.to_string().as_bytes())
    };
    let moved =
        |to| format!("*** Update File: ruff.toml\n*** Move to: {to}\n@@\n-[lint]\n+[lint] # Ours");
    for body in ["*** Delete File: ruff.toml", &moved("ruff.bak")] {
        assert_has(&reason(&patch(body), "deny"), "the ruff settings are removed");
    }
    patch(&moved(".ruff.toml")).assert_silent();
}

#[test]
fn the_wiring_that_init_writes_is_guarded_and_the_rest_of_its_file_is_not() {
    const FILE: &str = ".claude/settings.json";
    let project = Sandbox::new();
    assert_eq!(project.run(&["init", "--yes"]).code, 0);
    let edited = |change: &dyn Fn(&mut Value)| {
        let mut settings: Value = serde_json::from_str(&project.read(FILE)).unwrap();
        change(&mut settings);
        before_write(&project, FILE, &settings.to_string())
    };
    let asks =
        |change: &dyn Fn(&mut Value), part| assert_has(&reason(&edited(change), "ask"), part);
    asks(&|all| all["hooks"]["Stop"] = json!([]), "editgate's hook in `hooks.Stop` is removed");
    asks(&|all| all["disableAllHooks"] = json!(true), "`disableAllHooks`");
    asks(&|all| all["hooks"]["Stop"][0]["hooks"][0]["timeout"] = json!(1), "timeout");
    asks(&|all| all["hooks"]["Stop"][0]["hooks"][0]["async"] = json!(true), "async");
    asks(&|all| all["hooks"]["PreToolUse"][0]["matcher"] = json!("Read"), "matcher");
    asks(&|all| all["hooks"]["Stop"][0]["hooks"][0]["command"] = json!(": editgate"), "command");
    assert_has(&reason(&before_write(&project, FILE, "{"), "ask"), "can no longer be read");
    let local =
        before_write(&project, ".claude/settings.local.json", r#"{"disableAllHooks":true}"#);
    assert_has(&reason(&local, "ask"), "`disableAllHooks`");

    edited(&|all| all["permissions"]["allow"] = json!(["Bash(ls)"])).assert_silent();
    edited(&|all| all["hooks"]["Stop"][0]["hooks"][0]["timeout"] = json!(2000)).assert_silent();
    let other = json!({ "hooks": [{ "type": "command", "command": "./chime", "timeout": 1 }] });
    edited(&|all| all["hooks"]["Stop"].as_array_mut().unwrap().push(other.clone())).assert_silent();
}

#[test]
fn every_clients_wiring_is_guarded_also_in_the_home_folder() {
    let project = Sandbox::new();
    for (agent, scope, file) in [
        ("codex", "project", ".codex/hooks.json"),
        ("gemini", "project", ".gemini/settings.json"),
        ("copilot", "project", ".github/hooks/editgate.json"),
        ("cursor", "project", ".cursor/hooks.json"),
        ("claude", "user", "../home/.claude/settings.json"),
    ] {
        assert_eq!(project.run(&["init", "--yes", "--agent", agent, "--scope", scope]).code, 0);
        before_write(&project, file, &project.read(file)).assert_silent();
        assert_has(&reason(&before_write(&project, file, "{}"), "ask"), "editgate's hook");
    }
}

#[test]
fn the_settings_for_a_file_may_go_once_the_file_has() {
    let project = Sandbox::new();
    let changes = [
        (
            "jest.config.js",
            "module.exports = { coverageThreshold: { global: { lines: 80 }, @ } };",
            "'**/old/a.ts': { lines: 90 }",
        ),
        ("tsconfig.json", r#"{ "include": ["src"@] }"#, r#", "old""#),
        ("package.json", r#"{ "scripts": { "lint": "eslint src@" } }"#, " old/a.ts"),
        (
            ".gitlab-ci.yml",
            "new: { script: eslint src }\n@",
            "old: { script: cd old && npm test }\n",
        ),
        ("Makefile", "lint:\n\teslint src\n@", "test-old:\n\tnode old/a.ts\n"),
    ];
    ["old/a.ts", "src/b.ts"].iter().for_each(|file| project.write(file, ""));
    changes.iter().for_each(|(file, text, part)| project.write(file, text.replace('@', part)));
    project.commit();
    let answers =
        || changes.map(|(file, text, _)| before_write(&project, file, &text.replace('@', "")));
    answers().iter().for_each(|answer| assert_has(&reason(answer, "ask"), "weakens a check"));
    std::fs::remove_dir_all(project.path("old")).unwrap();
    answers().iter().for_each(|answer| answer.assert_silent());
    project.commit();
    answers().iter().for_each(|answer| answer.assert_silent());
    let lower = before_write(&project, "jest.config.js", &changes[0].1.replace("80 }, @", "70 }"));
    assert_has(&reason(&lower, "ask"), "changes from `80` to `70`.");
}

#[test]
fn no_part_of_a_secret_is_quoted() {
    let project = Sandbox::new();
    let secret = "Zq81".repeat(40);
    project.write(".env", format!("API_KEY={secret}\n"));
    project.write("package.json", format!(r#"{{"scripts":{{"test":"KEY={secret} jest"}}}}"#));
    let text = reason(&before_edit(&project, "package.json", "jest", "true"), "ask");
    assert_has(&text, "`KEY=[masked] jest`");
    assert_lacks(&text, "Zq81");
}

#[test]
fn deep_and_damaged_files_get_a_verdict() {
    let project = Sandbox::new();
    let deep = "[".repeat(50_000);
    for (file, good) in [("tsconfig.json", "{}"), (".golangci.yml", "a: 1"), ("ruff.toml", "a = 1")]
    {
        project.write(file, good);
        assert_has(&reason(&before_write(&project, file, &deep), "ask"), "can no longer be read");
    }
    // An internal error would be a message for the person.
    let mut random = fastrand::Rng::with_seed(1);
    for case in cases::read("edits.cases") {
        let file = case.files.last().unwrap();
        let mut text: Vec<char> = file.after.chars().collect();
        for stray in ['é', '\\', random.choice(['"', '\'', '`', '{', '(', '/', '\n']).unwrap()] {
            text.insert(random.usize(..=text.len()), stray);
        }
        project.write(&format!("sub/{}", file.path), &file.before);
        let answer =
            before_write(&project, &format!("sub/{}", file.path), &String::from_iter(text));
        assert_lacks(answer.for_person(), "did not finish");
    }
}
