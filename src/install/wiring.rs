//! Puts editgate's handlers into a client's settings, and takes them out.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::command::{self, Call};
use super::handlers::{SettingsFile, command_of};
use super::{Rewrite, Scope, claude_extras};
use crate::agent::{Client, Hook, Layout, Moment};
use crate::config::{BlockLimit, Config};
use crate::model::Agent;

/// Seconds from editgate's own timeout to `--deadline`, and again from there to the client's.
const MARGIN: u64 = 5;

/// What a project's configurations ask of the client.
pub struct Needs {
    edit: Duration,
    stop: Duration,
    pub(super) unlimited_blocks: bool,
    /// The patterns of secret files, in gitignore syntax.
    pub(super) secrets: Vec<String>,
}

impl Needs {
    /// The first configuration is the root's.
    pub fn of(configs: &[&Config]) -> Self {
        let longest = |limit: fn(&Config) -> Duration| configs.iter().map(|c| limit(c)).max();
        Self {
            edit: longest(|config| config.edit.timeout.0).unwrap_or_default(),
            stop: longest(|config| config.stop.timeout.0).unwrap_or_default(),
            unlimited_blocks: configs.iter().any(|c| c.stop.max_blocks == BlockLimit::Unlimited),
            secrets: configs
                .first()
                .map(|root| claude_extras::secrets(&root.guard))
                .unwrap_or_default(),
        }
    }

    /// User-wide wiring serves projects that it cannot know, so it leaves them ample time.
    pub fn of_any_project() -> Self {
        let (edit, stop) = (Duration::from_secs(120), Duration::from_secs(1800));
        Self {
            edit,
            stop,
            unlimited_blocks: false,
            secrets: claude_extras::secrets(&<_>::default()),
        }
    }

    /// How long editgate may take at this moment, by its own configuration.
    pub(super) fn time(&self, moment: Moment) -> Duration {
        if moment.ends_turn() { self.stop } else { self.edit }
    }
}

pub fn wire(client: &'static Client, scope: Scope, root: &Path, needs: &Needs) -> Result<Rewrite> {
    let file = SettingsFile::load(client, &scope.file(client, root)?)?;
    let newest = file.calls().iter().filter_map(|(_, call)| call.version).max();
    ensure!(
        newest <= Some(command::VERSION),
        "{} was wired by a newer editgate; upgrade this one",
        file.path.display()
    );
    let mut value = file.document.value.clone();
    if client.settings.layout == Layout::Flat && value["version"].is_null() {
        value["version"] = 1.into();
    }
    // The handlers' place in the file is settled before any rules are added after it.
    value["hooks"] = value["hooks"].take();
    let record = match client.agent {
        Agent::Claude => claude_extras::set(&file, &mut value, Some(needs))?,
        _ => String::new(),
    };
    let entries = client.settings.hooks.iter().map(|hook| {
        let record = if hook.moment == Moment::SessionStart { record.as_str() } else { "" };
        (hook.event, entry(client, scope, hook, needs, record))
    });
    replace_ours(client, &mut value, &entries.collect::<Vec<_>>());
    rewrite(&file, &value)
}

pub fn unwire(client: &'static Client, path: &Path) -> Result<Rewrite> {
    let file = SettingsFile::load(client, path)?;
    let mut value = file.document.value.clone();
    if !file.calls().iter().any(|(_, call)| call.is_ours) {
        return Ok(Rewrite::new(path, file.text.clone(), file.text));
    }
    if client.agent == Agent::Claude {
        claude_extras::set(&file, &mut value, None)?;
    }
    replace_ours(client, &mut value, &[]);
    let mut rewrite = rewrite(&file, &value)?;
    let content: Option<String> =
        rewrite.after.as_ref().map(|text| text.split_whitespace().collect());
    if matches!(content.as_deref(), Some("{}" | r#"{"version":1}"#)) && !path.is_symlink() {
        rewrite.after = None;
    }
    Ok(rewrite)
}

fn rewrite(file: &SettingsFile, value: &Value) -> Result<Rewrite> {
    let text = file.document.with(value).with_context(|| file.path.display().to_string())?;
    Ok(Rewrite::new(&file.path, file.text.clone(), Some(text)))
}

fn entry(client: &Client, scope: Scope, hook: &Hook, needs: &Needs, record: &str) -> Value {
    let settings = &client.settings;
    let deadline = needs.time(hook.moment).as_secs() + MARGIN;
    let mut handler = (settings.handler)(hook.moment);
    let command = command::for_hook(client, scope, hook.moment, deadline) + record;
    handler[settings.command_keys[0]] = command.into();
    handler[settings.timeout_keys[0]] =
        ((deadline + MARGIN) * settings.timeout_units_per_second).into();

    let mut entry =
        if hook.matcher.is_empty() { json!({}) } else { json!({ "matcher": hook.matcher }) };
    match (settings.layout, handler) {
        (Layout::Flat, Value::Object(keys)) => {
            keys.into_iter().for_each(|(key, value)| entry[key] = value)
        }
        (_, handler) => entry["hooks"] = json!([handler]),
    }
    entry
}

/// New entries take the old ones' places, since Codex knows an approved hook by its place.
fn replace_ours(client: &Client, settings: &mut Value, entries: &[(&str, Value)]) {
    let is_ours = |handler: &Value| {
        command_of(client, handler).and_then(Call::read).is_some_and(|call| call.is_ours)
    };
    for (event, _) in entries {
        if settings["hooks"][event].is_null() {
            settings["hooks"][event] = json!([]);
        }
    }
    let Some(events) = settings["hooks"].as_object_mut() else { return };
    events.retain(|event, list| {
        let Some(list) = list.as_array_mut() else { return true };
        let was_empty = list.is_empty();
        let mut new = entries.iter().filter(|entry| entry.0 == event).map(|entry| entry.1.clone());
        for mut group in std::mem::take(list) {
            let is_all_ours = match group.get_mut("hooks").and_then(Value::as_array_mut) {
                Some(handlers) if !handlers.is_empty() => {
                    handlers.retain(|handler| !is_ours(handler));
                    handlers.is_empty()
                }
                _ => is_ours(&group),
            };
            list.extend(if is_all_ours { new.next() } else { Some(group) });
        }
        list.extend(new);
        was_empty || !list.is_empty()
    });
    if let (true, Some(settings)) = (events.is_empty(), settings.as_object_mut()) {
        settings.shift_remove("hooks");
    }
}
