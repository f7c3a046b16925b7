//! Proves a project's set-up, and finds what keeps it from working. It changes nothing.

mod clients;
mod diagnosis;
mod gates;
mod git;
mod handlers;
mod probe;
mod rivals;
mod tools;

use std::path::Path;

pub use diagnosis::Diagnosis;
use diagnosis::fault;

use super::config_file;
use super::needs::WiringNeeds;
use super::propose;
use crate::project::config::Config;
use crate::project::{self, Project};

/// `started_in` stands for the folder in which the person starts their client. `on_step` is told
/// what is being done.
pub fn examine(
    project: &Project,
    started_in: &Path,
    on_step: &(dyn Fn(&str) + Sync),
) -> Vec<Diagnosis> {
    let root = project.config_for(&project.root);
    let nested = config_file::nested(project);
    let loaded = || [&root].into_iter().chain(&nested);
    let configs: Vec<&Config> = loaded().flatten().map(AsRef::as_ref).collect();
    let unreadable = loaded().filter_map(|config| config.as_ref().err());
    let errors = unreadable.chain(configs.iter().flat_map(|config| &config.errors));
    let mut checks: Vec<Diagnosis> =
        errors.map(|error| fault(error.with_caret(&project.root), "Correct it.")).collect();

    on_step("Looking for files to try the tools on");
    let files = project::files_of(project);
    let survey = tools::ToolSamples::of(project, &files, &configs);
    checks.extend(clients::examine(
        project,
        started_in,
        &WiringNeeds::of(&configs),
        &survey,
        on_step,
    ));
    let is_untrusted = clients::untrusted(project).is_some_and(|it| checks.contains(&it));
    if is_untrusted {
        checks.push(Diagnosis::Note("Until it is trusted, its tools are not tried.".to_owned()));
    } else {
        checks.extend(survey.examine(project, on_step));
    }
    if root.is_ok() {
        checks.extend(crate::tools::unserved_kinds(project, &files).map(Diagnosis::Note));
        checks.extend(gates::examine(project, &configs));
        on_step("Reading the project's hooks and CI");
        let uncovered = propose::uncovered(project, &files, &configs, !is_untrusted);
        checks.extend(uncovered.into_iter().map(Diagnosis::Uncovered));
    }
    checks.extend(git::examine(project));

    let mut distinct = Vec::new();
    for check in checks {
        if !distinct.contains(&check) {
            distinct.push(check);
        }
    }
    distinct
}
