//! After an edit: what is formatted, what is left alone, and what the agent hears.

use serde_json::json;

use crate::support::{Sandbox, assert_has, assert_lacks, link};

pub const RUFF: &str = "[lang.python]\nfix = [\"ruff-check\", \"ruff-format\"]\n";
const WEB: &str = "[lang.javascript]\nfix = [\"eslint\", \"prettier\"]\n[lang.typescript]\nfix = [\"prettier\"]\n\
    [lang.markdown]\nfix = [\"prettier\"]\n[lang.yaml]\nfix = [\"prettier\"]\n";
const ESLINT: &str = "export default [{ linterOptions: { reportUnusedDisableDirectives: 'error' }, rules: \
    { 'prefer-const': 'error', 'no-var': 'error', eqeqeq: 'error' } }, { ignores: ['skip/'] }];\n";

pub fn python() -> Sandbox {
    Sandbox::new().with_python().with_config(RUFF)
}

fn web(set: &str) -> Sandbox {
    let project = Sandbox::new().waiting_for_linters().with_node(set).with_config(WEB);
    project.write("eslint.config.mjs", ESLINT);
    project
}

/// A committed file that was never formatted, with an old finding in each function.
pub fn legacy_python(project: &Sandbox) -> String {
    let text: String =
        (0..120).map(|n| format!("def f{n}(a,b):\n    return a+b+missing{n}\n")).collect();
    project.write("old.py", &text);
    project.commit();
    text
}

