//! `.pre-commit-config.yaml` and `prek.toml`.

use super::{BLACK, project};
use crate::support::{Sandbox, assert_has, assert_lacks};

const CONFIG: &str = ".pre-commit-config.yaml";

/// A project whose configuration has these hooks, in YAML's flow style, from one repository.
fn hooked(hooks: &str) -> Sandbox {
    project(&[(CONFIG, &format!("repos:\n- repo: https://example.com/r\n  hooks: [{hooks}]\n"))])
}

#[test]
#[ignore = "needs real tools"]
fn a_hooks_arguments_set_the_style() {
    let project = hooked("{id: black, args: [-S, --line-length, '20', --check]}").with_python();
    project.agent_writes("a.py", "call('first','second')\n");
    assert_eq!(project.read("a.py"), "call(\n    'first',\n    'second',\n)\n");

    project.write("formatters.toml", "[lang.python]\nfix = ['black']");
    assert_has(&project.arguments("a.py", "black"), "-S --line-length 20");
    project.write("formatters.toml", "[tool.black]\nargs = ['--preview']");
    assert_lacks(&project.arguments("a.py", "black"), "-S");
}

#[test]
fn a_hook_without_arguments_has_those_that_it_is_published_with() {
    assert_has(&hooked("{id: mypy}").arguments("a.py", "mypy"), "--ignore-missing-imports");
    assert_lacks(&hooked("{id: mypy, args: []}").arguments("a.py", "mypy"), "--ignore-missing");
}

#[test]
fn a_file_among_the_arguments_is_found_from_the_tools_folder() {
    let project = hooked("{id: flake8, args: [--config=lint/flake8.ini]}");
    project.write("lint/flake8.ini", "");
    project.write("api/setup.cfg", "");
    let absolute = format!("--config={}", project.path("lint/flake8.ini").display());
    assert_has(&project.arguments("api/a.py", "flake8"), &absolute);
}

#[test]
fn files_and_exclude_bound_a_hook() {
    let text = "exclude: ^old/\nrepos:\n- repo: r\n  hooks:\n  - id: isort\n  \
                - id: black\n    files: ^(src|old)/\n    exclude: _raw\\.py$\n";
    let project = project(&[(CONFIG, text), BLACK]);
    assert_eq!(project.tools("src/a.py"), "isort black");
    assert_eq!(project.tools("src/a_raw.py"), "isort");
    assert_eq!(project.tools("scripts/a.py"), "isort");
    assert_eq!(project.tools("old/a.py"), "");
    let rule = "Not black: the hook black in .pre-commit-config.yaml excludes it.";
    assert_has(&project.explanation("old/a.py"), rule);
}

#[test]
fn types_bound_a_hook() {
    let project = hooked(
        "{id: prettier, types_or: [markdown, yaml, ts]}, {id: black, exclude_types: [pyi]}, \
         {id: isort, types: [file, pyi]}",
    );
    for (file, tools) in [
        ("README.md", "prettier"),
        ("ci.yml", "prettier"),
        ("a.ts", "prettier"),
        ("a.tsx", ""),
        ("a.json", ""),
        ("a.py", "black"),
        ("a.pyi", "isort"),
    ] {
        assert_eq!(project.tools(file), tools, "{file}");
    }
}

#[test]
fn a_hook_outranks_configuration_and_says_which_of_a_programs_jobs_is_wanted() {
    let project = hooked("{id: ruff-check}, {id: ruff-format}");
    project.write(BLACK.0, BLACK.1);
    assert_eq!(project.tools("a.py"), "ruff-check ruff-format");

    let project = hooked("{id: ruff, args: [--fix]}");
    project.write("ruff.toml", "");
    assert_eq!(project.tools("a.py"), "ruff-check");
}

#[test]
fn a_tool_that_is_only_run_by_hand_does_not_run() {
    let by_hand = |id| format!("{{id: {id}, stages: [manual]}}, ");
    let project = hooked(&(["pyupgrade", "pylint", "black"].map(by_hand).concat() + "{id: black}"));
    project.write(".pylintrc", "");
    assert_eq!(project.tools("a.py"), "black");
    assert_has(&project.explanation("a.py"), "is only run by hand");
}

#[test]
fn rewriters_keep_the_order_of_their_hooks_and_the_formatter_comes_last() {
    let project = hooked("{id: pyupgrade}, {id: black}, {id: isort}");
    assert_eq!(project.tools("a.py"), "pyupgrade isort black");
}

#[test]
fn a_local_hook_is_known_by_its_command() {
    let project = hooked(
        "{id: style, entry: uv run --group dev ruff format --line-length 99, language: system}, \
         {id: types, entry: uv run mypy app, language: system, pass_filenames: false}",
    );
    project.write("app/a.py", "");
    assert_eq!(project.tools("app/a.py"), "ruff-format | mypy");
    assert_eq!(project.tools("scripts/a.py"), "ruff-format");
    assert_has(&project.arguments("app/a.py", "ruff-format"), "--line-length 99");
}

#[test]
fn preks_own_configuration_is_read_too() {
    let text = "[[repos]]\nrepo = 'r'\nhooks = [{ id = 'black', exclude = { glob = 'old/**' } }]";
    let project = project(&[("prek.toml", text)]);
    assert_eq!([project.tools("a.py"), project.tools("old/x/a.py")], ["black", ""]);
}

#[test]
fn a_pattern_that_is_not_valid_is_named() {
    let project = hooked("{id: black, exclude: '(old'}");
    assert_eq!(project.tools("a.py"), "");
    assert_has(&project.explanation("a.py"), "a pattern for the hook black is not valid");
}
