//! Files that are secret by their content, and searches that come across them.

use serde_json::{Value, json};

use super::{MADE_UP, assert_stopped, bash, before, verdict};
use crate::support::{Answer, Sandbox, assert_has, assert_lacks};

fn read(sandbox: &Sandbox, path: &str) -> Answer {
    before(sandbox, "Read", json!({ "file_path": sandbox.path(path) }))
}

#[test]
fn a_store_is_guarded_while_it_holds_a_secret() {
    let sandbox = Sandbox::new();
    for (path, text, harmless) in [
        (".dev.vars", "API_TOKEN=@\n", ""),
        (".envrc", "use flake\nexport API_TOKEN=@\n", "$(op read op://dev/token)"),
        ("deploy/prod.env", "PORT=80\nDB=postgres://app:@@db/app\n", "${DB_PASSWORD}"),
        (".npmrc", "always-auth=true\n//registry.example.com/:_authToken=@\n", "${NPM_TOKEN}"),
        (".yarnrc.yml", "nodeLinker: pnp\nnpmAuthToken: \"@\"\n", "${NPM_TOKEN}"),
        ("infra/prod.tfvars", "region = \"eu-west-1\"\ndb_password = \"@\"\n", "changeme"),
        ("NuGet.Config", "<add key=\"ClearTextPassword\" value=\"@\" />\n", "%FEED_TOKEN%"),
        ("../home/.netrc", "machine example.com login me password @\n", "<yours>"),
        ("../home/.pypirc", "[pypi]\nusername = __token__\npassword = @\n", ""),
        ("../home/.pgpass", "db:5432:app:me:@\n", "postgres"),
        ("../home/.git-credentials", "https://me:@@example.com\n", ""),
        ("../home/.vault-token", "@", ""),
        ("../home/.aws/credentials", "[default]\naws_secret_access_key = @\n", ""),
        ("../home/.docker/config.json", r#"{"auths":{"example.com":{"auth":"@"}}}"#, ""),
        ("../home/.kube/config", "users:\n- user:\n    token: @\n", ""),
        ("../home/.m2/settings.xml", "<server><password>@</password></server>", "${env.PASSWORD}"),
    ] {
        let both = || [read(&sandbox, path), bash(&sandbox, &format!("cat {path}"))];
        sandbox.write(path, text.replacen('@', harmless, 1));
        both().iter().for_each(|answer| assert_eq!(verdict(answer), ("", ""), "{path}"));
        sandbox.write(path, text.replacen('@', MADE_UP, 1));
        both().iter().for_each(|answer| assert_eq!(verdict(answer).0, "deny", "{path}"));
    }
    assert_stopped(&bash(&sandbox, "cut -d= -f1 ~/.netrc"), "deny", "holds secrets");
    assert_stopped(&bash(&sandbox, "cp .dev.vars notes.txt"), "deny", "holds secrets");
    for command in
        ["cut -d= -f1 .dev.vars", "cp .dev.vars .dev.vars.old", "npm ci --userconfig .npmrc"]
    {
        bash(&sandbox, command).assert_silent();
    }
}

#[test]
fn a_private_key_is_known_under_any_plain_name() {
    let sandbox = Sandbox::new();
    let key = "-----BEGIN PRIVATE KEY-----\nTm90IGEgcmVhbCBrZXkgYXQgYWxs\n";
    sandbox.write("deploy_key", key);
    sandbox.write(
        "shop-81c3.json",
        json!({ "type": "service_account", "private_key": key }).to_string(),
    );
    sandbox.write("NOTES", format!("A key looks like this:\n{key}"));
    assert_stopped(&read(&sandbox, "deploy_key"), "deny", "holds secrets");
    assert_stopped(&read(&sandbox, "shop-81c3.json"), "deny", "holds secrets");
    read(&sandbox, "NOTES").assert_silent();
}

#[test]
fn a_committed_env_file_is_open_while_it_holds_no_secret() {
    let (sandbox, plain) = (Sandbox::new(), "VITE_BASE=http://localhost:3000\nAPI_KEY=\n");
    sandbox.write("web/.env", plain);
    sandbox.write("old/.env", format!("API_KEY={MADE_UP}\n"));
    assert_stopped(&read(&sandbox, "web/.env"), "deny", "holds secrets");
    sandbox.commit();
    read(&sandbox, "web/.env").assert_silent();
    for command in
        ["cat web/.env", "git log -p web/.env", "echo PORT=80 >> web/.env", "git add web/.env"]
    {
        bash(&sandbox, command).assert_silent();
    }
    sandbox.write("web/.env", plain.replace("KEY=", &format!("KEY={MADE_UP}")));
    assert_stopped(&read(&sandbox, "web/.env"), "deny", "holds secrets");

    assert_stopped(&read(&sandbox, "old/.env"), "deny", "holds secrets");
    sandbox.write("old/.env", plain);
    read(&sandbox, "old/.env").assert_silent();
    assert_stopped(&bash(&sandbox, "git diff old/.env"), "deny", "A version of old/.env in git");
}

/// An ignored `.env`, a committed `.npmrc`, and a deep `prod.tfvars` that is neither.
fn to_search() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".env", format!("DEBUG=true\nAPI_KEY={MADE_UP}\n"));
    sandbox.write(".npmrc", format!("fund=false\n_authToken={MADE_UP}\n"));
    sandbox.commit();
    sandbox.write("a/b/c/d/e/prod.tfvars", format!("db_password = \"{MADE_UP}\"\n"));
    sandbox
}

