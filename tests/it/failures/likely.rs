//! A slow gate runs the tests closest to the change first.

use super::*;

const CLOSEST: &str = "Only the tests closest to the change were run.";

/// A green project whose gate is on record as having taken two hours, at the start of a turn.
fn slow(sandbox: Sandbox, gate: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = committed(sandbox, gate, "", files);
    let check = sandbox.run(&["check"]);
    assert!(check.code == 0 && sandbox.witness_ran(), "{check:?}");
    make_slow(&sandbox);
    sandbox
}

fn make_slow(sandbox: &Sandbox) {
    let slower = r#"s/(whole_time\\":\{\\"secs\\":)[0-9]+/\17200/"#;
    let line = format!(
        "cd ../state/v1/work-trees/* && sed -E '{slower}' record >new && ! cmp -s new record && mv new record"
    );
    assert_eq!(sandbox.shell(&line).code, 0);
    sandbox.prompt();
}

/// `source` adds `0`, and its own test fails once it adds `1`. The witness is another file's test.
#[track_caller]
fn blocks_early_and_passes_whole(sandbox: &Sandbox, source: &str, assertion: &str) {
    sandbox.agent_edits(source, "+ 0", "+ 1");
    let stop = sandbox.stop();
    assert_in_order(stop.reason(), &[CLOSEST, "First failure", assertion]);
    let rerun = labelled(stop.reason(), "Rerun: ");
    assert_ne!(sandbox.shell(rerun).code, 0, "{rerun}");
    assert!(!sandbox.witness_ran(), "the whole gate ran:\n{}", stop.reason());

    sandbox.agent_edits(source, "+ 1", "+ 0 + 0");
    assert_eq!(sandbox.shell(rerun).code, 0, "{rerun}");
    sandbox.stop_again().assert_silent();
    assert!(sandbox.witness_ran(), "a part of the gate passed it");
}

const PYTHON: [(&str, &str); 4] = [
    ("cart.py", "TOTAL = 5 + 0\nRATE = 20\n"),
    ("test_cart.py", "import cart\n\ndef test_total():\n    assert cart.TOTAL == 5\n"),
    ("test_tax.py", "import cart\n\ndef test_rate():\n    assert cart.RATE == 20\n"),
    ("test_a.py", "def test_witness():\n    open('../witness', 'w').close()\n"),
];

#[test]
#[ignore = "needs real tools"]
fn pytest_by_itself_and_behind_a_recipe_that_sets_it_up() {
    let makefile = ("Makefile", "export SHOP = 1\ntest:\n\t@pytest -q\n");
    for gate in ["pytest -q", "make test"] {
        let files = [&PYTHON[..], &[makefile]].concat();
        let sandbox = slow(python(), gate, &files);
        blocks_early_and_passes_whole(&sandbox, "cart.py", "assert 6 == 5");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_failure_that_nothing_points_at_ends_the_whole_gate_and_is_looked_for_first_next_time() {
    let test = "import glob\n\ndef test_files():\n    assert not glob.glob('*.tmp')\n";
    let sandbox = slow(python(), "pytest -q", &[&PYTHON[..], &[("test_b.py", test)]].concat());
    sandbox.agent_writes("stray.tmp", "");
    let stop = sandbox.stop();
    assert_in_order(stop.reason(), &["its first failure", "1 failed, 1 passed", "test_b.py"]);
    assert_has(&sandbox.run(&["check"]).stdout, "1 failed, 3 passed");

    sandbox.agent_runs("rm stray.tmp");
    sandbox.agent_writes("notes.txt", "");
    sandbox.stop_again().assert_silent();
    make_slow(&sandbox);
    sandbox.agent_writes("stray.tmp", "again");
    assert_in_order(sandbox.stop().reason(), &[CLOSEST, "test_b.py"]);
}

#[test]
#[ignore = "needs real tools"]
fn a_test_that_the_project_ignores_is_not_run() {
    let ignored = [
        ("conftest.py", "collect_ignore = ['test_old.py']\n"),
        ("test_old.py", "def test_old():\n    assert False\n"),
    ];
    let sandbox = slow(python(), "pytest -q", &[&PYTHON[..], &ignored].concat());
    sandbox.agent_writes("old.py", "x = 1\n");
    sandbox.stop().assert_silent();
}

#[test]
#[ignore = "needs real tools"]
fn vitest_and_jest_behind_npm() {
    for script in ["vitest run --globals --no-cache", "jest"] {
        let manifest = format!(r#"{{"scripts":{{"test":"{script}"}}}}"#);
        let files = [
            ("package.json", &*manifest),
            ("cart.js", "exports.total = 5 + 0;\n"),
            ("cart.test.js", "test('adds', () => expect(require('./cart.js').total).toBe(5));"),
            ("a.test.js", "test('a', () => require('fs').writeFileSync('../witness', ''));"),
        ];
        let sandbox = node();
        let temp = sandbox.home.clone();
        let sandbox = slow(sandbox.with_env("TMPDIR", temp), "npm test", &files);
        blocks_early_and_passes_whole(&sandbox, "cart.js", "6");
    }
}

#[test]
#[ignore = "needs real tools"]
fn go_by_package() {
    let test = |body: &str| {
        format!(
            "package p\n\nimport (\n\"os\"\n\"testing\"\n)\n\nvar _ = os.Args\n\nfunc TestA(t *testing.T) {{ {body} }}\n"
        )
    };
    let files = [
        ("go.mod", "module shop\n\ngo 1.22\n"),
        ("cart/cart.go", "package p\n\nconst Total = 5 + 0\n"),
        ("cart/a_test.go", &test(r#"if Total != 5 { t.Error("total is", Total) }"#)),
        ("tax/a_test.go", &test(r#"os.WriteFile("../../witness", nil, 0o600)"#)),
    ];
    let sandbox = slow(Sandbox::new().with_go(), "go test -count 1 -vet off ./...", &files);
    blocks_early_and_passes_whole(&sandbox, "cart/cart.go", "total is 6");
}

#[test]
#[ignore = "needs real tools"]
fn cargo_by_module_with_the_features_of_the_whole_workspace() {
    let package = |name: &str, more: &str| {
        format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{more}")
    };
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = [\"a\", \"shop\"]\nresolver = \"2\"\n"),
        (".gitignore", "Cargo.lock\ntarget\n"),
        (
            "a/Cargo.toml",
            &package("a", "[dependencies]\nshop = { path = '../shop', features = ['wide'] }\n"),
        ),
        ("a/src/lib.rs", "#[test]\nfn a() { std::fs::write(\"../../witness\", \"\").unwrap() }\n"),
        ("shop/Cargo.toml", &package("shop", "[features]\nwide = []\n")),
        ("shop/src/lib.rs", "mod cart;\n"),
        (
            "shop/src/cart.rs",
            "fn total() -> u8 {\n    5 + 0\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert!(cfg!(feature = \"wide\"));\n        assert_eq!(super::total(), 5);\n    }\n}\n",
        ),
    ];
    for gate in ["cargo test --tests", "cargo nextest run"] {
        let sandbox = Sandbox::new().with_path(&crate::support::toolbox("nextest").join("bin"));
        blocks_early_and_passes_whole(&slow(sandbox, gate, &files), "shop/src/cart.rs", "left: 6");
    }
}
