//! mise and asdf.

use super::{FORMAT, formats, formats_and_remembers, gate_passes, put_ruff_in, run, with_programs};
use crate::support::{Sandbox, assert_has, toolbox};

fn with_mise(settings: &str) -> Sandbox {
    let project = with_programs(&[toolbox("env-native").join("bin/mise")]);
    project.write("mise.toml", settings);
    put_ruff_in(&project.outside.join("ruff"));
    project.with_config(FORMAT).with_env("MISE_OFFLINE", "1")
}

#[test]
#[ignore = "needs real tools"]
fn mise_gives_its_tools_and_variables_once_they_are_installed() {
    let project = with_mise("[tools]\nruff = \"0.1.0\"\n[env]\nDATA = \"{{config_root}}/data\"\n");
    run(&project, "mise trust");
    assert_has(project.agent_writes("a.py", "x = 1\n").for_person(), "To get it: mise install");
    run(&project, "mise link ruff@0.1.0 ../ruff");
    formats_and_remembers(&project);
    gate_passes(
        &project,
        r#"ruff --version && mise exec -- ruff --version && test "$DATA" = "$(pwd -P)/data""#,
    );
}

#[test]
#[ignore = "needs real tools"]
fn settings_that_mise_does_not_trust_are_not_used_and_the_person_is_told() {
    let project = with_mise("[env]\nDATA = \"x\"\n");
    project.write("formatters.toml", "[gate.t]\nrun = 'test -n \"$DATA\"'\n");
    project.commit();
    let ran = project.run(&["check", "--all"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_has(&format!("{}{}", ran.stdout, ran.stderr), "mise trust");
    run(&project, "mise trust && editgate check --all");
}

#[test]
#[ignore = "needs real tools"]
fn a_manager_that_fails_refuses_no_green_run_and_explains_a_missing_tool() {
    let project = with_mise("[env]\nDATA = \"x\"\n");
    let answer = project.agent_writes("a.py", "x = 1\n");
    assert_has(answer.for_person(), "seem to be missing, since commands run without mise's");
    project.write("formatters.toml", "[gate.t]\nrun = 'true'\n");
    assert_has(&run(&project, "rm a.py && editgate check --all"), "mise trust");
}

#[test]
#[ignore = "needs real tools"]
fn a_linked_work_tree_that_mise_does_not_trust_has_the_main_ones_tools() {
    let mut project = with_mise("[tools]\nruff = \"0.1.0\"\n[env]\nDATA = \"{{config_root}}\"\n");
    run(&project, "mise trust && mise link ruff@0.1.0 ../ruff");
    project.commit();
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.root = project.outside.join("linked");
    project.cwd.clone_from(&project.root);
    formats(&project, "a.py");
    gate_passes(&project, r#"test "$DATA" = "$(pwd -P)""#);
}

/// No registry that the tests use has asdf, so this has only its folder of shims.
#[test]
#[ignore = "needs real tools"]
fn the_shims_of_asdf_are_used_where_the_project_has_its_file() {
    let project = with_programs(&[]).with_config(FORMAT);
    let ruff = toolbox("python").join(".venv/bin/ruff");
    project.script("../home/.asdf/shims/ruff", &format!("exec {} \"$@\"", ruff.display()));
    assert_has(project.agent_writes("a.py", "x = 1\n").for_person(), "is not installed");
    project.write(".tool-versions", "ruff 0.1.0\n");
    formats(&project, "a.py");
}
