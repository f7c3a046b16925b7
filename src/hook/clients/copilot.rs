//! Copilot CLI. Its own hooks get camelCase events with no name. It also runs Claude Code's
//! settings, and sends those Claude Code's names around its own tools' arguments.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::client::{Client, Incoming};
use super::fields::{self, has, object, text};
use super::settings::{Hindrance, HookLayout, HookPoint, HookSpec, OffSwitch, SettingsFormat};
use super::{claude, patch};
use crate::base::model::{
    Agent, BlockCap, Change, Earlier, Event, Reply, Request, ShellCall, ShellKind, Stop, ToolCall,
};

pub const CLIENT: Client = Client {
    agent: Agent::Copilot,
    name: "copilot",
    title: "Copilot CLI",
    wired_as: Agent::Copilot,
    settings: SettingsFormat {
        project_file: ".github/hooks/editgate.json",
        local_file: None,
        moved_user_file: Some(("COPILOT_HOME", "hooks/editgate.json")),
        user_file: ".copilot/hooks/editgate.json",
        signs: &[".github/copilot-instructions.md", ".github/copilot", ".github/hooks", ".copilot"],
        loads_from_subfolder: true,
        runs_claude_settings: true,
        layout: HookLayout::Flat,
        hooks: &[
            HookSpec::on(HookPoint::SessionStart, "sessionStart", ""),
            HookSpec::on(HookPoint::Prompt, "userPromptSubmitted", ""),
            HookSpec::on(
                HookPoint::BeforeTool,
                "preToolUse",
                "edit|create|apply_patch|str_replace_editor|bash|powershell|view|grep|rg",
            ),
            HookSpec::on(
                HookPoint::AfterEdit,
                "postToolUse",
                "edit|create|apply_patch|str_replace_editor",
            ),
            HookSpec::on(HookPoint::AfterShell, "postToolUse", "bash|powershell"),
            HookSpec::on(HookPoint::AfterShell, "postToolUseFailure", ""),
            HookSpec::on(HookPoint::Stop, "agentStop", ""),
            HookSpec::on(
                HookPoint::Notification,
                "notification",
                "permission_prompt|elicitation_dialog",
            ),
        ],
        command_keys: &["bash", "command", "exec", "powershell"],
        timeout_keys: &["timeoutSec", "timeout"],
        default_timeout_seconds: 30,
        handler: |_| json!({ "type": "command" }),
        powershell_key: Some("powershell"),
        off_switches: &[
            OffSwitch::ALL_HOOKS,
            // VS Code's, since it runs the same file.
            OffSwitch::when_false("/chat.useHooks"),
            OffSwitch::when_false("/chat.hookFilesLocations/.github~1hooks"),
        ],
        switch_files: &[
            ".github/copilot/settings.local.json",
            ".github/copilot/settings.json",
            ".claude/settings.local.json",
            ".claude/settings.json",
            ".vscode/settings.json",
        ],
        user_switch_files: &["settings.json"],
        hindrance: |_, handler| Hindrance::of_args(handler).filter(|_| handler["exec"].is_null()),
        notice,
        approval: "trust the folder; it runs no project hooks until then",
        ..claude::CLIENT.settings
    },
    samples,
    block_field: "reason",
    sent,
    parse,
    render,
};

/// Its variable alone proves nothing, since a client started from its shell inherits that.
fn sent(payload: &Value, _: Option<Agent>) -> bool {
    let is_unlike_claude = has(payload, "stop_reason")
        || !has(payload, "transcript_path")
        || std::env::var_os("COPILOT_CLI").is_some();
    ["sessionId", "toolName", "tool_result"].iter().any(|key| has(payload, key))
        || has(payload, "timestamp") && !has(payload, "permission_mode") && is_unlike_claude
}

/// A field under its own name, or else under Claude Code's.
fn field<'a>(payload: &'a Value, own: &str, borrowed: &str) -> &'a Value {
    payload.get(own).unwrap_or(&payload[borrowed])
}

fn parse(payload: &Value, _: Option<Agent>) -> Result<Request> {
    let cwd = fields::folder(&payload["cwd"])?;
    let result = field(payload, "toolResult", "tool_result");
    let succeeded =
        field(result, "resultType", "result_type").as_str().is_none_or(|kind| kind == "success");
    let block_cap = Some(BlockCap { blocks: 8, reset_by_tool_use: false });
    let stop = Stop { block_cap, ..fields::stop(payload) };
    let event = match event_name(payload) {
        "SessionStart" => Event::SessionStart,
        "UserPromptSubmit" => fields::prompt(payload),
        "PreToolUse" => Event::BeforeTool(tool_call(payload, &cwd, false)?),
        "PostToolUse" if succeeded => Event::AfterTool(tool_call(payload, &cwd, true)?),
        "PostToolUse" | "PostToolUseFailure" => {
            fields::after_failure(tool_call(payload, &cwd, true))
        }
        "Stop" => Event::Stop(stop),
        "SubagentStop" => Event::SubagentStop(stop),
        "Notification" => fields::notification(payload),
        _ => Event::Other,
    };
    let (tool, input) =
        (field(payload, "toolName", "tool_name"), field(payload, "toolArgs", "tool_input"));
    Ok(Request {
        subagent: text(field(payload, "agentId", "agent_id")),
        project_dir: fields::folder_variable("COPILOT_PROJECT_DIR"),
        other_tools: fields::other_tools(&event, tool, input, &cwd),
        ..fields::request(Agent::Copilot, field(payload, "sessionId", "session_id"), cwd, event)
    })
}