#[test]
#[ignore = "needs real tools"]
fn a_messy_edit_is_formatted_and_the_agent_sees_the_lines() {
    let project = python();
    let answer = project.agent_writes("src/a.py", "x = 1\ny = [\n  1,\n  2\n]\n");
    assert_eq!(project.read("src/a.py"), "x = 1\ny = [1, 2]\n");
    assert_eq!(
        answer.for_agent(),
        "ruff-format changed src/a.py. These lines now read:\n2\ty = [1, 2]"
    );
    assert_eq!(answer.for_person(), "");
    project.agent_edits("src/a.py", "y = [1, 2]", "y = [1, 3]").assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn a_large_change_is_given_as_line_ranges() {
    let project = python();
    let answer = project
        .agent_writes("a.py", &(0..400).map(|n| format!("x{n}={n}\ny = 1\n")).collect::<String>());
    assert_eq!(
        answer.for_agent(),
        "ruff-format changed a.py at lines 1-799. Read them before you edit them again."
    );
}

#[test]
#[ignore = "needs real tools"]
fn black_gofmt_and_rustfmt_format_with_their_projects_settings() {
    let config = "[lang.python]\nfix = [\"black\"]\n[lang.go]\nfix = [\"gofmt\"]\n[lang.rust]\nfix = [\"rustfmt\"]\n";
    let project = Sandbox::new().with_python().with_go().with_config(config);
    project.write("pyproject.toml", "[tool.black]\nskip-string-normalization = true\n");
    project.agent_writes("a.py", "x='a'\n");
    assert_eq!(project.read("a.py"), "x = 'a'\n");
    project.agent_writes("a.go", "package a\nfunc  F( ) {}\n");
    assert_eq!(project.read("a.go"), "package a\n\nfunc F() {}\n");

    project.write("Cargo.toml", "[workspace]\n[workspace.package]\nedition = \"2021\"\n");
    project.write("one/Cargo.toml", "[package]\nname = \"one\"\nedition.workspace = true\n");
    project.write("rustfmt.toml", "tab_spaces = 2\n");
    project.write("one/src/child.rs", "fn  messy( ){}\n");
    project.agent_writes("one/src/lib.rs", "mod child;\nmod absent;\nasync fn f(){g();h();}\n");
    assert_eq!(
        project.read("one/src/lib.rs"),
        "mod absent;\nmod child;\nasync fn f() {\n  g();\n  h();\n}\n"
    );
    assert_eq!(project.read("one/src/child.rs"), "fn  messy( ){}\n");
}

#[test]
#[ignore = "needs real tools"]
fn eslint_and_prettier_give_the_serial_result_in_both_major_versions() {
    for set in ["node", "node-previous"] {
        let project = web(set);
        let answer = project.agent_writes("src/a.js", "var a = 1;a+=1\nexport const b=a==2\n");
        let fixed = "let a = 1;\na += 1;\nexport const b = a == 2;\n";
        assert_eq!(project.read("src/a.js"), fixed, "{set}: {answer:?}");
        assert_has(answer.for_agent(), "src/a.js:3:20 eqeqeq Expected '===' and instead saw '=='.");

        project.write(".prettierignore", "skip/\n");
        project.agent_writes("skip/b.js", "var a=1\n").assert_silent();
        assert_eq!(project.read("skip/b.js"), "var a=1\n");
    }
}

#[test]
#[ignore = "needs real tools"]
fn an_unused_import_waits_for_stop() {
    let project = python();
    project.prompt();
    project.agent_writes("a.py", "import json\nimport os\n\nx = 1\n").assert_silent();
    project.agent_edits("a.py", "x = 1", "x = json.dumps(1)").assert_silent();
    assert!(!project.stop().blocks());
    assert_eq!(project.read("a.py"), "import json\n\nx = json.dumps(1)\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_suppression_and_a_second_import_wait_for_the_edit_that_needs_them() {
    let project = python();
    project.write("ruff.toml", "lint.extend-select = ['RUF100']\n");
    project.prompt();
    let text = "import os\n\na = 1  # noqa: F821\nb = 1  # noqa: F821\n\n\ndef f():\n    import os\n\n    return os\n";
    project.agent_writes("a.py", text).assert_silent();
    project.agent_edits("a.py", "a = 1", "a = os.sep + injected").assert_silent();
    assert!(!project.stop().blocks());
    let finished = text.replace("a = 1", "a = os.sep + injected");
    assert_eq!(project.read("a.py"), finished.replace("b = 1  # noqa: F821", "b = 1"));
}

#[test]
#[ignore = "needs real tools"]
fn let_waits_for_stop_and_suppressions_survive() {
    let project = web("node");
    let kept = "// eslint-disable-next-line prefer-const\nlet kept = 0;\n";
    project.prompt();
    project.agent_writes("a.js", &format!("{kept}let n = 0;\nlet m = 0;\n")).assert_silent();
    project.agent_edits("a.js", "let m = 0;", "let m = 0;\nn += 1;").assert_silent();
    assert!(!project.stop().blocks());
    assert_eq!(project.read("a.js"), format!("{kept}let n = 0;\nconst m = 0;\nn += 1;\n"));

    let project = python();
    project.agent_writes("a.py", "import os  # noqa: F401\n").assert_silent();
    assert_eq!(project.read("a.py"), "import os  # noqa: F401\n");
}

#[test]
#[ignore = "needs real tools"]
fn lint_fixes_can_all_apply_at_once_or_all_wait() {
    let text = "import os\n\nx = f\"a\"\n";
    for (setting, after_edit) in
        [("all", "x = \"a\"\n"), ("safe", "import os\n\nx = \"a\"\n"), ("none", text)]
    {
        let project = python().with_config(&format!("{RUFF}[edit]\nlint-fixes = \"{setting}\"\n"));
        assert_lacks(project.agent_writes("a.py", text).for_agent(), "F541");
        assert_eq!(project.read("a.py"), after_edit, "{setting}");
        assert!(!project.stop().blocks());
        assert_eq!(project.read("a.py"), "x = \"a\"\n", "{setting}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn formatting_can_wait_for_the_batch_or_for_stop() {
    let project = python().with_config(&format!("{RUFF}[edit]\nwhen = \"batch\"\n"));
    project.agent_writes("a.py", "x=1\n").assert_silent();
    project.agent_edits("a.py", "x=1", "x=2").assert_silent();
    assert_has(project.hook("PostToolBatch", json!({})).for_agent(), "1\tx = 2");
    project.hook("PostToolBatch", json!({})).assert_silent();
    project.agent_writes("older_client.py", "x=1\n").assert_silent();
    project.stop();
    assert_eq!(project.read("older_client.py"), "x = 1\n");

    let project = python().with_config(&format!("{RUFF}[edit]\nwhen = \"stop\"\n"));
    project.agent_writes("a.py", "x=1\n").assert_silent();
    project.hook("PostToolBatch", json!({})).assert_silent();
    project.stop();
    assert_eq!(project.read("a.py"), "x = 1\n");
}

#[test]
#[ignore = "needs real tools"]
fn an_open_bracket_gets_one_short_note_and_its_lines_are_formatted_once_it_closes() {
    let project = python();
    project.write("a.py", "old=1\nb = 2\nc = 3\nd = 4\n");
    let answer = project.agent_edits("a.py", "b = 2\nc = 3", "b=5\nc = (3");
    assert_eq!(project.read("a.py"), "old=1\nb=5\nc = (3\nd = 4\n");
    assert!(
        answer.for_agent().starts_with("a.py:4:") && answer.for_agent().lines().count() == 1,
        "{answer:?}"
    );
    project.agent_edits("a.py", "(3", "3");
    assert_eq!(project.read("a.py"), "old=1\nb = 5\nc = 3\nd = 4\n");
}

#[test]
#[ignore = "needs real tools"]
fn in_a_never_formatted_file_only_the_edit_changes_and_only_the_new_finding_is_told_once() {
    let project = python();
    let text = legacy_python(&project);
    project.prompt();
    let answer = project.agent_edits("old.py", "a+b+missing60\n", "a-b+missing60+fresh\n");
    assert_eq!(
        project.read("old.py"),
        text.replace("a+b+missing60\n", "a - b + missing60 + fresh\n")
            .replace("fresh\n", "fresh\n\n\n")
    );
    assert_eq!(answer.for_agent().matches("F821").count(), 1, "{answer:?}");
    assert_has(answer.for_agent(), "old.py:122:32 F821 Undefined name `fresh`");

    let answer = project.agent_edits("old.py", "def f0(", "# moves every line\ndef f0(");
    answer.assert_silent();
    let stop = project.stop();
    assert_eq!(stop.reason().matches("F821").count(), 1);
    assert_has(stop.reason(), "old.py:123:32 F821 Undefined name `fresh`");
    project.agent_edits("old.py", " + fresh", "");
    assert!(!project.stop_again().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn a_formatter_without_ranges_changes_only_the_edit_even_when_it_would_indent_every_line() {
    let project = web("node");
    let body: String = (0..30).map(|n| format!("    call('{n}')\r\n")).collect();
    let text = format!("export function f() {{\r\n{body}}}\r\n");
    project.write("a.ts", &text);
    project.agent_edits("a.ts", "call('7')", "call( 'seven',\r\n 7 )");
    assert_eq!(project.read("a.ts"), text.replace("    call('7')", "  call(\"seven\", 7);"));
}

#[test]
#[ignore = "needs real tools"]
fn a_part_that_would_change_the_meaning_is_not_applied() {
    let project = python();
    project.write("a.py", "def f(x):\n  a = 1\n  b = 2\n  return a + b + x\n");
    project.agent_edits("a.py", "b = 2", "b=3").assert_silent();
    assert_eq!(project.read("a.py"), "def f(x):\n  a = 1\n  b=3\n  return a + b + x\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_formatted_file_stays_wholly_formatted() {
    let project = Sandbox::new().with_go().with_config("[lang.go]\nfix = [\"gofmt\"]\n");
    project.write("a.go", "package a\n\ntype T struct {\n\tA int\n\tB int\n}\n");
    project.agent_edits("a.go", "\tB int", "\tLonger int");
    assert_eq!(
        project.read("a.go"),
        "package a\n\ntype T struct {\n\tA      int\n\tLonger int\n}\n"
    );
}

#[test]
#[ignore = "needs real tools"]
fn lines_all_formats_a_never_formatted_file_whole() {
    let project = python().with_config(&format!("{RUFF}[edit]\nlines = \"all\"\n"));
    project.write("a.py", "a=1\nb=2\n");
    project.agent_edits("a.py", "b=2", "b=3");
    assert_eq!(project.read("a.py"), "a = 1\nb = 3\n");
}

#[test]
#[ignore = "needs real tools"]
fn stop_removes_the_import_that_the_edit_orphaned_and_not_one_that_was_unused_before() {
    let project = python();
    project.write("a.py", "import os\nimport sys\n\nold=1\n\nprint(os.sep)\n");
    project.agent_edits("a.py", "os.sep", "1");
    assert!(!project.stop().blocks());
    assert_eq!(project.read("a.py"), "import sys\n\nold=1\n\nprint(1)\n");
}

#[test]
#[ignore = "needs real tools"]
fn the_usual_edit_costs_one_run_of_the_formatter() {
    let config = "[lang.python]\nfix = [\"counted\"]\n[tool.counted]\ncommand = \"./counted\"\nstdin = true\n";
    let project = python().with_config(config);
    project.script("counted", "echo >>runs; exec ruff format -");
    project.write("a.py", "a = 1\nb = 2\nc = 3\n");
    project.agent_edits("a.py", "b = 2", "def f(x,y): return (x,\n y)");
    assert_eq!(project.read("a.py"), "a = 1\n\n\ndef f(x, y):\n    return (x, y)\n\n\nc = 3\n");
    assert_eq!(project.read("runs"), "\n");
}

#[test]
#[ignore = "needs real tools"]
fn without_the_earlier_text_the_replacement_or_the_commit_shows_what_was_touched() {
    let project = python();
    project.write("a.py", "a=1\nb=2\nc=3\n");
    project.commit();
    let report =
        |input| project.hook("PostToolUse", json!({ "tool_name": "Edit", "tool_input": input }));
    project.write("a.py", "a=1\nb=5\nc=3\n");
    report(json!({ "file_path": project.path("a.py") }));
    assert_eq!(project.read("a.py"), "a=1\nb = 5\nc=3\n");

    project.write("untracked.py", "a=1\nb=6\n");
    report(
        json!({ "file_path": project.path("untracked.py"), "old_string": "b=2", "new_string": "b=6" }),
    );
    assert_eq!(project.read("untracked.py"), "a=1\nb = 6\n");
}

#[test]
#[ignore = "needs real tools"]
fn lines_that_the_person_saved_between_two_edits_stay_theirs() {
    let project = python();
    project.write("a.py", "a = 1\nb = 2\nc = 3\n");
    project.agent_edits("a.py", "a = 1", "a=4");
    project.write("a.py", "a = 4\nb=theirs\nc = 3\n");
    assert_lacks(project.agent_edits("a.py", "c = 3", "c=5").for_agent(), "F821");
    assert!(!project.stop().blocks());
    assert_eq!(project.read("a.py"), "a = 4\nb=theirs\nc = 5\n");
}

#[test]
fn a_users_own_tools_work_on_stdin_and_on_a_copy() {
    let project = Sandbox::new().with_config(
        r#"
        [lang.sql]
        extensions = ["*.SQL"]
        fix = ["upper", "squeeze"]
        check = ["no-star"]
        [tool.upper]
        command = "tr a-z A-Z"
        stdin = true
        [tool.squeeze]
        command = ["./scripts/squeeze", "{file}"]
        [tool.no-star]
        command = ["./scripts/no-star", "{file}"]
        "#,
    );
    project.script("scripts/squeeze", r#"text=$(tr -s ' ' <"$1"); echo "$text" >"$1""#);
    project.script(
        "scripts/no-star",
        r#"! grep -Hn '\*' "$1" | sed 's/\(:[0-9]*\):.*/\1: name the columns/' | grep ."#,
    );
    let answer = project.agent_writes("db/q.sql", "select   1;\nselect  *;\n");
    assert_eq!(project.read("db/q.sql"), "SELECT 1;\nSELECT *;\n");
    assert_has(answer.for_agent(), "upper and squeeze changed db/q.sql.");
    assert_has(answer.for_agent(), "db/q.sql:2 no-star name the columns");
    assert_eq!(project.path("db").read_dir().unwrap().count(), 1);
}

#[test]
#[ignore = "needs real tools"]
fn a_script_is_known_by_its_shebang_and_keeps_its_mode() {
    let project = python();
    project.script("tool", "");
    project.agent_writes("tool", "#!/usr/bin/env python3\nprint( 1 )\n");
    assert_eq!(project.read("tool"), "#!/usr/bin/env python3\nprint(1)\n");
    assert_eq!(project.shell("./tool").stdout, "1\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_notebook_edit_is_formatted() {
    let project = python();
    let cell = json!({ "cell_type": "code", "id": "c1", "metadata": {}, "source": ["x=2"], "outputs": [], "execution_count": null });
    let notebook = json!({ "cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5 });
    project.write("nb.ipynb", format!("{notebook:#}\n"));
    project.hook("PostToolUse", json!({ "tool_name": "NotebookEdit", "tool_input": { "notebook_path": project.path("nb.ipynb") } }));
    assert_has(&project.read("nb.ipynb"), "\"x = 2\"");
}

#[test]
#[ignore = "needs real tools"]
fn any_file_name_reaches_that_file_alone() {
    let project = web("node").with_python().with_config(&format!("{WEB}{RUFF}"));
    project.write("app/i/page.tsx", "x=1\n");
    for name in ["src/my file.ts", "app/[id]/page.tsx", "é $(touch pwned);'\".ts"] {
        project.agent_writes(name, "x=1\n");
        assert_eq!(project.read(name), "x = 1;\n", "{name}");
    }
    for name in ["-x.py", "UPPER.PY", "new\nline.py", &format!("{}.py", "n".repeat(250))] {
        project.agent_writes(name, "x=1\n");
        assert_eq!(project.read(name), "x = 1\n", "{name}");
    }
    assert_eq!(project.read("app/i/page.tsx"), "x=1\n");
    assert!(!project.path("pwned").exists());
}

#[test]
#[ignore = "needs real tools"]
fn files_that_are_not_the_agents_to_format_are_untouched() {
    let project =
        web("node").with_python().with_config(&format!("exclude = [\"third/\"]\n{WEB}{RUFF}"));
    project.write(".gitignore", "out/\n");
    project.write("ruff.toml", "exclude = [\"legacy\"]\n");
    for (name, text) in [
        ("pnpm-lock.yaml", "a:   1\n"),
        ("gen.py", "# Code generated by a tool. DO NOT EDIT.\nx=1\n"),
        ("merge.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"),
        ("binary.py", "x=1\0\n"),
        ("third/a.py", "x=1\n"),
        ("out/a.py", "x=1\n"),
        ("legacy/a.py", "x=1\n"),
        ("../elsewhere/a.py", "x=1\n"),
    ] {
        project.agent_writes(name, text).assert_silent();
        assert_eq!(project.read(name), text, "{name}");
    }
    link(&project.outside.join("elsewhere"), &project.path("way-out"));
    link(&project.outside.join("elsewhere/a.py"), &project.path("linked.py"));
    project.agent_writes("way-out/a.py", "x=2\n").assert_silent();
    project.agent_writes("linked.py", "x=3\n").assert_silent();
    assert!(!project.stop().blocks());
    assert_eq!(project.read("../elsewhere/a.py"), "x=3\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_link_within_the_project_stays_a_link() {
    let project = python();
    project.write("real.py", "");
    link("real.py".as_ref(), &project.path("alias.py"));
    project.agent_writes("alias.py", "x=1\n");
    assert_eq!(project.read("real.py"), "x = 1\n");
    assert!(project.path("alias.py").is_symlink());
}

#[test]
#[ignore = "needs real tools"]
fn an_empty_list_is_off_and_a_tool_on_the_path_is_no_reason() {
    let project = python().with_config("[lang.python]\nfix = []\n");
    project.write("ruff.toml", "");
    project.agent_writes("a.py", "x=1\n").assert_silent();
    assert_eq!(project.read("a.py"), "x=1\n");

    let project = Sandbox::new().with_python().with_config("");
    project.agent_writes("a.py", "x=1\n").assert_silent();
    assert_eq!(project.read("a.py"), "x=1\n");
}
