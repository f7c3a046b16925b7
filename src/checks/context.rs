//! The circumstances in which a plan's checks run.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::check::{Check, Packages};
use super::variables;
use crate::base::model::{CheckId, Deadline, Moment};
use crate::base::sys::parallel::locked;
use crate::base::sys::process::TEARDOWN;
use crate::base::sys::shutdown;
use crate::git::tree::Changes;
use crate::project::Project;
use crate::project::secrets::{Mask, listing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Stop,
    /// The agent is still writing.
    Early,
    Check,
    /// The agent is about to commit.
    Commit,
    Push,
}

/// The earlier trees to compare with. A failure that they had too is old.
#[derive(Clone, Default)]
pub struct Comparison<'a> {
    /// A failure is old if all of these had it. With none, every failure is new.
    pub starts: Vec<&'a Changes>,
    /// A finding is also old if a pull or a switch brought it.
    pub arrival: Option<&'a Changes>,
    /// When the oldest of `starts` was recorded. `None` for a push or `check`, which compare with a
    /// commit and count every failing test.
    pub recorded_at: Option<Moment>,
    /// The start was not recorded, and the commit that stands for it may hold the agent's own work.
    pub is_start_unknown: bool,
    /// The changes that are being checked. If that removes tests, finding none is no excuse.
    pub changes: Option<&'a Changes>,
}

#[derive(Clone)]
pub struct RunContext<'a> {
    /// Where the checks run.
    pub project: &'a Project,
    /// The person's work tree, which differs from `project` if that is a separate checkout.
    pub home: &'a Project,
    pub trigger: Trigger,
    pub comparison: Comparison<'a>,
    pub use_cache: bool,
    /// When this Stop or command began. A run that ended later is reported as if this process had run
    /// it.
    pub began: Moment,
    /// The agent's last call or the person's last prompt, which may have changed something that
    /// verdicts do not know of, such as a service. An older failure must run again, and is not called
    /// flaky if it then passes.
    pub invalidated_at: Moment,
    /// The gates that failed at the last Stop.
    pub unsettled: BTreeSet<CheckId>,
    pub allows_known: bool,
    /// A linter's finding blocks the agent anyway, so no slow check is needed yet.
    pub is_blocked: bool,
    /// The first failure is reported at once, without waiting for the other checks.
    pub is_hurried: bool,
    /// If false, only stored verdicts are read.
    pub may_start: bool,
    /// A gate with `writes` runs in the work tree. Otherwise it runs in a copy, and fails if it changes
    /// that.
    pub may_write: bool,
    /// Nobody hears this run's answer. A later Stop or command finds it in the store.
    pub is_in_background: bool,
    /// Without any time in the queue; `ends` has that too.
    pub deadline: Deadline,
    pub queue_time: Arc<QueueTime>,
    /// A digest of the environment variables, which is made when it is first needed.
    pub variables: Arc<OnceLock<String>>,
}

/// How long some check or other has waited for other processes, and until when that is counted.
#[derive(Default)]
pub struct QueueTime(Mutex<(Duration, Option<Instant>)>);

impl QueueTime {
    pub(super) fn add_since(&self, from: Instant) {
        let (total, until) = &mut *locked(&self.0);
        let now = Instant::now();
        *total += now - until.replace(now).map_or(from, |until| until.max(from));
    }

    pub(super) fn total(&self) -> Duration {
        locked(&self.0).0
    }
}

impl<'a> RunContext<'a> {
    pub fn new(project: &'a Project, trigger: Trigger, deadline: Deadline) -> Self {
        Self {
            project,
            home: project,
            trigger,
            comparison: Comparison::default(),
            use_cache: true,
            began: Moment::now(),
            invalidated_at: Moment::now(),
            unsettled: BTreeSet::new(),
            allows_known: false,
            is_blocked: false,
            is_hurried: false,
            may_start: true,
            may_write: false,
            is_in_background: false,
            deadline,
            queue_time: Arc::default(),
            variables: Arc::default(),
        }
    }

    /// The deadline, put off by the time in the queue as far as the client will wait.
    pub fn ends(&self) -> Deadline {
        self.deadline.later_by(self.queue_time.total()).min(self.last_end())
    }

    /// Whether the queue has taken time that cannot be made up.
    pub(super) fn is_cut_short(&self) -> bool {
        self.deadline.later_by(self.queue_time.total()) > self.last_end()
    }

    fn last_end(&self) -> Deadline {
        shutdown::last_moment().earlier_by(TEARDOWN).max(self.deadline)
    }

    pub(super) fn packages<'c>(&self, check: &'c Check) -> &'c Packages {
        check.packages(&self.home.root, &self.project.root)
    }

    pub(super) fn variables(&self) -> &str {
        self.variables.get_or_init(|| variables::present_digest(&self.home.root))
    }

    pub(super) fn is_in_work_tree(&self) -> bool {
        self.project.root == self.home.root
    }

    /// An agent waits for the answer, so the quickest way to a failure is taken.
    pub(super) fn is_for_agent(&self) -> bool {
        matches!(self.trigger, Trigger::Stop | Trigger::Early | Trigger::Commit)
    }

    /// Hides the secrets in what a command prints in this folder of `project`.
    pub(super) fn mask(&self, dir: &Path) -> Mask {
        let at_home = self.home.root.join(dir.strip_prefix(&self.project.root).unwrap_or(dir));
        listing::refresh(self.home);
        Mask::around(self.home, [&*at_home])
    }
}

/// Where no client is waiting, the checks get Stop's time or the gates' own, if that is longer.
pub fn time_for(project: &Project, checks: &[Check]) -> Deadline {
    let at_stop =
        project.config_for(&project.root).map_or(Duration::MAX, |config| config.stop.timeout.0);
    Deadline::after(at_stop.max(checks.iter().filter_map(|check| check.gate()?.timeout).sum()))
}
