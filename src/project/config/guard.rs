//! The `[guard]`, `[notify]` and `[context]` sections, as they are written.

use schemars::JsonSchema;
use serde::Deserialize;

/// Checks on a tool call before it runs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(deny_unknown_fields)]
pub struct GuardSettings {
    /// Deny reading, searching, editing and printing secret files.
    pub secrets: bool,
    /// More secret files, in gitignore syntax.
    pub secret_files: Vec<String>,
    /// Stop commands that destroy work.
    pub dangerous_commands: bool,
    pub weakening: Weakening,
    /// Deny the first edit of each existing file once, with facts about it.
    pub facts_first: bool,
    /// Commands that this project does not want run.
    pub ban: Vec<Ban>,
}

impl Default for GuardSettings {
    fn default() -> Self {
        Self {
            secrets: true,
            secret_files: Vec::new(),
            dangerous_commands: true,
            weakening: Weakening::Ask,
            facts_first: false,
            ban: Vec::new(),
        }
    }
}

/// What to do about a change that loosens a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Weakening {
    Ask,
    Deny,
    Off,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Ban {
    /// The program and its leading words, such as `pip install`.
    pub command: String,
    /// What the agent is told.
    pub message: String,
}

/// Notifications for the person.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct NotifySettings {
    pub enabled: bool,
}

impl Default for NotifySettings {
    fn default() -> Self {
        Self { enabled: true }
    }
}

/// What the agent is told when a conversation starts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct ContextSettings {
    pub enabled: bool,
    /// Shell lines whose output is added.
    pub commands: Vec<String>,
}

impl Default for ContextSettings {
    fn default() -> Self {
        Self { enabled: true, commands: Vec::new() }
    }
}
