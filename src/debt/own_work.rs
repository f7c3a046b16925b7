//! Which uncommitted files hold nothing but one conversation's work, so that it may undo them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::authors::{Author, Authored};
use super::owed::Owed;
use crate::model::{Deadline, Earlier, lines};
use crate::plan::Project;
use crate::state::{self, conversation::Conversation, edited::Origin};
use crate::sys::fs;

/// The files of earlier turns, with their identities as those left them.
type Remembered = BTreeMap<PathBuf, Option<String>>;

/// Whether every uncommitted change in this file or folder is the conversation's own.
pub fn is_only_agents(
    project: &Project,
    conversation: &Conversation,
    path: &Path,
    deadline: Deadline,
) -> bool {
    let Ok(inside) = path.strip_prefix(&project.root) else { return false };
    let Ok(owed) = Owed::unpinned(project, conversation, None, deadline) else { return false };
    let Some(now) = &owed.now else { return false };
    let own = files(&owed, conversation);
    now.dirty.keys().filter(|file| file.starts_with(inside)).all(|file| own.contains_key(file))
}

/// Called as a turn ends, since the records of its calls go with it.
pub fn remember(owed: &Owed, conversation: &Conversation) {
    if !owed.authored.is_empty() {
        let _ = state::save(&record(&owed.changes.root, conversation), &files(owed, conversation));
    }
}

fn files(owed: &Owed, conversation: &Conversation) -> Remembered {
    let Some(now) = &owed.now else { return Remembered::new() };
    let earlier: Remembered =
        state::load(&record(&owed.changes.root, conversation)).unwrap_or_default();
    let authored: BTreeMap<_, _> = owed.authored.iter().map(|file| (&file.path, file)).collect();
    let was_own = |path: &PathBuf| match owed.changes.base.dirty.get(path) {
        Some(at_start) => earlier.get(path) == Some(at_start),
        None => true,
    };
    let is_own = |(path, identity): &(&PathBuf, &Option<String>)| match authored.get(path) {
        Some(file) => was_own(path) && is_all_agents(owed, file),
        None => earlier.get(*path) == Some(identity),
    };
    now.dirty
        .iter()
        .filter(is_own)
        .map(|(path, identity)| (path.clone(), identity.clone()))
        .collect()
}

/// Whether nobody else has changed the file in this turn.
fn is_all_agents(owed: &Owed, file: &Authored) -> bool {
    match (file.author, &file.origin) {
        (Author::Agent, Origin::New) => true,
        (Author::Agent, Origin::Text(text)) => match owed.changes.at_base(&file.path) {
            Earlier::Text(at_start) => lines::changes(text, &at_start).is_empty(),
            Earlier::New | Earlier::Unknown => false,
        },
        (Author::Agent | Author::AgentInPart, Origin::Snapshot(_)) => true,
        // It changed during one of the agent's commands, and had nobody's changes before.
        (Author::Unsure, _) => true,
        _ => false,
    }
}

fn record(root: &Path, conversation: &Conversation) -> PathBuf {
    conversation.dir.join("own").join(fs::digest([fs::path_bytes(root)]))
}
