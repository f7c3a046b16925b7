//! Tests that are given a service get no gate, however CI reaches them.

use super::gates::gates;
use super::project;
use crate::support::{assert_has, assert_lacks};

const WORKFLOW: &str = ".github/workflows/ci.yml";
const WEB: &str = "web: npm test";
const SERVICES: &str = "services: {db: {image: postgres}}";

/// Two packages, of which `api` has several ways to start its tests.
fn with<'a>(more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    let packages = [
        ("api/pyproject.toml", "[tool.pytest.ini_options]"),
        ("api/tests/unit/test_a.py", ""),
        ("api/tests/db/test_b.py", ""),
        ("api/scripts/test.sh", "coverage run -m pytest tests/\n"),
        ("api/Makefile", "test:\n\tpytest -q\n"),
        ("web/package.json", r#"{"scripts": {"test": "jest"}}"#),
    ];
    [&packages, more].concat()
}

fn workflow(jobs: &str) -> String {
    format!("on: push\njobs: {{{jobs}}}\n")
}

#[test]
fn a_service_is_seen_however_a_workflow_starts_it_and_reaches_the_tests() {
    let helpers = [
        ("ci/outer.sh", "cd \"$(dirname \"$0\")/..\"\n. ci/up.sh\nbash \"$HERE/inner.sh\"\n"),
        ("ci/up.sh", "docker run -dp 5432:5432 postgres\n"),
        ("ci/inner.sh", "make -C api test\n"),
        ("ci/with-db.sh", "pg_ctl start\nexec \"$@\"\n"),
        ("justfile", "verify:\n    sh ci/outer.sh\n"),
        (".github/actions/db/action.yml", "runs: {steps: [{run: sudo service postgresql start}]}"),
        (
            ".github/actions/try/action.yml",
            "runs: {steps: [{run: pytest, working-directory: '${{ inputs.in }}'}]}",
        ),
    ];
    for steps in [
        "{run: docker compose up -d db}, {run: uv run pytest -x, working-directory: api}",
        "{run: ./ci/outer.sh}",
        "{run: just verify}",
        "{run: ci/with-db.sh python -m pytest api/tests}",
        "{run: docker compose run --rm -e A=1 api sh scripts/test.sh}",
        "{run: docker-compose exec -T app sh -c 'pytest -v'}",
        "{uses: someone/setup-postgres@v7}, {run: cd api && tox}",
        "{uses: ./.github/actions/db}, {uses: ./.github/actions/try, with: {in: api}}",
        "{run: brew services start redis}, {uses: a/retry@v3, with: {command: pytest api}}",
        "{run: docker compose up -d}, {run: pytest, working-directory: '${{ matrix.dir }}'}",
    ] {
        let text = workflow(&format!("integration: {{steps: [{steps}]}}"));
        assert_eq!(gates(&with(&[&helpers[..], &[(WORKFLOW, &text)]].concat())), [WEB], "{steps}");
    }
}

#[test]
fn a_service_is_seen_through_reusable_workflows_and_in_other_systems() {
    let called = format!(
        "on: workflow_call\njobs: {{a: {{{SERVICES}, steps: [{{run: '${{{{ inputs.line }}}}'}}]}}}}"
    );
    let caller = workflow("a: {uses: ./.github/workflows/called.yml, with: {line: pytest api}}");
    let nightly = format!("on: schedule\njobs: {{a: {{{SERVICES}, steps: [{{run: pytest}}]}}}}");
    let pipeline = "include: [{local: /ci/base.yml}]\n.tests: {script: [cd api, pytest]}\n\
        a:\n  extends: [.middle]\n  script:\n    - !reference [.tests, script]\n";
    let base = ".db: {services: [postgres]}\n.middle: {extends: .db}";
    let circle =
        "jobs: {a: {docker: [{image: python}, {image: postgres}], steps: [{run: pytest}]}}";
    for files in [
        &[(WORKFLOW, &*caller), (".github/workflows/called.yml", &called)][..],
        &[(WORKFLOW, &nightly)],
        &[(".gitlab-ci.yml", pipeline), ("ci/base.yml", base)],
        &[(".circleci/config.yml", circle)],
        &[("scripts/test.sh", "docker compose exec api bash scripts/test.sh\n")],
    ] {
        assert_eq!(gates(&with(files)), [WEB], "{files:?}");
    }
}

