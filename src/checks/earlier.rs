//! What a check said on the trees before the changes, so that old failures are told from new ones.
//! A stored verdict is used where there is one. Otherwise a checker is tried in a checkout, and so
//! is a gate that is isolated or whose known failures are allowed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::check::Check;
use super::context::RunContext;
use super::due;
use super::gate_shell::GateShell;
use super::outcome::{Failure, Outcome};
use super::project_runs::ProjectRun;
use super::store::{Slot, StoredVerdict};
use super::{checker, latest};
use crate::base::model::{Deadline, Earlier, Finding, Moment, Problem, lines};
use crate::base::shell::listed;
use crate::base::sys::lock;
use crate::git::checkout::{Checkout, Purpose};
use crate::git::tree::Changes;
use crate::git::tree::ignored;
use crate::project::catalog::ecosystems;
use crate::project::config::Gate;
use crate::project::source;
use crate::tools::findings;

/// A run on the earlier tree gets twice the gate's own time, and this much more for making the
/// checkout. The block waits meanwhile.
const TIME_FOR_A_TRIAL: Duration = Duration::from_secs(20);

pub struct OldFailure {
    pub tests: BTreeSet<String>,
    /// The gate failed, whether or not any test can be named.
    pub has_failed: bool,
}

/// The part of this failure that the earlier trees had too. `None` if that needs a run, and none may
/// start.
pub fn of_gate(
    context: &RunContext,
    checks: &[Check],
    at: usize,
    failure: &Failure,
    elapsed: Duration,
) -> Option<OldFailure> {
    let starts =
        if context.comparison.recorded_at.is_some() { &context.comparison.starts[..] } else { &[] };
    let mut old = OldFailure { tests: failure.results.failed.clone(), has_failed: true };
    for slot in starts.iter().map(|start| Some((*start, slot_before(context, &checks[at], start)?)))
    {
        let Some((start, slot)) = slot else { return Some(NONE) };
        let whole = |it: &StoredVerdict| it.outcome.failure().is_none_or(|it| it.part.is_none());
        let has_same_packages = has_same_packages(context, &checks[at], start);
        // If none of the gate's `files` changed, what is stored there may be this very failure.
        let stored = stored_before(context, &checks[at], &slot, has_same_packages);
        let is_earlier = |it: &StoredVerdict| {
            Some(it.began) < context.comparison.recorded_at || is_changed(&checks[at], start)
        };
        match stored.filter(whole).filter(is_earlier).map(|verdict| verdict.outcome) {
            Some(Outcome::Passed { .. }) => return Some(NONE),
            Some(Outcome::Failed(before)) => old.tests = &old.tests & &before.results.failed,
            _ if old.tests.is_empty() || !has_same_packages => return Some(NONE),
            _ if !context.allows_known && !is_isolated(checks, at) => return Some(NONE),
            _ => {
                let limit = TIME_FOR_A_TRIAL + 2 * elapsed;
                let attempt = |line: &str| of_line(context, checks, at, line, start, limit);
                let is_slow = latest::is_slow(elapsed) || failure.part.is_some();
                let rerun = failure.results.rerun.as_ref().filter(|it| it.faithful && is_slow);
                let whole_gate = &checks[at].gate()?.run;
                let mut tried = attempt(rerun.map_or(whole_gate, |rerun| &rerun.command))?;
                // If a sample of many failures is all new, the rest is not worth a second whole run.
                if rerun.is_some_and(|it| !it.is_all) && tried.failure().is_some() {
                    tried = attempt(whole_gate)?;
                }
                let Some(before) = tried.failure() else { return Some(NONE) };
                // In a checkout a test may also fail for want of something that git ignores.
                let cause =
                    |failure: &Failure, test: &str| failure.results.cause_of(test).map(gist);
                old.tests.retain(|test| {
                    before.results.failed.contains(test)
                        && cause(before, test) == cause(failure, test)
                });
                old.has_failed &= !old.tests.is_empty();
            }
        }
    }
    Some(if starts.is_empty() { NONE } else { old })
}

