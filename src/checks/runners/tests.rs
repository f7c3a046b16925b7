//! Recorded output: other versions and modes than `tests/it/failures` runs, and damaged copies.

use std::collections::BTreeSet;
use std::path::Path;

use super::Results;
use super::rerun::Rerun;
use crate::base::model::text;

/// The file, its command, how many tests it names, whether it is complete, and a part of what is said.
#[rustfmt::skip]
const RECORDED: &[(&str, &str, usize, bool, &str)] = &[
    ("pytest-1fail", "pytest -q", 1, true, "E       AssertionError: assert 'got_0x' == 'want'"),
    ("pytest-40fail", "pytest -q", 40, true, "and 38 like it"),
    ("pytest-longname-1fail", "pytest -q", 1, true, "assert 'got_0x' == 'want'"),
    ("pytest-mixed", "pytest -q", 11, true, "test_setup: RuntimeError: no database"),
    ("pytest-maxfail", "pytest -q", 2, false, "!!! stopping after 2 failures !!!"),
    ("pytest-syntax", "pytest -q", 0, false, "E     File \"shop/__init__.py\", line 1"),
    ("pytest7-xdist", "pytest -n2", 10, true, "test_xpass: [XPASS(strict)]"),
    ("pytest7-coverage", "pytest", 10, false, "coverage of 100% not reached"),
    ("unittest-verbose", "python -m unittest -v", 4, true, "Lists differ: [2] != [1]"),
    ("unittest-none", "python -m unittest", 0, false, "NO TESTS RAN"),
    ("django", "python manage.py test", 4, true, "File \"shop/__init__.py\", line 9"),
    ("jest-1fail", "jest", 1, true, "Received: \"got_0x\""),
    ("jest29-verbose", "jest --verbose", 6, true, "cart › two\\nlines: odd"),
    ("jest-bail", "jest", 6, false, "deep equality; - 3, + 2,"),
    ("jest-coverage", "jest", 6, false, "does not meet \"global\" threshold"),
    ("jest-syntax", "jest", 0, false, "failed to run\nSyntaxError: "),
    ("vitest-1fail", "vitest run", 1, true, "expected 'got_0x' to be 'want'"),
    ("vitest4", "vitest run", 6, true, "each 1: Error: alike\n  and 1 like it"),
    ("vitest-bail", "vitest run", 1, false, "expected 2 to be 1"),
    ("vitest-rejection", "vitest run", 0, false, "Unhandled Rejection\nError: stray"),
    ("node20-tap", "node --test", 3, true, "cart > adds (it's #1)\nExpected values"),
    ("node24-spec", "node --test", 3, true, "(test/cart.test.js:7:12)"),
    ("node24-syntax", "node --test", 0, false, "const = ;\n      ^\nSyntaxError"),
    ("go-1fail", "go test ./...", 1, true, "a_test.go:4: got_0x != want"),
    ("go-verbose", "go test -v ./...", 3, true, "cart_test.go:10: got 2, want 1"),
    ("go-panic", "go test ./...", 1, false, "shop/cart.at(...)\n\tcart/cart_test.go:5"),
    ("go-build", "go test ./...", 0, false, "cart/cart.go:4:12: declared and not used: y"),
    ("cargo-1fail", "cargo test", 1, false, "  left: \"got_0x\""),
    ("cargo-quiet", "cargo test -q --no-fail-fast", 5, true, "src/lib.rs - total (--doc)"),
    ("cargo-nocapture", "cargo test -- --nocapture", 3, false, "  left: 2\n right: 1"),
    ("cargo-overflow", "cargo test", 1, false, "thread 'b' (11838) has overflowed its stack"),
    ("nextest-1fail", "cargo nextest run", 1, false, "7/22 tests were not run"),
    ("nextest-nofailfast-1fail", "cargo nextest run --no-fail-fast", 1, true, "right: \"want\""),
    ("nextest-retries", "cargo nextest run --no-fail-fast", 4, true, "  left: 2\n right: 1"),
    ("nextest-overflow", "cargo nextest run --no-fail-fast", 2, true, "stack overflow"),
    ("rustc", "cargo test", 0, false, "^^^ expected `u32`, found `&str`"),
    ("tsc-pretty", "tsc --pretty", 0, false, "'number'.\n1 const a: number"),
    ("rspec", "bundle exec rspec", 2, false, "RSpec: 3 examples, 2 failures\n\nFirst failure: Cart adds prices\n"),
    ("minitest", "rake test", 2, false, "test_total: Expected: 5; Actual: 6"),
    ("phpunit", "vendor/bin/phpunit", 2, false, "testTotal: Failed asserting that 6 is identical to 5."),
    ("exunit", "mix test", 2, false, "Assertion with == failed; left:  6; right: 5"),
    ("ctest", "ctest", 2, false, "2 tests failed out of 42\n\nFirst failure: Cart.Total\ncart_test.cc:5: Failure\nExpected equality"),
    ("googletest", "./cart_test", 2, false, "2 failed, 40 passed\n\nFirst failure: Cart.Total\ncart_test.cc:5: Failure"),
    ("zig", "zig test cart.zig", 1, false, "expected 5, found 6\nFAIL (TestExpectedEqual)\ncart.zig:6:5"),
    ("zig-build", "zig build test", 2, false, "2 failed\n\nFirst failure: cart.test.adds prices\nexpected 5, found 6\ncart.zig:3:5"),
    ("bats", "bats test", 1, false, "bats: 1 failed, 1 passed\n\nFirst failure: adds prices\n"),
    ("mocha", "mocha", 2, false, "mocha: 1 passing, 2 failing\n\nFirst failure: adds prices\n      AssertionError"),
    ("bun", "bun test", 2, false, "- knows EU tax: error: no rate for eu"),
    ("deno", "deno test", 2, false, "1 passed | 2 failed\n\nFirst failure: adds prices\nerror: AssertionError"),
    ("dotnet", "dotnet test", 2, false, "Actual:   6\n     at Shop.CartTests.Total() in A.cs:line 4"),
    // Those with `written` follow the runner's source or published output: it cannot be installed.
    ("dotnet-platform-written", "dotnet test", 1, false, "failed: 1, succeeded: 2, skipped: 0\n\nFirst failure: AddsPrices\nAssert.AreEqual failed."),
    ("pest-written", "php artisan test", 2, false, "(2 assertions)\n\nFirst failure: Tests\\Unit\\CartTest > it adds prices\nFailed asserting that 6"),
    ("dart-written", "dart test", 1, false, "cart adds prices\nExpected: <5>\n  Actual: <6>"),
    ("flutter-written", "flutter test", 1, false, "Expected: exactly one matching candidate"),
    ("swift-written", "swift test", 2, false, "- tax(): Expectation failed: (tax(\"eu\") → 0) == 20"),
    ("gcc-make", "make test", 0, false, "    4 |   return missing;"),
];

