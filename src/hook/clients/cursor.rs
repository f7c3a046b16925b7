//! Cursor, as its documentation describes it. It also runs Claude Code's settings.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::claude;
use super::client::{Client, Incoming};
use super::fields::{self, has, object, text};
use super::settings::{Hindrance, HookLayout, HookPoint, HookSpec, RootPath, SettingsFormat};
use crate::base::model::text::clip;
use crate::base::model::{
    AGENT_TEXT_LIMIT, Agent, BlockCap, Change, Earlier, Event, Reply, Request, ShellCall, Stop,
    ToolCall,
};

const STRINGS: [&str; 2] = ["old_string", "new_string"];

pub const CLIENT: Client = Client {
    agent: Agent::Cursor,
    name: "cursor",
    title: "Cursor",
    wired_as: Agent::Cursor,
    settings: SettingsFormat {
        project_file: ".cursor/hooks.json",
        local_file: None,
        moved_user_file: None,
        user_file: ".cursor/hooks.json",
        signs: &[".cursor", ".cursorrules"],
        runs_claude_settings: true,
        layout: HookLayout::Flat,
        hooks: &[
            HookSpec::on(HookPoint::SessionStart, "sessionStart", ""),
            HookSpec::on(HookPoint::Prompt, "beforeSubmitPrompt", ""),
            HookSpec::on(HookPoint::BeforeTool, "preToolUse", "Write|Delete|Grep"),
            HookSpec::on(HookPoint::BeforeTool, "beforeShellExecution", ""),
            HookSpec::on(HookPoint::BeforeTool, "beforeReadFile", ""),
            // Not `afterFileEdit`, which has no way to report findings.
            HookSpec::on(HookPoint::AfterEdit, "postToolUse", "Write|Delete"),
            HookSpec::on(HookPoint::AfterShell, "postToolUse", "Shell"),
            HookSpec::on(HookPoint::AfterShell, "postToolUseFailure", "Shell"),
            HookSpec::on(HookPoint::Stop, "stop", ""),
        ],
        // The documentation gives no number.
        default_timeout_seconds: 60,
        // Its own limit is below editgate's, and ends the turn without a word.
        handler: |point| object([("loop_limit", point.ends_turn().then_some(Value::Null))]),
        off_switches: &[],
        hindrance: |_, handler| {
            let effect = "keeps the hook from ever sending the agent back to work";
            let limit =
                (handler["loop_limit"] == 0).then_some(Hindrance { key: "loop_limit", effect });
            Hindrance::of_args(handler).or(limit)
        },
        notice: |text| json!({ "additional_context": format!("Tell the person: {text}") }),
        joins_event: true,
        uses_any_shell: true,
        root_path: RootPath::WorkingFolder,
        approval: "trust the workspace; it runs no project hooks until then",
        ..claude::CLIENT.settings
    },
    samples,
    block_field: "followup_message",
    sent: |payload, _| has(payload, "cursor_version") || has(payload, "workspace_roots"),
    parse,
    render,
};

fn parse(payload: &Value, named: Option<Agent>) -> Result<Request> {
    let input = &payload["tool_input"];
    let root = &payload["workspace_roots"][0];
    let places = [&input["working_directory"], &payload["cwd"], root];
    let place = places.into_iter().find(|dir| dir.as_str().is_some_and(|dir| !dir.is_empty()));
    let cwd = fields::folder(place.unwrap_or(root))?;
    let file = || fields::path(payload, "file_path", &cwd);
    let stop = Stop {
        follows_block: payload["loop_count"].as_u64().is_some_and(|count| count > 0),
        // Only wiring written by hand has the limit: `init` lifts it, and Claude Code's has none.
        block_cap: named.is_none().then_some(BlockCap { blocks: 5, reset_by_tool_use: false }),
        ..Stop::default()
    };
    let is_cut_short = payload["status"] == "aborted" || payload["status"] == "error";
    let event = match fields::event_name(payload)? {
        "sessionStart" => Event::SessionStart,
        "beforeSubmitPrompt" => fields::prompt(payload),
        "preToolUse" => Event::BeforeTool(tool_call(payload, &cwd)?),
        "beforeShellExecution" => Event::BeforeTool(shell(payload, payload)),
        "beforeReadFile" => Event::BeforeTool(ToolCall::Read { path: file()? }),
        "postToolUse" => Event::AfterTool(tool_call(payload, &cwd)?),
        "postToolUseFailure" => fields::after_failure(tool_call(payload, &cwd)),
        "afterShellExecution" => Event::AfterTool(shell(payload, payload)),
        "afterFileEdit" => {
            let change =
                fields::replaced(payload["edits"].as_array().into_iter().flatten(), STRINGS);
            Event::AfterTool(fields::edit(file()?, Earlier::Unknown, change))
        }
        "stop" if !is_cut_short => Event::Stop(stop),
        "subagentStop" if !is_cut_short => Event::SubagentStop(stop),
        _ => Event::Other,
    };
    // There is no `prompt_id`: `generation_id` changes with every message, and a block is one.
    Ok(Request {
        subagent: text(&payload["subagent_id"]),
        project_dir: fields::folder_variable("CURSOR_PROJECT_DIR")
            .or_else(|| root.as_str().map(|root| cwd.join(root))),
        other_tools: fields::other_tools(&event, &payload["tool_name"], input, &cwd),
        ..fields::request(Agent::Cursor, &payload["conversation_id"], cwd, event)
    })
}

