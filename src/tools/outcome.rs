//! What a tool is asked to do with a text, how long it has, and what can come of it.

use std::time::Duration;

use super::Tool;
use crate::base::model::{Deadline, Finding, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// With `hold`, the fixes that are only right for finished code are left out.
    Fix {
        hold: bool,
    },
    Check,
}

/// The time that a run has.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// A tool that is still running then counts as hung.
    pub deadline: Deadline,
    /// Nobody waits past this, which is no fault of the tool's: a worker goes on with its run.
    pub wanted_by: Deadline,
}

impl Allowance {
    pub fn for_tool(self, tool: &Tool) -> Self {
        let limit = tool.spec.timeout.map_or(Duration::MAX, |limit| limit.0);
        Self { deadline: self.deadline.within(limit), ..self }
    }

    pub fn end(self) -> Deadline {
        self.deadline.min(self.wanted_by)
    }
}

impl From<Deadline> for Allowance {
    fn from(deadline: Deadline) -> Self {
        Self { deadline, wanted_by: Deadline::never() }
    }
}

/// The text as a tool would have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    pub text: String,
    /// What is wrong with `text`.
    pub findings: Vec<Finding>,
}

impl Revision {
    pub fn clean(text: &str) -> Self {
        Self { text: text.to_owned(), findings: Vec::new() }
    }
}

/// Why a tool gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolError {
    /// The code does not parse, which is news for the agent.
    Syntax(Finding),
    /// The tool is missing, broken or too slow, which is news for the person.
    Problem(Problem),
}

pub type ToolResult = Result<Revision, ToolError>;

/// `what` completes a sentence that starts with the tool's name. Each `kind` is told once.
pub fn problem(tool: &Tool, kind: &str, what: &str) -> Problem {
    let message = format!("{} {}.", tool.name, what.trim_end_matches('.'));
    Problem::new(format!("{} {kind}", tool.name), message)
}

pub fn broken(tool: &Tool, kind: &str, what: &str) -> ToolError {
    ToolError::Problem(problem(tool, kind, what))
}
