//! One conversation's debt in one work tree, as it is stored, opened and settled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::conversation::{Conversation, InWorkTree};
use super::journal::Act;
use super::net::{self, Prompted};
use super::owed_mark;
use crate::base::model::{CheckId, Moment};
use crate::base::state::Large;
use crate::base::sys::fs::upward;
use crate::base::sys::parallel;
use crate::git::tree::Snapshot;
use crate::project::Project;
use crate::project::config::Written;
use crate::project::secrets::unfit_to_store;

/// A command that has run for longer than this is a server, and not work that is about to end.
const LONGEST_COMMAND: Duration = Duration::from_secs(3600);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Debt {
    /// The tree before the oldest change that has had no verdict; `None` if it was not recorded.
    pub base: Option<Snapshot>,
    /// When `base` was recorded.
    pub since: Moment,
    /// Records were lost, so changes from before `base` may have had no verdict either.
    pub is_unbounded: bool,
    /// The record of the conversation's calls was lost, so any change may be its work.
    pub has_lost_calls: bool,
    /// No Stop has ended a turn since it was opened.
    pub is_open: bool,
    /// The tree at the person's last prompt, where that is not `base`. It decides the settings.
    pub prompt: Option<Snapshot>,
    /// That prompt came while changes were still owed, so it is the later of the two.
    pub was_interrupted: bool,
    /// By folder. These are read apart, since a snapshot lacks ignored files.
    pub configs: BTreeMap<PathBuf, Written>,
    /// The checks that were due and have not passed, whatever has changed since.
    pub unsettled: BTreeSet<CheckId>,
    /// The tree at the first block and, if a gate has failed since, the tests that it named.
    pub blocked: Option<(Snapshot, Option<BTreeSet<String>>)>,
}

impl Debt {
    pub fn load(root: &Path, conversation: &Conversation) -> Self {
        Self::of(&conversation.in_tree(root))
    }

    fn of(part: &InWorkTree) -> Self {
        part.debt.as_ref().and_then(Large::get).unwrap_or_default()
    }

    /// For use inside an update of the conversation's record.
    pub fn change(part: &mut InWorkTree, change: impl FnOnce(Self) -> Self) {
        (part.debt, part.debt_changed) = (Large::keep(&change(Self::of(part))), Moment::now());
    }

    /// Records the tree and its settings as the agent finds them, at a prompt or as it first comes
    /// to this work tree. The net begins to watch the person's work there.
    pub fn open(project: &Project, cwd: &Path, is_prompt: bool, prompted: Prompted) {
        let (root, Prompted { conversation, deadline, .. }) = (&project.root, prompted);
        let dirs = upward(cwd, root).chain([&**root]);
        let configs: BTreeMap<_, _> =
            dirs.filter_map(|dir| Some((dir.to_owned(), Written::read(dir).ok()?))).collect();
        // Outside git, a folder without a configuration may be anything, even the home folder.
        if project.git.is_none() && configs.values().all(Written::is_empty) {
            return;
        }
        let at = Moment::now();
        let (now, staged) = parallel::both(
            || Snapshot::take(project, deadline).ok(),
            || net::staged_files(root, deadline),
        );
        now.iter().for_each(|now| now.keep_texts(root, unfit_to_store(project)));
        let has_calls = conversation.journal().iter().any(|step| step.act.roots().contains(root));
        let were_records_lost = !owed_mark::open(project);
        let is_first = conversation.update(|record| {
            // Of several calls that come here at once, the first has seen the tree earliest.
            if !is_prompt && !record.turn.roots.insert(root.clone()) {
                return false;
            }
            record.turn.entered.extend((!is_prompt).then(|| root.clone()));
            Self::change(record.in_tree(root), |debt| {
                let debt = debt.opened(now.clone(), at, has_calls);
                Self { is_unbounded: debt.is_unbounded || were_records_lost, configs, ..debt }
            });
            true
        });
        if let Some(now) = now.filter(|_| is_first.unwrap_or(true)) {
            net::watch_tree(project, &now, &staged, prompted);
        }
    }

    /// The debt after a prompt. It keeps its old start if it is still open, or if `has_calls` says that
    /// some calls have had no verdict.
    fn opened(self, now: Option<Snapshot>, at: Moment, has_calls: bool) -> Self {
        match self.is_open || has_calls {
            true => {
                Self { is_open: true, prompt: now, was_interrupted: true, blocked: None, ..self }
            }
            false => Self {
                is_open: true,
                base: now,
                since: at,
                unsettled: self.unsettled,
                ..Self::default()
            },
        }
    }

    /// The debt after a verdict. It starts at `now`, since an agent can be woken again with no prompt,
    /// but keeps the settings of the last prompt. Where prompts are not wired, no start is ever
    /// recorded.
    fn settled(self, now: Option<Snapshot>, at: Moment, has_prompts: bool) -> Self {
        let Self { base, since, prompt, configs, unsettled, .. } = self;
        let closed = Self { configs, unsettled, ..Self::default() };
        match has_prompts && base != now {
            true => Self { base: now, since: at, prompt: prompt.or(base), ..closed },
            false => Self { base, since, prompt, ..closed },
        }
    }

