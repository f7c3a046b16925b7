//! Runs one tool on one text. A tool only ever proposes bytes; it never gets the real file to write.

pub mod npm;

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use super::output::{self, Said};
use super::worker::{self, Answered};
use super::{cache, command};
use crate::catalog::Role;
use crate::model::{Deadline, Finding, Trouble, describe_duration};
use crate::plan::Tool;
use crate::state::log;
use crate::state::scratch::Scratch;
use crate::sys::fs;
use crate::sys::process::{Exit, Job, Output};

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
    if entry.as_ref().is_some_and(|entry| entry.is_clean(within_limit(tool, deadline))) {
        return clean;
    }
    let started = Instant::now();
    let mut voucher = None;
    let outcome = run(tool, file, text, task, deadline, &mut voucher);
    if let Some(entry) = entry.filter(|_| outcome == clean) {
        entry.mark_clean(voucher.as_deref());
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

fn run(
    tool: &Tool,
    file: &Path,
    text: &str,
    task: Task,
    deadline: Deadline,
    voucher: &mut Option<String>,
) -> Outcome {
    let spec = &tool.spec;
    let rewrites = match spec.role {
        Role::Checker => false,
        Role::Any => task != Task::Check,
        Role::Formatter | Role::Rewriter | Role::Linter => !only_reports(tool, task),
    };

    let is_on_disk = || std::fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes());
    let copy = (!spec.stdin && (rewrites || !is_on_disk())).then(|| Scratch::beside(file));
    let given = copy.as_ref().map_or(file, |copy| &copy.path);
    let copy_failed =
        |error| broken(tool, "copy", &format!("could not be given a copy of the file: {error}"));
    if copy.is_some() {
        std::fs::write(given, text).map_err(copy_failed)?;
    }

    let input = spec.stdin.then_some(text);
    let answered = answer(tool, &arguments(tool, given, task), input, deadline);
    let Answered { output, voucher: given_voucher } = answered.map_err(Refusal::Trouble)?;
    *voucher = given_voucher;
    let rewritten = match &copy {
        Some(_) if rewrites => {
            Some(fs::read_bounded(given, size_limit(text) as u64).map_err(copy_failed)?)
        }
        _ => None,
    };
    let said = Said { tool, file, given, input: text, rewrites, output, rewritten, deadline };
    output::interpret(said)
}

fn only_reports(tool: &Tool, task: Task) -> bool {
    task == Task::Check && !tool.spec.check_command.0.is_empty()
}

/// The arguments with which the tool does this task on this file.
pub fn arguments(tool: &Tool, file: &Path, task: Task) -> Vec<OsString> {
    let spec = &tool.spec;
    let command = if only_reports(tool, task) { &spec.check_command } else { &spec.command };
    command::arguments(tool, &command.0, &[file], task == Task::Fix { hold: true })
}

fn within_limit(tool: &Tool, deadline: Deadline) -> Deadline {
    deadline.within(tool.spec.timeout.map_or(Duration::MAX, |limit| limit.0))
}

fn size_limit(text: &str) -> usize {
    (2 << 20) + 4 * text.len()
}

/// Runs the tool's program within its time limit, in a worker where there is one.
pub fn execute(
    tool: &Tool,
    arguments: &[OsString],
    input: Option<&str>,
    deadline: Deadline,
) -> Result<Output, Trouble> {
    answer(tool, arguments, input, deadline).map(|answered| answered.output)
}

fn answer(
    tool: &Tool,
    arguments: &[OsString],
    input: Option<&str>,
    deadline: Deadline,
) -> Result<Answered, Trouble> {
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
    let deadline = within_limit(tool, deadline);
    let allowed = deadline.remaining();
    let cold = || {
        let native = npm::native_binary(program);
        let job = command::job(tool, native.as_ref().unwrap_or(program), arguments);
        let job = job.output_limit(size_limit(input.unwrap_or("")));
        let output = input.into_iter().fold(job, Job::stdin).run(deadline);
        output.map(|output| Answered { output, voucher: None })
    };
    let warm = input.and_then(|input| worker::run(tool, arguments, input, deadline));
    match warm.map_or_else(cold, Ok) {
        Err(error) => Err(trouble(tool, "start", &format!("could not be started: {error}"))),
        Ok(answered) if answered.output.exit == Exit::TimedOut => {
            let (limit, name) = (describe_duration(allowed), &tool.name);
            let remedy =
                format!("Raise `timeout` under [tool.{name}] or [edit] in formatters.toml");
            Err(trouble(tool, "timeout", &format!("timed out after {limit}. {remedy}")))
        }
        Ok(answered) => Ok(answered),
    }
}

fn trouble(tool: &Tool, kind: &str, what: &str) -> Trouble {
    let message = format!("{} {}.", tool.name, what.trim_end_matches('.'));
    Trouble::new(format!("{} {kind}", tool.name), message)
}

pub fn broken(tool: &Tool, kind: &str, what: &str) -> Refusal {
    Refusal::Trouble(trouble(tool, kind, what))
}