fn recorded(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/runner-output");
    let output = std::fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap();
    if cfg!(unix) {
        return output;
    }
    // On Windows, the folder that they were recorded in has a drive.
    let native = std::path::absolute("/project").unwrap().join("").display().to_string();
    let forward = native.replace('\\', "/");
    let output = output.replace("\"/project/", &format!("\"{native}"));
    output.replace("/project/", &forward).replace("file://", "file:///")
}

fn read(command: &str, output: &str) -> Results {
    Results::read(command, Path::new("/project"), output, &[], false)
}

fn shown(results: &Results) -> String {
    results.render(&BTreeSet::new(), 2_500)
}

#[test]
fn each_recording_gives_its_tests_and_its_cause() {
    for &(name, command, tests, complete, part) in RECORDED {
        let results = read(command, &recorded(name));
        let said = shown(&results);
        assert_eq!((results.failed.len(), results.complete), (tests, complete), "{name}:\n{said}");
        assert_eq!(results.no_tests, name == "unittest-none", "{name}");
        assert!(said.contains(part), "{name} lacks {part:?}:\n{said}");
        for library in ["site-packages", "node_modules", "node:internal", "/rustc/", "testing.go"] {
            assert!(!said.contains(library), "{name} shows {library}:\n{said}");
        }
    }
}

