//! One finished run of a tool on one file, and what can be taken from it.

use std::path::Path;

use crate::base::model::Finding;
use crate::base::sys::process::Output;
use crate::project::catalog::Role;
use crate::tools::Tool;
use crate::tools::outcome::{Revision, ToolError, broken};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Transcript<'a> {
    pub tool: &'a Tool,
    pub file: &'a Path,
    /// The path that the tool was given: the file's, or its copy's.
    pub given: &'a Path,
    pub input: &'a str,
    /// Whether this form of the command yields fixed text.
    pub rewrites: bool,
    pub output: Output,
    /// The copy after the run, for a fixer that does not use stdin.
    pub rewritten: Option<Vec<u8>>,
}

pub struct Reading {
    pub revision: Revision,
    pub follow_up: FollowUp,
}

/// The further run that it takes to learn what is wrong with a fixer's text.
pub enum FollowUp {
    None,
    /// Its `check-command`.
    Check,
    /// Its `report-command`. If that finds nothing, the fixer has failed with `if_clean`.
    Report {
        if_clean: Option<ToolError>,
    },
}

impl Transcript<'_> {
    pub fn untouched(&self) -> Reading {
        Reading { revision: Revision::clean(self.input), follow_up: FollowUp::None }
    }

    pub fn can_check_apart(&self) -> bool {
        self.rewrites && !self.tool.spec.check_command.0.is_empty()
    }

    /// Takes the bytes as the fixed text, unless they would destroy the file.
    pub fn accept(&self, bytes: &[u8], findings: Vec<Finding>) -> Result<Reading, ToolError> {
        let Self { tool, input, .. } = *self;
        let is_blank = |text: &str| text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty();
        let marks_within =
            |text: &str| text.trim_start_matches(BYTE_ORDER_MARK).matches(BYTE_ORDER_MARK).count();
        let refuse = |kind, what| Err(broken(tool, kind, what));
        let Ok(text) = str::from_utf8(bytes) else {
            return refuse("encoding", "printed text that is not UTF-8, so it was not used");
        };
        let is_emptied = is_blank(text) && !is_blank(input);
        if is_emptied && tool.spec.role == Role::Any {
            return refuse(
                "blank",
                "gave blank output for a file that has text, so it was not used",
            );
        } else if input.starts_with(BYTE_ORDER_MARK) && marks_within(text) > marks_within(input) {
            let what = "took the file's byte-order mark for text, so its output was not used";
            return refuse("mark", what);
        } else if is_diff(text) && !is_diff(input) {
            // As black does with `diff = true` in its configuration.
            let what =
                "printed a diff rather than the text, so it was not used. Turn its diff option off";
            return refuse("diff", what);
        }
        // A linter may rightly remove the only import, and the file is still not emptied. What it
        // would have fixed is then a finding.
        let follow_up =
            if is_emptied && self.can_check_apart() { FollowUp::Check } else { FollowUp::None };
        // `terraform fmt` adds a newline on stdin, though not to an empty file.
        let text = if is_emptied || input.is_empty() && text == "\n" { input } else { text };
        Ok(Reading { revision: Revision { text: text.to_owned(), findings }, follow_up })
    }
}

pub fn syntax_error(finding: Finding) -> ToolError {
    let message =
        if finding.message.is_empty() { "cannot be parsed".into() } else { finding.message };
    ToolError::Syntax(Finding { rule: "syntax-error".to_owned(), message, ..finding })
}

fn is_diff(text: &str) -> bool {
    let mut lines = text.lines().skip_while(|line| line.starts_with("diff "));
    ["--- ", "+++ ", "@@ "].iter().all(|start| lines.next().is_some_and(|at| at.starts_with(start)))
}