/// Claude Code's name for the event, told from its fields if need be.
fn event_name(payload: &Value) -> &str {
    let telling: [(&[&str], &str); 8] = [
        (&["toolName", "toolResult"], "PostToolUse"),
        (&["toolName", "error"], "PostToolUseFailure"),
        (&["toolName", "toolArgs"], "PreToolUse"),
        (&["stopReason", "agentName"], "SubagentStop"),
        (&["stopReason"], "Stop"),
        (&["source"], "SessionStart"),
        (&["prompt"], "UserPromptSubmit"),
        (&["notification_type"], "Notification"),
    ];
    let told = || telling.iter().find(|(keys, _)| keys.iter().all(|key| has(payload, key)));
    payload["hook_event_name"].as_str().or_else(|| Some(told()?.1)).unwrap_or_default()
}

fn tool_call(payload: &Value, cwd: &Path, has_run: bool) -> Result<ToolCall> {
    // The documentation has the arguments as JSON in a string, and a patch is a bare string.
    let given = field(payload, "toolArgs", "tool_input");
    let decoded: Option<Value> = given.as_str().and_then(|json| serde_json::from_str(json).ok());
    let input = decoded.as_ref().unwrap_or(given);
    let patch = [input, &input["input"], &input["patch"]].into_iter().find_map(Value::as_str);
    let path = || fields::path(input, "path", cwd);
    let edit = |change| path().map(|path| fields::edit(path, Earlier::Unknown, change));
    let tool = field(payload, "toolName", "tool_name").as_str().unwrap_or_default();
    let action = match tool {
        "Edit" if patch.is_some() => "apply_patch",
        "Edit" | "str_replace_editor" => input["command"].as_str().unwrap_or("edit"),
        tool => tool,
    };
    Ok(match action {
        "create" | "Write" => {
            let before = fields::before_creation(&path()?, has_run);
            fields::edit(path()?, before, fields::written(&input["file_text"]))
        }
        "edit" | "str_replace" => edit(fields::replaced([input], ["old_str", "new_str"]))?,
        "insert" => edit(Change::Unknown)?,
        "apply_patch" => {
            ToolCall::Edit(patch::edits(patch.context("the tool call has no patch")?, cwd, has_run))
        }
        "bash" => shell(payload, input, ShellKind::Posix),
        "powershell" => shell(payload, input, ShellKind::PowerShell),
        "Bash" => shell(payload, input, fields::SYSTEM_SHELL),
        "view" | "Read" => ToolCall::Read { path: path()? },
        "grep" | "rg" | "Grep" => {
            fields::search(field(input, "paths", "path"), &input["glob"], cwd)
        }
        _ => ToolCall::Other,
    })
}

fn shell(payload: &Value, input: &Value, kind: ShellKind) -> ToolCall {
    let result = field(payload, "toolResult", "tool_result");
    let output = field(result, "textResultForLlm", "text_result_for_llm").as_str();
    let status = output
        .and_then(|output| output.trim_end().strip_suffix('>')?.rsplit_once(" with exit code "));
    ToolCall::Shell(ShellCall {
        in_background: input["mode"] == "async" || input["detach"] == true,
        succeeded: status.map(|(_, code)| code == "0"),
        output: output.unwrap_or_default().to_owned(),
        ..fields::shell(input, kind, &Value::Null)
    })
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    let (block, (decision, reason)) = (fields::block(reply), fields::permission(reply).unzip());
    let answer = object([
        ("decision", block.is_some().then(|| "block".into())),
        ("reason", block.map(Value::from)),
        ("permissionDecision", decision.map(Value::from)),
        ("permissionDecisionReason", reason.map(Value::from)),
        ("additionalContext", fields::context(&incoming.request.event, reply).map(Value::from)),
    ]);
    let notice = fields::joined(&reply.for_person).map(|it| notice(&it));
    notice.into_iter().chain(fields::unless_empty(answer)).collect()
}

/// The client shows such a line, and takes it out before it reads the reply.
fn notice(text: &str) -> Value {
    json!({ "type": "progress", "message": text })
}

fn samples(cwd: &Path, file: &Path, text: &str) -> [Value; 2] {
    let cwd = cwd.to_string_lossy();
    [
        json!({
            "sessionId": "sample", "cwd": cwd, "toolName": "create",
            "toolArgs": { "path": file.to_string_lossy(), "file_text": text },
            "toolResult": { "resultType": "success" },
        }),
        json!({ "sessionId": "sample", "cwd": cwd, "stopReason": "end_turn" }),
    ]
}
