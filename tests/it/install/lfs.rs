//! Git LFS uploads its objects, although editgate's hook is where its own would be.

use super::push_hook::with_remote;
use super::{succeeds, without_editgate_on_path};
use crate::support::{Sandbox, assert_has, repository, toolbox};

const ADOPT: &str = "git lfs install --skip-repo && git lfs track '*.bin'";

fn project() -> Sandbox {
    with_remote().with_path(&toolbox("wiring-lfs").join("bin"))
}

#[track_caller]
fn sh(project: &Sandbox, line: &str) {
    let ran = project.shell(line);
    assert_eq!(ran.code, 0, "{line}: {ran:?}");
}

fn commit_large_file(project: &Sandbox) {
    project.write("model.bin", "large\0");
    project.commit();
}

fn uploaded(project: &Sandbox) -> usize {
    project.shell("find ../remote.git/lfs/objects -type f").stdout.lines().count()
}

#[test]
#[ignore = "needs real tools"]
fn objects_are_uploaded_whichever_hook_came_first() {
    let released = repository("fixtures/released/v1/pre-push");
    for steps in [
        format!("editgate init --pre-push && {ADOPT}"),
        format!("git lfs install && {ADOPT} && editgate init --pre-push"),
        format!("install '{}' .git/hooks && {ADOPT}", released.display()),
        format!(
            "echo 'editgate pre-push \"$@\"' >../pre-push && install ../pre-push .git/hooks && {ADOPT}"
        ),
    ] {
        let project = project();
        sh(&project, &steps);
        project.write("a.txt", "bad\n");
        commit_large_file(&project);
        assert_has(&project.shell("git push origin main 2>&1").stdout, "a.txt:bad");
        assert_eq!(uploaded(&project), 0, "{steps}");
        project.write("a.txt", "good\n");
        project.commit();
        sh(&project, "git push origin main");
        assert_eq!(uploaded(&project), 1, "{steps}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn objects_are_uploaded_once_editgate_is_gone() {
    for is_unwired in [false, true] {
        let project = project();
        succeeds(&project, "init --pre-push");
        sh(&project, ADOPT);
        commit_large_file(&project);
        if is_unwired {
            succeeds(&project, "uninstall");
        }
        let project = without_editgate_on_path(project);
        sh(&project, "git push origin main");
        assert_eq!(uploaded(&project), 1);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_failed_upload_refuses_the_push() {
    let project = project();
    succeeds(&project, "init --pre-push");
    sh(&project, ADOPT);
    commit_large_file(&project);
    project.write("../remote.git/lfs", "a file, where the objects' folder would go");
    assert_eq!(project.shell("git push origin main").code, 1);
}
