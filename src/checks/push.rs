//! Checks a commit that is being pushed, whatever the work tree holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use super::check::Check;
use super::context::{Comparison, RunContext, Trigger, time_for};
use super::in_time::unless_too_slow;
use super::plan::{Subject, plan};
use super::report::Report;
use super::store::TreeState;
use super::{due, ignored_files, rebuilt, rounds};
use crate::base::model::text::in_a_row;
use crate::base::model::{CheckId, Deadline, Earlier, Problem, Status};
use crate::git::checkout::{Checkout, Purpose};
use crate::git::tree::push::{Pushed, with_personal_line_ends};
use crate::git::tree::{Changes, Files, Snapshot};
use crate::project::config::{Config, FILE_NAME, Gate, Written};
use crate::project::{Project, catalog};
use crate::tools::{self, Mode};

pub fn check_commit(
    home: &Project,
    pushed: &Pushed,
    use_cache: bool,
    deadline: Deadline,
) -> Result<Report> {
    let now = Snapshot::take(home, deadline)?;
    let commit = Snapshot::of_commit(Some(pushed.commit.clone()));
    let as_here =
        Snapshot { sparse: now.sparse.clone(), ignored: now.ignored.clone(), ..commit.clone() };
    let context = RunContext { use_cache, ..RunContext::new(home, Trigger::Push, deadline) };
    // The work tree can hold a commit that `HEAD` does not name, such as one that is about to be made.
    let (files, here) = (commit.files(&home.root, deadline)?, now.files(&home.root, deadline)?);
    let here = now.files_if_committed(&home.root, &here, deadline).unwrap_or(here);
    let reason = if here == files {
        let report = check_in(&context, pushed, &now, None)?;
        // If a committed file was written to during the checks, they did not run on the commit.
        match report.moved.iter().find(|path| files.contains_key(*path)) {
            Some(path) => format!("{} was written to during the checks", path.display()),
            None => return Ok(report),
        }
    } else if now.head == commit.head {
        format!("your work tree has changes that are not committed: {}", named(now.dirty.keys()))
    } else if pushed.is_rehearsed {
        let left_out = now.dirty.keys().filter(|path| here.get(*path) != files.get(*path));
        format!("the commit leaves out changes to {}", named(left_out))
    } else {
        "your work tree is at another commit".to_owned()
    };

    let checkout = Checkout::of(home, Purpose::Push, &as_here, deadline).with_context(|| {
        format!("the commit needs a separate checkout, because {reason}. None could be made")
    })?;
    // Each pushed ref is checked out at the same path, so what was read there before is out of date.
    crate::project::forget();
    let project = &checkout.project;
    lend_configuration(home, project)?;
    let context = RunContext { project, ..context };
    let mut report = check_in(&context, pushed, &as_here, Some(&checkout))
        .with_context(|| format!("the commit needs a separate checkout, because {reason}"))?;
    let has_run = report.gates().any(|gate| !gate.is_remembered);
    if report.status() != Status::Good || has_run && !checkout.too_large.is_empty() {
        report.problems.push(explanation(&checkout, &reason));
    }
    Ok(report)
}

pub fn how_to_fix(pushed: &Pushed) -> String {
    let since =
        pushed.base.as_ref().map_or("--all".to_owned(), |it| format!("--since {}", &it[..7]));
    format!("To apply the fixes, run `editgate fix {since}` on that branch, and commit.")
}

/// A configuration that is not committed yet still says what a push must pass.
fn lend_configuration(home: &Project, checkout: &Project) -> Result<()> {
    if !checkout.root.join(FILE_NAME).exists() {
        let written = Written::read(&home.root).map_err(|it| anyhow!(it.summary(&home.root)))?;
        let config = Config::of(&checkout.root, &written).transpose();
        let config = config.map_err(|error| anyhow!(error.summary(&checkout.root)))?;
        checkout.pin_config(&checkout.root, config);
    }
    Ok(())
}

fn explanation(checkout: &Checkout, reason: &str) -> Problem {
    let mut message = format!(
        "The commit was checked in a separate checkout, because {reason}.\nThe checkout is {}",
        checkout.project.root.display()
    );
    for (paths, why) in [
        (&checkout.withheld, "may have been built from other code"),
        (&checkout.too_large, "are too large to copy"),
    ] {
        if !paths.is_empty() {
            message += &format!("\nIt lacks these ignored paths, which {why}: {}.", named(paths));
        }
    }
    if message.contains("\nIt lacks") {
        message += " If a gate needs them, have it build them, or push from a clean work tree.";
    }
    Problem::advice("checkout", message)
}

fn named<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    in_a_row(paths.into_iter().map(|path| path.to_string_lossy()))
}

