//! The scripts that Claude Code runs before each of the agent's commands, and not before a hook.
//!
//! They are the file that `CLAUDE_ENV_FILE` names when the client starts, and one for each hook that
//! has written variables. Only a `SessionStart` hook is told where those are.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::answers;
use crate::base::shell::TypedWord;
use crate::base::state;
use crate::base::sys::fs::{self, children, digest};

/// The events whose hooks have such a file, in the order in which the client runs the files.
const EVENTS: [&str; 4] = ["setup", "sessionstart", "cwdchanged", "filechanged"];
/// Ends the line that editgate adds to its own file.
const OWN_MARK: &str = "# editgate";

/// For the start of a session, which also asks the project's managers afresh.
pub fn remember(root: &Path) {
    answers::forget(root);
    let Some(record) = record() else { return };
    let Some(file) = named_file() else { return fs::remove(&record) };
    let _ = state::save(&record, &file);
    // The client reads its files only once, so this one names a script that can change. A file of
    // another name is the person's.
    if cfg!(unix) && rank(&file).is_some() && script_for_next_command().is_none() {
        let opened = fs::open_private(&file, OpenOptions::new().create(true).append(true));
        let _ = opened.and_then(|mut it| it.write_all(own_line(&record).as_bytes()));
    }
}

/// A script that the agent's shell runs before a command if it exists. `None` if it runs none.
pub fn script_for_next_command() -> Option<PathBuf> {
    let record = record()?;
    let text = fs::read_text(&state::load::<PathBuf>(&record)?).ok()?;
    text.contains(&own_line(&record)).then(|| record.with_extension("sh"))
}

fn own_line(record: &Path) -> String {
    let script = TypedWord::literal(&record.with_extension("sh").to_string_lossy()).typed;
    format!("\n[ ! -r {script} ] || . {script} {OWN_MARK}\n")
}

/// The scripts as one. It is empty outside a hook: the agent's commands have the variables already,
/// and the person's have their own.
pub(super) fn script() -> String {
    let Some(record) = record() else { return String::new() };
    let own = state::load::<PathBuf>(&record);
    let mut of_hooks: Vec<_> = own.iter().filter_map(|it| it.parent()).flat_map(children).collect();
    of_hooks.retain(|file| rank(file).is_some());
    of_hooks.sort_by_key(|file| rank(file));
    let mut files: Vec<_> = named_file().into_iter().chain(own).collect();
    files.dedup();
    files.retain(|file| !of_hooks.contains(file));
    let texts = files.iter().chain(&of_hooks).filter_map(|file| fs::read_text(file).ok());
    let without_own = |text: String| -> String {
        text.split_inclusive('\n').filter(|it| !it.trim_end().ends_with(OWN_MARK)).collect()
    };
    texts.map(without_own).filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// The place of a file such as `sessionstart-hook-2.sh` in the order.
fn rank(file: &Path) -> Option<(usize, u32)> {
    let (event, number) = file.file_name()?.to_str()?.strip_suffix(".sh")?.split_once("-hook-")?;
    Some((EVENTS.iter().position(|known| *known == event)?, number.parse().ok()?))
}

fn named_file() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("CLAUDE_ENV_FILE")?).ok()
}

fn record() -> Option<PathBuf> {
    let project = std::env::var_os("CLAUDE_PROJECT_DIR")?;
    let session = std::env::var_os("CLAUDE_CODE_SESSION_ID").unwrap_or(project);
    Some(state::area("agent-environments").join(digest([session.as_encoded_bytes()])))
}
