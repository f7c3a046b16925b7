//! What counts as a sign of a tool, and which sign wins.

use super::{BLACK, PRETTIER, project};
use crate::support::{assert_has, toolbox};

#[test]
fn a_configuration_file_or_section_is_evidence() {
    let cases = [
        (".prettierrc", "{}", "a.ts", "prettier"),
        ("prettier.config.mjs", "", "README.md", "prettier"),
        ("package.json", r#"{"prettier": {"semi": false}}"#, "a.css", "prettier"),
        ("eslint.config.js", "", "a.js", "eslint"),
        ("biome.jsonc", "// ours\n{}", "a.tsx", "biome"),
        ("deno.json", r#"{"fmt": {}, "lint": {}}"#, "a.ts", "deno-fmt | deno-lint"),
        ("ruff.toml", "", "a.py", "ruff-check ruff-format"),
        ("pyproject.toml", "[tool.ruff.lint]\nselect = []", "a.py", "ruff-check ruff-format"),
        ("pyproject.toml", "[tool.black]\n[tool.isort]\n[tool.mypy]", "a.py", "isort black | mypy"),
        ("setup.cfg", "[flake8]\nmax-line-length = 100", "a.py", "| flake8"),
        ("go.mod", "module a", "cmd/a.go", "gofmt"),
        ("Cargo.toml", "[package]\nname = 'a'", "src/a.rs", "rustfmt"),
        (".clang-format", "", "a.cpp", "clang-format"),
    ];
    for (name, text, file, tools) in cases {
        let project = project(&[(name, text)]);
        assert_eq!(project.tools(file), tools, "{name}: {text}");
        assert_has(project.explained(file)["tools"][0]["evidence"].as_str().unwrap(), name);
    }
}

#[test]
fn a_declared_dependency_is_evidence() {
    let cases = [
        ("pyproject.toml", "[dependency-groups]\ndev = [{include-group = 'a'}, 'Black[d]>=24']"),
        ("pyproject.toml", "[project.optional-dependencies]\nlint = ['black ; os_name != \"nt\"']"),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\nblack = { version = '^24' }"),
        ("Pipfile", "[dev-packages]\nblack = '*'"),
        ("setup.cfg", "[options.extras_require]\ndev =\n    pytest\n    black==24.2"),
        ("tox.ini", "[testenv:style]\ndeps =\n    black"),
        ("requirements-dev.txt", "-r requirements.txt\nblack==24.2  # style"),
        ("requirements/dev.in", "black"),
    ];
    for (name, text) in cases {
        assert_eq!(project(&[(name, text)]).tools("src/a.py"), "black", "{name}: {text}");
    }
    assert_eq!(project(&[PRETTIER]).tools("src/a.js"), "prettier");
}

#[test]
fn a_mention_that_is_no_choice_of_the_projects_is_not_evidence() {
    let cases = [
        ("pyproject.toml", "[project]\nname = 'black'\ndependencies = ['blackjack']\n# ruff"),
        ("requirements.txt", "# black\nisort==5.13\n    # via some-generator\n"),
        ("package.json", r#"{"name": "prettier", "devDependencies": {"prettier-bytes": "1"}}"#),
        ("Makefile", "lint:\n\tpip install black\n\techo prettier\n\t# black .\n"),
    ];
    for (name, text) in cases {
        let project = project(&[(name, text)]);
        assert_eq!([project.tools("a.py"), project.tools("a.js")], ["", ""], "{name}: {text}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn being_installed_is_not_evidence() {
    let project = project(&[("pyproject.toml", "[project]\nname = 'a'"), ("package.json", "{}")])
        .with_node("node")
        .with_path(&toolbox("python").join(".venv/bin"))
        .with_go();
    for (file, messy) in [("a.py", "x=1\n"), ("a.js", "x=1\n"), ("a.go", "package   a\n")] {
        project.agent_writes(file, messy).assert_silent();
        assert_eq!(project.read(file), messy);
    }
    assert_has(&project.explanation("a.py"), "shows no sign of a tool for python");
}

#[test]
fn evidence_above_the_repository_does_not_count() {
    let project = project(&[("../.prettierrc", "{}"), ("../ruff.toml", "")]);
    assert_eq!([project.tools("a.js"), project.tools("a.py")], ["", ""]);
}

#[test]
#[ignore = "needs real tools"]
fn each_package_of_a_monorepo_is_formatted_by_its_own_tool() {
    let project = project(&[
        ("pyproject.toml", "[tool.black]\nskip-string-normalization = true"),
        ("new/pyproject.toml", "[tool.ruff.format]\nindent-style = 'tab'"),
        ("plain/pyproject.toml", "[project]\nname = 'plain'"),
    ])
    .with_python();
    for (file, indented) in
        [("a.py", "    x = 'a'"), ("plain/a.py", "    x = 'a'"), ("new/src/a.py", "\tx = \"a\"")]
    {
        project.agent_writes(file, "if True:\n  x='a'\n");
        assert_eq!(project.read(file), format!("if True:\n{indented}\n"), "{file}");
    }
    assert_has(&project.explanation("new/src/a.py"), "Not black: ");
}

#[test]
fn the_nearest_evidence_chooses_the_linter_and_the_folder_too() {
    let project = project(&[
        PRETTIER,
        ("eslint.config.js", ""),
        ("web/biome.json", "{}"),
        ("api/.oxlintrc.json", "{}"),
    ]);
    assert_eq!(project.tools("a.js"), "eslint prettier");
    assert_eq!(project.tools("api/a.js"), "oxlint prettier");
    assert_eq!(project.tools("web/src/a.js"), "biome");
    let directory = &project.explained("web/src/a.js")["tools"][0]["directory"];
    assert_eq!(directory, project.path("web").to_str().unwrap());
    assert_eq!(project.tools("web/README.md"), "prettier");
    assert_eq!(project.tools("web/a.scss"), "prettier");
}

#[test]
fn stronger_evidence_settles_between_formatters_in_one_folder() {
    let python = |text| project(&[("pyproject.toml", text)]).tools("a.py");
    assert_eq!(python("[tool.ruff]\n[tool.black]"), "ruff-check black");
    assert_eq!(python("[tool.ruff]\n[dependency-groups]\ndev = ['black']"), "ruff-check black");
    let moved_on = "[tool.ruff.format]\n[dependency-groups]\ndev = ['black']";
    assert_eq!(python(moved_on), "ruff-check ruff-format");

    assert_eq!(project(&[PRETTIER, ("biome.json", "{}")]).tools("a.js"), "biome");
    let only_lints = ("biome.json", r#"{"formatter": {"enabled": false}}"#);
    assert_eq!(project(&[PRETTIER, only_lints]).tools("a.js"), "biome-lint prettier");
    let golangci = (".golangci.yml", "formatters:\n  enable:\n    - gofumpt\n    - goimports\n");
    let go = project(&[("go.mod", "module a"), golangci]).with_env("PATH", "");
    assert_eq!(go.tools("a.go"), "golangci-fmt | golangci-lint");
}

#[test]
#[ignore = "needs real tools"]
fn equal_evidence_for_two_formatters_is_said_once_and_neither_runs() {
    let project = project(&[("pyproject.toml", "[tool.black]\n[tool.yapf]\n")]).with_python();
    let answer = project.agent_writes("a.py", "x=1\n");
    for part in ["ambiguous", "tool.black in pyproject.toml", "tool.yapf", "[lang.python]"] {
        assert_has(answer.for_person(), part);
        assert_has(&project.explanation("a.py"), part);
    }
    assert_eq!(project.read("a.py"), "x=1\n");
    project.agent_writes("b.py", "x=1\n").assert_silent();
    assert_eq!(project.run(&["check", "a.py"]).code, 2);

    project.write("formatters.toml", "[lang.python]\nfix = ['black']");
    assert_eq!(project.run(&["fix", "a.py"]).code, 0);
    assert_eq!(project.read("a.py"), "x = 1\n");
}

#[test]
fn a_listed_language_wins_and_the_others_are_still_detected() {
    let project = project(&[BLACK, PRETTIER, ("mypy.ini", "")]);
    project.write("formatters.toml", "[lang.python]\nfix = ['ruff-format']");
    assert_eq!([project.tools("a.py"), project.tools("a.js")], ["ruff-format", "prettier"]);

    project.write("formatters.toml", "detect = false\n[lang.python]\nfix = ['ruff-format']");
    assert_eq!([project.tools("a.py"), project.tools("a.js")], ["ruff-format", ""]);
    assert_has(&project.explanation("a.js"), "`detect = false`");
}

#[test]
#[ignore = "needs real tools"]
fn an_empty_list_turns_a_language_off() {
    let project = project(&[BLACK]).with_python().with_config("[lang.python]\nfix = []");
    project.agent_writes("a.py", "x=1\n").assert_silent();
    assert_eq!(project.read("a.py"), "x=1\n");
    assert_has(&project.explanation("a.py"), "[lang.python] in formatters.toml lists none");
}

#[test]
fn a_tool_is_chosen_only_for_files_that_it_reads() {
    let project = project(&[
        ("pyproject.toml", "[tool.ruff]\n[tool.isort]\n"),
        (".github/actionlint.yaml", ""),
        ("bin/run", "#!/usr/bin/env python3\n"),
    ]);
    assert_eq!(project.tools("bin/run"), "ruff-check isort ruff-format");
    assert_eq!(project.tools("a.ipynb"), "ruff-check ruff-format");
    assert_eq!(project.tools(".github/workflows/ci.yml"), "| actionlint");
    assert_eq!(project.tools("compose.yml"), "");
}
