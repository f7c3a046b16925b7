//! What is newly wrong with a text, by the word of each of the file's fixers and checkers.

use super::fixing::{self, FixerTurn};
use super::outcome::{ToolError, ToolResult};
use super::runs::FileRuns;
use super::{Tool, findings};
use crate::base::model::{Finding, Problem, lines};
use crate::base::sys::parallel;
use crate::project::catalog::{self, Scope};

#[derive(Default)]
pub struct Review {
    /// In the order of their lines. A syntax error hides all others.
    pub findings: Vec<Finding>,
    pub problems: Vec<Problem>,
}

/// `turns` are those of the fixers, which may have been on another text.
pub fn of(runs: &FileRuns, turns: &[FixerTurn], text: &str, eager: bool) -> Review {
    let plan = &runs.job.plan;
    let may_not_parse = turns.iter().any(|turn| syntax_error(&turn.result).is_some());
    let fixers = plan.fixers.iter().zip(turns).map(|(tool, turn)| (tool, Some(turn)));
    let checkers = plan.checkers.iter().filter(|tool| tool.spec.scope == Scope::File);
    let tools: Vec<_> = fixers.chain(checkers.map(|tool| (tool, None))).collect();
    let has_work = |turn: &Option<&FixerTurn>| {
        turn.is_none_or(|turn| turn.result.as_ref().is_ok_and(|left| !left.findings.is_empty()))
    };
    let width = if eager { tools.iter().filter(|(_, turn)| has_work(turn)).count() } else { 1 };
    let ask = |(tool, turn): &(&Tool, Option<&FixerTurn>)| {
        let found = match turn {
            Some(turn) => left_by_fixer(runs, tool, turn, text),
            None => found_by_checker(runs, tool, text),
        };
        match found {
            Err(ToolError::Problem(_)) if runs.is_late(tool) => Ok(Vec::new()),
            found => found,
        }
    };
    if may_not_parse {
        let unparsed = tools.iter().filter(|(_, turn)| turn.is_some_and(|at| at.result.is_err()));
        let review = gather(unparsed.map(ask));
        // Unless the tool could not parse the earlier text either, the others have nothing to add.
        if !review.findings.is_empty() {
            return review;
        }
    }
    gather(parallel::map(&tools, width, ask))
}

pub fn syntax_error(result: &ToolResult) -> Option<&Finding> {
    match result {
        Err(ToolError::Syntax(error)) => Some(error),
        _ => None,
    }
}

pub fn has_same_error(one: &ToolResult, other: &ToolResult) -> bool {
    syntax_error(one)
        .zip(syntax_error(other))
        .is_some_and(|(one, other)| one.message == other.message)
}

fn gather(results: impl IntoIterator<Item = Result<Vec<Finding>, ToolError>>) -> Review {
    let (mut review, mut syntax_error) = (Review::default(), None);
    for result in results {
        match result {
            Ok(found) => review.findings.extend(found),
            Err(ToolError::Syntax(error)) => {
                syntax_error.get_or_insert(error);
            }
            Err(ToolError::Problem(problem)) => review.problems.push(problem),
        }
    }
    review.findings.sort_by_key(|finding| (finding.line, finding.column));
    if let Some(error) = syntax_error {
        review.findings = vec![error];
    }
    review
}

fn left_by_fixer(
    runs: &FileRuns,
    tool: &Tool,
    turn: &FixerTurn,
    text: &str,
) -> Result<Vec<Finding>, ToolError> {
    let whole = match &turn.result {
        Ok(whole) => whole,
        Err(ToolError::Syntax(_)) => {
            return ask(runs, tool, text, |text| runs.fix(tool, text)).map(|_| Vec::new());
        }
        Err(failure) => return Err(failure.clone()),
    };
    let left = &whole.findings;
    let report = |text: &str| runs.report(tool, text);
    let can_report =
        !tool.spec.check_command.0.is_empty() || !tool.spec.report_command.0.is_empty();
    // What it would have fixed is still in the text.
    let has_unfixed = can_report && (turn.has_change || turn.input != text);
    let mut found = match runs.known_findings(tool, text) {
        Some(found) => found,
        None if left.is_empty() && !has_unfixed => Vec::new(),
        // What it has left is in a text that will not be written.
        None if !can_report && fixing::removes_too_early(runs, &turn.input, &whole.text) => {
            Vec::new()
        }
        None => ask(runs, tool, text, report)?.findings,
    };
    if fixing::waits_for_stop(runs, tool) {
        found.retain(|finding| left.iter().any(|other| other.rule == finding.rule));
    }
    Ok(new_only(runs, found, text, report))
}

fn found_by_checker(runs: &FileRuns, tool: &Tool, text: &str) -> Result<Vec<Finding>, ToolError> {
    let check = |text: &str| runs.check(tool, text);
    let revision = ask(runs, tool, text, check).map_err(|it| blame_edit(runs, tool, it))?;
    let mut found = new_only(runs, revision.findings, text, check);
    let narrowed = fixing::narrow(runs, tool, text, &revision.text, check);
    if let Some(new) = narrowed.into_text().filter(|new| new != text) {
        found.push(Finding {
            tool: tool.name.clone(),
            path: runs.job.plan.path.clone(),
            line: lines::changes(text, &new).first().map_or(0, |hunk| hunk.old.start + 1),
            rule: tool.name.clone(),
            message: "would change this file".to_owned(),
            ..Finding::default()
        });
    }
    Ok(found)
}

/// A built-in checker that gives up on this text, and not on the earlier one, is not broken: it cannot
/// read what the edit made, and the project's own run of it will fail too.
fn blame_edit(runs: &FileRuns, tool: &Tool, error: ToolError) -> ToolError {
    let ToolError::Problem(problem) = &error else { return error };
    let has_failed = problem.topic == format!("{} failed", tool.name);
    let earlier =
        runs.job.baseline.text().filter(|_| has_failed && catalog::tool(&tool.name).is_some());
    if earlier.is_none_or(|text| runs.check(tool, text).is_err()) {
        return error;
    }
    ToolError::Syntax(Finding {
        tool: tool.name.clone(),
        path: runs.job.plan.path.clone(),
        message: format!("could read this file before the change, but now {}", problem.message),
        ..Finding::default()
    })
}

/// A syntax error that the earlier text had too is not the agent's.
fn ask(runs: &FileRuns, tool: &Tool, text: &str, run: impl Fn(&str) -> ToolResult) -> ToolResult {
    let result = run(text);
    let Some(error) = syntax_error(&result) else { return result };
    if !runs.job.baseline.text().is_some_and(|earlier| has_same_error(&run(earlier), &result)) {
        return result;
    }
    let (tool, name) = (&tool.name, &runs.job.name);
    let message = format!(
        "{tool} cannot parse {name}, and could not before (line {}: {}). Mend it, or add it to `exclude`.",
        error.line, error.message
    );
    let problem = Problem::new(format!("{tool} parse {name}"), message);
    Err(ToolError::Problem(problem))
}

fn new_only(
    runs: &FileRuns,
    found: Vec<Finding>,
    text: &str,
    run: impl Fn(&str) -> ToolResult,
) -> Vec<Finding> {
    let Some(baseline) = (!found.is_empty()).then(|| runs.job.baseline.text()).flatten() else {
        return found;
    };
    let old = run(&lines::saved_like(text, baseline));
    findings::new_only(found, text, old.as_ref().ok().map(|old| &*old.findings), baseline)
}
