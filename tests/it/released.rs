//! What earlier releases stored still opens, and means the same.

use serde_json::{Value, json};

use crate::install::push_hook::{assert_gated, with_remote};
use crate::install::{CONFIG, commands_in, json_in, succeeds, through_wiring};
use crate::support::{Sandbox, assert_has, repository};

const WIRING: [(&str, &str); 5] = [
    ("claude.json", ".claude/settings.json"),
    ("codex.json", ".codex/hooks.json"),
    ("gemini.json", ".gemini/settings.json"),
    ("copilot.json", ".github/hooks/editgate.json"),
    ("cursor.json", ".cursor/hooks.json"),
];

/// A file of version 1, as if it had been written in this project.
fn released(project: &Sandbox, name: &str) -> String {
    let text = std::fs::read_to_string(repository("fixtures/released/v1").join(name)).unwrap();
    let root = json!(project.root).to_string();
    text.replace("\"/project", &root[..root.len() - 1])
}

fn wired() -> Sandbox {
    let project = with_remote();
    WIRING.iter().for_each(|(name, path)| project.write(path, released(&project, name)));
    let hook = released(&project, "pre-push");
    project.script(".git/hooks/pre-push", hook.trim_start_matches("#!/bin/sh\n").trim_end());
    project
}

#[test]
fn the_wiring_of_every_client_still_works() {
    let project = wired();
    let said = succeeds(&project, "doctor");
    assert_eq!(said.matches("formats a sample edit, and blocks on a failing gate").count(), 5);
    assert_eq!(said.matches("has the wiring of an earlier editgate").count(), 5);
    assert_gated(&project);
}

#[test]
fn init_turns_it_into_what_a_fresh_init_writes() {
    let (project, fresh) = (wired(), Sandbox::new().with_config(CONFIG));
    succeeds(&project, "init");
    succeeds(
        &fresh,
        "init --pre-push --agent claude --agent codex --agent gemini --agent copilot --agent cursor",
    );
    for (_, path) in WIRING {
        assert_eq!(json_in(&project, path), json_in(&fresh, path), "{path}");
        assert!(commands_in(&project, path).iter().all(|(_, command)| command.len() <= 120));
    }
    assert_eq!(project.read(".git/hooks/pre-push"), fresh.read(".git/hooks/pre-push"));
}

#[test]
fn uninstall_removes_all_of_it() {
    let project = wired();
    succeeds(&project, "uninstall");
    assert_eq!(project.shell("ls -A; ls .git/hooks/pre-push").stdout, ".git\nformatters.toml\n");
}

#[test]
fn user_wide_wiring_works_where_a_stored_record_trusts_the_repository() {
    let project = Sandbox::new().with_config(CONFIG);
    let settings = "../home/.claude/settings.json";
    project.write(settings, released(&project, "claude-user.json"));
    let edit = || {
        through_wiring(&project, settings, "PostToolUse", project.write_as_agent("a.txt", "a  \n"));
        std::fs::rename(project.path("a.txt"), project.path("../edited")).unwrap();
        project.read("../edited")
    };
    assert_eq!(edit(), "a  \n");
    // A record is named by the SHA-1 of the git folder's path, with that path's length before it.
    let git_dir = project.path(".git").into_os_string().into_encoded_bytes();
    let name = sha1_smol::Sha1::from([&git_dir.len().to_le_bytes()[..], &git_dir].concat());
    project.write(&format!("../state/trust/{}", name.digest()), released(&project, "trust.json"));
    assert_eq!(edit(), "a\n");
}

/// Asserts that `now` has every member of `then`, and may have more.
#[track_caller]
fn assert_covers(now: &Value, then: &Value, key: &str) {
    match then {
        Value::Object(members) => {
            members.iter().for_each(|(key, then)| assert_covers(&now[key], then, key))
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{key}: {now}");
            items
                .iter()
                .enumerate()
                .for_each(|(index, then)| assert_covers(&now[index], then, key));
        }
        _ if key == "milliseconds" => assert!(now.is_u64()),
        _ if key == "log" => assert!(std::path::Path::new(now.as_str().unwrap()).is_file()),
        _ if key == "failure" => assert_has(now.as_str().unwrap(), "assert 1 == 2"),
        _ => assert_eq!(now, then, "{key}"),
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_configuration_gives_the_same_json_report() {
    let project = Sandbox::new().with_python();
    project.write("formatters.toml", released(&project, "formatters.toml"));
    project.write("pyproject.toml", "[tool.ruff]\n");
    project.write("calc.py", "x = 1\n");
    project.commit();
    project.write("calc.py", "def add( a,b ):\n  return c\n");
    project.write("test_calc.py", "def test_a():\n    assert 1 == 2\n");
    let ran = project.run(&["check", "--format", "json"]);
    assert_eq!((ran.code, ran.stderr.as_str()), (1, ""));
    let [now, then] = [ran.stdout, released(&project, "check.json")]
        .map(|text| serde_json::from_str(&text).unwrap());
    assert_covers(&now, &then, "");
}

#[test]
fn the_log_is_read() {
    let project = Sandbox::new();
    let log = released(&project, "log.jsonl");
    project.write("../state/log/log.jsonl", &log);
    let entries = |text: &str| {
        Value::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()))
    };
    assert_covers(&entries(&succeeds(&project, "log --format json")), &entries(&log), "");
    assert_has(&succeeds(&project, "log --stats"), "ruff-format");
    assert_has(&succeeds(&project, "log"), "pytest -q");
}
