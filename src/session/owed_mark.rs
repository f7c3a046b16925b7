//! Tells a work tree whose records were lost from one in which nothing is owed.
//!
//! While a debt is open, an empty file in the git folder says so. If that file is there and the
//! work tree's record is not the one from then, the records are gone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::git;
use crate::project::Project;

/// Notes that a debt is open. False if the records of an earlier one were lost.
pub fn open(project: &Project) -> bool {
    let Some(mark) = mark(project) else { return true };
    if mark.exists() {
        return is_whole(project);
    }
    if restore(project) {
        let _ = std::fs::write(mark, "");
    }
    true
}

/// The work trees of this repository in which something was owed when their records were lost.
pub fn lost(project: &Project) -> Vec<Project> {
    let Some(git) = &project.git else { return Vec::new() };
    let linked = git::linked_dot_gits(&git.common_dir).filter_map(|it| Some(it.parent()?.into()));
    let known = git.main_root().into_iter().chain([&*project.root]).map(PathBuf::from);
    let roots: BTreeSet<PathBuf> = linked.chain(known).collect();
    let trees = roots.iter().filter_map(|root| project.work_tree_of(root));
    trees.filter(|tree| mark(tree).is_some_and(|it| it.exists()) && !is_whole(tree)).collect()
}

/// The person has been told of the loss, so the records count as whole again. False if nothing can
/// be stored.
pub fn restore(project: &Project) -> bool {
    WorkTreeRecord::update(&project.root, |record| record.is_whole = true).is_ok()
}

/// No debt is left open.
pub fn close(project: &Project) {
    if is_whole(project) {
        remove_mark(project);
    }
}

pub fn remove_mark(project: &Project) {
    let _ = mark(project).map(std::fs::remove_file);
}

fn is_whole(project: &Project) -> bool {
    WorkTreeRecord::read(&project.root).is_whole
}

fn mark(project: &Project) -> Option<PathBuf> {
    project.git.as_ref().map(|git| git.own_dir.join("editgate-owed"))
}
