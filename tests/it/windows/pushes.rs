//! The agent's commits and pushes, and the checkouts in which they are judged.

use serde_json::json;

use super::{RIGHT, WRONG, calculator};
use crate::support::{Sandbox, assert_has};

/// Why the command is denied, or nothing.
pub fn objection(project: &Sandbox, tool: &str, command: &str) -> String {
    let call = json!({ "tool_name": tool, "tool_input": { "command": command } });
    let answer = project.hook("PreToolUse", call).0;
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().to_owned()
}

pub fn add_remote(project: &Sandbox) {
    project.git(&["init", "-q", "--bare", "../remote.git"]);
    project.git(&["remote", "add", "origin", "../remote.git"]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_commit_is_judged() {
    let project = calculator("[gate.tests]\nrun = \"pytest -q\"\non = [\"commit\"]\n");
    project.agent_writes("calc.py", WRONG);
    assert_has(&objection(&project, "PowerShell", "git commit -am Change"), "déjà vu");
    project.agent_writes("calc.py", &RIGHT.replace("a + b", "b + a"));
    assert_eq!(objection(&project, "PowerShell", "git commit -am Change"), "");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_push_from_a_dirty_tree_judges_the_commit_and_copies_no_large_neighbour() {
    let project = calculator("[gate.tests]\nrun = \"cat ../shared.txt && pytest -q\"\n");
    add_remote(&project);
    project.write("../shared.txt", "settings\n");
    project.write("../large.iso", vec![0; 1 << 20]);
    project.write("calc.py", WRONG);
    project.commit();
    project.write("calc.py", RIGHT);
    assert_has(&objection(&project, "PowerShell", "git push origin main"), "déjà vu");

    project.commit();
    project.write("calc.py", WRONG);
    let push = project.run(&["pre-push"]);
    assert_eq!(push.code, 0, "{push:?}");
    let kept = ignore::WalkBuilder::new(&project.state).standard_filters(false).build().flatten();
    let names: Vec<_> = kept.filter(|it| !it.path_is_symlink()).map(|it| it.into_path()).collect();
    assert!(names.iter().any(|it| it.ends_with("test_calc.py")));
    assert!(!names.iter().any(|it| it.ends_with("large.iso")));
}
