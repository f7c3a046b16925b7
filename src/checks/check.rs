//! A gate or a project checker, as the store and the scheduler see it.

use std::path::{Path, PathBuf};

use super::due;
use super::project_runs::ProjectRun;
use crate::base::model::{CheckId, Moment};
use crate::base::sys::fs::{digest, relative};
use crate::project::catalog;
use crate::project::config::Gate;

#[derive(Clone, Debug)]
pub struct Check {
    pub id: CheckId,
    /// What its verdict depends on, besides the files of the tree.
    pub inputs: String,
    pub name: String,
    pub dir: PathBuf,
    /// The earlier checks of the plan that must pass first, by index.
    pub needs: Vec<usize>,
    pub work: Work,
}

#[derive(Clone, Debug)]
pub enum Work {
    Gate(Gate),
    Checker(ProjectRun),
}

impl Check {
    /// `planned` holds the gates that it waits for.
    pub fn of_gate(gate: &Gate, root: &Path, planned: &[Self]) -> Self {
        let is_awaited = |check: &Self| check.gate().is_some_and(|it| due::waits_for(gate, it));
        let needs: Vec<_> = (0..planned.len()).filter(|at| is_awaited(&planned[*at])).collect();
        let awaited = needs.iter().flat_map(|at| [&planned[*at].id.0, &planned[*at].inputs]);
        Self {
            id: Self::id_of(gate, root),
            inputs: digest(awaited),
            name: gate.name.clone(),
            dir: gate.dir.clone(),
            needs,
            work: Work::Gate(gate.clone()),
        }
    }

    pub fn id_of(gate: &Gate, root: &Path) -> CheckId {
        CheckId(digest([&gate.name, &gate.run, &relative(&gate.dir, root)]))
    }

    pub fn of_checker(run: ProjectRun, root: &Path) -> Self {
        let tool = &run.tool;
        let files = run.files.iter().filter(|_| takes_files(&run));
        // A checker that was upgraded may find other things in the same tree.
        let installed = tool.program.as_ref().and_then(|program| program.metadata().ok());
        let version = format!("{:?}", installed.as_ref().map(Moment::of_change));
        let inputs = digest(files.map(|file| relative(file, root)).chain([version]));
        let id = digest([&tool.name, &relative(&tool.dir, root), &format!("{:?}", tool.spec)]);
        let (name, dir) = (tool.name.clone(), tool.dir.clone());
        Self { id: CheckId(id), inputs, name, dir, needs: Vec::new(), work: Work::Checker(run) }
    }

    /// Whether its verdict depends on the tree alone, as a checker's always does.
    pub fn has_cache(&self) -> bool {
        self.gate().is_none_or(|gate| gate.cache)
    }

    /// Whether it is a gate that may not be cancelled.
    pub fn has_side_effects(&self) -> bool {
        self.gate().is_some_and(|gate| !gate.isolated)
    }

    /// Whether it is a checker that may build or generate what other code takes its types from.
    pub fn builds(&self) -> bool {
        matches!(&self.work, Work::Checker(run) if run.builds)
    }

    /// False only for a built-in checker that does no more than read.
    pub fn may_write(&self) -> bool {
        let Work::Checker(run) = &self.work else { return true };
        run.builds || catalog::tool(&run.tool.name).is_none()
    }

    pub fn gate(&self) -> Option<&Gate> {
        match &self.work {
            Work::Gate(gate) => Some(gate),
            Work::Checker(_) => None,
        }
    }
}

pub fn takes_files(run: &ProjectRun) -> bool {
    let spec = &run.tool.spec;
    spec.command.0.iter().chain(&spec.args).any(|word| word.contains("{file"))
}
