//! Python's managers.

use std::path::{Path, PathBuf};

use super::{
    FORMAT, formats, formats_and_remembers, gate_passes, on_path, put_ruff_in, run, starts,
    with_programs,
};
use crate::push::editable;
use crate::stop::{RIGHT, WRONG};
use crate::support::{Sandbox, assert_has, toolbox};

const PROJECT: &str = "[project]\nname = \"calc\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n";

fn managed_by(manager: &str, pyproject: &str) -> Sandbox {
    let project = with_programs(&[toolbox("env-python").join(".venv/bin").join(manager)]);
    project.write("pyproject.toml", format!("{PROJECT}{pyproject}"));
    project.with_config(FORMAT)
}

#[track_caller]
fn advice(project: &Sandbox) -> String {
    let answer = project.agent_writes("a.py", "x   =  1\n");
    format!("{}{}", answer.for_agent(), answer.for_person())
}

/// Makes the environment import `calc` from the project, as an editable install does.
fn install_editable(project: &Sandbox, prefix: &Path) {
    project.write("src/calc.py", "");
    let site = "import site; print(site.getsitepackages()[0])";
    run(
        project,
        &format!("echo $PWD/src >$({}/bin/python -c '{site}')/calc.pth", prefix.display()),
    );
}

/// A command that passes if Python imports this tree's code, by itself and behind the launcher.
fn imports_own_code(launcher: &str) -> String {
    let check =
        "python -B -c 'import calc, os; assert os.path.samefile(calc.__file__, \"src/calc.py\")'";
    format!("{check} && {launcher} {check}")
}

#[test]
#[ignore = "needs real tools"]
fn poetry_is_asked_once_and_again_when_it_has_made_an_environment() {
    let project = managed_by("poetry", "[tool.poetry]\npackage-mode = false\n");
    project.write("poetry.lock", "");
    assert_has(&advice(&project), "poetry add --group dev ruff");
    advice(&project);
    assert_eq!(starts(&project), 1);

    let prefix =
        PathBuf::from(run(&project, "poetry env use -q python3 && poetry env info --path"));
    assert!(!prefix.starts_with(&project.root));
    put_ruff_in(&prefix);
    install_editable(&project, &prefix);
    formats_and_remembers(&project);
    gate_passes(&project, &imports_own_code("poetry run"));
}

#[test]
#[ignore = "needs real tools"]
fn uv_is_never_started_and_may_keep_its_environment_elsewhere() {
    let project = managed_by("uv", "[dependency-groups]\ndev = [\"ruff\"]\n")
        .with_env("UV_PROJECT_ENVIRONMENT", "../elsewhere");
    project.write("uv.lock", "");
    assert_has(&advice(&project), "To get it: uv sync");
    run(&project, "uv venv -q --offline --python python3");
    put_ruff_in(&project.outside.join("elsewhere"));
    install_editable(&project, &project.outside.join("elsewhere"));
    formats(&project, "a.py");
    assert_eq!(starts(&project), 1);
    gate_passes(&project, &imports_own_code("uv run --no-sync"));
}

#[test]
#[ignore = "needs real tools"]
fn pdm_has_written_down_which_environment_it_uses() {
    let project = managed_by("pdm", "").with_env("PDM_CHECK_UPDATE", "false");
    run(&project, "pdm venv create --name other python3 && pdm use --venv other");
    let python = PathBuf::from(project.read(".pdm-python").trim());
    assert!(!python.starts_with(&project.root));
    let prefix = python.ancestors().nth(2).unwrap();
    put_ruff_in(prefix);
    install_editable(&project, prefix);
    formats_and_remembers(&project);
    project.write(".gitignore", ".pdm-python\n");
    gate_passes(&project, &imports_own_code("pdm run"));
}

