//! The variables of a linked work tree's environment.

use std::ffi::OsString;

use crate::environment::Environment;
use crate::environment::relocation::Relocation;
use crate::model::Deadline;
use crate::plan::Project;

pub struct Loan {
    pub env: Vec<(OsString, OsString)>,
}

pub fn lend(project: &Project, _: Deadline) -> anyhow::Result<Option<Loan>> {
    let variables = || Environment::at(&project.root, &project.root).variables();
    Ok(Relocation::into_linked(&project.root)
        .map(|_| Loan { env: variables().into_iter().collect() }))
}
