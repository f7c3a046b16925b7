//! A tool runs with the project's options, paths, suppressions and version.

use serde_json::json;

use super::{project, words};
use crate::support::{Sandbox, assert_has, assert_lacks, toolbox};

const HOOKS: &str = ".pre-commit-config.yaml";
const WORKFLOW: &str = ".github/workflows/ci.yml";
const GATE: (&str, &str) = ("formatters.toml", "[gate.t]\nrun = 'true'\n");

fn workflow(lines: &[&str]) -> String {
    let steps: Vec<_> = lines.iter().map(|line| json!({ "run": line })).collect();
    json!({ "on": "push", "jobs": { "lint": { "steps": steps } } }).to_string()
}

fn local_hook(entry: &str) -> String {
    let hook =
        json!({ "id": "own", "language": "system", "entry": entry, "pass_filenames": false });
    json!({ "repos": [{ "repo": "local", "hooks": [hook] }] }).to_string()
}

fn hook(repository: &str, rev: &str, hook: &str) -> String {
    format!("repos:\n- repo: https://example.com/{repository}\n  rev: {rev}\n  hooks: [{hook}]\n")
}

fn runs_at_stop(project: &Sandbox, file: &str) -> Vec<String> {
    let explained = project.explained(file);
    let runs = explained["project_runs"].as_array().unwrap().iter();
    runs.map(|it| {
        format!("{}: {}", it["directory"].as_str().unwrap(), words(&it["command"]).join(" "))
    })
    .collect()
}

