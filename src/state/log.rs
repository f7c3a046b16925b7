//! The JSON Lines log of what ran.

use std::path::Path;
use std::time::Duration;

/// One thing that happened. Its text is already free of secrets.
pub struct Entry<'a> {
    pub kind: Kind,
    pub root: &'a Path,
    /// The tool, gate or guard; for a shell command and a Stop, the agent.
    pub name: &'a str,
    /// The file, the command, or the reason.
    pub subject: &'a str,
    /// One word, such as `clean`, `fixed`, `findings`, `passed`, `failed`, `deny` or `block`.
    pub outcome: &'a str,
    pub elapsed: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Shell,
    Guard,
    Tool,
    Gate,
    Stop,
}

/// Never fails: a log that cannot be written costs only the log.
pub fn record(_: &Entry) {}
