//! Reads a shell command without running it.

mod args;
mod effects;
mod expand;
mod find;
mod glob;
mod launchers;
mod line;
mod powershell;
mod programs;
mod reach;
mod search;
mod skim;
mod walk;
mod word;
mod wrappers;

use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

pub use args::{Args, listed};
pub use effects::{Change, ChangeKind, changes, shown, trees_in_code};
pub use find::Selection;
pub use glob::{alternatives, matches};
pub use launchers::{is_assignment, launched, program_name};
pub use line::{Joint, SimpleCommand, TypedWord, commands, split};
pub use programs::{GitCall, copies, inline_code, string_literals};
pub use reach::reach;
pub use search::Search;
pub use word::{UNKNOWN, Word};

use crate::model::{ShellCall, ShellKind};

/// In bytes, here-documents included.
const SIZE_LIMIT: usize = 1 << 20;

/// The limits of `skim` keep the parser far from both of these.
const PARSER_STACK: usize = 64 << 20;
pub const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Everything that a command line would do, in order.
#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
    pub redirects: Vec<Redirect>,
    pub unread: Vec<Unread>,
}

/// One run of a program. `sudo rm x` is two: `sudo`, which wraps, and `rm`.
#[derive(Clone, Debug, Default)]
pub struct Command {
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
}

impl Command {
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
    /// Completes "This command …".
    pub cause: &'static str,
}

const MALFORMED: &str = "could not be parsed";
const TOO_LONG: &str = "is past the size limit (64 KiB, or 1 MiB with here-documents)";
const TOO_DEEP: &str = "is past the nesting limit (16 levels)";
pub const TOO_SLOW: &str = "took too long to follow";
const TOO_MUCH: &str = "expands to too many commands to follow";

/// Follows a command that starts in `cwd`.
pub fn read(call: &ShellCall, cwd: &Path) -> Script {
    let unread = |cause| Script {
        unread: vec![Unread { text: call.command.clone(), cause }],
        ..Script::default()
    };
    if call.command.len() > SIZE_LIMIT {
        return unread(TOO_LONG);
    }
    let text = call.command.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (kind, cwd) = (call.kind, cwd.to_owned());
    let (sender, receiver) = std::sync::mpsc::channel();
    // On its own thread, since brush-parser backtracks and panics on some input, such as a huge
    // descriptor number. A thread that fails to start or to finish leaves the command unread.
    let _ = std::thread::Builder::new().stack_size(PARSER_STACK).spawn(move || {
        let mut walker = walk::Walker::new(cwd);
        match kind {
            ShellKind::Posix => drop(walker.source(&text, &[])),
            ShellKind::PowerShell => walker.powershell(&text),
        }
        let _ = sender.send(walker.finish(text));
    });
    receiver.recv_timeout(TIME_LIMIT).unwrap_or_else(|error| match error {
        RecvTimeoutError::Timeout => unread(TOO_SLOW),
        RecvTimeoutError::Disconnected => unread(MALFORMED),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Without the thread, so that a panic or a blow-up shows.
    #[test]
    fn no_text_makes_a_parser_panic_or_run_away() {
        let parts: Vec<&str> =
            "$(~)~(~((~))~${~}~{ ~ }~{~,~[~]~[[ ~ ]]~\"~'~`~\\~<<~<<-~<<<~E~\n~\nE\n~ ~ ~;~\
            |~&&~&~>~<~2>&1~#~$~$'~a~a=~$a~é~*~if ~then ~fi~for a in ~do ~done~case ~ in ~;;~esac~\
            f()~f ~eval ~sh -c ~xargs ~find ~-exec ~env -S ~cd ~echo ~@'~'@~<#~sudo ~-"
                .split('~')
                .collect();
        let mut random = fastrand::Rng::with_seed(6);
        let mut commands = 0;
        for _ in 0..20_000 {
            let length = random.usize(1..14);
            let text: String = (0..length).map(|_| parts[random.usize(..parts.len())]).collect();
            let mut walker = walk::Walker::new("/nowhere".into());
            walker.source(&text, &[]);
            walker.powershell(&text);
            line::commands(&text);
            commands += walker.finish(text).commands.len();
        }
        assert!(commands > 10_000);
    }
}
