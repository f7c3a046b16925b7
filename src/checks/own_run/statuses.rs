//! Has the agent's shell note the exit status of some commands, which a pipe or a later command would
//! hide. For one call, each program gets a function of its name that is not exported.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::base::model::Moment;
use crate::base::model::text::pattern;
use crate::base::shell::{TypedWord, listed};
use crate::base::state;
use crate::base::sys::fs::{self, digest};
use crate::project::environment::agent;

/// A program and its arguments, as the shell passes them.
pub type Words = Vec<String>;

/// With `set -a` a function would be exported, and in POSIX mode a name with a slash ends the shell.
const OPENING: &str = r#"[ -n "${BASH_VERSION-}${ZSH_VERSION-}" ] || return 0
case "$- ${SHELLOPTS-}" in *a*' '* | *posix*) return 0 ;; esac
! typeset -f __editgate_note >/dev/null 2>&1 || return 0
function __editgate_note { { builtin printf '%s\n' "$1" >>NOTES; } 2>/dev/null || :; }
__editgate_note shell
"#;
const IF_FREE: &str = r#"if alias NAME >/dev/null 2>&1 || typeset -f NAME >/dev/null 2>&1; then
__editgate_note 'replaced NAME'
else
function NAME { command NAME "$@"; NOTE; }
fi
"#;
/// `mise activate` makes a function that passes `mise run` on to the program.
const AROUND_MISE: &str = r#"if ! alias mise >/dev/null 2>&1 && typeset -f mise >/dev/null 2>&1; then
eval "__editgate_$(typeset -f mise)"
function mise { __editgate_mise "$@"; NOTE; }
el"#;

/// What the shell has noted, in the order in which the commands ended.
#[derive(Default)]
pub struct Statuses(Vec<String>);

pub fn can_be_noted() -> bool {
    agent::script_for_next_command().is_some()
}

/// Returns the file that the next shell will write to.
pub fn ask_for(commands: &BTreeSet<Words>) -> Option<PathBuf> {
    let script = agent::script_for_next_command()?;
    let name = digest([format!("{:?} {}", Moment::now(), std::process::id())]);
    let notes = state::area("exit-statuses").join(name);
    let quoted = |text: &str| TypedWord::literal(text).typed;
    let mut text = OPENING.replace("NOTES", &quoted(notes.to_str()?));
    let programs: BTreeSet<&str> = commands.iter().map(|words| &*words[0]).collect();
    // zsh's `command` passes over the shell's own commands.
    let is_program = |name: &&str| {
        pattern!(r"^[\w./][\w./+-]*$").is_match(name) && !listed("test true false command", name)
    };
    for name in programs.into_iter().filter(is_program) {
        let mut note = r#"set -- "$?" "$# $*"; case $2 in "#.to_owned();
        for words in commands.iter().filter(|words| words[0] == name) {
            let arguments = quoted(&format!("{} {}", words.len() - 1, words[1..].join(" ")));
            let _ = write!(note, r#"{arguments}) __editgate_note "{} $1" ;; "#, key(words));
        }
        let form = format!("{}{IF_FREE}", if name == "mise" { AROUND_MISE } else { "" });
        let parts = Vec::from_iter(form.split("NOTE").map(|part| part.replace("NAME", name)));
        text += &parts.join(&format!(r#"{note}esac; return "$1""#));
    }
    fs::write_transient(&notes, b"").ok()?;
    fs::write_transient(&script, text.as_bytes()).ok().map(|()| notes)
}

/// Leaves the next shell as it is.
pub fn ask_for_none() {
    agent::script_for_next_command().inspect(|script| fs::remove(script));
}

fn key(words: &Words) -> String {
    digest(words)[..12].to_owned()
}

impl Statuses {
    /// Removes the file. If two shells wrote to it, neither can be told from the other.
    pub fn take(notes: &Path) -> Self {
        let text = fs::read_text(notes).unwrap_or_default();
        fs::remove(notes);
        let is_one = text.lines().filter(|line| *line == "shell").count() == 1;
        Self(
            text.lines()
                .filter(|it| is_one || it.starts_with("replaced"))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// Whether the shell has an alias or a function in the program's place.
    pub fn is_replaced(&self, program: &str) -> bool {
        self.0.contains(&format!("replaced {program}"))
    }

    /// For each run of the command: its place among all that ended, and whether it passed.
    pub fn of(&self, words: &Words) -> Vec<(usize, bool)> {
        let key = key(words);
        let status = |(at, line): (usize, &String)| Some((at, line.strip_prefix(&key)? == " 0"));
        self.0.iter().enumerate().filter_map(status).collect()
    }
}
