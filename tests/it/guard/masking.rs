//! The values in secret files appear in nothing that editgate shows or logs.

use std::path::Path;

use super::{API_KEY, assert_stopped, bash, project};
use crate::support::{Sandbox, assert_has, assert_lacks};

/// The first two are the ends of `API_KEY`, which is all that pytest leaves of it in places.
const VALUES: [&str; 6] = [
    "sk-example-4",
    "f7402b6d85",
    "pw-83c1d0aa",
    "tok-55e0b2c9",
    "tok-19d7f3ab",
    "Tm90IGEgcmVhbCBrZXkgYXQgYWxs",
];

#[track_caller]
fn assert_masked(text: &str) {
    assert_has(text, "[masked]");
    VALUES.iter().for_each(|value| assert_lacks(text, value));
}

/// Everything in editgate's state: the log, the gates' logs and the rest.
fn stored(path: &Path) -> String {
    match std::fs::read_dir(path) {
        // A checkout is a copy of the project, and has links that lead out of the sandbox.
        _ if path.is_symlink() || path.ends_with("checkouts") => String::new(),
        Ok(entries) => entries.map(|entry| stored(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned(),
    }
}

fn with_settings(settings: &str) -> Sandbox {
    let secret_files = "[guard]\nsecret-files = ['vault/', 'credentials.json']\n";
    let sandbox = project().with_python().with_config(&format!("{secret_files}{settings}"));
    sandbox.prompt();
    sandbox
}

#[test]
#[ignore = "needs real tools"]
fn a_failing_test_shows_no_value() {
    let sandbox = with_settings("[gate.tests]\nrun = 'pytest -q'");
    let test = "def test_settings():\n    \
        for path in ['backend/.env', 'config/credentials.json', 'vault/token.txt', 'certs/server.key']:\n        \
        print(open(path).read())\n    \
        key = open('.env').readline().strip().split('=')[1]\n    assert key == 'other'\n";
    sandbox.agent_writes("test_settings.py", test);
    let stop = sandbox.stop();
    assert_has(stop.reason(), "test_settings");
    assert_masked(stop.reason());
    let check = sandbox.run(&["check"]);
    assert_masked(&(check.stdout + &check.stderr));
    assert_masked(&sandbox.run(&["check", "--format", "json"]).stdout);
    assert_has(&stored(&sandbox.state), "DB_URL=[masked]");
    assert_masked(&stored(&sandbox.state));
}

#[test]
#[ignore = "needs real tools"]
fn a_name_in_a_secret_file_leaves_the_rerun_command_whole() {
    let sandbox = with_settings("[gate.tests]\nrun = 'pytest -q'");
    sandbox.write(".env", "DB_NAME=shop_api\nDB_PASSWORD=checkout\nSUITE=test_basket\n");
    sandbox.agent_writes("checkout/shop_api/test_basket.py", "def test_a():\n    assert 0\n");
    let stop = sandbox.stop();
    assert_has(stop.reason(), "checkout/shop_api/test_basket.py::test_a");
    assert_lacks(stop.reason(), "[masked]");
}

#[test]
#[ignore = "needs real tools"]
fn a_finding_and_a_diff_show_no_value() {
    let sandbox = with_settings("[lang.python]\nfix = ['ruff-format']\ncheck = ['mypy']");
    let code = format!("from typing import Literal\n\nkey: Literal['a'] = '{API_KEY}'\n");
    sandbox.write("src/key.py", &code);
    for format in ["text", "json", "github"] {
        let check = sandbox.run(&["check", "src/key.py", "--format", format]);
        assert_masked(&(check.stdout + &check.stderr));
    }
    std::fs::remove_file(sandbox.path("src/key.py")).unwrap();
    let (edit, stop) = (sandbox.agent_writes("src/key.py", &code), sandbox.stop());
    assert_has(stop.reason(), "Incompatible types");
    assert_masked(&format!("{} {}", edit.0, stop.0));
}

#[test]
#[ignore = "needs real tools"]
fn a_command_is_logged_and_refused_without_its_values() {
    let sandbox = with_settings("");
    sandbox.agent_runs(&format!("echo 'Bearer {API_KEY}'"));
    assert_stopped(&bash(&sandbox, &format!("rm -rf ~/{API_KEY}")), "ask", "~/[masked]");
    let log = sandbox.run(&["log"]).stdout;
    assert_has(&log, "Bearer [masked]");
    assert_has(&log, "rm -rf ~/[masked]");
    assert_masked(&stored(&sandbox.state));
}
