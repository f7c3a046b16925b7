//! What a tool's exit code and messages come to: findings, nothing, or the tool's own failure.

use super::patterns::{is_said, matches};
use super::{checkstyle, json, remark, sarif};
use crate::base::model::text::{clip, head};
use crate::base::model::{Finding, Problem};
use crate::base::sys::process::Exit;
use crate::project::catalog::ToolOutput;
use crate::tools::Tool;
use crate::tools::outcome::problem;

pub const DEFAULT_PATTERN: &str =
    r"^(?<path>(?:[A-Za-z]:)?[^:\n]+):(?<line>[0-9]+)(?::(?<col>[0-9]+))?:? +(?<message>.+)";

pub fn is_success(tool: &Tool, exit: Exit) -> bool {
    matches!(exit, Exit::Code(code) if tool.spec.is_success(code))
}

pub fn means_findings(tool: &Tool, code: i32, rewrites: bool) -> bool {
    match &tool.spec.finding_codes {
        Some(codes) => codes.contains(&code),
        // From 126 on, a code is the shell's: not executable, not found, or killed.
        None => !rewrites && (1..126).contains(&code) && !tool.spec.is_success(code),
    }
}

/// The findings in a tool's messages, or `None` if it broke.
pub fn findings(tool: &Tool, exit: Exit, messages: &str, rewrites: bool) -> Option<Vec<Finding>> {
    let (Exit::Code(code), spec) = (exit, &tool.spec) else { return None };
    if is_said(&spec.ignored_patterns, messages) {
        return Some(Vec::new());
    } else if !means_findings(tool, code, rewrites) {
        return spec.is_success(code).then(Vec::new);
    }
    let remarks = match spec.output {
        ToolOutput::Sarif => sarif::remarks(messages),
        ToolOutput::Checkstyle => checkstyle::remarks(messages),
        ToolOutput::Json => json::remarks(&spec.finding_fields, messages),
        ToolOutput::Text | ToolOutput::EslintJson | ToolOutput::Biome => {
            return in_text(tool, exit, messages);
        }
    };
    // Where success can hide findings, a report that cannot be read is not a clean one.
    let remarks = remarks.or_else(|| messages.trim().is_empty().then(Vec::new))?;
    let found = remark::findings(tool, remarks);
    (!found.is_empty() || spec.is_success(code)).then_some(found)
}

fn in_text(tool: &Tool, exit: Exit, messages: &str) -> Option<Vec<Finding>> {
    let default = [DEFAULT_PATTERN.to_owned()];
    let own = &tool.spec.finding_patterns;
    let found = matches(tool, if own.is_empty() { &default } else { own }, messages);
    if !found.is_empty() || is_success(tool, exit) {
        return Some(found);
    }
    // A tool with patterns of its own that match nothing has failed in some other way.
    let message = match messages.trim() {
        "" => format!("failed ({exit})"),
        said => head(said, 600).into_owned(),
    };
    own.is_empty().then(|| vec![Finding { tool: tool.name.clone(), message, ..Finding::default() }])
}

pub fn failed(tool: &Tool, exit: Exit, messages: &str) -> Problem {
    let lines = messages.lines().map(str::trim).filter(|line| !line.is_empty());
    let said = lines.take(6).collect::<Vec<_>>().join(" ");
    let colon = if said.is_empty() { "" } else { ": " };
    problem(tool, "failed", &format!("failed ({exit}){colon}{}", clip(&said, 400)))
}