#[test]
fn a_settings_file_is_kept_wherever_the_project_names_it_and_after_init() {
    let scripts = json!({ "scripts": { "ox": "oxlint", "lint": "npm run ox -- -chouse.json" } });
    for (name, text) in [
        ("package.json", scripts.to_string()),
        (WORKFLOW, workflow(&["./ci/verify.sh"])),
        (HOOKS, local_hook("bash ci/verify.sh")),
        (HOOKS, hook("oxlint", "v1", "{id: oxlint, args: [-c, house.json]}")),
    ] {
        let project = project(&[
            (name, &text),
            ("ci/verify.sh", "set -e\nnpx oxlint -c \"$ROOT/house.json\"\n"),
            ("house.json", r#"{"ignorePatterns": ["old"]}"#),
            ("src/a.ts", ""),
        ]);
        assert_has(&project.arguments("src/a.ts", "oxlint"), " --config=house.json ");
        assert_has(&project.explanation("old/a.ts"), "ignorePatterns in house.json excludes it");
        project.succeeds(&["init", "--yes"]);
        assert_has(&project.arguments("src/a.ts", "oxlint"), " --config=house.json ");
    }
}

#[test]
fn a_packages_tools_keep_to_the_paths_that_are_named_above_it_and_after_init() {
    let project = project(&[
        (HOOKS, &local_hook("sh -c 'mypy svc/core && ruff check svc/core'")),
        ("svc/pyproject.toml", "[tool.mypy]\n[tool.ruff.lint]\n"),
        ("svc/core/a.py", ""),
    ]);
    for _ in ["detected", "after init"] {
        assert_has(&project.tools("svc/core/b.py"), "ruff-check");
        assert_has(&project.tools("svc/core/b.py"), "mypy");
        assert_lacks(&project.tools("svc/tests/b.py"), "ruff-check");
        assert_lacks(&project.tools("svc/tests/b.py"), "mypy");
        project.succeeds(&["init", "--yes"]);
    }
}

#[test]
fn clippy_runs_in_each_way_that_the_project_runs_it() {
    let lines = [
        "cargo clippy --all --features a/x",
        "cargo clippy --all --features a/x -- -Dwarnings -A clippy::len_zero",
        "cargo clippy -p a --all-targets --no-default-features",
    ];
    let project = project(&[
        (WORKFLOW, &workflow(&lines)),
        ("Cargo.toml", "[workspace]\nmembers = ['a']\n"),
        ("a/Cargo.toml", "[package]\nname = 'a'\n"),
        ("a/src/lib.rs", ""),
    ]);
    let expected = [
        "--all --features a/x -- -Dwarnings -A clippy::len_zero --cap-lints=warn",
        "--package=a --all-targets --no-default-features",
    ];
    let expected = expected.map(|rest| format!(".: cargo clippy --offline --quiet {rest}"));
    assert_eq!(runs_at_stop(&project, "a/src/lib.rs"), expected);
}

#[test]
fn the_projects_options_replace_the_defaults_and_a_compilers_come_last() {
    let makefile = "lint:\n\tclang-tidy -p out a.c -- -DX\n\tgolangci-lint run -c ci/go.yml\n";
    let files =
        [("Makefile", makefile), ("a.c", ""), ("a.go", ""), ("out/a", ""), ("ci/go.yml", "")];
    let project = project(&files);
    let tidy = &runs_at_stop(&project, "a.c")[0];
    assert!(tidy.contains("=false -p out ") && tidy.ends_with("a.c -- -DX"), "{tidy}");
    assert_has(&runs_at_stop(&project, "a.go").concat(), " --config=ci/go.yml");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_spelling_hook_reaches_any_text_that_it_does_not_skip() {
    let hooks = hook("codespell", "v2", "{id: codespell, args: [-S, '*.po', -I, words.txt]}");
    let project = project(&[(HOOKS, &hooks), ("words.txt", "recieve\n"), ("a.json", "{}\n")])
        .with_path(&toolbox("eco-python").join(".venv/bin"))
        .waiting_for_linters();
    project.succeeds(&["init", "--yes"]);
    assert_lacks(&project.read("formatters.toml"), "[lang.json]");
    for name in ["docs/a.rst", "NEWS", "b.json"] {
        let answer = project.agent_writes(name, "teh recieve\n");
        assert_has(answer.for_agent(), "teh ==> the");
        assert_lacks(answer.for_agent(), "recieve");
    }
    project.agent_writes("de.po", "teh\n").assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn eslints_suppressions_hold_and_one_that_is_left_over_is_a_finding() {
    let project = project(&[
        GATE,
        ("eslint.config.mjs", "export default [{ rules: { eqeqeq: 'error' } }];\n"),
        ("eslint-suppressions.json", r#"{"a.js": {"eqeqeq": {"count": 1}}}"#),
        ("a.js", "export const same = (a, b) => a == b;\n"),
    ]);
    let project = project.with_node("node").waiting_for_linters();
    project.commit();
    project.prompt();
    project
        .agent_writes("a.js", "export function isOne(n) {\n  return n == 1;\n}\n")
        .assert_silent();
    assert_has(project.agent_edits("a.js", "==", "===").for_agent(), "--prune-suppressions");
    assert_has(project.stop().reason(), "--prune-suppressions");
    project.agent_runs("node_modules/.bin/eslint . --prune-suppressions");
    assert!(!project.stop_again().blocks());
}

#[test]
#[ignore = "needs real tools"]
fn a_formatter_of_another_version_than_the_pinned_one_does_not_write() {
    let hooks = hook("ruff-pre-commit", "v0.1.2", "id: ruff-format");
    let lock = "[[package]]\nname = \"ruff\"\nversion = \"0.1.2\"\n";
    for pin in [
        (HOOKS, &*hooks),
        ("uv.lock", lock),
        ("mise.toml", "tools.ruff = '0.1.2'"),
        ("Makefile", "fmt:\n\tuvx ruff@0.1.2 format\n"),
    ] {
        let project = project(&[GATE, ("ruff.toml", "[format]\n"), pin]).with_python();
        let installed = project.shell(".venv/bin/ruff --version").stdout.replace("ruff ", "");
        project.commit();
        project.prompt();
        let first = project.agent_writes("a.py", "x=1\n");
        let versions = format!("is version {}, but {} pins 0.1.2", installed.trim(), pin.0);
        assert_has(first.for_person(), &versions);
        project.agent_writes("b.py", "x=1\n").assert_silent();
        assert_lacks(&project.stop().0.to_string(), "pins");
        assert_eq!((project.run(&["check", "a.py"]).code, &*project.read("a.py")), (2, "x=1\n"));

        project.write(pin.0, pin.1.replace("0.1.2", installed.trim()));
        project.agent_writes("c.py", "x=1\n");
        assert_eq!(project.read("c.py"), "x = 1\n");
    }
}

#[test]
fn an_ignored_file_that_the_change_needs_is_named_at_stop_and_at_a_push() {
    let project = project(&[GATE, (".gitignore", "lib/\n.env\n")]);
    project.commit();
    project.prompt();
    project.agent_writes("lib/maths.py", "from .signs import PLUS\n");
    project.agent_writes("lib/signs.py", "PLUS = 1\n");
    project.agent_writes("lib/scratch.py", "import calc\n");
    project.agent_writes(".env", "A=1\n");
    project.agent_writes("calc.py", "from lib.maths import PLUS\nscratch = open('.env')\n");
    let at_stop = project.stop().for_person().to_owned();
    project.commit();
    for said in [at_stop, project.succeeds(&["pre-push"])] {
        assert_has(&said, "Git ignores lib/maths.py, which calc.py needs");
        assert_has(&said, "Git ignores lib/signs.py, which lib/maths.py needs");
        assert_eq!(said.matches("Git ignores").count(), 2, "{said}");
    }
    project.git(&["add", "-f", "lib/maths.py", "lib/signs.py"]);
    project.commit();
    assert_lacks(&project.succeeds(&["pre-push"]), "Git ignores");
}

#[test]
fn init_and_doctor_name_the_wiring_that_git_ignores() {
    let project = project(&[GATE, (".gitignore", ".claude/*\n")]);
    let said = project.succeeds(&["init"]);
    assert_has(&said, "Git ignores .claude/settings.json,");
    assert_has(&project.run(&["doctor"]).stdout, "Git ignores .claude/settings.json,");
    project.shell(said.split('`').find(|part| part.starts_with("git add")).unwrap());
    assert_lacks(&(project.succeeds(&["init"]) + &project.run(&["doctor"]).stdout), "Git ignores");
}

#[test]
#[ignore = "needs real tools"]
fn the_opening_context_has_each_extension_once_and_the_type_checkers() {
    let project = project(&[
        ("a/pyproject.toml", "[tool.black]\n[tool.mypy]\n"),
        ("a/a.py", ""),
        ("b/ruff.toml", ""),
        ("b/a.py", ""),
    ]);
    let project = project.with_python();
    project.commit();
    let answer = project.hook("SessionStart", json!({ "source": "startup" }));
    assert_has(answer.for_agent(), "need not:\n  .py: black, ruff-check, ruff-format\nWhen you");
    assert_has(answer.for_agent(), "at work:\n  .py: mypy");
}

#[test]
#[ignore = "needs real tools"]
fn a_failure_behind_make_names_its_command() {
    let project = project(&[
        ("formatters.toml", "[gate.t]\nrun = 'make check'\n"),
        ("Makefile", "check:\n\t@$(MAKE) -C api\n"),
        ("api/Makefile", "WORD = good\nlint:\n\t@true\n\t@grep -q $(WORD) value\n"),
        ("api/value", "bad\n"),
    ]);
    let said = project.run(&["check"]).stdout;
    assert_has(&said, "The command that failed: `grep -q good value`");
    assert_eq!(said.matches("The command that failed").count(), 1, "{said}");
}

#[test]
#[ignore = "needs real tools"]
fn clippy_reports_behind_a_feature_and_an_old_finding_but_not_an_allowed_lint() {
    let line = "cargo clippy --workspace --features b/x -- -D warnings -A clippy::needless_return";
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let is_empty = "pub fn none(v: &[u8]) -> bool {\n    v.len() == 0\n}\n";
    let project = project(&[
        GATE,
        (WORKFLOW, &workflow(&[line])),
        (".gitignore", "Cargo.lock\n"),
        ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '2'\n"),
        ("a/Cargo.toml", &package("a")),
        ("a/src/lib.rs", is_empty),
        ("b/Cargo.toml", &(package("b") + "[dependencies]\na.path = '../a'\n[features]\nx = []\n")),
        ("b/src/lib.rs", "#[cfg(feature = \"x\")]\npub mod x;\n"),
        ("b/src/x.rs", "pub const ONE: u8 = 1;\n"),
    ]);
    project.commit();
    project.prompt();
    project.agent_writes(
        "b/src/x.rs",
        &format!("{is_empty}pub fn one() -> u8 {{\n    return 1;\n}}\n"),
    );
    let answer = project.stop();
    assert_has(answer.reason(), "b/src/x.rs:2:5");
    assert_lacks(answer.reason(), "a/src/lib.rs");
    assert_lacks(answer.reason(), "needless_return");
}
