//! Each client's wire format and settings, one file each. No other code knows a field of theirs.
//!
//! To add a client, name it in `model::Agent`, describe it in a file here, and list it below.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod fields;
mod gemini;
mod patch;
mod payload;
mod settings;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

pub use claude::{BLOCK_CAP_VARIABLE, deny_rule};
pub use settings::{Hook, Layout, Moment, Settings};

use crate::model::{Agent, Reply, Request};

/// In the order that they are tried on an event. The others imitate Claude Code, so it is last.
pub const CLIENTS: [&Client; 5] =
    [&cursor::CLIENT, &gemini::CLIENT, &copilot::CLIENT, &codex::CLIENT, &claude::CLIENT];

pub fn client(agent: Agent) -> &'static Client {
    match agent {
        Agent::Claude => &claude::CLIENT,
        Agent::Codex => &codex::CLIENT,
        Agent::Gemini => &gemini::CLIENT,
        Agent::Copilot => &copilot::CLIENT,
        Agent::Cursor => &cursor::CLIENT,
    }
}

pub struct Client {
    pub agent: Agent,
    /// As `--agent` takes it.
    pub name: &'static str,
    pub title: &'static str,
    pub settings: Settings,
    /// The events that report a new file with this text, and then the end of the turn.
    pub samples: fn(cwd: &Path, file: &Path, text: &str) -> [Value; 2],
    /// The field of a reply that keeps the agent working.
    pub block_field: &'static str,
    /// `named` only settles what the event leaves open, since clients run each other's settings.
    sent: fn(payload: &Value, named: Option<Agent>) -> bool,
    parse: fn(payload: &Value, named: Option<Agent>) -> Result<Request>,
    /// The JSON objects to print, one to a line.
    render: fn(&Incoming, &Reply) -> Vec<Value>,
}

pub struct Incoming {
    pub request: Request,
    /// The client's own name for the event, which some replies must repeat.
    event_name: String,
}

/// `named` is the hook's `--agent`.
pub fn parse(named: Option<Agent>, payload: &[u8]) -> Result<Incoming> {
    let payload = payload::read(payload)?;
    let sender = CLIENTS.into_iter().find(|client| (client.sent)(&payload, named));
    let request = (sender.unwrap_or(&claude::CLIENT).parse)(&payload, named)?;
    let event_name = fields::text(&payload["hook_event_name"]).unwrap_or_default();
    Ok(Incoming { request, event_name })
}

/// `None` is silence.
pub fn render(incoming: &Incoming, reply: &Reply) -> Option<String> {
    let objects = (client(incoming.request.agent).render)(incoming, reply);
    let said = objects.iter().filter(|object| **object != json!({}));
    let lines: Vec<String> = said.map(Value::to_string).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A message for the person, when the event could not be read.
pub fn render_unread(message: &str) -> String {
    json!({ "systemMessage": message }).to_string()
}
