//! Reads what a tool printed: its fixed text, its findings, or the sign that it broke.

mod biome;
mod eslint;
#[cfg(test)]
mod fuzz;
mod patterns;

use std::path::Path;

use patterns::{is_said, matches};

use super::invoke::{Outcome, Proposal, Refusal, Task, broken, invoke};
use crate::catalog::{CommandLine, Role, ToolOutput, ToolSpec};
use crate::model::text::{clip, head};
use crate::model::{Deadline, Finding};
use crate::plan::Tool;
use crate::sys::process::{Exit, Output};

const DEFAULT_PATTERN: &str =
    r"^(?<path>(?:[A-Za-z]:)?[^:\n]+):(?<line>[0-9]+)(?::(?<col>[0-9]+))?:? +(?<message>.+)";

const BYTE_ORDER_MARK: char = '\u{feff}';
const MARK_HINT: &str = " (The file starts with a byte-order mark, which the tool may not accept.)";

/// One finished run of a tool on one file.
pub struct Said<'a> {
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
    /// For any further run that it takes to learn the findings.
    pub deadline: Deadline,
}

impl Said<'_> {
    fn untouched(&self) -> Proposal {
        Proposal { text: self.input.to_owned(), findings: Vec::new() }
    }
}

pub fn interpret(said: Said) -> Outcome {
    let has_mark = said.input.starts_with(BYTE_ORDER_MARK);
    let outcome = match said.tool.spec.output {
        ToolOutput::Text => plain(&said),
        ToolOutput::EslintJson => eslint::interpret(&said),
        ToolOutput::Biome => biome::interpret(said),
    };
    outcome.map_err(|refusal| if has_mark { blame_the_mark(refusal) } else { refusal })
}

/// Many tools stumble over the mark, and name a character that nobody can see.
fn blame_the_mark(mut refusal: Refusal) -> Refusal {
    let message = match &mut refusal {
        Refusal::Syntax(error) if error.line <= 1 => &mut error.message,
        Refusal::Trouble(trouble) if trouble.topic.ends_with(" failed") => &mut trouble.message,
        _ => return refusal,
    };
    if !message.ends_with(MARK_HINT) {
        message.push_str(MARK_HINT);
    }
    refusal
}

fn plain(said: &Said) -> Outcome {
    let Said { tool, file, input, rewrites, output, .. } = said;
    let text_on_stdout = *rewrites && tool.spec.stdin;
    let mut messages = if text_on_stdout { String::new() } else { output.stdout.text() + "\n" };
    messages.push_str(&output.stderr.text());
    if said.given != *file {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        messages = messages.replace(&name(said.given), &name(file));
    }
    if is_said(&tool.spec.ignored_patterns, &messages) {
        return Ok(said.untouched());
    }
    let is_here = |finding: &Finding| finding.path == *file || !finding.path.is_file();
    let in_file = |finding: Finding| Finding { path: file.to_path_buf(), ..finding };

    let failed = output.exit != Exit::Code(0);
    let syntax_patterns = if failed { &*tool.spec.syntax_error_patterns } else { &[] };
    if let Some(error) = matches(tool, syntax_patterns, &messages).into_iter().next() {
        // An error in another file is one in the tool's configuration.
        return Err(if is_here(&error) {
            syntax_error(in_file(error))
        } else {
            failure(tool, output.exit, &messages)
        });
    }
    let reports_apart = *rewrites && !tool.spec.report_command.0.is_empty();
    let findings = match output.exit {
        Exit::Code(code) if reports_apart && means_findings(tool, code, true) => Some(Vec::new()),
        exit => findings(tool, exit, &messages, *rewrites),
    };
    let Some(findings) = findings else {
        // A formatter of the user's own that points at a line is most likely refusing that line.
        let pointed = matches(tool, &[DEFAULT_PATTERN.to_owned()], &messages).into_iter().next();
        let is_own = tool.spec.role == Role::Any && matches!(output.exit, Exit::Code(1..126));
        return Err(
            match pointed.filter(|found| is_own && (found.path == *file || !found.path.exists())) {
                Some(error) => syntax_error(in_file(error)),
                None => failure(tool, output.exit, &messages),
            },
        );
    };
    let bytes = match &said.rewritten {
        Some(bytes) => bytes,
        None if text_on_stdout && output.stdout.incomplete => {
            return Err(broken(
                tool,
                "flood",
                "printed far more than the file holds, so its output was not used",
            ));
        }
        None if text_on_stdout => &output.stdout.bytes,
        None => input.as_bytes(),
    };
    if reports_apart {
        let left = report(said, propose(said, bytes, Vec::new())?.text)?;
        // Its exit code for findings is also that for a wrong option.
        let gave_up = failed && bytes.is_empty() && !input.is_empty() && left.findings.is_empty();
        return if gave_up { Err(failure(tool, output.exit, &messages)) } else { Ok(left) };
    }
    // A finding in another file belongs to that file's own check.
    propose(said, bytes, findings.into_iter().filter(is_here).map(in_file).collect())
}

