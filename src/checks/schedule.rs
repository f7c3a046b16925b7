//! Gets a verdict for each check of a plan on one tree: from the store, from a run that is under
//! way, or by running it. Checks run side by side as the queue allows, each after those it
//! needs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use super::check::{Check, Work};
use super::context::RunContext;
use super::gate::GateRun;
use super::gate_shell::GateShell;
use super::latest::{self, Latest};
use super::outcome::{CheckReport, Outcome};
use super::reuse::{Kind, Reuse, Source, reuse};
use super::run::{self, RunningCheck};
use super::store::{Slot, StoredVerdict, TreeState};
use super::{bytecode, checker, earlier, old_lines, queue, shared_run, writing};
use crate::base::model::text::head;
use crate::base::model::{Finding, Moment, Problem, Status};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::parallel;
use crate::guard::weakening;

pub struct Answer {
    pub report: CheckReport,
    /// `None` if the check did not get as far as a run.
    pub verdict: Option<StoredVerdict>,
}

pub struct Schedule<'a> {
    context: &'a RunContext<'a>,
    checks: &'a [Check],
    tree: Option<&'a TreeState>,
    /// Set once some check has failed. Slow checks then give way: they do not start, or are cancelled.
    give_way: Option<AtomicBool>,
    prepared: Once,
}

/// In the plan's order.
pub fn answers(context: &RunContext, checks: &[Check], tree: Option<&TreeState>) -> Vec<Answer> {
    let schedule = |give_way| Schedule { context, checks, tree, give_way, prepared: Once::new() };
    let may_give_way = context.is_for_agent() && tree.is_some();
    let answers = schedule(may_give_way.then(|| context.is_blocked.into())).all();
    let has = |test: fn(&CheckReport) -> bool| answers.iter().any(|answer| test(&answer.report));
    // Slow checks gave way to a failure. If that has proved to be old or flaky, they must run after
    // all.
    let is_blocked = context.is_blocked || has(CheckReport::blocks);
    let has_time = context.may_start && !has(CheckReport::is_crowded_out);
    let was_in_vain = has_time && has(CheckReport::is_unfinished) && !is_blocked;
    if was_in_vain { schedule(None).all() } else { answers }
}

