//! Reads a run in which the fixed text is printed as it is, or is left in the copy.

use std::path::Path;

use super::messages::{DEFAULT_PATTERN, failed, findings, is_success, means_findings};
use super::patterns::{is_said, matches};
use super::transcript::{FollowUp, Reading, Transcript, syntax_error};
use crate::base::model::Finding;
use crate::base::sys::process::Exit;
use crate::project::catalog::Role;
use crate::tools::outcome::{ToolError, broken};

pub fn read(run: &Transcript) -> Result<Reading, ToolError> {
    let Transcript { tool, file, given, input, rewrites, output, .. } = run;
    let text_on_stdout = *rewrites && tool.spec.stdin;
    let mut messages = if text_on_stdout { String::new() } else { output.stdout.text() + "\n" };
    messages.push_str(&output.stderr.text());
    if given != file {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        messages = messages.replace(&name(given), &name(file));
    }
    let passes_over = |said: &str| is_said(&tool.spec.ignored_patterns, said);
    // phpcbf says so in place of the text.
    let is_notice = || {
        output.stdout.bytes != input.as_bytes()
            && passes_over(&output.stdout.text())
            && !passes_over(input)
    };
    if passes_over(&messages) || text_on_stdout && is_notice() {
        return Ok(run.untouched());
    }
    let is_here =
        |found: &Finding| [*file, *given].contains(&&*found.path) || !found.path.is_file();
    let in_file = |finding: Finding| Finding { path: file.to_path_buf(), ..finding };
    let broke = || ToolError::Problem(failed(tool, output.exit, &messages));
    // An error in another file is one in the tool's configuration.
    let refuse =
        |error: Finding| if is_here(&error) { syntax_error(in_file(error)) } else { broke() };

    let has_failed = !is_success(tool, output.exit);
    let syntax_patterns = if has_failed { &*tool.spec.syntax_error_patterns } else { &[] };
    if let Some(error) = matches(tool, syntax_patterns, &messages).into_iter().next() {
        return Err(refuse(error));
    }
    let has_findings = matches!(output.exit, Exit::Code(code) if means_findings(tool, code, true));
    let reports_apart = *rewrites && !tool.spec.report_command.0.is_empty();
    // While it fixes, stylelint 15 says only by its exit code that something is left.
    let is_mute = has_failed && has_findings && run.can_check_apart() && messages.trim().is_empty();
    let found = if reports_apart && has_findings || is_mute {
        Some(Vec::new())
    } else {
        findings(tool, output.exit, &messages, *rewrites)
    };
    let Some(found) = found else {
        // A formatter of the user's own that points at a line is most likely refusing that line.
        let pointed = matches(tool, &[DEFAULT_PATTERN.to_owned()], &messages).into_iter().next();
        let is_own = tool.spec.role == Role::Any && matches!(output.exit, Exit::Code(1..126));
        let pointed =
            pointed.filter(|found| is_own && (found.path == *file || !found.path.exists()));
        return Err(pointed.map_or_else(broke, refuse));
    };
    if let Some(error) = found.iter().find(|at| tool.spec.syntax_error_rules.contains(&at.rule)) {
        return Err(refuse(error.clone()));
    }
    let bytes = match &run.rewritten {
        Some(bytes) => bytes,
        None if text_on_stdout && output.stdout.incomplete => {
            let what = "printed far more than the file holds, so its output was not used";
            return Err(broken(tool, "flood", what));
        }
        None if text_on_stdout => &output.stdout.bytes,
        None => input.as_bytes(),
    };
    // A finding in another file belongs to that file's own check.
    let mut reading =
        run.accept(bytes, found.into_iter().filter(is_here).map(in_file).collect())?;
    if reports_apart {
        // Its exit code for findings is also that for a wrong option.
        let gave_up = has_failed && bytes.is_empty() && !input.is_empty();
        reading.follow_up = FollowUp::Report { if_clean: gave_up.then(broke) };
    } else if is_mute {
        reading.follow_up = FollowUp::Check;
    }
    Ok(reading)
}
