//! Claude Code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::client::{Client, Incoming};
use super::fields::{self, object, text};
use super::settings::{
    Hindrance, HookLayout, HookPoint, HookSpec, OffSwitch, RootPath, SettingsFormat,
};
use crate::base::model::{
    Agent, BlockCap, Change, Earlier, Event, Reply, Request, ShellCall, ShellKind, Stop, ToolCall,
};

/// How many blocks in a row the client honours; `0` is no limit.
pub const BLOCK_CAP_VARIABLE: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";

/// The client's own tools: each has a hook to itself, or writes no file of the project.
const KNOWN_TOOLS: &str = "Edit Write MultiEdit NotebookEdit Bash PowerShell Monitor Read Grep Glob \
    LSP WebFetch WebSearch Agent Task Workflow Skill ToolSearch TodoWrite TaskCreate TaskUpdate \
    TaskGet TaskList TaskOutput TaskStop BashOutput KillShell AskUserQuestion EnterPlanMode \
    ExitPlanMode EnterWorktree ExitWorktree SendMessage CronCreate CronDelete CronList \
    ScheduleWakeup PushNotification ListMcpResourcesTool ReadMcpResourceTool StructuredOutput";

pub const CLIENT: Client = Client {
    agent: Agent::Claude,
    name: "claude",
    title: "Claude Code",
    wired_as: Agent::Claude,
    settings: SettingsFormat {
        project_file: ".claude/settings.json",
        local_file: Some(".claude/settings.local.json"),
        moved_user_file: Some(("CLAUDE_CONFIG_DIR", "settings.json")),
        user_file: ".claude/settings.json",
        signs: &[".claude", "CLAUDE.md"],
        loads_from_subfolder: false,
        runs_claude_settings: false,
        allows_comments: false,
        layout: HookLayout::Grouped,
        hooks: &[
            HookSpec::on(HookPoint::SessionStart, "SessionStart", ""),
            HookSpec::on(HookPoint::Prompt, "UserPromptSubmit", ""),
            HookSpec::on(
                HookPoint::BeforeTool,
                "PreToolUse",
                "Edit|Write|NotebookEdit|Bash|PowerShell|Monitor|Read|Grep",
            ),
            HookSpec::on(HookPoint::AfterEdit, "PostToolUse", "Edit|Write|NotebookEdit"),
            HookSpec::on(HookPoint::AfterShell, "PostToolUse", "Bash|PowerShell|Monitor"),
            HookSpec::on(HookPoint::AfterShell, "PostToolUseFailure", "Bash|PowerShell|Monitor"),
            HookSpec::on(HookPoint::AfterBatch, "PostToolBatch", ""),
            HookSpec::on(HookPoint::Stop, "Stop", ""),
            HookSpec::on(HookPoint::Wake, "Stop", ""),
            HookSpec::on(HookPoint::SubagentStop, "SubagentStop", ""),
            HookSpec::on(HookPoint::Notification, "Notification", ""),
        ],
        command_keys: &["command"],
        timeout_keys: &["timeout"],
        timeout_units_per_second: 1,
        default_timeout_seconds: 600,
        handler: |point| {
            // It also stands in for the command in what the model is told with a block.
            let status = ("statusMessage", Some("editgate".into()));
            let wakes = ("asyncRewake", (point == HookPoint::Wake).then_some(true.into()));
            object([("type", Some("command".into())), status, wakes])
        },
        powershell_key: None,
        off_switches: &[OffSwitch::ALL_HOOKS],
        switch_files: &[],
        user_switch_files: &[],
        hindrance,
        notice: |text| json!({ "systemMessage": text }),
        joins_event: false,
        uses_any_shell: false,
        root_path: RootPath::Variable,
        plugin: None,
        approval: "trust the folder if it asks",
        awaits_approval: |_, _, _| false,
    },
    samples,
    block_field: "reason",
    sent: |_, _| true,
    parse,
    render,
};

