//! Runs a tool's program within its time limit, in a worker where there is one.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::outcome::{Allowance, problem};
use super::worker::{self, Answered};
use super::{Tool, command, npm, output};
use crate::base::model::{Deadline, Problem, describe_duration};
use crate::base::sys::fs;
use crate::base::sys::process::{Exit, Job, Output};
use crate::project::catalog::Fallback;

/// One command line of a tool.
pub struct ToolCommand<'a> {
    pub tool: &'a Tool,
    pub arguments: Vec<OsString>,
    pub input: Option<&'a str>,
    /// The file that it is about, if there is only one.
    pub file: Option<&'a Path>,
}

/// Runs a command that is not about one file.
pub fn execute(tool: &Tool, arguments: &[OsString], deadline: Deadline) -> Result<Output, Problem> {
    let command = ToolCommand { tool, arguments: arguments.to_vec(), input: None, file: None };
    command.answer(deadline.into()).map(|answered| answered.output)
}

/// The most that a tool may give back for this text.
pub fn size_limit(text: &str) -> usize {
    (2 << 20) + 4 * text.len()
}

impl ToolCommand<'_> {
    /// A version of the tool that rejects an argument is run again with the entry's fallback.
    pub fn answer(mut self, allowance: Allowance) -> Result<Answered, Problem> {
        let allowance = allowance.for_tool(self.tool);
        let mut untried: Vec<&Fallback> = self.tool.spec.fallbacks.iter().collect();
        loop {
            let answered = self.answer_once(allowance)?;
            let applies = |fallback: &&Fallback| {
                self.arguments.iter().any(|argument| fallback.drops(argument))
                    && output::calls_for(fallback, self.tool, &answered.output)
            };
            let Some(index) = untried.iter().position(applies) else { return Ok(answered) };
            untried.remove(index).apply(&mut self.arguments);
            tracing::debug!(tool = self.tool.name, arguments = ?self.arguments, "running it again");
        }
    }

    fn answer_once(&self, allowance: Allowance) -> Result<Answered, Problem> {
        let Self { tool, arguments, input, .. } = self;
        let program = tool.program.as_ref().ok_or_else(|| missing(tool))?;
        let allowed = allowance.deadline.remaining();
        let warm = input.and_then(|input| worker::run(tool, arguments, input, allowance));
        let answered = match warm {
            Some(answered) => answered,
            None if allowance.end().has_passed() => return Err(self.timed_out(allowed)),
            None => {
                let native = npm::native_binary(program);
                let job = command::job(tool, native.as_ref().unwrap_or(program), arguments);
                let job = job.output_limit(size_limit(input.unwrap_or("")));
                let ran = input.iter().copied().fold(job, Job::stdin).run(allowance.end());
                let not_started =
                    |error| problem(tool, "start", &format!("could not be started: {error}"));
                Answered { output: ran.map_err(not_started)?, generation: None }
            }
        };
        match answered.output.exit {
            Exit::TimedOut => Err(self.timed_out(allowed)),
            _ => Ok(answered),
        }
    }

    fn timed_out(&self, allowed: Duration) -> Problem {
        let Self { tool, file, .. } = self;
        let place = match (file, fs::relative(file.unwrap_or(&tool.dir), &tool.root)) {
            (Some(_), name) => format!(" on {name}"),
            (None, _) if tool.dir == tool.root => String::new(),
            (None, folder) => format!(" in {folder}"),
        };
        let what = if allowed.is_zero() {
            format!("did not run{place}, as the time was used up. Raise `timeout` under [edit]")
        } else {
            let (limit, name) = (describe_duration(allowed), &tool.name);
            format!("timed out after {limit}{place}. Raise `timeout` under [tool.{name}] or [edit]")
        };
        problem(tool, &format!("timeout{place}"), &format!("{what} in formatters.toml"))
    }
}

fn missing(tool: &Tool) -> Problem {
    let wanted = tool.spec.command.0.first().map_or("", String::as_str);
    let remedy = match tool.spec.install.as_str() {
        "" => "Install it, or correct its `command` in formatters.toml".to_owned(),
        install => format!("To get it: {install}"),
    };
    problem(tool, "missing", &format!("did not run: `{wanted}` is not installed. {remedy}"))
}
