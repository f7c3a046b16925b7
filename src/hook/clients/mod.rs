//! Each client's wire format and settings, one file each. No other code reads their events.
//!
//! To add a client, name it in `model::Agent`, describe it in a file here, and list it below.

mod claude;
mod client;
mod codex;
mod copilot;
mod cursor;
mod fields;
mod gemini;
mod opencode;
mod patch;
mod payload;
mod search;
mod settings;
#[cfg(test)]
mod tests;
mod vscode;

use anyhow::Result;
use serde_json::{Value, json};

pub use claude::{BLOCK_CAP_VARIABLE, deny_rule};
pub use client::{Client, Incoming};
pub use settings::{Hindrance, HookLayout, HookPoint, HookSpec, RootPath};

use crate::base::model::{Agent, Event, Reply, ToolCall};

/// In the order that they are tried on an event. The others imitate Claude Code, so it is last.
pub const CLIENTS: [&Client; 7] = [
    &opencode::CLIENT,
    &cursor::CLIENT,
    &vscode::CLIENT,
    &gemini::CLIENT,
    &copilot::CLIENT,
    &codex::CLIENT,
    &claude::CLIENT,
];

pub fn client(agent: Agent) -> &'static Client {
    match agent {
        Agent::Claude => &claude::CLIENT,
        Agent::Codex => &codex::CLIENT,
        Agent::Gemini => &gemini::CLIENT,
        Agent::Copilot => &copilot::CLIENT,
        Agent::Cursor => &cursor::CLIENT,
        Agent::Opencode => &opencode::CLIENT,
        Agent::Vscode => &vscode::CLIENT,
    }
}

/// `named` is the hook's `--agent`.
pub fn parse(named: Option<Agent>, payload: &[u8]) -> Result<Incoming> {
    let payload = payload::read(payload)?;
    let sender = CLIENTS.into_iter().find(|client| (client.sent)(&payload, named));
    let mut request = (sender.unwrap_or(&claude::CLIENT).parse)(&payload, named)?;
    if let Event::BeforeTool(ToolCall::Search { options, .. }) = &mut request.event {
        *options = search::options(request.agent, &payload);
    }
    let event_name = fields::text(&payload["hook_event_name"]).unwrap_or_default();
    Ok(Incoming { request, event_name })
}

/// `None` is silence.
pub fn render(incoming: &Incoming, reply: &Reply) -> Option<String> {
    let objects = (client(incoming.request.agent).render)(incoming, reply);
    let lines: Vec<String> = objects.iter().map(Value::to_string).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A message for the person, when the event could not be read.
pub fn render_unread(message: &str) -> String {
    json!({ "systemMessage": message }).to_string()
}
