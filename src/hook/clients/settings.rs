//! How a client is told to run a hook.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::model::{Event, ToolCall};

pub struct SettingsFormat {
    /// Relative to the project, like `local_file` and `signs`.
    pub project_file: &'static str,
    pub local_file: Option<&'static str>,
    /// The variable that moves the user's settings, and the file's path from the folder it names.
    pub moved_user_file: Option<(&'static str, &'static str)>,
    /// Relative to the home folder.
    pub user_file: &'static str,
    /// Files and folders which show that a project, or a home folder, is used with this client.
    pub signs: &'static [&'static str],
    /// Whether the root's `project_file` is loaded when the client starts in a subfolder.
    pub loads_from_subfolder: bool,
    pub runs_claude_settings: bool,
    pub allows_comments: bool,
    pub layout: HookLayout,
    pub hooks: &'static [HookSpec],
    /// The keys that may hold a handler's command, and its timeout. The first of each is written.
    pub command_keys: &'static [&'static str],
    pub timeout_keys: &'static [&'static str],
    pub timeout_units_per_second: u64,
    pub default_timeout_seconds: u64,
    /// A handler's other keys.
    pub handler: fn(HookPoint) -> Value,
    /// A key for a command that only Windows runs, in PowerShell.
    pub powershell_key: Option<&'static str>,
    pub off_switches: &'static [OffSwitch],
    /// More files that may hold such a switch: in the project, and in the user's settings folder.
    pub switch_files: &'static [&'static str],
    pub user_switch_files: &'static [&'static str],
    /// What keeps a handler on this event from doing its job, if anything.
    pub hindrance: fn(event: &str, handler: &Value) -> Option<Hindrance>,
    /// The reply that tells the person something when a conversation starts.
    pub notice: fn(&str) -> Value,
    /// Whether the event is joined to the command, as a here-document or by PowerShell's pipe.
    pub joins_event: bool,
    /// Whether commands go to the person's own shell, which may be fish or zsh.
    pub uses_any_shell: bool,
    pub root_path: RootPath,
    /// For a client without hooks, a plugin that runs them: its path from the settings, and its text.
    pub plugin: Option<(&'static str, &'static str)>,
    /// What the person must do before the client runs new hooks.
    pub approval: &'static str,
    /// Whether the handler at an event, group and place in a file is known to lack that approval.
    pub awaits_approval: fn(file: &Path, event: &str, place: (usize, usize)) -> bool,
}

/// A setting that keeps editgate's hooks from running.
pub struct OffSwitch {
    pub pointer: &'static str,
    pub is_off: fn(&Value) -> bool,
    pub remedy: &'static str,
}

impl OffSwitch {
    pub(super) const fn when_false(pointer: &'static str) -> Self {
        Self { pointer, is_off: |value| *value == false, remedy: "Remove that key." }
    }

    pub(super) const ALL_HOOKS: Self = Self {
        pointer: "/disableAllHooks",
        is_off: |value| *value == true,
        remedy: "Remove that key.",
    };
}

/// A key of one handler, and what it does.
pub struct Hindrance {
    pub key: &'static str,
    pub effect: &'static str,
}

impl Hindrance {
    /// For a client that has no form with `args`.
    pub(super) fn of_args(handler: &Value) -> Option<Self> {
        let effect = "is ignored by this client, so the hook does not run";
        handler.get("args").map(|_| Self { key: "args", effect })
    }

    pub(super) fn of_background(handler: &Value, key: &'static str) -> Option<Self> {
        let effect = "keeps the client from waiting for the hook, so it can block nothing";
        (handler[key] == true).then_some(Self { key, effect })
    }
}

/// How a hook's command can name the project's root.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootPath {
    /// The client sets `CLAUDE_PROJECT_DIR`, and leaves it to the shell to expand.
    Variable,
    WorkingFolder,
    /// The hook may run in a subfolder, and nothing names the root.
    AskGit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookLayout {
    /// Each event has groups, and each group a matcher and handlers.
    Grouped,
    /// Each event has handlers with their own matchers, and the file has `"version": 1`.
    Flat,
}

/// One entry of editgate's wiring.
pub struct HookSpec {
    pub point: HookPoint,
    pub event: &'static str,
    /// Tool names joined by `|`, the most usual first. Empty for an event that is not about tools.
    pub matcher: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookPoint {
    SessionStart,
    Prompt,
    BeforeTool,
    AfterEdit,
    AfterShell,
    AfterBatch,
    Stop,
    /// Beside Stop, and not waited for: it wakes the idle agent if a check fails later.
    Wake,
    SubagentStop,
    Notification,
}

impl SettingsFormat {
    pub fn user_path(&self) -> Option<PathBuf> {
        let moved = self.moved_user_file.and_then(|(variable, file)| {
            Some(super::fields::folder_variable(variable)?.join(file))
        });
        moved.or_else(|| Some(std::env::home_dir()?.join(self.user_file)))
    }

    /// The folder of the user's settings, such as `~/.codex`.
    pub fn user_folder(&self) -> Option<PathBuf> {
        let depth = self.moved_user_file.map_or(1, |(_, file)| file.split('/').count());
        self.user_path()?.ancestors().nth(depth).map(Path::to_owned)
    }
}

impl HookSpec {
    pub(super) const fn on(point: HookPoint, event: &'static str, matcher: &'static str) -> Self {
        Self { point, event, matcher }
    }

    pub fn tools(&self) -> impl Iterator<Item = &'static str> {
        self.matcher.split('|')
    }
}

impl HookPoint {
    pub fn of(event: &Event) -> Option<Self> {
        Some(match event {
            Event::SessionStart => Self::SessionStart,
            Event::Prompt { .. } => Self::Prompt,
            Event::BeforeTool(_) => Self::BeforeTool,
            Event::AfterTool(ToolCall::Edit(_)) => Self::AfterEdit,
            Event::AfterTool(ToolCall::Shell(_)) => Self::AfterShell,
            Event::AfterBatch => Self::AfterBatch,
            Event::Stop(_) => Self::Stop,
            Event::SubagentStop(_) => Self::SubagentStop,
            Event::Notification { .. } => Self::Notification,
            Event::AfterTool(_) | Event::Other => return None,
        })
    }

    pub fn ends_turn(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop)
    }
}
