//! Acts as Claude Code does: makes the change, then sends the event that reports it.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::{EDITGATE, Sandbox, finish};

/// A hook's reply; `null` for silence.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    pub fn parse(stdout: &str) -> Self {
        Self(if stdout.is_empty() { Value::Null } else { serde_json::from_str(stdout).unwrap() })
    }

    pub fn for_agent(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    pub fn for_person(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    pub fn blocks(&self) -> bool {
        self.0["decision"] == "block"
    }

    /// The reason of the block that this must be.
    #[track_caller]
    pub fn reason(&self) -> &str {
        assert!(self.blocks(), "expected a block, got {:#}", self.0);
        self.0["reason"].as_str().unwrap()
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert!(self.0.is_null(), "expected silence, got {:#}", self.0);
    }
}

impl Sandbox {
    /// An event with the fields that every event has, and then these.
    pub fn event(&self, name: &str, fields: Value) -> Value {
        let prompt = format!("prompt-{}", self.prompts.load(Ordering::Relaxed));
        let mut event = json!({
            "session_id": self.session, "cwd": self.cwd, "prompt_id": prompt,
            "permission_mode": "acceptEdits", "hook_event_name": name,
        });
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    pub fn hook(&self, name: &str, fields: Value) -> Answer {
        // Files have a coarse clock, so a save in the instant before a command may be its work.
        if name == "PreToolUse" && self.has_saved.swap(false, Ordering::Relaxed) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        self.hook_with(&[], self.event(name, fields).to_string().as_bytes())
    }

    pub fn hook_with(&self, args: &[&str], payload: &[u8]) -> Answer {
        let mut command = self.command(EDITGATE);
        command.arg("hook").args(args).env("CLAUDE_PROJECT_DIR", &self.root);
        let ran = finish(&mut command, payload);
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{ran:?}");
        Answer::parse(&ran.stdout)
    }

    /// The person sends a prompt.
    pub fn prompt(&self) -> Answer {
        self.prompts.fetch_add(1, Ordering::Relaxed);
        self.hook("UserPromptSubmit", json!({ "prompt": "Do the task." }))
    }

    /// Writes the file, and returns the fields of the event that reports it.
    pub fn write_as_agent(&self, path: &str, content: &str) -> Value {
        let original = std::fs::read_to_string(self.path(path)).ok();
        self.write(path, content);
        let kind = if original.is_some() { "update" } else { "create" };
        json!({
            "tool_name": "Write",
            "tool_input": { "file_path": self.path(path), "content": content },
            "tool_response": { "type": kind, "originalFile": original },
        })
    }

    pub fn agent_writes(&self, path: &str, content: &str) -> Answer {
        self.hook("PostToolUse", self.write_as_agent(path, content))
    }

    #[track_caller]
    pub fn agent_edits(&self, path: &str, old: &str, new: &str) -> Answer {
        let original = self.read(path);
        assert_eq!(original.matches(old).count(), 1, "{old:?} in:\n{original}");
        self.write(path, original.replace(old, new));
        let input = json!({ "file_path": self.path(path), "old_string": old, "new_string": new });
        let response = json!({ "originalFile": original });
        self.hook(
            "PostToolUse",
            json!({ "tool_name": "Edit", "tool_input": input, "tool_response": response }),
        )
    }

    /// Really runs the command, between the two events. Never pass it a dangerous one.
    pub fn agent_runs(&self, command: &str) -> Answer {
        let mut call = json!({ "tool_name": "Bash", "tool_input": { "command": command } });
        self.hook("PreToolUse", call.clone());
        let started = std::time::Instant::now();
        let ran = self.shell(command);
        assert_eq!(ran.code, 0, "{ran:?}");
        call["duration_ms"] = json!(started.elapsed().as_millis() as u64);
        self.hook("PostToolUse", call)
    }

    pub fn stop(&self) -> Answer {
        self.hook("Stop", json!({ "stop_hook_active": false }))
    }

    /// The Stop that follows a block.
    pub fn stop_again(&self) -> Answer {
        self.hook("Stop", json!({ "stop_hook_active": true }))
    }
}
