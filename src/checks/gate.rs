//! One gate's way to a verdict: the tests most likely to fail, the whole, and a second try alone.

use std::path::PathBuf;
use std::time::Duration;

use super::check::Check;
use super::gate_shell::{GateShell, ShellRun};
use super::latest::{self, Latest};
use super::outcome::{Failure, Flakiness, Outcome, Part};
use super::partial::{PartialRuns, Tests};
use super::store::StoredVerdict;
use super::{earlier, runners};
use crate::project::config::Gate;

/// An isolated gate's likely tests are cancelled after one twelfth of the gate's usual time, so that
/// they add little to a run that passes.
const SHARE_FOR_LIKELY: u32 = 12;
/// Other gates' likely tests run to their end. If they pass, but take this many times that twelfth, the
/// same tests are not picked again.
const TOO_SLOW: u32 = 4;
/// How long a failed gate waits for the others to end, before its failure stands as it is.
const WAIT_TO_BE_ALONE: Duration = Duration::from_secs(60);

pub struct GateRun<'a> {
    pub shell: GateShell<'a>,
    /// The plan's checks, and this gate's place among them.
    pub checks: &'a [Check],
    pub at: usize,
    pub latest: Option<&'a Latest>,
    /// The verdict that this same tree had before, if the tree is known.
    pub stored: Option<&'a StoredVerdict>,
    pub is_tree_known: bool,
    /// Asks the slow checks to give way.
    pub make_room: &'a dyn Fn(),
}

