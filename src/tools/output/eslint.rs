//! Reads ESLint's JSON report, which holds both the fixed text and the findings.

use serde_json::Value;

use super::messages::failed;
use super::transcript::{Reading, Transcript, syntax_error};
use crate::base::model::Finding;
use crate::base::model::text::clip;
use crate::base::shell::option_values;
use crate::base::sys::process::Exit;
use crate::tools::outcome::ToolError;
use crate::tools::suppressions;

pub fn read(run: &Transcript) -> Result<Reading, ToolError> {
    let Transcript { tool, file, input, output, .. } = run;
    // A configuration or plugin may print to stdout too; the report is the last line.
    let printed = String::from_utf8_lossy(&output.stdout.bytes);
    let report =
        serde_json::from_str::<Value>(printed.trim_end().lines().last().unwrap_or("")).ok();
    let broke = |cause: &str| ToolError::Problem(failed(tool, output.exit, cause));
    let Some(report) = report.filter(|_| matches!(output.exit, Exit::Code(0 | 1))) else {
        let cause = output.stderr.text().replace("Oops! Something went wrong! :(", "");
        return Err(broke(&cause));
    };
    let (mut findings, mut warnings) = (Vec::new(), Vec::new());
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
            return Err(broke(&finding.message));
        } else if finding.message.starts_with("File ignored ") {
            return Ok(run.untouched());
        } else if message["severity"] == 2 {
            findings.push(finding);
        } else {
            warnings.push(finding);
        }
    }
    suppressions::apply(tool, file, &mut findings);
    // Warnings count only when they fail ESLint itself.
    if option_values(&tool.spec.args, "--max-warnings").any(|most| most == "0")
        || output.exit == Exit::Code(1) && report[0]["errorCount"] == 0
    {
        findings.append(&mut warnings);
    }
    run.accept(report[0]["output"].as_str().unwrap_or(input).as_bytes(), findings)
}
