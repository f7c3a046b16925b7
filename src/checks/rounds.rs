//! Judges a plan's checks, and holds their verdicts to the bytes that they are about.
//!
//! The tree is read once before the checks and once after them. If it was written to in between,
//! their verdicts are void and they run once more. A file that the gates write at every run is
//! their product, and voids nothing.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::check::Check;
use super::context::{RunContext, Trigger};
use super::latest::Latest;
use super::outcome::{CheckReport, Outcome};
use super::products::{History, Touch, Touched};
use super::report::Report;
use super::schedule::{self, Answer};
use super::store::{Slot, StoredVerdict, TreeState};
use crate::base::model::{Deadline, Status, Trouble};
use crate::base::state::log;
use crate::git::tree::{Fingerprint, Snapshot};
use crate::project::environment::Environment;

/// A gate may have used up all the time, and its verdict still has to be checked.
const TIME_TO_LOOK: Duration = Duration::from_secs(1);

/// Adds the checks' results to the report. `tree` is `None` if it cannot be read, and is left as
/// the checks leave it.
pub fn run_checks(
    context: &RunContext,
    checks: &[Check],
    tree: &mut Option<TreeState>,
    report: &mut Report,
) {
    if checks.is_empty() {
        return;
    }
    // What a gate has changed is no longer the commit that is being pushed.
    let mut may_repeat = context.may_start && context.trigger != Trigger::Push;
    let mut last_round = Touched::new();
    let answers = loop {
        let answers = schedule::answers(context, checks, tree.as_ref());
        let (after, touched) = tree.as_ref().and_then(|it| look_again(context, it)).unzip();
        let mut round = Round {
            context,
            checks,
            answers: &answers,
            before: tree.as_ref(),
            touched: touched.unwrap_or_default(),
        };
        report.moved = round.disturbances(&last_round);
        let is_final = report.moved.is_empty()
            || !std::mem::take(&mut may_repeat)
            || round.is_rewrite_by_lone_gate();
        if !is_final {
            // They go on record only if the next round writes them too.
            last_round = std::mem::take(&mut round.touched);
        }
        round.record(report.moved.is_empty(), after.as_ref());
        *tree = after.map(|it| it.tree).or(tree.take());
        if is_final {
            break answers;
        }
        // The save that voided this round may have come after that reading.
        *tree = TreeState::take(context.project, context.deadline).ok().or(tree.take());
        tracing::debug!("the checks run again, since these were written to: {:?}", report.moved);
    };
    let has_run =
        |answer: &&Answer| answer.report.command.is_some() && !answer.report.is_remembered;
    let dirs: BTreeSet<_> = answers.iter().filter(has_run).map(|it| &it.report.dir).collect();
    for environment in dirs.into_iter().map(|dir| Environment::at(&context.project.root, dir)) {
        // A gate that lacks something fails by itself. One that loads other code may pass wrongly.
        let tell = if environment.leak().is_some() { Trouble::new } else { Trouble::advice };
        report.troubles.extend(environment.doubt().map(|doubt| tell(doubt, doubt)));
    }
    report.add_checks(answers.into_iter().map(|answer| answer.report).collect());
}

/// Whether the store holds a failure, or a verdict for every check. Nothing is started.
pub fn is_answered(context: &RunContext, checks: &[Check], tree: Option<&TreeState>) -> bool {
    let answers =
        schedule::answers(&RunContext { may_start: false, ..context.clone() }, checks, tree);
    answers.iter().any(|it| it.report.blocks())
        || !answers.iter().any(|it| it.report.is_unfinished())
}

/// The tree as the checks left it.
struct After {
    tree: TreeState,
    if_committed: Option<Fingerprint>,
}

/// `None` if no check ran, or nobody else can write to the tree.
fn look_again(context: &RunContext, before: &TreeState) -> Option<(After, Touched)> {
    let (stamps, root) = (before.stamps()?, &context.project.root);
    let deadline = context.deadline.max(Deadline::after(TIME_TO_LOOK));
    let unread = || TreeState::of(root, before.snapshot.clone(), deadline);
    let after = TreeState::take(context.project, deadline).or_else(|_| unread()).ok()?;
    // This reads files too, so it comes before the stamps, which show any save up to then.
    let if_committed = after.snapshot.fingerprint_if_committed(root, &after.files, deadline);
    let mut paths = stamps.touched_since(root, &before.files);
    let differs = |path: &PathBuf| before.files.get(path) != after.files.get(path);
    if after.fingerprint != before.fingerprint {
        paths.extend(
            before.files.keys().chain(after.files.keys()).filter(|it| differs(it)).cloned(),
        );
    }
    let touch = |path| Touch { has_changed: differs(path), left: after.files.get(path).cloned() };
    let touched = paths.iter().map(|path| (path.clone(), touch(path))).collect();
    Some((After { tree: after, if_committed }, touched))
}

struct Round<'a> {
    context: &'a RunContext<'a>,
    checks: &'a [Check],
    answers: &'a [Answer],
    before: Option<&'a TreeState>,
    touched: Touched,
}