impl Schedule<'_> {
    fn all(&self) -> Vec<Answer> {
        let Self { context, checks, .. } = self;
        let reading = RunContext { may_start: false, ..(*context).clone() };
        let mut recalled: Vec<_> =
            (0..checks.len()).map(|at| self.recall(&reading, at, false)).collect();
        // A build runs again for a gate that comes after it, since what it built may be gone.
        let mut is_needed = vec![false; checks.len()];
        for at in (0..checks.len()).rev() {
            if is_needed[at] && recalled[at].as_ref().is_some_and(|it| !it.report.blocks()) {
                recalled[at] = self.recall(&reading, at, true);
            }
            checks[at].needs.iter().for_each(|need| is_needed[*need] |= recalled[at].is_none());
        }
        if recalled.iter().flatten().any(|answer| answer.report.blocks()) {
            self.make_room();
        }

        let statuses: Vec<_> = checks.iter().map(|_| OnceLock::<Option<Status>>::new()).collect();
        let places = Vec::from_iter(0..checks.len());
        let width = match recalled.iter().filter(|it| it.is_none()).count() {
            0 => 1,
            // Some may wait for another work tree, and must not keep the rest from the queue.
            _ => queue::limit().saturating_mul(2),
        };
        let latest = |check: &Check| Latest::of(&context.home.root, &check.id);
        let is_slow = |at: usize| latest(&checks[at]).as_ref().is_some_and(Latest::is_slow);
        // A slow gate with side effects cannot be cancelled, so it starts only if the quick checks
        // pass.
        let wait_for_quick_checks = || {
            let is_quick = |at: &&usize| checks[**at].needs.is_empty() && !is_slow(**at);
            let quick: Vec<_> = places.iter().filter(is_quick).collect();
            let until = context.ends().within(latest::slow_time());
            while quick.iter().any(|at| statuses[**at].get().is_none()) && !until.has_passed() {
                std::thread::sleep(Duration::from_millis(5));
            }
        };
        let obtained = parallel::map(&places, width, |&at| {
            let _release_waiters = Unblock(&statuses[at]);
            let unmet =
                checks[at].needs.iter().find(|need| *statuses[**need].wait() != Some(Status::Good));
            let answer = match unmet {
                Some(need) if statuses[*need].wait().is_none() => {
                    Some(self.without_run(at, Outcome::Unfinished))
                }
                Some(need) => {
                    let cause = format!("it waits for gate {:?}", checks[*need].name);
                    Some(self.without_run(at, Outcome::NotRun { cause }))
                }
                None if recalled[at].is_some() => None,
                None => {
                    let may_wait = context.may_start && self.give_way.is_some();
                    if may_wait && checks[at].has_side_effects() && is_slow(at) {
                        wait_for_quick_checks();
                    }
                    Some(self.obtain(at, is_needed[at]))
                }
            };
            if let Some(Answer { report, .. }) = answer.as_ref().or(recalled[at].as_ref()) {
                if report.blocks() {
                    self.make_room();
                }
                let _ = statuses[at].set((!report.is_unfinished()).then(|| report.status()));
            }
            answer
        });
        obtained.into_iter().zip(recalled).filter_map(|(new, old)| new.or(old)).collect()
    }

    fn make_room(&self) {
        self.give_way.iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    fn slot(&self, at: usize) -> Option<Slot> {
        Some(Slot::of(self.context, &self.checks[at], self.tree?))
    }

    fn without_run(&self, at: usize, outcome: Outcome) -> Answer {
        Answer { report: CheckReport::of(&self.checks[at], outcome), verdict: None }
    }

    /// The stored verdict, if it may stand for a run. With `is_needed`, another gate is about to use
    /// what this one builds.
    fn recall(&self, context: &RunContext, at: usize, is_needed: bool) -> Option<Answer> {
        let (check, verdict) = (&self.checks[at], self.slot(at)?.get(self.tree)?);
        let kind = match &verdict.outcome {
            Outcome::Passed { .. } => Kind::Pass,
            Outcome::Found(_) => Kind::MaybeOld,
            Outcome::Failed(_) if !check.given.is_empty() => Kind::MaybeOld,
            Outcome::Failed(it) if context.allows_known && !it.results.no_tests => Kind::MaybeOld,
            _ => Kind::Failure,
        };
        let seen_failing = WorkTreeRecord::read(&context.home.root).seen_failing.remove(&check.id);
        if kind == Kind::Pass && seen_failing > Some(verdict.began) {
            tracing::debug!("{:?} passed before, but the agent has seen it fail since", check.name);
            return None;
        }
        let is_whole = verdict.outcome.failure().is_none_or(|it| it.part.is_none());
        // Without a cache, even a repeated failure may have been mended unseen.
        let is_confirmed = verdict.runs > 1 && check.has_cache() || context.is_hurried && is_whole;
        // What a gate with `writes` makes is part of the tree, so it cannot be gone.
        let may_remember =
            context.use_cache && (!is_needed || check.is_writer()) && check.has_cache();
        let reuse = reuse(kind, source(context, check, &verdict), may_remember, is_confirmed);
        let mut report =
            (reuse != Reuse::RunAgain).then(|| self.conclude(context, at, &verdict))??;
        if reuse == Reuse::RememberedIfGood && report.status() != Status::Good {
            return None;
        }
        tracing::debug!("{:?} need not run: these exact files have their verdict", check.name);
        if reuse != Reuse::AsOwn {
            (report.is_remembered, report.flakiness, report.elapsed) = (true, None, <_>::default());
        }
        Some(Answer { report, verdict: Some(verdict) })
    }

    fn obtain(&self, at: usize, is_needed: bool) -> Answer {
        let Self { context, tree, .. } = self;
        let (check, root) = (&self.checks[at], &context.project.root);
        let latest = Latest::of(&context.home.root, &check.id);
        let yields = context.is_hurried || latest.as_ref().is_some_and(Latest::is_slow);
        let is_unwanted = &|| {
            self.give_way.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
                && (yields || latest::is_slow(context.queue_time.total()))
        };
        if !context.may_start || is_unwanted() {
            return self.without_run(at, Outcome::Unfinished);
        }
        let running = RunningCheck {
            root: context.home.root.clone(),
            id: check.id.clone(),
            name: check.name.clone(),
            dir: check.dir.clone(),
            since: Moment::now(),
            tree: tree.map(|tree| tree.fingerprint.clone()),
            log: None,
            suite: check.gate().filter(|gate| !gate.isolated).map(|gate| gate.run.clone()),
        };
        // In a work tree, a verdict is provisional until the files are seen to be untouched, also while
        // it waited. A separate checkout has no other writer.
        let provisional =
            tree.filter(|_| context.is_in_work_tree()).map(|it| it.write_times().to_owned());
        let leaves_queue = &|| is_unwanted() || run::is_called_off();
        let turns = running.claim(context, check, leaves_queue).and_then(|claim| {
            Ok((claim, shared_run::join(context, check, *tree, is_needed, leaves_queue)?))
        });
        let (claim, _shared) = match turns {
            Ok(turns) => turns,
            Err(outcome) => return self.without_run(at, outcome),
        };
        if let Some(answer) = self.recall(context, at, is_needed) {
            return answer;
        }

        let slot = self.slot(at);
        let stored = slot.as_ref().and_then(|slot| slot.get(*tree));
        tracing::debug!("{:?} runs: no stored verdict holds for this tree", check.name);
        claim.announce(None);
        let verdict = match &check.work {
            Work::Gate(gate) => {
                self.prepared.call_once(|| {
                    bytecode::drop_stale(root, tree.iter().flat_map(|it| it.files.keys()))
                });
                let (latest, stored, is_tree_known) =
                    (latest.as_ref(), stored.as_ref(), tree.is_some());
                let shell =
                    GateShell { context, check, gate, root, is_unwanted, claim: Some(&claim) };
                let (checks, make_room) = (self.checks, &|| self.make_room());
                match gate.is_writer() || !check.given.is_empty() {
                    true => writing::verdict(shell, check, *tree),
                    false => {
                        GateRun { shell, checks, at, latest, stored, is_tree_known, make_room }
                            .verdict()
                    }
                }
            }
            Work::Checker(run) => {
                checker::verdict(context, check, run, Duration::MAX, leaves_queue)
            }
        };
        if matches!(verdict.outcome, Outcome::Unfinished | Outcome::CrowdedOut) {
            tracing::debug!("{:?} gave way to other checks", check.name);
            return self.without_run(at, verdict.outcome);
        }
        let is_unclaimed = context.is_in_background;
        // `check` and `pre-push` know of no calls or prompts, so they assume a repair whenever the
        // verdict does not depend on the whole tree.
        let may_be_repaired = stored.as_ref().is_some_and(|it| match context.is_for_agent() {
            _ if !check.has_cache() => true,
            true => it.began < context.invalidated_at,
            false => check.gate().is_some_and(|gate| gate.files.is_some()),
        });
        let verdict = verdict.after(stored.as_ref(), may_be_repaired);
        let verdict = StoredVerdict { provisional, is_unclaimed, ..verdict };
        slot.iter().for_each(|slot| slot.put(&verdict));
        match self.conclude(context, at, &verdict) {
            Some(report) => Answer { report, verdict: Some(verdict) },
            None => self.without_run(at, Outcome::Unfinished),
        }
    }

    /// Turns a verdict into a report, by setting apart the failures that are older than the changes.
    /// `None` if that needs a run, and none may start.
    fn conclude(
        &self,
        context: &RunContext,
        at: usize,
        verdict: &StoredVerdict,
    ) -> Option<CheckReport> {
        let check = &self.checks[at];
        let mut report = CheckReport::of(check, verdict.outcome.clone());
        (report.elapsed, report.flakiness) = (verdict.elapsed, verdict.flakiness.clone());
        match (&verdict.outcome, &check.work) {
            (Outcome::Failed(failure), _) if failure.results.no_tests => {
                report.is_tolerated =
                    !context.comparison.changes.is_some_and(weakening::loses_tests);
            }
            (Outcome::Failed(failure), _) if !check.given.is_empty() || check.is_writer() => {
                let (new, is_all_old) = old_lines::sift(context, self.checks, at, failure)?;
                (report.outcome, report.is_tolerated) = (Outcome::Failed(new.into()), is_all_old);
            }
            (Outcome::Failed(failure), _) => {
                let results = &failure.results;
                let old = earlier::of_gate(context, self.checks, at, failure, verdict.elapsed)?;
                let is_all_known =
                    results.complete && !old.tests.is_empty() && old.tests == results.failed;
                report.is_tolerated =
                    context.allows_known && is_all_known && failure.part.is_none();
                report.failed_before = old.has_failed && results.failed.is_empty();
                report.known = old.tests;
            }
            (Outcome::Found(found), Work::Checker(run)) if !found.is_empty() => {
                let (new, doubt) = earlier::new_findings(context, check, run, found)?;
                (report.gap, report.doubt) = (breakdown(context, check, found, &new), doubt);
                report.outcome = Outcome::Found(new);
            }
            _ => {}
        }
        if let Some(leak) = &context.packages(check).leak {
            (report.gap, report.doubt) =
                (Some(Problem::new(leak, leak)), Some(format!("Note that {leak}")));
        }
        Some(report)
    }
}

