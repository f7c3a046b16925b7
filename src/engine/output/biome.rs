//! Makes up for older versions of Biome, which print the fixed text as they would a message.
//!
//! Without colours, they turn `✔` into `√` and cut each emoji or accented letter down to its first
//! code point. With colours, they wrap the text in resets and lose only characters of no width.

use std::collections::HashSet;
use std::sync::Arc;

use super::{BYTE_ORDER_MARK, Said, plain};
use crate::engine::invoke::{Outcome, Task, broken, invoke};

const RESET: &[u8] = b"\x1b[0m";

pub fn interpret(mut said: Said) -> Outcome {
    let (tool, input) = (said.tool, said.input);
    let stderr = said.output.stderr.text();
    let lacks_skip = stderr.starts_with("Error: ") && stderr.contains("`--skip`");
    if lacks_skip && tool.spec.hold_args.iter().any(|word| word.starts_with("--skip")) {
        let mut older = tool.clone();
        Arc::make_mut(&mut older.spec).hold_args = vec!["--linter-enabled=false".to_owned()];
        return invoke(&older, said.file, input, Task::Fix { hold: true }, said.deadline);
    }

    let printed = &mut said.output.stdout.bytes;
    if let Some(text) = printed.strip_prefix(RESET).and_then(|rest| rest.strip_suffix(RESET)) {
        *printed = text.to_vec();
    }
    let proposal = plain(&said)?;
    let kept: HashSet<char> = proposal.text.chars().filter(is_at_risk).collect();
    match input.chars().filter(is_at_risk).find(|character| !kept.contains(character)) {
        Some(lost) => {
            let code = u32::from(lost);
            let what =
                format!("lost U+{code:04X} from the text, so it was not used. Upgrade Biome");
            Err(broken(tool, "garbled", &what))
        }
        None => Ok(proposal),
    }
}

fn is_at_risk(character: &char) -> bool {
    !character.is_ascii_graphic() && !character.is_whitespace() && *character != BYTE_ORDER_MARK
}
