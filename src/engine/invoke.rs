//! Runs one tool on one text. A tool only ever proposes bytes; it never gets the real file to write.

use std::path::Path;
use std::time::{Duration, Instant};

use super::output::{self, Said};
use super::{cache, command, worker};
use crate::catalog::Role;
use crate::model::{Deadline, Finding, Trouble, describe_duration};
use crate::plan::Tool;
use crate::state::log;
use crate::state::scratch::Scratch;
use crate::sys::fs;
use crate::sys::process::{Exit, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// With `hold`, the fixes that are only right for finished code are left out.
    Fix {
        hold: bool,
    },
    Check,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub text: String,
    /// What is wrong with `text`.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The code does not parse, which is news for the agent.
    Syntax(Finding),
    /// The tool is missing, broken or too slow, which is news for the person.
    Trouble(Trouble),
}

pub type Outcome = Result<Proposal, Refusal>;

/// Runs the tool as if `file` held `text`.
pub fn invoke(tool: &Tool, file: &Path, text: &str, task: Task, deadline: Deadline) -> Outcome {
    let clean = Ok(Proposal { text: text.to_owned(), findings: Vec::new() });
    let entry = cache::Entry::of(tool, file, text, task);
    if entry.as_ref().is_some_and(cache::Entry::is_clean) {
        return clean;
    }
    let started = Instant::now();
    let outcome = run(tool, file, text, task, deadline);
    if let Some(entry) = entry.filter(|_| outcome == clean) {
        entry.mark_clean();
    }
    log::record(&log::Entry {
        kind: log::Kind::Tool,
        root: &tool.root,
        name: &tool.name,
        subject: &fs::relative(file, &tool.root),
        outcome: match &outcome {
            Ok(proposal) if proposal.text != text => "fixed",
            Ok(proposal) if proposal.findings.is_empty() => "clean",
            Ok(_) | Err(Refusal::Syntax(_)) => "findings",
            Err(Refusal::Trouble(_)) => "unchecked",
        },
        elapsed: Some(started.elapsed()),
    });
    outcome
}

fn run(tool: &Tool, file: &Path, text: &str, task: Task, deadline: Deadline) -> Outcome {
    let spec = &tool.spec;
    let only_reports = task == Task::Check && !spec.check_command.0.is_empty();
    let command = if only_reports { &spec.check_command } else { &spec.command };
    let rewrites = match spec.role {
        Role::Checker => false,
        Role::Any => task != Task::Check,
        Role::Formatter | Role::Rewriter | Role::Linter => !only_reports,
    };

    let is_on_disk = || std::fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes());
    let copy = (!spec.stdin && (rewrites || !is_on_disk())).then(|| Scratch::beside(file));
    let given = copy.as_ref().map_or(file, |copy| &copy.path);
    let copy_failed =
        |error| broken(tool, "copy", &format!("could not be given a copy of the file: {error}"));
    if copy.is_some() {
        std::fs::write(given, text).map_err(copy_failed)?;
    }

    let hold = task == Task::Fix { hold: true };
    let arguments = command::arguments(tool, &command.0, &[given], hold);
    let input = spec.stdin.then_some(text);
    let output = execute(tool, &arguments, input, deadline).map_err(Refusal::Trouble)?;
    let rewritten = match &copy {
        Some(_) if rewrites => {
            Some(fs::read_bounded(given, size_limit(text) as u64).map_err(copy_failed)?)
        }
        _ => None,
    };
    let said = Said { tool, file, given, input: text, rewrites, output, rewritten };
    output::interpret(said)
}

fn size_limit(text: &str) -> usize {
    (2 << 20) + 4 * text.len()
}

/// Runs the tool's program within its time limit, in a worker where there is one.
pub fn execute(
    tool: &Tool,
    arguments: &[std::ffi::OsString],
    input: Option<&str>,
    deadline: Deadline,
) -> Result<Output, Trouble> {
    let Some(program) = &tool.program else {
        let wanted = tool.spec.command.0.first().map_or("", String::as_str);
        let remedy = match tool.spec.install.as_str() {
            "" => "Install it, or correct its `command` in formatters.toml".to_owned(),
            install => format!("To get it: {install}"),
        };
        return Err(trouble(
            tool,
            "missing",
            &format!("did not run: `{wanted}` is not installed. {remedy}"),
        ));
    };
    let deadline = deadline.within(tool.spec.timeout.map_or(Duration::MAX, |limit| limit.0));
    let allowed = deadline.remaining();
    let cold = || {
        let job =
            command::job(tool, program, arguments).output_limit(size_limit(input.unwrap_or("")));
        match input {
            Some(input) => job.stdin(input).run(deadline),
            None => job.run(deadline),
        }
    };
    let warm = input.and_then(|input| worker::run(tool, arguments, input, deadline));
    match warm.map_or_else(cold, Ok) {
        Err(error) => Err(trouble(tool, "start", &format!("could not be started: {error}"))),
        Ok(Output { exit: Exit::TimedOut, .. }) => {
            let (limit, name) = (describe_duration(allowed), &tool.name);
            let remedy =
                format!("Raise `timeout` under [tool.{name}] or [edit] in formatters.toml");
            Err(trouble(tool, "timeout", &format!("timed out after {limit}. {remedy}")))
        }
        Ok(output) => Ok(output),
    }
}

fn trouble(tool: &Tool, kind: &str, what: &str) -> Trouble {
    let message = format!("{} {}.", tool.name, what.trim_end_matches('.'));
    Trouble::new(format!("{} {kind}", tool.name), message)
}

pub fn broken(tool: &Tool, kind: &str, what: &str) -> Refusal {
    Refusal::Trouble(trouble(tool, kind, what))
}
