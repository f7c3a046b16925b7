//! `fix` and `check` by hand, and the commands that print a reference.

use serde_json::{Value, json};

use crate::edit::{RUFF, legacy_python, python};
use crate::stop::{WRONG, calculator, counted, runs};
use crate::support::{Sandbox, assert_has, assert_lacks};

#[test]
#[ignore = "needs real tools"]
fn check_shows_the_diff_and_writes_nothing_and_fix_applies_it() {
    let project = python();
    project.commit();
    project.write("a.py", "import os\nx=1\n");
    let check = project.run(&["check"]);
    assert_eq!((check.code, &*project.read("a.py")), (1, "import os\nx=1\n"));
    assert_has(&check.stdout, "would fix a.py (ruff-check, ruff-format)");
    assert_has(&check.stdout, "-x=1\n+x = 1\n");
    assert_lacks(&check.stdout, "\x1b");
    assert_eq!(check.stderr, "");

    let fix = project.run(&["fix"]);
    assert_eq!((fix.code, &*project.read("a.py")), (0, "x = 1\n"));
    assert_has(&fix.stdout, "fixed a.py (ruff-check, ruff-format)\n1 file, 1 fixed in ");
    assert_eq!(project.run(&["check"]).code, 0);

    project.write("a.py", "x=y\n");
    let fix = project.run(&["fix"]);
    assert_eq!(fix.code, 1);
    assert_has(&fix.stdout, "a.py:1:5 F821 Undefined name `y`");
}

#[test]
#[ignore = "needs real tools"]
fn old_lines_and_findings_count_only_with_all() {
    let project = python();
    let old = legacy_python(&project);
    assert_eq!(project.run(&["check"]).code, 0);
    assert_eq!(project.run(&["check", "old.py"]).code, 0);
    project.write("old.py", old.replace("a+b+missing7\n", "a-b\n"));
    assert_eq!(project.run(&["fix"]).code, 0);
    assert_eq!(project.read("old.py"), old.replace("a+b+missing7\n", "a - b\n\n\n"));

    let all = project.run(&["fix", "--all"]);
    assert_has(&all.stdout, "1 fixed, 119 findings");
    assert_has(&project.read("old.py"), "def f0(a, b):");
}

#[test]
#[ignore = "needs real tools"]
fn since_compares_with_where_the_branch_began() {
    let project = python();
    project.commit();
    project.git(&["switch", "-q", "-c", "topic"]);
    project.write("a.py", "x=1\n");
    project.commit();
    assert_eq!(project.run(&["check"]).code, 0);
    assert_eq!(project.run(&["check", "--since", "main"]).code, 1);
    let unknown = project.run(&["check", "--since", "nowhere"]);
    assert_eq!(unknown.code, 2);
    assert_has(&unknown.stderr, "\"nowhere\" names no commit");
}

#[test]
#[ignore = "needs real tools"]
fn paths_are_files_or_folders_as_seen_from_the_current_one() {
    let mut project = python();
    project.write(".gitignore", "ignored.py\n");
    for path in ["a.py", "sub/b.py", "sub/-c.py", "sub/deep/d.py", "sub/deep/ignored.py"] {
        project.write(path, "x=1\n");
    }
    project.cwd = project.path("sub");
    assert_has(&project.run(&["fix", "deep", "--", "-c.py"]).stdout, "2 fixed");
    let untouched = ["a.py", "sub/b.py", "sub/deep/ignored.py"].map(|path| project.read(path));
    assert_eq!(untouched, ["x=1\n"; 3]);

    project.write("../outside.py", "x=1\n");
    for (path, cause) in
        [("gone.py", "cannot be read"), ("../../outside.py", "not in this project")]
    {
        let ran = project.run(&["fix", path]);
        assert_eq!(ran.code, 2);
        assert_has(&ran.stderr, cause);
    }
}

#[test]
#[ignore = "needs real tools"]
fn outside_git_every_file_is_new() {
    let project = Sandbox::without_git().with_python().with_config(RUFF);
    project.write("a.py", "x=1\n");
    assert_eq!(project.run(&["fix"]).code, 0);
    assert_eq!(project.read("a.py"), "x = 1\n");
}

#[test]
fn check_runs_every_gate_unless_told_not_to_and_fix_runs_none() {
    let project = counted("files = [\"elsewhere/\"]\n");
    assert_eq!(project.run(&["fix"]).code, 0);
    assert_eq!(project.run(&["check", "--no-gates"]).code, 0);
    assert_eq!(runs(&project), 0);
    assert_has(&project.run(&["check"]).stdout, "Gate \"tests\" passed");
    assert_has(&project.run(&["check"]).stdout, "has passed on these exact files");
    assert_has(&project.run(&["check", "--no-cache"]).stdout, "Gate \"tests\" passed");
    project.write("state.txt", "bad\n");
    project.write("elsewhere/a.txt", "a\n");
    assert_eq!(project.run(&["check"]).code, 1);
}

