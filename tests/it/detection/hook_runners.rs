//! Tools that only the real pre-commit or prek has installed.

use super::project;
use crate::support::{Sandbox, assert_has, repository, toolbox};

/// A project with one hook, from a repository beside it that installs the toolbox's ruff.
fn hooked() -> Sandbox {
    let project = project(&[]);
    for name in [".pre-commit-hooks.yaml", "pyproject.toml", "backend.py"] {
        let text = std::fs::read(repository("fixtures/hook-repository").join(name)).unwrap();
        project.write(&format!("../ruff-hooks/{name}"), text);
    }
    let publish =
        "cd ../ruff-hooks && git init -q && git add -A && git commit -qm Start && git tag v1";
    assert_eq!(project.shell(publish).code, 0);
    pin(&project, "v1");
    project.commit();
    project
        .with_env("HOOK_PROGRAM", toolbox("python").join(".venv/bin/ruff"))
        .with_env("PIP_NO_INDEX", "1")
        .with_env("UV_OFFLINE", "1")
        .with_path(&toolbox("hook-runners").join(".venv/bin"))
}

fn pin(project: &Sandbox, rev: &str) {
    let repo = project.outside.join("ruff-hooks");
    let text = format!("repos:\n- repo: {repo:?}\n  rev: {rev}\n  hooks:\n  - id: ruff-format\n");
    project.write(".pre-commit-config.yaml", text);
}

/// Whether a program was found in the runner's cache, since the machine may have a ruff of its own.
fn is_from_cache(project: &Sandbox, runner: &str) -> bool {
    let cache = project.home.join(".cache").join(runner);
    let explained = project.explained("a.py");
    explained["tools"][0]["program"]
        .as_str()
        .is_some_and(|it| it.starts_with(cache.to_str().unwrap()))
}

fn finds_what_is_installed_by(runner: &str) {
    let project = hooked();
    assert!(!is_from_cache(&project, runner));
    let remedy = project.explained("a.py")["tools"][0]["install"].to_string();
    assert_has(&remedy, &format!("{runner} install-hooks"));

    let installed = project.shell(&format!("{runner} install-hooks"));
    assert_eq!(installed.code, 0, "{installed:?}");
    assert!(is_from_cache(&project, runner), "{}", project.explanation("a.py"));
    project.agent_writes("a.py", "x=1\n");
    assert_eq!(project.read("a.py"), "x = 1\n");

    pin(&project, "v2");
    assert!(!is_from_cache(&project, runner), "another revision is another version");
    pin(&project, "v1");
    assert!(!is_from_cache(&project.with_python(), runner), "the project's own comes first");
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_that_only_pre_commit_has_installed_is_found() {
    finds_what_is_installed_by("pre-commit");
}

#[test]
#[ignore = "needs real tools"]
fn a_tool_that_only_prek_has_installed_is_found() {
    finds_what_is_installed_by("prek");
}
