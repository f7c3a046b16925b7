//! `editgate explain`.

use serde_json::json;

use super::{BLACK, project};
use crate::support::{assert_has, assert_lacks};

#[test]
#[ignore = "needs real tools"]
fn it_shows_each_tool_with_its_evidence_program_folder_and_arguments() {
    let text = "[tool.black]\n[dependency-groups]\ndev = ['mypy', 'yapf']\n";
    let mut project = project(&[("pyproject.toml", text), ("src/a b.py", "x=1\n")]).with_python();
    project.cwd = project.path("src");
    let shown = project.explanation("a b.py").replace(project.root.to_str().unwrap(), "ROOT");
    let start = "src/a b.py: python\n\n\
                 black (fix)\n  \
                 evidence   tool.black in pyproject.toml\n  \
                 program    ROOT/.venv/bin/black\n  \
                 directory  ROOT\n  \
                 arguments  --quiet --stdin-filename \"ROOT/src/a b.py\" -\n\n\
                 mypy (check, at Stop)\n  \
                 evidence   the dependency mypy in pyproject.toml\n";
    assert_has(&shown, start);
    assert_has(&shown, "\n\nA change to it runs this in the project's root: mypy ");
    assert_has(&shown, "\nNot yapf: the dependency yapf in pyproject.toml counts for less than");
    assert_eq!(project.read("src/a b.py"), "x=1\n");
}

#[test]
fn it_answers_for_a_tool_that_is_not_installed_and_a_file_that_is_not_there() {
    let project = project(&[BLACK]);
    let project = project.with_env("PATH", "");
    let explained = project.explained("src/new.py");
    assert_eq!((&explained["fix"], &explained["check"]), (&json!(["black"]), &json!([])));
    assert_eq!(explained["language"], "python");
    assert_eq!(explained["exists"], false);
    assert!(explained["tools"][0]["program"].is_null());
    assert_has(&project.explanation("src/new.py"), "not installed. To get it: ");
}

#[test]
fn it_names_what_in_a_file_keeps_tools_away() {
    let project = project(&[BLACK]);
    let cases: [(&[u8], _); 3] = [
        (b"<<<<<<< a\n=======\n>>>>>>> b\n", "Skipped: it has conflict markers."),
        (b"a\0b", "Skipped: it is binary."),
        (b"x = 1\n# caf\xe9\n", "line 2 is not UTF-8"),
    ];
    for (content, rule) in cases {
        project.write("a.py", content);
        assert_has(&project.explanation("a.py"), rule);
        assert_eq!(project.tools("a.py"), "");
    }
    assert_has(&project.explanation("notes.xyz"), "no known language");
}

#[test]
fn it_refuses_a_folder_a_path_elsewhere_and_a_mistake_in_the_configuration() {
    let project = project(&[BLACK, ("src/a.py", "")]);
    let refusal = |path| {
        let ran = project.run(&["explain", path]);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{ran:?}");
        ran.stderr
    };
    assert_has(&refusal("src"), "src is a folder");
    assert_has(&refusal("../a.py"), "outside this project");
    project.write("formatters.toml", "[lang.python]\nfix = ['blak']\n");
    assert_has(&refusal("src/a.py"), "formatters.toml:2");
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    assert_lacks(&project(&[BLACK]).explanation("a\u{1b}[2Jb.py"), "\u{1b}");
}
