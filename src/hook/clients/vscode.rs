//! VS Code's own agent, as its documentation and source describe it. It runs the wiring of Copilot
//! CLI and of Claude Code, ignores their matchers, and sends Claude Code's events for its own tools.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::client::{Client, Incoming};
use super::fields::{self, has, text};
use super::settings::SettingsFormat;
use super::{claude, copilot, patch};
use crate::base::model::{
    Agent, Change, Earlier, Event, FileEdit, Reply, Request, ShellCall, ToolCall,
};
use crate::base::sys::fs;

pub const CLIENT: Client = Client {
    agent: Agent::Vscode,
    name: "vscode",
    title: "VS Code",
    settings: SettingsFormat { approval: "trust the workspace", ..copilot::CLIENT.settings },
    sent,
    parse,
    render,
    ..copilot::CLIENT
};

fn sent(payload: &Value, named: Option<Agent>) -> bool {
    let holds = |key: &str, part| payload[key].as_str().is_some_and(|text| text.contains(part));
    has(payload, "timestamp")
        && (holds("transcript_path", ".copilot-chat")
            || holds("tool_use_id", "__vscode")
            || named == Some(Agent::Vscode))
}

fn parse(payload: &Value, _: Option<Agent>) -> Result<Request> {
    let cwd = fields::folder(&payload["cwd"])?;
    let event = match fields::event_name(payload)? {
        "SessionStart" => Event::SessionStart,
        "UserPromptSubmit" => fields::prompt(payload),
        "PreToolUse" => Event::BeforeTool(tool_call(payload, &cwd, false)?),
        "PostToolUse" => Event::AfterTool(tool_call(payload, &cwd, true)?),
        "Stop" => Event::Stop(fields::stop(payload)),
        // A subagent's edits are reported as the main agent's, so they are checked at its Stop.
        _ => Event::Other,
    };
    Ok(Request {
        project_dir: Some(cwd.clone()),
        ..fields::request(Agent::Vscode, &payload["session_id"], cwd, event)
    })
}

fn tool_call(payload: &Value, cwd: &Path, has_run: bool) -> Result<ToolCall> {
    let input = &payload["tool_input"];
    let path = || fields::path(input, "filePath", cwd);
    Ok(match payload["tool_name"].as_str().unwrap_or_default() {
        "create_file" => {
            // It refuses a file that exists, and the hook is not told.
            let is_new = match fs::read_text(&path()?) {
                Ok(found) => has_run && input["content"] == found,
                Err(_) => !path()?.exists(),
            };
            let before = if is_new { Earlier::New } else { Earlier::Unknown };
            fields::edit(path()?, before, fields::written(&input["content"]))
        }
        "replace_string_in_file" => replacements(std::slice::from_ref(input), cwd)?,
        "multi_replace_string_in_file" => {
            replacements(input["replacements"].as_array().map_or(&[], Vec::as_slice), cwd)?
        }
        "insert_edit_into_file" | "edit_notebook_file" => {
            fields::edit(path()?, Earlier::Unknown, Change::Unknown)
        }
        "apply_patch" => {
            let patch = text(&input["input"]).context("the tool call has no patch")?;
            ToolCall::Edit(patch::edits(&patch, cwd, has_run))
        }
        "run_in_terminal" => ToolCall::Shell(ShellCall {
            in_background: input["isBackground"] == true || input["mode"] == "async",
            ..fields::shell(input, fields::SYSTEM_SHELL, &Value::Null)
        }),
        "read_file" => ToolCall::Read { path: path()? },
        "grep_search" => fields::search(&Value::Null, &input["includePattern"], cwd),
        _ => ToolCall::Other,
    })
}

/// One edit for each file that the replacements name.
fn replacements(list: &[Value], cwd: &Path) -> Result<ToolCall> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for item in list {
        let path = fields::path(item, "filePath", cwd)?;
        if edits.iter().all(|edit| edit.path != path) {
            let in_file = list.iter().filter(|other| other["filePath"] == item["filePath"]);
            let change = fields::replaced(in_file, ["oldString", "newString"]);
            edits.push(FileEdit { path, moved_from: None, before: Earlier::Unknown, change });
        }
    }
    Ok(ToolCall::Edit(edits))
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    let mut answer = claude::answer(incoming, reply, fields::permission(reply));
    if let (Some(reason), Some(keys)) = (fields::block(reply), answer.as_object_mut()) {
        keys.retain(|key, _| key == "systemMessage");
        answer["hookSpecificOutput"] = serde_json::json!({
            "hookEventName": incoming.event_name, "decision": "block", "reason": reason,
        });
    }
    fields::unless_empty(answer)
}
