//! Each client's wire format, one file each. No other code knows a field of theirs.

mod claude;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::model::{Agent, Reply, Request};
use crate::sys::fs;

pub struct Incoming {
    pub request: Request,
    /// The client's own name for the event, which some replies must repeat.
    event_name: String,
}

/// `named` is the hook's `--agent`.
pub fn parse(_named: Option<Agent>, payload: &[u8]) -> Result<Incoming> {
    let text = fs::decode(payload);
    ensure!(!text.trim().is_empty(), "stdin was empty, where a client sends an event as JSON");
    let payload: Value = serde_json::from_str(&text).context("the event on stdin is not JSON")?;
    ensure!(payload.is_object(), "the event on stdin is not a JSON object");
    claude::parse(&payload)
}

/// `None` is silence.
pub fn render(incoming: &Incoming, reply: &Reply) -> Option<String> {
    (*reply != Reply::default()).then(|| claude::render(incoming, reply).to_string())
}

/// A message for the person, when the event could not be read.
pub fn render_unread(message: &str) -> String {
    json!({ "systemMessage": message }).to_string()
}
