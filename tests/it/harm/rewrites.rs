//! A fix at Stop that changes more than layout is told, and none is made to an excluded file.

use serde_json::json;

#[cfg(unix)]
use super::after_turn;
use super::with_ruff;
use crate::support::{Sandbox, assert_has, assert_lacks};

const TOLD: &str = "apps.py: ruff-check removed `import signals`";

/// The agent has added an import that is there for its side effect.
fn with_import(more: &str, subagent: Option<&str>) -> Sandbox {
    let project = with_ruff("");
    project.write("formatters.toml", project.read("formatters.toml") + more);
    project.write("apps.py", "def ready():\n    return 1\n");
    project.commit();
    project.prompt();
    let mut edit =
        project.write_as_agent("apps.py", "def ready():\n    import signals\n\n    return 1\n");
    edit["agent_id"] = json!(subagent);
    project.hook("PostToolUse", edit);
    project
}

#[test]
#[ignore = "needs real tools"]
fn the_agent_hears_if_it_is_blocked_and_otherwise_the_person() {
    let stop = with_import("gate.t.run = 'false'", None).stop();
    assert_has(stop.reason(), TOLD);
    assert_lacks(stop.for_person(), TOLD);

    let stop = with_import("gate.t.run = 'true'", None).stop();
    assert!(!stop.blocks());
    assert_has(stop.for_person(), TOLD);

    let stop = with_import("", Some("one")).hook("SubagentStop", json!({ "agent_id": "one" }));
    assert_has(stop.for_person(), TOLD);
}

#[test]
#[ignore = "needs real tools"]
fn layout_is_not_told() {
    let project = with_ruff("");
    let more = "edit.when = 'stop'\ngate.t.run = 'true'";
    project.write("formatters.toml", project.read("formatters.toml") + more);
    project.commit();
    project.prompt();
    let text = format!("if (1):\n  a=print('{0}','{0}');b=0XFF\n", "word ".repeat(10));
    project.agent_writes("a.py", &text);
    project.stop().assert_silent();
    assert_ne!(project.read("a.py"), text);
}

#[cfg(unix)]
#[test]
fn a_tool_is_asked_which_files_the_project_excludes() {
    let config = "detect = false\nlang.php.fix = ['php-cs-fixer']\nlang.scala.fix = ['scalafmt']\n";
    let project = Sandbox::new().with_config(config);
    // Stand-ins, which answer as the two tools' sources do.
    project.script(
        "../bin/php-cs-fixer",
        "[ $1 = list-files ] && exec echo \"'./src/a.php'\"\nfor file; do :; done\necho fixed >$file",
    );
    project.script(
        "../bin/scalafmt",
        "case $* in *--stdin*) cat >/dev/null; echo fixed ;; */old/*)\n\
         echo 'No files formatted/tested. Verify include/exclude filters' >&2; exit 1 ;; esac",
    );
    let bin = project.path("../bin");
    let project = project.with_path(&bin);
    for name in ["a.php", "a.scala"] {
        assert_eq!(after_turn(&project, &format!("src/{name}"), "fixed\n", "new\n"), "fixed\n");
        assert_eq!(after_turn(&project, &format!("old/{name}"), "fixed\n", "new\n"), "new\n");
    }
}
