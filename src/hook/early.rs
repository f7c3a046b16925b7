//! Starts checks in the background while the agent writes, and tells it what they found.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::session::Session;
use crate::base::model::Moment;
use crate::base::model::{FileReport, Finding};
use crate::base::state::Large;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::fs::digest;
use crate::checks::run::{Role, Run, State};
use crate::hook;
use crate::project::Project;
use crate::project::config::Wait;
use crate::project::environment::Environment;
use crate::project::source;
use crate::session::conversation::Conversation;
use crate::session::journal::{Act, Step};
use crate::tools::findings;

/// Findings in a file that the agent edited, and the text that they are about.
#[derive(Serialize, Deserialize)]
pub struct LateFindings {
    pub path: PathBuf,
    pub text_digest: String,
    pub findings: Vec<Finding>,
    /// When the run began, and the digest of the packages that it had.
    pub since: (Moment, String),
    /// Some are a project checker's, which an edit of another file may have mended.
    pub spans_files: bool,
}

pub fn packages(project: &Project) -> String {
    Environment::at(&project.root, &project.root)
        .installation(&project.root, std::iter::empty())
        .digest
}

/// An edit in this work tree has left work for the background.
pub fn want(session: &Session, root: &Path) {
    if let Ok(mut roots) = session.early_roots.lock() {
        roots.insert(root.to_owned());
    }
}

/// At a prompt, the project checkers that have findings run on the tree as it is. Once the turn has
/// changed the packages, nothing else could show which findings are old.
pub fn take_baseline(session: &Session) {
    let (project, record) = (&session.project, WorkTreeRecord::read(&session.project.root));
    let may_start = || project.config_for(&project.root).is_ok_and(|it| it.edit.wait != Wait::All);
    if !record.with_findings.is_empty() && record.pause().is_none() && may_start() {
        Run::start(Role::Early, &session.conversation, &project.root);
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

/// Those that the agent has not heard of, if nothing that they depend on may have changed since.
pub fn take_findings(session: &Session) -> Vec<String> {
    let conversation = &session.conversation;
    let take = |_| conversation.update(|record| record.late_findings.take()).ok()??.get();
    let all: Vec<LateFindings> =
        conversation.read().late_findings.and_then(take).unwrap_or_default();
    let mut files = Vec::new();
    let calls = LazyCell::new(|| conversation.recent_calls());
    for LateFindings { path, text_digest, mut findings, since, spans_files } in all {
        let may_mend = |step: &Step| match step.act {
            Act::Edit { .. } | Act::Unseen { .. } => spans_files,
            _ => step.act.may_change_files(),
        };
        let has_same_packages = |(project, _): (Project, _)| packages(&project) == since.1;
        if calls.iter().any(|step| step.at > since.0 && may_mend(step))
            || !session.locate(&path).is_some_and(has_same_packages)
        {
            continue;
        }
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
