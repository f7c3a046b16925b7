//! Which line is chosen. `tests/it/failures/likely.rs` runs such lines with the real runners.

use std::path::Path;
use std::time::Duration;

use super::{Evidence, TestHistory, try_likely_tests, up_to_first_failure};

const OTHER_TESTS: [&str; 4] = ["a", "b", "c", "d"];

fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let others =
        OTHER_TESTS.map(|name| [format!("tests/test_{name}.py"), format!("src/{name}.test.ts")]);
    let others = others.iter().flatten().map(|path| (path.as_str(), ""));
    for (path, text) in others.chain(files.iter().copied()) {
        let path = dir.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    dir
}

const WHOLE: Duration = Duration::from_secs(600);

fn evidence<'a>(root: &'a Path, changed: &'a [String], history: &'a TestHistory) -> Evidence<'a> {
    let (failed, never_alone) = Default::default();
    let text_before = &|_: &str| None;
    Evidence {
        root,
        changed,
        text_before,
        failed,
        never_alone,
        history,
        whole_time: WHOLE,
        is_isolated: true,
    }
}

/// The line of each step, if each takes this many seconds and passes, and the history after them.
fn steps(gate: &str, evidence: &Evidence, seconds: u64) -> (Vec<String>, TestHistory) {
    let (mut lines, mut history) = (Vec::new(), evidence.history.clone());
    history.note_costs(try_likely_tests(gate, evidence.root, evidence, &mut |step| {
        lines.push(step.line.to_owned());
        Some(Duration::from_secs(seconds))
    }));
    (lines, history)
}

fn line(files: &[(&str, &str)], gate: &str, changed: &str) -> Option<String> {
    let (dir, changed, history) = (project(files), [changed.to_owned()], TestHistory::default());
    steps(gate, &evidence(dir.path(), &changed, &history), 1).0.into_iter().next()
}

#[test]
fn tests_are_picked_by_change_name_and_imports_at_any_depth() {
    let files = [
        ("tests/test_cart.py", ""),
        ("tests/api/test_cart.py", ""),
        ("tests/test_checkout.py", "from shop.tax import rate\n"),
        ("shop/__init__.py", ""),
        ("shop/tax.py", "from .money import cents\n"),
        ("shop/money.py", "from . import rounding\n"),
        ("tests/db/conftest.py", "import shop.schema\n"),
        ("tests/db/test_rows.py", ""),
        ("tests/test_prices.py", "open('tariffs.json')\n"),
    ];
    for (changed, picked) in [
        ("tests/test_b.py", Some("tests/test_b.py")),
        ("shop/cart.py", Some("tests/test_cart.py")),
        ("shop/api/_cart.py", Some("tests/api/test_cart.py")),
        ("shop/tax.py", Some("tests/test_checkout.py")),
        ("shop/rounding.py", Some("tests/test_checkout.py")),
        ("shop/schema.py", Some("tests/db/test_rows.py")),
        ("data/tariffs.json", Some("tests/test_prices.py")),
        ("shop/unused.py", None),
        ("README.md", None),
    ] {
        let expected = picked.map(|file| format!("pytest -q -x -o python_files={file}"));
        assert_eq!(line(&files, "pytest -q", changed), expected, "{changed}");
    }
}

