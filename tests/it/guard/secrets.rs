//! Secret files and the client's own tools.

use serde_json::json;

use super::{assert_stopped, bash, before, project, verdict};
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
    for path in [".ENV", ".env.production.local", "certs/client.p12"] {
        sandbox.write(path, "A=2\n");
    }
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
        ".env.linked",
    ] {
        for answer in through_each_tool(&sandbox, path) {
            assert_eq!(verdict(&answer).0, "deny", "{path}");
        }
    }
}

#[test]
fn a_secret_file_is_the_agents_while_it_holds_only_what_the_agent_typed() {
    let mut sandbox = project();
    let input = json!({ "file_path": sandbox.path("web/.env"), "content": "A=1\n" });
    before(&sandbox, "Write", input).assert_silent();
    sandbox.write("web/.env", "A=1\n");
    sandbox.agent_runs("cp .env.example docs/.env");
    for path in ["web/.env", "docs/.env"] {
        through_each_tool(&sandbox, path).iter().for_each(Answer::assert_silent);
        bash(&sandbox, &format!("cat {path} && rm {path}")).assert_silent();
    }

    sandbox.write("docs/.env", "API_KEY=filled-in-by-the-person\n");
    for answer in through_each_tool(&sandbox, "docs/.env") {
        assert_stopped(&answer, "deny", "docs/.env holds secrets");
    }
    sandbox.session = "another".into();
    assert_stopped(&bash(&sandbox, "cat web/.env"), "deny", "holds secrets");
}

#[test]
fn a_copy_of_a_secret_file_is_secret() {
    let sandbox = project();
    sandbox.agent_runs("cp .env .env.backup");
    assert_stopped(&bash(&sandbox, "cat .env.backup"), "deny", "holds secrets");
    assert_stopped(&bash(&sandbox, "cp .env web/.env && cat web/.env"), "deny", "holds secrets");
}

#[test]
fn git_diff_is_denied_once_git_has_the_file() {
    let sandbox = project();
    sandbox.git(&["add", "-f", ".env"]);
    assert_stopped(&bash(&sandbox, "git diff --cached -- .env"), "deny", "holds secrets");
    sandbox.commit();
    sandbox.git(&["rm", "-q", "--cached", ".env"]);
    assert_stopped(&bash(&sandbox, "git diff HEAD .env"), "deny", "holds secrets");
}

#[test]
fn a_monitor_is_a_shell() {
    let monitor = |command| before(&project(), "Monitor", json!({ "command": command }));
    assert_stopped(&monitor("tail -f .env"), "deny", "holds secrets");
    monitor("tail -f server.log").assert_silent();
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
