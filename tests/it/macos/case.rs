//! A disk that ignores case and keeps it, as a Mac's does.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::support::{Answer, Sandbox, assert_has, toolbox};

const CONFIG: &str = "exclude = [\"vendor/\"]\n\
    [lang.text]\nextensions = [\"txt\"]\nfix = [\"own\"]\n\
    [tool.own]\ncommand = \"tr -s ' '\"\nstdin = true\n\
    [gate.tests]\nrun = \"! grep -r bad Src\"\nfiles = [\"Src/\"]\n";
/// Its first line is not formatted, and is nobody's business now.
const OLD: &str = "old  line\none\ntwo\nthree\n";

struct Mount(PathBuf);

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// Linux takes each spelling on this disk for a file of its own, and remembers it for a second.
fn forget_names(project: &Sandbox) {
    let mut mount = project.command("mount");
    assert!(
        mount.args(["-i", "-o", "remount"]).arg(project.path("..")).status().unwrap().success()
    );
}

fn edit(project: &Sandbox, path: &str, old: &str, new: &str) -> Answer {
    forget_names(project);
    let answer = project.agent_edits(path, old, new);
    forget_names(project);
    answer
}

fn run(project: &Sandbox, line: &str) {
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": line } });
    project.hook("PreToolUse", call.clone());
    forget_names(project);
    assert_eq!(project.shell(line).code, 0, "{line}");
    forget_names(project);
    project.hook("PostToolUse", call);
}

/// Runs the test in a committed project on exFAT.
fn on_such_a_disk(test: impl FnOnce(&mut Sandbox)) {
    toolbox("macos-debian");
    let mut project = Sandbox::without_git();
    let made = project.shell(
        "truncate -s 64M ../image && mkfs.exfat ../image && mount -t exfat-fuse -o loop ../image .",
    );
    assert_eq!(made.code, 0, "{made:?}");
    let _mount = Mount(project.root.clone());
    project.root.push("Work");
    project.cwd.push("Work");
    project.write("formatters.toml", CONFIG);
    project.write("Src/App.txt", OLD);
    project.write("vendor/lib.txt", "theirs\n");
    project.git(&["init", "-q", "-b", "main"]);
    project.commit();
    project.prompt();
    test(&mut project);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_file_in_another_spelling_is_the_same_file_and_keeps_its_name() {
    on_such_a_disk(|project| {
        edit(project, "src/APP.txt", "three", "a  bad  line");
        assert_eq!(project.read("Src/App.txt"), OLD.replace("three", "a bad line"));
        assert_eq!(project.shell("ls Src").stdout, "App.txt\n");
        assert_has(project.stop().reason(), "a bad line");

        edit(project, "VENDOR/lib.txt", "theirs", "not  ours").assert_silent();
        assert_eq!(project.read("vendor/lib.txt"), "not  ours\n");
    });
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_client_that_was_started_in_another_spelling_has_the_same_project() {
    on_such_a_disk(|project| {
        project.root.set_file_name("WORK");
        project.cwd.set_file_name("work");
        run(project, "echo bad >>Src/App.txt");
        assert!(project.stop().blocks());
        edit(project, "Src/App.txt", "bad", "a  good  line");
        assert!(!project.stop_again().blocks());
        assert_eq!(project.read("Src/App.txt"), format!("{OLD}a good line\n"));
    });
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_change_of_case_makes_no_old_line_new_and_hides_no_edit() {
    // Git's index keeps the old name unless it is told.
    for line in [
        "git mv Src/App.txt Src/x && git mv Src/x Src/app.txt",
        "mv Src/App.txt Src/x && mv Src/x Src/app.txt",
        "mv Src x && mv x src",
    ] {
        on_such_a_disk(|project| {
            run(project, line);
            let names = project.shell("ls . src").stdout;
            edit(project, "src/app.txt", "three", "a  new  line");
            let stop = project.stop();
            assert!(!stop.blocks(), "{line}: {stop:?}");
            project.prompt();
            run(project, "echo bad >>src/app.txt");
            assert!(project.stop().blocks(), "{line}");
            forget_names(project);
            let expected = OLD.replace("three", "a new line") + "bad\n";
            assert_eq!(project.read("src/app.txt"), expected, "{line}");
            assert_eq!(project.shell("ls . src").stdout, names, "{line}");
        });
    }
}
