//! Chooses a file's fixers and checkers, and runs them. It knows no client, and prints nothing.

pub mod cache;
mod chain;
pub mod command;
pub mod detect;
mod execute;
mod file;
pub mod file_plan;
pub mod findings;
mod fixing;
pub mod invoke;
mod job;
mod markers;
mod npm;
mod outcome;
mod output;
mod partial;
pub mod pins;
mod review;
mod runs;
mod screen;
pub mod select;
mod suppressions;
mod template;
pub mod tool;
mod unserved;
pub mod worker;

use std::ffi::OsString;

pub use file_plan::{FilePlan, LeftOut};
pub use job::{Baseline, FileJob, Mode};
pub use partial::beyond_layout;
pub use select::{plan_as_input, plan_file};
pub use tool::Tool;
pub use unserved::unserved_kinds;

use crate::base::model::{Deadline, FileReport, Finding, Problem};
use crate::base::sys::parallel;
use crate::base::sys::process::Output;

/// From this many files on, it pays to look for the clean ones in batches.
const MANY_FILES: usize = 8;

/// Runs each file's tools, files side by side. Of several, `on_done` is called for each.
pub fn reports(jobs: &[FileJob], deadline: Deadline, on_done: impl Fn() + Sync) -> Vec<FileReport> {
    if let [only] = jobs {
        return vec![file::report(only, true, deadline)];
    }
    let _workers = worker::Batch::begin(jobs.len());
    let plans: Vec<&FilePlan> = jobs.iter().map(|job| &job.plan).collect();
    let clean =
        if jobs.len() < MANY_FILES { Vec::new() } else { screen::clean_files(&plans, deadline) };
    let numbered: Vec<_> = jobs.iter().enumerate().collect();
    parallel::map(&numbered, parallel::width_for(jobs.len()), |(index, job)| {
        let is_clean = clean.get(*index) == Some(&true);
        let report =
            if is_clean { job.plan.blank_report() } else { file::report(job, false, deadline) };
        on_done();
        report
    })
}

/// Runs one command of a whole-project checker. `plain` gives its output as the tool printed it.
pub fn project_findings(
    tool: &Tool,
    arguments: &[OsString],
    plain: impl Fn(&str) -> String,
    deadline: Deadline,
) -> Result<Vec<Finding>, Problem> {
    let Output { exit, stdout, stderr } = execute::execute(tool, arguments, deadline)?;
    let messages = plain(&format!("{}\n{}", stdout.text(), stderr.text()));
    output::findings(tool, exit, &messages, false)
        .ok_or_else(|| output::failed(tool, exit, &messages))
}
