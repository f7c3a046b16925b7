//! Words a gate that did not pass: the cause first, then how to see more.

use super::Report;
use crate::base::model::{Finding, text};
use crate::base::sys::git::{self, WorkTree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{CheckReport, Failure, Flakiness, Outcome, Part, runners};
use crate::base::model::describe_duration;
use crate::base::model::text::{clip, count, in_a_row, one_line, plain};
use crate::base::sys::fs::relative;

/// `gate "tests"`, or a checker's name.
pub fn name(check: &CheckReport) -> String {
    if check.command.is_some() { format!("gate {:?}", check.name) } else { check.name.clone() }
}

/// `None` for a gate that needs no words. Its output and the command to rerun it take about
/// `budget` bytes.
pub fn describe(gate: &CheckReport, root: &Path, budget: usize) -> Option<String> {
    let command = gate.command.as_ref().filter(|_| gate.blocks())?;
    let place = if gate.dir == root {
        String::new()
    } else {
        format!(" in {}", one_line(&relative(&gate.dir, root)))
    };
    let title = |what: &str| {
        format!(
            "Gate {:?} {what}: `{}`{place}",
            clip(&gate.name, 80),
            clip(&one_line(command), 300)
        )
    };
    let full_log =
        |log: &Option<PathBuf>| log.as_ref().map(|log| format!("Full log: {}", log.display()));
    let parts = match &gate.outcome {
        Outcome::Failed(failure) => {
            let (results, note) = (&failure.results, note(gate, failure));
            let rerun = results.rerun.as_ref().map(|rerun| {
                let which = if rerun.is_all { "" } else { " some of them" };
                format!("\nRerun{which}: {}", rerun.for_root(&gate.dir, root))
            });
            // Half a command is of no use, so a long one is left out.
            let rerun = rerun.filter(|rerun| rerun.len() <= budget / 2);
            let taken = note.map_or(0, str::len) + rerun.as_ref().map_or(0, String::len);
            let said = results.render(&gate.known, budget.saturating_sub(taken));
            vec![
                Some(title(&format!("failed ({})", failure.exit))),
                failure.need.clone(),
                in_another_work_tree(gate, &said),
                note.map(str::to_owned),
                match said.trim().is_empty() {
                    true => failure.need.is_none().then(|| "It printed nothing.".to_owned()),
                    false => Some(said),
                },
                rerun,
                full_log(&failure.log),
            ]
        }
        Outcome::TimedOut { limit, ending, log } => vec![
            Some(title(&format!("timed out after {}", describe_duration(*limit)))),
            Some(
                "It hangs, is in watch mode, or needs a longer `timeout` in formatters.toml."
                    .to_owned(),
            ),
            Some(runners::ending(ending, budget))
                .filter(|last| !last.is_empty())
                .map(|last| format!("Its last output:\n{last}")),
            full_log(log),
        ],
        Outcome::NotRun { cause } => {
            vec![Some(title("could not run")), Some(format!("Cause: {cause}"))]
        }
        _ => return None,
    };
    let parts: Vec<_> = parts.iter().flatten().map(|part| part.trim_end()).collect();
    Some(plain(&parts.join("\n")).into_owned())
}

/// Some runners search every folder, and so find the tests of a work tree that lies inside this one.
fn in_another_work_tree(gate: &CheckReport, said: &str) -> Option<String> {
    let work_tree = WorkTree::containing(&gate.dir)?;
    let linked = git::linked_dot_gits(&work_tree.common_dir);
    let mut inside = linked.filter_map(|it| {
        Some(it.parent()?.strip_prefix(&gate.dir).ok()?.to_str()?.replace('\\', "/"))
    });
    let said = said.replace(std::path::MAIN_SEPARATOR, "/");
    let folder =
        inside.find(|folder| !folder.is_empty() && said.contains(&format!("{folder}/")))?;
    Some(format!(
        "What fails under {folder}/ belongs to another work tree. Leave those files alone, and have the test runner exclude that folder."
    ))
}

fn note(gate: &CheckReport, failure: &Failure) -> Option<&'static str> {
    Some(match failure.part {
        _ if gate.is_remembered => {
            "It was not run again, since nothing has changed since it failed."
        }
        Some(Part::FailedLastTime) => {
            "Only the tests that failed last time were run. The whole gate runs once they pass."
        }
        Some(Part::LikelyBroken) => {
            "Only the tests closest to the change were run. The whole gate runs once they pass."
        }
        Some(Part::UpToFirstFailure) => "It was stopped at its first failure, so more may fail.",
        None if failure.results.no_tests => {
            "It found no tests, and the changes remove or deselect some."
        }
        None if gate.failed_before => "It also failed before this turn.",
        None => return None,
    })
}

/// What the person should know about a gate that did not block.
pub fn caveat(gate: &CheckReport) -> Option<String> {
    let name = &gate.name;
    if gate.found_no_tests() {
        return Some(format!("Gate {name:?} found no tests, so nothing was tested."));
    }
    if gate.is_tolerated && gate.known.is_empty() {
        return Some(format!(
            "Gate {name:?} fails, but only on lines that failed before this turn."
        ));
    }
    if gate.is_tolerated {
        let tests = count(gate.known.len(), "test");
        return Some(format!(
            "Gate {name:?} still fails, but only in {tests} that failed before this turn."
        ));
    }
    let Flakiness { tests, ran_beside_others } = gate.flakiness.as_ref()?;
    let tests = if tests.is_empty() { String::new() } else { format!(" ({})", in_a_row(tests)) };
    Some(match ran_beside_others {
        true => format!(
            "Gate {name:?} failed beside another gate{tests} and passed alone, so it may be flaky. If gates share a port or a database, give them the same `lock` in formatters.toml."
        ),
        false => format!(
            "Gate {name:?} failed{tests} and then passed on the same files, so it may be flaky."
        ),
    })
}

/// For the files that gates with `writes` have changed.
pub fn written_by_gates(report: &Report, root: &Path) -> Vec<String> {
    let line = |(gate, paths): (&String, &BTreeSet<PathBuf>)| {
        let names = in_a_row(paths.iter().map(|path| relative(&report.root.join(path), root)));
        format!("editgate: gate {gate:?} has changed {names}.")
    };
    report.written.iter().map(line).collect()
}

/// For the files that were written to during the checks.
pub fn written_meanwhile(report: &Report) -> Option<String> {
    let names = |paths: &BTreeSet<PathBuf>| in_a_row(paths.iter().map(|it| it.to_string_lossy()));
    if !report.moved.is_empty() {
        return Some(format!(
            "a gate's verdict is not kept, since {} changed while it ran. If the gate writes there, list that in its `writes`, or have git ignore it.",
            names(&report.moved)
        ));
    }
    let names = Some(names(&report.rewritten)).filter(|names| !names.is_empty())?;
    Some(format!(
        "{names} changed during the checks, which then ran again. If a gate wrote that, review the change."
    ))
}

/// `path:line:col rule message (tool)`
pub fn finding_line(finding: &Finding, root: &Path) -> String {
    let numbers = [finding.line, finding.column].into_iter().take_while(|number| *number > 0);
    let place: String = numbers.map(|number| format!(":{number}")).collect();
    let rule = if finding.rule.is_empty() { &finding.tool } else { &finding.rule };
    let path = text::one_line(&relative(&finding.path, root));
    let tool = if rule == &finding.tool || finding.tool.is_empty() {
        String::new()
    } else {
        format!(" ({})", text::one_line(&finding.tool))
    };
    let message = text::plain(&finding.message).replace('\n', "\n  ");
    format!("{path}{place} {} {message}{tool}", text::one_line(rule))
}
