//! Words a gate that did not pass: the cause first, then how to see more.

use std::path::Path;

use super::digest::Digest;
use super::text::{clip, one_line, plain, tail};
use crate::model::{GateFailure, GateOutcome, GateReport, describe_duration};
use crate::sys::fs::relative;

/// `None` for a gate that needs no words. The output takes about `budget` bytes.
pub fn describe(gate: &GateReport, root: &Path, budget: usize) -> Option<String> {
    let place = if gate.dir == root {
        String::new()
    } else {
        format!(" in {}", one_line(&relative(&gate.dir, root)))
    };
    let title = |what: &str| {
        format!(
            "Gate {:?} {what}: `{}`{place}",
            clip(&gate.name, 80),
            clip(&one_line(&gate.command), 300)
        )
    };
    let log = |failure: &GateFailure| {
        failure.log.as_ref().map(|log| format!("Full log: {}", log.display()))
    };
    let parts = match &gate.outcome {
        GateOutcome::Failed(failure) => {
            let command = failure.partial_command.as_ref().unwrap_or(&gate.command);
            let digest = Digest::of(command, &gate.dir, &failure.output);
            let note = "Only the tests that failed last time were run. The whole gate runs once they pass.";
            let said = digest.render(&failure.known, budget);
            vec![
                Some(title(&format!("failed ({})", failure.exit))),
                failure.partial_command.as_ref().map(|_| note.to_owned()),
                Some(if said.trim().is_empty() { "It printed nothing.".to_owned() } else { said }),
                digest.rerun.map(|rerun| format!("Rerun{place}: {}", rerun.command)),
                log(failure),
            ]
        }
        GateOutcome::TimedOut { limit, failure } => vec![
            Some(title(&format!("timed out after {}", describe_duration(*limit)))),
            Some(
                "It hangs, is in watch mode, or needs a longer `timeout` in formatters.toml."
                    .to_owned(),
            ),
            Some(tail(&failure.output, budget))
                .filter(|last| !last.is_empty())
                .map(|last| format!("Its last output:\n{last}")),
            log(failure),
        ],
        GateOutcome::NotRun { cause } => {
            vec![Some(title("could not run")), Some(format!("Cause: {cause}"))]
        }
        _ => return None,
    };
    let parts: Vec<_> = parts.iter().flatten().map(|part| part.trim_end()).collect();
    Some(plain(&parts.join("\n")).into_owned())
}

/// What the person should know about a gate that did not block.
pub fn caveat(gate: &GateReport) -> Option<String> {
    match &gate.outcome {
        GateOutcome::NoTests => {
            Some(format!("Gate {:?} found no tests, so nothing was tested.", gate.name))
        }
        GateOutcome::OnlyKnownFailures(failure) => Some(format!(
            "Gate {:?} still fails, but only in {} that failed before this turn.",
            gate.name,
            super::text::count(failure.known.len(), "test")
        )),
        _ => None,
    }
}
