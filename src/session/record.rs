//! One conversation's debt in one work tree, as it is stored, opened and settled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use super::journal::Act;
use super::witness;
use crate::base::model::{CheckId, Deadline, Moment};
use crate::base::state;
use crate::base::sys::fs::{digest, path_bytes, upward};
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
        state::load(&path(root, conversation)).unwrap_or_default()
    }

    pub fn save(&self, root: &Path, conversation: &Conversation) {
        if state::save(&path(root, conversation), self).is_err() {
            // An older start must not stand in for this one.
            Self::forget(root, conversation);
        }
    }

    pub fn forget(root: &Path, conversation: &Conversation) {
        let _ = std::fs::remove_file(path(root, conversation));
    }

    /// Records the tree and its settings as the agent finds them. What is owed already stays so.
    pub fn open(project: &Project, conversation: &Conversation, cwd: &Path, deadline: Deadline) {
        let root = &project.root;
        let dirs = upward(cwd, root).chain([&**root]);
        let configs: BTreeMap<_, _> =
            dirs.filter_map(|dir| Some((dir.to_owned(), Written::read(dir).ok()?))).collect();
        // Outside git, a folder without a configuration may be anything, even the home folder.
        if project.git.is_none() && configs.values().all(Written::is_empty) {
            return;
        }
        let (earlier, now) =
            (Self::load(root, conversation), Snapshot::take(project, deadline).ok());
        now.iter().for_each(|now| now.keep_texts(root, unfit_to_store(project)));
        let has_calls = conversation.journal().iter().any(|step| step.act.roots().contains(root));
        let mut debt = match earlier.is_open || has_calls {
            true => Self { prompt: now, was_interrupted: true, blocked: None, ..earlier },
            false => Self { base: now, unsettled: earlier.unsettled, ..Self::default() },
        };
        debt.is_unbounded |= !witness::open(project);
        Self { is_open: true, configs, ..debt }.save(root, conversation);
    }

    /// The changes up to `now` have had their verdict. An agent can be woken again with no prompt,
    /// and then its work is compared with this tree.
    pub fn settle(mut self, project: &Project, conversation: &Conversation, now: Option<Snapshot>) {
        let root = &project.root;
        if let Some(at) = last_write(root, conversation) {
            let _ = state::save(&last_write_path(root, conversation), &at);
        }
        if conversation.turn().began.is_some() && self.base != now {
            now.iter().for_each(|now| now.keep_texts(root, unfit_to_store(project)));
            let base = std::mem::replace(&mut self.base, now);
            self.prompt = self.prompt.or(base);
        }
        let Self { base, prompt, configs, unsettled, .. } = self;
        Self { base, prompt, configs, unsettled, ..Self::default() }.save(root, conversation);
        if !any_is_open(root, conversation) {
            witness::close(project);
        }
    }

    /// Another conversation has judged this one's changes for it, so no third one need do so.
    pub fn cover(root: &Path, conversation: &Conversation) {
        let may_still_write = conversation.journal().iter().any(|step| {
            matches!(step.act, Act::Lingers { .. }) && step.at.elapsed() < LONGEST_COMMAND
        });
        if !may_still_write {
            let _ = state::save(&cover_path(root, conversation), &conversation.journal_size());
        }
    }
}

/// The other conversations that changed this work tree, got no verdict, and have made no call since
/// this moment. One that is still at work answers for itself.
pub fn left_by_others(root: &Path, own: &Conversation, since: Option<Moment>) -> Vec<Conversation> {
    let is_quiet = |other: &Conversation| {
        let last = other.journal().into_iter().rfind(|step| step.act.acts());
        last.zip(since).is_none_or(|(step, since)| step.at < since)
    };
    own.others().filter(|other| is_uncovered(root, other) && is_quiet(other)).collect()
}

/// Whether another conversation has made a call since this moment that may have written here.
pub(super) fn another_has_written(root: &Path, own: &Conversation, since: Moment) -> bool {
    own.others().any(|other| {
        let judged = || state::load(&last_write_path(root, &other));
        last_write(root, &other).or_else(judged).is_some_and(|at| at > since)
    })
}

/// When a conversation's calls in this work tree last had a verdict, its own or another's.
pub(super) fn last_verdict(root: &Path, conversation: &Conversation) -> Option<Moment> {
    let records = [last_write_path(root, conversation), cover_path(root, conversation)];
    records.iter().flat_map(|path| path.metadata()).map(|it| Moment::of_change(&it)).max()
}

/// Among the calls that have had no verdict.
fn last_write(root: &Path, conversation: &Conversation) -> Option<Moment> {
    let is_write = |act: &Act| act.acts() && act.roots().iter().any(|it| it == root);
    conversation.journal().iter().rfind(|step| is_write(&step.act)).map(|step| step.at)
}

/// Whether some conversation has made calls in this work tree that no Stop has judged.
pub fn is_owed(project: &Project) -> bool {
    Conversation::all(project.identity()).any(|it| {
        is_uncovered(&project.root, &it) && it.journal().iter().any(|step| step.act.acts())
    })
}

/// One that has made no call yet counts too, for as long as a turn may last.
fn any_is_open(root: &Path, own: &Conversation) -> bool {
    own.others().any(|other| {
        let opened = path(root, &other).metadata().ok().as_ref().map(Moment::of_change);
        let is_recent = opened.is_some_and(|at| at.elapsed() < LONGEST_COMMAND);
        is_uncovered(root, &other) || is_recent && Debt::load(root, &other).is_open
    })
}

fn is_uncovered(root: &Path, conversation: &Conversation) -> bool {
    let size = conversation.journal_size();
    size.is_some() && state::load(&cover_path(root, conversation)) != Some(size) && {
        let journal = conversation.journal();
        journal.is_empty()
            || journal.iter().any(|step| step.act.roots().iter().any(|it| it == root))
    }
}

fn path(root: &Path, conversation: &Conversation) -> PathBuf {
    state::of_work_tree(root).join(format!("debt-{}", conversation.name()))
}

fn last_write_path(root: &Path, conversation: &Conversation) -> PathBuf {
    conversation.dir.join("wrote").join(digest([path_bytes(root)]))
}

fn cover_path(root: &Path, conversation: &Conversation) -> PathBuf {
    conversation.dir.join("covered").join(digest([path_bytes(root)]))
}
