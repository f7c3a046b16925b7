//! Runs a plan's checks, and holds their verdicts to the bytes that they are about.
//!
//! The tree is read once before the checks and once after them. If it was written to in between, by
//! a gate or by anyone else, their verdicts are void and they run once more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::check::Check;
use super::context::{RunContext, Trigger};
use super::latest::Latest;
use super::outcome::{CheckReport, Outcome};
use super::report::Report;
use super::schedule::{self, Answer};
use super::store::{Slot, StoredVerdict, TreeState};
use crate::base::model::{Deadline, Problem};
use crate::base::state::log;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::git::tree::{Files, Fingerprint};
use crate::project::config::Gate;
use crate::project::environment::Environment;

/// A gate may have used up all the time, and its verdict still has to be checked.
const TIME_TO_LOOK: Duration = Duration::from_secs(1);
/// One hook may mend what another has just written, so a second run can still change a file.
const RUNS_TO_SETTLE: usize = 3;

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
    let answers = loop {
        let answers = schedule::answers(context, checks, tree.as_ref());
        let after = tree.as_ref().and_then(|before| look_again(context, before));
        let round = Round {
            context,
            checks,
            answers: &answers,
            before: tree.as_ref(),
            after: after.as_ref(),
        };
        report.moved = after.iter().flat_map(|it| it.touched.clone()).collect();
        report.rewritten.extend(after.iter().flat_map(|it| it.changed.clone()));
        let is_final =
            report.moved.is_empty() || !std::mem::take(&mut may_repeat) || round.was_void_alike();
        round.record();
        *tree = after.map(|it| it.tree).or(tree.take());
        if is_final {
            break answers;
        }
        // The save that voided this round may have come after that reading.
        *tree = TreeState::take(context.project, context.ends()).ok().or(tree.take());
        tracing::debug!("the checks run again, since these were written to: {:?}", report.moved);
    };
    let has_run =
        |answer: &&Answer| answer.report.command.is_some() && !answer.report.is_remembered;
    let dirs: BTreeSet<_> = answers.iter().filter(has_run).map(|it| &it.report.dir).collect();
    for environment in dirs.into_iter().map(|dir| Environment::at(&context.project.root, dir)) {
        report.problems.extend(environment.doubt().map(|doubt| Problem::advice(doubt, doubt)));
    }
    report.add_checks(answers.into_iter().map(|answer| answer.report).collect());
}

/// Runs the gates that have `writes` in the work tree, one after another, and returns the relative
/// paths that each changed. Their verdicts are left in the store, for `run_checks` to report. Of the
/// files that a gate is given, it gets only those that may be rewritten.
pub fn run_writers(
    context: &RunContext,
    checks: &[Check],
    may_rewrite: impl Fn(&Path) -> bool,
    tree: &mut TreeState,
) -> BTreeMap<String, BTreeSet<PathBuf>> {
    let context = &RunContext { may_write: true, ..context.clone() };
    let mut written = BTreeMap::<_, BTreeSet<_>>::new();
    for (at, check) in checks.iter().enumerate() {
        let Some(gate) = check.gate().filter(|gate| gate.is_writer()) else { continue };
        let mut stage = with_needs(checks, at);
        stage.iter_mut().for_each(|check| check.given.retain(|path| may_rewrite(path)));
        let is_left_nothing =
            |it: &Check| it.given.is_empty() && it.gate().is_some_and(Gate::takes_files);
        let Some(check) = stage.last().filter(|_| !stage.iter().any(is_left_nothing)) else {
            continue;
        };
        for _ in 0..RUNS_TO_SETTLE {
            let answer = schedule::answers(context, &stage, Some(tree)).pop();
            let verdict = answer.filter(|it| !it.report.is_remembered).and_then(|it| it.verdict);
            let Some(verdict) = verdict else { break };
            let Some(After { tree: after, touched, changed, .. }) = look_again(context, tree)
            else {
                break;
            };
            // The verdict holds for the new tree unless an input changed, as when a hook mends a file.
            let is_harmless = |path: &PathBuf| {
                let file = context.project.root.join(path);
                gate.generates(&file) || gate.may_write(&file) && !changed.contains(path)
            };
            let has_ended = matches!(verdict.outcome, Outcome::Passed { .. } | Outcome::Failed(_));
            let is_settled = touched.iter().all(is_harmless) || !has_ended;
            Slot::of(context, check, tree).clear();
            *tree = after;
            if !changed.is_empty() {
                written.entry(gate.name.clone()).or_default().extend(changed);
            }
            if is_settled {
                let provisional = Some(tree.write_times().to_owned());
                let verdict = StoredVerdict { provisional, flakiness: None, ..verdict };
                Slot::of(context, check, tree).put(&verdict);
                break;
            }
        }
    }
    written
}

