//! Judges a commit that is being pushed, whatever the work tree holds.

use anyhow::{Context, Result, anyhow, bail};

use super::plan::{Subject, plan};
use super::report::Report;
use super::rounds;
use super::setting::{Comparison, Setting, Trigger, time_for};
use super::store::JudgedTree;
use crate::checkout::Checkout;
use crate::config::Config;
use crate::engine::{self, Mode};
use crate::model::text::in_a_row;
use crate::model::{Deadline, Status, Trouble};
use crate::plan::Project;
use crate::tree::push::Pushed;
use crate::tree::{Changes, Snapshot};

pub fn judge(home: &Project, pushed: &Pushed, use_cache: bool) -> Result<Report> {
    let deadline = Deadline::never();
    let now = Snapshot::take(home, deadline)?;
    let commit = Snapshot::of_commit(Some(pushed.commit.clone()));
    let as_here =
        Snapshot { sparse: now.sparse.clone(), ignored: now.ignored.clone(), ..commit.clone() };
    let setting = Setting { use_cache, ..Setting::new(home, Trigger::Push, deadline) };
    let reason = if now == as_here {
        let report = judge_in(&setting, pushed, &as_here, None)?;
        let files = commit.files(&home.root, deadline)?;
        // Then it was not the commit that was judged.
        match report.moved.iter().find(|path| files.contains_key(*path)) {
            Some(path) => format!("{} was written to during the checks", path.display()),
            None => return Ok(report),
        }
    } else if now.head == commit.head {
        let paths = in_a_row(now.dirty.keys().map(|path| path.to_string_lossy()));
        format!("your work tree has changes that are not committed: {paths}")
    } else {
        "it is not the one that is checked out".to_owned()
    };

    let checkout = Checkout::of(home, "push", &commit, deadline)
        .context("a separate checkout could not be made")?;
    // Each pushed ref is checked out at the same path.
    crate::plan::forget();
    let project = &checkout.project;
    // A configuration that is not committed yet still says what a push must pass.
    if project.config_in(&project.root).is_none()
        && let Some(loaded) = home.config_in(&home.root)
    {
        let text = loaded.map_err(|problem| anyhow!(problem.summary(&home.root)))?.text.clone();
        project.pin_config(
            &project.root,
            Config::parse(&project.root, &text.unwrap_or_default()).ok(),
        );
    }
    let setting = Setting { project, ..setting };
    let mut report = judge_in(&setting, pushed, &as_here, checkout.leak.as_deref())?;
    if report.status() != Status::Good {
        let message = format!("The commit was checked in a separate checkout, because {reason}.");
        report.troubles.push(Trouble::advice("checkout", message));
    }
    Ok(report)
}

fn judge_in(
    setting: &Setting,
    pushed: &Pushed,
    commit: &Snapshot,
    leak: Option<&str>,
) -> Result<Report> {
    let (project, deadline) = (setting.project, setting.deadline);
    let root = &project.root;
    let changes =
        Changes::between(root, Snapshot::of_commit(pushed.base.clone()), commit, deadline)?;
    let tree = JudgedTree::of(root, commit.clone(), deadline)?;
    let (present, deleted): (Vec<_>, Vec<_>) =
        changes.paths.iter().partition(|path| tree.files.contains_key(*path));
    let subject = Subject {
        files: present.into_iter().map(|path| (root.join(path), Mode::Check)).collect(),
        earlier: Box::new(|path| changes.earlier(path.strip_prefix(root).unwrap_or(path))),
        others: deleted.into_iter().map(|path| root.join(path)).collect(),
        changed: Some(changes.with_nested(commit)),
        unsettled: <_>::default(),
        config_dirs: <_>::default(),
        with_gates: true,
    };
    let plan = plan(project, &subject, Some(&tree.files), Trigger::Push);
    if let Some(leak) = leak.filter(|_| plan.checks.iter().any(|check| check.gate().is_some())) {
        bail!(
            "the commit has to be tested in a separate checkout, and {leak}. Push it from a clean work tree, or install the project in a .venv"
        );
    }

    let mut report = Report::of(project, engine::judge_files(&plan.files, deadline, || {}));
    let starts = pushed.base.iter().map(|_| &changes).collect();
    let setting = Setting {
        comparison: Comparison { starts, changes: Some(&changes), ..Comparison::default() },
        deadline: time_for(project, &plan.checks),
        ..setting.clone()
    };
    rounds::judge(&setting, &plan.checks, &mut Some(tree), &mut report);
    report.troubles.extend(plan.unreadable.iter().map(|problem| project.unreadable(problem)));
    report.troubles.extend(project.config_warnings());
    Ok(report)
}
