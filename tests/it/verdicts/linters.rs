//! A change to a linter's settings is judged on every file that the linter takes.

use crate::support::{Sandbox, assert_has, assert_lacks};

fn with_ruff() -> Sandbox {
    let project = Sandbox::new().with_python().with_config("lang.python.fix = ['ruff-check']");
    project.write("pyproject.toml", "[project]\nname = 'a'\n[tool.ruff.lint]\nselect = ['F']\n");
    project.write("old.py", "missing()\n");
    project.write("untouched.py", "print(1)\n");
    project.write("edited.py", "print(2)\n");
    project.commit();
    project.prompt();
    project
}

#[test]
#[ignore = "needs real tools"]
fn a_rule_that_is_switched_on_blocks_with_what_it_finds_and_no_old_finding() {
    let project = with_ruff();
    project.agent_edits("edited.py", "print(2)\n", "print(2)\nprint(3)\n");
    project.agent_edits("pyproject.toml", "['F']", "['F', 'T201']");
    let stop = project.stop();
    for place in ["untouched.py:1:1 T201", "edited.py:1:1 T201", "edited.py:2:1 T201"] {
        assert_eq!(stop.reason().matches(place).count(), 1, "{stop:?}");
    }
    assert_lacks(stop.reason(), "old.py");

    project.agent_runs("echo >untouched.py; echo >edited.py");
    assert!(!project.stop().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn a_change_beside_the_linters_section_runs_it_on_nothing() {
    let project = with_ruff();
    project.agent_edits("pyproject.toml", "name = 'a'", "name = 'b'");
    assert!(!project.stop().blocks());
    assert_lacks(&project.run(&["log"]).stdout, "untouched.py");

    project.prompt();
    project.agent_edits("pyproject.toml", "['F']", "['F', 'E']");
    assert!(!project.stop().blocks());
    assert_has(&project.run(&["log"]).stdout, "untouched.py");
}

#[test]
#[ignore = "needs real tools"]
fn settings_that_are_code_count_too() {
    let project = Sandbox::new().with_node("node").with_config("lang.javascript.fix = ['eslint']");
    project.write("eslint.config.mjs", "export default [{ rules: { 'no-debugger': 2 } }];\n");
    project.write("a.js", "debugger;\nf(a == 1);\n");
    project.commit();
    project.prompt();
    project.agent_edits("eslint.config.mjs", "2 }", "2, eqeqeq: 2 }");
    let stop = project.stop();
    assert_has(stop.reason(), "a.js:2:5 eqeqeq");
    assert_lacks(stop.reason(), "no-debugger");
}

#[test]
#[ignore = "needs real tools"]
fn a_linter_that_also_formats_counts_too_whether_or_not_it_does_so_here() {
    for formats in [true, false] {
        let project = Sandbox::new().with_node("node-tools").with_config("");
        let rules = r#"{ "recommended": false, "suspicious": { "noDebugger": "error" } }"#;
        let settings = format!(
            r#"{{ "files": {{ "includes": ["*.js"] }}, "formatter": {{ "enabled": {formats} }}, "linter": {{ "rules": {rules} }} }}"#
        );
        project.write("biome.json", settings);
        project.write("a.js", "debugger;\nf(a == 1);\n");
        project.commit();
        project.prompt();
        project.agent_edits(
            "biome.json",
            r#""noDebugger""#,
            r#""noDoubleEquals": "error", "noDebugger""#,
        );
        let stop = project.stop();
        assert_has(stop.reason(), "a.js:2:5 lint/suspicious/noDoubleEquals");
        assert_lacks(stop.reason(), "noDebugger");
    }
}