/// What one line of a gate gives on an earlier tree. `None` if that needs a run, and none may start.
pub fn of_line(
    context: &RunContext,
    checks: &[Check],
    at: usize,
    line: &str,
    start: &Changes,
    limit: Duration,
) -> Option<Outcome> {
    let Some(slot) = slot_before(context, &checks[at], start) else {
        return Some(Outcome::Unfinished);
    };
    trial(
        context,
        &slot.for_trial(line),
        start,
        Purpose::EarlierRun,
        limit,
        |checkout, deadline| run_gate(context, checkout, checks, at, line, deadline),
    )
}

const NONE: OldFailure = OldFailure { tests: BTreeSet::new(), has_failed: false };

fn is_changed(check: &Check, start: &Changes) -> bool {
    let changed: Vec<_> = start.paths.iter().map(|path| start.root.join(path)).collect();
    check
        .gate()
        .is_some_and(|gate| gate.files.is_none() || due::input_among(gate, &changed).is_some())
}

/// Whether the earlier tree had the packages that are installed now, so that it can be tried with them.
fn has_same_packages(context: &RunContext, check: &Check, start: &Changes) -> bool {
    let Some(changed) = context.packages(check).changed else { return true };
    if let Some(recorded) = context.comparison.recorded_at {
        return changed < recorded;
    }
    // For a commit, only its lockfiles show which packages it had. Those of cargo and Go do not matter,
    // since these tools fetch what each tree asks for.
    let is_lockfile = |path: &&PathBuf| {
        ecosystems::is_lockfile(path) && !path.ends_with("Cargo.lock") && !path.ends_with("go.sum")
    };
    let has_lockfile =
        start.base_files().is_some_and(|files| files.keys().any(|it| is_lockfile(&it)));
    let names_packages = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("requirements")
            || !has_lockfile && listed("package.json pyproject.toml", &name)
    };
    !start.paths.iter().any(|path| is_lockfile(&path) || names_packages(&path))
}

/// The verdict that the earlier tree had with its own packages.
fn stored_before(
    context: &RunContext,
    check: &Check,
    slot: &Slot,
    has_same_packages: bool,
) -> Option<StoredVerdict> {
    match has_same_packages {
        true => slot.get(None),
        false => slot.get_from_before(&context.home.root, context.packages(check).changed?),
    }
}

/// Whether the gate and all the gates that it comes after are isolated.
fn is_isolated(checks: &[Check], at: usize) -> bool {
    checks[at].gate().is_some_and(|gate| gate.isolated)
        && checks[at].needs.iter().all(|need| is_isolated(checks, *need))
}

/// A cause without the words that differ from run to run: numbers, addresses and paths.
fn gist(cause: &str) -> Vec<String> {
    let varies =
        |word: &str| word.contains(|c: char| c.is_ascii_digit() || matches!(c, '/' | '\\'));
    cause.split_whitespace().filter(|word| !varies(word)).map(str::to_owned).collect()
}

fn run_gate(
    context: &RunContext,
    checkout: &Checkout,
    checks: &[Check],
    at: usize,
    line: &str,
    deadline: Deadline,
) -> Outcome {
    let Some(gate) = checks[at].gate() else { return Outcome::Unfinished };
    // What a gate with `writes` makes is in the tree already.
    for need in checks[at].needs.iter().filter(|need| !checks[**need].is_writer()) {
        let line = checks[*need].gate().map_or("", |gate| &gate.run);
        if !matches!(
            run_gate(context, checkout, checks, *need, line, deadline),
            Outcome::Passed { .. }
        ) {
            return Outcome::Unfinished;
        }
    }
    let root = &checkout.project.root;
    let gate = &Gate { dir: moved(&gate.dir, context, checkout), ..gate.clone() };
    if let Some(cause) = checkout.objection_to(gate) {
        return Outcome::NotRun { cause };
    }
    let shell =
        GateShell { context, check: &checks[at], gate, root, is_unwanted: &|| false, claim: None };
    shell.run(line, deadline.remaining()).outcome
}

