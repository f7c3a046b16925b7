//! Only the person's prompt starts a turn, resets the limits or unpins the settings.

use serde_json::{Value, json};

use super::{CLIENTS_PROMPT, FAILS, assert_told, notify};
use crate::stop::counted;
use crate::support::{EDITGATE, Sandbox, assert_has, finish, repository};

const PROMPTS_OF_THE_CLIENT: [fn(&Sandbox); 2] = [notify, |project| {
    let fields = json!({ "prompt": "Go on.", "source": "system", "prompt_id": CLIENTS_PROMPT });
    project.hook("UserPromptSubmit", fields);
}];

#[test]
fn the_prompt_that_starts_a_subagent_resets_no_limit() {
    let project = counted("[stop]\nmax-blocks = 2\n");
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    let fields = json!({ "prompt": "Look into it.", "agent_id": "a", "prompt_id": "its own" });
    for _ in 0..2 {
        assert_has(project.stop_again().reason(), FAILS);
        project.hook("UserPromptSubmit", fields.clone());
    }
    assert_told(&project.stop_again(), "still fail");
}

#[test]
fn a_prompt_that_is_not_the_persons_resets_no_limit() {
    for prompt in PROMPTS_OF_THE_CLIENT {
        let project = counted("[stop]\nmax-blocks = 2\n");
        project.prompt();
        project.agent_writes("state.txt", "bad\n");
        assert_has(project.stop().reason(), FAILS);
        let stop_after_prompt = || {
            prompt(&project);
            project.hook("Stop", json!({ "prompt_id": CLIENTS_PROMPT, "stop_hook_active": false }))
        };
        assert_has(stop_after_prompt().reason(), FAILS);
        assert_told(&stop_after_prompt(), "still fail");
        project.prompt();
        project.agent_writes("state.txt", "bad again\n");
        assert_has(project.stop().reason(), FAILS);
    }
}

#[test]
fn a_prompt_that_is_not_the_persons_unpins_no_setting_even_after_a_pass() {
    for prompt in PROMPTS_OF_THE_CLIENT {
        let project = counted("");
        project.prompt();
        project.agent_writes("formatters.toml", "[gate.tests]\nrun = \"true\"\n");
        assert!(!project.stop().blocks());
        prompt(&project);
        project.agent_writes("state.txt", "bad\n");
        assert_has(project.stop().reason(), FAILS);
    }
}

/// Sends a client's recorded event with these fields changed, and returns the block, if any.
fn send(project: &Sandbox, client: &str, name: &str, fields: Value) -> Option<String> {
    let recorded = repository(&format!("fixtures/payloads/{client}/{name}.json"));
    let root = json!(project.root).to_string();
    let text = std::fs::read_to_string(recorded).unwrap();
    let mut event: Value =
        serde_json::from_str(&text.replace("\"/project", &root[..root.len() - 1])).unwrap();
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let mut hook = project.command(EDITGATE);
    let ran = finish(hook.args(["hook", "--agent", client]), event.to_string().as_bytes());
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{client} {name}");
    let reply: Value = serde_json::from_str(ran.stdout.lines().last()?).unwrap();
    reply["reason"].as_str().or(reply["followup_message"].as_str()).map(str::to_owned)
}

#[test]
fn the_limit_holds_on_every_client_that_sends_a_block_back_as_a_prompt() {
    // Copilot's prompt is told by its fields, and has those of a session's start but `source`.
    for (client, prompt, edit, stop) in [
        ("claude", "UserPromptSubmit", "PostToolUse-Write", "Stop"),
        ("codex", "UserPromptSubmit", "PostToolUse-apply_patch", "Stop"),
        ("gemini", "BeforeAgent", "AfterTool-write_file", "AfterAgent"),
        ("copilot", "sessionStart", "postToolUse-create", "agentStop"),
        ("cursor", "beforeSubmitPrompt", "postToolUse-Write", "stop"),
    ] {
        let project = counted("[stop]\nmax-blocks = 3\n");
        let say = |text: &str| {
            let mut fields = json!({ "prompt": text });
            if client == "copilot" {
                fields["hook_event_name"] = json!("UserPromptSubmit");
                fields["source"] = Value::Null;
            }
            send(&project, client, prompt, fields);
        };
        say("Do the task.");
        let mut blocks = 0;
        while blocks < 6 {
            project.write("state.txt", format!("bad {blocks}\n"));
            project.write("src/new.py", "x  =  1\n");
            send(&project, client, edit, json!({}));
            // After a tool call, some clients no longer say that a Stop follows a block.
            let Some(block) = send(&project, client, stop, json!({})) else { break };
            blocks += 1;
            say(&block);
        }
        assert_eq!(blocks, 3, "{client}");
    }
}
