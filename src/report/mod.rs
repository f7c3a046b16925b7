//! Puts results into words, within a budget. Nothing here runs anything.

pub mod annotations;
pub mod edit;
pub mod failure;
pub mod json;

use std::path::Path;

use crate::model::{Finding, text};
use crate::sys::fs::relative;

/// `path:line:col rule message (tool)`
pub fn finding_line(finding: &Finding, root: &Path) -> String {
    let numbers = [finding.line, finding.column].into_iter().take_while(|number| *number > 0);
    let place: String = numbers.map(|number| format!(":{number}")).collect();
    let rule = if finding.rule.is_empty() { &finding.tool } else { &finding.rule };
    let path = text::one_line(&relative(&finding.path, root));
    let tool = if rule == &finding.tool || finding.tool.is_empty() {
        String::new()
    } else {
        format!(" ({})", text::one_line(&finding.tool))
    };
    let message = text::plain(&finding.message).replace('\n', "\n  ");
    format!("{path}{place} {} {message}{tool}", text::one_line(rule))
}
