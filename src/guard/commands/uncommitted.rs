//! The one question about uncommitted work that a command would destroy, however it does so.

use std::path::Path;

use anyhow::Result;

use super::status::Uncommitted;
use crate::base::model::text::{clip, count, one_line};
use crate::base::sys::git::WorkTree;
use crate::guard::decision::{Decision, Guard};
use crate::guard::scene::Scene;
use crate::session::own_work::OwnWork;

const FILES_SHOWN: usize = 5;

/// The work tree around a resolved path, unless its repository was only made for a trial.
pub fn guarded_tree(scene: &Scene, path: &Path) -> Option<WorkTree> {
    WorkTree::containing(path).filter(|tree| !scene.is_scratch(&tree.common_dir))
}

/// A question, if any of the lost work is not the agent's own.
pub fn question(
    scene: &Scene,
    what: &str,
    root: &Path,
    lost: Result<Vec<Uncommitted>>,
) -> Option<Decision> {
    Some(Guard::Dangerous.ask(match lost {
        Ok(lost) => {
            let files = describe(&of_others(scene, root, lost))?;
            format!("{what} would destroy uncommitted work in {files}.")
        }
        Err(error) => {
            let cause = clip(&one_line(&format!("{error:#}")), 200).into_owned();
            format!("{what} may destroy uncommitted work. That could not be checked: {cause}.")
        }
    }))
}

/// Leaves out the files that only the agent has written, since it may undo its own work.
fn of_others(scene: &Scene, root: &Path, mut lost: Vec<Uncommitted>) -> Vec<Uncommitted> {
    if !lost.is_empty()
        && let Some(project) = scene.project.work_tree_around(root)
        && let Some(own) =
            OwnWork::read(&project, scene.conversation, scene.subagent, scene.deadline)
    {
        lost.retain(|entry| !own.covers(&root.join(&entry.path)));
    }
    lost
}

fn describe(lost: &[Uncommitted]) -> Option<String> {
    let name = |entry: &Uncommitted| clip(&one_line(&entry.path), 200).into_owned();
    let shown = lost.iter().take(FILES_SHOWN).map(name).collect::<Vec<_>>().join(", ");
    match lost.len() {
        0 => None,
        1..=FILES_SHOWN => Some(shown),
        all => Some(format!("{shown} and {}", count(all - FILES_SHOWN, "other file"))),
    }
}
