//! The pieces of events and replies that several clients have in common.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::base::formats::document::strings;
use crate::base::model::text::clip;
use crate::base::model::{
    AGENT_TEXT_LIMIT, Agent, Change, Earlier, Event, FileEdit, Objection, OtherTool, Replacement,
    Reply, Request, ShellCall, ShellKind, Stop, ToolCall,
};
use crate::base::sys::fs;
use crate::base::sys::paths::native;

/// The shell of a client that has one tool for whichever the system uses.
pub const SYSTEM_SHELL: ShellKind =
    if cfg!(windows) { ShellKind::PowerShell } else { ShellKind::Posix };

/// What most clients' requests hold. Each client fills in what else it knows.
pub fn request(agent: Agent, conversation: &Value, cwd: PathBuf, event: Event) -> Request {
    /// How the prompts begin that clients write themselves.
    const MACHINE_MADE: [&str; 7] = [
        "<task-notification>",
        "<teammate-message",
        "<channel ",
        "<hook_prompt",
        "<subagent_notification>",
        "<system_notification>",
        "System: Please continue.",
    ];
    let is_machine_made = matches!(&event, Event::Prompt { text }
        if MACHINE_MADE.iter().any(|start| text.trim_start().starts_with(start)));
    Request {
        agent,
        conversation: text(conversation).unwrap_or_default(),
        prompt_id: None,
        subagent: None,
        cwd,
        project_dir: None,
        event,
        is_from_person: !is_machine_made,
        is_attended: false,
        can_ask: false,
        other_tools: Vec::new(),
    }
}

/// A call to a tool that editgate does not know.
pub fn other_tool(name: &Value, input: &Value, cwd: &Path) -> Option<OtherTool> {
    let mut paths = Vec::new();
    let mut unread = vec![input];
    while let Some(value) = unread.pop() {
        match value {
            Value::Array(items) => unread.extend(items),
            Value::Object(members) => unread.extend(members.values()),
            Value::String(text) if !text.contains('\n') => paths.push(cwd.join(&*native(text))),
            _ => {}
        }
    }
    paths.retain(|path| path.is_file());
    paths.sort();
    paths.dedup();
    Some(OtherTool { name: text(name)?, paths })
}

/// The unknown tool that has just run, for a client that reports each call by itself.
pub fn other_tools(event: &Event, name: &Value, input: &Value, cwd: &Path) -> Vec<OtherTool> {
    let is_other = matches!(event, Event::AfterTool(ToolCall::Other));
    is_other.then(|| other_tool(name, input, cwd)).flatten().into_iter().collect()
}

pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub fn has(payload: &Value, key: &str) -> bool {
    payload.get(key).is_some()
}

pub fn event_name(payload: &Value) -> Result<&str> {
    payload["hook_event_name"].as_str().context("the event has no hook_event_name")
}

/// The folder that `value` names, or else the hook's own.
pub fn folder(value: &Value) -> Result<PathBuf> {
    let named = value.as_str().filter(|dir| !dir.is_empty());
    std::path::absolute(&*native(named.unwrap_or(".")))
        .context("the event's folder cannot be found")
}

pub fn folder_variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name)?;
    let value = value.to_str().map(|text| native(text).into_owned().into()).unwrap_or(value);
    std::path::absolute(value).ok()
}

pub fn path(input: &Value, key: &str, cwd: &Path) -> Result<PathBuf> {
    let path = input[key].as_str().with_context(|| format!("the tool call has no {key}"))?;
    Ok(cwd.join(&*native(path)))
}

pub fn edit(path: PathBuf, before: Earlier, change: Change) -> ToolCall {
    ToolCall::Edit(vec![FileEdit { path, moved_from: None, before, change }])
}

/// What a call that creates `path` finds there. Until it has run, the disk knows better.
pub fn before_creation(path: &Path, has_run: bool) -> Earlier {
    if has_run || !path.exists() { Earlier::New } else { Earlier::Unknown }
}

/// What the client says the file held before the call.
pub fn earlier(is_new: bool, original: &Value) -> Earlier {
    if is_new { Earlier::New } else { text(original).map_or(Earlier::Unknown, Earlier::Text) }
}

pub fn written(content: &Value) -> Change {
    text(content).map_or(Change::Unknown, Change::Write)
}