impl Round<'_> {
    /// The checks whose verdicts rest on the tree having stayed as it was.
    fn at_stake(&self) -> impl Iterator<Item = &CheckReport> {
        let is_provisional =
            |it: &&Answer| it.verdict.as_ref().is_some_and(|it| it.provisional.is_some());
        self.answers.iter().filter(is_provisional).map(|answer| &answer.report)
    }

    fn disturbances(&self, last_round: &Touched) -> BTreeSet<PathBuf> {
        let Some(before) = self.before.filter(|_| !self.touched.is_empty()) else {
            return BTreeSet::new();
        };
        let root = &self.context.home.root;
        let latest = self.at_stake().filter_map(|it| Latest::of(root, &it.id));
        let committed = Snapshot::of_commit(before.snapshot.head.clone())
            .files(root, Deadline::after(TIME_TO_LOOK))
            .unwrap_or_default();
        let last_runs = latest.map(|it| it.touched).collect();
        History { last_round, last_runs, before: &before.files, committed }
            .disturbances(&self.touched)
    }

    /// One gate passed, and a file was rewritten meanwhile. That was most likely its own doing, and
    /// the person is told rather than made to wait for a second run.
    fn is_rewrite_by_lone_gate(&self) -> bool {
        let is_rewritten = |(path, touch): (&PathBuf, &Touch)| {
            touch.has_changed && self.before.is_some_and(|tree| tree.files.contains_key(path))
        };
        self.context.trigger == Trigger::Stop
            && matches!(self.answers, [only] if only.report.command.is_some() && only.report.status() == Status::Good)
            && self.touched.iter().any(is_rewritten)
    }

    fn record(&self, holds: bool, after: Option<&After>) {
        let context = self.context;
        let mut trees: Vec<Fingerprint> = Vec::new();
        if let Some(before) = self.before.filter(|_| holds) {
            trees.push(before.fingerprint.clone());
            if let Some(after) = after {
                trees.push(after.tree.fingerprint.clone());
                trees.extend(after.if_committed.clone());
                trees.dedup();
            }
        }
        for (check, Answer { report, verdict }) in self.checks.iter().zip(self.answers) {
            let slot = |tree: &Fingerprint| Slot::of(context.home, check, tree);
            match verdict {
                Some(verdict) if verdict.provisional.is_some() && !holds => {
                    self.before.iter().for_each(|before| slot(&before.fingerprint).clear());
                }
                Some(verdict) if verdict.provisional.is_some() || verdict.is_unclaimed => {
                    let is_unclaimed = verdict.is_unclaimed && context.is_in_background;
                    let verdict =
                        StoredVerdict { provisional: None, is_unclaimed, ..verdict.clone() };
                    trees.iter().for_each(|tree| slot(tree).put(&verdict));
                }
                _ => {}
            }
            if !report.is_unfinished() {
                self.note_latest(check, report, verdict.as_ref(), &trees);
                // Each run of a gate is in the log already. A checker's in the background is logged
                // by whoever reports it.
                let has_run =
                    report.command.is_some() && verdict.is_some() && !report.is_remembered;
                if !context.is_in_background && (!has_run || report.is_tolerated) {
                    self.log(report);
                }
            }
        }
    }

    fn note_latest(
        &self,
        check: &Check,
        report: &CheckReport,
        verdict: Option<&StoredVerdict>,
        trees: &[Fingerprint],
    ) {
        let root = &self.context.home.root;
        let earlier = Latest::of(root, &report.id);
        let is_noted = |it: &Latest| {
            it.is_red == report.blocks() && trees.iter().all(|tree| it.trees.contains(tree))
        };
        if !self.context.is_in_work_tree()
            || report.is_remembered && earlier.as_ref().is_some_and(is_noted)
        {
            return;
        }
        let (whole_time, touched) =
            earlier.map(|it| (it.whole_time, it.touched)).unwrap_or_default();
        let elapsed = verdict.map(|verdict| verdict.elapsed);
        let whole_time = match &report.outcome {
            Outcome::Passed { .. } | Outcome::Found(_) => elapsed.or(whole_time),
            // It may have stopped at the failure, so the whole takes at least as long.
            Outcome::Failed(failure) if failure.part.is_none() => elapsed.max(whole_time),
            _ => whole_time,
        };
        let has_watched = self.before.is_some_and(|tree| tree.stamps().is_some());
        let touched =
            if has_watched && !report.is_remembered { self.touched.clone() } else { touched };
        Latest { whole_time, touched, ..Latest::new(check, report, trees.to_vec()) }.save(root);
    }

    fn log(&self, report: &CheckReport) {
        let context = self.context;
        let (kind, subject) = match &report.command {
            Some(command) => {
                (log::Kind::Gate, context.mask(&report.dir).apply(command).into_owned())
            }
            None => (log::Kind::Tool, context.project.show(&report.dir)),
        };
        log::record(&log::Entry {
            kind,
            root: &context.home.root,
            name: &report.name,
            subject: &subject,
            outcome: report.word(),
            elapsed: report.command.is_none().then_some(report.elapsed),
        });
    }
}
