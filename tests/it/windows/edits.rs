//! Setting up, and edits with and without workers.

use std::fs;

use serde_json::{Value, json};

use super::{RIGHT, TEST, calculator, project, tools};
use crate::support::{Sandbox, assert_has, assert_lacks, link};

#[test]
#[ignore = "needs real tools"]
fn heavy_init_and_doctor_succeed_and_python_is_formatted_with_its_line_ends() {
    let project = project("");
    fs::remove_file(project.path("formatters.toml")).unwrap();
    project.write("pyproject.toml", "[tool.ruff]\nline-length = 100\n");
    project.write("calc.py", RIGHT.replace('\n', "\r\n"));
    project.write("test_calc.py", TEST);
    let init = project.run(&["init", "--gate", "pytest -q"]);
    assert_eq!(init.code, 0, "{init:?}");
    project.commit();
    // The form that needs no shell, since PowerShell does not run under Wine.
    project.write(".claude/settings.json", wiring_without_shell(&project));
    let doctor = project.run(&["doctor"]);
    assert_eq!(doctor.code, 0, "{}", doctor.stdout);

    project.prompt();
    project.agent_edits("calc.py", "a + b", "a+b+0");
    assert_eq!(project.read("calc.py"), "def add(a, b):\r\n    return a + b + 0\r\n");
    let answer = project.agent_writes("src/été/ünï.py", "print( naïve )\n");
    assert_eq!(project.read("src/été/ünï.py"), "print(naïve)\n");
    assert_has(answer.for_agent(), "src/été/ünï.py");
    assert_has(answer.for_agent(), "`naïve`");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_black_keeps_text_that_the_code_page_lacks_and_a_hard_link_is_not_parted() {
    let project = calculator("");
    project.write("pyproject.toml", "[tool.black]\n");
    project.agent_writes("表.py", "name = '表é'\n");
    assert_eq!(project.read("表.py"), "name = \"表é\"\n");

    fs::hard_link(project.path("calc.py"), project.outside.join("other.py")).unwrap();
    let answer = project.agent_edits("calc.py", "a + b", "a+b");
    assert_has(&project.read("calc.py"), "a+b");
    assert_has(&answer.0.to_string(), "hard links");
}

/// What `init` wrote, with editgate's own arguments in place of each line.
pub fn wiring_without_shell(project: &Sandbox) -> String {
    let mut settings: Value = serde_json::from_str(&project.read(".claude/settings.json")).unwrap();
    let groups = settings["hooks"].as_object_mut().unwrap().values_mut();
    for group in groups.flat_map(|all| all.as_array_mut().unwrap()) {
        for hook in group["hooks"].as_array_mut().unwrap() {
            let line = hook["command"].as_str().unwrap().rsplit_once("editgate hook").unwrap().1;
            let flags = line.split([';', '|']).next().unwrap().split_whitespace();
            hook["args"] = json!(Vec::from_iter(["hook"].into_iter().chain(flags)));
            hook["command"] = json!("editgate");
        }
    }
    settings.to_string()
}

pub fn with_node(project: Sandbox) -> Sandbox {
    link(&tools(r"node\node_modules"), &project.path("node_modules"));
    project
}

#[test]
#[ignore = "needs real tools"]
fn heavy_workers_serve_edits_and_hold_no_folder() {
    let project = with_node(project("[edit]\ntimeout = \"3m\"\n")).waiting_for_linters();
    project.write("web/package.json", "{}\n");
    project.write("web/.prettierrc", "{}\n");
    project.write("web/eslint.config.mjs", "export default [{ rules: { \"no-undef\": 2 } }];\n");
    project.commit();
    project.prompt();
    for name in ["première", "seconde"] {
        let answer = project.agent_writes("web/a.js", &format!("export const a = {name}( 1 )\n"));
        assert_eq!(project.read("web/a.js"), format!("export const a = {name}(1);\n"));
        assert_has(answer.for_agent(), &format!("'{name}' is not defined"));
    }
    let workers = project.run(&["worker", "status"]).stdout;
    for tool in ["prettier", "eslint"] {
        let row = workers.lines().find(|row| row.starts_with(tool)).expect(&workers);
        assert!(row.split_whitespace().nth(2) != Some("0"), "{workers}");
    }
    assert_has(&workers, "\\web\n");
    assert_lacks(&workers, "runs cold");
    let mixed = regex::Regex::new(r"\\\S*/|/\S*\\").unwrap();
    for command in [&["explain", "web/a.js"][..], &["check", "web/a.js"], &["status"], &["log"]] {
        let said = project.run(command).stdout;
        assert!(!said.is_empty() && !mixed.is_match(&said), "{command:?}: {said}");
    }
    project.git(&["mv", "web", "site"]);
    fs::remove_dir_all(project.path("site")).unwrap();
}