#[test]
fn only_what_ci_also_runs_without_the_service_is_proposed() {
    let proposed = |plain: &str, served: &str| {
        let job = |line| format!("steps: [{{run: {line}, working-directory: api}}]");
        let text = workflow(&format!("a: {{{}}}, b: {{{SERVICES}, {}}}", job(plain), job(served)));
        let all = with(&[(WORKFLOW, &text)]);
        let files = all
            .into_iter()
            .filter(|(_, text)| !text.contains("test:\n") && !text.contains("coverage"));
        gates(&files.collect::<Vec<_>>())
    };
    assert_eq!(proposed("pytest -v", "pytest --cov"), ["api: pytest -q", WEB]);
    assert_eq!(
        proposed("pytest tests/unit", "pytest tests/db"),
        ["api: pytest -q tests/unit", WEB]
    );
    assert_eq!(proposed("pytest --collect-only", "pytest"), [WEB]);
}

#[test]
fn a_gate_for_the_whole_workspace_would_run_the_served_tests_too() {
    let text = workflow(&format!("a: {{{SERVICES}, steps: [{{run: pnpm --filter api test}}]}}"));
    let tested = r#"{"scripts": {"test": "jest"}}"#;
    let files = [
        (WORKFLOW, &*text),
        ("pnpm-workspace.yaml", ""),
        ("package.json", r#"{"scripts": {"test": "pnpm -r test"}}"#),
        ("packages/api/package.json", tested),
        ("packages/web/package.json", tested),
    ];
    assert_eq!(gates(&files), ["packages/web: pnpm test"]);
}

#[test]
#[ignore = "needs real tools"]
fn an_action_that_only_installs_is_no_service() {
    let text =
        workflow("a: {steps: [{uses: ramsey/composer-install@v3}, {run: make -C api test}]}");
    assert_eq!(gates(&with(&[(WORKFLOW, &text)])), ["api: make test", WEB]);
}

#[test]
fn init_says_how_to_add_the_gate() {
    let text = workflow(&format!("a: {{{SERVICES}, steps: [{{run: make -C api test}}]}}"));
    let project = project(&with(&[(WORKFLOW, &text)]));
    let said = project.succeeds(&["init", "--yes"]);
    assert_has(&said, r#"[gate.api] with run = "make test" and dir = "api"."#);
    let added = "\n[gate.api]\nrun = 'make test'\ndir = 'api'\n";
    project.write("formatters.toml", project.read("formatters.toml") + added);
    assert_lacks(&project.succeeds(&["init"]), "is not proposed");
}

#[test]
fn tests_that_no_ci_runs_get_no_gate_beside_a_database_of_the_developers() {
    let address = ("api/.env.example", "DATABASE_URL=postgresql+psycopg://localhost/shop\n");
    let compose = ("api/compose.yaml", "services:\n  db:\n    image: mysql:9\n");
    let in_ci = workflow("unit: {steps: [{run: pytest, working-directory: api}]}");
    for (files, is_gated) in [
        (&[address][..], false),
        (&[compose], false),
        (&[("api/.env", "DATABASE_URL=sqlite:///a.db\n# postgres://localhost\n")], true),
        (&[address, ("api/.env.test", "")], true),
        (&[address, (WORKFLOW, &in_ci)], true),
    ] {
        assert_eq!(gates(&with(files)).len(), 1 + usize::from(is_gated), "{files:?}");
    }
}
