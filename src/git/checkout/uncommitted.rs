//! Writes the files in which a snapshot differs from its commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::ignored::COPIED_IN_ALL;
use super::place::make_way;
use crate::base::model::Deadline;
use crate::base::sys::fs::{link, remove};
use crate::base::sys::git::WorkTree;
use crate::git::tree::Snapshot;
use crate::project::Project;
use crate::project::environment::copy::{can_clone, destination};
use crate::project::environment::relocation::Relocation;

/// `now` is what the work tree holds.
pub fn restore(
    home: &Project,
    root: &Path,
    snapshot: &Snapshot,
    now: &Snapshot,
    deadline: Deadline,
) -> Result<()> {
    let relocation = Relocation { from: home.root.clone(), to: root.to_owned() };
    // Deletions come first, since a folder may have given way to a file, or a file to a folder.
    for (path, _) in snapshot.dirty.iter().filter(|(_, identity)| identity.is_none()) {
        remove(&make_way(root, path)?);
        // Python would import an empty folder.
        let above = path.ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
        let _ = above.into_iter().try_for_each(|dir| std::fs::remove_dir(root.join(dir)));
    }
    let files_now = (!snapshot.dirty.is_empty()).then(|| now.files(&home.root, deadline));
    let files_now = files_now.transpose()?.unwrap_or_default();
    let mut copied = Vec::new();
    for (path, identity) in &snapshot.dirty {
        let Some(identity) = identity.as_ref().filter(|it| !it.starts_with("160000 ")) else {
            continue;
        };
        let target = make_way(root, path)?;
        remove(&target);
        if let Some(text) = snapshot.text(&home.root, path, deadline) {
            write(&target, &text, identity.starts_with("100755 "))?;
            continue;
        }
        ensure!(
            files_now.get(path) == Some(identity),
            "{} has changed, and its earlier content was not kept",
            path.display()
        );
        copy(&relocation, &home.root.join(path), &target)
            .with_context(|| format!("{} could not be copied", path.display()))?;
        copied.push(path);
    }
    if !copied.is_empty() {
        let after = Snapshot::take(home, deadline)?;
        let files_after = after.files(&home.root, deadline)?;
        let is_unmoved = |path: &&PathBuf| files_after.get(*path) == files_now.get(*path);
        ensure!(
            after.head == now.head && copied.iter().all(is_unmoved),
            "the work tree changed while it was being copied"
        );
    }
    Ok(())
}

/// The snapshot of a submodule. Its `state` is a commit, followed by any changes from that.
pub fn inner_snapshot(
    inner: &WorkTree,
    state: &str,
    is_as_now: bool,
    deadline: Deadline,
) -> Result<Snapshot> {
    if is_as_now {
        return Snapshot::take(&Project::in_git(inner.clone()), deadline);
    }
    ensure!(!state.contains(' '), "it has changed, and its earlier content was not kept");
    Ok(Snapshot::of_commit(Some(state.to_owned()).filter(|commit| !commit.is_empty())))
}

fn write(target: &Path, text: &str, is_executable: bool) -> std::io::Result<()> {
    std::fs::write(target, text)?;
    #[cfg(unix)]
    if is_executable {
        std::fs::set_permissions(target, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    let _ = is_executable;
    Ok(())
}

fn copy(relocation: &Relocation, original: &Path, target: &Path) -> Result<()> {
    let found = original.symlink_metadata()?;
    if found.is_symlink() {
        return Ok(link(&destination(relocation, original)?, target)?);
    }
    ensure!(found.is_file(), "it is no regular file");
    ensure!(found.len() <= COPIED_IN_ALL || can_clone(original, &relocation.to), "it is too large");
    Ok(std::fs::copy(original, target).map(drop)?)
}
