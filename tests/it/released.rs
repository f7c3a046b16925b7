//! What earlier releases stored still opens, and means the same.

use serde_json::{Value, json};

use crate::install::push_hook::{assert_gated, with_remote};
use crate::install::{CONFIG, json_in, succeeds, through_wiring};
use crate::support::{Sandbox, assert_has, finish, repository};

/// Version 1 has the first five.
const WIRING: [(&str, &str); 9] = [
    ("claude.json", ".claude/settings.json"),
    ("codex.json", ".codex/hooks.json"),
    ("gemini.json", ".gemini/settings.json"),
    ("copilot.json", ".github/hooks/editgate.json"),
    ("cursor.json", ".cursor/hooks.json"),
    ("opencode.json", ".opencode/editgate.json"),
    ("opencode.js", ".opencode/plugins/editgate.js"),
    ("find.sh", ".editgate/find.sh"),
    ("gitattributes", ".editgate/.gitattributes"),
];
/// Each with the number of its clients, and of its files.
const VERSIONS: [(&str, usize, usize); 2] = [("v1", 5, 5), ("v2", 6, 9)];

/// A file of that version, as if it had been written in this project.
fn released_in(version: &str, project: &Sandbox, name: &str) -> String {
    let folder = repository("fixtures/released").join(version);
    let root = json!(project.root).to_string();
    std::fs::read_to_string(folder.join(name))
        .unwrap()
        .replace("\"/project", &root[..root.len() - 1])
}

fn released(project: &Sandbox, name: &str) -> String {
    released_in("v1", project, name)
}

fn wired(version: &str, files: usize) -> Sandbox {
    let project = with_remote();
    for (name, path) in &WIRING[..files] {
        project.write(path, released_in(version, &project, name));
    }
    let hook = released_in(version, &project, "pre-push");
    project.script(".git/hooks/pre-push", hook.trim_start_matches("#!/bin/sh\n").trim_end());
    project
}

#[test]
fn the_wiring_of_every_client_still_works() {
    for (version, clients, files) in VERSIONS {
        let project = wired(version, files);
        let said = project.run(&["doctor"]).stdout;
        assert_eq!(said.matches("has the wiring of an earlier editgate").count(), clients);
        // Version 2 gave Cursor a line that gets an event on stdin, and not one that is appended.
        let faults = usize::from(version == "v2");
        assert_eq!(said.matches("formats a sample edit, and blocks on").count(), clients - faults);
        assert_eq!(said.matches("problem  ").count(), faults);
        assert_eq!(said.matches("Cursor's wired command did not format").count(), faults);
        let line = json_in(&project, WIRING[4].1)["hooks"]["sessionStart"][0]["command"].take();
        let event = project.event("SessionStart", json!({})).to_string();
        let mut shell = project.command("sh");
        let ran = finish(shell.args(["-c", line.as_str().unwrap()]), event.as_bytes());
        assert_has(&ran.stdout, "Branch: main");
        assert_gated(&project);
    }
}

#[test]
fn init_turns_it_into_what_a_fresh_init_writes() {
    let fresh = Sandbox::new().with_config(CONFIG);
    let agents = "claude codex gemini copilot cursor opencode".replace(' ', " --agent ");
    succeeds(&fresh, &format!("init --pre-push --agent {agents}"));
    for (version, clients, files) in VERSIONS {
        let project = wired(version, files);
        succeeds(&project, "init");
        for (_, path) in &WIRING[..clients] {
            assert_eq!(json_in(&project, path), json_in(&fresh, path), "{version} {path}");
        }
        let scripts = WIRING[clients..files].iter().map(|(_, path)| *path);
        for path in scripts.chain([".git/hooks/pre-push", ".editgate/find.ps1"]) {
            assert_eq!(project.read(path), fresh.read(path), "{version} {path}");
        }
    }
}

#[test]
fn the_lines_of_version_2_work_with_the_finder_that_another_clients_upgrade_brings() {
    let project = wired("v2", WIRING.len());
    let user = "../home/.claude/settings.json";
    project.write(user, released_in("v2", &project, "claude-user.json"));
    succeeds(&project, "init --agent cursor");
    succeeds(&project, "init --agent cursor --scope user");
    assert_eq!(succeeds(&project, "doctor").matches("formats a sample edit").count(), 6);
    std::fs::remove_file(project.path(WIRING[0].1)).unwrap();
    let answer = through_wiring(&project, user, "SessionStart", json!({}));
    assert_has(answer.for_person(), "editgate trust");
}

#[test]
fn uninstall_removes_all_of_it() {
    for (version, _, files) in VERSIONS {
        let project = wired(version, files);
        succeeds(&project, "uninstall");
        assert_eq!(
            project.shell("ls -A; ls .git/hooks/pre-push").stdout,
            ".git\nformatters.toml\n"
        );
    }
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
