//! Whether a stored verdict may stand for a run. Nothing here reads or writes anything.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pass,
    /// A checker's findings, or failing tests where known ones are allowed. All may prove to be old.
    MaybeOld,
    Failure,
}

/// Where a verdict comes from. The first that applies counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A run that this Stop or command waited for, or that nobody has heard of yet.
    Unreported,
    /// A run in this work tree, since which no call or prompt can have changed anything.
    Current,
    /// Any other run on the same files and packages.
    Earlier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// It is reported as if it had just run.
    AsOwn,
    Remembered,
    /// It is remembered if it proves to hold nothing new, and is run again otherwise.
    RememberedIfGood,
    RunAgain,
}

/// `may_remember` is false with the cache off, and for a gate whose products are about to be used.
/// A failure `is_confirmed` once it is unlikely to be a flaky one.
pub fn reuse(kind: Kind, source: Source, may_remember: bool, is_confirmed: bool) -> Reuse {
    match (kind, source) {
        (_, Source::Unreported) => Reuse::AsOwn,
        (Kind::MaybeOld | Kind::Failure, Source::Current) if is_confirmed => Reuse::Remembered,
        (Kind::Pass | Kind::MaybeOld, _) if may_remember => Reuse::RememberedIfGood,
        _ => Reuse::RunAgain,
    }
}

#[cfg(test)]
#[test]
fn only_a_good_verdict_outlasts_a_call() {
    use {Kind::*, Reuse::*, Source::*};
    for (kind, source, may_remember, is_confirmed, expected) in [
        (Failure, Unreported, false, false, AsOwn),
        (Pass, Unreported, false, false, AsOwn),
        (Pass, Earlier, true, false, RememberedIfGood),
        (Pass, Current, false, true, RunAgain),
        (MaybeOld, Earlier, true, true, RememberedIfGood),
        (MaybeOld, Current, false, true, Remembered),
        (Failure, Current, true, false, RunAgain),
        (Failure, Current, false, true, Remembered),
        (Failure, Earlier, true, true, RunAgain),
    ] {
        assert_eq!(
            reuse(kind, source, may_remember, is_confirmed),
            expected,
            "{kind:?} {source:?}"
        );
    }
}
