//! What `doctor` says of a tool that is not the version that the project pins.

use super::{PRETTIER, project};
use crate::support::{Sandbox, assert_has, assert_lacks, toolbox};

const CONFIG: &str = ".pre-commit-config.yaml";

/// With ruff on `PATH`, and a file for it in a package.
fn with_ruff() -> Sandbox {
    project(&[("api/ruff.toml", ""), ("api/a.py", "x = 1\n")])
        .with_path(&toolbox("python").join(".venv/bin"))
}

fn hook(rev: &str) -> String {
    format!(
        "repos:\n- repo: https://example.com/ruff-pre-commit\n  rev: {rev}\n  hooks: [id: ruff]"
    )
}

fn lock(version: &str) -> String {
    format!("[[package]]\r\nname = \"ruff\"\r\nversion = \"{version}\"\r\n")
}

#[test]
#[ignore = "needs real tools"]
fn a_python_pin_is_read_from_a_lock_a_requirement_or_a_hook() {
    let cases = [
        ("api/uv.lock", lock("0.1.2"), "uv sync"),
        ("poetry.lock", lock("0.1.2"), "poetry install"),
        ("api/requirements.txt", "ruff == 0.1.2 \\\n  --hash=a".to_owned(), "nstall ruff 0.1.2"),
        (CONFIG, hook("v0.1.2"), "change the hook's version"),
        (CONFIG, hook("c0ffee12 # frozen: v0.1.2"), "change the hook's version"),
    ];
    for (name, text, remedy) in cases {
        let project = with_ruff();
        project.write(name, text);
        let said = project.run(&["doctor"]).stdout;
        assert_eq!(said.matches(&format!("{name} pins 0.1.2")).count(), 1, "{said}");
        assert_has(&said, remedy);
    }
}

#[test]
#[ignore = "needs real tools"]
fn the_pinned_version_and_a_range_pass_and_pins_that_disagree_are_named() {
    let project = with_ruff();
    let installed = project.shell("ruff --version").stdout.replace("ruff", "").trim().to_owned();
    project.write("api/requirements.txt", "ruff>=0.1.2");
    project.write(CONFIG, hook(&format!("v{installed}")));
    let said = project.run(&["doctor"]).stdout;
    assert_has(&said, "ruff-check");
    assert_lacks(&said, " pins ");

    project.write("uv.lock", lock("0.1.2"));
    assert_has(&project.run(&["doctor"]).stdout, "agree with .pre-commit-config.yaml");
}

#[test]
#[ignore = "needs real tools"]
fn an_npm_pin_is_read_from_each_managers_lock() {
    let cases = [
        (
            "package-lock.json",
            "{\"packages\": {\"node_modules/prettier\": {\n\"version\": \"3.0.1\"}}}",
        ),
        (
            "pnpm-lock.yaml",
            "importers:\n  .:\n    prettier:\n      specifier: ^3\n      version: 3.0.1",
        ),
        ("yarn.lock", "\nprettier@^3:\n  version \"3.0.1\""),
        ("yarn.lock", "\"prettier@npm:^3\":\n  version: 3.0.1"),
        ("bun.lock", "{\"packages\": {\"prettier\": [\"prettier@3.0.1\", \"\"]}}"),
    ];
    for (name, text) in cases {
        let project = project(&[PRETTIER, (name, text)]).with_node("node");
        assert_has(&project.run(&["doctor"]).stdout, &format!("{name} pins 3.0.1"));
    }
    let with_an_old_lock = project(&[PRETTIER, cases[0], ("pnpm-lock.yaml", "")]).with_node("node");
    assert_lacks(&with_an_old_lock.run(&["doctor"]).stdout, " pins ");
}

#[test]
#[ignore = "needs real tools"]
fn rustfmt_is_that_of_the_toolchain_which_the_project_names() {
    let project = project(&[
        ("Cargo.toml", "[workspace]\nmembers = ['a']\n"),
        ("a/Cargo.toml", "[package]\nname = 'a'\nversion = '0.1.0'\n"),
        ("rustfmt.toml", "imports_granularity = 'Crate'\n"),
        ("Makefile", "fmt:\n\tcargo +nightly-2020-01-01 fmt\n"),
        ("a/src/lib.rs", "fn  a() {}\n"),
    ]);
    let ran = project.run(&["fix", "--all", "a/src/lib.rs"]);
    assert_has(&ran.stdout, "nightly-2020-01-01");
    assert_eq!(project.read("a/src/lib.rs"), "fn  a() {}\n");
}
