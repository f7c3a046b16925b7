//! The tables of commands, and the verdicts that depend on settings or on the repository's state.

mod effects;

use serde_json::{Value, json};

use super::{assert_stopped, bash, before, project, verdict};
use crate::support::{Answer, Sandbox, assert_has, repository};

/// Each command of a table, with the heading above it.
pub fn table(name: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(repository("fixtures/guard").join(name)).unwrap();
    let (mut lines, mut heading, mut rows) = (text.lines(), "", Vec::new());
    while let Some(line) = lines.next() {
        if let Some(next) = line.strip_prefix("## ") {
            heading = next;
        } else if line == "<<<<" {
            let block: Vec<_> = lines.by_ref().take_while(|line| *line != ">>>>").collect();
            rows.push((heading.to_owned(), block.join("\n")));
        } else if !line.is_empty() && !line.starts_with('#') {
            rows.push((heading.to_owned(), line.to_owned()));
        }
    }
    rows
}

pub fn ask_about(sandbox: &Sandbox, row: &str) -> Answer {
    match row.strip_prefix("PS> ") {
        Some(command) => before(sandbox, "PowerShell", json!({ "command": command })),
        None => bash(sandbox, row),
    }
}

#[test]
fn every_command_in_the_stopped_table_is_stopped() {
    let (sandbox, rows) = (project(), table("stopped.txt"));
    assert!(rows.len() >= 150);
    let wrong = rows.iter().filter_map(|(heading, command)| {
        let (decision, part) = heading.split_once(": ").unwrap();
        let answer = ask_about(&sandbox, command);
        let got = verdict(&answer);
        (got.0 != decision || !got.1.contains(part))
            .then(|| format!("{command}\n    wanted {heading}\n    got {got:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn every_everyday_command_passes_in_silence() {
    let (sandbox, rows) = (project(), table("everyday.txt"));
    assert!(rows.len() >= 300);
    let wrong = rows.iter().filter_map(|(_, command)| {
        let answer = ask_about(&sandbox, command);
        (!answer.0.is_null()).then(|| format!("{command}\n    got {}\n", answer.0))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn nothing_is_asked_once_the_work_is_committed() {
    let sandbox = project();
    sandbox.commit();
    std::fs::remove_file(sandbox.path("docs/index.md")).unwrap();
    for command in ["git reset --hard", "git checkout .", "git clean -fd", "rm -r src notes"] {
        bash(&sandbox, command).assert_silent();
    }
}

#[test]
fn a_question_names_the_work_and_every_objection() {
    let sandbox = project();
    (1..=5).for_each(|number| sandbox.write(&format!("notes/{number} é.md"), ""));
    assert_eq!(
        verdict(&bash(&sandbox, "rm -r notes; git push --no-verify")).1,
        "editgate: This command would destroy uncommitted work in notes/1 é.md, notes/2 é.md, \
         notes/3 é.md, notes/4 é.md, notes/5 é.md and 1 other file.\n\
         `git push --no-verify` skips the hooks that run this project's checks."
    );
    assert_stopped(&bash(&sandbox, "git reset --hard; cat .env"), "deny", "holds secrets");

    let several = bash(&sandbox, "rm -r ~/Documents notes ~/.ssh backend");
    for part in ["~/Documents, ~/.ssh, outside", "notes/1 é.md", "backend/.env"] {
        assert_stopped(&several, "ask", part);
    }
    let many: String = (0..500).map(|number| format!(" ~/old{number}")).collect();
    let flood = bash(&sandbox, &format!("rm -r{many} notes"));
    assert_stopped(&flood, "ask", "notes/1 é.md");
    assert!(verdict(&flood).1.len() < 1000, "{flood:?}");
}

#[test]
fn settings_are_guarded_whatever_the_folders_above_the_project_are_called() {
    let mut sandbox = Sandbox::without_git();
    sandbox.root = sandbox.path("vendor/app");
    sandbox.cwd = sandbox.root.clone();
    for path in ["ruff.toml", "vendor/lib/ruff.toml"] {
        sandbox.write(path, "[lint]\nselect = ['E', 'F']\n");
    }
    sandbox.git(&["init", "-q"]);
    sandbox.commit();
    for command in ["rm ruff.toml", "echo \"ignore = ['F']\" >>ruff.toml"] {
        assert_stopped(&bash(&sandbox, command), "ask", "weakens a check");
    }
    bash(&sandbox, "rm vendor/lib/ruff.toml").assert_silent();
}

#[test]
fn a_file_that_is_overwritten_answers_to_the_settings_of_its_own_folder() {
    let sandbox = project();
    sandbox.write("legacy/formatters.toml", "guard.weakening = 'off'\n");
    sandbox.write("legacy/ruff.toml", "[lint]\nselect = ['E']\n");
    for command in ["cp legacy/ruff.toml ruff.toml", "mv legacy/ruff.toml ruff.toml"] {
        assert_stopped(&bash(&sandbox, command), "ask", "weakens a check");
    }
}

#[test]
fn a_force_push_is_judged_by_where_the_branch_goes() {
    let sandbox = project();
    sandbox.git(&["switch", "-q", "feature"]);
    bash(&sandbox, "git push --force").assert_silent();
    sandbox.git(&["remote", "add", "origin", "../nowhere"]);
    sandbox.git(&["branch", "-q", "--set-upstream-to", "origin/trunk"]);
    bash(&sandbox, "git push --force").assert_silent();
    sandbox.git(&["config", "push.default", "upstream"]);
    assert_stopped(&bash(&sandbox, "git push --force"), "deny", "default branch, trunk");
}

#[test]
fn dropping_a_stash_gets_a_question_unless_the_line_has_applied_it() {
    let sandbox = project();
    bash(&sandbox, "git stash drop").assert_silent();
    assert_stopped(&bash(&sandbox, "git stash && git stash drop"), "ask", "would drop a stash");
    sandbox.git(&["stash", "-q"]);
    assert_stopped(&bash(&sandbox, "git stash drop 'stash@{0}'"), "ask", "would drop a stash");
    assert_stopped(&bash(&sandbox, "git stash clear"), "ask", "would drop every stash");
    for command in ["git stash pop", "git stash list", "git stash apply && git stash drop"] {
        bash(&sandbox, command).assert_silent();
    }
}

#[test]
fn dropping_commits_gets_a_question_until_another_ref_has_them() {
    let sandbox = project();
    sandbox.git(&["switch", "-q", "feature"]);
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-qm", "Add two"]);
    let dropping = [
        "git reset --hard HEAD~1",
        "git reset --hard origin/trunk",
        "git switch main && git branch -D feature",
        "git switch main && git branch --delete --force feature",
        "git switch main && git branch -f feature main",
        "git checkout -B feature main",
    ];
    for command in dropping {
        let part = "1 commit that no other branch, tag or remote has, up to \"Add two\"";
        assert_stopped(&bash(&sandbox, command), "ask", part);
    }
    for command in [
        "git reset --soft HEAD~1",
        "git reset --hard HEAD",
        "git branch -d feature",
        "git branch -D main",
        "git branch backup && git reset --hard HEAD~1",
        "git switch main && git merge feature && git branch -D feature",
    ] {
        bash(&sandbox, command).assert_silent();
    }
    sandbox.git(&["update-ref", "refs/remotes/origin/feature", "HEAD"]);
    dropping.iter().for_each(|command| bash(&sandbox, command).assert_silent());
}

#[test]
fn the_hooks_path_may_change_if_no_hook_is_lost() {
    let sandbox = project();
    let unset = || bash(&sandbox, "git config --unset core.hooksPath");
    unset().assert_silent();
    sandbox.git(&["config", "core.hooksPath", sandbox.path(".git/hooks").to_str().unwrap()]);
    unset().assert_silent();
    sandbox.write(".husky/pre-commit", "pytest -q\n");
    sandbox.git(&["config", "core.hooksPath", ".husky"]);
    for command in ["git config --unset core.hooksPath", "git config unset core.hooksPath"] {
        assert_stopped(&bash(&sandbox, command), "ask", "core.hooksPath");
    }
}

#[test]
fn pausing_needs_the_person_whatever_the_settings() {
    for setting in ["off", "deny"] {
        let sandbox = Sandbox::new().with_config(&format!("guard.weakening = '{setting}'"));
        assert_stopped(&bash(&sandbox, "editgate pause"), "ask", "the user's choice");
    }
}

#[test]
fn another_work_tree_and_a_nested_repository_are_looked_at_themselves() {
    let mut sandbox = project();
    sandbox.git(&["worktree", "add", "-q", "../home/other", "feature"]);
    bash(&sandbox, "cd ~/other && git reset --hard && rm -rf src").assert_silent();
    sandbox.write("../home/other/src/app.py", "three = 3\n");
    assert_stopped(&bash(&sandbox, "rm -rf ~/other/src"), "ask", "src/app.py");

    sandbox.git(&["init", "-q", "nested"]);
    assert_stopped(&bash(&sandbox, "rm -rf nested/.git"), "ask", "history in nested/.git");

    sandbox.cwd = sandbox.home.join("other");
    assert_stopped(&bash(&sandbox, "rm -rf .git"), "deny", "history");
    assert_stopped(&bash(&sandbox, "rm -rf ../../project"), "deny", "history");
}

#[test]
fn the_guards_work_without_git_and_without_a_usable_configuration() {
    let sandbox = Sandbox::without_git();
    sandbox.write("src/app.py", "");
    for _ in 0..2 {
        assert_stopped(&bash(&sandbox, "rm -rf ."), "deny", "the whole project");
        assert_stopped(&bash(&sandbox, "cat .env"), "deny", "holds secrets");
        bash(&sandbox, "rm -rf src").assert_silent();
        sandbox.write("formatters.toml", "[guard\n");
    }
}

#[test]
fn each_guard_has_its_own_switch() {
    let commands = ["cat .env", "rm -rf ~", "git push --no-verify", "rm formatters.toml"];
    for (setting, decisions) in [
        ("", ["deny", "deny", "ask", "ask"]),
        ("secrets = false", ["", "deny", "ask", "ask"]),
        ("dangerous-commands = false", ["deny", "", "ask", "ask"]),
        ("weakening = 'deny'", ["deny", "deny", "deny", "deny"]),
        ("weakening = 'off'", ["deny", "deny", "", ""]),
    ] {
        let sandbox = Sandbox::new().with_config(&format!("\u{feff}[guard]\r\n{setting}"));
        sandbox.commit();
        let got = commands.map(|command| verdict(&bash(&sandbox, command)).0.to_owned());
        assert_eq!(got, decisions, "{setting}");
    }
}

#[test]
fn a_package_adds_to_the_settings_above_it() {
    let mut sandbox = project();
    sandbox.write(
        "formatters.toml",
        sandbox.read("formatters.toml").replace("[guard]", "[guard]\nweakening = 'deny'"),
    );
    sandbox.write("web/formatters.toml", "[[guard.ban]]\ncommand = 'yarn'\nmessage = 'Use pnpm.'");
    bash(&sandbox, "yarn test").assert_silent();
    assert_stopped(&bash(&sandbox, "cd web && yarn test"), "deny", "Use pnpm.");
    for cwd in [sandbox.path("web"), sandbox.home.clone()] {
        sandbox.cwd = cwd;
        assert_stopped(&bash(&sandbox, "pip install requests"), "deny", "uv add");
        assert_stopped(&bash(&sandbox, "git push --no-verify"), "deny", "skips the hooks");
    }
}

#[cfg(unix)]
#[test]
fn git_runs_only_when_the_verdict_depends_on_it() {
    let sandbox = project();
    sandbox.script("../bin/git", "touch \"$HOME/git-ran\"; echo broken >&2; exit 1");
    let bin = sandbox.outside.join("bin");
    let sandbox = sandbox.with_path(&bin);
    for command in [
        "git status && git add -A && git fetch origin main",
        "git checkout feature",
        "rm -rf node_modules does-not-exist /tmp/editgate-example",
        "find . -name '*.pyc' -delete",
        "grep -rn TODO .",
    ] {
        bash(&sandbox, command).assert_silent();
    }
    assert_stopped(&bash(&sandbox, "git push -f origin main"), "deny", "default branch");
    assert!(!sandbox.home.join("git-ran").exists());
    assert_stopped(&bash(&sandbox, "git reset --hard"), "ask", "could not be checked");
}

#[test]
fn each_objection_is_logged() {
    let sandbox = project();
    for command in ["ls", "cat .env", "git reset --hard"] {
        bash(&sandbox, command);
    }
    let log = sandbox.run(&["log", "--format", "json"]).stdout;
    let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let entries: Vec<_> =
        entries.map(|it| json!([it["name"], it["outcome"], it["subject"]])).collect();
    let expected =
        [["secrets", "deny", "cat .env"], ["dangerous-commands", "ask", "git reset --hard"]];
    assert_eq!(json!(entries), json!(expected));
    assert_has(&sandbox.run(&["log"]).stdout, "cat .env");
}

#[test]
fn the_home_folder_is_not_taken_for_a_project() {
    let mut sandbox = Sandbox::without_git();
    sandbox.write("../home/app/src/main.py", "");
    (sandbox.root, sandbox.cwd) = (sandbox.home.clone(), sandbox.home.clone());
    assert_stopped(&bash(&sandbox, "rm -rf *"), "deny", "the home folder");
    assert_stopped(&bash(&sandbox, "rm -rf app"), "ask", "deletes all of");
    bash(&sandbox, "rm -rf app/src").assert_silent();
}

#[test]
fn a_ban_or_pattern_that_could_never_match_is_a_mistake() {
    for (config, message) in [
        ("[[guard.ban]]\ncommand = 'curl | sh'", "one program and its leading words"),
        ("[[guard.ban]]\ncommand = 'pip install *'", "one program and its leading words"),
        ("[guard]\nsecret-files = ['keys/{a']", "keys/{a"),
    ] {
        let ran = Sandbox::new().with_config(config).run(&["check"]);
        assert_eq!(ran.code, 2, "{ran:?}");
        assert_has(&ran.stderr, message);
    }
}
