//! Editable installs and managers' environments.

use super::pushes::add_remote;
use super::{RIGHT, WRONG, project, project_in, run, tools};
use crate::support::{Sandbox, assert_has};

const MANIFEST: &str = "[build-system]\nrequires = ['setuptools']\n\
    build-backend = 'setuptools.build_meta'\n[project]\nname = 'calc'\nversion = '1'\n\
    scripts = { selftest = 'calc.selftest:main' }\n";
const SELF_TEST: &str =
    "from calc import add\n\n\ndef main():\n    assert add(1, 2) == 3, 'bad sum'\n";

/// The gate is the package's own program, whose launcher names the environment's Python.
fn judges_the_commit(package: &str, install: impl Fn(&Sandbox, &[&str])) {
    let project = project("[gate.tests]\nrun = \"selftest\"\n");
    let code = format!("{package}/__init__.py");
    project.write("pyproject.toml", MANIFEST);
    project.write(".gitignore", "*.egg-info\n");
    project.write(&format!("{package}/selftest.py"), SELF_TEST);
    project.write(&code, WRONG);
    run(&project, &["python", "-m", "venv", "--without-pip", ".venv"]);
    let wheels = tools("wheels");
    install(&project, &["--no-index", "--find-links", wheels.to_str().unwrap(), "-e", "."]);
    add_remote(&project);

    project.commit();
    project.write(&code, RIGHT);
    let push = project.run(&["pre-push"]);
    assert_has(&(push.stdout + &push.stderr), "bad sum");
    project.commit();
    project.write(&code, WRONG);
    let push = project.run(&["pre-push"]);
    assert_eq!(push.code, 0, "{push:?}");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_pips_editable_install_leads_to_the_pushed_commit() {
    judges_the_commit("src/calc", |project, what| {
        run(
            project,
            &[&["pip", "--python", r".venv\Scripts\python.exe", "install"], what].concat(),
        );
    });
}

#[test]
#[ignore = "needs real tools"]
fn heavy_uvs_editable_install_leads_to_the_pushed_commit() {
    judges_the_commit("calc", |project, what| {
        run(project, &[&["uv", "--no-cache", "pip", "install"], what].concat());
    });
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_conda_environments_path_and_variables_reach_the_gate() {
    // micromamba writes a batch file in UTF-8, which Wine's cmd cannot read with an accent in it.
    let project = project_in("with space ", "[gate.tests]\nrun = \"greet\"\n");
    let project = project.with_path(&tools(r"programs\Library\bin"));
    let own_files = project.home.join("mamba");
    let project = project.with_env("MAMBA_ROOT_PREFIX", own_files);
    project.write("environment.yml", "name: calc\n");
    project.write(".gitignore", ".conda\n");
    project.write(".conda/conda-meta/history", "");
    let activation = "@set GREETING=bonjour\r\n@set \"PATH=%CONDA_PREFIX%\\extra;%PATH%\"\r\n";
    project.write(".conda/etc/conda/activate.d/greet.bat", activation);
    project.write(".conda/extra/greet.bat", "@echo it says %GREETING%\r\n@exit /b 1\r\n");
    assert_has(&project.run(&["check", "--all"]).stdout, "it says bonjour");
}
