//! Tells a work tree whose records were lost from one in which nothing is owed.
//!
//! While a debt is open, an empty file in the git folder says so. If that file is there and its
//! counterpart in the state folder is not, the records are gone.

use std::path::PathBuf;

use crate::plan::Project;
use crate::state;

/// Notes that a debt is open. False if the records of an earlier one were lost.
pub fn open(project: &Project) -> bool {
    let Some(mark) = mark(project) else { return true };
    if mark.exists() {
        return state::load::<String>(&counterpart(project)).is_some();
    }
    if restore(project) {
        let _ = std::fs::write(mark, "");
    }
    true
}

/// Everything has been judged, so the records are whole again. False if nothing can be stored.
pub fn restore(project: &Project) -> bool {
    state::save(&counterpart(project), &"The records of this work tree are whole.").is_ok()
}

/// No debt is left open.
pub fn close(project: &Project) {
    if state::load::<String>(&counterpart(project)).is_some() {
        remove_mark(project);
    }
}

pub fn remove_mark(project: &Project) {
    let _ = mark(project).map(std::fs::remove_file);
}

fn mark(project: &Project) -> Option<PathBuf> {
    project.git.as_ref().map(|git| git.own_dir.join("editgate-owed"))
}

fn counterpart(project: &Project) -> PathBuf {
    state::of_work_tree(&project.root).join("whole")
}