#[test]
fn what_could_not_be_checked_exits_with_two() {
    let missing = Sandbox::new()
        .with_config("[lang.python]\nfix = [\"own\"]\n[tool.own]\ncommand = \"nowhere {file}\"\n");
    missing.write("a.py", "x = 1\n");
    let slow = Sandbox::new().with_config("[gate.tests]\nrun = \"sleep 600\"\ntimeout = 1\n");
    for (project, cause) in [(missing, "`nowhere` is not installed"), (slow, "1 gate unfinished")] {
        let ran = project.run(&["check"]);
        assert_eq!(ran.code, 2, "{ran:?}");
        assert_has(&ran.stdout, cause);
    }
}

#[test]
#[ignore = "needs real tools"]
fn json_holds_the_files_findings_and_gates() {
    let project = calculator("");
    project.write("calc.py", WRONG);
    project.write("a \"b\".py", "x=y\n");
    let ran = project.run(&["check", "--format", "json"]);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.code, &report["version"], &report["status"]), (1, &json!(1), &json!("failed")));
    let finding = json!({
        "tool": "ruff-check", "line": 1, "column": 3, "rule": "F821", "message": "Undefined name `y`",
    });
    let file = json!({
        "path": "a \"b\".py", "status": "failed", "fixers": ["ruff-format"], "findings": [finding],
        "diff": "--- a/a \"b\".py\n+++ b/a \"b\".py\n@@ -1 +1 @@\n-x=y\n+x = y\n", "unchecked": [],
    });
    assert_eq!(report["files"], json!([file]));
    assert_eq!(report["gates"][0]["outcome"], "failed");
    assert_has(report["gates"][0]["failure"].as_str().unwrap(), "assert -1 == 3");
}

#[test]
#[ignore = "needs real tools"]
fn paths_and_output_stay_text_in_annotations_and_on_a_terminal() {
    let gate = r#"run = "printf '100%%\\n::warning::x\\r::warning::y\\033]0;title\\007'; false""#;
    let project =
        Sandbox::new().with_python().with_config(&format!("{RUFF}[gate.tests]\n{gate}\n"));
    project.write("a,b:c.py", "x = y\n");
    let said = project.run(&["check", "--format", "github"]).stdout;
    let lines: Vec<_> = said.split(['\n', '\r']).filter(|line| !line.is_empty()).collect();
    assert_eq!(
        lines[0],
        "::error file=a%2Cb%3Ac.py,line=1,col=5,title=ruff-check F821::Undefined name `y`"
    );
    assert!(lines.len() == 2 && lines[1].starts_with("::error title=Gate tests::"), "{said}");
    assert_has(lines[1], "100%25%0A");
    assert_lacks(&project.with_env("CLICOLOR_FORCE", "1").run(&["check"]).stdout, "\x1b]");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs real tools"]
fn a_terminal_gets_progress_and_colour() {
    let project = Sandbox::new().with_env("TERM", "xterm");
    project.write("formatters.toml", "[gate.tests]\nrun = \"sleep 0.5\"\n");
    let shown =
        project.shell("python3 -c 'import pty; pty.spawn([\"editgate\", \"check\"])'").stdout;
    assert_has(&shown, "Running tests");
    assert_has(&shown, "\x1b[32mGate \"tests\" passed");
}

#[test]
#[ignore = "needs real tools"]
fn many_files_do_not_start_node_once_each() {
    let project =
        Sandbox::new().with_node("node").with_config("[lang.javascript]\nfix = [\"prettier\"]\n");
    let node = project.shell("command -v node").stdout;
    project.script("../bin/node", &format!("echo >>~/starts; exec {} \"$@\"", node.trim()));
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    for number in 0..40 {
        project.write(&format!("f{number}.js"), "f( 1 )\n");
    }
    assert_has(&project.run(&["fix", "--all"]).stdout, "40 fixed");
    let starts = project.read("../home/starts").len();
    assert!((1..=8).contains(&starts), "{starts}");
}

#[test]
#[ignore = "needs real tools"]
fn completions_and_the_man_page_name_the_commands() {
    let project = Sandbox::without_git();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&project.run(&["completions", shell]).stdout, "pre-push");
    }
    assert_eq!(project.shell("editgate completions bash | bash -n").code, 0);
    assert_has(&project.run(&["man"]).stdout, "pre\\-push");
}