/// Asks a fixer's `report-command` what is left in the text that the fixer gave.
fn report(said: &Said, text: String) -> Outcome {
    let Said { tool, file, input, .. } = said;
    let spec = ToolSpec {
        role: Role::Checker,
        command: tool.spec.report_command.clone(),
        check_command: CommandLine::default(),
        stdin: false,
        output: ToolOutput::Text,
        worker: None,
        ..ToolSpec::clone(&tool.spec)
    };
    let reporter = Tool { spec: spec.into(), ..(*tool).clone() };
    match invoke(&reporter, file, &text, Task::Check, said.deadline) {
        // The fixer parsed it, so the fault is the copy's name: only tsconfig.json may have comments.
        Err(Refusal::Syntax(_)) if text != *input => Ok(Proposal { text, findings: Vec::new() }),
        outcome => outcome,
    }
}

fn means_findings(tool: &Tool, code: i32, rewrites: bool) -> bool {
    match &tool.spec.finding_codes {
        Some(codes) => codes.contains(&code),
        // From 126 on, a code is the shell's: not executable, not found, or killed.
        None => !rewrites && (1..126).contains(&code),
    }
}

/// The findings in a tool's messages, or `None` if its exit code says that it broke.
pub fn findings(tool: &Tool, exit: Exit, messages: &str, rewrites: bool) -> Option<Vec<Finding>> {
    let Exit::Code(code) = exit else { return None };
    if is_said(&tool.spec.ignored_patterns, messages) {
        return Some(Vec::new());
    } else if !means_findings(tool, code, rewrites) {
        return (code == 0).then(Vec::new);
    }
    let default = [DEFAULT_PATTERN.to_owned()];
    let own = &tool.spec.finding_patterns;
    let found = matches(tool, if own.is_empty() { &default } else { own }, messages);
    if !found.is_empty() || code == 0 {
        return Some(found);
    }
    // A tool with patterns of its own that match nothing has failed in some other way.
    let message = match messages.trim() {
        "" => format!("failed ({exit})"),
        said => head(said, 600).into_owned(),
    };
    own.is_empty().then(|| vec![Finding { tool: tool.name.clone(), message, ..Finding::default() }])
}

pub fn failure(tool: &Tool, exit: Exit, messages: &str) -> Refusal {
    let lines = messages.lines().map(str::trim).filter(|line| !line.is_empty());
    let said = lines.take(6).collect::<Vec<_>>().join(" ");
    let colon = if said.is_empty() { "" } else { ": " };
    broken(tool, "failed", &format!("failed ({exit}){colon}{}", clip(&said, 400)))
}

fn syntax_error(finding: Finding) -> Refusal {
    let message =
        if finding.message.is_empty() { "cannot be parsed".into() } else { finding.message };
    Refusal::Syntax(Finding { rule: "syntax-error".to_owned(), message, ..finding })
}

/// Takes the bytes as the fixed text, unless they would destroy the file.
fn propose(said: &Said, bytes: &[u8], findings: Vec<Finding>) -> Outcome {
    let Said { tool, file, input, .. } = said;
    let is_blank = |text: &str| text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty();
    let marks_within =
        |text: &str| text.trim_start_matches(BYTE_ORDER_MARK).matches(BYTE_ORDER_MARK).count();
    match str::from_utf8(bytes) {
        Err(_) => {
            Err(broken(tool, "encoding", "printed text that is not UTF-8, so it was not used"))
        }
        // `terraform fmt` adds this on stdin, though not to an empty file.
        Ok("\n") if input.is_empty() => Ok(Proposal { findings, ..said.untouched() }),
        // A linter may rightly remove the only import, and the file is still not emptied. What it
        // would have fixed is then a finding.
        Ok(text) if is_blank(text) && !is_blank(input) && tool.spec.role != Role::Any => {
            if said.rewrites && !tool.spec.check_command.0.is_empty() {
                invoke(tool, file, input, Task::Check, said.deadline)
            } else {
                Ok(Proposal { findings, ..said.untouched() })
            }
        }
        Ok(text) if is_blank(text) && !is_blank(input) => Err(broken(
            tool,
            "blank",
            "gave blank output for a file that has text, so it was not used",
        )),
        Ok(text)
            if input.starts_with(BYTE_ORDER_MARK) && marks_within(text) > marks_within(input) =>
        {
            Err(broken(
                tool,
                "mark",
                "took the file's byte-order mark for text, so its output was not used",
            ))
        }
        // As black does with `diff = true` in its configuration.
        Ok(text) if is_diff(text) && !is_diff(input) => Err(broken(
            tool,
            "diff",
            "printed a diff rather than the text, so it was not used. Turn its diff option off",
        )),
        Ok(text) => Ok(Proposal { text: text.to_owned(), findings }),
    }
}

fn is_diff(text: &str) -> bool {
    let mut lines = text.lines().skip_while(|line| line.starts_with("diff "));
    ["--- ", "+++ ", "@@ "].iter().all(|start| lines.next().is_some_and(|at| at.starts_with(start)))
}
