//! Runs one tool on one text. A tool only ever proposes bytes; it never gets the real file to write.

use std::path::Path;
use std::time::Instant;

use super::cache::CacheEntry;
pub use super::execute::execute;
use super::execute::{ToolCommand, size_limit};
use super::outcome::{Allowance, Revision, ToolResult, broken};
pub use super::outcome::{Task, ToolError};
use super::output::{self, FollowUp, Reading, Transcript};
use super::worker::Answered;
use super::{Tool, command};
use crate::base::state::log;
use crate::base::state::scratch::Scratch;
use crate::base::sys::fs;
use crate::base::sys::process::Exit;
use crate::project::catalog::{CommandLine, Role, ToolOutput, ToolSpec};

/// Runs the tool as if `file` held `text`.
pub fn invoke(
    tool: &Tool,
    file: &Path,
    text: &str,
    task: Task,
    allowance: impl Into<Allowance>,
) -> ToolResult {
    let allowance = allowance.into().for_tool(tool);
    let clean = Ok(Revision::clean(text));
    let entry = CacheEntry::of(tool, file, text, task);
    if entry.as_ref().is_some_and(|entry| entry.is_clean(allowance)) {
        return clean;
    }
    let started = Instant::now();
    let (mut generation, request) = (None, Request { tool, file, text, task, allowance });
    let outcome = request.run(&mut generation).and_then(|reading| request.complete(reading));
    if let Some(entry) = entry.filter(|_| outcome == clean) {
        entry.mark_clean(generation.as_deref());
    }
    log::record(&log::Entry {
        kind: log::Kind::Tool,
        root: &tool.root,
        name: &tool.name,
        subject: &fs::relative(file, &tool.root),
        outcome: match &outcome {
            Ok(revision) if revision.text != text => "fixed",
            Ok(revision) if revision.findings.is_empty() => "clean",
            Ok(_) | Err(ToolError::Syntax(_)) => "findings",
            Err(ToolError::Problem(_)) => "unchecked",
        },
        elapsed: Some(started.elapsed()),
    });
    outcome
}

/// A fixer's `report-command`, as a checker in its own right.
pub fn reporter(tool: &Tool) -> Tool {
    let spec = ToolSpec {
        role: Role::Checker,
        command: tool.spec.report_command.clone(),
        check_command: CommandLine::default(),
        stdin: false,
        output: match tool.spec.output {
            ToolOutput::Biome | ToolOutput::EslintJson => ToolOutput::Text,
            other => other,
        },
        worker: None,
        ..ToolSpec::clone(&tool.spec)
    };
    Tool { spec: spec.into(), ..tool.clone() }
}

struct Request<'a> {
    tool: &'a Tool,
    file: &'a Path,
    text: &'a str,
    task: Task,
    allowance: Allowance,
}

impl Request<'_> {
    fn rewrites(&self) -> bool {
        match self.tool.spec.role {
            Role::Checker => false,
            Role::Any => self.task != Task::Check,
            Role::Formatter | Role::Rewriter | Role::Linter => {
                !command::only_reports(self.tool, self.task)
            }
        }
    }

    fn run(&self, generation: &mut Option<String>) -> Result<Reading, ToolError> {
        let &Self { tool, file, text, task, allowance } = self;
        let (rewrites, stdin) = (self.rewrites(), tool.spec.stdin);
        let is_on_disk = || std::fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes());
        let copy_failed = |error| {
            broken(tool, "copy", &format!("could not be given a copy of the file: {error}"))
        };
        let copy = (!stdin && (rewrites || !is_on_disk())).then(|| Scratch::copy(file, text));
        let copy = copy.transpose().map_err(copy_failed)?;
        let given = copy.as_ref().map_or(file, |copy| &copy.path);

        let arguments = command::for_task(tool, given, task);
        let input = stdin.then_some(text);
        let answered = ToolCommand { tool, arguments, input, file: Some(file) }.answer(allowance);
        let Answered { output, generation: given_generation } =
            answered.map_err(ToolError::Problem)?;
        *generation = given_generation;
        let rewritten = match &copy {
            Some(_) if rewrites => {
                Some(fs::read_bounded(given, size_limit(text) as u64).map_err(copy_failed)?)
            }
            _ => None,
        };
        output::read(Transcript { tool, file, given, input: text, rewrites, output, rewritten })
    }

    /// Asked only once there is a change to make, since it takes another run.
    fn is_excluded(&self) -> Result<bool, ToolError> {
        let &Self { tool, file, allowance, .. } = self;
        let words = &tool.spec.files_command.0;
        // A person may have given the tool another program.
        if words.is_empty() || words.first() != tool.spec.command.0.first() {
            return Ok(false);
        }
        let mut arguments = command::arguments(tool, words, &[file], false);
        if !words.iter().any(|word| word == "{args}") {
            // Of the options for fixing, it takes only the one that names the settings.
            let own = arguments.split_off(words.len() - 1);
            let at = own.iter().position(|it| it.as_encoded_bytes().starts_with(b"--config"));
            let length = |at: usize| if own[at] == "--config" { 2 } else { 1 };
            arguments
                .extend(at.into_iter().flat_map(|at| own[at..].iter().take(length(at))).cloned());
        }
        let asked = ToolCommand { tool, arguments, input: None, file: Some(file) };
        let answer = asked.answer(allowance).map_err(ToolError::Problem)?.output;
        let (listed, name) = (answer.stdout.text(), fs::relative(file, &tool.dir));
        if words.iter().any(|word| word == "{file}") {
            return Ok(output::is_said(
                &tool.spec.ignored_patterns,
                &format!("{listed}{}", answer.stderr.text()),
            ));
        }
        let is_it = |line: &str| {
            let path =
                line.trim().trim_matches(['\'', '"']).replace("'\\''", "'").replace('\\', "/");
            path.trim_start_matches("./") == name
        };
        // It fails where the settings name no files, and so exclude none.
        Ok(answer.exit == Exit::Code(0) && !listed.lines().any(is_it))
    }

    /// Makes any further run that it takes to trust a fixer's text, or to learn its findings.
    fn complete(&self, Reading { revision, follow_up }: Reading) -> ToolResult {
        let &Self { tool, file, text, allowance, .. } = self;
        let check = |text| invoke(tool, file, text, Task::Check, allowance);
        let is_changed = revision.text != text;
        if is_changed && self.is_excluded()? {
            return Ok(Revision::clean(text));
        }
        if tool.spec.repairs_syntax && is_changed && command::only_reports(tool, Task::Check) {
            check(text)?;
        }
        match follow_up {
            FollowUp::None => Ok(revision),
            FollowUp::Check => check(&revision.text),
            FollowUp::Report { if_clean } => {
                match invoke(&reporter(tool), file, &revision.text, Task::Check, allowance) {
                    // The fixer parsed it, so the fault is the copy's name: only tsconfig.json may
                    // have comments.
                    Err(ToolError::Syntax(_)) if is_changed => Ok(revision),
                    Ok(left) if left.findings.is_empty() => if_clean.map_or(Ok(left), Err),
                    outcome => outcome,
                }
            }
        }
    }
}
