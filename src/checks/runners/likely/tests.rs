//! Which line is chosen. `tests/it/failures/likely.rs` runs such lines with the real runners.

use crate::checks::runners::{Results, likely_failures};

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

fn line(files: &[(&str, &str)], gate: &str, changed: &str) -> Option<String> {
    let dir = project(files);
    likely_failures(gate, dir.path(), &[dir.path().join(changed)], None, &<_>::default())
}

#[test]
fn tests_are_picked_by_change_then_name_then_import() {
    let files = [
        ("tests/test_cart.py", ""),
        ("tests/api/test_cart.py", ""),
        ("tests/test_checkout.py", "from shop.tax import rate\n"),
    ];
    for (changed, picked) in [
        ("tests/test_b.py", Some("tests/test_b.py")),
        ("shop/cart.py", Some("tests/test_cart.py")),
        ("shop/api/_cart.py", Some("tests/api/test_cart.py")),
        ("shop/tax.py", Some("tests/test_checkout.py")),
        ("shop/unused.py", None),
        ("README.md", None),
    ] {
        let expected = picked.map(|file| format!("pytest -q -x -o python_files={file}"));
        assert_eq!(line(&files, "pytest -q", changed), expected, "{changed}");
    }
}

#[test]
fn a_file_that_failed_last_time_is_picked_too() {
    let dir = project(&[]);
    let output = "=== short test summary info ===\nFAILED tests/test_c.py::test_x - no\n";
    let earlier = Results::read("pytest", dir.path(), output, &[], false);
    let changed = [dir.path().join("a.py")];
    let line =
        |never_alone| likely_failures("pytest", dir.path(), &changed, Some(&earlier), &never_alone);
    assert_eq!(
        line([].into()).unwrap(),
        "pytest -o 'python_files=tests/test_a.py tests/test_c.py'"
    );
    assert_eq!(line(["tests/test_c.py"].into()).unwrap(), "pytest -o python_files=tests/test_a.py");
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
        ("cart/cart.go", ""),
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