fn hindrance(event: &str, handler: &Value) -> Option<Hindrance> {
    if !handler["if"].is_null() && !event.contains("ToolUse") {
        return Some(Hindrance {
            key: "if",
            effect: "never holds on this event, so the hook does not run",
        });
    }
    let wakes = ["command", "args"].iter().any(|key| handler[key].to_string().contains("--wake"));
    let mut keys =
        ["async", "asyncRewake"].into_iter().filter(|_| !wakes && event != "Notification");
    keys.find_map(|key| Hindrance::of_background(handler, key))
}

fn parse(payload: &Value, _: Option<Agent>) -> Result<Request> {
    let cwd = fields::folder(&payload["cwd"])?;
    let event = match fields::event_name(payload)? {
        "SessionStart" => Event::SessionStart,
        "UserPromptSubmit" => fields::prompt(payload),
        "PreToolUse" => Event::BeforeTool(tool_call(payload, &cwd)?),
        "PostToolUse" => Event::AfterTool(tool_call(payload, &cwd)?),
        "PostToolUseFailure" => fields::after_failure(tool_call(payload, &cwd)),
        "PostToolBatch" => Event::AfterBatch,
        "Stop" => Event::Stop(stop(payload)),
        "SubagentStop" => Event::SubagentStop(stop(payload)),
        "Notification" => fields::notification(payload),
        _ => Event::Other,
    };
    let calls = payload["tool_calls"].as_array().into_iter().flatten();
    let other_tools = calls
        .filter(|call| {
            call["tool_name"]
                .as_str()
                .is_some_and(|name| !KNOWN_TOOLS.split(' ').any(|known| known == name))
        })
        .filter_map(|call| fields::other_tool(&call["tool_name"], &call["tool_input"], &cwd))
        .collect();
    let source = payload["source"].as_str().filter(|_| matches!(event, Event::Prompt { .. }));
    let is_attended = is_attended();
    let mode = payload["permission_mode"].as_str().unwrap_or_default();
    let usual = fields::request(Agent::Claude, &payload["session_id"], cwd, event);
    Ok(Request {
        prompt_id: text(&payload["prompt_id"]),
        subagent: text(&payload["agent_id"]),
        project_dir: fields::folder_variable("CLAUDE_PROJECT_DIR"),
        is_from_person: usual.is_from_person && matches!(source, None | Some("user" | "sdk")),
        is_attended,
        can_ask: is_attended && mode != "dontAsk",
        other_tools,
        ..usual
    })
}

fn is_attended() -> bool {
    let variable = |name| std::env::var(name).unwrap_or_default();
    match &*variable("CLAUDE_CODE_SESSION_ATTENDED") {
        "1" => true,
        "0" => false,
        _ => variable("CLAUDE_CODE_ENTRYPOINT") == "cli",
    }
}

fn tool_call(payload: &Value, cwd: &Path) -> Result<ToolCall> {
    const STRINGS: [&str; 2] = ["old_string", "new_string"];
    let (input, response) = (&payload["tool_input"], &payload["tool_response"]);
    let path = |key| fields::path(input, key, cwd);
    let edit = |path: PathBuf, change: Change| {
        let before = match text(&response["originalFile"]).or(text(&response["original_file"])) {
            _ if response["type"] == "create" => Earlier::New,
            Some(original) => Earlier::Text(original),
            None => Earlier::Unknown,
        };
        fields::edit(path, before, change)
    };
    Ok(match payload["tool_name"].as_str().unwrap_or_default() {
        "Write" => edit(path("file_path")?, fields::written(&input["content"])),
        "Edit" => edit(path("file_path")?, fields::replaced([input], STRINGS)),
        "MultiEdit" => {
            let edits = input["edits"].as_array().into_iter().flatten();
            edit(path("file_path")?, fields::replaced(edits, STRINGS))
        }
        "NotebookEdit" => edit(path("notebook_path")?, Change::Unknown),
        "Bash" | "Monitor" => shell(payload, ShellKind::Posix),
        "PowerShell" => shell(payload, ShellKind::PowerShell),
        "Read" => ToolCall::Read { path: path("file_path")? },
        "Grep" => fields::search(&input["path"], &input["glob"], cwd),
        _ => ToolCall::Other,
    })
}

