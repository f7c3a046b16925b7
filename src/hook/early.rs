//! Starts checks in the background while the agent writes, and tells it what they found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::session::Session;
use crate::base::model::{FileReport, Finding};
use crate::base::state;
use crate::base::sys::fs::digest;
use crate::checks::background::{Order, Purpose};
use crate::hook;
use crate::project::source;
use crate::session::conversation::Conversation;
use crate::tools::findings;

/// Findings in a file that the agent edited, and the text that they are about.
#[derive(Serialize, Deserialize)]
pub struct LateFindings {
    pub path: PathBuf,
    pub text_digest: String,
    pub findings: Vec<Finding>,
}

/// An edit in this work tree has left work for the background.
pub fn want(session: &Session, root: &Path) {
    if let Ok(mut roots) = session.early_roots.lock() {
        roots.insert(root.to_owned());
    }
}

/// The command that they gave way to has ended.
pub fn resume(session: &Session) {
    wanted(&session.conversation).iter().for_each(|root| want(session, root));
}

/// Comes last in a hook, once the formatters have written.
pub fn start_if_wanted(session: &Session) {
    let roots = session.early_roots.lock().map(|roots| roots.clone()).unwrap_or_default();
    if roots.is_empty() {
        return;
    }
    let conversation = &session.conversation;
    let earlier = wanted(conversation);
    if !roots.is_subset(&earlier) {
        let _ = state::save(&conversation.dir.join("early"), &(&earlier | &roots));
    }
    for root in &roots {
        Order::new(Purpose::Early, conversation, root).place();
    }
}

/// A Stop has judged everything, so nothing is left to start or to tell.
pub fn end(conversation: &Conversation) {
    if std::fs::remove_file(conversation.dir.join("early")).is_ok() {
        Order::of(conversation)
            .iter()
            .filter(|it| it.purpose == Purpose::Early)
            .for_each(Order::cancel);
        let _ = std::fs::remove_file(conversation.dir.join("late"));
    }
}

fn wanted(conversation: &Conversation) -> BTreeSet<PathBuf> {
    state::load(&conversation.dir.join("early")).unwrap_or_default()
}

pub fn leave_findings(conversation: &Conversation, found: &[LateFindings]) {
    if !found.is_empty() {
        let _ = state::save(&conversation.dir.join("late"), &found);
    }
}

/// Those that the agent has not heard of, in files that are still as they were.
pub fn take_findings(session: &Session) -> Vec<String> {
    let (conversation, record) = (&session.conversation, session.conversation.dir.join("late"));
    let Some(all) = state::load::<Vec<LateFindings>>(&record) else { return Vec::new() };
    let _ = std::fs::remove_file(record);
    let mut files = Vec::new();
    for LateFindings { path, text_digest, mut findings } in all {
        let text = source::read(&path).ok().filter(|text| digest([text]) == text_digest);
        let Some((text, mut edited)) = text.zip(conversation.edited(&path)) else { continue };
        let lines: Vec<_> = text.lines().collect();
        findings.retain(|finding| {
            let identity = findings::identity(finding, &lines);
            let topic = format!("late {path:?} {:?} {identity}", edited.began);
            let is_news =
                !edited.told.contains(&identity) && conversation.first_time(&topic) != Some(false);
            edited.told.extend(is_news.then_some(identity));
            is_news
        });
        conversation.save_edited_unless_newer(&edited);
        files.push(FileReport { path, findings, ..FileReport::default() });
    }
    hook::edit_notes::notes(&files, &session.project.root)
}
