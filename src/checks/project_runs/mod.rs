//! The runs of whole-project checkers that a change calls for. A type checker also runs where the
//! changed code is used, and with the project's own command where there is one.

pub(super) mod dependents;
mod linters;
mod python;
pub(super) mod python_imports;
mod run;
mod scripts;
mod tsconfig;
mod typescript;

use std::cell::LazyCell;

pub use linters::relinting;
pub use run::ProjectRun;
use run::{Runs, type_checker};
pub use tsconfig::TsConfig;

use crate::project::catalog::Scope;
use crate::project::root::Project;
use crate::project::{listing, source};
use crate::tools::detect::{self, Candidate};
use crate::tools::file_plan::FilePlan;

/// `plans` are those of the changed and the deleted files, or with `is_whole` of every file.
pub fn project_runs(project: &Project, plans: &[&FilePlan], is_whole: bool) -> Vec<ProjectRun> {
    // There is then no other file whose checker could be due, so none has to be looked for.
    if is_whole && plans.iter().all(|plan| plan.checkers.is_empty()) {
        return Vec::new();
    }
    let mut runs = Runs::default();
    for plan in plans {
        let is_plain = |tool: &&_| type_checker(plan, tool).is_none();
        let is_deleted_or_text = |_: &&_| !plan.path.exists() || source::read(&plan.path).is_ok();
        let tools = plan.checkers.iter().filter(|tool| tool.spec.scope == Scope::Project);
        for tool in tools.filter(is_plain).filter(is_deleted_or_text) {
            let language = plan.language.as_deref().unwrap_or_default();
            let candidate = Candidate::new(project, &plan.config, &plan.path, language);
            let ways = detect::each_way(&candidate, tool);
            for tool in ways.iter().flat_map(typescript::with_each_configuration) {
                runs.add(ProjectRun::new(tool, vec![plan.path.clone()]));
            }
        }
    }
    let files = LazyCell::new(|| listing::files_of(project));
    let files = || files.as_slice();
    let mut runs = runs.into_vec();
    runs.extend(python::runs(project, plans, &files));
    runs.extend(typescript::runs(project, plans, &files));
    runs
}
