//! Codex CLI. It follows Claude Code's format, but edits by patch and refuses any unknown key.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::client::{Client, Incoming};
use super::fields::{self, has, text};
use super::settings::{
    Hindrance, HookLayout, HookPoint, HookSpec, OffSwitch, RootPath, SettingsFormat,
};
use super::{claude, patch};
use crate::base::model::{Agent, Event, Reply, Request, Stop, ToolCall};
use crate::base::sys::fs;

pub const CLIENT: Client = Client {
    agent: Agent::Codex,
    name: "codex",
    title: "Codex",
    wired_as: Agent::Codex,
    settings: SettingsFormat {
        project_file: ".codex/hooks.json",
        local_file: None,
        moved_user_file: Some(("CODEX_HOME", "hooks.json")),
        user_file: ".codex/hooks.json",
        signs: &[".codex"],
        loads_from_subfolder: true,
        runs_claude_settings: false,
        allows_comments: false,
        layout: HookLayout::Grouped,
        hooks: &[
            HookSpec::on(HookPoint::SessionStart, "SessionStart", ""),
            HookSpec::on(HookPoint::Prompt, "UserPromptSubmit", ""),
            HookSpec::on(HookPoint::BeforeTool, "PreToolUse", "Edit|Write|Bash"),
            HookSpec::on(HookPoint::AfterEdit, "PostToolUse", "Edit|Write"),
            HookSpec::on(HookPoint::AfterShell, "PostToolUse", "Bash"),
            HookSpec::on(HookPoint::Stop, "Stop", ""),
            HookSpec::on(HookPoint::SubagentStop, "SubagentStop", ""),
        ],
        powershell_key: Some("commandWindows"),
        off_switches: &[
            OffSwitch::when_false("/features/hooks"),
            OffSwitch::when_false("/features/codex_hooks"),
        ],
        switch_files: &[".codex/config.toml"],
        user_switch_files: &["config.toml"],
        hindrance: |_, handler| {
            Hindrance::of_args(handler).or_else(|| Hindrance::of_background(handler, "async"))
        },
        uses_any_shell: true,
        root_path: RootPath::AskGit,
        approval: "trust the project, then approve each hook with /hooks, and again whenever it changes; until then it skips them",
        awaits_approval,
        ..claude::CLIENT.settings
    },
    samples,
    block_field: "reason",
    sent,
    parse,
    render,
};

fn sent(payload: &Value, named: Option<Agent>) -> bool {
    let transcript = Path::new(payload["transcript_path"].as_str().unwrap_or_default());
    let is_rollout = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"rollout-");
    !has(payload, "prompt_id")
        && (has(payload, "turn_id")
            || payload["tool_name"] == "apply_patch"
            || transcript.file_name().is_some_and(is_rollout)
            || named == Some(Agent::Codex))
}

fn parse(payload: &Value, named: Option<Agent>) -> Result<Request> {
    let cwd = fields::folder(&payload["cwd"])?;
    let stop = Stop {
        follows_block: payload["stop_hook_active"] == true,
        planning: payload["permission_mode"] == "plan",
        ..Stop::default()
    };
    let event = match fields::event_name(payload)? {
        _ if payload["tool_target_is_remote"] == true => Event::Other,
        "SessionStart" => Event::SessionStart,
        "UserPromptSubmit" => fields::prompt(payload),
        "PreToolUse" => Event::BeforeTool(tool_call(payload, &cwd, false)?),
        "PostToolUse" => Event::AfterTool(tool_call(payload, &cwd, true)?),
        "Stop" => Event::Stop(stop),
        "SubagentStop" => Event::SubagentStop(stop),
        _ => Event::Other,
    };
    // A command's `cwd` is wherever the model sent it, and the hook still runs where Codex started.
    let is_wired_shell = named == Some(Agent::Codex) && payload["tool_name"] == "Bash";
    let hook_dir = || std::env::current_dir().ok().filter(|_| is_wired_shell);
    Ok(Request {
        prompt_id: text(&payload["turn_id"]),
        subagent: text(&payload["agent_id"]),
        project_dir: text(&payload["workspace_cwd"]).map(|dir| cwd.join(dir)).or_else(hook_dir),
        other_tools: fields::other_tools(
            &event,
            &payload["tool_name"],
            &payload["tool_input"],
            &cwd,
        ),
        ..fields::request(Agent::Codex, &payload["session_id"], cwd, event)
    })
}

fn tool_call(payload: &Value, cwd: &Path, has_run: bool) -> Result<ToolCall> {
    let input = &payload["tool_input"];
    Ok(match payload["tool_name"].as_str().unwrap_or_default() {
        "apply_patch" => {
            let patch = input["command"].as_str().context("the tool call has no patch")?;
            ToolCall::Edit(patch::edits(patch, cwd, has_run))
        }
        "Bash" => ToolCall::Shell(fields::shell(input, fields::SYSTEM_SHELL, &Value::Null)),
        _ => ToolCall::Other,
    })
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    let permission = fields::denial(reply).map(|reason| ("deny", reason));
    fields::unless_empty(claude::answer(incoming, reply, permission))
}

/// Approvals are in the user's `config.toml`. One given to an earlier command is not told apart.
fn awaits_approval(file: &Path, event: &str, (group, place): (usize, usize)) -> bool {
    let words = event.chars().flat_map(|letter| {
        letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase())
    });
    let key = format!("{}:{}:{group}:{place}", file.display(), words.skip(1).collect::<String>());
    let approvals = CLIENT.settings.user_path().map(|file| file.with_file_name("config.toml"));
    // Someone without that file does not use Codex.
    let Some(config) = approvals.and_then(|file| fs::read_text(&file).ok()) else { return false };
    let is_approved = || {
        let config: toml::Table = config.parse().ok()?;
        let state = config.get("hooks")?.get("state")?.get(&key)?;
        let is_enabled = state.get("enabled").and_then(toml::Value::as_bool) != Some(false);
        Some(is_enabled && state.get("trusted_hash").is_some())
    };
    is_approved() != Some(true)
}

fn samples(cwd: &Path, file: &Path, text: &str) -> [Value; 2] {
    let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
    let patch = format!("*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch", file.display());
    let cwd = cwd.to_string_lossy();
    [
        json!({
            "hook_event_name": "PostToolUse", "session_id": "sample", "turn_id": "1", "cwd": cwd,
            "tool_name": "apply_patch", "tool_input": { "command": patch },
        }),
        json!({ "hook_event_name": "Stop", "session_id": "sample", "turn_id": "1", "cwd": cwd }),
    ]
}