impl GateRun<'_> {
    pub fn verdict(&self) -> StoredVerdict {
        let GateShell { context, gate, .. } = self.shell;
        let check = &self.checks[self.at];
        let mut known = PartialRuns::of(context.home, check);
        let earlier = self.stored.and_then(|it| it.outcome.failure());
        // Some tests failed when run without the rest, and nothing has changed since. Only the whole
        // gate can show whether that failure is real.
        let disputed = earlier.filter(|it| it.part.is_some());
        let mut failed_alone = disputed.map(|it| it.results.failed_files()).unwrap_or_default();
        let part = disputed.is_none().then(|| self.in_part(&mut known, &mut failed_alone));
        let ShellRun { mut outcome, began, ran_beside_others } =
            part.flatten().unwrap_or_else(|| {
                let whole = self.shell.run(&gate.run, Duration::MAX);
                known.learn(failed_alone, &whole.outcome);
                whole
            });
        known.save(context.home, check);
        if let Outcome::Failed(failure) = &mut outcome
            && known.forbids_any(&failure.results.failed)
        {
            failure.results.rerun_only_whole(&gate.run);
        }
        let first = StoredVerdict::new(outcome, &context.project.root, began);
        match first.outcome.failure() {
            Some(failure)
                if ran_beside_others && earlier.is_none() && !failure.results.no_tests =>
            {
                self.alone(&first, failure).unwrap_or(first)
            }
            _ => first,
        }
    }

    /// Runs the tests most likely to fail, and returns that run if they do. A pass here proves nothing.
    /// Failing tests that may only need an earlier test go to `failed_alone`.
    fn in_part(&self, known: &mut PartialRuns, failed_alone: &mut Tests) -> Option<ShellRun> {
        let context = self.shell.context;
        let latest = self.latest.filter(|_| context.is_for_agent() && self.is_tree_known)?;
        for part in [Part::FailedLastTime, Part::LikelyBroken] {
            let Some((line, limit)) = self.short_cut(part, latest, known) else { continue };
            tracing::debug!("gate {:?} first tries {part:?}: {line:?}", self.shell.gate.name);
            let mut run = self.shell.run(&line, limit);
            let failure = match &mut run.outcome {
                Outcome::Failed(failure) => failure,
                Outcome::Passed { .. } if part == Part::FailedLastTime => {
                    known.unconfirmed = &known.unconfirmed - &latest.failed();
                    continue;
                }
                Outcome::Passed { .. } if run.began.elapsed() > TOO_SLOW * limit => {
                    known.too_slow.insert(line);
                    continue;
                }
                _ => continue,
            };
            // A runner also fails when a test that it is asked for is gone.
            let mut counted = match part {
                Part::FailedLastTime => &failure.results.failed & &latest.failed(),
                Part::LikelyBroken => failure.results.failed.clone(),
            };
            counted.retain(|test| known.trusts(test));
            if context.allows_known && !counted.is_empty() {
                let elapsed = latest.whole_time.unwrap_or_default();
                let before = earlier::of_gate(context, self.checks, self.at, failure, elapsed);
                counted.retain(|test| before.as_ref().is_some_and(|it| !it.tests.contains(test)));
            }
            if !counted.is_empty() {
                known.unconfirmed.append(&mut counted);
                failure.part = Some(part);
                return Some(run);
            }
            failed_alone.append(&mut failure.results.failed_files());
            if !failed_alone.is_empty() && !context.allows_known {
                break;
            }
        }
        None
    }

    /// A line that runs these tests, and the time that it should take at most.
    fn short_cut(
        &self,
        part: Part,
        latest: &Latest,
        known: &PartialRuns,
    ) -> Option<(String, Duration)> {
        let GateShell { context, gate: Gate { run, dir, .. }, .. } = self.shell;
        if part == Part::FailedLastTime {
            let is_due = latest.is_red && context.unsettled.contains(&latest.id);
            let results = latest.results.as_ref().filter(|it| !known.forbids_any(&it.failed))?;
            let rerun = results.rerun.as_ref().filter(|it| it.faithful && is_due)?;
            // Half the time at most, so that the whole gate still gets its chance.
            return Some((rerun.command.clone(), context.ends().remaining() / 2));
        }
        let whole_time = latest.whole_time.filter(|time| latest::is_slow(*time))?;
        let starts = context.comparison.starts.iter();
        let changed: Vec<PathBuf> =
            starts.flat_map(|it| it.paths.iter().map(|path| it.root.join(path))).collect();
        let never_alone = known.never_alone.values().map(String::as_str).collect();
        let line =
            runners::likely_failures(run, dir, &changed, latest.results.as_ref(), &never_alone);
        Some((line.filter(|it| !known.too_slow.contains(it))?, whole_time / SHARE_FOR_LIKELY))
    }

    /// Runs a failed gate again while no other runs, since gates that share a port or a database fail
    /// each other. `None` leaves the failure as it is.
    fn alone(&self, first: &StoredVerdict, failure: &Failure) -> Option<StoredVerdict> {
        let GateShell { context, gate, .. } = self.shell;
        tracing::debug!("gate {:?} failed beside another, and is tried alone", gate.name);
        if !context.allows_known {
            (self.make_room)();
        }
        let wait = (WAIT_TO_BE_ALONE + first.elapsed).min(context.ends().remaining() / 2);
        let shell = GateShell { is_unwanted: &|| false, ..self.shell };
        let is_slow = latest::is_slow(first.elapsed) || failure.part.is_some();
        if let Some(rerun) = failure.results.rerun.as_ref().filter(|it| it.faithful && is_slow) {
            let again = shell.run_alone(&rerun.command, wait)?.outcome;
            let failed = &failure.results.failed;
            if again.failure().is_some_and(|it| !it.results.failed.is_disjoint(failed)) {
                return None;
            }
        }
        let ShellRun { outcome, began, .. } = shell.run_alone(&gate.run, wait)?;
        let flakiness = match outcome {
            Outcome::Passed { .. } => {
                Some(Flakiness { tests: failure.results.failed.clone(), ran_beside_others: true })
            }
            Outcome::Failed(_) => None,
            _ => return None,
        };
        Some(StoredVerdict {
            flakiness,
            runs: 2,
            ..StoredVerdict::new(outcome, &first.root, began)
        })
    }
}
