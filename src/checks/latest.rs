//! What each check last did in a work tree, and what it is doing now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::background::Order;
use super::check::Check;
use super::outcome::{CheckReport, Outcome};
use super::products::Touched;
use super::runners::Results;
use crate::base::model::{CheckId, Deadline, Limit, Moment};
use crate::base::state;
use crate::base::sys::fs::path_bytes;
use crate::base::sys::lock::{self, Lock, NoLock, Sharing};
use crate::git::tree::Fingerprint;
use crate::project::Project;

const SLOW: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Latest {
    pub id: CheckId,
    pub name: String,
    pub dir: PathBuf,
    /// The folder of the configuration that declares it; `None` for a checker.
    pub home: Option<PathBuf>,
    /// The word that the log has for it.
    pub outcome: String,
    pub is_red: bool,
    pub at: Moment,
    /// The trees that the verdict holds for; none if it was void.
    pub trees: Vec<Fingerprint>,
    pub results: Option<Results>,
    /// How long the whole check took when it last ran to its end.
    pub whole_time: Option<Duration>,
    pub touched: Touched,
}

impl Latest {
    /// Without what only a run's surroundings can tell: its time, and the files that were touched.
    pub(super) fn new(check: &Check, report: &CheckReport, trees: Vec<Fingerprint>) -> Self {
        Self {
            id: check.id.clone(),
            name: check.name.clone(),
            dir: check.dir.clone(),
            home: check.gate().map(|gate| gate.home.clone()),
            outcome: report.word().replace("remembered", "passed"),
            is_red: report.blocks() || report.is_tolerated && !report.found_no_tests(),
            at: Moment::now(),
            trees,
            results: report.outcome.failure().map(|failure| failure.results.clone()),
            whole_time: None,
            touched: Touched::default(),
        }
    }

    pub fn of(root: &Path, id: &CheckId) -> Option<Self> {
        state::load(&record(root, "latest", id))
    }

    /// In order of name.
    pub fn all(root: &Path) -> Vec<Self> {
        let mut all: Vec<Self> = records(root, "latest");
        all.sort_by(|one, other| (&one.name, &one.dir).cmp(&(&other.name, &other.dir)));
        all
    }

    /// Whether it is a checker's, or that of a gate which has not been changed or removed since.
    pub fn is_current(&self, project: &Project) -> bool {
        self.home.as_ref().is_none_or(|home| {
            let config = project.config_in(home).and_then(Result::ok);
            config.is_some_and(|it| {
                it.gates.iter().any(|gate| Check::id_of(gate, &project.root) == self.id)
            })
        })
    }

    /// The gates that failed when they last ran.
    pub fn red_gates(project: &Project) -> Vec<Self> {
        let mut all = Self::all(&project.root);
        all.retain(|latest| latest.is_red && latest.home.is_some() && latest.is_current(project));
        all
    }

    /// The agent's own pass shows how long a gate takes, even if no Stop judges that tree.
    pub(super) fn note_own_pass(root: &Path, check: &Check, tree: Fingerprint, took: Duration) {
        let passed = CheckReport::of(check, Outcome::Passed { summary: None });
        let first = || Self::new(check, &passed, vec![tree]);
        let latest = Self::of(root, &check.id).unwrap_or_else(first);
        Self { whole_time: Some(took), ..latest }.save(root);
    }

    pub(super) fn save(&self, root: &Path) {
        let _ = state::save(&record(root, "latest", &self.id), self);
    }

    pub fn is_slow(&self) -> bool {
        self.whole_time.is_some_and(is_slow)
    }

    pub fn failed(&self) -> BTreeSet<String> {
        self.results.iter().flat_map(|results| results.failed.clone()).collect()
    }
}

/// Such a check is worth a short cut, and gives way to another's failure.
pub(super) fn is_slow(time: Duration) -> bool {
    time >= slow_time()
}

pub(super) fn slow_time() -> Duration {
    let own = std::env::var("EDITGATE_SLOW").ok().and_then(|text| text.parse::<Limit>().ok());
    own.map_or(SLOW, |limit| limit.0)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Running {
    pub id: CheckId,
    pub name: String,
    pub dir: PathBuf,
    pub since: Moment,
    pub tree: Option<Fingerprint>,
    /// Its order's file, if it is in the background.
    pub order: Option<PathBuf>,
    pub log: Option<PathBuf>,
    /// The line of a gate that is not isolated, which must not run beside itself.
    pub suite: Option<String>,
}

/// The right to run one check in one work tree.
pub(super) struct RightToRun {
    running: Running,
    record: PathBuf,
    _lock: Lock,
}

impl Running {
    /// A record whose lock is free was left by a run that died.
    pub fn all(root: &Path) -> Vec<Self> {
        let mut all: Vec<Self> = records(root, "running");
        all.retain(|running| lock::is_held(&lock_path(root, &running.id)));
        all.sort_by_key(|running| running.since);
        all
    }

    /// False if the deadline comes first.
    pub fn wait_for_end(&self, root: &Path, deadline: Deadline) -> bool {
        !matches!(
            lock::take(&lock_path(root, &self.id), Sharing::Shared, deadline),
            Err(NoLock::Busy)
        )
    }

    /// Waits for any other run of the same check. One in the background on another tree is
    /// called off. `None` if the deadline comes first.
    pub(super) fn claim(self, root: &Path, deadline: Deadline) -> Option<RightToRun> {
        let (record, path) = (record(root, "running", &self.id), lock_path(root, &self.id));
        let other = state::load::<Self>(&record).filter(|_| lock::is_held(&path));
        if let Some(other) = other {
            tracing::debug!("{:?} is running already, and is waited for", self.name);
            if let Some(order) =
                other.order.filter(|it| other.tree != self.tree && Some(it) != self.order.as_ref())
            {
                Order::end_as_outdated(&order);
            }
        }
        Some(RightToRun { _lock: lock::acquire(&path, deadline)?, running: self, record })
    }
}

impl RightToRun {
    /// Shows the run to `status` and to other hooks.
    pub fn announce(&self, log: Option<&Path>) {
        let (since, log) = (Moment::now(), log.map(Path::to_owned));
        let _ = state::save(&self.record, &Running { since, log, ..self.running.clone() });
    }
}

impl Drop for RightToRun {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.record);
    }
}

fn lock_path(root: &Path, id: &CheckId) -> PathBuf {
    state::lock_path([path_bytes(root), id.0.as_bytes()])
}

fn record(root: &Path, kind: &str, id: &CheckId) -> PathBuf {
    state::of_work_tree(root).join(format!("{kind}-{}", id.0))
}

fn records<Record: DeserializeOwned>(root: &Path, kind: &str) -> Vec<Record> {
    let entries = state::of_work_tree(root).read_dir().into_iter().flatten().flatten();
    let of_kind = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(kind));
    of_kind.filter_map(|entry| state::load(&entry.path())).collect()
}
