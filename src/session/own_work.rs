//! Which uncommitted files hold nothing but one conversation's work, so that it may undo them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::authors::{Author, Authored};
use super::conversation::Conversation;
use super::edited::Origin;
use super::net::Remembered;
use super::owed::Owed;
use super::unseen;
use crate::base::model::{Deadline, Earlier, lines};
use crate::base::state::Large;
use crate::project::Project;

/// Each uncommitted file of a work tree, and whether it is the conversation's own.
pub struct OwnWork(BTreeMap<PathBuf, bool>);

impl OwnWork {
    /// A subagent has only its own part of the conversation's work.
    pub fn read(
        project: &Project,
        conversation: &Conversation,
        subagent: Option<&String>,
        deadline: Deadline,
    ) -> Option<Self> {
        let owed = Owed::with_present_settings(project, conversation, subagent, deadline).ok()?;
        let mut own = files(&owed, conversation);
        if subagent.is_some() {
            let mut others = conversation.journal();
            others.retain(|step| step.subagent.as_ref() != subagent);
            let theirs = unseen::written_paths(&others, &project.root);
            let is_changed = |path: &PathBuf| owed.authored.iter().any(|it| it.path == *path);
            own.retain(|path, _| {
                is_changed(path)
                    && !theirs.contains(path)
                    && !owed.changes.base.dirty.contains_key(path)
            });
        }
        let with_answer = |path: &PathBuf| (project.root.join(path), own.contains_key(path));
        Some(Self(owed.now?.dirty.keys().map(with_answer).collect()))
    }

    /// Whether there are changes in this file or folder, and all are the conversation's. A nested
    /// repository is one change.
    pub fn covers(&self, path: &Path) -> bool {
        let around = path.ancestors().find_map(|it| self.0.get(it));
        let inside = self.0.range(path.to_owned()..).take_while(|(file, _)| file.starts_with(path));
        inside.map(|(_, is_own)| is_own).chain(around).min() == Some(&true)
    }
}

/// Called as a turn ends, since the records of its calls go with it.
pub fn remember(owed: &Owed, conversation: &Conversation) {
    if !owed.authored.is_empty() {
        let own = Large::keep(&files(owed, conversation));
        let _ = conversation.update(|record| record.in_tree(&owed.changes.root).own_files = own);
    }
}

/// The conversation's own files as a turn begins. One that was interrupted has not remembered them.
pub fn so_far(project: &Project, conversation: &Conversation, deadline: Deadline) -> Remembered {
    let root = &project.root;
    let has_written = !unseen::written_paths(&conversation.journal(), root).is_empty();
    let read = || Owed::with_present_settings(project, conversation, None, deadline).ok();
    match has_written.then(read).flatten() {
        Some(owed) => files(&owed, conversation),
        None => remembered(conversation, root),
    }
}

fn remembered(conversation: &Conversation, root: &Path) -> Remembered {
    conversation.in_tree(root).own_files.and_then(|it| it.get()).unwrap_or_default()
}

fn files(owed: &Owed, conversation: &Conversation) -> Remembered {
    let Some(now) = &owed.now else { return Remembered::new() };
    let earlier = remembered(conversation, &owed.changes.root);
    let mut theirs = owed.changes.base.dirty.clone();
    theirs.retain(|path, identity| earlier.get(path) != Some(identity));
    // Someone's work stays theirs when the agent moves it.
    let is_gone = |path: &PathBuf| now.dirty.get(path).is_none_or(Option::is_none);
    let moved: BTreeSet<_> =
        theirs.iter().filter(|(path, _)| is_gone(path)).flat_map(|(_, it)| it).collect();

    let authored: BTreeMap<_, _> = owed.authored.iter().map(|file| (&file.path, file)).collect();
    let mut own = now.dirty.clone();
    own.retain(|path, identity| match authored.get(path) {
        _ if identity.as_ref().is_some_and(|it| moved.contains(it)) => false,
        Some(file) => !theirs.contains_key(path) && is_all_agents(owed, file),
        None => earlier.get(path) == Some(identity),
    });
    own
}

/// Whether nobody else has changed the file in this turn.
fn is_all_agents(owed: &Owed, file: &Authored) -> bool {
    match (file.author, &file.origin) {
        (Author::Agent, Origin::New) => true,
        (Author::Agent, Origin::Text(text)) => match owed.changes.at_base(&file.path) {
            Earlier::Text(at_start) => lines::changes(text, &at_start).is_empty(),
            Earlier::New | Earlier::Unknown => false,
        },
        (Author::Agent, Origin::Snapshot(_)) => true,
        (Author::AgentInPart, Origin::Snapshot(_)) => !owed.changes.existed(&file.path),
        _ => false,
    }
}