#[test]
fn vitests_two_streams_give_the_same_failures_however_they_are_mixed() {
    let causes = |output: &str| {
        let results = read("vitest run", output);
        let causes = results.failed.iter().map(|it| results.cause_of(it).map(str::to_owned));
        (Vec::from_iter(causes), results.failed, results.complete)
    };
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["vitest-1fail", "vitest4"] {
        // Nothing shows which stream the second line of a test's name belongs to.
        let clean = recorded(name).replace("× two\nlines", "× two lines");
        let lines = Vec::from_iter(clean.lines());
        let report = lines.iter().position(|line| line.starts_with('⎯')).unwrap();
        let totals = lines.iter().position(|line| line.starts_with(" Test Files ")).unwrap();
        // The list's last lines can be late too.
        let late = lines[..report].iter().rposition(|line| line.starts_with(" ❯")).unwrap();
        for _ in 0..100 {
            let mut mixed = lines[report..totals].to_vec();
            let mut at = 0;
            for line in lines[late..report].iter().chain(&lines[totals..]) {
                at = random.usize(at..=mixed.len().min(at + 12));
                mixed.insert(at, line);
                at += 1;
            }
            let mixed = [&lines[..late], &mixed].concat().join("\n");
            assert_eq!(causes(&mixed), causes(&clean), "{mixed}");
        }
    }
}

#[test]
fn a_folder_that_an_address_escapes_changes_nothing() {
    let clean = recorded("mocha");
    assert!(clean.contains("file:"));
    let moved = clean.replace("/project/", "/my%20caf%C3%A9/");
    let results = Results::read("mocha", Path::new("/my café"), &moved, &[], false);
    assert_eq!(shown(&results), shown(&read("mocha", &clean)));
}

#[test]
fn line_endings_colour_and_progress_bars_change_nothing() {
    for &(name, command, ..) in RECORDED {
        let clean = recorded(name);
        let dress = |line: &str| format!("50%\r\x1b[31m{line}\x1b[0m");
        let dressed = clean.lines().map(dress).collect::<Vec<_>>().join("\r\n");
        assert_eq!(shown(&read(command, &dressed)), shown(&read(command, &clean)), "{name}");
    }
}

#[test]
fn a_run_that_lacks_its_end_or_its_middle_does_not_hide_a_failure() {
    for &(name, command, ..) in RECORDED {
        let output = recorded(name);
        let lines: Vec<&str> = output.lines().collect();
        let all = read(command, &output).failed;
        for end in (0..lines.len()).step_by(lines.len() / 100 + 1) {
            let short = read(command, &lines[..end].join("\n"));
            assert!(!short.complete || short.failed == all, "{name} up to line {end}");
        }
        let (start, end) = lines.split_at(lines.len() / 2);
        let (start, end) = (start.join("\n"), end.join("\n"));
        let gapped = format!("{start}\n[9 bytes left out]\n{end}");
        assert!(!read(command, &gapped).complete, "{name}");
    }
}

#[test]
fn a_run_is_complete_only_if_nothing_else_in_the_gate_went_unrun() {
    for (name, command, complete) in [
        ("pytest-1fail", "ruff check . && cd api && uv run --group dev pytest 2>&1", true),
        ("pytest-1fail", "pytest && mypy .", false),
        ("pytest-1fail", "mypy .; pytest", false),
        ("pytest-1fail", "pytest | tee log", true),
        ("pytest-1fail", "pytest | grep -v noise", false),
        ("pytest-1fail", "pytest -k \"it's $(cat names) it's\"", false),
        ("pytest-1fail", "pytest -k 'not $(this)'", true),
        ("pytest-1fail", "pytest a && pytest b", false),
        ("pytest-1fail", "./run-tests", false),
        ("pytest-1fail", "pytest -qx", false),
        ("pytest-1fail", "pytest --maxfail=3", false),
        ("pytest-1fail", "pytest --lf", false),
        ("unittest-verbose", "python -m unittest -bvf", false),
        ("jest-1fail", "npx jest --bail", false),
        ("vitest-1fail", "pnpm -r exec vitest run", false),
        ("go-1fail", "go test -failfast ./...", false),
        ("go-1fail", "export GOFLAGS=-failfast && go test ./...", false),
    ] {
        assert_eq!(read(command, &recorded(name)).complete, complete, "{command}");
    }
}

