//! Reads what a tool printed: its fixed text, its findings, or the sign that it broke.

mod biome;
mod checkstyle;
mod eslint;
#[cfg(test)]
mod fuzz;
mod json;
mod messages;
mod patterns;
mod plain;
mod remark;
mod sarif;
mod transcript;

pub use messages::{failed, findings};
pub use patterns::is_said;
use transcript::BYTE_ORDER_MARK;
pub use transcript::{FollowUp, Reading, Transcript};

use super::Tool;
use super::outcome::ToolError;
use crate::base::sys::process::Output;
use crate::project::catalog::{Fallback, ToolOutput};

const MARK_HINT: &str = " (The file starts with a byte-order mark, which the tool may not accept.)";

pub fn read(transcript: Transcript) -> Result<Reading, ToolError> {
    let has_mark = transcript.input.starts_with(BYTE_ORDER_MARK);
    let reading = match transcript.tool.spec.output {
        ToolOutput::EslintJson => eslint::read(&transcript),
        ToolOutput::Biome => biome::read(transcript),
        ToolOutput::Text | ToolOutput::Sarif | ToolOutput::Checkstyle | ToolOutput::Json => {
            plain::read(&transcript)
        }
    };
    reading.map_err(|failure| if has_mark { blame_the_mark(failure) } else { failure })
}

/// Whether the run failed in the way that this fallback is for.
pub fn calls_for(fallback: &Fallback, tool: &Tool, output: &Output) -> bool {
    // On stdout there may be the user's text, which could say anything.
    !messages::is_success(tool, output.exit)
        && patterns::is_said(std::slice::from_ref(&fallback.when), &output.stderr.text())
}

/// Many tools stumble over the mark, and name a character that nobody can see.
fn blame_the_mark(mut failure: ToolError) -> ToolError {
    let message = match &mut failure {
        ToolError::Syntax(error) if error.line <= 1 => &mut error.message,
        ToolError::Problem(problem) if problem.topic.ends_with(" failed") => &mut problem.message,
        _ => return failure,
    };
    if !message.ends_with(MARK_HINT) {
        message.push_str(MARK_HINT);
    }
    failure
}
