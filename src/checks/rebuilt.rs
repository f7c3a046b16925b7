//! A linter that knows types reads what other packages have built. Files are linted before the
//! checks run, so a check that builds can prove some of those findings wrong.

use super::check::Check;
use super::plan::Plan;
use super::report::Report;
use crate::base::model::{Deadline, Finding};
use crate::project::Project;
use crate::tools::{self, FileJob, Mode};

/// Lints the files that have findings once more, and keeps the findings that are still there.
pub fn drop_stale_findings(
    project: &Project,
    plan: &Plan,
    report: &mut Report,
    deadline: Deadline,
) {
    if !plan.checks.iter().any(Check::builds) {
        return;
    }
    let is_from_linter = |finding: &Finding| plan.checks.iter().all(|it| it.name != finding.tool);
    let doubted = plan.files.iter().zip(&report.files);
    let doubted = doubted.filter(|(_, file)| file.findings.iter().any(is_from_linter));
    let jobs: Vec<FileJob> = doubted
        .filter_map(|(job, _)| {
            let earlier = || (*job.baseline).clone();
            let again = FileJob::of(project, &job.plan.path, Mode::Check, earlier).ok()??;
            Some(FileJob { is_read_with_lf: job.is_read_with_lf, ..again })
        })
        .collect();
    for again in tools::reports(&jobs, deadline, || {}) {
        let file = report.files.iter_mut().find(|file| file.path == again.path);
        if let Some(file) = file.filter(|file| again.problems.len() <= file.problems.len()) {
            let is_same =
                |one: &Finding, other: &Finding| one.rule == other.rule && one.line == other.line;
            file.findings.retain(|it| {
                !is_from_linter(it) || again.findings.iter().any(|now| is_same(it, now))
            });
        }
    }
}
