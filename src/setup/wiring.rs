//! Puts editgate's handlers into a client's settings, and takes them out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::command::HookCommand;
use super::file::{self, Rewrite};
use super::handlers::{SettingsFile, command_of};
use super::line::{HookLine, INSTALL_SECONDS};
use super::needs::WiringNeeds;
use super::scope::WiringScope;
use super::{claude_extras, finder, json_text, used_clients};
use crate::base::model::Agent;
use crate::base::sys::process::TEARDOWN;
use crate::hook::clients::{Client, HookLayout, HookPoint, HookSpec};

/// Seconds from editgate's own timeout to `--deadline`, and again from there to the client's.
const MARGIN: u64 = 5;
/// The least seconds for a Stop, whose own timeout leaves out its time in the queue.
const STOP_WITH_QUEUE: u64 = 1800;

/// The changes that wire these clients. `install` is the project's command that installs editgate.
pub fn wire(
    clients: &[&'static Client],
    scope: WiringScope,
    root: &Path,
    needs: &WiringNeeds,
    install: Option<&str>,
) -> Result<Vec<Rewrite>> {
    // A person's own wiring serves other projects too, which must not get this one's command.
    let install = install.filter(|_| scope == WiringScope::Project);
    let mut rewrites = Vec::new();
    for client in clients {
        let file = SettingsFile::load(client, &scope.file(client, root)?)?;
        // Two clients can share a file.
        if rewrites.iter().all(|rewrite: &Rewrite| rewrite.path != file.path) {
            rewrites.push(with_hooks(&file, scope, needs, install.is_some())?);
            rewrites.extend(
                plugin(&file).map(|(path, text)| finder::replacing(&path, text)).transpose()?,
            );
        }
    }
    rewrites.extend(finder::write(scope, root, install)?);
    Ok(rewrites)
}

fn with_hooks(
    file: &SettingsFile,
    scope: WiringScope,
    needs: &WiringNeeds,
    installs: bool,
) -> Result<Rewrite> {
    let client = file.client;
    finder::ensure_not_newer(file.text.as_deref().unwrap_or(""), &file.path)?;
    let mut value = file.value.clone();
    if client.settings.layout == HookLayout::Flat && value["version"].is_null() {
        value["version"] = 1.into();
    }
    // Hooks that differ only in their tools share an entry, since VS Code would run both.
    let is_same = |one: &HookSpec, other: &HookSpec| {
        one.event == other.event && other.point != HookPoint::Wake
    };
    let entries = client
        .settings
        .hooks
        .chunk_by(is_same)
        .map(|hooks| (hooks[0].event, entry(client, scope, hooks, needs, installs)));
    replace_ours(client, &mut value, &entries.collect::<Vec<_>>());
    if client.agent == Agent::Claude {
        claude_extras::set(file, &mut value, Some(needs))?;
    }
    rewrite(file, &value)
}

/// The client's plugin that belongs with these settings: its path, and the text that it should have.
pub(super) fn plugin(file: &SettingsFile) -> Option<(PathBuf, &'static str)> {
    let (name, text) = file.client.settings.plugin?;
    Some((file.path.parent()?.join(name), text))
}

/// The changes that unwire these clients. A file that cannot be read does not hold up the others.
pub fn unwire(
    clients: &[&'static Client],
    scope: WiringScope,
    root: &Path,
) -> Vec<Result<Vec<Rewrite>>> {
    let mut plans = Vec::new();
    let mut is_finder_needed = false;
    for client in used_clients::clients(&[]) {
        let Ok(path) = scope.file(client, root) else { continue };
        let file = SettingsFile::load(client, &path);
        if clients.iter().any(|named| named.wired_as == client.agent) {
            is_finder_needed |= file.is_err();
            plans.push(file.and_then(|file| without_hooks(&file)));
        } else {
            is_finder_needed |= file.is_ok_and(|file| file.is_wired());
        }
    }
    if !is_finder_needed && !plans.is_empty() {
        plans.push(finder::remove(scope, root));
    }
    plans
}

fn without_hooks(file: &SettingsFile) -> Result<Vec<Rewrite>> {
    if !file.is_wired() {
        return Ok(Vec::new());
    }
    let mut value = file.value.clone();
    if file.client.agent == Agent::Claude {
        claude_extras::set(file, &mut value, None)?;
    }
    replace_ours(file.client, &mut value, &[]);
    let mut rewrite = rewrite(file, &value)?;
    let content: Option<String> =
        rewrite.after.as_ref().map(|text| text.split_whitespace().collect());
    if matches!(content.as_deref(), Some("{}" | r#"{"version":1}"#)) && !file.path.is_symlink() {
        rewrite.after = None;
    }
    let mut rewrites = vec![rewrite];
    if let Some((path, _)) = plugin(file) {
        rewrites.push(Rewrite::new(&path, file::read(&path)?, None));
    }
    Ok(rewrites)
}

fn rewrite(file: &SettingsFile, value: &Value) -> Result<Rewrite> {
    let text = json_text::with_value(file.text.as_deref().unwrap_or(""), value)
        .with_context(|| file.path.display().to_string())?;
    Ok(Rewrite::new(&file.path, file.text.clone(), Some(text)))
}

/// `hooks` are on one event, and need the same time.
fn entry(
    client: &'static Client,
    scope: WiringScope,
    hooks: &[HookSpec],
    needs: &WiringNeeds,
    installs: bool,
) -> Value {
    let (settings, point) = (&client.settings, hooks[0].point);
    // A gate that runs into its timeout has its teardown still to do.
    let runs_gates = point.ends_turn() || point == HookPoint::BeforeTool;
    let teardown = if runs_gates { TEARDOWN.as_secs() } else { 0 };
    let least = if point.ends_turn() { STOP_WITH_QUEUE } else { 0 };
    let deadline = needs.time(point).as_secs().max(least) + teardown + MARGIN;
    let installs = installs && point == HookPoint::SessionStart;
    let line = HookLine { client, scope, point, deadline, installs };
    let timeout = deadline + MARGIN + if installs { INSTALL_SECONDS } else { 0 };
    let mut handler = (settings.handler)(point);
    handler[settings.command_keys[0]] = line.command().into();
    if let Some(key) = settings.powershell_key {
        handler[key] = line.powershell().into();
    }
    handler[settings.timeout_keys[0]] = (timeout * settings.timeout_units_per_second).into();

    let matcher = hooks.iter().map(|hook| hook.matcher).collect::<Vec<_>>().join("|");
    let mut entry =
        if hooks[0].matcher.is_empty() { json!({}) } else { json!({ "matcher": matcher }) };
    match (settings.layout, handler) {
        (HookLayout::Flat, Value::Object(keys)) => {
            keys.into_iter().for_each(|(key, value)| entry[key] = value)
        }
        (_, handler) => entry["hooks"] = json!([handler]),
    }
    entry
}

/// New entries take the old ones' places, since Codex knows an approved hook by its place.
fn replace_ours(client: &Client, settings: &mut Value, entries: &[(&str, Value)]) {
    let is_ours = |handler: &Value| {
        command_of(client, handler)
            .and_then(|it| HookCommand::read(&it))
            .is_some_and(|call| call.is_ours)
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
