//! Refuses an edit that would turn a file's bytes into U+FFFD.
//!
//! Clients read a file as UTF-8, and write back the whole of what they read.

use encoding_rs::{Encoding, UTF_16LE};

use super::decision::{Decision, Guard};
use super::scene::Scene;
use super::weakening::edited;
use crate::base::model::{Agent, Change, FileEdit};
use crate::base::sys::fs;

const SIZE_LIMIT: u64 = 64 << 20;

pub fn decision(scene: &Scene, agent: Agent, edit: &FileEdit) -> Option<Decision> {
    let is_harmless = match &edit.change {
        Change::Write(text) => !text.contains(char::REPLACEMENT_CHARACTER),
        change => *change == Change::Delete,
    };
    let path = edit.moved_from.as_ref().unwrap_or(&edit.path);
    let bytes = (!is_harmless).then(|| fs::read_bounded(path, SIZE_LIMIT).ok())??;
    let valid = str::from_utf8(&bytes).err()?.valid_up_to();
    let cause = match Encoding::for_bom(&bytes).filter(|_| valid == 0) {
        Some((encoding, _)) if keeps(agent, encoding) => return None,
        Some((encoding, _)) => format!("is {}", encoding.name()),
        None => {
            let line = bytes[..valid].iter().filter(|byte| **byte == b'\n').count() + 1;
            format!("is not UTF-8 at line {line} (Latin-1, perhaps)")
        }
    };
    // An edit may replace the very characters that could not be read.
    let left = edited(&String::from_utf8_lossy(&bytes), &edit.change);
    left.is_none_or(|text| text.contains(char::REPLACEMENT_CHARACTER)).then(|| {
        Guard::Encoding.deny(format!(
            "{} {cause}, and this tool reads and writes UTF-8, so it would turn the other bytes into U+FFFD. \
             Make the change with a command that keeps the encoding, such as a Python script that reads and writes bytes. \
             Convert the file only if the user agrees.",
            scene.show(path)
        ))
    })
}

/// Whether a client writes back the encoding that a byte-order mark names.
fn keeps(agent: Agent, encoding: &Encoding) -> bool {
    match agent {
        Agent::Claude => encoding == UTF_16LE,
        // They edit through the editor's own buffers.
        Agent::Cursor | Agent::Vscode => true,
        Agent::Codex | Agent::Copilot | Agent::Gemini | Agent::Opencode => false,
    }
}
