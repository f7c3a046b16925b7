//! `formatters.toml` as it is written. The comments here are the descriptions in its JSON Schema.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{BlockLimit, OneOrMany, Wait};
use crate::base::model::Limit;
use crate::project::catalog::ToolSpec;

/// The formatters, linters and gates that editgate runs.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields, title = "formatters.toml")]
pub struct RawConfig {
    /// The version of this format.
    pub version: Option<u32>,
    /// Files that no tool sees, in gitignore syntax.
    pub exclude: Vec<String>,
    /// Whether a language that is not listed gets the tools that the repository uses.
    pub detect: Option<bool>,
    pub edit: EditSettings,
    pub stop: StopSettings,
    pub lang: BTreeMap<String, LanguageSettings>,
    /// Your own tools, and changes to built-in ones.
    pub tool: BTreeMap<String, ToolSpec>,
    pub gate: BTreeMap<String, RawGate>,
    /// Other tools for some paths. The last match wins.
    pub r#override: Vec<RawOverride>,
    pub guard: GuardSettings,
    pub notify: NotifySettings,
    pub context: ContextSettings,
}

/// What happens after an edit.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(deny_unknown_fields)]
pub struct EditSettings {
    /// For the whole hook, and elsewhere for each file. Without it, that is 20 seconds, and a
    /// built-in linter that no edit is waiting for has two minutes.
    pub timeout: Option<Limit>,
    /// A linter or checker that takes longer answers with a later event.
    pub wait: Wait,
    pub when: When,
    pub lint_fixes: LintFixes,
    pub lines: Lines,
}

impl EditSettings {
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Limit::seconds(20)).0
    }

    /// A linter that loads a large project's types needs more than an edit can spare.
    pub fn unhurried_timeout(&self) -> Duration {
        self.timeout.unwrap_or(Limit::seconds(120)).0
    }
}

impl Default for EditSettings {
    fn default() -> Self {
        Self {
            timeout: None,
            wait: Wait::AtMost(Duration::from_secs(2)),
            when: When::Edit,
            lint_fixes: LintFixes::Safe,
            lines: Lines::Auto,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// After each edit.
    Edit,
    /// After each group of edits.
    Batch,
    /// At Stop only.
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LintFixes {
    /// Fixes that are only true of finished code wait for Stop.
    Safe,
    /// Every fix applies at once.
    All,
    /// Every fix waits for Stop.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Lines {
    /// In a file that was not formatted before, only the touched lines change.
    Auto,
    /// The whole file is formatted.
    All,
}

/// What happens when the agent wants to finish.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(deny_unknown_fields)]
pub struct StopSettings {
    /// For the whole hook.
    pub timeout: Limit,
    /// After this long the turn may end, and the checks finish in the background.
    pub wait: Wait,
    pub excuses: Excuses,
    /// Per user prompt.
    pub max_blocks: BlockLimit,
    /// In a row, with no change to the tree.
    pub max_idle_blocks: BlockLimit,
    pub known_failures: KnownFailures,
}

impl Default for StopSettings {
    fn default() -> Self {
        Self {
            timeout: Limit::seconds(300),
            wait: Wait::All,
            excuses: Excuses::Ask,
            max_blocks: BlockLimit::Count(8),
            max_idle_blocks: BlockLimit::Count(3),
            known_failures: KnownFailures::Block,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KnownFailures {
    Block,
    /// A test that failed before the turn does not block.
    Allow,
}

/// What happens when the agent asks to finish with checks failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Excuses {
    /// The person approves each one.
    Ask,
    /// It is granted, and the person is told.
    Tell,
    Never,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct LanguageSettings {
    /// Replaces the extensions of a built-in language.
    pub extensions: Option<Vec<String>>,
    /// More files of this language, in gitignore syntax.
    pub files: Vec<String>,
    /// Fixers, in order. A linter here also reports what is left.
    pub fix: Option<Vec<String>>,
    /// Read-only tools, which see the final bytes.
    pub check: Option<Vec<String>>,
}

/// A command that must pass before the agent finishes or a push goes out.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RawGate {
    /// A shell line. The word `{files}` in it stands for the changed files.
    pub run: Option<String>,
    /// The folder to run it in.
    pub dir: Option<String>,
    /// The gate is due when one of these, a manifest or a lockfile changed. The default is any file.
    pub files: Option<Vec<String>>,
    /// The files that it may change. It then runs before the other checks.
    #[serde(default)]
    pub writes: Vec<String>,
    /// The default is `stop` and `push`. `commit` is about the agent's commits only.
    pub on: Option<Vec<Occasion>>,
    pub timeout: Option<Limit>,
    /// Whether a pass is remembered for an identical tree.
    pub cache: Option<bool>,
    /// Gates of this file that must pass before this one starts.
    #[serde(default)]
    pub after: Vec<String>,
    /// The JUnit XML files that the gate writes, as globs from its folder.
    pub report: Option<OneOrMany>,
    /// Gates with the same lock never overlap, in any work tree of the repository.
    pub lock: Option<String>,
    /// It uses no shared service and leaves nothing behind if it is interrupted, so it may be
    /// cancelled, run in several work trees at once, and tried on the code before a change.
    #[serde(default)]
    pub isolated: bool,
    /// Whether to start it in the background while the agent is still writing. It implies `isolated`.
    #[serde(default)]
    pub early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    Commit,
    Stop,
    Push,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RawOverride {
    /// In gitignore syntax.
    #[serde(default)]
    pub paths: Vec<String>,
    #[serde(default)]
    pub lang: BTreeMap<String, ToolLists>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ToolLists {
    pub fix: Option<Vec<String>>,
    pub check: Option<Vec<String>>,
}

/// Checks on a tool call before it runs.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(deny_unknown_fields)]
pub struct GuardSettings {
    /// Deny reading, searching, editing and printing secret files, and printing secret variables.
    pub secrets: bool,
    /// More secret files, in gitignore syntax.
    pub secret_files: Vec<String>,
    /// Stop commands that destroy work.
    pub dangerous_commands: bool,
    pub weakening: Weakening,
    /// Deny the first edit of each generated file and lockfile once.
    pub generated: bool,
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
            generated: true,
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
