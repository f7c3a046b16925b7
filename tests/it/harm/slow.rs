//! A slow linter holds up neither the formatter nor the agent.

use super::listing;
use crate::support::{Sandbox, assert_has, assert_lacks};

/// An ESLint that takes this long over any text with the word `slow`, and then prettier.
fn with_slow_eslint(seconds: u32) -> Sandbox {
    let project = listing("javascript", &["eslint", "prettier"]).with_node("node");
    let config = format!(
        "const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, {seconds}e3);
         const create = (context) => (context.sourceCode.text.includes('slow') && pause(), {{}});
         const rules = {{ 'own/pause': 2, 'no-var': 2, eqeqeq: 2 }};
         export default [{{ plugins: {{ own: {{ rules: {{ pause: {{ create }} }} }} }}, rules }}];"
    );
    project.write("eslint.config.mjs", config);
    project.commit();
    project
}

#[test]
#[ignore = "needs real tools"]
fn a_linter_that_hangs_leaves_the_formatter_its_run() {
    let config = "edit.timeout = '8s'\nlang.python.fix = ['hung', 'ruff-format']
        tool.hung = { command = 'sleep 999', stdin = true, role = 'linter' }";
    let project = Sandbox::new().with_python().with_config(config);
    project.write("a.py", "old=1\nb = 2\n");
    let answer = project.agent_edits("a.py", "b = 2", "b=3");
    assert_eq!(project.read("a.py"), "old=1\nb = 3\n");
    assert_has(answer.for_person(), "hung timed out after ");
    assert_has(answer.for_person(), " on a.py.");
    assert_lacks(answer.for_person(), "ruff-format");
}

#[test]
#[ignore = "needs real tools"]
fn an_edit_goes_on_without_a_slow_linter_whose_fixes_and_findings_come_at_stop() {
    let mut project = with_slow_eslint(2).waiting_for_linters();
    project.prompt();
    project.agent_writes("first.js", "f();\n");
    let eslint = |project: &Sandbox| {
        let status = project.run(&["worker", "status"]).stdout;
        let row = status.lines().find(|row| row.starts_with("eslint")).unwrap();
        row.split_whitespace().nth(1).unwrap().to_owned()
    };
    let warm = eslint(&project);

    project = project.with_env("EDITGATE_EDIT_WAIT", "1s");
    let answer = project.agent_writes("a.js", "export function f(slow){var a=slow==1;return a}\n");
    assert_has(&project.read("a.js"), "  var a = slow == 1;\n");
    assert_lacks(answer.for_agent(), "eqeqeq");
    assert_eq!(answer.for_person(), "");

    assert_has(project.stop().reason(), "eqeqeq");
    assert_has(&project.read("a.js"), "  let a = slow == 1;\n");
    assert_eq!(eslint(&project), warm, "the worker that was not waited for goes on");
}

#[test]
#[ignore = "needs real tools"]
fn at_stop_a_linter_may_take_longer_than_an_edit_could_spare() {
    let project = with_slow_eslint(16)
        .with_config("edit.when = 'stop'\nlang.javascript.fix = ['eslint', 'prettier']");
    project.prompt();
    project.agent_writes("a.js", "export const f = (slow) => slow == 1;\n");
    assert_has(project.stop().reason(), "eqeqeq");
}

#[test]
#[ignore = "needs real tools"]
fn an_edit_waits_for_formatters_and_the_users_own_fixers_but_not_for_checkers() {
    let config = "lang.python = { fix = ['own', 'ruff-format'], check = ['fussy'] }
        tool.own = { command = './own', stdin = true, role = 'linter' }
        tool.fussy.command = './fussy {file}'";
    let project = Sandbox::new().with_python().with_config(config);
    project.script("own", "sleep 0.3; exec tr a b");
    project.script("fussy", r#"sleep 2; echo "$1:1: too plain"; exit 1"#);
    let project = project.with_env("EDITGATE_EDIT_WAIT", "100ms");
    let answer = project.agent_writes("a.py", "a=1\n");
    assert_eq!(project.read("a.py"), "b = 1\n");
    assert_lacks(answer.for_agent(), "too plain");
    assert_has(project.stop().reason(), "too plain");
}