#[test]
fn a_rerun_keeps_the_options_of_the_gate_and_replaces_its_targets() {
    #[rustfmt::skip]
    let cases = [
        ("pytest-1fail", "cd api && DB=\"$HOME/x y\" uv run pytest -m 'not slow' tests/ -q",
         Some(("cd api && DB=\"$HOME/x y\" uv run pytest -m 'not slow' -q test_a.py::test_bad_0", true))),
        ("pytest-1fail", "pytest tests --cov", Some(("pytest test_a.py::test_bad_0 --cov", true))),
        ("pytest-1fail", "pytest --cov src && mypy .", Some(("pytest test_a.py::test_bad_0 --cov src", true))),
        ("pytest-40fail", "pytest -q", Some(("pytest -q test_a.py", true))),
        // A script may set up more than a command of ours would.
        ("pytest-1fail", "./run-tests", Some((r#"PYTEST_ADDOPTS='-k "test_bad_0"' ./run-tests"#, false))),
        ("django", "python quicktest.py", Some(("python quicktest.py", false))),
        ("django", "python manage.py test", Some(("python manage.py test -k '*tests.test_cart.Cart.test_load' -k '*tests.test_cart.Cart.test_sub' -k '*tests.test_cart.Cart.test_total'", true))),
        ("pytest-1fail", "pytest -q 2>&1 | tail -10", Some(("pytest -q test_a.py::test_bad_0", true))),
        ("rspec", "bundle exec rspec spec", Some(("bundle exec rspec ./spec/cart_spec.rb:3 ./spec/cart_spec.rb:4", true))),
        ("rspec", "bundle exec rake spec", Some(("bundle exec rspec ./spec/cart_spec.rb:3 ./spec/cart_spec.rb:4", false))),
        ("minitest", "rake test", Some(("rake test 'TESTOPTS=--name=\"/^(CartTest#test_tax|CartTest#test_total)$/\"'", true))),
        ("zig-build", "zig build test", Some(("zig build test", false))),
        ("dotnet", "dotnet test App.sln", Some(("dotnet test App.sln --filter 'FullyQualifiedName~Shop.CartTests.Total|FullyQualifiedName~Shop.CartTests.Tax'", true))),
        ("dotnet-platform-written", "dotnet test", Some(("dotnet test", false))),
        ("pest-written", "php artisan test", Some(("php artisan test --filter '/(Tests.Unit.CartTest)::/'", true))),
        ("dart-written", "dart test", Some(("dart test --name '^(cart adds prices)$'", true))),
        ("flutter-written", "flutter test", Some(("flutter test --name '^(shows the total)$'", true))),
        ("swift-written", "swift test", Some(("swift test --filter '\\b(testTotal|tax)\\b'", true))),
        ("jest-1fail", "npx jest --ci -t unit src", Some(("npx jest --ci -t unit a.test.js", true))),
        ("go-1fail", "go test -race -run Test ./...", Some(("go test -race p/a -run '^(Test_bad_0)$'", true))),
        ("go-1fail", "go test -run Test/unit ./...", Some(("go test -run Test/unit p/a", true))),
        ("cargo-1fail", "cargo +beta test -p p bad -- --skip slow",
         Some(("cargo +beta test -p p -- --skip slow --exact bad_0", true))),
        ("rustc", "cargo test", None),
    ];
    for (name, command, expected) in cases {
        let rerun = read(command, &recorded(name)).rerun;
        assert_eq!(rerun.as_ref().map(|it| (&*it.command, it.faithful)), expected, "{command}");
    }
}

#[test]
fn output_cannot_pass_the_runner_an_option() {
    for name in ["--basetemp=x.py", "@more.py"] {
        let output = recorded("pytest-1fail").replace("test_a.py", name);
        let results = read("pytest", &output);
        assert!(
            results.failed.len() == 1 && !results.rerun.unwrap().command.contains(name),
            "{name}"
        );
    }
}

#[test]
fn a_failure_too_long_for_the_budget_keeps_its_assertion_and_its_place() {
    let source = "        prepare_one_more_thing()\n".repeat(300);
    let output =
        recorded("pytest-1fail").replacen(">       assert", &format!("{source}>       assert"), 1);
    let said = shown(&read("pytest", &output));
    for part in
        [">       assert work(0)", "assert 'got_0x' == 'want'", "test_a.py:6: AssertionError"]
    {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn damaged_output_gives_a_bounded_results_and_a_rerun_that_is_one_command() {
    let outputs: Vec<String> = RECORDED.iter().map(|case| recorded(case.0)).collect();
    // Chatter would make nearly every change miss the lines that the readers look at.
    let is_chatter = |line: &&str| line.contains("log line");
    let outputs: Vec<Vec<&str>> = outputs
        .iter()
        .map(|all| all.lines().filter(|it| !is_chatter(it)).take(300).collect())
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..1_500 {
        let case = round % RECORDED.len();
        let mut lines: Vec<String> = outputs[case].iter().map(|line| line.to_string()).collect();
        for _ in 0..random.usize(1..12) {
            damage(&mut lines, &outputs[random.usize(..outputs.len())], &mut random);
        }
        let output = lines.join("\n");
        let results = read(RECORDED[case].1, &output);
        let known = results.failed.iter().filter(|_| random.bool()).cloned().collect();
        let limit = [0, 7, 90, 600, 2_500][random.usize(..5)];
        let said = results.render(&known, limit);
        assert!(said.len() <= limit && text::plain(&said) == said, "{output}");
        assert!(!results.complete || !results.failed.is_empty(), "{output}");
        if let Some(Rerun { command, .. }) = results.rerun {
            let outside_quotes: String =
                command.replace(r"\'", "").split('\'').step_by(2).collect();
            let acts = |c: char| !(c.is_ascii_alphanumeric() || " +-./:=_".contains(c));
            assert!(
                !outside_quotes.contains(acts) && shlex::split(&command).is_some(),
                "{command}"
            );
            assert!(command.len() < 500, "{command}");
        }
    }
}

fn damage(lines: &mut Vec<String>, other: &[&str], random: &mut fastrand::Rng) {
    const PIECES: [&str; 14] = [
        "é",
        "😀",
        "\x1b[",
        "\r",
        "\0",
        "\t",
        "    ",
        " - ",
        "::",
        "[",
        "'",
        "$(x);",
        " > ",
        "99999999999999999999",
    ];
    lines.push(String::new());
    let (at, to) = (random.usize(..lines.len()), random.usize(..lines.len()));
    let starts = lines[at].char_indices().map(|(start, _)| start).collect::<Vec<_>>();
    let within = random.choice(starts).unwrap_or(0);
    match random.usize(..9) {
        0 => drop(lines.remove(at)),
        1 => drop(lines.drain(at.min(to)..at.max(to))),
        2 => lines.swap(at, to),
        3 => lines.insert(to, lines[at].clone()),
        4 => lines.insert(at, other[random.usize(..other.len())].to_owned()),
        5 => lines[at].truncate(within),
        6 => lines[at] = lines[at].split_off(within),
        7 => lines[at].insert_str(within, PIECES[random.usize(..PIECES.len())]),
        _ => {
            // The same change to a name wherever it stands.
            let piece = PIECES[random.usize(..PIECES.len())];
            let word = ["bad", "cart", "adds", "test"][random.usize(..4)];
            lines.iter_mut().for_each(|line| *line = line.replace(word, &format!("{word}{piece}")));
        }
    }
}
