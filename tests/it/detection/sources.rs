//! Hook runners, task runners, builds and CI, as evidence of a tool and of its reach.

use super::{PRETTIER, project};
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_hook_runners_globs_bound_the_tool() {
    let lefthook = "pre-commit:\n  commands:\n    p:\n      glob: \"*.{js,css}\"\n      \
                    run: npx prettier --write {staged_files}\n";
    let jobs = "\u{feff}pre-commit:\r\n  jobs:\r\n    - glob: [\"*.js\", \"*.css\"]\r\n      \
                group:\r\n        jobs:\r\n          - run: prettier -w {staged_files}\r\n";
    for (name, text) in [
        ("lefthook.yml", lefthook),
        (".lefthook.yaml", jobs),
        ("lint-staged.config.js", "export default { '*.{js,css}': 'prettier --write' };\n"),
        (
            ".lintstagedrc.cjs",
            "// Ours.\nmodule.exports = {\n  \"*.(js|css)\": [`prettier -w`],\n}",
        ),
        (
            "lint-staged.config.mjs",
            "const config = {\n  '*.{js,css}': (files) => `prettier -w ${files.join(' ')}`,\n};\n\
             export default config;\n",
        ),
        ("treefmt.toml", "[formatter.web]\ncommand = 'prettier'\nincludes = ['*.js', '*.css']\n"),
    ] {
        let project = project(&[PRETTIER, (name, text)]);
        for (file, tools) in [("a.js", "prettier"), ("b/c/a.css", "prettier"), ("b/a.html", "")] {
            assert_eq!(project.tools(file), tools, "{file} under {name}");
        }
        assert_has(&project.explanation("b/a.html"), &format!("{name} is for other files"));
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_ignore_file_of_the_tasks_folder_holds_beside_a_nearer_one() {
    let project = project(&[
        ("package.json", r#"{"scripts": {"format": "prettier --write ."}}"#),
        (".prettierignore", "site/tables\n"),
        ("site/.prettierignore", "local.js\n"),
    ])
    .with_node("node");
    project.prompt();
    for (file, after) in [("site/tables/a.json", "{\"a\":1}"), ("site/a.json", "{ \"a\": 1 }\n")] {
        project.agent_writes(file, "{\"a\":1}");
        assert_eq!(project.read(file), after);
    }
}

#[test]
fn task_runners_and_ci_give_the_tool_its_options_and_its_reach() {
    let step = "jobs:\n  lint:\n    steps:\n      - run: black --check -l 99 src\n";
    for (name, text) in [
        ("mise.toml", "[tasks.fmt]\nrun = 'black -l 99 src'\n"),
        ("Taskfile.yml", "vars: {DIR: src}\ntasks:\n  fmt:\n    cmds: ['black -l 99 {{.DIR}}']\n"),
        ("pyproject.toml", "[tool.poe.tasks]\nformat = 'black -l 99 src'\n"),
        ("pyproject.toml", "[tool.hatch.envs.lint.scripts]\nfmt = 'black -l 99 {args:src}'\n"),
        ("tox.ini", "[testenv:lint]\ncommands =\n    black -l 99 {posargs:src}\n"),
        ("tox.toml", "[env.lint]\ncommands = [['black', '-l', '99', {default = ['src']}]]\n"),
        ("scripts/format.sh", "#!/bin/sh\nset -e\nblack -l 99 src\n"),
        (".github/workflows/ci.yml", &format!("on: [push]\n{step}")),
        (".gitlab-ci.yml", "lint:\n  script:\n    - black --check -l 99 src\n"),
    ] {
        let project = project(&[(name, text), ("src/a.py", "")]);
        assert_has(&project.arguments("src/a.py", "black"), "-l 99");
        assert_eq!(project.tools("docs/conf.py"), "", "{name}");
    }
}

#[test]
fn a_step_that_the_code_need_not_satisfy_is_no_evidence() {
    let steps = "jobs:\n  a:\n    steps:\n      - run: flake8";
    for text in [
        format!("on: release\n{steps}\n"),
        format!("on: push\n{steps}\n        continue-on-error: true\n"),
        format!("on: push\n{steps} --exit-zero\n"),
    ] {
        assert_eq!(project(&[(".github/workflows/a.yml", &text)]).tools("a.py"), "", "{text}");
    }
}

#[test]
fn rarer_places_for_settings_are_evidence() {
    let gradle = "spotless {\n  java {\n    googleJavaFormat().aosp()\n  }\n}\n";
    for (name, text, file, tool) in [
        ("setup.cfg", "[pylint.FORMAT]\nmax-line-length = 99\n", "a.py", "pylint"),
        ("tox.ini", "[pylint]\ndisable = C\n", "a.py", "pylint"),
        ("pyproject.toml", "[tool.basedpyright]\n", "a.py", "basedpyright"),
        (".config/stylelintrc.json", "{}", "a.css", "stylelint"),
        (".markdownlint.yaml", "MD013: false\n", "a.md", "markdownlint"),
        ("mise.toml", "[tools]\nshfmt = '3'\n", "a.sh", "shfmt"),
        ("build.gradle.kts", gradle, "src/A.java", "google-java-format"),
    ] {
        assert_eq!(project(&[(name, text)]).tools(file).trim_start_matches("| "), tool, "{name}");
    }
    let project = project(&[("build.gradle", gradle)]);
    assert_has(&project.arguments("src/A.java", "google-java-format"), "--aosp");
}

#[test]
fn leftover_settings_give_way_to_the_linter_that_the_project_runs() {
    let leftovers = [(".isort.cfg", "[settings]\n"), (".flake8", "[flake8]\n"), (".pylintrc", "")];
    let project = project(&leftovers);
    assert_has(&project.tools("a.py"), "isort");
    project.write("Makefile", "lint:\n\truff check\n");
    assert_eq!(project.tools("a.py"), "ruff-check");
    assert_has(&project.explanation("a.py"), "Not isort: there is .isort.cfg, but no hook or task");
    project.write("Makefile", "lint:\n\truff check\n\tisort --check .\n");
    assert_has(&project.tools("a.py"), "isort");
    assert_lacks(&project.tools("a.py"), "flake8");
}