#[test]
#[ignore = "needs real tools"]
fn pipenv_gives_its_environment_and_the_variables_of_its_env_file() {
    let project = managed_by("pipenv", "");
    put_ruff_in(
        run(&project, "pipenv --python $(command -v python3) >&2 && pipenv --venv").as_ref(),
    );
    project.write(".env", "GREETING=\"it's $ \\\"two\\\" words\"\n");
    formats_and_remembers(&project);
    gate_passes(
        &project,
        r#"pipenv run ruff --version && test "$GREETING" = "it's \$ \"two\" words""#,
    );
}

#[test]
#[ignore = "needs real tools"]
fn hatch_has_the_tool_in_another_of_the_projects_environments() {
    let environments = "[tool.hatch.envs.lint]\ndetached = true\ninstaller = \"uv\"\n";
    let project = managed_by("hatch", environments);
    assert_has(&advice(&project), "Hatch environment");
    put_ruff_in(run(&project, "hatch env create lint >&2 && hatch env find lint").as_ref());
    formats_and_remembers(&project);
}

#[test]
#[ignore = "needs real tools"]
fn pixi_gives_its_programs_and_variables_and_installs_nothing() {
    let project = with_programs(&[toolbox("env-native").join("bin/pixi")]).with_config(FORMAT);
    let platforms = r#"["linux-64", "linux-aarch64", "osx-64", "osx-arm64"]"#;
    let manifest = format!(
        "[workspace]\nname = \"calc\"\nchannels = []\nplatforms = {platforms}\n\
        [activation.env]\nDATA = \"$PIXI_PROJECT_ROOT/data\"\n"
    );
    project.write("pixi.toml", manifest);
    assert_has(&advice(&project), "pixi add ruff");
    assert!(!project.path(".pixi").exists());

    run(&project, "pixi install");
    put_ruff_in(&project.path(".pixi/envs/default"));
    formats_and_remembers(&project);
    gate_passes(&project, r#"pixi run ruff --version && test "$DATA" = "$(pwd -P)/data""#);
}

#[test]
#[ignore = "needs real tools"]
fn a_conda_environment_is_found_by_its_name_and_activated() {
    let project = with_programs(&[on_path("micromamba")]).with_config(FORMAT);
    project.write("environment.yml", "\u{feff}name: calc # ours\r\ndependencies: []\r\n");
    assert_has(&advice(&project), "conda env update --file environment.yml");
    run(
        &project,
        "micromamba create -qy --offline -n calc && micromamba create -qy --offline -n x",
    );
    let prefix = PathBuf::from(run(&project, "grep calc$ ~/.conda/environments.txt"));
    put_ruff_in(&prefix);
    formats_and_remembers(&project);
    let script = prefix.join("etc/conda/activate.d/data.sh");
    project.write(script.to_str().unwrap(), "export DATA=$CONDA_PREFIX/share\n");
    gate_passes(&project, &format!("test $DATA = {}/share", prefix.display()));
}

#[test]
#[ignore = "needs real tools"]
fn each_package_has_its_own_managers_advice() {
    let project = with_programs(&[]).with_config(FORMAT);
    project.write("uv.lock", "");
    project.write("service/pdm.lock", "");
    let answer = project.agent_writes("service/a.py", "x = 1\n");
    assert_has(answer.for_person(), "pdm add --dev ruff (in service)");
}

#[test]
#[ignore = "needs real tools"]
fn a_linked_work_tree_borrows_the_packages_and_tests_its_own_code() {
    let mut project = editable(".venv");
    project.git(&["worktree", "add", "-q", "inner"]);
    project.cwd = project.path("inner");
    for set_up in ["true", "python3 -m venv --without-pip .venv"] {
        run(&project, set_up);
        project.prompt();
        project.agent_writes("inner/src/calc.py", WRONG);
        assert_has(project.stop().reason(), "assert -1 == 3");
        project.agent_writes("inner/src/calc.py", &format!("{RIGHT}# {set_up}\n"));
        assert!(!project.stop_again().blocks());
    }
}
