//! Proves a project's set-up, and finds what keeps it from working. It changes nothing.

mod clients;
mod handlers;
mod probe;
mod push;
mod rivals;
mod tools;

use std::path::Path;

use super::config_file;
use super::wiring::Needs;
use crate::config::Config;
use crate::plan::Project;

#[derive(Debug, PartialEq, Eq)]
pub enum Check {
    Proven(String),
    /// Worth knowing, and no fault.
    Note(String),
    Fault {
        what: String,
        remedy: String,
    },
}

/// `started_in` stands for the folder in which the person starts their client.
pub fn examine(project: &Project, started_in: &Path) -> Vec<Check> {
    let root = project.config_for(&project.root);
    let nested = config_file::nested(project);
    let loaded = || [&root].into_iter().chain(&nested);
    let configs: Vec<&Config> = loaded().flatten().map(AsRef::as_ref).collect();
    let unreadable = loaded().filter_map(|config| config.as_ref().err());
    let problems = unreadable.chain(configs.iter().flat_map(|config| &config.problems));
    let mut checks: Vec<Check> =
        problems.map(|problem| fault(problem.with_caret(&project.root), "Correct it.")).collect();

    let survey = tools::Survey::of(project, &configs);
    checks.extend(clients::examine(project, started_in, &Needs::of(&configs), &survey));
    if clients::untrusted(project).is_some_and(|untrusted| checks.contains(&untrusted)) {
        checks.push(Check::Note("Until it is trusted, its tools are not tried.".to_owned()));
    } else {
        checks.extend(survey.examine(project));
    }
    if root.is_ok() {
        checks.extend(tools::gates(project, &configs));
    }
    checks.extend(push::examine(project));

    let mut distinct = Vec::new();
    for check in checks {
        if !distinct.contains(&check) {
            distinct.push(check);
        }
    }
    distinct
}

fn fault(what: impl Into<String>, remedy: impl Into<String>) -> Check {
    Check::Fault { what: what.into(), remedy: remedy.into() }
}
