//! Picks the tests that a change most likely broke, in ever wider steps, so that a slow gate can fail
//! sooner. The evidence costs no run: imports, names, and what earlier runs have shown.

mod history;
mod rank;
mod selecting;
mod sources;
#[cfg(test)]
mod tests;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

pub use history::TestHistory;
use rank::Candidate;
use selecting::Selector;
pub use selecting::up_to_first_failure;

use super::invocation::Invocation;
use super::readers;
use crate::base::sys::fs;
use crate::project::tasks;

/// All steps together are planned to add a tenth to a gate that passes. Estimates may be too low.
const SHARE_FOR_ALL: u32 = 10;
/// The tests of each step take at most this share of the gate's time, by estimate.
const SHARES: [u32; 3] = [60, 24, 12];
/// More would make the line too long to read.
const MOST_PICKED: usize = 40;

/// What points at some tests.
pub struct Evidence<'a> {
    /// The work tree, and the changed files relative to it.
    pub root: &'a Path,
    pub changed: &'a [String],
    pub text_before: &'a dyn Fn(&str) -> Option<String>,
    /// The files that failed in the gate's last run.
    pub failed: BTreeSet<String>,
    /// The files that are left to the whole gate.
    pub never_alone: BTreeSet<&'a str>,
    pub history: &'a TestHistory,
    pub whole_time: Duration,
    pub is_isolated: bool,
}

/// One run of some tests.
pub struct Step<'a> {
    /// A shell line for the gate's folder, and the same without the selection.
    pub line: &'a str,
    pub unselected: &'a str,
    /// What is left of the time for all steps.
    pub limit: Duration,
}

/// Hands the steps to `run`, which answers with the time that one took, or `None` to end them. Returns
/// the costs that this has shown, for the history.
pub fn try_likely_tests(
    command: &str,
    dir: &Path,
    evidence: &Evidence,
    run: &mut dyn FnMut(Step) -> Option<Duration>,
) -> BTreeMap<String, Duration> {
    let (began, steps) = (Instant::now(), tasks::gate_steps(command, dir, &[]));
    for runner in readers::all() {
        let Some(found) = Invocation::find(&steps, runner) else { continue };
        if let Some(alone) = selecting::without_checkers(&steps, found.step, dir) {
            return try_likely_tests(&alone, dir, evidence, run);
        }
        let (is_isolated, may_stop_early) = (evidence.is_isolated, evidence.failed.is_empty());
        let selector =
            Selector { runner, found, command, gate_dir: dir, is_isolated, may_stop_early };
        let ranked = candidates(&selector, evidence);
        if !ranked.is_empty() {
            return in_steps(&selector, ranked, evidence.whole_time, began.elapsed(), run);
        }
    }
    BTreeMap::new()
}

fn candidates(selector: &Selector, evidence: &Evidence) -> Vec<Candidate> {
    let dir = fs::resolve(&selector.found.step.dir);
    if let Some((language, is_run)) = selector.language().zip(selector.files()) {
        let split_above = selector.can_pick_functions().then(|| evidence.whole_time / SHARES[0]);
        return rank::candidates(&dir, language, evidence, &is_run, split_above);
    }
    // cargo picks by name, and cannot leave out a file.
    let changed = evidence.changed.iter().filter(|_| evidence.never_alone.is_empty());
    let inside =
        changed.map(|it| fs::resolve(&evidence.root.join(it))).filter(|it| it.starts_with(&dir));
    let filters = selector.cargo_filters(&Vec::from_iter(inside.map(|it| fs::relative(&it, &dir))));
    let candidate = |name: String| {
        let measured = evidence.history.measured(&name);
        let cost = measured.unwrap_or(evidence.whole_time / SHARES[0] / 8);
        let (target, is_measured) = (name.clone(), measured.is_some());
        Candidate { target, function: None, name, whole_cost: cost, cost, is_measured }
    };
    filters.into_iter().map(candidate).collect()
}

fn in_steps(
    selector: &Selector,
    mut ranked: Vec<Candidate>,
    whole_time: Duration,
    mut spent: Duration,
    run: &mut dyn FnMut(Step) -> Option<Duration>,
) -> BTreeMap<String, Duration> {
    let (budget, mut costs) = (whole_time / SHARE_FOR_ALL, BTreeMap::new());
    // No step is taken to start up more quickly than the quickest so far ran.
    let mut quickest = None;
    for share in SHARES {
        let limit = budget.saturating_sub(spent);
        let room = limit.saturating_sub(quickest.unwrap_or_default());
        // Only a run can show that a guess is too high, so the likeliest gets one.
        let is_worth_a_try =
            |it: &Candidate| quickest.is_none() && !it.is_measured && it.cost < whole_time * 2 / 3;
        ranked.retain(|it| it.cost <= room || is_worth_a_try(it));
        let picked = take_within(&mut ranked, (whole_time / share).min(room * 2 / 3));
        let Some(line) = (!picked.is_empty()).then(|| selector.line(&picked)).flatten() else {
            break;
        };
        let Some(took) = run(Step { line: &line, unselected: selector.command, limit }) else {
            break;
        };
        spent += took;
        quickest = Some(took.min(quickest.unwrap_or(took)));
        // In between, the runner's start-up is enough to explain the difference.
        let expected: Duration = picked.iter().map(|it| it.cost).sum();
        if took < expected || took > budget / 2 {
            let factor = took.div_duration_f64(expected.max(Duration::from_millis(1)));
            costs.extend(picked.into_iter().map(|it| (it.name, it.whole_cost.mul_f64(factor))));
        }
    }
    costs
}

/// The first, and those after it that fit into the time.
fn take_within(ranked: &mut Vec<Candidate>, time: Duration) -> Vec<Candidate> {
    let (mut total, mut count) = (Duration::ZERO, 0);
    let fits = |it: &mut Candidate| {
        let fits = count == 0 || count < MOST_PICKED && total + it.cost <= time;
        if fits {
            (total, count) = (total + it.cost, count + 1);
        }
        fits
    };
    ranked.extract_if(.., fits).collect()
}
