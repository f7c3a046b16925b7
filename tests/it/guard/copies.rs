//! The state holds no text of a secret file.

use serde_json::json;

use crate::support::{Sandbox, assert_has};

const MARK: &str = "opensesame";

#[track_caller]
fn assert_no_copy(project: &Sandbox) {
    let found = project.command("grep").args(["-rl", MARK]).arg(&project.state).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "");
}

fn with_secret_settings() -> Sandbox {
    let config = "detect = false\nlang.python.fix = ['ruff-check', 'ruff-format']\n\
        guard = { secrets = false, secret-files = ['private*.py'] }\n";
    let project = Sandbox::new().with_config(config).with_python();
    project.write("private.py", format!("old='{MARK}'\n"));
    project.commit();
    project
}

#[test]
#[ignore = "needs real tools"]
fn no_way_of_changing_a_secret_file_records_its_text() {
    let project = with_secret_settings();
    project.write(".env", format!("A={MARK}\n"));
    project.write("deploy.pem", format!("-----BEGIN PRIVATE KEY-----\n{MARK}\n"));
    project.write("../make.sh", format!("echo \"b='{MARK}'\" >>private.py"));
    project.prompt();
    project.agent_runs("echo B=1 >>.env");
    project.agent_edits(".env", "B=1", "B=2");
    project.agent_runs("sh ../make.sh");
    project.agent_writes("private_new.py", &format!("a=unknown('{MARK}')\n"));
    assert_no_copy(&project);
    assert_has(project.stop().reason(), "private_new.py:1:5 F821");
    assert_no_copy(&project);
}

#[test]
#[ignore = "needs real tools"]
fn a_secret_file_is_judged_by_the_agents_lines_where_git_knows_the_rest() {
    let project = with_secret_settings();
    project.prompt();
    project.agent_edits("private.py", "'\n", "'\na=1\n");
    project.agent_edits("private.py", "a = 1\n", "a = 1\nb=unknown\n");
    assert_eq!(project.read("private.py"), format!("old='{MARK}'\na = 1\nb = unknown\n"));
    assert_has(project.stop().reason(), "private.py:3:5 F821");
    assert_no_copy(&project);
}

#[test]
#[ignore = "needs real tools"]
fn a_secret_file_with_an_unknown_earlier_text_is_neither_rewritten_nor_passed_in_silence() {
    let project = with_secret_settings();
    project.write("private.py", format!("mine='{MARK}'\n"));
    project.prompt();
    project.agent_edits("private.py", "'\n", "'\nb = unknown\n");
    assert_has(project.stop().for_person(), "private.py was not formatted, and has 1 finding");
    assert_eq!(project.read("private.py"), format!("mine='{MARK}'\nb = unknown\n"));
}

#[test]
fn texts_go_once_their_file_is_declared_secret() {
    let project = Sandbox::new().with_config("");
    for version in 0..2 {
        project.write("vault.yml", format!("{MARK}: {version}\n"));
        project.prompt();
        project.stop();
    }
    project.write(".gitignore", "vault.yml\n");
    project.write("formatters.toml", "guard.secret-files = ['vault.yml']\n");
    project.prompt();
    assert_no_copy(&project);
}

#[test]
fn the_copies_of_earlier_releases_are_removed_and_other_records_are_not() {
    let project = Sandbox::new().with_config("");
    project.write("../kept/file", MARK);
    let occasions: [&dyn Fn(); 5] = [
        &|| drop(project.prompt()),
        &|| drop(project.hook("Stop", json!({}))),
        &|| drop(project.run(&["check"])),
        &|| drop(project.run(&["init"])),
        &|| drop(project.run(&["uninstall"])),
    ];
    let write = |path: &str, text| project.write(project.state.join(path).to_str().unwrap(), text);
    write("v1/conversations/a/b/journal", "");
    for occasion in occasions {
        for path in ["v1/texts/1", "v1/conversations/a/b/files/1", "v1/checkouts/a/locked/.env"] {
            write(path, MARK);
        }
        let folder = project.state.join("v1/checkouts/a");
        crate::support::link(&project.path("../kept"), &folder.join("link"));
        project.command("chmod").arg("500").arg(folder.join("locked")).status().unwrap();
        occasion();
        assert_no_copy(&project);
    }
    assert!(project.state.join("v1/conversations/a/b/journal").exists());
    assert_eq!(project.read("../kept/file"), MARK);
}
