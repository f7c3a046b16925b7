//! Gemini CLI.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::claude;
use super::client::{Client, Incoming};
use super::fields::{self, has};
use super::settings::{Hindrance, HookPoint, HookSpec, OffSwitch, RootPath, SettingsFormat};
use crate::base::formats::document::strings;
use crate::base::model::text::clip;
use crate::base::model::{
    AGENT_TEXT_LIMIT, Agent, Change, Event, Reply, Request, ShellCall, ToolCall,
};

pub const CLIENT: Client = Client {
    agent: Agent::Gemini,
    name: "gemini",
    title: "Gemini CLI",
    wired_as: Agent::Gemini,
    settings: SettingsFormat {
        project_file: ".gemini/settings.json",
        local_file: None,
        moved_user_file: Some(("GEMINI_CLI_HOME", ".gemini/settings.json")),
        user_file: ".gemini/settings.json",
        signs: &[".gemini/settings.json", "GEMINI.md"],
        allows_comments: true,
        hooks: &[
            HookSpec::on(HookPoint::SessionStart, "SessionStart", ""),
            HookSpec::on(HookPoint::Prompt, "BeforeAgent", ""),
            HookSpec::on(
                HookPoint::BeforeTool,
                "BeforeTool",
                "write_file|replace|run_shell_command|read_file|read_many_files|grep_search",
            ),
            HookSpec::on(HookPoint::AfterEdit, "AfterTool", "write_file|replace"),
            HookSpec::on(HookPoint::AfterShell, "AfterTool", "run_shell_command"),
            HookSpec::on(HookPoint::Stop, "AfterAgent", ""),
            HookSpec::on(HookPoint::Notification, "Notification", ""),
        ],
        timeout_units_per_second: 1000,
        default_timeout_seconds: 60,
        handler: |_| json!({ "type": "command", "name": "editgate" }),
        off_switches: &[
            OffSwitch::when_false("/hooksConfig/enabled"),
            OffSwitch {
                pointer: "/hooksConfig/disabled",
                // A hook with no name goes by its command.
                is_off: |names| {
                    strings(names).any(|name| name == "editgate" || name.contains("editgate hook"))
                },
                remedy: "Take editgate out of that list.",
            },
        ],
        hindrance: |_, handler| Hindrance::of_args(handler),
        // It expands variables itself as it loads its settings, and runs hooks in the project.
        root_path: RootPath::WorkingFolder,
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
        "AfterAgent" => Event::Stop(fields::stop(payload)),
        "Notification" => fields::notification(payload),
        _ => Event::Other,
    };
    let input = &payload["tool_input"];
    let shell_dir = fields::path(input, "dir_path", &started_in).ok();
    let shell_dir = shell_dir.filter(|_| payload["tool_name"] == "run_shell_command");
    let cwd = shell_dir.unwrap_or_else(|| started_in.clone());
    Ok(Request {
        project_dir: Some(started_in),
        other_tools: fields::other_tools(&event, &payload["tool_name"], input, &cwd),
        ..fields::request(Agent::Gemini, &payload["session_id"], cwd, event)
    })
}

fn tool_call(payload: &Value, cwd: &Path) -> Result<ToolCall> {
    let (input, shown) = (&payload["tool_input"], &payload["tool_response"]["returnDisplay"]);
    let edit = |change: Change| {
        let before = fields::earlier(shown["isNewFile"] == true, &shown["originalContent"]);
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
    // The client knows `ask`, but a run with no person then waits for an answer for ever, and
    // nothing tells a hook which kind of run it is in.
    if let Some(reason) = fields::denial(reply) {
        answer["decision"] = "deny".into();
        answer["reason"] = reason.into();
    }
    // The client escapes both signs, so a quoted line would no longer match its file.
    if let Some(Value::String(note)) = answer.pointer_mut("/hookSpecificOutput/additionalContext")
        && note.contains(['<', '>'])
    {
        const KEY: &str = "\nIn this note, &lt; and &gt; stand for the less-than and greater-than signs that the files have.";
        *note = format!("{}{KEY}", clip(note, AGENT_TEXT_LIMIT - KEY.len()));
    }
    fields::unless_empty(answer)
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
