//! What counts as a change, and which gates it calls for.

use super::{FAILS, GATE, assert_passes, assert_told, project, run};
use crate::stop::{counted, runs};
use crate::support::{Sandbox, assert_has};

#[test]
fn the_agents_edit_to_an_ignored_file_is_a_change() {
    let ways: [fn(&Sandbox); 3] = [
        |project| drop(project.agent_writes("state.txt", "bad\n")),
        |project| drop(project.agent_runs("printf 'bad\\n\\377' >state.txt")),
        |project| drop(project.agent_runs("echo bad >state.txt")),
    ];
    for more in ["", "cache = false\n", "files = [\"state.txt\"]\n"] {
        for breaks in ways {
            let project = project(&format!("{GATE}{more}"), &[(".gitignore", "state.txt\n")]);
            project.write("state.txt", "good\n");
            assert_eq!(project.run(&["check"]).code, 0);
            project.prompt();
            breaks(&project);
            assert!(project.stop().blocks(), "{more}");
        }
    }
}

#[test]
fn a_redirection_to_an_ignored_file_in_another_work_tree_is_a_change() {
    let project = project(GATE, &[(".gitignore", "state.txt\n")]);
    run(&project, "git worktree add -q ../linked && echo good >../linked/state.txt");
    project.prompt();
    project.agent_runs("echo bad >../linked/state.txt");
    assert_has(project.stop().reason(), FAILS);
}

fn add_core_as_submodule(project: &Sandbox) {
    run(project, "cd ../core && git init -q && git add -A && git commit -qm Start");
    run(project, "git -c protocol.file.allow=always submodule -q add ../core libs/core");
    project.commit();
}

#[test]
fn an_ignored_file_is_a_change_beside_a_submodule_and_inside_one() {
    for dir in [".", "libs/core"] {
        let files = [(".gitignore", "/state.txt\n"), ("../core/.gitignore", "state.txt\n")];
        let project = project(&format!("{GATE}dir = {dir:?}\nfiles = [\"state.txt\"]\n"), &files);
        add_core_as_submodule(&project);
        project.prompt();
        project.agent_runs(&format!("echo >libs/core/notes.txt; echo bad >{dir}/state.txt"));
        assert!(project.stop().blocks(), "{dir}");
    }
}

#[test]
fn files_sees_into_a_submodule_also_after_a_commit_there() {
    for pattern in ["libs/core/", "*.txt"] {
        for then in ["true", "git -C libs/core commit -qam Work"] {
            let gate = format!("{GATE}dir = \"libs/core\"\nfiles = [{pattern:?}]\n");
            let project = project(&gate, &[("../core/state.txt", "good\n")]);
            add_core_as_submodule(&project);
            project.prompt();
            project.agent_runs(&format!("echo bad >libs/core/state.txt && {then}"));
            assert!(project.stop().blocks(), "{pattern}, {then}");
        }
    }
}

#[test]
fn files_above_the_gates_folder_are_watched_or_refused() {
    let gate = format!("{GATE}dir = \"../shared\"\nfiles = [\"*\", \"../shared/\"]\n");
    let project = project("", &[("app/formatters.toml", &gate), ("shared/state.txt", "good\n")]);
    project.prompt();
    project.agent_writes("shared/state.txt", "bad\n");
    let reply = project.stop().0.to_string();
    assert!(reply.contains("fails") || reply.contains("../shared/"), "{reply}");
}

#[test]
fn the_manifest_of_any_ecosystem_makes_a_gate_due() {
    let project = counted("files = [\"src/\"]\n");
    let manifests = ["mix.exs", "pubspec.yaml", "Package.swift", "App.csproj", "CMakeLists.txt"];
    for (earlier, manifest) in manifests.into_iter().enumerate() {
        project.prompt();
        project.agent_writes(manifest, "\n");
        assert_passes(&project.stop());
        assert_eq!(runs(&project), earlier + 1, "{manifest}");
    }
}

#[test]
fn where_git_cannot_read_the_tree_nested_gates_run_and_every_turn_says_so() {
    let files = [("pkg/formatters.toml", GATE), ("pkg/state.txt", "good\n")];
    // Git then refuses the repository, as it does one that is mounted into a container.
    let project = project("[gate.root]\nrun = \"true\"\n", &files)
        .with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    for text in ["one\n", "two\n"] {
        project.prompt();
        project.agent_writes("notes.txt", text);
        assert_has(project.stop().for_person(), "cannot be tracked");
    }
    project.prompt();
    project.agent_writes("pkg/state.txt", "bad\n");
    assert_has(project.stop().reason(), FAILS);
}

#[test]
fn a_moved_package_takes_its_gates_along_and_a_removed_one_drops_them() {
    for (command, blocks) in [
        ("git mv pkg/old pkg/new", false),
        ("mv pkg lib", false),
        ("git rm -qr pkg", false),
        ("git switch -q without", false),
        ("git mv pkg/old pkg/new && echo bad >pkg/new/state.txt", true),
        ("rm pkg/old/formatters.toml && echo bad >pkg/old/state.txt", true),
    ] {
        let gate = "[gate.tests]\nrun = \"grep good state.txt\"\n";
        let files = [
            ("pkg/old/formatters.toml", gate),
            ("pkg/old/state.txt", "good\n"),
            ("pkg/old/README", "A package.\n"),
        ];
        let project = project("[gate.root]\nrun = \"true\"\n", &files);
        run(&project, "git switch -qc without && git rm -qr pkg && git commit -qm Remove");
        project.git(&["switch", "-q", "main"]);
        project.prompt();
        project.agent_runs(command);
        let stop = project.stop();
        assert_eq!(stop.blocks(), blocks, "{command}: {stop:?}");
    }
}

#[test]
fn a_package_that_loses_its_gate_as_it_moves_is_told_of() {
    let files = [("pkg/old/formatters.toml", GATE), ("pkg/old/state.txt", "good\n")];
    let project = project("[gate.root]\nrun = \"true\"\n", &files);
    project.prompt();
    project.agent_runs("mv pkg lib && : >lib/old/formatters.toml");
    assert_told(&project.stop(), "`gate.tests` is removed");
}

#[test]
fn a_state_folder_inside_the_work_tree_is_no_change() {
    let project = counted("");
    let state = project.path(".local/state/editgate");
    let project = project.with_env("EDITGATE_STATE_DIR", state);
    project.write("state.txt", "bad, but the person's\n");
    project.prompt();
    project.agent_runs("sh -c true");
    project.stop().assert_silent();
    assert_eq!(runs(&project), 0);
}
