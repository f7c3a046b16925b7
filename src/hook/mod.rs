//! Answers one request from any client: `Request → Plan → Report → Reply`.

pub mod background;
mod before_git;
mod calls;
pub mod clients;
mod context;
mod early;
mod edit;
mod edit_notes;
mod excuse;
mod losses;
mod notify;
mod pending;
mod prompt;
mod session;
mod shell;
mod stop;

use anyhow::Result;
use session::Session;

use crate::base::model::text::head;
use crate::base::model::{
    AGENT_TEXT_LIMIT, Deadline, Event, Objection, Problem, Reply, Request, ToolCall,
};
use crate::project::environment;
use crate::{guard, tools};

pub fn answer(request: &Request, deadline: Deadline) -> Result<Reply> {
    let session = match request.event {
        Event::Other => return Ok(Reply::default()),
        _ => Session::of(request, deadline),
    };
    calls::note_other_tools(&session);
    let mut reply = match &request.event {
        Event::SessionStart => {
            session.remember_home();
            environment::agent::remember(&session.project.root);
            tools::worker::warm(&session.project);
            context::answer(&session)
        }
        Event::Prompt { text } => prompt::answer(&session, text),
        Event::BeforeTool(call) => before_tool(&session, call),
        Event::AfterTool(ToolCall::Edit(edits)) => {
            losses::after_edits(&session, edits);
            edit::after_edits(&session, edits)
        }
        Event::AfterTool(ToolCall::Shell(call)) => {
            excuse::ended(&session, call);
            shell::ended(&session, call)
        }
        Event::AfterBatch => edit::after_batch(&session),
        Event::Stop(stop) => {
            // After the checks, so that a loss is not used up by a Stop that breaks down.
            let mut reply = stop::answer(&session, stop, None)?;
            reply.for_person.splice(..0, losses::at_stop(&session));
            reply
        }
        Event::SubagentStop(stop) if request.subagent.is_some() => {
            stop::answer(&session, stop, request.subagent.as_ref())?
        }
        Event::Notification { message } => notify::tell(&session, message),
        Event::AfterTool(_) | Event::SubagentStop(_) | Event::Other => Reply::default(),
    };
    if matches!(request.event, Event::AfterTool(_) | Event::AfterBatch) {
        reply.for_agent.extend(early::take_findings(&session));
        early::start_if_wanted(&session);
    }
    let is_block = matches!(reply.objection, Some(Objection::Block(_)));
    if request.subagent.is_none() && (is_block || matches!(request.event, Event::Prompt { .. })) {
        reply.for_agent.extend(losses::take_untold(&session.conversation));
    }
    if matches!(request.event, Event::Prompt { .. } | Event::Stop(_)) {
        let time = std::time::Duration::from_secs(1).min(deadline.remaining() / 2);
        crate::base::state::outdated::remove(Deadline::after(time));
    }
    Ok(within_limits(reply))
}

fn before_tool(session: &Session, call: &ToolCall) -> Reply {
    let Session { project, conversation, request, deadline, .. } = session;
    let objection = guard::objection(project, conversation, request, call, *deadline);
    match call {
        _ if matches!(objection, Some(Objection::Deny(_))) => {}
        ToolCall::Edit(edits) => calls::before_edits(session, edits),
        ToolCall::Shell(call) => {
            let mut reply = before_git::answer(session, call, objection.is_some());
            reply.objection = (reply.objection)
                .or_else(|| shell::starting(session, call))
                .or(objection)
                .or_else(|| excuse::asked(session, call));
            return reply;
        }
        _ => {}
    }
    Reply { objection, ..Reply::default() }
}

/// For a hook that runs beside Stop and may outlast it: the text with which to wake the agent, if
/// the checks that Stop did not wait for fail.
pub fn wake(request: &Request, deadline: Deadline) -> Option<String> {
    let Event::Stop(stop) = &request.event else { return None };
    let reason = stop::wake(&Session::of(request, deadline), stop)?;
    Some(fit(&reason))
}

/// The answer when editgate itself could not go on.
pub fn failed(request: &Request, cause: &str) -> Reply {
    let session = Session::of(request, Deadline::after(std::time::Duration::from_millis(300)));
    within_limits(match &request.event {
        Event::Stop(stop) => stop::unchecked(&session, stop, None, cause),
        Event::SubagentStop(stop) => {
            stop::unchecked(&session, stop, request.subagent.as_ref(), cause)
        }
        Event::BeforeTool(_) if before_git::owes_verdict_on_push() => {
            before_git::unchecked_push(cause)
        }
        event => {
            let message = format!("The checks did not finish: {cause}.");
            let problem = match event {
                Event::AfterTool(_) | Event::AfterBatch => Problem::blocking(message),
                _ => Problem::new(&message, &message),
            };
            let mut reply = Reply::default();
            session.tell_once(&mut reply, [&problem]);
            reply
        }
    })
}

/// Each handler keeps to a far smaller budget. This holds for whatever they are given.
fn within_limits(mut reply: Reply) -> Reply {
    for notes in
        [&mut reply.for_agent, &mut reply.for_person].into_iter().filter(|notes| !notes.is_empty())
    {
        *notes = vec![fit(&notes.join("\n"))];
    }
    if let Some(Objection::Block(reason) | Objection::Deny(reason) | Objection::Ask(reason)) =
        &mut reply.objection
    {
        *reason = fit(reason);
    }
    reply
}

/// With room for a client's own prefix, such as the one that turns `ask` into a denial.
fn fit(text: &str) -> String {
    head(text, AGENT_TEXT_LIMIT - 200).into_owned()
}
