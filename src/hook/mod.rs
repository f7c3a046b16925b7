//! Answers one request from any client: `Request → Plan → Report → Reply`.

mod context;
mod notify;

use anyhow::Result;

use crate::guard;
use crate::model::{Deadline, Event, Reply, Request};
use crate::plan::Project;
use crate::state::conversation::Conversation;

/// What every handler needs to know about the call.
pub struct Session<'a> {
    pub request: &'a Request,
    /// The work tree that the agent is in, or else the one that the conversation started in.
    pub project: Project,
    pub conversation: Conversation,
    pub deadline: Deadline,
}

pub fn answer(request: &Request, deadline: Deadline) -> Result<Reply> {
    let project = Project::around(request.project_dir.as_ref().unwrap_or(&request.cwd));
    let conversation = Conversation::of(&request.conversation, project.identity());
    let session = Session { request, project, conversation, deadline };
    Ok(match &request.event {
        Event::SessionStart => context::answer(&session),
        Event::BeforeTool(call) => {
            let verdict =
                guard::judge(&session.project, &session.conversation, request, call, deadline);
            Reply { verdict, ..Reply::default() }
        }
        Event::Notification { message } => notify::tell(&session, message),
        _ => Reply::default(),
    })
}

/// The answer when editgate itself could not go on.
pub fn failed(_: &Request, cause: &str) -> Reply {
    Reply { for_person: vec![format!("editgate checked nothing: {cause}.")], ..Reply::default() }
}