fn shell(payload: &Value, kind: ShellKind) -> ToolCall {
    let (input, response) = (&payload["tool_input"], &payload["tool_response"]);
    let in_background = payload["tool_name"] == "Monitor"
        || input["run_in_background"] == true
        || response["backgroundTaskId"].is_string();
    // The client excuses some statuses, such as that of a `grep` with no match, and then says so.
    let failed =
        response["interrupted"] == true || response["returnCodeInterpretation"].is_string();
    let succeeded = (!response.is_null() && !in_background).then_some(!failed);
    let call = fields::shell(input, kind, &payload["duration_ms"]);
    let streams = [&response["stdout"], &response["stderr"], &payload["error"]];
    let output = Vec::from_iter(streams.into_iter().filter_map(Value::as_str)).join("\n");
    ToolCall::Shell(ShellCall { in_background, succeeded, output, ..call })
}

fn stop(payload: &Value) -> Stop {
    let tasks = payload["background_tasks"].as_array().into_iter().flatten();
    let mut running = tasks.filter(|task| task["status"] == "running");
    let cap = std::env::var(BLOCK_CAP_VARIABLE).ok();
    let blocks = cap.and_then(|cap| cap.parse().ok()).unwrap_or(8);
    Stop {
        follows_block: payload["stop_hook_active"] == true,
        planning: payload["permission_mode"] == "plan",
        shells_running: payload["background_tasks"].is_array().then(|| {
            running.clone().any(|task| task["type"] == "shell" || task["type"] == "monitor")
        }),
        agents_running: running.any(|task| {
            // Only these end by themselves and then wake the agent. A dev server is a `shell`.
            let is_agent =
                ["subagent", "workflow", "teammate"].iter().any(|it| task["type"] == *it);
            // An agent that is stopping is still listed.
            let is_another = payload["agent_id"].is_null() || task["id"] != payload["agent_id"];
            is_agent && is_another
        }),
        block_cap: (blocks > 0).then_some(BlockCap { blocks, reset_by_tool_use: true }),
    }
}

fn render(incoming: &Incoming, reply: &Reply) -> Vec<Value> {
    let mut answer = answer(incoming, reply, fields::permission(reply));
    if let Some(sequence) = &reply.terminal_sequence {
        answer["terminalSequence"] = sequence.as_str().into();
    }
    fields::unless_empty(answer)
}

/// The part of a reply that other clients have adopted. `permission` is a decision and its reason.
pub(super) fn answer(
    incoming: &Incoming,
    reply: &Reply,
    permission: Option<(&str, String)>,
) -> Value {
    let (decision, reason) = permission.unzip();
    let context = fields::context(&incoming.request.event, reply);
    let specific = (decision.is_some() || context.is_some()).then(|| {
        object([
            ("hookEventName", Some(incoming.event_name.as_str().into())),
            ("permissionDecision", decision.map(Value::from)),
            ("permissionDecisionReason", reason.map(Value::from)),
            ("additionalContext", context.map(Value::from)),
        ])
    });
    let block = fields::block(reply);
    object([
        ("decision", block.is_some().then(|| "block".into())),
        ("reason", block.map(Value::from)),
        ("hookSpecificOutput", specific),
        ("systemMessage", fields::joined(&reply.for_person).map(Value::from)),
    ])
}

/// The entry of `permissions.deny` for a pattern in gitignore syntax.
pub fn deny_rule(pattern: &str) -> String {
    format!("Read({pattern})")
}

fn samples(cwd: &Path, file: &Path, text: &str) -> [Value; 2] {
    [
        json!({
            "hook_event_name": "PostToolUse", "session_id": "sample", "cwd": cwd.to_string_lossy(),
            "tool_name": "Write", "tool_response": { "type": "create" },
            "tool_input": { "file_path": file.to_string_lossy(), "content": text },
        }),
        json!({ "hook_event_name": "Stop", "session_id": "sample", "cwd": cwd.to_string_lossy() }),
    ]
}
