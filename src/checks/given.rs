//! `{files}`: which of the changed files a gate gets, and the lines that hand them over.

use std::path::{Path, PathBuf};

use super::check::{Check, Work};
use super::hook_runner;
use crate::base::shell::TypedWord;
use crate::base::sys::fs::relative;
use crate::base::sys::paths;
use crate::project::config::Gate;

/// The check with its share of these absolute paths. `None` if none is for it.
pub fn to_gate<'a>(
    mut check: Check,
    root: &Path,
    changed: impl Iterator<Item = &'a PathBuf>,
) -> Option<Check> {
    let Work::Gate(gate) = &mut check.work else { return None };
    let is_for_it = |path: &&PathBuf| gate.lists(path).unwrap_or(path.starts_with(&gate.dir));
    check.given = changed.filter(is_for_it).cloned().collect();
    if check.given.is_empty() {
        tracing::debug!("gate {:?} is not due after all: no changed file is for it", gate.name);
        return None;
    }
    check.gap = hook_runner::leave_out_what_is_missing(gate, root);
    Some(check)
}

/// The shell lines of a gate: its `run`, once for each batch of its files. A checker has none.
pub fn lines(check: &Check) -> Vec<String> {
    check.gate().map(|gate| lines_for(gate, &check.given)).unwrap_or_default()
}

pub fn lines_for<'a>(gate: &Gate, files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    let word = |file: &PathBuf| TypedWord::literal(&name(file, &gate.dir)).typed;
    let words = Vec::from_iter(files.into_iter().map(word));
    if words.is_empty() {
        return vec![gate.run.clone()];
    }
    let batches = paths::batches(&words, usize::MAX, AsRef::as_ref);
    batches.map(|words| gate.line_for(&words.join(" "))).collect()
}

/// A file's name from the gate's folder, which no program takes for an option or a list of them.
pub fn name(file: &Path, dir: &Path) -> String {
    let shared = dir.ancestors().enumerate().find(|(_, above)| file.starts_with(above));
    let (steps_up, above) = shared.unwrap_or((0, dir));
    let name = "../".repeat(steps_up) + &relative(file, above);
    if name.starts_with(['-', '@', '+']) { format!("./{name}") } else { name }
}