    /// The changes up to `now` have had their verdict, except from the `unsettled` gates.
    pub fn settle(
        project: &Project,
        conversation: &Conversation,
        now: Option<Snapshot>,
        unsettled: BTreeSet<CheckId>,
    ) {
        let (root, has_prompts) = (&project.root, conversation.turn().began.is_some());
        let wrote = last_write(root, conversation);
        if has_prompts && Self::load(root, conversation).base != now {
            now.iter().for_each(|now| now.keep_texts(root, unfit_to_store(project)));
        }
        let _ = conversation.update(|record| {
            let part = record.in_tree(root);
            if wrote.is_some() {
                (part.last_checked_write, part.last_verdict) = (wrote, Some(Moment::now()));
            }
            Self::change(part, |debt| {
                Self { unsettled, ..debt }.settled(now, Moment::now(), has_prompts)
            });
        });
        if !any_is_open(root, conversation) {
            owed_mark::close(project);
        }
    }

    /// Another conversation has checked this one's changes for it, so no third one need do so.
    pub fn cover(root: &Path, conversation: &Conversation) {
        let may_still_write = conversation.journal().iter().any(|step| {
            matches!(step.act, Act::StillRunning { .. }) && step.at.elapsed() < LONGEST_COMMAND
        });
        if !may_still_write {
            let _ = conversation.update(|record| {
                let part = record.in_tree(root);
                (part.covered_journal, part.last_verdict) =
                    (conversation.journal_size(), Some(Moment::now()));
            });
        }
    }
}

/// The other conversations that changed this work tree, got no verdict, and have made no call since
/// this moment. One that is still at work answers for itself.
pub fn left_by_others(root: &Path, own: &Conversation, since: Option<Moment>) -> Vec<Conversation> {
    let is_quiet = |other: &Conversation| {
        let last = other.journal().into_iter().rfind(|step| step.act.may_change_files());
        last.zip(since).is_none_or(|(step, since)| step.at < since)
    };
    own.others().filter(|other| is_uncovered(root, other) && is_quiet(other)).collect()
}

/// Whether another conversation has made a call since this moment that may have written here.
pub(super) fn another_has_written(root: &Path, own: &Conversation, since: Moment) -> bool {
    own.others().any(|other| {
        let checked = || other.in_tree(root).last_checked_write;
        last_write(root, &other).or_else(checked).is_some_and(|at| at > since)
    })
}

/// The time of the last call that may have written here, among those that have had no verdict.
fn last_write(root: &Path, conversation: &Conversation) -> Option<Moment> {
    let is_write = |act: &Act| act.may_change_files() && act.roots().iter().any(|it| it == root);
    conversation.journal().iter().rfind(|step| is_write(&step.act)).map(|step| step.at)
}

/// Whether some conversation has made calls in this work tree that no Stop has checked.
pub fn is_owed(project: &Project) -> bool {
    Conversation::all(project.identity()).any(|it| {
        is_uncovered(&project.root, &it)
            && it.journal().iter().any(|step| step.act.may_change_files())
    })
}

/// Whether another conversation has an open debt here. One that has made no call yet counts too, for as
/// long as a turn may last.
fn any_is_open(root: &Path, own: &Conversation) -> bool {
    own.others().any(|other| {
        let part = other.in_tree(root);
        is_uncovered(root, &other)
            || part.debt_changed.elapsed() < LONGEST_COMMAND && Debt::of(&part).is_open
    })
}

fn is_uncovered(root: &Path, conversation: &Conversation) -> bool {
    let size = conversation.journal_size();
    size.is_some() && conversation.in_tree(root).covered_journal != size && {
        let journal = conversation.journal();
        journal.is_empty()
            || journal.iter().any(|step| step.act.roots().iter().any(|it| it == root))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(name: &str) -> Option<Snapshot> {
        Some(Snapshot::of_commit(Some(name.to_owned())))
    }

    #[test]
    fn a_debt_starts_where_the_last_verdict_left_off() {
        // Each step is a prompt, one after calls that had no verdict, or a verdict, on the tree that
        // is named after the colon. Then come the start and the tree whose settings hold.
        for (steps, has_prompts, base, settings, is_open) in [
            ("prompt:a", true, "a", "a", true),
            ("prompt:a prompt:b", true, "a", "b", true),
            ("prompt:a verdict:b", true, "b", "a", false),
            ("prompt:a verdict:b verdict:c", true, "c", "a", false),
            ("prompt:a verdict:b prompt:c", true, "c", "c", true),
            ("prompt:a verdict:b calls:c", true, "b", "c", true),
            ("prompt:a prompt:b verdict:c", true, "c", "b", false),
            ("prompt:a verdict:b", false, "a", "a", false),
        ] {
            let debt = steps.split(' ').fold(Debt::default(), |debt, step| {
                match step.split_once(':').unwrap() {
                    ("verdict", now) => debt.settled(tree(now), Moment::now(), has_prompts),
                    (kind, now) => debt.opened(tree(now), Moment::now(), kind == "calls"),
                }
            });
            let found = (debt.base.clone(), debt.prompt.or(debt.base), debt.is_open);
            assert_eq!(found, (tree(base), tree(settings), is_open), "{steps}");
        }
    }

    #[test]
    fn a_gate_that_has_not_passed_stays_due_through_prompts() {
        let unsettled = BTreeSet::from([CheckId("tests".to_owned())]);
        let debt = Debt { unsettled: unsettled.clone(), ..Debt::default() };
        let debt =
            debt.settled(tree("a"), Moment::now(), true).opened(tree("b"), Moment::now(), false);
        assert_eq!(debt.unsettled, unsettled);
    }
}