fn source(context: &RunContext, check: &Check, verdict: &StoredVerdict) -> Source {
    let is_here = verdict.root == context.project.root;
    let is_current = is_here && verdict.began > context.invalidated_at;
    // Without a cache, a run that began too early may have seen a service as it no longer is.
    let was_awaited = is_here && verdict.ended > context.began && (check.has_cache() || is_current);
    match is_current {
        _ if was_awaited => Source::Unreported,
        true if verdict.is_unclaimed => Source::Unreported,
        true => Source::Current,
        false => Source::Earlier,
    }
}

/// A checker that fails and names no file may have checked nothing. That is reported as a gap, even if
/// it failed in the same way before the changes.
fn breakdown(
    context: &RunContext,
    check: &Check,
    all: &[Finding],
    new: &[Finding],
) -> Option<Problem> {
    let names_no_file = |it: &&Finding| context.project.root.join(&it.path).is_dir();
    let failure = all.iter().filter(names_no_file).find(|it| !new.contains(it))?;
    let message = format!(
        "{} fails without naming a file, as it did before the change: {}",
        check.name,
        head(&failure.message, 600)
    );
    Some(Problem::new(format!("{} failed", check.id.0), message))
}

/// Lets the checks that wait for one go on, even if its thread panics.
struct Unblock<'a>(&'a OnceLock<Option<Status>>);

impl Drop for Unblock<'_> {
    fn drop(&mut self) {
        let _ = self.0.set(Some(Status::Unchecked));
    }
}