/// `keys` name the old text and the new in each of `edits`.
pub fn replaced<'a>(edits: impl IntoIterator<Item = &'a Value>, keys: [&str; 2]) -> Change {
    let replacement = |edit: &Value| {
        let all =
            ["replace_all", "replaceAll", "allow_multiple"].iter().any(|key| edit[key] == true);
        Some(Replacement { old: text(&edit[keys[0]])?, new: text(&edit[keys[1]])?, all })
    };
    let replacements: Option<Vec<_>> = edits.into_iter().map(replacement).collect();
    replacements.filter(|list| !list.is_empty()).map_or(Change::Unknown, Change::Replace)
}

pub fn shell(input: &Value, kind: ShellKind, milliseconds: &Value) -> ShellCall {
    let duration = milliseconds.as_f64().and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
    let command = text(&input["command"]).unwrap_or_default();
    ShellCall { command, kind, duration, ..ShellCall::default() }
}

/// `paths` is one path or a list. Several become one glob of alternatives.
pub fn search(paths: &Value, glob: &Value, cwd: &Path) -> ToolCall {
    let (path, glob) = match strings(paths).collect::<Vec<_>>()[..] {
        [] => (cwd.to_owned(), text(glob)),
        [path] if !path.contains('*') => (cwd.join(&*native(path)), text(glob)),
        ref several => {
            let relative = several.iter().map(|path| fs::relative(&cwd.join(&*native(path)), cwd));
            let alternatives: Vec<String> = relative.chain(text(glob)).collect();
            (cwd.to_owned(), Some(format!("{{{}}}", alternatives.join(","))))
        }
    };
    ToolCall::Search { path, glob, options: Vec::new() }
}

/// A failed shell command may have written files. Any other failed call did nothing.
pub fn after_failure(call: Result<ToolCall>) -> Event {
    match call {
        Ok(ToolCall::Shell(call)) => {
            Event::AfterTool(ToolCall::Shell(ShellCall { succeeded: Some(false), ..call }))
        }
        _ => Event::Other,
    }
}

pub fn stop(payload: &Value) -> Stop {
    Stop { follows_block: payload["stop_hook_active"] == true, ..Stop::default() }
}

pub fn prompt(payload: &Value) -> Event {
    Event::Prompt { text: text(&payload["prompt"]).unwrap_or_default() }
}

/// Only a notification that the agent is waiting counts, and not one that a login worked.
pub fn notification(payload: &Value) -> Event {
    let waits = |kind: &str| {
        ["prompt", "dialog", "needs_input", "Permission"].iter().any(|part| kind.contains(part))
    };
    if !payload["notification_type"].as_str().is_none_or(waits) {
        return Event::Other;
    }
    Event::Notification { message: text(&payload["message"]).unwrap_or_default() }
}

/// The objects to print for an answer, which are none if it says nothing.
pub fn unless_empty(answer: Value) -> Vec<Value> {
    Vec::from_iter(Some(answer).filter(|answer| *answer != serde_json::json!({})))
}

pub fn joined(lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The note for the model, on the events that take one. At Stop it would be refused, or act as a block.
pub fn context(event: &Event, reply: &Reply) -> Option<String> {
    let takes_one = !matches!(
        event,
        Event::Stop(_) | Event::SubagentStop(_) | Event::Notification { .. } | Event::Other
    );
    joined(&reply.for_agent).filter(|_| takes_one)
}

/// The reason of a block, with any notes for the model after it.
pub fn block(reply: &Reply) -> Option<String> {
    let Some(Objection::Block(reason)) = &reply.objection else { return None };
    let whole = [std::slice::from_ref(reason), &reply.for_agent].concat().join("\n");
    Some(clip(&whole, AGENT_TEXT_LIMIT).into_owned())
}

/// The decision on a call and its reason, for a client that can ask the person.
pub fn permission(reply: &Reply) -> Option<(&'static str, String)> {
    match &reply.objection {
        Some(Objection::Deny(reason)) => Some(("deny", reason.clone())),
        Some(Objection::Ask(reason)) => Some(("ask", reason.clone())),
        _ => None,
    }
}

/// The reason to refuse a call, for a client that cannot ask the person.
pub fn denial(reply: &Reply) -> Option<String> {
    const ASK: &str = "This needs the person's consent, which this client cannot ask for. \
                       Do not work around it: ask the person to do it.";
    match &reply.objection {
        Some(Objection::Deny(reason)) => Some(reason.clone()),
        Some(Objection::Ask(reason)) => {
            Some(format!("{}\n{ASK}", clip(reason, AGENT_TEXT_LIMIT - ASK.len() - 1)))
        }
        _ => None,
    }
}

/// An object of the fields that have a value.
pub fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Value {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
