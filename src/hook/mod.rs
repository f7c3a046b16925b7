//! Answers one request from any client: `Request → Plan → Report → Reply`.

mod context;
mod edit;
mod notify;
mod session;
mod shell;
mod stop;

use anyhow::Result;
pub use session::Session;

use crate::model::text::head;
use crate::model::{AGENT_TEXT_LIMIT, Deadline, Event, Reply, Request, ToolCall, Trouble, Verdict};
use crate::tree::turn::Turn;
use crate::{engine, guard, state};

pub fn answer(request: &Request, deadline: Deadline) -> Result<Reply> {
    let session = match request.event {
        Event::Other => return Ok(Reply::default()),
        _ => Session::of(request, deadline),
    };
    let reply = match &request.event {
        Event::SessionStart => {
            session.remember_home();
            engine::worker::warm(&session.project);
            context::answer(&session)
        }
        Event::Prompt { text } => begin_turn(&session, text),
        Event::BeforeTool(call) => {
            let verdict = guard::judge(
                &session.project,
                &session.conversation,
                request,
                call,
                &|_| false,
                deadline,
            );
            if let ToolCall::Shell(call) = call {
                shell::starting(&session, call);
            }
            Reply { verdict, ..Reply::default() }
        }
        Event::AfterTool(ToolCall::Edit(edits)) => edit::after_edits(&session, edits),
        Event::AfterTool(ToolCall::Shell(call)) => shell::ended(&session, call),
        Event::AfterBatch => edit::after_batch(&session),
        Event::Stop(stop) => stop::answer(&session, stop, None)?,
        Event::SubagentStop(stop) if request.subagent.is_some() => {
            stop::answer(&session, stop, request.subagent.as_ref())?
        }
        Event::Notification { message } => notify::tell(&session, message),
        Event::AfterTool(_) | Event::SubagentStop(_) | Event::Other => Reply::default(),
    };
    Ok(within_limits(reply))
}

/// The answer when editgate itself could not go on.
pub fn failed(request: &Request, cause: &str) -> Reply {
    let session = Session::of(request, Deadline::after(std::time::Duration::from_millis(300)));
    let trouble = Trouble::serious(format!("The checks did not finish: {cause}."));
    within_limits(match &request.event {
        Event::Stop(stop) => stop::unchecked(&session, stop, None, trouble),
        Event::SubagentStop(stop) => {
            stop::unchecked(&session, stop, request.subagent.as_ref(), trouble)
        }
        event => {
            let concerns_agent = matches!(event, Event::AfterTool(_) | Event::AfterBatch);
            let mut reply = Reply::default();
            session.tell_once(&mut reply, [&Trouble { concerns_agent, ..trouble }]);
            reply
        }
    })
}

fn begin_turn(session: &Session, prompt: &str) -> Reply {
    let Session { conversation, request, .. } = session;
    session.remember_home();
    let mut blocks = conversation.blocks(None);
    let is_our_block = !blocks.headline.is_empty() && prompt.contains(&blocks.headline);
    if !is_our_block {
        let mut turn = Turn::load(conversation);
        // The gates that blocked an interrupted turn have still not passed.
        let failing = if turn.pending { blocks.failing } else { <_>::default() };
        blocks = state::blocks::Blocks { failing, ..<_>::default() };
        turn.begin(
            &session.project,
            &crate::sys::fs::resolve(&request.cwd),
            conversation.has_journal(),
            session.deadline,
        );
        turn.save(conversation);
    }
    blocks.prompt_id.clone_from(&request.prompt_id);
    let _ = conversation.save_blocks(None, &blocks);
    Reply::default()
}

/// Each handler keeps to a far smaller budget. This holds for whatever they are given.
fn within_limits(mut reply: Reply) -> Reply {
    // Room for a client's own prefix, such as the one that turns `ask` into a denial.
    let fit = |text: &str| head(text, AGENT_TEXT_LIMIT - 200).into_owned();
    for notes in
        [&mut reply.for_agent, &mut reply.for_person].into_iter().filter(|notes| !notes.is_empty())
    {
        *notes = vec![fit(&notes.join("\n"))];
    }
    if let Some(Verdict::Block(reason) | Verdict::Deny(reason) | Verdict::Ask(reason)) =
        &mut reply.verdict
    {
        *reason = fit(reason);
    }
    reply
}
