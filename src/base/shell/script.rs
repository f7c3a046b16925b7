//! What a command line would do, as far as that is known before it runs.

use std::path::PathBuf;

use super::word::Word;

/// Everything that a command line would do, in order.
#[derive(Debug, Default)]
pub struct ShellScript {
    /// As it is written.
    pub line: String,
    pub commands: Vec<ShellCommand>,
    pub redirects: Vec<Redirect>,
    pub unread: Vec<Unread>,
    /// The variables of the environment whose secrets it prints.
    pub printed_secrets: Vec<String>,
}

/// One run of a program. `sudo rm x` is two: `sudo`, which wraps, and `rm`.
#[derive(Clone, Debug, Default)]
pub struct ShellCommand {
    /// In lower case, without its folder or `.exe`.
    pub program: String,
    pub args: Vec<Word>,
    /// `None` after a `cd` to an unknown place.
    pub dir: Option<PathBuf>,
    /// The variables that the line itself passes to it.
    pub env: Vec<(String, String)>,
    /// The lines on its stdin, as far as they are known.
    pub input: Vec<Word>,
    /// All that it does is to run commands, which follow it in the script.
    pub wraps: bool,
    /// What starts it in the project's environment, such as `uv run`.
    pub runner: Option<String>,
    /// Its output goes only to the next command in the script.
    pub is_piped: bool,
}

impl ShellCommand {
    pub fn paths(&self, word: &Word) -> Vec<PathBuf> {
        word.paths(self.dir.as_deref())
    }
}

#[derive(Debug)]
pub struct Redirect {
    pub path: PathBuf,
    pub access: Access,
    /// What is written, if the line spells it out.
    pub content: Option<String>,
    /// The index of its command, unless it belongs to a block.
    pub command: Option<usize>,
    /// How many commands the line has had by its end.
    pub position: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Append,
}

/// A part of the line that could not be followed.
#[derive(Debug)]
pub struct Unread {
    pub text: String,
    pub cause: UnreadCause,
}

#[derive(Clone, Copy, Debug)]
pub enum UnreadCause {
    Malformed,
    TooLong,
    TooDeep,
    TooSlow,
    TooMuch,
}