/// A check, after all those that it needs, as a plan of their own.
fn with_needs(checks: &[Check], last: usize) -> Vec<Check> {
    let mut kept = BTreeSet::from([last]);
    for at in (0..=last).rev() {
        if kept.contains(&at) {
            kept.extend(&checks[at].needs);
        }
    }
    let renumbered = |at: &usize| {
        let mut check = checks[*at].clone();
        check.needs.iter_mut().for_each(|need| *need = kept.range(..*need).count());
        check
    };
    kept.iter().map(renumbered).collect()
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
    if_committed: Option<Files>,
    /// The relative paths that were written to meanwhile, and those of them whose content differs.
    touched: BTreeSet<PathBuf>,
    changed: BTreeSet<PathBuf>,
}

/// `None` if no check ran, or nobody else can write to the tree.
fn look_again(context: &RunContext, before: &TreeState) -> Option<After> {
    let (stamps, root) = (before.stamps()?, &context.project.root);
    let deadline = context.ends().max(Deadline::after(TIME_TO_LOOK));
    let unread = || TreeState::of(root, before.snapshot.clone(), deadline);
    let tree = TreeState::take(context.project, deadline).or_else(|_| unread()).ok()?;
    // This reads files too, so it comes before the stamps, which show any save up to then.
    let if_committed = tree.snapshot.files_if_committed(root, &tree.files, deadline);
    let changed = before.changed_in(&tree);
    let touched = &stamps.touched_since(root, &before.files) | &changed;
    Some(After { tree, if_committed, touched, changed })
}

struct Round<'a> {
    context: &'a RunContext<'a>,
    checks: &'a [Check],
    answers: &'a [Answer],
    before: Option<&'a TreeState>,
    after: Option<&'a After>,
}

impl Round<'_> {
    /// Whether the same files were written to when one of these checks last ran. A gate may do that
    /// at every run, so the person is told at once rather than after a second.
    fn was_void_alike(&self) -> bool {
        let latest =
            self.checks.iter().filter_map(|it| Latest::of(&self.context.home.root, &it.id));
        let earlier: BTreeSet<_> = latest.flat_map(|it| it.touched).collect();
        self.after.is_some_and(|after| after.touched.is_subset(&earlier))
    }

    fn record(&self) {
        let context = self.context;
        let untouched = self.before.filter(|_| self.after.is_none_or(|it| it.touched.is_empty()));
        let committed = untouched.zip(self.after.and_then(|it| it.if_committed.as_ref()));
        let trees = untouched.iter().map(|tree| tree.fingerprint.clone());
        let trees: Vec<_> =
            trees.chain(committed.map(|(it, files)| it.snapshot.fingerprint(files))).collect();
        for (check, Answer { report, verdict }) in self.checks.iter().zip(self.answers) {
            match (verdict, self.before) {
                (Some(verdict), Some(before))
                    if verdict.provisional.is_some() && untouched.is_none() =>
                {
                    Slot::of(context, check, before).clear();
                }
                (Some(verdict), Some(before))
                    if verdict.provisional.is_some() || verdict.is_unclaimed =>
                {
                    let is_unclaimed = verdict.is_unclaimed && context.is_in_background;
                    let verdict =
                        StoredVerdict { provisional: None, is_unclaimed, ..verdict.clone() };
                    Slot::of(context, check, before).put(&verdict);
                    if let Some((_, files)) = committed.filter(|(_, files)| **files != before.files)
                    {
                        Slot::of_listing(context, check, &before.snapshot, files).put(&verdict);
                    }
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
        let touched =
            self.after.filter(|_| !report.is_remembered).map_or(touched, |it| it.touched.clone());
        if let Some(Outcome::Found(all)) = verdict.map(|it| &it.outcome) {
            let file = all.iter().map(|it| root.join(&it.path)).find(|path| path.is_file());
            let _ = WorkTreeRecord::update(root, |record| match file {
                Some(file) => record.with_findings.insert(check.id.clone(), file),
                None => record.with_findings.remove(&check.id),
            });
        }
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