#[test]
fn a_search_in_the_shell_is_refused_only_if_it_would_print_a_secret() {
    let sandbox = to_search();
    for (command, file) in [
        ("grep -rn db_password .", "prod.tfvars"),
        ("grep -r -A1 DEBUG", ".env"),
        ("rg password", "prod.tfvars"),
        ("rg -t tf password a", "prod.tfvars"),
        ("rg --hidden authToken", ".npmrc"),
        ("rg -g '*' API_KEY", ".env"),
        ("git grep -i authtoken", ".npmrc"),
    ] {
        let answer = bash(&sandbox, command);
        assert_stopped(&answer, "deny", &format!("{file}, which holds secrets"));
        let advice = verdict(&answer).1.split("Leave it out with ").nth(1).unwrap();
        bash(&sandbox, &format!("{command} {}", advice.trim_end_matches('.'))).assert_silent();
    }
    for command in [
        "grep -r DEBUG .",
        "grep -r fund .",
        "rg authToken",
        "rg --hidden API_KEY",
        "rg -t py password",
        "rg -l password",
        "git grep password",
        "git grep API_KEY",
    ] {
        assert_eq!(verdict(&bash(&sandbox, command)), ("", ""), "{command}");
    }
}

#[test]
fn so_is_a_search_with_a_clients_own_tool() {
    let sandbox = to_search();
    let content = |mut input: Value| {
        input["output_mode"] = "content".into();
        before(&sandbox, "Grep", input)
    };
    for (input, file) in [
        (json!({ "pattern": "db_pass.*" }), "prod.tfvars"),
        (json!({ "pattern": "authtoken", "-i": true }), ".npmrc"),
        (json!({ "pattern": "fund", "-A": 1 }), ".npmrc"),
        // A pattern for files overrides `.gitignore`.
        (json!({ "pattern": "API_KEY", "glob": "**/*" }), ".env"),
    ] {
        assert_stopped(&content(input), "deny", &format!("{file}, which holds secrets"));
    }
    for input in [
        json!({ "pattern": "API_KEY" }),
        json!({ "pattern": "fund" }),
        json!({ "pattern": "password", "glob": "*.py" }),
        json!({ "pattern": "password", "type": "py" }),
        json!({ "pattern": "authToken", "path": "a" }),
    ] {
        content(input).assert_silent();
    }
    before(&sandbox, "Grep", json!({ "pattern": "password" })).assert_silent();

    let gemini = json!({
        "hook_event_name": "BeforeTool", "session_id": "session", "cwd": sandbox.root,
        "tool_name": "grep_search", "tool_input": { "pattern": "AUTHTOKEN" },
    });
    let answer = sandbox.hook_with(&["--agent", "gemini"], gemini.to_string().as_bytes());
    assert_has(&answer.0.to_string(), ".npmrc, which holds secrets");
}

#[test]
fn a_deep_secret_in_a_large_project_is_found_and_masked() {
    let gate = "[gate.show]\nrun = 'cat z/*/*/*/*/.[de]*; echo $API_TOKEN; false'";
    let sandbox = Sandbox::new().with_config(gate).with_env("API_TOKEN", "made-up-5Hn3Jw8Ze2");
    sandbox.write(".gitignore", ".env\n.dev.vars\n");
    (0..300).for_each(|package| sandbox.write(&format!("packages/{package}/index.txt"), ""));
    sandbox.write("z/a/b/c/d/.env", format!("API_KEY={MADE_UP}\n"));
    assert_stopped(&bash(&sandbox, "grep -r API_KEY ."), "deny", "z/a/b/c/d/.env");

    sandbox.write("z/a/b/c/d/.dev.vars", "MODE=local-only\nHOOK_SECRET=made-up-2Fp6Yc1Gs9\n");
    let check = sandbox.run(&["check"]);
    let shown = check.stdout + &check.stderr;
    assert_has(&shown, "MODE=local-only");
    assert_has(&shown, "API_KEY=[masked]");
    assert_lacks(&shown, "made-up");

    sandbox.write("z/a/b/c/e/.env", format!("LATER_KEY={MADE_UP}\n"));
    assert_stopped(&bash(&sandbox, "grep -r LATER_KEY ."), "deny", "z/a/b/c/e/.env");
}
