//! Reads what a tool printed: its fixed text, its findings, or the sign that it broke.

mod patterns;

use std::path::Path;
use std::time::Duration;

use patterns::{is_said, matches};
use serde_json::Value;

use super::invoke::{Outcome, Proposal, Refusal, Task, broken, invoke};
use crate::catalog::{CommandLine, Role, ToolOutput, ToolSpec};
use crate::model::{Deadline, Finding};
use crate::plan::Tool;
use crate::report::text::{clip, head};
use crate::sys::process::{Exit, Output};

const DEFAULT_PATTERN: &str =
    r"^(?<path>(?:[A-Za-z]:)?[^:\n]+):(?<line>[0-9]+)(?::(?<col>[0-9]+))?:? +(?<message>.+)";

/// For a `report-command` of a tool that has no `timeout`.
const REPORT_LIMIT: Duration = Duration::from_secs(20);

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
}

pub fn interpret(said: Said) -> Outcome {
    let Said { tool, file, input, rewrites, output, .. } = &said;
    let untouched = || Ok(Proposal { text: (*input).to_owned(), findings: Vec::new() });
    if !tool.spec.takes(file) {
        return untouched();
    } else if tool.spec.output == ToolOutput::EslintJson {
        return eslint(&said);
    }
    let text_on_stdout = *rewrites && tool.spec.stdin;
    let mut messages = if text_on_stdout { String::new() } else { output.stdout.text() + "\n" };
    messages.push_str(&output.stderr.text());
    if said.given != *file {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        messages = messages.replace(&name(said.given), &name(file));
    }
    if is_said(&tool.spec.ignored_patterns, &messages) {
        return untouched();
    }
    let in_file = |finding: Finding| Finding { path: file.to_path_buf(), ..finding };

    let failed = output.exit != Exit::Code(0);
    let syntax_patterns = if failed { &*tool.spec.syntax_error_patterns } else { &[] };
    if let Some(error) = matches(tool, syntax_patterns, &messages).into_iter().next() {
        return Err(syntax_error(in_file(error)));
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
    let text = match &said.rewritten {
        Some(bytes) => accept(tool, input, bytes)?,
        None if text_on_stdout && output.stdout.incomplete => {
            return Err(broken(
                tool,
                "flood",
                "printed far more than the file holds, so its output was not used",
            ));
        }
        None if text_on_stdout => accept(tool, input, &output.stdout.bytes)?,
        None => (*input).to_owned(),
    };
    if reports_apart {
        return report(&said, text);
    }
    // A finding in another file that exists belongs to that file's own check.
    let is_here = |finding: &Finding| finding.path == *file || !finding.path.is_file();
    Ok(Proposal { text, findings: findings.into_iter().filter(is_here).map(in_file).collect() })
}

/// Asks a fixer's `report-command` what is left in the text that the fixer gave.
fn report(Said { tool, file, input, .. }: &Said, text: String) -> Outcome {
    let spec = ToolSpec {
        role: Role::Checker,
        command: tool.spec.report_command.clone(),
        check_command: CommandLine::default(),
        stdin: false,
        worker: None,
        ..tool.spec.clone()
    };
    let deadline = Deadline::after(spec.timeout.map_or(REPORT_LIMIT, |limit| limit.0));
    match invoke(&Tool { spec, ..(*tool).clone() }, file, &text, Task::Check, deadline) {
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

fn accept(tool: &Tool, input: &str, bytes: &[u8]) -> Result<String, Refusal> {
    let is_blank = |text: &str| text.trim_start_matches('\u{feff}').trim().is_empty();
    match str::from_utf8(bytes) {
        Err(_) => {
            Err(broken(tool, "encoding", "printed text that is not UTF-8, so it was not used"))
        }
        // A linter may rightly remove the only import, and the file is still not emptied.
        Ok(text) if is_blank(text) && !is_blank(input) && tool.spec.role != Role::Any => {
            Ok(input.to_owned())
        }
        Ok(text) if is_blank(text) && !is_blank(input) => Err(broken(
            tool,
            "blank",
            "gave blank output for a file that has text, so it was not used",
        )),
        Ok(text) => Ok(text.to_owned()),
    }
}

fn eslint(Said { tool, file, input, output, .. }: &Said) -> Outcome {
    // A configuration or plugin may print to stdout too; the report is the last line.
    let printed = String::from_utf8_lossy(&output.stdout.bytes);
    let report = printed
        .trim_end()
        .rsplit('\n')
        .next()
        .and_then(|line| serde_json::from_str::<Value>(line).ok());
    let Some(report) = report.filter(|_| matches!(output.exit, Exit::Code(0 | 1))) else {
        let said = output.stderr.text().replace("Oops! Something went wrong! :(", "");
        return Err(failure(tool, output.exit, &said));
    };
    let mut findings = Vec::new();
    for message in report[0]["messages"].as_array().into_iter().flatten() {
        let number = |key: &str| message[key].as_u64().unwrap_or(0) as usize;
        let finding = Finding {
            tool: tool.name.clone(),
            path: file.to_path_buf(),
            line: number("line"),
            column: number("column"),
            rule: message["ruleId"].as_str().unwrap_or_default().to_owned(),
            message: clip(message["message"].as_str().unwrap_or_default(), 400).into_owned(),
        };
        if message["fatal"] == true && finding.line > 0 {
            return Err(syntax_error(finding));
        } else if message["fatal"] == true {
            return Err(failure(tool, output.exit, &finding.message));
        } else if message["severity"] == 2
            || output.exit == Exit::Code(1) && report[0]["errorCount"] == 0
        {
            // Warnings count only when they fail ESLint itself, as with `--max-warnings`.
            findings.push(finding);
        }
    }
    let text = accept(tool, input, report[0]["output"].as_str().unwrap_or(input).as_bytes())?;
    Ok(Proposal { text, findings })
}
