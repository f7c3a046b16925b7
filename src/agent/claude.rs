//! Claude Code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Incoming;
use crate::model::{
    Agent, Before, BlockCap, Change, Event, FileEdit, Replacement, Reply, Request, ShellCall,
    ShellKind, Stop, ToolCall, Verdict,
};

pub fn parse(payload: &Value) -> Result<Incoming> {
    let event_name = text(&payload["hook_event_name"]).context("the event has no name")?;
    let cwd = std::path::absolute(text(&payload["cwd"]).unwrap_or_else(|| ".".into()))?;
    let event = match event_name.as_str() {
        "SessionStart" => Event::SessionStart,
        "UserPromptSubmit" => Event::Prompt { text: text(&payload["prompt"]).unwrap_or_default() },
        "PreToolUse" => Event::BeforeTool(tool_call(payload, &cwd)?),
        "PostToolUse" => Event::AfterTool(tool_call(payload, &cwd)?),
        "PostToolUseFailure" => match tool_call(payload, &cwd)? {
            shell @ ToolCall::Shell(_) => Event::AfterTool(shell),
            _ => Event::Other,
        },
        "PostToolBatch" => Event::AfterBatch,
        "Stop" => Event::Stop(stop(payload)),
        "SubagentStop" => Event::SubagentStop(stop(payload)),
        "Notification" => {
            Event::Notification { message: text(&payload["message"]).unwrap_or_default() }
        }
        _ => Event::Other,
    };
    let request = Request {
        agent: Agent::Claude,
        conversation: text(&payload["session_id"]).unwrap_or_default(),
        prompt_id: text(&payload["prompt_id"]),
        subagent: text(&payload["agent_id"]),
        project_dir: std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from),
        cwd,
        event,
    };
    Ok(Incoming { request, event_name })
}

fn tool_call(payload: &Value, cwd: &Path) -> Result<ToolCall> {
    let (input, response) = (&payload["tool_input"], &payload["tool_response"]);
    let path = |key: &str| {
        let path =
            input[key].as_str().with_context(|| format!("the event has no tool_input.{key}"));
        path.map(|path| cwd.join(path))
    };
    let edit = |path: PathBuf, change: Change| {
        let before = match text(&response["originalFile"]).or(text(&response["original_file"])) {
            _ if response["type"] == "create" => Before::Absent,
            Some(original) => Before::Text(original),
            None => Before::Unknown,
        };
        ToolCall::Edit(vec![FileEdit { path, moved_from: None, before, change }])
    };
    let shell = |kind| {
        let duration = payload["duration_ms"].as_u64().map(Duration::from_millis);
        let command = text(&input["command"]).unwrap_or_default();
        ToolCall::Shell(ShellCall { command, kind, duration })
    };
    Ok(match payload["tool_name"].as_str().unwrap_or_default() {
        "Write" => {
            edit(path("file_path")?, text(&input["content"]).map_or(Change::Unknown, Change::Write))
        }
        "Edit" => edit(path("file_path")?, replacements(std::slice::from_ref(input))),
        "MultiEdit" => {
            let edits = input["edits"].as_array();
            edit(path("file_path")?, edits.map_or(Change::Unknown, |edits| replacements(edits)))
        }
        "NotebookEdit" => edit(path("notebook_path")?, Change::Unknown),
        "Bash" => shell(ShellKind::Posix),
        "PowerShell" => shell(ShellKind::PowerShell),
        "Read" => ToolCall::Read { path: path("file_path")? },
        "Grep" => ToolCall::Search {
            path: path("path").unwrap_or_else(|_| cwd.to_owned()),
            glob: text(&input["glob"]),
        },
        _ => ToolCall::Other,
    })
}

fn replacements(edits: &[Value]) -> Change {
    let replacement = |edit: &Value| {
        let (old, new) = (text(&edit["old_string"])?, text(&edit["new_string"])?);
        Some(Replacement { old, new, all: edit["replace_all"] == true })
    };
    edits.iter().map(replacement).collect::<Option<_>>().map_or(Change::Unknown, Change::Replace)
}

fn stop(payload: &Value) -> Stop {
    let mut tasks = payload["background_tasks"].as_array().into_iter().flatten();
    let cap = std::env::var("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP").ok();
    let blocks = cap.and_then(|cap| cap.parse().ok()).unwrap_or(8);
    Stop {
        follows_block: payload["stop_hook_active"] == true,
        planning: payload["permission_mode"] == "plan",
        agents_running: tasks.any(|task| {
            task["status"] == "running"
                && task["type"].as_str().is_some_and(|kind| kind.contains("agent"))
        }),
        block_cap: (blocks > 0).then_some(BlockCap { blocks, reset_by_tool_use: true }),
    }
}

pub fn render(incoming: &Incoming, reply: &Reply) -> Value {
    let mut answer = json!({});
    let mut specific = json!({});
    let mut permission = |decision: &str, reason: &str| {
        specific = json!({ "permissionDecision": decision, "permissionDecisionReason": reason });
    };
    match &reply.verdict {
        Some(Verdict::Block(reason)) => answer = json!({ "decision": "block", "reason": reason }),
        Some(Verdict::Deny(reason)) => permission("deny", reason),
        Some(Verdict::Ask(reason)) => permission("ask", reason),
        None => {}
    }
    if !reply.for_agent.is_empty() {
        specific["additionalContext"] = reply.for_agent.join("\n").into();
    }
    if specific != json!({}) {
        specific["hookEventName"] = incoming.event_name.as_str().into();
        answer["hookSpecificOutput"] = specific;
    }
    if !reply.for_person.is_empty() {
        answer["systemMessage"] = reply.for_person.join("\n").into();
    }
    if let Some(sequence) = &reply.terminal_sequence {
        answer["terminalSequence"] = sequence.as_str().into();
    }
    answer
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
