//! What is not the agent's, or not finished, stays as it is.

use serde_json::json;

use super::{after_turn, listing, with_ruff};
#[cfg(unix)]
use crate::support::Sandbox;
use crate::support::assert_has;

#[test]
#[ignore = "needs real tools"]
fn a_committed_file_keeps_its_line_endings_and_its_mark() {
    let project = listing("javascript", &["prettier"]).with_node("node");
    for earlier in
        ["a();\r\nb();\r\nc();\r\n", "a();\r\nb();\nc();\r\n", "\u{feff}a();\r\nb();\r\n"]
    {
        let result = after_turn(&project, "a.js", earlier, &earlier.replace("b()", "b( 1 )"));
        assert_eq!(result, earlier.replace("b()", "b(1)"));
    }
}

#[test]
#[ignore = "needs real tools"]
fn crlf_stays_though_the_client_sends_the_earlier_text_with_lf() {
    let project = listing("javascript", &["prettier"]).with_node("node");
    project.write("a.js", "a();\r\nb();\r\n");
    project.commit();
    project.prompt();
    let mut edit = project.write_as_agent("a.js", "a();\r\nb( 1 );\r\n");
    edit["tool_response"]["originalFile"] = json!("a();\nb();\n");
    project.hook("PostToolUse", edit);
    assert!(!project.stop().blocks());
    assert_eq!(project.read("a.js"), "a();\r\nb(1);\r\n");
}

#[cfg(unix)]
#[test]
#[ignore = "needs real tools"]
fn an_earlier_text_from_git_goes_through_its_filters() {
    let project = with_ruff("");
    project.git(&["config", "filter.place.clean", "sed s/here/stored/"]);
    project.git(&["config", "filter.place.smudge", "sed s/stored/here/"]);
    project.write(".gitattributes", "*.py filter=place\n");
    project.write("a.py", "here=1\nb = 2\n");
    project.commit();
    project.prompt();
    let mut edit = project.write_as_agent("a.py", "here=1\nb = 2\nc=3\n");
    edit["tool_response"] = json!({ "type": "update" });
    project.hook("PostToolUse", edit);
    project.stop();
    assert_eq!(project.read("a.py"), "here=1\nb = 2\nc = 3\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_file_whose_earlier_text_is_unknown_is_not_a_new_file() {
    let project = with_ruff("");
    project.write("z.py", "a=1\n");
    project.commit();
    project.write("z.py", "a=1\nmine=2\n");
    (0..2001).for_each(|number| project.write(&format!("data/{number}.txt"), "x"));
    project.prompt();
    let mut edit = project.write_as_agent("z.py", "a=1\nmine=2\nnew = 3\n");
    edit["tool_response"] = json!({ "type": "update" });
    project.hook("PostToolUse", edit);
    project.stop();
    assert_eq!(project.read("z.py"), "a=1\nmine=2\nnew = 3\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_formatters_plugin_removes_unused_imports_only_at_stop() {
    let project = listing("typescript", &["prettier"]).with_node("node-plugins");
    project.write(".prettierrc", r#"{ "plugins": ["prettier-plugin-organize-imports"] }"#);
    project.write("a.ts", "export const a = 1;\nexport const z = 1;\n");
    project.write("b.ts", "export const b = 2;\n");
    project.commit();
    project.prompt();
    project.agent_edits("b.ts", "export", "import { a, z } from \"./a\";\n\nexport");
    project.agent_edits("b.ts", "= 2", "= a+1");
    assert_eq!(project.read("b.ts"), "import { a, z } from \"./a\";\n\nexport const b = a + 1;\n");
    project.stop();
    assert_eq!(project.read("b.ts"), "import { a } from \"./a\";\n\nexport const b = a + 1;\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_link_definition_waits_for_the_edit_that_uses_it() {
    for tool in ["markdownlint", "markdownlint-cli2"] {
        let project = listing("markdown", &[tool]).with_node("node-tools");
        project.prompt();
        let used = "# T\n\nText.\n\n[1]: https://example.com/1\n";
        project
            .agent_writes("a.md", &format!("{used}[2]: https://example.com/2\n"))
            .assert_silent();
        project.agent_edits("a.md", "Text", "[Text][1]").assert_silent();
        assert!(!project.stop().blocks());
        assert_eq!(project.read("a.md"), used.replace("Text", "[Text][1]"), "{tool}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_leftover_conflict_marker_is_reported_at_stop_and_never_formatted() {
    let conflict = "# T\n\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> side\n";
    for (path, left, line) in [
        ("a.md", "# T\n\nours\ntheirs\n>>>>>>> side\n", 5),
        ("a.md", "# T\n\nours\n=======\ntheirs\n", 4),
        ("no-tool.txt", "# T\n\n<<<<<<< HEAD\nours\n", 3),
    ] {
        let project = listing("markdown", &["prettier"]).with_node("node");
        project.write(path, "# T\n");
        project.commit();
        project.write(path, conflict);
        project.prompt();
        project.agent_writes(path, left).assert_silent();
        assert_has(project.stop().reason(), &format!("{path}:{line} conflict-marker"));
        project.run(&["fix"]);
        assert_eq!(project.read(path), left);
    }
}

#[cfg(unix)]
#[test]
fn a_tools_copy_of_a_file_is_private() {
    let config = "lang.python.fix = ['mode']\ntool.mode.command = './mode {file}'\n";
    let project = Sandbox::new().with_config(config);
    project.script("mode", r#"ls -l "$1" | cut -c 1-10 >seen"#);
    project.write("a.py", "");
    assert_eq!(project.shell("chmod 600 a.py").code, 0);
    project.agent_writes("a.py", "a = 1\n");
    assert_eq!(project.read("seen"), "-rw-------\n");
}

/// Only root can act as a second user. Anyone else has a second group of their own, at best.
#[cfg(unix)]
#[test]
#[ignore = "needs real tools"]
fn a_replaced_file_keeps_its_group() {
    use std::os::unix::fs::MetadataExt;
    let config = "lang.python.fix = ['upper']\ntool.upper = { command = 'tr a A', stdin = true }\n";
    let project = Sandbox::without_git().with_config(config);
    project.write("a.py", "a\n");
    std::fs::copy(crate::support::EDITGATE, project.outside.join("editgate")).unwrap();
    let (share, as_teammate) = if project.shell("id -u").stdout == "0\n" {
        let launcher = "setpriv --reuid 12346 --regid 12346 --groups 5000";
        ("chown -R 12345:5000 .. && chmod -R g+rwX ..", launcher)
    } else {
        ("chgrp \"$(id -G | awk '{ print $NF }')\" a.py", "")
    };
    assert_eq!(project.shell(share).code, 0);
    let group = || project.path("a.py").metadata().unwrap().gid();
    let before = group();
    let ran = project.shell(&format!("{as_teammate} ../editgate fix a.py"));
    assert_eq!((&*project.read("a.py"), group()), ("A\n", before), "{ran:?}");
}
