//! OpenCode. It has no hooks, so the plugin in `opencode.js` runs them and defines these events.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::claude;
use super::client::{Client, Incoming};
use super::fields::{self, object};
use super::patch;
use super::settings::{Hindrance, HookLayout, HookPoint, HookSpec, RootPath, SettingsFormat};
use crate::base::model::{Agent, Event, Reply, Request, ShellCall, Stop, ToolCall};

pub const CLIENT: Client = Client {
    agent: Agent::Opencode,
    name: "opencode",
    title: "OpenCode",
    wired_as: Agent::Opencode,
    settings: SettingsFormat {
        project_file: ".opencode/editgate.json",
        local_file: None,
        moved_user_file: Some(("XDG_CONFIG_HOME", "opencode/editgate.json")),
        user_file: ".config/opencode/editgate.json",
        signs: &[".opencode", "opencode.json", "opencode.jsonc", ".config/opencode"],
        loads_from_subfolder: true,
        layout: HookLayout::Flat,
        hooks: &[
            HookSpec::on(HookPoint::SessionStart, "session.start", ""),
            HookSpec::on(HookPoint::Prompt, "chat.message", ""),
            HookSpec::on(
                HookPoint::BeforeTool,
                "tool.execute.before",
                "edit|write|apply_patch|bash|read|grep",
            ),
            HookSpec::on(HookPoint::AfterEdit, "tool.execute.after", "edit|write|apply_patch"),
            HookSpec::on(HookPoint::AfterShell, "tool.execute.after", "bash"),
            HookSpec::on(HookPoint::Stop, "session.idle", ""),
        ],
        default_timeout_seconds: 600,
        handler: |_| json!({}),
        powershell_key: Some("powershell"),
        off_switches: &[],
        hindrance: |_, handler| Hindrance::of_args(handler),
        root_path: RootPath::WorkingFolder,
        plugin: Some(("plugins/editgate.js", include_str!("opencode.js"))),
        approval: "start it again, so that it loads the plugin",
        ..claude::CLIENT.settings
    },
    samples,
    block_field: "block",
    sent: |payload, _| payload["client"] == "opencode",
    parse,
    render,
};

fn parse(payload: &Value, _: Option<Agent>) -> Result<Request> {
    let started_in = fields::folder(&payload["directory"])?;
    let event = match fields::event_name(payload)? {
        "session.start" => Event::SessionStart,
        "chat.message" => fields::prompt(payload),
        "tool.execute.before" => Event::BeforeTool(tool_call(payload, &started_in, false)?),
        "tool.execute.after" => Event::AfterTool(tool_call(payload, &started_in, true)?),
        "session.idle" => Event::Stop(Stop {
            follows_block: payload["followsBlock"] == true,
            planning: payload["agent"] == "plan",
            ..Stop::default()
        }),
        _ => Event::Other,
    };
    let cwd = fields::path(&payload["args"], "workdir", &started_in)
        .unwrap_or_else(|_| started_in.clone());
    Ok(Request {
        project_dir: Some(started_in),
        ..fields::request(Agent::Opencode, &payload["sessionID"], cwd, event)
    })
}

fn tool_call(payload: &Value, cwd: &Path, has_run: bool) -> Result<ToolCall> {
    let input = &payload["args"];
    let path = || fields::path(input, "filePath", cwd);
    let before = || fields::earlier(payload["isNew"] == true, &payload["earlierText"]);
    let edit = |change| path().map(|path| fields::edit(path, before(), change));
    Ok(match payload["tool"].as_str().unwrap_or_default() {
        "write" => edit(fields::written(&input["content"]))?,
        "edit" if input["oldString"] == "" => edit(fields::written(&input["newString"]))?,
        "edit" => edit(fields::replaced([input], ["oldString", "newString"]))?,
        "apply_patch" => {
            let patch = input["patchText"].as_str().context("the tool call has no patch")?;
            ToolCall::Edit(patch::edits(patch, cwd, has_run))
        }
        "bash" => ToolCall::Shell(ShellCall {
            succeeded: has_run.then(|| payload["exit"] == 0),
            ..fields::shell(input, fields::SYSTEM_SHELL, &Value::Null)
        }),
        "read" => ToolCall::Read { path: path()? },
        "grep" => fields::search(&input["path"], &input["include"], cwd),
        _ => ToolCall::Other,
    })
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    fields::unless_empty(object([
        ("block", fields::block(reply).map(Value::from)),
        ("deny", fields::denial(reply).map(Value::from)),
        ("context", fields::context(&incoming.request.event, reply).map(Value::from)),
        ("systemMessage", fields::joined(&reply.for_person).map(Value::from)),
    ]))
}

fn samples(cwd: &Path, file: &Path, text: &str) -> [Value; 2] {
    let cwd = cwd.to_string_lossy();
    [
        json!({
            "client": "opencode", "hook_event_name": "tool.execute.after", "sessionID": "sample",
            "directory": cwd, "tool": "write", "isNew": true,
            "args": { "filePath": file.to_string_lossy(), "content": text },
        }),
        json!({
            "client": "opencode", "hook_event_name": "session.idle", "sessionID": "sample",
            "directory": cwd,
        }),
    ]
}
