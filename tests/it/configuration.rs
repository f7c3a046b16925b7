//! `formatters.toml`: mistakes in it, the ways people save it, and its schema.

use serde_json::Value;

use crate::edit::RUFF;
use crate::support::{Sandbox, assert_has};

#[test]
fn a_mistake_is_shown_with_its_line_a_caret_and_the_nearest_name() {
    let mistakes = [
        ("excludes = []\n", 1, "did you mean \"exclude\"?"),
        ("[edit]\ntimout = 3\n", 2, "did you mean \"timeout\"?"),
        ("[lang.python]\nfix = [\"pretier\"]\n", 2, "did you mean \"prettier\"?"),
        ("[lang.pyhton]\nfix = []\n", 1, "did you mean \"python\"?"),
        ("[gate.tests]\ncommand = \"true\"\n", 2, "needs `run`"),
        ("[gate.a]\nrun = \"true\"\nafter = [\"b\"]\n", 3, "unknown gate \"b\""),
        ("[stop]\ntimeout = \"soon\"\n", 2, "\"20s\""),
        ("[stop]\nmax-blocks = -1\n", 2, "or \"unlimited\""),
        ("[edit]\nwhen = \"never\"\n", 2, "`batch`"),
        ("[tool.own]\ncommand = \"a | b\"\n", 2, "needs a shell"),
        ("version = 2\n[new]\nedit = 1\n", 1, "upgrade editgate"),
        ("[lang.python\n", 1, "expected `]`"),
        ("[gate.a]\nrun = “true”\n", 2, "quote"),
    ];
    let project = Sandbox::new();
    for (text, line, hint) in mistakes {
        project.write("formatters.toml", text);
        let ran = project.run(&["check"]);
        assert_eq!(ran.code, 2, "{text}");
        for part in [&format!("formatters.toml:{line}:"), "^", hint] {
            assert_has(&ran.stderr, part);
        }
    }
}

#[test]
fn gates_that_wait_in_a_circle_are_named_and_one_that_waits_for_them_is_not() {
    let gate = |(name, after)| format!("[gate.{name}]\nrun = 'true'\nafter = ['{after}']\n");
    let project =
        Sandbox::new().with_config(&[("a", "b"), ("b", "c"), ("c", "b")].map(gate).concat());
    let said = project.run(&["check"]).stderr;
    assert_has(&said, r#"gates "b" and "c" wait for each other"#);
    assert_eq!(said.matches("wait for each other").count(), 1, "{said}");
}

#[test]
#[ignore = "needs real tools"]
fn in_a_hook_the_person_is_warned_once_and_the_rest_applies() {
    let project = Sandbox::new().with_python().with_config(&format!("excludes = []\n{RUFF}"));
    let first = project.agent_writes("a.py", "x=1\n");
    assert_has(first.for_person(), "formatters.toml:1: unknown key \"excludes\"");
    assert_eq!(project.read("a.py"), "x = 1\n");
    project.agent_writes("b.py", "x = 1\n").assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn an_unreadable_file_is_told_to_both_once_and_nothing_is_touched() {
    let project = Sandbox::new().with_python().with_config("[lang.python\n");
    project.write("ruff.toml", "");
    let first = project.agent_writes("a.py", "x=1\n");
    assert_has(first.for_person(), "formatters.toml:1");
    assert_has(first.for_agent(), "formatters.toml:1");
    project.agent_writes("b.py", "x=1\n").assert_silent();
    assert_eq!(project.read("a.py"), "x=1\n");
}

#[test]
#[ignore = "needs real tools"]
fn it_reads_the_same_however_it_was_saved() {
    let clean = format!("{RUFF}[gate.tests]\nrun = '''\ntrue\ntest -f a.py\n'''\n");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 5] = [
        clean.replace('\n', "\r\n").into(),
        format!("\u{feff}{clean}").into(),
        clean.trim_end().into(),
        [b"# caf\xe9\n", clean.as_bytes()].concat(),
        utf16,
    ];
    for bytes in saved {
        let project = Sandbox::new().with_python();
        project.write("formatters.toml", &bytes);
        project.prompt();
        assert_eq!(project.agent_writes("a.py", "x=1\n").for_person(), "");
        assert_eq!(project.read("a.py"), "x = 1\n");
        project.stop().assert_silent();
    }
}

#[test]
#[ignore = "needs real tools"]
fn an_extension_is_understood_in_any_spelling_and_case() {
    for written in [".py", "py", "*.py", "PY", " py "] {
        let project = Sandbox::new().with_python();
        let own = format!("[lang.own]\nextensions = [{written:?}]\nfix = [\"ruff-format\"]\n");
        project.write("formatters.toml", own);
        for name in ["a.py", "B.PY"] {
            project.agent_writes(name, "x=1\n");
            assert_eq!(project.read(name), "x = 1\n", "{written} {name}");
        }
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_last_override_wins_and_a_built_in_tool_keeps_the_keys_not_given() {
    let config = "[[override]]\npaths = [\"old/\"]\nlang.python = { fix = [\"black\"] }\n\
        [[override]]\npaths = [\"old/frozen/\"]\nlang.python = { fix = [] }\n\
        [tool.black]\nargs = [\"--skip-string-normalization\"]\n";
    let project = Sandbox::new().with_python().with_config(&format!("{RUFF}{config}"));
    for (path, expected) in
        [("a.py", "x = \"a\"\n"), ("old/a.py", "x = 'a'\n"), ("old/frozen/a.py", "x='a'\n")]
    {
        project.agent_writes(path, "x='a'\n");
        assert_eq!(project.read(path), expected);
    }
}

#[test]
fn past_the_size_limit_it_is_refused() {
    let project = Sandbox::new().with_config(&"# a comment\n".repeat(400_000));
    let ran = project.run(&["check"]);
    assert_eq!(ran.code, 2);
    assert_has(&ran.stderr, "larger than the limit of 4 MiB");
}

#[test]
fn the_schema_describes_the_keys_and_allows_no_others() {
    let schema: Value = serde_json::from_str(&Sandbox::new().run(&["schema"]).stdout).unwrap();
    for key in ["version", "exclude", "detect", "edit", "stop", "lang", "tool", "gate", "guard"] {
        assert!(schema["properties"][key].is_object(), "{key}");
    }
    assert_eq!(schema["additionalProperties"], false);
    assert!(schema["$defs"]["StopSettings"]["properties"]["max-idle-blocks"].is_object());
}

#[test]
fn a_no_break_space_in_a_gate_is_named() {
    let project = Sandbox::new().with_config("[gate.tests]\nrun = \"echo\u{a0}hello\"\n");
    assert_has(&project.run(&["check"]).stdout, "its `run` has a no-break space");
}