/// The findings that the changes brought, with a note if some only count because that is not known.
/// `None` if that needs a run, and the context allows none.
pub fn new_findings(
    context: &RunContext,
    check: &Check,
    run: &ProjectRun,
    found: &[Finding],
) -> Option<(Vec<Finding>, Option<String>)> {
    let against = |start: &Changes| sift(context, check, run, found, start);
    let at_best = match &context.comparison {
        comparison if comparison.starts.is_empty() => Age::New,
        comparison if comparison.is_start_unknown => Age::Unknown,
        _ => Age::Old,
    };
    let mut ages = vec![at_best; found.len()];
    for start in &context.comparison.starts {
        ages = ages.into_iter().zip(against(start)?).map(|(one, other)| one.max(other)).collect();
    }
    if let Some(arrival) =
        context.comparison.arrival.filter(|_| ages.iter().any(|age| *age != Age::Old))
    {
        ages = ages.into_iter().zip(against(arrival)?).map(|(one, other)| one.min(other)).collect();
    }
    let doubt = ages.contains(&Age::Unknown).then(|| format!(
        "Some of the findings of {} may be old: it could not be run on the earlier code with the packages and generated files of that time. If they have nothing to do with this change, say so and leave them.",
        check.name
    ));
    let counted = found.iter().zip(ages).filter(|(_, age)| *age != Age::Old);
    Some((counted.map(|(finding, _)| finding.clone()).collect(), doubt))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Old,
    Unknown,
    New,
}

/// The age of each finding, against one earlier tree.
fn sift(
    context: &RunContext,
    check: &Check,
    run: &ProjectRun,
    found: &[Finding],
    start: &Changes,
) -> Option<Vec<Age>> {
    let mut by_file = BTreeMap::<&Path, Vec<Finding>>::new();
    found.iter().for_each(|it| by_file.entry(&it.path).or_default().push(it.clone()));
    let (before, mut ages) = (OnceCell::new(), Vec::new());
    // `found` is in order of path, as this is.
    for (relative, here) in by_file {
        let path = context.project.root.join(relative);
        let text = source::read(&path).unwrap_or_default();
        let is_changed = start.paths.contains(relative);
        let earlier =
            if is_changed { start.earlier(relative) } else { Earlier::Text(text.clone()) };
        let baseline = earlier.text().unwrap_or(&text);
        // Lines that were only added cannot hold old findings, and spare a second run.
        let added: Vec<_> =
            lines::changes(baseline, &text).into_iter().filter(|it| it.old.is_empty()).collect();
        if earlier == Earlier::New
            || here.iter().all(|it| it.line > 0 && findings::is_on_edited_line(it, &added))
        {
            ages.extend(here.iter().map(|_| Age::New));
            continue;
        }
        let is_renamed = is_changed && start.at_base(relative) == Earlier::New;
        let all_old = match is_renamed {
            true => None,
            false => {
                match before.get_or_init(|| of_checker(context, check, run, start)).as_ref()? {
                    Outcome::Found(all) => Some(all),
                    _ => None,
                }
            }
        };
        let old: Option<Vec<_>> =
            all_old.map(|all| all.iter().filter(|it| it.path == relative).cloned().collect());
        let mut new = match &old {
            // With nothing to compare with, a failure that names no file is never taken for old.
            None if !path.is_file() => here.clone(),
            _ => findings::new_only(here.clone(), &text, old.as_deref(), baseline),
        };
        let otherwise = if old.is_some() || is_renamed { Age::Old } else { Age::Unknown };
        ages.extend(here.iter().map(|finding| match new.iter().position(|it| it == finding) {
            Some(at) => {
                new.swap_remove(at);
                Age::New
            }
            None => otherwise,
        }));
    }
    Some(ages)
}

