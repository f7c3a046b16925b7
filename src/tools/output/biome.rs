//! Makes up for older versions of Biome, which print the fixed text as they would a message.
//!
//! Without colours, they turn `✔` into `√` and cut each emoji or accented letter down to its first
//! code point. With colours, they wrap the text in resets and lose only characters of no width.

use std::collections::HashSet;

use super::plain;
use super::transcript::{BYTE_ORDER_MARK, Reading, Transcript};
use crate::tools::outcome::{ToolError, broken};

const RESET: &[u8] = b"\x1b[0m";

pub fn read(mut run: Transcript) -> Result<Reading, ToolError> {
    let (tool, input) = (run.tool, run.input);
    let printed = &mut run.output.stdout.bytes;
    if let Some(text) = printed.strip_prefix(RESET).and_then(|rest| rest.strip_suffix(RESET)) {
        *printed = text.to_vec();
    }
    let reading = plain::read(&run)?;
    let kept: HashSet<char> = reading.revision.text.chars().filter(is_at_risk).collect();
    match input.chars().filter(is_at_risk).find(|character| !kept.contains(character)) {
        Some(lost) => {
            let code = u32::from(lost);
            let what =
                format!("lost U+{code:04X} from the text, so it was not used. Upgrade Biome");
            Err(broken(tool, "garbled", &what))
        }
        None => Ok(reading),
    }
}

fn is_at_risk(character: &char) -> bool {
    !character.is_ascii_graphic() && !character.is_whitespace() && *character != BYTE_ORDER_MARK
}
