//! A finding is old only if the earlier tree had it, with its own packages and generated files.

use serde_json::json;

use super::project;
use crate::support::{Sandbox, assert_has, assert_lacks, eventually, link, toolbox};

const TSC: &str = "[lang.typescript]\nfix = []\ncheck = [\"tsc\"]\n[gate.tests]\nrun = \"true\"\n";
const SETTINGS: &str = r#"{ "compilerOptions": { "strict": true, "types": [], "lib": ["es5"] } }"#;
const CALLER: &str = "import { parse } from \"lib\";\nexport const a = parse;\n";

/// It has the real tsc, and a package `lib` that exports `parse`.
fn typed(more_config: &str, files: &[(&str, &str)]) -> Sandbox {
    let own = [
        ("tsconfig.json", SETTINGS),
        ("package.json", "{}\n"),
        (".gitignore", "node_modules\ngen\n"),
    ];
    let project = project(&format!("{more_config}{TSC}"), &[&own, files].concat());
    std::fs::create_dir_all(project.path("node_modules/.bin")).unwrap();
    let tsc = toolbox("node").join("node_modules/typescript/bin/tsc");
    link(&tsc, &project.path("node_modules/.bin/tsc"));
    install(&project, "parse");
    project
}

fn install(project: &Sandbox, export: &str) {
    let _ = std::fs::remove_dir_all(project.path("node_modules/lib"));
    project.write("node_modules/lib/index.d.ts", format!("export const {export}: number;\n"));
}

/// Waits until the background has run tsc on the present files.
fn await_tsc(project: &Sandbox) {
    let is_current = |line: &str| line.starts_with("tsc") && line.contains("as they are now");
    assert!(eventually(|| project.run(&["status"]).stdout.lines().any(is_current)));
    assert!(eventually(|| project.status()["running"] == json!([])));
}

#[test]
#[ignore = "needs real tools"]
fn an_error_that_an_upgrade_brings_to_an_untouched_file_is_new() {
    let project = typed("", &[("a.ts", CALLER), ("b.ts", CALLER)]);
    project.prompt();
    install(&project, "read");
    project.agent_writes("a.ts", &CALLER.replace("parse", "read"));
    let stop = project.stop();
    assert_has(stop.reason(), "b.ts:1:10");
    assert_has(stop.reason(), "may be old");
}

#[test]
#[ignore = "needs real tools"]
fn an_error_that_the_prompt_found_in_place_stays_old_after_an_upgrade() {
    let project = typed("", &[("a.ts", CALLER), ("old.ts", "export const n: number = \"\";\n")]);
    project.prompt();
    project.agent_writes("c.ts", "export const c = 1;\n");
    assert!(!project.stop().blocks());
    project.write("c.ts", "export const c = 2;\n");
    project.prompt();
    await_tsc(&project);
    install(&project, "read");
    project.agent_writes("c.ts", "export const c = 3;\n");
    let stop = project.stop();
    assert_has(stop.reason(), "a.ts:1:10");
    assert_lacks(stop.reason(), "old.ts");
}

#[test]
#[ignore = "needs real tools"]
fn regenerated_types_start_the_checker_whether_they_are_ignored_or_excluded() {
    for (file, config) in [("gen/row", ""), ("row.gen", "exclude = [\"*.gen.*\"]\n")] {
        let user = format!(
            "import type {{ Row }} from \"./{file}\";\nexport const f = (r: Row) => r.left;\n"
        );
        let project = typed(config, &[("use.ts", &user)]);
        project.write(&format!("{file}.ts"), "export type Row = { left: number };\n");
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", "Types", "--allow-empty"]);
        project.write("../generate.sh", format!("echo 'export type Row = {{}};' >{file}.ts\n"));
        project.prompt();
        project.agent_runs("sh ../generate.sh");
        assert_has(project.stop().reason(), "use.ts:2:");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_finding_that_an_install_has_mended_is_neither_delivered_nor_blocks() {
    let project = typed("", &[("a.ts", CALLER)]);
    project.prompt();
    let call = project.write_as_agent("b.ts", &CALLER.replace("lib", "other"));
    project.hook("PostToolUse", call.clone());
    project.hook("PostToolBatch", json!({ "tool_calls": [call] }));
    await_tsc(&project);
    project.write("node_modules/other/index.d.ts", "export const parse: number;\n");
    project.agent_runs("true").assert_silent();
    project.stop().assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn a_subagent_is_held_for_the_type_errors_that_it_caused() {
    let project = typed("", &[("a.ts", CALLER)]);
    project.prompt();
    let subagent = json!({ "agent_id": "one", "agent_type": "general-purpose" });
    project.hook("SubagentStart", subagent.clone());
    let mut call = project.write_as_agent("b.ts", "export const n: number = \"\";\n");
    call["agent_id"] = "one".into();
    project.hook("PostToolUse", call);
    assert_has(project.hook("SubagentStop", subagent).reason(), "b.ts:1:14");
}