fn of_checker(
    context: &RunContext,
    check: &Check,
    run: &ProjectRun,
    start: &Changes,
) -> Option<Outcome> {
    let Some(slot) = slot_before(context, check, start) else { return Some(Outcome::Unfinished) };
    let has_same_packages = has_same_packages(context, check, start);
    let stored = stored_before(context, check, &slot, has_same_packages);
    match stored.filter(|_| context.use_cache || !has_same_packages).map(|it| it.outcome) {
        Some(found @ Outcome::Found(_)) => return Some(found),
        _ if !has_same_packages => return Some(Outcome::Unfinished),
        _ => {}
    }
    let limit = run.tool.spec.timeout.map_or(Duration::MAX, |limit| limit.0);
    let purpose = if check.may_write() { Purpose::EarlierRun } else { Purpose::EarlierReading };
    trial(context, &slot.for_trial(""), start, purpose, limit, |checkout, deadline| {
        let there = |path: &Path| moved(path, context, checkout);
        let mut run = run.clone();
        let tool = &mut run.tool;
        let own_program = tool.program.as_deref().map(there).filter(|program| program.exists());
        tool.program = own_program.or(tool.program.take());
        (tool.dir, tool.chosen_in, tool.root) =
            (there(&tool.dir), there(&tool.chosen_in), there(&tool.root));
        run.files = run.files.iter().map(|file| there(file)).collect();
        let mut outcome =
            checker::verdict(context, check, &run, deadline.remaining(), &|| false).outcome;
        // The checkout lacks what has been generated or deleted since, and may fail for that alone.
        let now = ignored::noted(&context.home.root);
        let later = now.keys().filter(|path| start.base.ignored.get(*path) != now.get(*path));
        let names = later
            .chain(&checkout.withheld)
            .filter_map(|it| it.file_name()?.to_str()?.split('.').find(|it| !it.is_empty()));
        let names: BTreeSet<_> = names.collect();
        if let Outcome::Found(found) = &mut outcome {
            let is_in_path = |message: &str, name: &str| {
                ["/", "."].iter().any(|mark| message.contains(&format!("{mark}{name}")))
            };
            found.retain(|finding| !names.iter().any(|name| is_in_path(&finding.message, name)));
        }
        outcome
    })
}

/// Tries a command in a checkout of the tree before the changes, once.
fn trial(
    context: &RunContext,
    slot: &Slot,
    start: &Changes,
    purpose: Purpose,
    limit: Duration,
    work: impl FnOnce(&Checkout, Deadline) -> Outcome,
) -> Option<Outcome> {
    let stored = || {
        let holds = |it: &StoredVerdict| match it.outcome {
            Outcome::Found(_) | Outcome::Failed(_) | Outcome::Passed { .. } => context.use_cache,
            _ => it.began > context.invalidated_at,
        };
        slot.get(None).filter(holds).map(|verdict| verdict.outcome)
    };
    if !context.may_start {
        return stored();
    }
    // Half the time at most, so that a slow first build does not cost the whole verdict.
    let deadline = context.ends().within(context.ends().remaining() / 2).within(limit);
    let Some(_lock) = lock::acquire(&slot.lock_path(), deadline) else {
        return Some(Outcome::Unfinished);
    };
    stored().or_else(|| {
        let began = Moment::now();
        let outcome = match Checkout::of(context.home, purpose, &start.base, deadline) {
            Ok(Checkout { leak: Some(ref cause), .. }) => Outcome::NotRun { cause: cause.clone() },
            Ok(checkout) => work(&checkout, deadline),
            Err(error) => Outcome::NotRun { cause: format!("{error:#}") },
        };
        if let Outcome::NotRun { cause } | Outcome::Broken(Problem { message: cause, .. }) =
            &outcome
        {
            tracing::debug!("the tree before the changes cannot be tried: {cause}");
        }
        slot.put(&StoredVerdict::new(outcome.clone(), &context.home.root, began));
        Some(outcome)
    })
}

fn slot_before(context: &RunContext, check: &Check, start: &Changes) -> Option<Slot> {
    Some(Slot::of_listing(context, check, &start.base, start.base_files()?))
}

pub(super) fn moved(path: &Path, context: &RunContext, checkout: &Checkout) -> PathBuf {
    match path.strip_prefix(&context.project.root) {
        Ok(rest) => checkout.project.root.iter().chain(rest).collect(),
        Err(_) => path.to_owned(),
    }
}
