//! Lets work trees with the same files and packages share one run of a check. Only a good verdict is
//! taken over: a failure names the other tree's paths, and may come from its ignored files.

use super::check::Check;
use super::context::{RunContext, Trigger};
use super::outcome::Outcome;
use super::queue::{Need, Request, Turn};
use super::store::{Slot, StoredVerdict, TreeState};
use crate::base::sys::process::Cancelled;

/// With `is_needed`, another gate is about to use what this one builds.
fn may_share(context: &RunContext, check: &Check, is_needed: bool) -> bool {
    // Nobody should have to wait for another tree's run at low priority.
    context.use_cache && check.has_cache() && !is_needed && context.trigger != Trigger::Early
}

/// Waits for a run on the same files, whose verdict is then in the store. Others in turn wait for
/// this one as long as the result is held.
pub fn join(
    context: &RunContext,
    check: &Check,
    tree: Option<&TreeState>,
    is_needed: bool,
    is_unwanted: Cancelled,
) -> Result<Option<Turn>, Outcome> {
    let Some(tree) = tree.filter(|_| may_share(context, check, is_needed)) else { return Ok(None) };
    let slot = Slot::of(context, check, tree);
    let turn = Request { keys: vec![slot.key()], ..Request::of(check, Need::OnlyKeys) };
    let turn = turn.wait(context, is_unwanted)?;
    confirm(context, check, &slot);
    // After a failure each tree has its own run, and they need not wait for each other.
    let has_failed =
        |it: StoredVerdict| !matches!(it.outcome, Outcome::Passed { .. } | Outcome::Found(_));
    Ok((!slot.get(Some(tree)).is_some_and(has_failed)).then_some(turn))
}

/// The other work tree confirms its verdicts only when all its checks have ended, and one of those may
/// be waiting for this tree's. So that tree is read from here.
fn confirm(context: &RunContext, check: &Check, slot: &Slot) -> Option<()> {
    let root = slot.provisional_in().filter(|root| *root != context.project.root)?;
    let project = context.home.work_tree_of(&root).filter(|it| it.root == root)?;
    let theirs = TreeState::take(&project, context.ends()).ok()?;
    let verdict = slot.get(Some(&theirs))?;
    (Slot::of(context, check, &theirs).key() == slot.key())
        .then(|| slot.put(&StoredVerdict { provisional: None, ..verdict }))
}
