//! Judges a commit that is being pushed, whatever the work tree holds.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use super::gates::Run;
use super::{Mode, job_for, judge_files, judge_project, unreadable};
use crate::checkout::Checkout;
use crate::config::{Config, Gate, Occasion};
use crate::model::{Deadline, Report, Status, Trouble};
use crate::plan::Project;
use crate::tree::push::Pushed;
use crate::tree::{Changes, Snapshot, gates};

pub fn judge(home: &Project, pushed: &Pushed, use_cache: bool) -> Result<Report> {
    let deadline = Deadline::never();
    let commit = Snapshot::of_commit(Some(pushed.commit.clone()));
    if Snapshot::take(home, deadline)? == commit {
        let report = judge_in(
            Run { snapshot: Some(&commit), use_cache, ..Run::new(home, deadline) },
            pushed,
            None,
        )?;
        let (after, files) = (Snapshot::take(home, deadline)?, commit.files(&home.root, deadline)?);
        // Someone may have changed a file during the run, and then it was not the commit that passed.
        let is_unmoved =
            after.head == commit.head && !after.dirty.keys().any(|path| files.contains_key(path));
        if is_unmoved || report.status() != Status::Good {
            return Ok(report);
        }
    }
    let checkout = Checkout::of(home, "push", &commit, deadline)
        .context("a separate checkout could not be made")?;
    // Each pushed ref is checked out at the same path.
    crate::plan::forget();
    let project = &checkout.project;
    // A configuration that is not committed yet still says what a push must pass.
    if project.config_in(&project.root).is_none()
        && let Some(loaded) = home.config_in(&home.root)
    {
        let text =
            loaded.map_err(|problem| anyhow::anyhow!(problem.summary(&home.root)))?.text.clone();
        project.pin_config(
            &project.root,
            Config::parse(&project.root, &text.unwrap_or_default()).ok(),
        );
    }
    let run = Run { home, env: &checkout.env, use_cache, ..Run::new(project, deadline) };
    judge_in(run, pushed, checkout.leak.as_deref())
}

fn judge_in(run: Run, pushed: &Pushed, leak: Option<&str>) -> Result<Report> {
    let (project, deadline) = (run.project, run.deadline);
    let root = &project.root;
    let commit = Snapshot::of_commit(Some(pushed.commit.clone()));
    let changes =
        Changes::between(root, Snapshot::of_commit(pushed.base.clone()), &commit, deadline)?;
    let files = commit.files(root, deadline)?;
    let (declared, mut problems) =
        gates::declared(project, &gates::config_dirs(root, files.keys()));
    let is_due = |gate: &Gate| {
        gate.files.is_none() && gate.home == *root || gates::is_due(gate, root, &changes.paths)
    };
    let due = gates::with_prerequisites(&declared, |gate| {
        gate.on.contains(&Occasion::Push) && is_due(gate)
    });
    if let Some(leak) = leak.filter(|_| !due.is_empty()) {
        bail!(
            "the commit has to be tested in a separate checkout, and {leak}. Push it from a clean work tree, or install the project in a .venv"
        );
    }

    let mut jobs = Vec::new();
    for path in changes.paths.iter().filter(|path| files.contains_key(*path)) {
        match job_for(project, &root.join(path), Mode::Check, || changes.baseline(path)) {
            Ok(job) => jobs.extend(job),
            Err(problem) => problems.push(problem),
        }
    }
    let mut report = Report {
        root: root.clone(),
        files: judge_files(&jobs, deadline, || {}),
        ..Report::default()
    };
    let run = Run {
        files: Some(&files),
        lost_tests: &|| crate::weakening::loses_tests(&changes),
        deadline: super::gates::deadline_for_command(project, &due),
        ..run
    };
    judge_project(&mut report, &jobs, pushed.base.is_some().then_some(&changes), &due, &run);

    let mistakes = project
        .config_problems()
        .into_iter()
        .map(|problem| Trouble::new(&problem.message, problem.summary(root)));
    let unread: BTreeSet<_> =
        problems.iter().map(|problem| unreadable(project, problem).message).collect();
    report.troubles.extend(unread.into_iter().map(Trouble::serious).chain(mistakes));
    Ok(report)
}
