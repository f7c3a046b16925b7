//! Reads a client's settings file, and lists the hook handlers in it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;

use super::command::HookCommand;
use super::{file, json_text};
use crate::base::formats::document::{self, strings};
use crate::base::shell;
use crate::hook::clients::{Client, Hindrance, HookLayout, HookPoint, HookSpec};

pub struct SettingsFile {
    pub client: &'static Client,
    pub path: PathBuf,
    /// `None` if there is no such file, which reads as an empty one.
    pub text: Option<String>,
    pub value: Value,
}

pub struct HookHandler<'a> {
    pub event: &'a str,
    pub matcher: &'a str,
    /// With its `args`, if it has any.
    pub command: Cow<'a, str>,
    pub json: &'a Value,
    pub timeout: Duration,
    /// The group's index in the event's list, and the handler's in the group.
    pub place: (usize, usize),
}

impl SettingsFile {
    pub fn load(client: &'static Client, path: &Path) -> Result<Self> {
        let text = file::read(path)?;
        let name = path.display();
        let value = json_text::read(text.as_deref().unwrap_or(""), client.settings.allows_comments)
            .map_err(|error| {
                anyhow!("{name}:{}: invalid JSON: {}", error.line_display(), error.kind())
            })?;
        ensure!(value.is_object(), "{name}:1: it must hold a JSON object");
        let file = Self { client, path: path.to_owned(), text, value };
        let hooks = &file.value["hooks"];
        if !hooks.is_null() && !hooks.is_object() {
            bail!("{}: \"hooks\" must be an object", file.place_of("hooks"));
        }
        for HookSpec { event, .. } in client.settings.hooks {
            if !hooks[event].is_null() && !hooks[event].is_array() {
                bail!("{}: \"{event}\" must be a list", file.place_of(event));
            }
        }
        Ok(file)
    }

    /// Another file of the client's, in JSON with comments or in TOML. It has no handlers of ours.
    pub fn load_other(client: &'static Client, path: &Path) -> Option<Self> {
        let text = file::read(path).ok()??;
        let value = document::parse(&path.file_name()?.to_string_lossy(), &text).ok()?;
        Some(Self { client, path: path.to_owned(), text: Some(text), value })
    }

    /// `path:line` of the first key or string that is exactly `name`.
    pub fn place_of(&self, name: &str) -> String {
        let quoted = Value::from(name).to_string();
        let mut lines = self.text.iter().flat_map(|text| text.lines());
        let is_bare_key = |line: &str| {
            line.split_once('=').is_some_and(|(key, _)| key.trim().rsplit('.').next() == Some(name))
        };
        let line = lines.position(|line| line.contains(&quoted) || is_bare_key(line));
        format!("{}:{}", self.path.display(), line.unwrap_or(0) + 1)
    }

    pub fn handlers(&self) -> Vec<HookHandler<'_>> {
        let settings = &self.client.settings;
        let mut handlers = Vec::new();
        for (event, groups) in self.value["hooks"].as_object().into_iter().flatten() {
            for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
                let members = match settings.layout {
                    HookLayout::Grouped => group["hooks"].as_array().map_or(&[][..], Vec::as_slice),
                    HookLayout::Flat => std::slice::from_ref(group),
                };
                for (index, member) in members.iter().enumerate() {
                    let Some(command) = command_of(self.client, member) else { continue };
                    let units = settings.timeout_keys.iter().find_map(|key| member[key].as_f64());
                    let seconds =
                        units.map(|units| units / settings.timeout_units_per_second as f64);
                    let timeout =
                        seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                    handlers.push(HookHandler {
                        event,
                        matcher: group["matcher"].as_str().unwrap_or_default(),
                        command,
                        json: member,
                        timeout: timeout
                            .unwrap_or(Duration::from_secs(settings.default_timeout_seconds)),
                        place: (group_index, index),
                    });
                }
            }
        }
        handlers
    }

    /// Whether any of its commands is editgate's to replace or remove.
    pub fn is_wired(&self) -> bool {
        self.calls().iter().any(|(_, call)| call.is_ours)
    }

    /// The handlers that run editgate.
    pub fn calls(&self) -> Vec<(HookHandler<'_>, HookCommand)> {
        let handlers = self.handlers().into_iter();
        handlers.filter_map(|it| HookCommand::read(&it.command).map(|call| (it, call))).collect()
    }

    pub fn hindrance(&self, handler: &HookHandler) -> Option<Hindrance> {
        (self.client.settings.hindrance)(handler.event, handler.json)
    }
}

pub fn command_of<'a>(client: &Client, handler: &'a Value) -> Option<Cow<'a, str>> {
    let command = client.settings.command_keys.iter().find_map(|key| handler[key].as_str())?;
    let words = || [command].into_iter().chain(strings(&handler["args"])).map(str::to_owned);
    Some(match handler["args"].is_array() {
        true => shell::quoted(&Vec::from_iter(words())).into(),
        false => command.into(),
    })
}

impl HookHandler<'_> {
    /// Whether it runs on the hook's event, for its most usual tool.
    pub fn serves(&self, hook: &HookSpec) -> bool {
        let wakes = HookCommand::read(&self.command).is_some_and(|command| command.wakes);
        self.event == hook.event
            && wakes == (hook.point == HookPoint::Wake)
            && hook.tools().take(1).all(|tool| self.selects(tool))
    }

    pub fn selects(&self, tool: &str) -> bool {
        let is_list = self.matcher.chars().all(|c| c.is_alphanumeric() || "_|, ".contains(c));
        match self.matcher {
            _ if tool.is_empty() => true,
            "" | "*" => true,
            list if is_list => list.split(['|', ',']).any(|name| name.trim() == tool),
            pattern => regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(tool)),
        }
    }
}
