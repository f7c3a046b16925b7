//! Records what fixers and gates have written to the agent's files, so that a later Stop takes neither
//! their work for the person's, nor a file for clean.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::model::{FileReport, Moment};
use crate::project::source;
use crate::session::Owed;
use crate::session::conversation::Conversation;
use crate::session::edited::{Edited, Origin};
use crate::tools::FileJob;

/// Returns whether any fix was written.
pub fn note_fixes(conversation: &Conversation, files: &[FileReport], jobs: &[FileJob]) -> bool {
    let mut has_written = false;
    for (file, job) in files.iter().zip(jobs) {
        let Some(fix) = file.fix.as_ref().filter(|fix| fix.written) else { continue };
        note(conversation, &file.path, || (*job.baseline).clone().into(), fix.after.clone());
        has_written = true;
    }
    has_written
}

/// `written` has the relative paths that each gate changed, and `own` the agent's absolute ones.
pub fn note_gates_work(
    conversation: &Conversation,
    owed: &Owed,
    written: &BTreeMap<String, BTreeSet<PathBuf>>,
    own: &BTreeSet<&Path>,
) {
    for file in owed.authored.iter().filter(|it| written.values().any(|all| all.contains(&it.path)))
    {
        let path = owed.changes.root.join(&file.path);
        if let Some(text) = source::read(&path).ok().filter(|_| own.contains(&*path)) {
            note(conversation, &path, || file.origin.clone(), text);
        }
    }
}

fn note(conversation: &Conversation, path: &Path, origin: impl Fn() -> Origin, latest: String) {
    let first = || Edited::new(path, origin(), String::new());
    let record = conversation.edited(path).unwrap_or_else(first);
    let at = Moment::now().max(record.began.plus(Duration::from_micros(1)));
    conversation.save_edited(&Edited { latest, at, ..record });
}