fn check_in(
    context: &RunContext,
    pushed: &Pushed,
    commit: &Snapshot,
    checkout: Option<&Checkout>,
) -> Result<Report> {
    let (project, deadline) = (context.project, context.deadline);
    let root = &project.root;
    let since = |base| Changes::between(root, Snapshot::of_commit(base), commit, deadline);
    let changes = since(pushed.base.clone())?;
    let sides = pushed.merged.iter().map(|side| since(Some(side.clone())));
    let sides = sides.collect::<Result<Vec<_>>>()?;
    let tree = TreeState::of(root, commit.clone(), deadline)?;
    let (present, deleted): (Vec<_>, Vec<_>) =
        changes.paths.iter().partition(|path| tree.files.contains_key(*path));
    let converted = with_personal_line_ends(root, present.iter().copied(), deadline)?;
    let is_converted = |path: &Path| path.strip_prefix(root).is_ok_and(|it| converted.contains(it));
    let subject = Subject {
        given: present.iter().map(|path| root.join(path)).collect(),
        files: present.into_iter().map(|path| (root.join(path), Mode::Check)).collect(),
        earlier: Box::new(|path| match changes.earlier(path.strip_prefix(root).unwrap_or(path)) {
            Earlier::Text(text) if is_converted(path) => Earlier::Text(text.replace("\r\n", "\n")),
            earlier => earlier,
        }),
        others: deleted.into_iter().chain(mixed_code(&sides)).map(|it| root.join(it)).collect(),
        changed: Some(changes.with_nested(commit)),
        unsettled: gates_with_mixed_inputs(project, &tree.files, &sides),
        config_dirs: <_>::default(),
        with_gates: true,
    };
    let mut plan = plan(project, &subject, Some(&tree.files), Trigger::Push);
    for job in &mut plan.files {
        job.is_read_with_lf = is_converted(&job.plan.path);
    }

    let mut report = Report::of(project, tools::reports(&plan.files, deadline, || {}));
    // What either side of a merge had is old. What only the two together have is not.
    let (starts, arrival) = match &sides[..] {
        [one, other] => (vec![one], Some(other)),
        _ => (pushed.base.iter().map(|_| &changes).collect(), None),
    };
    let time = time_for(project, &plan.checks);
    let context = RunContext {
        comparison: Comparison { starts, arrival, changes: Some(&changes), ..<_>::default() },
        deadline: time.min(deadline),
        ..context.clone()
    };
    let context =
        if deadline < time { unless_too_slow(context, &plan.checks, Some(&tree)) } else { context };
    let objection = |check: &Check| match (checkout?, check.gate()) {
        (checkout, Some(gate)) => checkout.objection_to(gate),
        (checkout, None) => checkout.leak.clone().filter(|_| check.may_write()),
    };
    if let Some((check, cause)) = plan.checks.iter().find_map(|it| Some((it, objection(it)?)))
        && !rounds::is_answered(&context, &plan.checks, Some(&tree))
    {
        bail!(
            "{:?} was not checked, since {cause}. Push from a work tree that is exactly the commit, as after `git stash -u`",
            check.name
        );
    }
    rounds::run_checks(&context, &plan.checks, &mut Some(tree), &mut report);
    rebuilt::drop_stale_findings(project, &plan, &mut report, context.ends());
    report.problems.extend(plan.unreadable.iter().map(|error| project.unreadable(error)));
    report.problems.extend(project.config_warnings());
    report.problems.extend(ignored_files::needed_and_ignored(&context, &changes));
    Ok(report)
}

/// The gates whose files differ from those of every parent of a merge. No parent's pass covers them,
/// even if the merge had no conflict.
fn gates_with_mixed_inputs(
    project: &Project,
    files: &Files,
    sides: &[Changes],
) -> BTreeSet<CheckId> {
    if sides.is_empty() {
        return BTreeSet::new();
    }
    let root = &project.root;
    let absolute = |side: &Changes| side.paths.iter().map(|path| root.join(path)).collect();
    let sides: Vec<Vec<_>> = sides.iter().map(absolute).collect();
    let is_mixed = |gate: &&Gate| sides.iter().all(|side| due::input_among(gate, side).is_some());
    let (gates, _) = due::declared(project, &due::config_dirs(root, files.keys()));
    gates.iter().filter(is_mixed).map(|gate| Check::id_of(gate, root)).collect()
}

/// The merged files of each language in which every side has worked. One side may call what
/// another has changed.
fn mixed_code(sides: &[Changes]) -> impl Iterator<Item = &PathBuf> {
    let languages = |side: &Changes| -> BTreeSet<_> {
        side.paths.iter().filter_map(|path| Some(catalog::language_by_name(path)?.name)).collect()
    };
    let mixed = sides.iter().map(languages).reduce(|one, other| &one & &other).unwrap_or_default();
    let is_mixed = move |path: &&PathBuf| {
        catalog::language_by_name(path).is_some_and(|language| mixed.contains(language.name))
    };
    sides.iter().flat_map(|side| &side.paths).filter(is_mixed)
}
