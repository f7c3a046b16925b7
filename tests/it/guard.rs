//! The guards, through the hook. A command here is only ever text in a payload.

mod commands;
mod copies;
mod encoding;
mod environment;
mod limits;
mod masking;
mod own_work;
mod secrets;
mod stores;

use serde_json::{Value, json};

use crate::support::{Answer, Sandbox, assert_has, link};

const API_KEY: &str = "sk-example-4f9a1c77e2b05d68a3c9e1f7402b6d85";
const MADE_UP: &str = "made-up-7Qx2Lm9Vb4Kd8Rt5";

const CONFIG: &str = r#"
[gate.tests]
run = "pytest -q"

[guard]
secret-files = ["vault/", "!vault/README.md", "credentials.json"]

[[guard.ban]]
command = "pip install"
message = "This project uses uv add."

[[guard.ban]]
command = "npm install --global"

[[guard.ban]]
command = "mypy"
message = "Use uv run mypy."
"#;

/// On `main`, with secrets, bans and wiring. The uncommitted work is a change to `src/app.py`, a
/// staged `lib/staged.py` and an untracked `notes/draft.md`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new().with_config(CONFIG);
    let key = "-----BEGIN PRIVATE KEY-----\nTm90IGEgcmVhbCBrZXkgYXQgYWxs\n";
    let wiring = json!({ "hooks": { "Stop": [{ "hooks": [{ "command": "editgate hook" }] }] } });
    for (path, content) in [
        (".gitignore", ".env\ndist\nvault\n*.key\ncredentials.json\n"),
        (".env", &format!("API_KEY={API_KEY}\nDEBUG=true\n")),
        (".env.example", "API_KEY=\n"),
        ("backend/.env", "DB_URL=postgres://app:pw-83c1d0aa@db/app\n"),
        ("certs/server.key", key),
        ("certs/server.pem", "-----BEGIN CERTIFICATE-----\n"),
        ("config/credentials.json", "{\n  \"token\": \"tok-55e0b2c9\"\n}\n"),
        ("vault/token.txt", "tok-19d7f3ab\n"),
        ("vault/README.md", "Tokens.\n"),
        ("../home/.ssh/id_rsa", key),
        ("../home/.ssh/work", key),
        ("../home/.ssh/config", "Host example.com\n"),
        ("../home/Documents/old.txt", "Old.\n"),
        (".claude/settings.json", &wiring.to_string()),
        ("package.json", "{}\n"),
        ("ruff.toml", "[lint]\nselect = ['E', 'F']\n"),
        ("README.md", "pip install app\n"),
        ("docs/index.md", "Docs.\n"),
        ("src/app.py", "one = 1\n"),
        ("dist/app.js", ""),
        ("node_modules/left/index.js", ""),
    ] {
        sandbox.write(path, content);
    }
    sandbox.script(".git/hooks/pre-push", "editgate pre-push \"$@\"");
    link(&sandbox.path(".env"), &sandbox.path("settings.txt"));
    link(&sandbox.home, &sandbox.path("home-link"));
    sandbox.commit();
    sandbox.git(&["branch", "feature"]);
    sandbox.git(&["update-ref", "refs/remotes/origin/trunk", "HEAD"]);
    sandbox.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk"]);
    for path in ["src/app.py", "lib/staged.py", "notes/draft.md", "build/app.js"] {
        sandbox.write(path, "two = 2\n");
    }
    sandbox.git(&["add", "lib"]);
    sandbox
}

fn before(sandbox: &Sandbox, tool: &str, input: Value) -> Answer {
    sandbox.hook("PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
}

fn bash(sandbox: &Sandbox, command: &str) -> Answer {
    before(sandbox, "Bash", json!({ "command": command }))
}

/// The decision and its reason; both are empty for silence.
fn verdict(answer: &Answer) -> (&str, &str) {
    let field = |name: &str| answer.0["hookSpecificOutput"][name].as_str().unwrap_or_default();
    (field("permissionDecision"), field("permissionDecisionReason"))
}

#[track_caller]
fn assert_stopped(answer: &Answer, decision: &str, part_of_reason: &str) {
    assert_eq!(verdict(answer).0, decision, "{answer:?}");
    assert_has(verdict(answer).1, part_of_reason);
}
