//! What editgate knows about a client, and an event that one has sent.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::settings::SettingsFormat;
use crate::base::model::{Agent, Reply, Request};

pub struct Client {
    pub agent: Agent,
    /// As `--agent` takes it.
    pub name: &'static str,
    pub title: &'static str,
    /// The client whose wiring `init` writes for this one, which is nearly always itself.
    pub wired_as: Agent,
    pub settings: SettingsFormat,
    /// The events that report a new file with this text, and then the end of the turn.
    pub samples: fn(cwd: &Path, file: &Path, text: &str) -> [Value; 2],
    /// The field of a reply that keeps the agent working.
    pub block_field: &'static str,
    /// `named` only settles what the event leaves open, since clients run each other's settings.
    pub(super) sent: fn(payload: &Value, named: Option<Agent>) -> bool,
    pub(super) parse: fn(payload: &Value, named: Option<Agent>) -> Result<Request>,
    /// The JSON objects to print, one to a line.
    pub(super) render: fn(&Incoming, &Reply) -> Vec<Value>,
}

pub struct Incoming {
    pub request: Request,
    /// The client's own name for the event, which some replies must repeat.
    pub(super) event_name: String,
}
