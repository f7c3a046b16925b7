//! Whether the project's gates can start, and whether their settings suit them.

use std::path::Path;

use super::diagnosis::{Diagnosis, fault};
use crate::base::model::Deadline;
use crate::base::shell::listed;
use crate::base::sys::process::{Exit, Job, has_sh};
use crate::checks::needs::unmet_need;
use crate::project::Project;
use crate::project::config::{Config, Gate};
use crate::project::environment::Environment;
use crate::setup::suite_advice::suite_advice;

/// No gate is run, since a test suite can be slow or touch a database.
pub fn examine(project: &Project, configs: &[&Config]) -> Vec<Diagnosis> {
    let gates = || configs.iter().flat_map(|config| &config.gates);
    let mut checks = Vec::new();
    for gate in gates() {
        checks.push(examine_gate(project, gate));
        let environment = Environment::at(&project.root, &gate.dir);
        checks.extend(environment.doubt().map(|doubt| Diagnosis::Note(doubt.to_owned())));
        let advice = suite_advice(&project.root, gate, &configs[0].stop);
        checks.extend(advice.into_iter().map(Diagnosis::Note));
    }
    if !gates().any(Gate::tests_at_stop) {
        checks.push(fault(
            "There is no gate at Stop, so an agent can finish while the tests fail.",
            "Run `editgate init --gate COMMAND`, or add a [gate.tests] to formatters.toml.",
        ));
    }
    checks
}

fn examine_gate(project: &Project, gate: &Gate) -> Diagnosis {
    let name = &gate.name;
    if !gate.dir.is_dir() {
        let what =
            format!("The gate {name} runs in {}, which is not a folder.", project.show(&gate.dir));
        return fault(what, "Correct its `dir` in formatters.toml.");
    }
    if let Some(need) = unmet_need(project, &gate.dir, &gate.run) {
        let (lack, remedy) = need.split_once(". ").unwrap_or((&need, ""));
        return fault(format!("The gate {name} cannot start. {lack}."), remedy);
    }
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    match gate.run.split_whitespace().next().filter(is_plain) {
        Some(program) if !can_start(project, program, &gate.dir) => fault(
            format!("The gate {name} cannot start: `{program}` is not installed."),
            "Install it, or correct the gate's `run` in formatters.toml.",
        ),
        _ => {
            Diagnosis::Note(format!("The gate {name} is `{}`; `editgate check` runs it.", gate.run))
        }
    }
}

/// The shell is asked, since the word may be one of its own.
fn can_start(project: &Project, program: &str, dir: &Path) -> bool {
    if !has_sh() {
        let is_built_in = listed("cd echo exit export false set test true", program);
        return is_built_in || Environment::at(&project.root, dir).find(program).is_some();
    }
    let job = Job::shell(r#"command -v "$1""#, dir).args(["sh", program]);
    let job = Environment::at(&project.root, dir).apply(job);
    job.run(Deadline::never()).is_ok_and(|output| output.exit == Exit::Code(0))
}
