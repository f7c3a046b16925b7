//! Files that hold evidence, as people save them and as an edit leaves them.

use super::{BLACK, project};
use crate::support::assert_has;

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let hook = "repos:\n- repo: r\n  hooks:\n  - id: black\n    exclude: |\n      (?x)^(\n        old/\n      )\n";
    let cases = [
        ("package.json", "{\n\"devDependencies\": {\"prettier\": \"3\"}\n}\n", "a.js", "prettier"),
        ("pyproject.toml", "[tool.black]\nextend-exclude = '''\n^/old/\n'''\n", "a.py", "black"),
        ("pyproject.toml", "[tool.black]\nextend-exclude = '''\n^/old/\n'''\n", "old/a.py", ""),
        ("setup.cfg", "[flake8]\nmax-line-length = 100\n", "a.py", "| flake8"),
        ("requirements.txt", "black\nisort\n", "a.py", "isort black"),
        ("Makefile", "format:\n\tblack \\\n\t  src/\n", "src/a.py", "black"),
        ("Makefile", "format:\n\tblack \\\n\t  src/*.py\n", "a.py", ""),
        (".pre-commit-config.yaml", hook, "a.py", "black"),
        (".pre-commit-config.yaml", hook, "old/a.py", ""),
    ];
    for (name, text, file, tools) in cases {
        let project = project(&[]);
        let marked = format!("\u{feff}{text}");
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let forms = [text, &text.replace('\n', "\r\n"), &marked, text.trim_end()];
        for form in forms.map(str::as_bytes).into_iter().chain([&*utf16]) {
            project.write(name, form);
            assert_eq!(project.tools(file), tools, "{name}: {:?}", String::from_utf8_lossy(form));
        }
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_broken_manifest_does_not_hand_its_package_to_the_formatter_above() {
    let whole = "[tool.black]\nskip-string-normalization = true\n";
    let project = project(&[("ruff.toml", ""), ("old/pyproject.toml", whole)]).with_python();
    project.commit();
    project.prompt();
    project.agent_writes("old/pyproject.toml", "[tool.black\n");
    project.agent_writes("old/a.py", "x='a'\n");
    assert_eq!(project.read("old/a.py"), "x='a'\n");
    let checked = project.run(&["check", "old/a.py"]);
    assert_eq!(checked.code, 2);
    assert_has(&(checked.stdout + &checked.stderr), "old/pyproject.toml cannot be read");
    assert_eq!(project.tools("a.py"), "ruff-check ruff-format");

    project.agent_writes("old/pyproject.toml", whole);
    assert!(!project.stop().blocks());
    assert_eq!(project.read("old/a.py"), "x = 'a'\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_broken_manifest_is_named_once_with_its_line() {
    let project = project(&[("package.json", "{\n\"prettier\": {}\n\"name\"")]).with_node("node");
    let answer = project.agent_writes("a.js", "x=1\n");
    assert_has(answer.for_person(), "package.json cannot be read");
    assert_has(answer.for_person(), "line 2");
    project.agent_writes("b.js", "x=1\n").assert_silent();
}

#[test]
fn no_cut_through_a_manifest_switches_the_formatter() {
    let manifest = r#"{"name": "é", "devDependencies": {"prettier": "3"}}"#.as_bytes();
    let project = project(&[("biome.json", "{}"), ("go.mod", "module a")]);
    for cut in (0..manifest.len()).step_by(5).chain([11]) {
        project.write("web/package.json", &manifest[..cut]);
        assert_eq!(project.tools("web/a.js"), "", "cut at {cut}");
    }
    assert_eq!(project.tools("web/a.go"), "gofmt");
}

#[test]
fn a_manifest_of_the_wrong_shape_is_no_evidence() {
    let cases = [
        ("package.json", "[1]"),
        ("package.json", r#"{"devDependencies": 3, "scripts": {"lint": 1}, "lint-staged": [2]}"#),
        ("pyproject.toml", "tool = 1\ndependency-groups = [[]]"),
        (".pre-commit-config.yaml", ""),
        (".pre-commit-config.yaml", "repos: [a, {hooks: [b, [c], {id: [d], args: {e: f}}]}]"),
    ];
    for (name, text) in cases {
        let project = project(&[(name, text)]);
        assert_eq!([project.tools("a.js"), project.tools("a.py")], ["", ""], "{name}: {text}");
    }
}

#[test]
fn a_listed_tool_does_not_wait_for_a_broken_manifest() {
    let project = project(&[("package.json", "{"), (".pre-commit-config.yaml", "repos: [")])
        .with_config("[lang.javascript]\nfix = ['prettier']");
    assert_eq!(project.tools("a.js"), "prettier");
}

#[test]
#[ignore = "needs real tools"]
fn each_pushed_branch_is_judged_by_its_own_evidence() {
    let project = project(&[]).with_python();
    project.commit();
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    // ruff would find fault with the unused import, which black does not mind.
    for (branch, (name, text), code) in
        [("one", ("ruff.toml", ""), "x = 1\n"), ("two", BLACK, "import os\n\nx = 1\n")]
    {
        project.git(&["switch", "-qc", branch, "main"]);
        project.write(name, text);
        project.write("a.py", code);
        project.commit();
    }
    project.git(&["switch", "-q", "main"]);
    project.script(".git/hooks/pre-push", r#"exec editgate pre-push "$@""#);
    project.git(&["push", "-q", "../remote.git", "one", "two"]);
}
