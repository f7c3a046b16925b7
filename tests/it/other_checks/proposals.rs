//! `init` and `doctor` account for every step of CI.

use super::init;
use crate::support::{Sandbox, assert_has, assert_lacks};

const WORKFLOW: &str = "on: pull_request
jobs:
  test:
    steps:
    - uses: actions/checkout@v4
    - run: npm ci && echo ready
    - run: sh tests.sh
    - run: deptry .
    - run: knip
    - run: sh scripts/generate.sh
    - run: git diff --exit-code client.txt
    - run: TOKEN=hunter2 sh audit.sh
    - run: npx playwright test
    - run: sh optional.sh
      continue-on-error: true
    - uses: crate-ci/typos@v1
  deploy:
    steps:
    - run: sh ship.sh
";
const OWN_LINES: &str = "# Ours.\n[gate.deptry]  # a name that is taken\nrun = \"sh tests.sh\"\n";

#[test]
fn each_step_is_covered_proposed_or_named_and_earlier_lines_are_kept() {
    let project = Sandbox::new().with_config(OWN_LINES);
    project.write(".github/workflows/ci.yml", WORKFLOW);
    project.write("tests.sh", "");
    project.write("scripts/generate.sh", "cp schema.txt client.txt\n");
    project.write("schema.txt", "one\n");
    project.write("client.txt", "one\n");
    // `init` only looks for the program.
    project.script("../bin/deptry", "true");
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);

    let offer = "`deptry .` in .github/workflows/ci.yml: `editgate init --yes` adds the gate";
    assert_has(&project.run(&["init"]).stdout, offer);
    assert_eq!(project.read("formatters.toml"), OWN_LINES);

    let said = init(&project);
    let added = "\n[gate.deptry-2]\nrun = \"deptry .\"\n\n\
        [gate.generate-sh]\nrun = \"sh scripts/generate.sh\"\nwrites = [\"/client.txt\"]\n";
    assert_eq!(project.read("formatters.toml"), [OWN_LINES, added].concat());
    for said in [said, project.run(&["doctor"]).stdout] {
        let (_, list) =
            said.split_once("The project runs these, and editgate does not:\n").unwrap();
        let lines: Vec<_> = list.lines().take_while(|line| !line.is_empty()).collect();
        let expected = [
            ["`knip`", "is not installed"],
            ["`sh audit.sh`", "cannot tell that it is quick"],
            ["`npx playwright test`", "drives a browser"],
            ["crate-ci/typos", "only CI can run it"],
        ];
        assert_eq!(lines.len(), expected.len(), "{list}");
        for (line, parts) in lines.iter().zip(expected) {
            parts.iter().for_each(|part| assert_has(line, part));
        }
        assert_lacks(list, "hunter2");
    }
    project.run(&["init", "--yes"]);
    assert_eq!(project.git(&["status", "--short"]), "");

    project.prompt();
    project.agent_writes("schema.txt", "two\n");
    assert_has(project.stop().for_person(), "has changed client.txt");
}

#[test]
fn a_committed_build_is_a_generator_and_a_hooks_script_stages_nothing() {
    let project = Sandbox::new();
    project.write(".gitlab-ci.yml", "dist:\n  script: [sh bundle.sh, sh same.sh]\n");
    project.write("bundle.sh", "cp main.js dist/\n");
    project.write("same.sh", "git add -N .\ngit diff --quiet dist/\n");
    project.write("dist/main.js", "");
    project.write(".husky/pre-commit", "node stash.js\nsh stage.sh\n");
    project.write("stash.js", "execFileSync('git', ['stash']);\n");
    project.write("stage.sh", "cp main.js copy.js && git add copy.js\n");
    let said = init(&project);
    assert_has(&project.read("formatters.toml"), "run = \"sh bundle.sh\"\nwrites = [\"/dist\"]\n");
    assert_has(&said, "`node stash.js` in .husky/pre-commit: it is about the commit itself");
    assert_lacks(&said, "same.sh");

    project.prompt();
    project.agent_writes("main.js", "1\n");
    assert!(!project.stop().blocks());
    assert_eq!(project.git(&["status", "--short"]), " M dist/main.js\n?? copy.js\n?? main.js");
}

#[test]
fn a_generator_keeps_the_steps_that_tidy_its_output() {
    let project = Sandbox::new();
    let steps = "[sh generate.sh, sh tidy.sh, git add -N ., git diff --exit-code]";
    project.write(".gitlab-ci.yml", format!("docs:\n  script: {steps}\n"));
    ["generate.sh", "tidy.sh"].iter().for_each(|name| project.write(name, "perl -e 1\n"));
    project.write("cspell.json", "{}");
    assert_lacks(&init(&project), "editgate does not");
    assert!(project.read("formatters.toml").starts_with("# cspell:disable\n"));
    assert_has(&project.read("formatters.toml"), "run = \"sh generate.sh && sh tidy.sh\"\n");

    project.write("Makefile", "gen:\n\tmkdir -p out\n\tsed s/a/b/ in.txt > out/a.txt\n");
    project.write(".gitlab-ci.yml", "docs:\n  script: [make gen, git diff --exit-code]\n");
    init(&project);
    assert_eq!(project.read("formatters.toml").matches("run = \"make gen\"").count(), 1);
}

#[test]
#[ignore = "needs real tools"]
fn test_data_is_checked_where_ci_checks_it_and_is_never_rewritten() {
    let project = Sandbox::new().with_python();
    project.write(".gitlab-ci.yml", "lint:\n  script: [ruff format --check a.py tests]\n");
    project.write("ruff.toml", "");
    ["a.py", "tests/fixtures/b.py", "vendor/c.py"].iter().for_each(|it| project.write(it, ""));
    let said = init(&project);
    assert_lacks(&said, "init --yes");
    assert_lacks(&said, "/tests/fixtures/");
    project.prompt();
    project.agent_writes("tests/fixtures/b.py", "b=1\n");
    assert_has(project.stop().reason(), "`ruff format --check a.py tests`");
    assert_eq!(project.read("tests/fixtures/b.py"), "b=1\n");

    project.write("formatters.toml", "");
    project.write(".gitlab-ci.yml", "lint:\n  script: [ruff format, git diff --exit-code]\n");
    assert_has(
        &init(&project),
        "Formatting and linting /tests/fixtures/, /vendor/ in the project: ",
    );
}
