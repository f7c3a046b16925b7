//! Gates with `writes` and `{files}`.

use super::refusal_to_edit;
use crate::support::{Sandbox, assert_has, assert_lacks};

const GENERATOR: &str = r#"
[gate.client]
run = "echo >> ~/made; tr a-z A-Z < schema.txt > web/client.txt"
files = ["schema.txt"]
writes = ["web/client.txt"]

[gate.web]
run = "cat web/client.txt >> ~/seen; ! grep BAD web/client.txt"
files = ["web/"]
"#;

/// Like a commit hook, it fails when it has mended a file.
const TRIMMER: &str = r#"
[gate.trim]
run = 'for f in {files}; do if grep -q " $" "$f"; then t=$(sed "s/ *$//" "$f"); echo "$t" > "$f"; r=1; fi; done; exit ${r-0}'
writes = ["*"]
"#;

fn with_generator() -> Sandbox {
    let project = Sandbox::new().with_config(GENERATOR);
    project.write("schema.txt", "one\n");
    project.write("web/client.txt", "ONE\n");
    project.commit();
    project.prompt();
    project
}

#[test]
fn a_generator_runs_once_and_first_and_its_output_makes_other_gates_due() {
    let project = with_generator();
    project.agent_writes("schema.txt", "bad\n");
    let answer = project.stop();
    assert_has(answer.reason(), "gate \"web\" fails");
    assert_has(answer.reason(), "gate \"client\" has changed web/client.txt.");

    project.agent_writes("schema.txt", "two\n");
    let answer = project.stop_again();
    assert!(!answer.blocks(), "{answer:?}");
    assert_eq!(answer.for_person(), "editgate: gate \"client\" has changed web/client.txt.");
    assert_eq!(project.read("../home/seen"), "BAD\nTWO\n");

    project.commit();
    assert_eq!(project.run(&["pre-push"]).code, 0);
    assert_eq!(project.read("../home/made"), "\n\n");
}

#[test]
fn check_and_push_leave_the_work_tree_alone_and_name_the_command() {
    let project = with_generator();
    project.write("schema.txt", "two\n");
    let checked = project.run(&["check"]);
    project.commit();
    let pushed = project.run(&["pre-push"]);
    project.write("notes.txt", "not committed\n");
    for ran in [checked, pushed, project.run(&["pre-push", "--no-cache"])] {
        assert_eq!(ran.code, 1, "{ran:?}");
        assert_has(&ran.stdout, "It would change web/client.txt. To make that change, run: echo");
    }
    assert_eq!(project.read("web/client.txt"), "ONE\n");

    project.shell("tr a-z A-Z < schema.txt > web/client.txt");
    assert_eq!(project.run(&["check"]).code, 0);
    // The pass is for these outputs too, though `files` does not list them.
    project.write("web/client.txt", "BY HAND\n");
    assert_eq!(project.run(&["check"]).code, 1);
}

#[test]
fn a_gate_that_mends_a_file_passes_and_the_file_stays_the_agents() {
    let project = Sandbox::new().with_config(TRIMMER);
    project.write("theirs.txt", "kept \n");
    project.commit();
    project.prompt();
    project.write("theirs.txt", "saved during the turn \n");
    project.agent_writes("a.txt", "a \n");
    project.agent_runs("echo 'b ' > b.txt");
    let answer = project.stop();
    assert!(!answer.blocks(), "{answer:?}");
    assert_has(answer.for_person(), "gate \"trim\" has changed a.txt, b.txt.");
    assert_lacks(answer.for_person(), "during the checks");
    let texts = ["a.txt", "b.txt", "theirs.txt"].map(|name| project.read(name));
    assert_eq!(texts, ["a\n", "b\n", "saved during the turn \n"]);
}

#[test]
fn a_file_that_may_be_the_persons_is_checked_and_not_rewritten() {
    let project = Sandbox::new().with_config(TRIMMER);
    project.commit();
    project.prompt();
    project.agent_writes("a.txt", "a\n");
    project.write("a.txt", "a\ntheirs \n");
    assert_has(project.stop().reason(), "It would change a.txt.");
    assert_eq!(project.read("a.txt"), "a\ntheirs \n");
}

