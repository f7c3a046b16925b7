//! Runs what was planned: fixers, checkers and gates. It knows no client, and prints nothing.

mod bytecode;
pub mod cache;
mod chain;
pub mod command;
mod execute;
mod file;
pub mod findings;
mod fixing;
mod gate_log;
pub mod gates;
pub mod invoke;
mod job;
mod markers;
mod npm;
mod outcome;
mod output;
mod partial;
mod project_check;
pub mod push;
mod review;
mod runs;
mod screen;
pub mod worker;

use std::path::Path;

pub use job::{Baseline, FileJob, Mode};

use crate::config::{Gate, Problem};
use crate::model::{Deadline, Earlier, FileReport, Report, Trouble};
use crate::plan::{FilePlan, Project};
use crate::secrets::Mask;
use crate::sys::parallel;
use crate::tree::Changes;

/// From this many files on, it pays to look for the clean ones in batches.
const MANY_FILES: usize = 8;

/// The job for one file, or `None` if there is nothing to run or to say.
pub fn job_for<'a>(
    project: &Project,
    path: &Path,
    mode: Mode,
    baseline: impl FnOnce() -> Option<String> + Send + 'a,
) -> Result<Option<FileJob<'a>>, Problem> {
    FileJob::of(project, path, mode, || baseline().map_or(Earlier::New, Earlier::Text))
}

/// Runs each file's tools, files side by side. `on_done` is called once for each.
pub fn judge_files(
    jobs: &[FileJob],
    deadline: Deadline,
    on_done: impl Fn() + Sync,
) -> Vec<FileReport> {
    if let [only] = jobs {
        return vec![file::judge(only, true, deadline)];
    }
    let _workers = worker::Bulk::begin(jobs.len());
    let plans: Vec<&FilePlan> = jobs.iter().map(|job| &job.plan).collect();
    let clean =
        if jobs.len() < MANY_FILES { Vec::new() } else { screen::clean_files(&plans, deadline) };
    let numbered: Vec<_> = jobs.iter().enumerate().collect();
    parallel::map(&numbered, parallel::width_for(jobs.len()), |(index, job)| {
        let report = match clean.get(*index) {
            Some(true) => FileReport {
                path: job.plan.path.clone(),
                troubles: job.plan.troubles.clone(),
                ..<_>::default()
            },
            _ => file::judge(job, false, deadline),
        };
        on_done();
        report
    })
}

/// Runs the gates and the whole-project checkers side by side, once all files are written.
///
/// Only findings that are new since `changes` began are added to the report; `None` means all.
pub fn judge_project(
    report: &mut Report,
    jobs: &[FileJob],
    changes: Option<&Changes>,
    gates: &[Gate],
    run: &gates::Run,
) {
    if !gates.is_empty() {
        let all = run.files.into_iter().flat_map(|files| files.keys());
        bytecode::drop_stale(&run.project.root, all.chain(jobs.iter().map(|job| &job.plan.path)));
    }
    let loan =
        (!gates.is_empty()).then(|| crate::checkout::linked::lend(run.project, run.deadline));
    let loan = loan.unwrap_or(Ok(None)).unwrap_or_else(|error| {
        let message = format!(
            "This work tree needs a .venv of its own, or its gates may import the main one's code: {error:#}."
        );
        report.troubles.push(Trouble::new("loan", message));
        None
    });
    let run = &gates::Run { env: loan.as_ref().map_or(run.env, |loan| &loan.env), ..run.clone() };
    let (gates, (found, troubles)) =
        parallel::both(|| run.all(gates), || project_check::run(jobs, changes, run));
    report.gates = gates;
    report.troubles.extend(troubles);
    for finding in found {
        let known = report.files.iter().position(|file| file.path == finding.path);
        let index = known.unwrap_or_else(|| {
            report.files.push(FileReport { path: finding.path.clone(), ..FileReport::default() });
            report.files.len() - 1
        });
        let findings = &mut report.files[index].findings;
        if !findings.iter().any(|other| other.rule == "syntax-error") {
            findings.push(finding);
        }
    }
}

/// A configuration that cannot be read leaves everything under it unchecked.
pub fn unreadable(project: &Project, problem: &Problem) -> Trouble {
    Trouble::serious(format!(
        "Nothing was checked, as the configuration cannot be read: {}",
        problem.summary(&project.root)
    ))
}

/// Masks the values of the project's secret files wherever a tool or a diff repeats them.
pub fn hide_secrets(project: &Project, report: &mut Report) {
    let has_words = |file: &&mut FileReport| {
        file.fix.is_some() || !file.findings.is_empty() || !file.troubles.is_empty()
    };
    let files: Vec<_> = report.files.iter_mut().filter(has_words).collect();
    if files.is_empty() && report.troubles.is_empty() && report.gates.is_empty() {
        return;
    }
    let mask = Mask::around(project, files.iter().filter_map(|file| file.path.parent()));
    let mut texts: Vec<&mut String> =
        report.troubles.iter_mut().map(|trouble| &mut trouble.message).collect();
    texts.extend(report.gates.iter_mut().map(|gate| &mut gate.command));
    for file in files {
        texts.extend(file.fix.iter_mut().flat_map(|fix| [&mut fix.before, &mut fix.after]));
        texts.extend(file.findings.iter_mut().map(|finding| &mut finding.message));
        texts.extend(file.troubles.iter_mut().map(|trouble| &mut trouble.message));
    }
    for text in texts {
        *text = mask.apply(text).into_owned();
    }
}