#[test]
fn scripts_and_go_packages_are_followed_too() {
    let files = [
        ("tsconfig.json", r##"{ "compilerOptions": { "paths": { "#lib/*": ["./lib/*"] } } }"##),
        ("src/shop.test.ts", "import { total } from '#lib/cart'"),
        ("lib/cart/index.ts", "export * from '../money.js'"),
        ("lib/money.ts", "const rates = require('./rates.json')"),
        ("go.mod", "module example.com/shop\n"),
        ("cart/cart.go", "import \"example.com/shop/money\""),
        ("web/web_test.go", "import (\n\t\"example.com/shop/cart\"\n)"),
        ("tax/tax_test.go", ""),
    ];
    let expected = "vitest run src/shop.test.ts --bail=1 --no-coverage";
    assert_eq!(line(&files, "vitest run", "lib/rates.json").unwrap(), expected);
    assert_eq!(line(&files, "go test ./...", "money/a.go").unwrap(), "go test -failfast ./web");
}

#[test]
fn in_a_large_file_the_tests_that_reach_the_changed_function_come_first() {
    let source = "def _cents(n):\n    return round(n, 1)\n\ndef total():\n    return _cents(1)\n\ndef other():\n    pass\n";
    let others = (0..30).map(|n| format!("def test_{n}():\n    shop.other()\n"));
    let tests =
        format!("import shop\n{}def test_sum():\n    shop.total()\n", String::from_iter(others));
    let dir = project(&[("shop.py", source), ("tests/test_all.py", &tests)]);
    let (changed, history) = (["shop.py".to_owned()], TestHistory::default());
    let text_before = &|_: &str| Some(source.replace("n, 1", "n, 2"));
    let evidence = Evidence { text_before, ..evidence(dir.path(), &changed, &history) };
    let first = |gate| steps(gate, &evidence, 1).0.into_iter().next();
    assert_eq!(first("pytest").unwrap(), "pytest -x -o python_files=tests/test_all.py -k test_sum");
    assert_eq!(first("pytest -k 'not db'"), None);

    // This name would select the whole file.
    std::fs::write(dir.path().join("tests/test_all.py"), tests.replace("test_sum", "test_all"))
        .unwrap();
    assert!(!first("pytest").unwrap_or_default().contains("-k test_all"));
}

#[test]
fn the_steps_widen_within_a_tenth_of_the_time_and_learn_what_is_slow() {
    let names: Vec<_> = (0..120).map(|n| format!("tests/test_{n}.py")).collect();
    let dir = project(&Vec::from_iter(names.iter().map(|it| (&**it, "import shop\n"))));
    let (changed, mut history) = (["shop.py".to_owned()], TestHistory::default());
    let sizes = |history: &TestHistory, seconds| {
        let (lines, history) = steps("pytest", &evidence(dir.path(), &changed, history), seconds);
        (
            Vec::from_iter(lines.iter().map(|it| it.matches(".py").count())),
            lines[0].clone(),
            history,
        )
    };
    assert_eq!(sizes(&history, 10).0, [2, 5, 4]);
    let (counts, slow, learnt) = sizes(&history, 200);
    assert_eq!(counts, [2]);
    assert!(slow.contains("test_0.py") && !sizes(&learnt, 10).1.contains("test_0.py"));

    history.note_output("300.00s call     tests/test_0.py::test_x\n");
    history.note_failures(["tests/test_77.py".to_owned()].into(), &changed);
    assert_eq!(
        sizes(&history, 10).1,
        "pytest -x -o 'python_files=tests/test_1.py tests/test_77.py'"
    );
}

#[test]
fn a_file_that_failed_last_time_is_picked_unless_it_cannot_run_alone() {
    let (dir, changed, history) = (project(&[]), ["a.py".to_owned()], TestHistory::default());
    let mut evidence = evidence(dir.path(), &changed, &history);
    evidence.failed.insert("tests/test_c.py".to_owned());
    assert_eq!(steps("pytest", &evidence, 1).0[0], "pytest -o python_files=tests/test_c.py");
    evidence.never_alone.insert("tests/test_c.py");
    assert_eq!(steps("pytest", &evidence, 1).0[0], "pytest -o python_files=tests/test_a.py");
}

#[test]
fn the_whole_gate_gets_the_option_to_stop_only_if_nothing_else_changes() {
    let manifest = r#"{"scripts":{"test":"eslint . && vitest run"}}"#;
    let dir = project(&[("package.json", manifest), ("Makefile", "test:\n\tpytest\n")]);
    for (gate, is_isolated, expected) in [
        ("ruff check . && pytest -q", false, Some("ruff check . && pytest -q -x")),
        ("npm test", false, Some("npm test -- --bail=1")),
        ("bundle exec rspec", false, Some("bundle exec rspec --fail-fast")),
        ("jest", true, Some("jest --bail=1")),
        ("jest", false, None),
        ("pytest && mypy", false, None),
        ("pytest | tee log", false, None),
        ("pytest --maxfail=3", false, None),
        ("pytest -- tests", false, None),
        ("make test", false, None),
        ("go test ./...", true, None),
    ] {
        assert_eq!(
            up_to_first_failure(gate, dir.path(), is_isolated).as_deref(),
            expected,
            "{gate}"
        );
    }
}

#[test]
fn the_tests_run_as_the_gate_runs_them_or_not_at_all() {
    let script = |line: &str| ("package.json", format!(r#"{{"scripts":{{"test":"{line}"}}}}"#));
    let makefile = |text: &str| ("Makefile", text.to_owned());
    let handed_down = "PYTEST_ADDOPTS='-x -o python_files=tests/test_a.py' make test";
    #[rustfmt::skip]
    let cases = [
        (script("vitest run"), "npm test", "src/a.ts", Some("npm test -- src/a.test.ts --bail=1 --no-coverage")),
        (script("vitest run --coverage --no-cache"), "npm test", "src/a.ts", Some("npm test -- src/a.test.ts --bail=1")),
        (script("jest --ci"), "pnpm test", "src/a.ts", Some("pnpm run test src/a.test.ts --bail=1 --no-coverage")),
        (script("eslint . && vitest run"), "npm test", "src/a.ts", Some("npm test -- src/a.test.ts --bail=1 --no-coverage")),
        (script(""), "tsc --noEmit && eslint . && vitest run", "src/a.ts", Some("vitest run src/a.test.ts --bail=1 --no-coverage")),
        // This one builds what the tests may import.
        (script(""), "tsc && vitest run", "src/a.ts", Some("tsc && vitest run src/a.test.ts --bail=1 --no-coverage")),
        (script("vitest run && eslint ."), "npm test", "src/a.ts", None),
        (script(""), "vitest run lib", "src/a.ts", None),
        (script(""), "./run-tests", "src/a.ts", None),
        (script(""), "ruff check . && pytest --doctest-modules", "a.py", Some("pytest -x -o python_files=tests/test_a.py")),
        (makefile(".PHONY: test\ntest:\n\t@jest\n"), "make test", "src/a.ts", Some("jest src/a.test.ts --bail=1 --no-coverage")),
        (makefile("export TZ = UTC\ntest:\n\tjest\n"), "make test", "src/a.ts", None),
        (makefile("test: build\n\tjest\n"), "make test", "src/a.ts", None),
        (makefile("test: build\n\tpytest\n"), "make test", "a.py", Some(handed_down)),
        (("justfile", "test:\n  vitest run\n".into()), "just test", "src/a.ts", Some("vitest run src/a.test.ts --bail=1 --no-coverage")),
        (("setup.cfg", "[tool:pytest]\naddopts =\n  -r a\n  --doctest-modules\n".into()), "pytest", "a.py", Some("pytest -x -o python_files=tests/test_a.py -o 'addopts=-r a'")),
        (("pytest.ini", "[pytest]\npython_files = check_*.py\n".into()), "pytest", "a.py", None),
    ];
    for ((path, text), gate, changed, expected) in cases {
        assert_eq!(
            line(&[(path, &text)], gate, changed).as_deref(),
            expected,
            "{gate} with {text}"
        );
    }
}

#[test]
fn go_gets_the_changed_package_and_cargo_only_a_filter() {
    let files = [
        ("cart/cart_test.go", ""),
        ("tax/tax_test.go", ""),
        ("tools/go.mod", ""),
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\n"),
        ("crates/cart/Cargo.toml", "[package]\nname = \"shop-cart\"\n"),
    ];
    let source = "crates/cart/src/lib.rs";
    for (gate, changed, expected) in [
        (
            "go vet ./... && go test -race ./...",
            "cart/cart.go",
            Some("go test -race -failfast ./cart"),
        ),
        ("go test ./...", "tools/main.go", None),
        ("go test ./api/...", "cart/cart.go", None),
        (
            "cargo test --workspace",
            "crates/cart/src/tax/mod.rs",
            Some("cargo test --workspace -- tax::"),
        ),
        ("cargo test --workspace", source, None),
        ("cargo check && cargo test", "src/tax.rs", Some("cargo test -- tax::")),
        ("cargo gen check && cargo test", "src/a.rs", Some("cargo gen check && cargo test -- a::")),
        ("cargo test -- --skip x", "crates/cart/src/tax.rs", None),
        ("cargo nextest run", source, Some("cargo nextest run -E 'package(=shop-cart)'")),
    ] {
        assert_eq!(line(&files, gate, changed).as_deref(), expected, "{gate}");
    }
}
