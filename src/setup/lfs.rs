//! Git LFS uploads from the pre-push hook, and installs its own only where there is none.

use anyhow::{Result, ensure};

use super::push_hook;
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::base::sys::process::{Exit, Job};
use crate::git::hooks::{self, HookPlaces};
use crate::project::Project;

/// Uploads the push's large files, if the hook that runs editgate will not. `refs` is its input.
pub fn upload(project: &Project, remote: &str, url: Option<&str>, refs: &[u8]) -> Result<()> {
    let hook = fs::read_text(&HookPlaces::of(project)?.live).unwrap_or_default();
    let Some(url) = url.filter(|_| hooks::runs_editgate(&hook) && !hooks::runs_lfs(&hook)) else {
        return Ok(());
    };
    let upload = Job::shell(push_hook::UPLOAD, &project.root).args(["sh", remote, url]);
    let exit = upload.stdin(refs).run_on_terminal()?;
    ensure!(exit == Exit::Code(0), "Git LFS could not upload this push's large files");
    Ok(())
}

/// Lets Git LFS, where it is in use, install its own hook once editgate's is removed.
pub fn hand_back_hook(project: &Project) {
    let git = Git::new(&project.root, Deadline::never());
    let has_objects =
        project.git.as_ref().is_some_and(|tree| tree.common_dir.join("lfs/objects").is_dir());
    if has_objects || git.text(["config", "lfs.storage"]).is_ok() {
        // It leaves any other hook alone, and fails then.
        let _ = git.text(["lfs", "update"]);
    }
}
