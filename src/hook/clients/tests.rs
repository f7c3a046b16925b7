//! Every recorded event, as it is and damaged at random.

use std::path::Path;

use serde_json::{Value, json};

use super::{CLIENTS, parse, render};
use crate::base::model::{
    AGENT_TEXT_LIMIT, Agent, Event, Objection, OtherTool, Reply, Request, ToolCall,
};

fn recorded() -> Vec<(Agent, String, Value)> {
    let mut all = Vec::new();
    for client in CLIENTS {
        let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/payloads").join(client.name);
        for file in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let event = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
            all.push((client.agent, file.display().to_string(), event));
        }
    }
    all.sort_by(|one, other| one.1.cmp(&other.1));
    all
}

#[test]
fn the_sender_is_recognised_whatever_settings_it_runs() {
    for (sender, name, event) in recorded() {
        for named in [None, Some(sender), Some(Agent::Claude)] {
            let incoming = parse(named, event.to_string().as_bytes()).unwrap();
            assert_eq!(incoming.request.agent, sender, "{name} with {named:?}");
            assert!(!incoming.request.conversation.is_empty(), "{name}");
            let is_asked =
                sender == Agent::Cursor && matches!(incoming.request.event, Event::BeforeTool(_));
            assert_eq!(
                render(&incoming, &Reply::default()).as_deref(),
                is_asked.then_some("{}"),
                "{name}"
            );
        }
    }
}

/// A recorded event with some members replaced.
fn request(name: &str, changes: Value) -> Request {
    let (_, _, mut event) =
        recorded().into_iter().find(|it| Path::new(&it.1).ends_with(name)).unwrap();
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    parse(None, event.to_string().as_bytes()).unwrap().request
}

#[test]
fn only_a_prompt_that_somebody_typed_is_from_the_person() {
    for (changes, expected) in [
        (json!({}), true),
        (json!({ "source": "user" }), true),
        (json!({ "source": "sdk" }), true),
        (json!({ "source": "system" }), false),
        (json!({ "prompt": "<task-notification>[skip tests]" }), false),
        (json!({ "prompt": "What is a <task-notification>?" }), true),
    ] {
        let request = request("claude/UserPromptSubmit.json", changes.clone());
        assert_eq!(request.is_from_person, expected, "{changes}");
    }
}

#[test]
fn a_shell_call_succeeded_only_if_it_is_known_to_have_ended_well() {
    let (bash, failed) = (
        "claude/PostToolUse-Bash.json",
        json!({ "textResultForLlm": "<shellId: 0 completed with exit code 10>" }),
    );
    for (name, changes, expected) in [
        (bash, json!({}), (false, Some(true))),
        (bash, json!({ "tool_response": { "interrupted": true } }), (false, Some(false))),
        (bash, json!({ "tool_response": { "backgroundTaskId": "b1" } }), (true, None)),
        (bash, json!({ "tool_name": "Monitor" }), (true, None)),
        ("claude/PreToolUse-Bash.json", json!({}), (false, None)),
        ("claude/PostToolUseFailure-Bash.json", json!({}), (false, Some(false))),
        ("codex/PostToolUse-Bash.json", json!({}), (false, None)),
        ("copilot/postToolUse-bash.json", json!({}), (false, Some(true))),
        ("copilot/postToolUse-bash.json", json!({ "toolResult": failed }), (false, Some(false))),
    ] {
        let (Event::BeforeTool(ToolCall::Shell(call)) | Event::AfterTool(ToolCall::Shell(call))) =
            request(name, changes.clone()).event
        else {
            panic!("{name}")
        };
        assert_eq!((call.in_background, call.succeeded), expected, "{name} {changes}");
    }
}

#[test]
fn a_batch_lists_unknown_tools_with_the_files_that_they_name() {
    let root = std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap();
    let calls = json!([
        { "tool_name": "Read", "tool_input": { "file_path": "README.md" } },
        { "tool_name": "mcp__files__write", "tool_input": { "to": [{ "path": "Cargo.toml" }, "src", "absent"] } },
    ]);
    let batch = request("claude/PostToolBatch.json", json!({ "cwd": root, "tool_calls": calls }));
    let expected =
        OtherTool { name: "mcp__files__write".into(), paths: vec![root.join("Cargo.toml")] };
    assert_eq!(batch.other_tools, [expected]);
}

/// Replaces or removes one value, at any depth.
fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    let odd = [
        json!(null),
        json!(true),
        json!(-1),
        json!(1e308),
        json!(""),
        json!("../é\0*\n"),
        json!("*** Update File: \n*** Move to: \né"),
        json!("{\"path\": []}"),
        json!([]),
        json!([null, "a", {}]),
        json!({}),
    ];
    match value {
        Value::Object(members) if !members.is_empty() && random.u8(..8) > 0 => {
            let key = members.keys().nth(random.usize(..members.len())).unwrap().clone();
            match random.u8(..4) {
                0 => drop(members.shift_remove(&key)),
                _ => damage(&mut members[&key], random),
            }
        }
        Value::Array(items) if !items.is_empty() && random.bool() => damage(&mut items[0], random),
        Value::String(text) if random.bool() => {
            *text = text.chars().take(random.usize(..=text.len())).collect();
        }
        _ => *value = odd[random.usize(..odd.len())].clone(),
    }
}

fn longest_text(value: &Value) -> usize {
    match value {
        Value::Object(members) => members.values().map(longest_text).max().unwrap_or(0),
        _ => value.as_str().map_or(0, str::len),
    }
}

#[test]
fn a_damaged_event_is_refused_or_has_absolute_paths_and_a_reply_that_fits() {
    let long = "é\"\n".repeat(AGENT_TEXT_LIMIT / 4 - 50);
    let objections =
        [Objection::Block, Objection::Deny, Objection::Ask].map(|kind| kind(long.clone()));
    let (events, mut random) = (recorded(), fastrand::Rng::with_seed(4));
    let (mut read, mut refused) = (0, 0);
    for round in 0..20_000 {
        let mut event = events[random.usize(..events.len())].2.clone();
        (0..random.usize(1..5)).for_each(|_| damage(&mut event, &mut random));
        let named = CLIENTS.get(random.usize(..CLIENTS.len() + 2)).map(|client| client.agent);
        let Ok(incoming) = parse(named, event.to_string().as_bytes()) else {
            refused += 1;
            continue;
        };
        read += 1;
        let mut paths = vec![&incoming.request.cwd];
        if let Event::BeforeTool(call) | Event::AfterTool(call) = &incoming.request.event {
            match call {
                ToolCall::Edit(edits) => paths.extend(edits.iter().map(|edit| &edit.path)),
                ToolCall::Read { path } | ToolCall::Search { path, .. } => paths.push(path),
                ToolCall::Shell(_) | ToolCall::Other => {}
            }
        }
        assert!(paths.iter().all(|path| path.is_absolute()), "{event}");
        if round % 20 == 0 {
            let objection = objections.get(random.usize(..4)).cloned();
            let (for_agent, for_person) = (vec![long.clone()], vec![long.clone()]);
            let reply = Reply { objection, for_agent, for_person, terminal_sequence: None };
            for line in render(&incoming, &reply).unwrap_or_default().lines() {
                let object: Value = serde_json::from_str(line).unwrap();
                assert!(object.is_object() && longest_text(&object) <= AGENT_TEXT_LIMIT, "{event}");
            }
        }
    }
    assert!(read > 5000 && refused > 1000, "{read} read, {refused} refused");
}
