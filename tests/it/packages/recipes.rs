//! The recipes of docs/recipes.md, as they are printed there.

use std::path::Path;

use super::builds::{VERSION, Workshop, own_settings};
use super::npm::online;
use super::team::{author, clone_of, sh, succeed};
use crate::support::{EDITGATE, Sandbox, assert_has, repository, toolbox};

const RIGHT: &str = "def add(a, b):\n    return a + b\n";
const MESSY: &str = "def add( a,b ):\n  return a+b\n";

/// The block with this info string.
pub fn recipe(info: &str) -> String {
    let page = std::fs::read_to_string(repository("docs/recipes.md")).unwrap();
    let rest = page.split_once(&format!("```{info}\n")).unwrap().1;
    rest.split_once("```").unwrap().0.to_owned()
}

fn project() -> Sandbox {
    let project = author().with_config("[gate.tests]\nrun = \"pytest -q\"\n");
    sh(&project, "git init -q --bare -b main ../remote && git remote add origin ../remote");
    project.write("calc.py", RIGHT);
    project.commit();
    project
}

#[track_caller]
fn refused(project: &Sandbox, line: &str) -> String {
    let ran = project.shell(&format!("exec 2>&1; {line}"));
    assert_ne!(ran.code, 0, "{}", ran.stdout);
    ran.stdout
}

/// Passing commits are pushed, and a failing one is not, though its branch is not checked out.
#[track_caller]
fn gates_pushes(project: &Sandbox) {
    sh(project, "git push -u origin main && git switch -c wrong");
    project.write("calc.py", RIGHT.replace('+', "-"));
    sh(project, "git commit -am Wrong && git switch main");
    assert_has(&refused(project, "git push origin wrong"), "assert -1 == 3");
    project.write("calc.py", RIGHT.replace("a + b", "b + a"));
    sh(project, "git commit -am Right && git push");
    assert_eq!(project.git(&["ls-remote", "--heads", "origin"]).lines().count(), 1);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_prek_builds_the_hooks_from_the_repository() {
    let workshop = Workshop::new();
    let source = workshop.repository().to_str().unwrap();
    let project = project().with_env("UV_OFFLINE", "1");
    let config = recipe("yaml pre-commit")
        .replace("/path/to/editgate", source)
        .replace("v0.1.0", &format!("v{VERSION}"));
    project.write(".pre-commit-config.yaml", config + "      - id: editgate-check\n");
    project.commit();

    // prek builds in a folder below the home folder.
    project.write("../home/.cargo/config.toml", own_settings(18));
    let python = toolbox("packagers").join(".venv/bin/python");
    let find_maturin = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
    let maturin = succeed(project.command(python).args(["-c", find_maturin]));
    let mut install = project.command("prek");
    install.args(["install", "--prepare-hooks"]).envs(workshop.env).envs(&project.env);
    // The pinned maturin and the debug profile, in place of a download and a second full build.
    install.env("UV_NO_BUILD_ISOLATION", "1").env("PYTHONPATH", maturin);
    succeed(install.env("MATURIN_PEP517_ARGS", "--profile dev"));

    project.write("more code.py", MESSY);
    assert_has(&refused(&project, "git add -A && git commit -m More"), "files were modified");
    assert_eq!(project.read("more code.py"), RIGHT);
    project.commit();
    project.write("unknown.py", "print(nothing)\n");
    sh(&project, "git add unknown.py");
    assert_has(&refused(&project, "prek run editgate-check"), "F821");
    sh(&project, "git rm -f unknown.py");
    gates_pushes(&project);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_lefthook_formats_a_commit_and_gates_a_push() {
    let project = project().with_path(Path::new(EDITGATE).parent().unwrap());
    project.write("lefthook.yml", recipe("yaml lefthook"));
    project.script(".lefthook/pre-push/editgate", &recipe("shell lefthook-script"));
    sh(&project, "lefthook install");
    project.write("more code.py", MESSY);
    sh(&project, "ln -s ../home/.gitconfig outside");
    project.commit();
    assert_eq!(project.git(&["show", "HEAD:more code.py"]), RIGHT.trim_end());
    sh(&project, "git rm 'more code.py' && git commit -m Less");
    gates_pushes(&project);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_husky_and_the_workflow_use_the_npm_package() {
    let project = online(project());
    project.write("package.json", "{ \"private\": true }\n");
    sh(&project, "npm install -D editgate && husky");
    project.write(".husky/pre-commit", recipe("shell husky-pre-commit"));
    project.write(".husky/pre-push", recipe("shell husky-pre-push"));
    project.commit();
    project.write("more.py", MESSY);
    assert_has(&refused(&project, "git add -A && git commit -m More"), "+def add(a, b):");
    sh(&project, "git rm -f more.py");
    gates_pushes(&project);

    let runner = online(clone_of(&project)).with_env("GITHUB_BASE_REF", "main");
    runner.write("more.py", "print(nothing)\n");
    runner.commit();
    let workflow = recipe("yaml workflow");
    let steps: Vec<_> =
        workflow.lines().filter_map(|line| Some(line.split_once("run: ")?.1)).collect();
    assert_has(&refused(&runner, &steps.join(" && ")), "::error file=more.py,line=1");
}
