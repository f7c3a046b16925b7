//! Gemini CLI.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::fields::{self, has, text};
use super::{Client, Hook, Incoming, Moment, Settings, claude};
use crate::model::{Agent, Change, Earlier, Event, Reply, Request, ShellCall, Stop, ToolCall};

pub const CLIENT: Client = Client {
    agent: Agent::Gemini,
    name: "gemini",
    title: "Gemini CLI",
    settings: Settings {
        project_file: ".gemini/settings.json",
        local_file: None,
        moved_user_file: Some(("GEMINI_CLI_HOME", ".gemini/settings.json")),
        user_file: ".gemini/settings.json",
        signs: &[".gemini/settings.json", "GEMINI.md"],
        allows_comments: true,
        hooks: &[
            Hook::on(Moment::SessionStart, "SessionStart", ""),
            Hook::on(Moment::Prompt, "BeforeAgent", ""),
            Hook::on(
                Moment::BeforeTool,
                "BeforeTool",
                "write_file|replace|run_shell_command|read_file|read_many_files|grep_search",
            ),
            Hook::on(Moment::AfterEdit, "AfterTool", "write_file|replace"),
            Hook::on(Moment::AfterShell, "AfterTool", "run_shell_command"),
            Hook::on(Moment::Stop, "AfterAgent", ""),
            Hook::on(Moment::Notification, "Notification", ""),
        ],
        timeout_units_per_second: 1000,
        default_timeout_seconds: 60,
        handler: |_| json!({ "type": "command", "name": "editgate" }),
        off_switches: &[("/hooksConfig/enabled", false)],
        uses_any_shell: true,
        // It expands variables itself as it loads its settings, and runs hooks in the project.
        names_project_dir: false,
        approval: "trust the folder; it loads no project settings until then",
        ..claude::CLIENT.settings
    },
    samples,
    block_field: "reason",
    sent,
    parse,
    render,
};

fn sent(payload: &Value, named: Option<Agent>) -> bool {
    match payload["hook_event_name"].as_str().unwrap_or_default() {
        "SessionStart" | "SessionEnd" | "Notification" => {
            let transcript = payload["transcript_path"].as_str();
            let is_ours = |path: &str| {
                path.contains(".gemini") || fields::folder_variable("GEMINI_PROJECT_DIR").is_some()
            };
            named == Some(Agent::Gemini)
                || has(payload, "timestamp") && transcript.is_some_and(is_ours)
        }
        name => name.starts_with("Before") || name.starts_with("After"),
    }
}

fn parse(payload: &Value, _: Option<Agent>) -> Result<Request> {
    let started_in = fields::folder(&payload["cwd"])?;
    let call = || tool_call(payload, &started_in);
    let event = match fields::event_name(payload)? {
        "SessionStart" => Event::SessionStart,
        "BeforeAgent" => fields::prompt(payload),
        "BeforeTool" => Event::BeforeTool(call()?),
        "AfterTool" if payload["tool_response"]["error"].is_null() => Event::AfterTool(call()?),
        "AfterTool" => fields::after_failure(call()),
        "AfterAgent" => Event::Stop(Stop {
            follows_block: payload["stop_hook_active"] == true,
            ..Stop::default()
        }),
        "Notification" => fields::notification(payload),
        _ => Event::Other,
    };
    let shell_dir = fields::path(&payload["tool_input"], "dir_path", &started_in).ok();
    let shell_dir = shell_dir.filter(|_| payload["tool_name"] == "run_shell_command");
    let cwd = shell_dir.unwrap_or_else(|| started_in.clone());
    Ok(Request {
        project_dir: Some(started_in),
        other_tools: fields::other_tools(
            &event,
            &payload["tool_name"],
            &payload["tool_input"],
            &cwd,
        ),
        ..fields::request(Agent::Gemini, &payload["session_id"], cwd, event)
    })
}

fn tool_call(payload: &Value, cwd: &Path) -> Result<ToolCall> {
    let (input, shown) = (&payload["tool_input"], &payload["tool_response"]["returnDisplay"]);
    let edit = |change: Change| {
        let before = match text(&shown["originalContent"]) {
            _ if shown["isNewFile"] == true => Earlier::New,
            Some(original) => Earlier::Text(original),
            None => Earlier::Unknown,
        };
        // The client mends a path that the model got slightly wrong, and then reports the real one.
        let path =
            fields::path(shown, "filePath", cwd).or_else(|_| fields::path(input, "file_path", cwd));
        path.map(|path| fields::edit(path, before, change))
    };
    Ok(match payload["tool_name"].as_str().unwrap_or_default() {
        "write_file" => edit(fields::written(&input["content"]))?,
        "replace" if input["old_string"] == "" => edit(fields::written(&input["new_string"]))?,
        "replace" => edit(fields::replaced([input], ["old_string", "new_string"]))?,
        "run_shell_command" => ToolCall::Shell(ShellCall {
            in_background: input["is_background"] == true,
            ..fields::shell(input, fields::SYSTEM_SHELL, &Value::Null)
        }),
        "read_file" => ToolCall::Read { path: fields::path(input, "file_path", cwd)? },
        "read_many_files" => fields::search(&input["include"], &Value::Null, cwd),
        "grep_search" => fields::search(&input["dir_path"], &input["include_pattern"], cwd),
        _ => ToolCall::Other,
    })
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    let mut answer = claude::answer(incoming, reply, None);
    if let Some(reason) = fields::denial(reply) {
        answer["decision"] = "deny".into();
        answer["reason"] = reason.into();
    }
    vec![answer]
}

fn samples(cwd: &Path, file: &Path, text: &str) -> [Value; 2] {
    let cwd = cwd.to_string_lossy();
    [
        json!({
            "hook_event_name": "AfterTool", "session_id": "sample", "cwd": cwd,
            "tool_name": "write_file", "tool_response": { "returnDisplay": { "isNewFile": true } },
            "tool_input": { "file_path": file.to_string_lossy(), "content": text },
        }),
        json!({ "hook_event_name": "AfterAgent", "session_id": "sample", "cwd": cwd }),
    ]
}
