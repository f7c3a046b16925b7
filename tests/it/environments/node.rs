//! Node's package managers.

use super::{run, starts, with_programs};
use crate::support::{Sandbox, assert_has, link, toolbox};

const PRETTIER: &str = "[lang.javascript]\nfix = [\"prettier\"]\ncheck = []\n\
    [lang.json]\nfix = []\n[lang.yaml]\nfix = []\n";

/// A workspace that depends on the toolbox's prettier, and on a program of its own.
fn workspace(project: Sandbox) -> Sandbox {
    let prettier = toolbox("node").join("node_modules/prettier");
    run(&project, &format!("cp -R {} ../prettier", prettier.display()));
    let manifest = serde_json::json!({
        "name": "top", "private": true, "workspaces": ["sum"],
        "devDependencies": { "prettier": "file:../prettier", "sum": "workspace:*" },
    });
    project.write("package.json", manifest.to_string());
    project.write("sum/package.json", r#"{"name": "sum", "version": "1.0.0", "bin": "main.js"}"#);
    write_sum(&project, 0);
    project.write(".gitignore", ".yarn\n.pnp.*\n");
    project.with_config(PRETTIER)
}

fn write_sum(project: &Sandbox, code: u8) {
    project.write("sum/main.js", format!("#!/usr/bin/env node\nprocess.exit({code});\n"));
}

#[track_caller]
fn formats(project: &Sandbox) {
    let answer = project.agent_writes("src/a.js", "const   a=1\n");
    assert_eq!(project.read("src/a.js"), "const a = 1;\n", "{:?}", answer.0);
}

/// The workspace's own program is the commit's at a push, whatever the work tree has.
#[track_caller]
fn push_runs_the_commits_code(project: &Sandbox, launcher: &str) {
    let gates = format!("[gate.t]\nrun = 'sum'\n[gate.u]\nrun = '{launcher} sum'\n");
    project.write("formatters.toml", format!("{PRETTIER}{gates}"));
    for (committed, verdict) in [(1, "2 gates failed"), (0, "2 gates passed")] {
        write_sum(project, committed);
        project.commit();
        write_sum(project, 1 - committed);
        assert_has(&project.run(&["pre-push"]).stdout, verdict);
    }
}

fn node_manager(name: &str) -> Sandbox {
    with_programs(&[toolbox("env-node").join("node_modules/.bin").join(name)])
}

#[test]
#[ignore = "needs real tools"]
fn yarns_plug_n_play_has_programs_without_node_modules() {
    let project = workspace(node_manager("yarn"))
        .with_env("YARN_ENABLE_NETWORK", "0")
        .with_env("YARN_ENABLE_TELEMETRY", "0");
    project.write("yarn.lock", "");
    assert_has(project.agent_writes("a.js", "a;\n").for_person(), "To get it: yarn install");
    run(&project, "yarn install && ! test -e node_modules");
    formats(&project);
    assert_eq!(starts(&project), 1);
    push_runs_the_commits_code(&project, "yarn run");
}

#[test]
#[ignore = "needs real tools"]
fn pnpm_has_its_own_advice_and_its_wrappers_start_the_commits_code() {
    let project = workspace(node_manager("pnpm"));
    project.write("pnpm-workspace.yaml", "packages: [sum]\n");
    assert_has(project.agent_writes("a.js", "a;\n").for_person(), "To get it: pnpm install");
    run(&project, "pnpm install --offline");
    formats(&project);
    push_runs_the_commits_code(&project, "pnpm exec");
}

#[test]
#[ignore = "needs real tools"]
fn bun_stands_in_where_there_is_no_node() {
    let project = workspace(with_programs(&[]));
    let bin = project.outside.join("bin");
    link(&toolbox("env-native").join("bin/bun"), &bin.join("bun"));
    run(&project, "bun install && rm ../bin/node && ln -s /bin/sh /bin/cat /bin/sleep ../bin");
    let project = project.with_env("PATH", bin);
    formats(&project);
    push_runs_the_commits_code(&project, "bun run");
}
