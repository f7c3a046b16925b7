//! Keeps a gate from starting where the client's hook would end before it does.

use super::check::Check;
use super::context::RunContext;
use super::latest::Latest;
use super::schedule::{self, Answer};
use super::store::TreeState;

/// The context that comes back only reads stored verdicts, if a check that has none is known to need
/// more time than is left. To interrupt it would give no verdict either.
pub fn unless_too_slow<'a>(
    context: RunContext<'a>,
    checks: &[Check],
    tree: Option<&TreeState>,
) -> RunContext<'a> {
    let is_too_slow = |check: &Check| {
        let latest = check.gate().and_then(|_| Latest::of(&context.home.root, &check.id));
        latest.and_then(|it| it.whole_time) > Some(context.deadline.remaining())
    };
    let reading = RunContext { may_start: false, ..context.clone() };
    let is_in_vain =
        |(check, answer): (&Check, Answer)| answer.report.is_unfinished() && is_too_slow(check);
    let would_be_cut = checks.iter().any(is_too_slow)
        && checks.iter().zip(schedule::answers(&reading, checks, tree)).any(is_in_vain);
    if would_be_cut { reading } else { context }
}