#[test]
fn each_file_is_one_word_and_many_take_several_runs() {
    let config = "[gate.t]\ndir = \"app\"\nrun = '''echo >> ~/runs; printf '<%s>' \"{files}\" >> ~/given'''\n";
    let project = Sandbox::new().with_config(config);
    project.write("app/old.txt", "");
    project.write("app/gone.txt", "");
    project.commit();
    let odd = ["$(touch hit)", "-n", "a b", "it's", "é"];
    odd.iter().for_each(|name| project.write(&format!("app/{name}"), ""));
    project.write("elsewhere.txt", "");
    project.git(&["rm", "-q", "app/gone.txt"]);
    assert_eq!(project.run(&["check"]).code, 0);
    assert_eq!(project.read("../home/given"), "<$(touch hit)><./-n><a b><it's><é>");
    assert!(!project.path("app/hit").exists());

    project.commit();
    (0..400).for_each(|number| project.write(&format!("app/{number:0>160}"), ""));
    assert_eq!(project.run(&["check"]).code, 0);
    assert_eq!(project.read("../home/given").matches('<').count(), odd.len() + 400);
    assert!(project.read("../home/runs").len() > 2);

    project.write("formatters.toml", "[gate.t]\nrun = \"sh -c 'cat {files}'\"\n");
    assert_has(&project.run(&["check"]).stderr, "{files} must be a word of its own");
}

#[test]
fn a_finding_on_an_untouched_line_counts_only_if_it_is_new() {
    // `use` is wrong only in a file that lacks `import`.
    let lint = r#"for f in {files}; do grep -Hn teh $f && r=1; grep -q import $f || { grep -Hn use $f && r=1; }; grep -q SPDX $f || { echo $f lacks a licence; r=1; }; done; exit ${r-0}"#;
    let project = Sandbox::new().with_config(&format!("[gate.t]\nrun = '{lint}'\n"));
    project.write("a.txt", "SPDX\nimport\nteh old\nuse\n");
    project.commit();
    project.prompt();
    project.agent_edits("a.txt", "SPDX\n", "SPDX\nfine\n");
    assert_has(project.stop().for_person(), "only on lines that failed before this turn");

    for (old, new, cause) in [
        ("fine", "teh new", "a.txt:2:teh new"),
        ("import\n", "\n", "a.txt:5:use"),
        ("SPDX", "none", "a.txt lacks a licence"),
    ] {
        let before = project.read("a.txt");
        project.prompt();
        project.agent_edits("a.txt", old, new);
        let answer = project.stop();
        assert_has(answer.reason(), cause);
        assert_lacks(answer.reason(), "teh old");
        project.agent_writes("a.txt", &before);
        assert!(!project.stop_again().blocks());
    }
}

#[test]
fn a_hand_edit_of_a_generated_file_is_refused_once_with_what_makes_it() {
    let project = with_generator();
    project.write("formatters.toml", [GENERATOR, TRIMMER].concat());
    project.write("limits.py", "# Code generated by make_limits.py. DO NOT EDIT.\nMAX = 1\n");
    project.write("api/uv.lock", "version = 1\n");
    project.write("table.c", "1\n");
    project.write(".gitattributes", "table.c linguist-generated\n");
    for (path, advice) in [
        ("web/client.txt", "tr a-z A-Z < schema.txt"),
        ("limits.py", "generated by make_limits.py"),
        ("api/uv.lock", "run `uv lock`"),
        ("table.c", ".gitattributes marks table.c"),
    ] {
        assert_has(&refusal_to_edit(&project, path).unwrap(), advice);
        assert_eq!(refusal_to_edit(&project, path), None);
    }
    assert_eq!(refusal_to_edit(&project, "schema.txt"), None);
    project.write("Cargo.lock", "1");
    project.write("formatters.toml", "guard.generated = false\n");
    assert_eq!(refusal_to_edit(&project, "Cargo.lock"), None);
}
