//! What each check last did in a work tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::check::Check;
use super::outcome::{CheckReport, Outcome};
use super::runners::Results;
use crate::base::model::{CheckId, Limit, Moment};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::git::tree::Fingerprint;
use crate::project::Project;

const SLOW: Duration = Duration::from_secs(10);
const KEPT_WHEN_REPLACED: Duration = Duration::from_secs(24 * 3600);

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
    /// The `results` are those of the agent's own run, which came later than all else here.
    #[serde(default)]
    pub failed_for_agent: bool,
    /// How long the whole check took when it last ran to its end.
    pub whole_time: Option<Duration>,
    /// The relative paths that were written to while it ran.
    pub touched: BTreeSet<PathBuf>,
}

impl Latest {
    /// `whole_time` and `touched` are left for the caller to fill in.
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
            failed_for_agent: false,
            whole_time: None,
            touched: BTreeSet::new(),
        }
    }

    pub fn of(root: &Path, id: &CheckId) -> Option<Self> {
        WorkTreeRecord::read(root).checks.get(id)?.get()
    }

    /// In order of name.
    pub fn all(root: &Path) -> Vec<Self> {
        let mut all: Vec<Self> =
            WorkTreeRecord::read(root).checks.values().filter_map(Large::get).collect();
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

    /// The agent's own pass shows how long a gate takes, even if no Stop checks that tree.
    pub(super) fn note_own_pass(
        root: &Path,
        check: &Check,
        tree: Fingerprint,
        took: Option<Duration>,
    ) {
        let passed = CheckReport::of(check, Outcome::Passed { summary: None });
        let first = || Self::new(check, &passed, vec![tree]);
        let latest = Self::of(root, &check.id).filter(|it| it.is_red || !it.trees.is_empty());
        let whole_time = took.or(Self::of(root, &check.id).and_then(|it| it.whole_time));
        let latest = latest.unwrap_or_else(first);
        let results = latest.results.clone().filter(|_| latest.is_red);
        Self { whole_time, results, failed_for_agent: false, ..latest }.save(root);
    }

    /// The agent's own failure is no verdict, but it shows which tests to try first.
    pub(super) fn note_own_failure(
        root: &Path,
        check: &Check,
        results: Results,
        took: Option<Duration>,
    ) {
        let unfinished = CheckReport::of(check, Outcome::Unfinished);
        let first = || Self {
            is_red: false,
            outcome: "failed".to_owned(),
            ..Self::new(check, &unfinished, Vec::new())
        };
        let latest = Self::of(root, &check.id).unwrap_or_else(first);
        let whole_time = latest.whole_time.or(took);
        Self { whole_time, results: Some(results), failed_for_agent: true, ..latest }.save(root);
    }

    pub(super) fn save(&self, root: &Path) {
        let kept = Large::keep(self).map(|it| (self.id.clone(), it));
        let _ = WorkTreeRecord::update(root, |record| {
            // A gate whose line has changed has another id, and its old entry must go.
            let is_replaced = |old: Self| {
                (&old.name, &old.dir) == (&self.name, &self.dir)
                    && old.at.elapsed() > KEPT_WHEN_REPLACED
            };
            record.checks.retain(|_, old| old.get().is_some_and(|old| !is_replaced(old)));
            record.checks.extend(kept);
        });
    }

    pub fn is_slow(&self) -> bool {
        self.whole_time.is_some_and(is_slow)
    }

    pub fn failed(&self) -> BTreeSet<String> {
        self.results.iter().flat_map(|results| results.failed.clone()).collect()
    }
}

/// A slow gate runs its likely tests first, and is left out once another check has failed.
pub(super) fn is_slow(time: Duration) -> bool {
    time >= slow_time()
}

pub(super) fn slow_time() -> Duration {
    let own = std::env::var("EDITGATE_SLOW").ok().and_then(|text| text.parse::<Limit>().ok());
    own.map_or(SLOW, |limit| limit.0)
}
