//! One gate's way to a verdict: the tests most likely to fail, the whole, and a second try alone.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::check::Check;
use super::gate_shell::{GateShell, ShellRun};
use super::latest::{self, Latest};
use super::outcome::{Failure, Flakiness, Outcome, Part};
use super::partial::{self, PartialRuns, Tests};
use super::store::StoredVerdict;
use super::{earlier, runners};
use crate::base::sys::fs::relative;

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
        let disputed = earlier.filter(|it| it.ran_alone());
        let mut failed_alone = disputed.map(|it| it.results.failed_files()).unwrap_or_default();
        let part = disputed.is_none().then(|| self.in_part(&mut known, &mut failed_alone));
        let ShellRun { mut outcome, began, ran_beside_others } =
            part.flatten().unwrap_or_else(|| {
                let whole = self.whole(earlier.is_none() && failed_alone.is_empty());
                known.learn(failed_alone, &whole.outcome);
                whole
            });
        known.save(context.home, check);
        outcome.failure().into_iter().for_each(|failure| self.note_what_broke(failure));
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

    /// The gate's last run, if an agent waits and so the quickest way to a failure is taken.
    fn latest_for_agent(&self) -> Option<&Latest> {
        self.latest.filter(|_| self.shell.context.is_for_agent() && self.is_tree_known)
    }

    /// A slow gate stops at its first failure, unless all its failures are needed: to tell old ones from
    /// new, to judge tests that failed alone, or because it has failed before.
    fn whole(&self, is_first_look: bool) -> ShellRun {
        let GateShell { context, gate, .. } = self.shell;
        let may_stop = is_first_look
            && !context.allows_known
            && self.latest_for_agent().is_some_and(|it| it.is_slow() && !it.is_red);
        let line =
            may_stop.then(|| runners::up_to_first_failure(&gate.run, &gate.dir, gate.isolated));
        let line = line.flatten();
        tracing::debug!("gate {:?} runs all its tests", gate.name);
        let mut run = self.shell.run_in_place_of(
            &gate.run,
            line.as_ref().unwrap_or(&gate.run),
            Duration::MAX,
        );
        if let Outcome::Failed(failure) = &mut run.outcome
            && line.is_some()
            && !failure.results.no_tests
        {
            failure.part = Some(Part::UpToFirstFailure);
        }
        run
    }

    /// Runs the tests most likely to fail, and returns that run if they do. A pass here proves nothing.
    /// Failing tests that may only need an earlier test go to `failed_alone`.
    fn in_part(&self, known: &mut PartialRuns, failed_alone: &mut Tests) -> Option<ShellRun> {
        let GateShell { context, gate, check, .. } = self.shell;
        let latest = self.latest_for_agent()?;
        let is_settled = |failed_alone: &Tests| !failed_alone.is_empty() && !context.allows_known;
        let is_due = latest.is_red && context.unsettled.contains(&latest.id)
            || latest.failed_for_agent && latest.is_slow();
        let results = latest.results.as_ref().filter(|it| is_due && !known.forbids_any(&it.failed));
        if let Some(rerun) = results.and_then(|it| it.rerun.as_ref()).filter(|it| it.faithful) {
            tracing::debug!("gate {:?} first tries what failed last time", gate.name);
            // Half the time at most, so that the whole gate still gets its chance.
            let mut run = self.shell.run(&rerun.command, context.ends().remaining() / 2);
            if matches!(run.outcome, Outcome::Passed { .. }) {
                known.unconfirmed = &known.unconfirmed - &latest.failed();
            } else if self.blocks(&mut run, Part::FailedLastTime, known, failed_alone) {
                return Some(run);
            }
        }

        let whole_time =
            latest.whole_time.filter(|_| latest.is_slow() && !is_settled(failed_alone))?;
        let never_alone = known.never_alone.clone();
        let evidence = runners::Evidence {
            root: &context.project.root,
            changed: &self.changed(),
            text_before: &|path| context.comparison.starts.first()?.text_before(Path::new(path)),
            failed: latest.results.iter().flat_map(|it| it.failed_files().into_values()).collect(),
            never_alone: never_alone.values().map(String::as_str).collect(),
            history: &partial::history(context.home, check),
            whole_time,
            is_isolated: gate.isolated,
        };
        let mut failed = None;
        let costs = runners::try_likely_tests(&gate.run, &gate.dir, &evidence, &mut |step| {
            tracing::debug!("gate {:?} first tries {:?}", gate.name, step.line);
            let mut run = self.shell.run_in_place_of(step.unselected, step.line, step.limit);
            let took = run.began.elapsed();
            match run.outcome {
                Outcome::Passed { .. } => return Some(took),
                // It would have taken longer still.
                Outcome::TimedOut { .. } => return Some(2 * took),
                _ => {}
            }
            let has_run = run.outcome.failure().is_some_and(|it| it.results.failed.is_empty());
            failed = self.blocks(&mut run, Part::LikelyBroken, known, failed_alone).then_some(run);
            // A runner also fails for too little coverage, or if none of these tests is selected.
            has_run.then_some(took)
        });
        if !costs.is_empty() {
            partial::add_to_history(context.home, check, |history| history.note_costs(costs));
        }
        failed
    }

    /// Whether a run of some tests has failures that count, in which case it is marked as that `part`.
    fn blocks(
        &self,
        run: &mut ShellRun,
        part: Part,
        known: &mut PartialRuns,
        failed_alone: &mut Tests,
    ) -> bool {
        let context = self.shell.context;
        let (Outcome::Failed(failure), Some(latest)) = (&mut run.outcome, self.latest) else {
            return false;
        };
        // A runner also fails when a test that it is asked for is gone.
        let mut counted = match part {
            Part::FailedLastTime => &failure.results.failed & &latest.failed(),
            _ => failure.results.failed.clone(),
        };
        counted.retain(|test| known.trusts(test));
        if context.allows_known && !counted.is_empty() {
            let elapsed = latest.whole_time.unwrap_or_default();
            let before = earlier::of_gate(context, self.checks, self.at, failure, elapsed);
            counted.retain(|test| before.as_ref().is_some_and(|it| !it.tests.contains(test)));
        }
        if counted.is_empty() {
            failed_alone.append(&mut failure.results.failed_files());
            return false;
        }
        known.unconfirmed.append(&mut counted);
        failure.part = Some(part);
        true
    }

    /// Relative to the work tree.
    fn changed(&self) -> Vec<String> {
        let starts = self.shell.context.comparison.starts.iter();
        let paths = starts
            .flat_map(|it| it.paths.iter().map(|path| relative(&it.root.join(path), &it.root)));
        Vec::from_iter(BTreeSet::from_iter(paths))
    }

    /// So that the same files bring up the same tests next time.
    fn note_what_broke(&self, failure: &Failure) {
        let GateShell { context, check, .. } = self.shell;
        let Some(before) = self.latest_for_agent().map(Latest::failed) else { return };
        let new = failure.results.failed_files().into_iter().filter(|it| !before.contains(&it.0));
        let files = new.map(|(_, file)| file).collect();
        partial::add_to_history(context.home, check, |it| it.note_failures(files, &self.changed()));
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
