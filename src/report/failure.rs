//! Words a gate that did not pass: the cause first, then how to see more.

use std::path::Path;

use crate::model::text::{clip, one_line, plain};
use crate::model::{GateFailure, GateOutcome, GateReport, describe_duration};
use crate::runners::{self, Digest};
use crate::sys::fs::relative;

/// `None` for a gate that needs no words. Its output and the command to rerun it take about
/// `budget` bytes.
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
            let digest = Digest::of(&gate.command, &gate.dir, &failure.output);
            let note = if failure.partial_command.is_some() {
                Some(
                    "Only the tests that failed last time were run. The whole gate runs once they pass.",
                )
            } else {
                digest
                    .no_tests
                    .then_some("It found no tests, and the changes remove or deselect some.")
            };
            let rerun = digest.rerun.as_ref().map(|rerun| {
                let which = if rerun.is_all { "" } else { " some of them" };
                format!("\nRerun{which}: {}", rerun.for_root(&gate.dir, root))
            });
            // Half a command is of no use, so a long one is left out.
            let rerun = rerun.filter(|rerun| rerun.len() <= budget / 2);
            let taken = note.map_or(0, str::len) + rerun.as_ref().map_or(0, String::len);
            let said = digest.render(&failure.known, budget.saturating_sub(taken));
            vec![
                Some(title(&format!("failed ({})", failure.exit))),
                note.map(str::to_owned),
                Some(if said.trim().is_empty() { "It printed nothing.".to_owned() } else { said }),
                rerun,
                log(failure),
            ]
        }
        GateOutcome::TimedOut { limit, failure } => vec![
            Some(title(&format!("timed out after {}", describe_duration(*limit)))),
            Some(
                "It hangs, is in watch mode, or needs a longer `timeout` in formatters.toml."
                    .to_owned(),
            ),
            Some(runners::ending(&failure.output, budget))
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
            crate::model::text::count(failure.known.len(), "test")
        )),
        _ => None,
    }
}
