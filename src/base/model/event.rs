//! What a client tells a hook, free of any client's wire format.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
    Opencode,
    Vscode,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub agent: Agent,
    pub conversation: String,
    /// Constant across the blocks of one user prompt, where the client supplies it.
    pub prompt_id: Option<String>,
    pub subagent: Option<String>,
    /// Follows the agent's `cd`.
    pub cwd: PathBuf,
    /// Where the conversation was started, if the client says.
    pub project_dir: Option<PathBuf>,
    pub event: Event,
    /// False for a prompt that the client made, such as a waking or a block sent as a prompt.
    pub is_from_person: bool,
    /// Whether a person is known to be there, and an idle agent can be woken.
    pub is_attended: bool,
    /// Whether this client, in its present mode, will put an `ask` to the person.
    pub can_ask: bool,
    /// Calls that have just ended, to tools that editgate does not know.
    pub other_tools: Vec<OtherTool>,
}

/// A call that may have written files, to an MCP tool for example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherTool {
    pub name: String,
    /// The existing files that its input names.
    pub paths: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum Event {
    SessionStart,
    Prompt {
        text: String,
    },
    BeforeTool(ToolCall),
    /// A call that took effect. A failed shell command counts, since it may have written files.
    AfterTool(ToolCall),
    AfterBatch,
    Stop(Stop),
    SubagentStop(Stop),
    Notification {
        message: String,
    },
    /// An event that editgate has no use for.
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Stop {
    pub follows_block: bool,
    pub planning: bool,
    /// Another agent of this conversation is still running, and may be writing files.
    pub agents_running: bool,
    /// Whether a shell command of this conversation is still running in the background, if the
    /// client says.
    pub shells_running: Option<bool>,
    pub block_cap: Option<BlockCap>,
}

/// How many blocks in a row the client honours before it ends the turn anyway.
#[derive(Clone, Copy, Debug)]
pub struct BlockCap {
    pub blocks: u32,
    pub reset_by_tool_use: bool,
}

/// Every path in a call is absolute.
#[derive(Clone, Debug)]
pub enum ToolCall {
    Edit(Vec<FileEdit>),
    Shell(ShellCall),
    Read {
        path: PathBuf,
    },
    /// With what it looks for, as the options with which ripgrep would print the same lines.
    Search {
        path: PathBuf,
        glob: Option<String>,
        options: Vec<String>,
    },
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct ShellCall {
    pub command: String,
    pub kind: ShellKind,
    /// How long it ran, where the client reports that afterwards.
    pub duration: Option<Duration>,
    /// It goes on running after the call has ended.
    pub in_background: bool,
    /// Whether it ended with status 0, where the client reports that afterwards.
    pub succeeded: Option<bool>,
    /// What it printed, where the client reports that afterwards.
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShellKind {
    #[default]
    Posix,
    PowerShell,
}

#[derive(Clone, Debug)]
pub struct FileEdit {
    pub path: PathBuf,
    pub moved_from: Option<PathBuf>,
    pub before: Earlier,
    pub change: Change,
}

/// A file before the change that is being judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Earlier {
    /// There was no such file, or all of it is to be judged as new.
    New,
    Text(String),
    /// The file may have existed, and its text cannot be had.
    Unknown,
}

impl Earlier {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::New | Self::Unknown => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Write(String),
    /// Applied in order.
    Replace(Vec<Replacement>),
    Delete,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}
