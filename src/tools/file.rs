//! Passes one file through its fixers and checkers, and writes it once.

use super::fixing::{self, Settled};
use super::job::FileJob;
use super::review::{self, Review, syntax_error};
use super::runs::FileRuns;
use super::{findings, markers};
use crate::base::model::text::count;
use crate::base::model::{Deadline, Earlier, FileReport, Fix, Problem};
use crate::base::state;
use crate::base::state::scratch::Scratch;
use crate::base::sys::replace::{Replaced, replace};
use crate::base::sys::{fs, lock};
use crate::project::source::{self, SourceError};

/// With `eager`, fixers start together; that only pays while cores are idle.
pub fn report(job: &FileJob, eager: bool, deadline: Deadline) -> FileReport {
    let FileJob { plan, mode, .. } = job;
    let mut report = plan.blank_report();
    let deadline = deadline.within(job.time_limit());
    // The write is safe without the lock. With it, a second hook for this file finds it done.
    let lock = (mode.writes() && plan.has_tools())
        .then(|| lock::acquire(&state::lock_path([fs::path_bytes(&plan.path)]), deadline));
    match (lock, source::read(&plan.path)) {
        (Some(None), _) => report
            .problems
            .push(gap(job, "was not checked: another editgate was still working on it")),
        (_lock, Ok(text)) => {
            let text = if job.is_read_with_lf { text.replace("\r\n", "\n") } else { text };
            let is_conflicted = report_markers(job, &text, &mut report);
            if plan.has_tools() && !is_conflicted {
                run_tools(&FileRuns::new(job, deadline), text, eager, &mut report);
            }
        }
        // Without a language, it may be data.
        (_, Err(SourceError::Unreadable(cause))) if plan.has_tools() && plan.language.is_some() => {
            report.problems.push(gap(job, &format!("was not checked: {cause}")))
        }
        (_, Err(_)) => {}
    }
    report
}

/// Whether the text has a leftover conflict marker, which keeps every tool away from it.
fn report_markers(job: &FileJob, text: &str, report: &mut FileReport) -> bool {
    if !markers::are_suspected(text) {
        return false;
    }
    let leftovers = markers::leftovers(&job.plan.path, text, &job.baseline);
    let Some(first) = leftovers.first() else { return false };
    // Between the edits that resolve a conflict, a marker is no mistake.
    if job.mode.is_for_finished_work() && *job.baseline == Earlier::Unknown {
        let what = format!("was not checked: line {} is a conflict marker", first.finding.line);
        report.problems.push(gap(job, &what));
    } else if job.mode.is_for_finished_work() {
        report.findings.extend(leftovers.into_iter().filter(|at| !at.is_old).map(|at| at.finding));
        report.text = Some(text.to_owned());
    }
    true
}

fn run_tools(runs: &FileRuns, original: String, eager: bool, report: &mut FileReport) {
    let job = runs.job;
    let settled = fixing::settle(runs, &original, eager);
    let review = |text: &str| review::of(runs, &settled.turns, text, eager);
    let undoes_change =
        || job.baseline.text() == Some(&settled.text) && !review(&original).findings.is_empty();
    let is_fixed = settled.text != original
        && !(job.must_stay_changed && undoes_change())
        && still_parses(runs, &settled, &original, report)
        && !(settled.is_partial && gains_findings(&original, &settled.text, review));
    let mut text = original.clone();
    if is_fixed {
        let written = job.mode.writes() && write(job, &original, &settled.text, report);
        if written {
            text.clone_from(&settled.text);
        }
        let (tools, after) = (settled.changed_by.clone(), settled.text.clone());
        let mut fixers = job.plan.fixers.iter().filter(|tool| tools.contains(&tool.name));
        let is_by_formatters = fixers.all(|tool| fixing::only_lays_out(&tool.spec));
        report.fix = Some(Fix { tools, is_by_formatters, before: original, after, written });
    }
    if let [.., _, _] = &settled.rivals[..] {
        let (rivals, name) = (settled.rivals.join(" and "), &job.name);
        let message = format!(
            "{rivals} undo each other's changes to {name}, so one of them rejects it. Make their settings agree, or keep only one in formatters.toml."
        );
        report.problems.push(Problem::advice(format!("{rivals} disagree"), message));
    }

    let Review { findings, problems } = review(&text);
    report.problems.extend(problems.into_iter().chain(runs.refusals()));
    let is_withheld = !is_fixed && settled.turns.iter().any(|turn| turn.has_change);
    if (is_withheld || !findings.is_empty()) && *job.baseline == Earlier::Unknown {
        report.problems.push(unattributed(job, is_withheld, findings.len()));
    } else {
        report.findings = findings;
    }
    let tools = job.plan.fixers.iter().chain(&job.plan.checkers);
    report.late = tools.clone().any(|tool| runs.is_late(tool));
    report.timings =
        tools.filter_map(|tool| Some((tool.name.clone(), runs.time_of(tool)?))).collect();
    report.text = Some(text);
}

/// Whether each fixer parsed what the others made. If only that is what it cannot parse, the person
/// hears of it.
fn still_parses(
    runs: &FileRuns,
    settled: &Settled,
    original: &str,
    report: &mut FileReport,
) -> bool {
    let fixers = runs.job.plan.fixers.iter().zip(&settled.turns);
    fixers.filter(|(_, turn)| syntax_error(&turn.result).is_some()).all(|(tool, _)| {
        let on_original = runs.fix(tool, original);
        if syntax_error(&on_original).is_none() {
            let (name, others) = (&tool.name, settled.changed_by.join(" and "));
            let what = format!("was not formatted: {name} cannot parse what {others} made of it");
            report.problems.push(gap(runs.job, &what));
            return false;
        }
        // A tool that could not read the file before does not hold the others back.
        let earlier = runs.job.baseline.text();
        earlier.is_some_and(|text| review::has_same_error(&runs.fix(tool, text), &on_original))
    })
}

/// No tool has proposed a partly fixed text, so all of them have to accept it.
fn gains_findings(original: &str, fixed: &str, review: impl Fn(&str) -> Review) -> bool {
    let found = review(fixed).findings;
    !found.is_empty()
        && !findings::new_only(found, fixed, Some(&review(original).findings), original).is_empty()
}

fn write(job: &FileJob, original: &str, fixed: &str, report: &mut FileReport) -> bool {
    let path = &job.plan.path;
    let spare = Scratch::beside(path);
    let cause = match replace(path, original.as_bytes(), fixed.as_bytes(), &spare.path) {
        Ok(Replaced::Done) => return true,
        Ok(Replaced::Outdated) => {
            report.outdated = true;
            "it was saved again meanwhile".to_owned()
        }
        Err(error) => error.to_string(),
    };
    report.problems.push(gap(job, &format!("was not formatted: {cause}")));
    false
}

/// Without the earlier text, nothing in the file can be shown to be the agent's.
fn unattributed(job: &FileJob, needs_fixes: bool, findings: usize) -> Problem {
    let what = match (needs_fixes, count(findings, "finding")) {
        (_, _) if findings == 0 => "was not formatted".to_owned(),
        (true, findings) => format!("was not formatted, and has {findings} that may be old"),
        (false, findings) => format!("has {findings} that may be old"),
    };
    let remedy = format!("`editgate check --all --no-gates {}` shows all of it", job.name);
    gap(job, &format!("{what}, as its earlier text is not known. {remedy}"))
}

/// `what` completes a sentence that starts with the file's name.
fn gap(job: &FileJob, what: &str) -> Problem {
    Problem::new(format!("file {}", job.name), format!("{} {what}.", job.name))
}
