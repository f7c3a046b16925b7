//! One gate's way to a verdict: its lock, the tests most likely to fail, the whole, and a second
//! try alone.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::check::Check;
use super::company::Company;
use super::earlier;
use super::gate_shell::GateShell;
use super::latest::{self, Latest, RightToRun};
use super::outcome::{Failure, Flakiness, Outcome, Part};
use super::setting::Setting;
use super::store::StoredVerdict;
use crate::config::Gate;
use crate::model::Deadline;
use crate::runners;
use crate::state::{self, journal::Moment};
use crate::sys::fs::path_bytes;
use crate::sys::lock;

/// The likely tests get this share of the whole gate's time, so that a pass costs little more.
const SHARE_FOR_LIKELY: u32 = 12;
/// How long a failed gate waits for the others to end, before its failure stands as it is.
const WAIT_TO_BE_ALONE: Duration = Duration::from_secs(60);

pub struct GateRun<'a> {
    pub setting: &'a Setting<'a>,
    /// The plan's checks, and this gate's place among them.
    pub checks: &'a [Check],
    pub at: usize,
    pub gate: &'a Gate,
    pub latest: Option<&'a Latest>,
    /// The verdict that this same tree had before, if the tree is known.
    pub stored: Option<&'a StoredVerdict>,
    pub is_tree_known: bool,
    pub claim: &'a RightToRun,
    /// Set when this gate is to give way.
    pub cancelled: Arc<AtomicBool>,
    /// Asks the slow checks to give way.
    pub make_room: &'a dyn Fn(),
}

impl GateRun<'_> {
    pub fn verdict(&self) -> StoredVerdict {
        let Self { setting, gate, .. } = self;
        let ended = |outcome, began| StoredVerdict::new(outcome, &setting.project.root, began);
        let not_run = |cause: String| ended(Outcome::NotRun { cause }, Moment::now());
        if gate.run.trim().is_empty() {
            return not_run("it has no `run` in formatters.toml".to_owned());
        }
        if !gate.dir.is_dir() {
            return not_run(format!(
                "its folder {} does not exist",
                setting.project.show(&gate.dir)
            ));
        }
        let repository = setting.home.identity();
        let named = gate.lock.as_ref().map(|name| {
            let path = state::lock_path([path_bytes(repository), b"named", name.as_bytes()]);
            lock::acquire(&path, setting.deadline).ok_or(name)
        });
        if let Some(Err(name)) = named {
            return not_run(format!("another gate held the lock {name:?} until the time ran out"));
        }
        let company = Company::of(repository);
        let Some(seat) = company.join(setting.deadline) else {
            return not_run("another gate had to run alone until the time ran out".to_owned());
        };

        let (shell, deadline) = (self.shell(self.cancelled.clone()), self.deadline());
        let mut began = Moment::now();
        let outcome = self.in_part(&shell, deadline).unwrap_or_else(|| {
            began = Moment::now();
            shell.run(&gate.run, deadline)
        });
        let (first, had_company) = (ended(outcome, began), seat.leave());
        let has_failed_before = self.stored.is_some_and(|it| it.outcome.failure().is_some());
        match first.outcome.failure() {
            Some(failure) if had_company && !has_failed_before && !failure.results.no_tests => {
                self.alone(&company, &first, failure).unwrap_or(first)
            }
            _ => first,
        }
    }

    fn deadline(&self) -> Deadline {
        self.setting.deadline.within(self.gate.timeout.unwrap_or(Duration::MAX))
    }

    fn shell(&self, cancelled: Arc<AtomicBool>) -> GateShell<'_> {
        let (gate, mask) = (self.gate, self.setting.mask(&self.gate.dir));
        GateShell {
            gate,
            root: &self.setting.project.root,
            mask,
            cancelled,
            claim: Some(self.claim),
        }
    }

    /// A quick failure, if some of the gate's tests show one. It can never pass the gate.
    fn in_part(&self, shell: &GateShell, deadline: Deadline) -> Option<Outcome> {
        // A test that needs an earlier one fails whenever it runs alone. So if the agent has
        // changed nothing since such an answer, the whole gate decides.
        let is_disputed = self.stored.and_then(|it| it.outcome.failure()?.part).is_some();
        let is_worthwhile = self.setting.is_for_agent() && self.is_tree_known && !is_disputed;
        let latest = self.latest.filter(|_| is_worthwhile)?;
        let attempt = |part: Part, line: Option<String>, limit: Duration| {
            tracing::debug!("gate {:?} first tries {part:?}: {line:?}", self.gate.name);
            let Outcome::Failed(mut failure) = shell.run(&line?, deadline.within(limit)) else {
                return None;
            };
            // A runner also fails when a test that it is asked for is gone.
            let mut counted = match part {
                Part::FailedLastTime => &failure.results.failed & &latest.failed(),
                Part::LikelyBroken => failure.results.failed.clone(),
            };
            if self.setting.allows_known && !counted.is_empty() {
                let elapsed = latest.whole_time.unwrap_or_default();
                let before =
                    earlier::of_gate(self.setting, self.checks, self.at, &failure, elapsed);
                counted.retain(|test| before.as_ref().is_some_and(|it| !it.tests.contains(test)));
            }
            failure.part = Some(part);
            (!counted.is_empty()).then_some(Outcome::Failed(failure))
        };
        let failed_last_time = || {
            let has_just_failed = latest.is_red && self.setting.unsettled.contains(&latest.id);
            let rerun = latest
                .results
                .as_ref()?
                .rerun
                .as_ref()
                .filter(|it| it.faithful && has_just_failed)?;
            // Half the time at most, so that the whole gate still gets its chance.
            attempt(Part::FailedLastTime, Some(rerun.command.clone()), deadline.remaining() / 2)
        };
        let likely_broken = || {
            let whole_time = latest.whole_time.filter(|time| latest::is_slow(*time))?;
            let starts = self.setting.comparison.starts.iter();
            let changed: Vec<PathBuf> =
                starts.flat_map(|it| it.paths.iter().map(|path| it.root.join(path))).collect();
            let Gate { run, dir, .. } = self.gate;
            let line = runners::likely_failures(run, dir, &changed, latest.results.as_ref());
            attempt(Part::LikelyBroken, line, whole_time / SHARE_FOR_LIKELY)
        };
        failed_last_time().or_else(likely_broken)
    }

    /// Gates that share a port or a database fail each other. `None` leaves the failure as it is.
    fn alone(
        &self,
        company: &Company,
        first: &StoredVerdict,
        failure: &Failure,
    ) -> Option<StoredVerdict> {
        tracing::debug!("gate {:?} failed beside another, and is tried alone", self.gate.name);
        if !self.setting.allows_known {
            (self.make_room)();
        }
        let patience =
            (WAIT_TO_BE_ALONE + first.elapsed).min(self.setting.deadline.remaining() / 2);
        let _alone = company.be_alone(Deadline::after(patience))?;
        let (shell, deadline) = (self.shell(Arc::default()), self.deadline());
        let is_slow = latest::is_slow(first.elapsed) || failure.part.is_some();
        if let Some(rerun) = failure.results.rerun.as_ref().filter(|it| it.faithful && is_slow) {
            let again = shell.run(&rerun.command, deadline);
            if again
                .failure()
                .is_some_and(|it| !it.results.failed.is_disjoint(&failure.results.failed))
            {
                return None;
            }
        }
        let began = Moment::now();
        let outcome = shell.run(&self.gate.run, deadline);
        let flakiness = match outcome {
            Outcome::Passed { .. } => {
                Some(Flakiness { tests: failure.results.failed.clone(), had_company: true })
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
