//! What earlier runs of a gate have shown about its test files.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::model::Moment;
use crate::base::model::text::pattern;
use crate::checks::runners::lines;

/// A busy machine or a cold build must not keep a test from being picked for good.
const TIME_HOLDS: Duration = Duration::from_secs(7 * 24 * 3600);
/// Where more files changed or failed at once, nothing says which broke which.
const MOST_LINKED: usize = 10;
const MOST_CAUSES: usize = 50;

/// Tests are known by their file, or in Go by their package.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestHistory {
    /// What each adds to a run, as seen when it ran with few others.
    measured: BTreeMap<String, (Duration, Moment)>,
    /// The time of its tests alone, as the runner printed it.
    reported: BTreeMap<String, Duration>,
    /// The changed files with which it began to fail.
    broken_by: BTreeMap<String, BTreeSet<String>>,
}

impl TestHistory {
    pub(super) fn measured(&self, tests: &str) -> Option<Duration> {
        self.measured.get(tests).filter(|(_, at)| at.elapsed() < TIME_HOLDS).map(|it| it.0)
    }

    pub(super) fn reported(&self, tests: &str) -> Option<Duration> {
        self.reported.get(tests).copied()
    }

    pub(super) fn broken_by(&self, tests: &str) -> Option<&BTreeSet<String>> {
        self.broken_by.get(tests)
    }

    pub fn note_costs(&mut self, costs: BTreeMap<String, Duration>) {
        self.measured.retain(|_, (_, at)| at.elapsed() < TIME_HOLDS);
        self.measured.extend(costs.into_iter().map(|(tests, cost)| (tests, (cost, Moment::now()))));
    }

    /// Takes the times that vitest, jest, `go test` and pytest's `--durations` print.
    pub fn note_output(&mut self, output: &str) {
        let forms = [
            pattern!(r"^ [✓❯] (?:\|[^|]*\| )?(?<name>\S+) \(.*\) +(?<time>[0-9]+) ?(?<ms>ms)"),
            pattern!(r"^ ?(?:PASS|FAIL) +(?:\./)?(?<name>\S+) \((?<time>[0-9.]+) s"),
            pattern!(r"^(?:ok  |FAIL)\t(?<name>\S+)\t(?<time>[0-9.]+)s"),
            pattern!(r"^(?<time>[0-9.]+)s (?:call|setup|teardown) +(?<name>[^:]+)::"),
        ];
        let (shown, mut times) = (lines::as_displayed(output), BTreeMap::<_, Duration>::new());
        for found in shown.lines().filter_map(|line| forms.iter().find_map(|it| it.captures(line)))
        {
            let unit = if found.name("ms").is_some() { 0.001 } else { 1.0 };
            let seconds = found["time"].parse().ok().filter(|it: &f64| *it < 1e6).unwrap_or(0.0);
            *times.entry(found["name"].to_owned()).or_default() +=
                Duration::from_secs_f64(seconds * unit);
        }
        self.reported.extend(times);
    }

    /// `changed` are relative to the work tree.
    pub fn note_failures(&mut self, failed: BTreeSet<String>, changed: &[String]) {
        if failed.len() > MOST_LINKED || changed.len() > MOST_LINKED {
            return;
        }
        for tests in failed {
            let causes = self.broken_by.entry(tests).or_default();
            if causes.len() > MOST_CAUSES {
                causes.clear();
            }
            causes.extend(changed.iter().cloned());
        }
    }
}
