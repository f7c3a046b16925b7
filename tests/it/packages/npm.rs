//! The npm packages.

use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;

use serde_json::json;

use super::builds::VERSION;
use super::registry;
use super::release::release;
use super::server::Server;
use super::team::{CLIENTS, author, clone_of, sh, succeed, wire};
use crate::agents::real::{does_the_main_job, drive};
use crate::support::{EDITGATE, Sandbox, assert_has, eventually, repository};

/// Gives the machine a registry that has the binary under test, and a stand-in for a platform that
/// must never be installed here.
pub fn online(machine: Sandbox) -> Sandbox {
    static REGISTRY: LazyLock<String> = LazyLock::new(|| {
        let place = Sandbox::without_git();
        place.write("editgate.exe", "MZ");
        let host = sh(&place, "rustc --print host-tuple");
        let mut pack = place.command("node");
        pack.arg(repository("packaging/npm/pack.mjs")).args([VERSION, "dist"]);
        succeed(pack.args([host.trim(), EDITGATE, "x86_64-pc-windows-msvc", "editgate.exe"]));
        registry::serve(&place.path("dist"))
    });
    using(machine, &REGISTRY)
}

pub fn using(machine: Sandbox, registry: &str) -> Sandbox {
    let settings = format!(
        "registry={registry}\nignore-scripts=true\naudit=false\nupdate-notifier=false\nfetch-retries=0\n"
    );
    std::fs::write(machine.home.join(".npmrc"), settings).unwrap();
    machine
}

/// From now on, whatever goes through Node does nothing.
fn disable_launcher(node_modules: &Path) {
    let launcher = node_modules.join("editgate/bin/editgate.cjs");
    assert!(launcher.is_file());
    std::fs::write(launcher, "#!/usr/bin/env node\n").unwrap();
}

fn wired_with(project: Sandbox, install: &str) -> Sandbox {
    project.write("package.json", "{ \"private\": true }\n");
    sh(&project, install);
    wire(&project, "npx --no -- editgate");
    project
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_built_tarballs_install_with_no_registry_and_serve_every_client() {
    let empty = Server::new().serve(|_| None);
    let project = using(author(), &empty).with_env("DIST", &release().dist);
    let install = "mkdir vendor && cp \"$DIST\"/*.tgz vendor && npm install -O ./vendor/*.tgz";
    let project = wired_with(project, install);
    for client in CLIENTS {
        let clone = using(clone_of(&project), &empty);
        sh(&clone, "npm ci");
        disable_launcher(&clone.path("node_modules"));
        does_the_main_job(&clone, client);
    }
}

#[test]
#[ignore = "needs real tools"]
fn heavy_from_a_registry_each_layout_gets_one_native_binary_and_the_wiring_starts_it() {
    let project = wired_with(online(author()), "pnpm add -D editgate");
    let clone = online(clone_of(&project));
    sh(&clone, "pnpm install --frozen-lockfile");
    disable_launcher(&clone.path("node_modules"));
    does_the_main_job(&clone, "claude");

    let clone = online(clone_of(&project));
    sh(&clone, "npm install -g --prefix ~/global editgate");
    let global = clone.home.join("global");
    let platforms = global.join("lib/node_modules/editgate/node_modules");
    assert_eq!(platforms.read_dir().unwrap().count(), 1);
    disable_launcher(&global.join("lib/node_modules"));
    does_the_main_job(&clone.with_path(&global.join("bin")), "claude");
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_launcher_passes_on_codes_and_signals_and_blocks_nobody_without_its_binary() {
    let project = wired_with(online(author()), "npm install -D editgate");
    assert_eq!(project.shell("npx --no editgate check --all").code, 1);

    let clone = online(clone_of(&project));
    sh(&clone, "npm ci --omit=optional");
    let refused = clone.shell("npx --no editgate check");
    assert_eq!((refused.code, refused.stderr.lines().count()), (2, 1), "{refused:?}");
    let run = drive(&clone, "claude", json!([["write", "calc.py", "x=1\n"], ["finish"]]));
    assert_eq!((run.shown.len(), &*clone.read("calc.py")), (2, "x=1\n"));
    assert_has(&run.output, "with optional dependencies on");

    project.write("formatters.toml", "[gate.slow]\nrun = 'echo $$ >a; mv a id; exec sleep 600'\n");
    let mut launcher = project.command(project.path("node_modules/.bin/editgate"));
    let mut launcher = launcher.arg("check").stdout(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| project.path("id").exists()));
    sh(&project, &format!("kill {}", launcher.id()));
    assert_eq!(launcher.wait().unwrap().code(), None);
    project.assert_ended("id");
}
