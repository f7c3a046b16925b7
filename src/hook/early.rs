//! Starts checks in the background while the agent writes, and tells it what they found.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::session::Session;
use crate::base::model::{FileReport, Finding};
use crate::base::state::Large;
use crate::base::sys::fs::digest;
use crate::checks::run::{Role, Run, State};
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
    session.conversation.read().early_roots.iter().for_each(|root| want(session, root));
}

/// Comes last in a hook, once the formatters have written.
pub fn start_if_wanted(session: &Session) {
    let roots = session.early_roots.lock().map(|roots| roots.clone()).unwrap_or_default();
    if roots.is_empty() {
        return;
    }
    let conversation = &session.conversation;
    let _ = conversation.update(|record| record.early_roots.extend(roots.iter().cloned()));
    for root in &roots {
        Run::start(Role::Early, conversation, root);
    }
}

/// A Stop has checked everything, so nothing is left to start or to tell.
pub fn end(conversation: &Conversation) {
    let early = Run::in_background(conversation).into_iter().filter(|it| it.role == Role::Early);
    early.for_each(|run| run.ask(State::CalledOff));
    let _ = conversation.update(|it| (it.early_roots, it.late_findings) = Default::default());
}

pub fn leave_findings(conversation: &Conversation, found: &[LateFindings]) {
    if !found.is_empty() {
        let _ = conversation.update(|record| record.late_findings = Large::keep(&found));
    }
}

/// Those that the agent has not heard of, in files that are still as they were.
pub fn take_findings(session: &Session) -> Vec<String> {
    let conversation = &session.conversation;
    let take = |_| conversation.update(|record| record.late_findings.take()).ok()??.get();
    let all: Vec<LateFindings> =
        conversation.read().late_findings.and_then(take).unwrap_or_default();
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
