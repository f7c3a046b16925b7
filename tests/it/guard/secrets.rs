//! Secret files and the client's own tools.

use serde_json::json;

use super::{assert_stopped, before, project, verdict};
use crate::support::{Answer, Sandbox, link};

fn through_each_tool(sandbox: &Sandbox, path: &str) -> [Answer; 4] {
    let path = sandbox.path(path);
    [
        before(sandbox, "Read", json!({ "file_path": path })),
        before(sandbox, "Grep", json!({ "pattern": "KEY", "path": path })),
        before(sandbox, "Write", json!({ "file_path": path, "content": "A=1\n" })),
        before(sandbox, "Edit", json!({ "file_path": path, "old_string": "A", "new_string": "B" })),
    ]
}

#[test]
fn no_tool_reaches_a_secret_file() {
    let sandbox = project();
    link(&sandbox.path("vault"), &sandbox.path("shortcut"));
    link(&sandbox.path("settings.txt"), &sandbox.path("docs/.env.example"));
    link(&sandbox.path(".env.later"), &sandbox.path("dangling.txt"));
    link(&sandbox.home.join("Documents/old.txt"), &sandbox.path(".env.linked"));
    for path in [
        ".env",
        ".ENV",
        ".env.production.local",
        "backend/.env",
        "src/../.env",
        "certs/server.key",
        "certs/client.p12",
        "config/credentials.json",
        "vault/token.txt",
        "../home/.ssh/id_rsa",
        "../home/.ssh/work",
        "settings.txt",
        "shortcut/token.txt",
        "docs/.env.example",
        "dangling.txt",
        ".env.linked",
    ] {
        for answer in through_each_tool(&sandbox, path) {
            assert_eq!(verdict(&answer).0, "deny", "{path}");
        }
    }
}

#[test]
fn examples_certificates_and_lookalikes_pass() {
    let sandbox = project();
    sandbox.write("tools/.env/pyvenv.cfg", "");
    for path in [
        ".env.example",
        ".env.local.sample",
        ".env.template",
        ".envrc",
        "src/env.py",
        "certs/server.pem",
        "vault/README.md",
        "../home/.ssh/id_rsa.pub",
        "../home/.ssh/config",
        "tools/.env/pyvenv.cfg",
    ] {
        through_each_tool(&sandbox, path).iter().for_each(Answer::assert_silent);
    }
}

#[test]
fn a_denial_says_where_a_link_leads_and_what_to_read_instead() {
    let [read, ..] = through_each_tool(&project(), "settings.txt");
    assert_eq!(
        verdict(&read).1,
        "editgate: settings.txt leads to .env, which holds secrets, and may not be read. \
         .env.example is open to you. If the task depends on it, ask the user."
    );
}

#[test]
fn a_search_is_denied_only_if_it_singles_secrets_out() {
    let sandbox = project();
    let grep = |path: &str, glob: Option<&str>| {
        before(&sandbox, "Grep", json!({ "pattern": "KEY", "path": path, "glob": glob }))
    };
    for glob in
        [".env", ".env*", "**/.env.*", "*.env", "*env*", "*.{py,key}", "*.py,.env", "vault/*"]
    {
        assert_eq!(verdict(&grep(".", Some(glob))).0, "deny", "{glob}");
    }
    assert_stopped(&grep("vault", None), "deny", "vault holds secrets");
    assert_stopped(&grep("../home/.ssh", None), "deny", "~/.ssh holds secrets");
    for glob in
        ["*", "**/*", "*.py", "*.json", "*.pem", "src/**", "!.env", ".env.example", "*config*"]
    {
        assert_eq!(verdict(&grep(".", Some(glob))), ("", ""), "{glob}");
    }
    grep(".", None).assert_silent();
}

#[test]
fn a_project_can_open_one_file_or_all() {
    let sandbox = project().with_config("[guard]\nsecret-files = ['!.env.test', '~/Documents/']");
    through_each_tool(&sandbox, ".env.test").iter().for_each(Answer::assert_silent);
    let [read, ..] = through_each_tool(&sandbox, "../home/Documents/old.txt");
    assert_stopped(&read, "deny", "~/Documents/old.txt holds secrets");
    let sandbox = sandbox.with_config("[guard]\nsecrets = false");
    through_each_tool(&sandbox, ".env").iter().for_each(Answer::assert_silent);
}
