//! Verdicts on a tool call before it runs. Guards stop accidents; they are not a sandbox.

mod facts;
pub mod shell;
pub mod weakening;

use crate::model::{Deadline, Request, ToolCall, Verdict};
use crate::plan::Project;
use crate::state::conversation::Conversation;

/// `None` is no objection.
pub fn judge(
    project: &Project,
    conversation: &Conversation,
    request: &Request,
    call: &ToolCall,
    deadline: Deadline,
) -> Option<Verdict> {
    let ToolCall::Edit(edits) = call else { return None };
    let settings = &project.config_for(&request.cwd).ok()?.guard;
    let loosened = edits.iter().find_map(|edit| weakening::in_edit(project, edit));
    loosened.map(Verdict::Ask).or_else(|| {
        let edits = edits.iter().filter(|_| settings.facts_first);
        facts::first_edit(project, conversation, edits, deadline).map(Verdict::Deny)
    })
}