/// Only the arguments of `Shell` are documented, so the others are read under both usual names.
fn tool_call(payload: &Value, cwd: &Path) -> Result<ToolCall> {
    let input = &payload["tool_input"];
    let either = |one: &str, other: &str| input.get(one).unwrap_or(&input[other]);
    let path =
        || fields::path(input, "path", cwd).or_else(|_| fields::path(input, "file_path", cwd));
    let edit = |change| path().map(|path| fields::edit(path, Earlier::Unknown, change));
    Ok(match payload["tool_name"].as_str().unwrap_or_default() {
        "Write" if has(input, "old_string") => edit(fields::replaced([input], STRINGS))?,
        "Write" => edit(fields::written(either("content", "contents")))?,
        "Delete" => edit(Change::Delete)?,
        "Shell" => shell(payload, input),
        "Read" => ToolCall::Read { path: path()? },
        "Grep" => fields::search(either("path", "file_path"), &input["glob"], cwd),
        _ => ToolCall::Other,
    })
}

fn shell(payload: &Value, input: &Value) -> ToolCall {
    let output = payload["tool_output"].as_str().and_then(|json| serde_json::from_str(json).ok());
    let succeeded =
        output.and_then(|output: Value| output["exitCode"].as_i64()).map(|code| code == 0);
    let call = fields::shell(input, fields::SYSTEM_SHELL, &payload["duration"]);
    ToolCall::Shell(ShellCall { succeeded, ..call })
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    let event = incoming.event_name.as_str();
    let permission = match event {
        "beforeShellExecution" => fields::permission(reply),
        _ => fields::denial(reply).map(|reason| ("deny", reason)),
    };
    if let Some((decision, reason)) = permission {
        return vec![
            json!({ "permission": decision, "user_message": reason, "agent_message": reason }),
        ];
    }
    // It can refuse a call whose hook printed no JSON. Unlike `allow`, this approves nothing.
    if matches!(event, "preToolUse" | "beforeShellExecution" | "beforeReadFile") {
        return vec![json!({})];
    }
    let with_notices = |said: Option<String>| {
        // A hook has no way to speak to the person, so the agent is asked to.
        let notices = fields::joined(&reply.for_person).map(|it| format!("Tell the person: {it}"));
        let whole = fields::joined(&Vec::from_iter(said.into_iter().chain(notices)))?;
        Some(Value::from(clip(&whole, AGENT_TEXT_LIMIT)))
    };
    fields::unless_empty(match fields::block(reply) {
        Some(reason) => json!({ "followup_message": with_notices(Some(reason)) }),
        None if matches!(event, "sessionStart" | "postToolUse") => {
            object([("additional_context", with_notices(fields::joined(&reply.for_agent)))])
        }
        None => json!({}),
    })
}

fn samples(cwd: &Path, file: &Path, text: &str) -> [Value; 2] {
    let roots = [cwd.to_string_lossy()];
    [
        json!({
            "hook_event_name": "postToolUse", "conversation_id": "sample", "workspace_roots": roots,
            "tool_name": "Write",
            "tool_input": { "file_path": file.to_string_lossy(), "content": text },
        }),
        json!({
            "hook_event_name": "stop", "conversation_id": "sample", "workspace_roots": roots,
            "status": "completed", "loop_count": 0,
        }),
    ]
}
