//! Runs a checker that needs the whole project, and reads all that it finds.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::check::{Check, takes_files};
use super::context::RunContext;
use super::outcome::Outcome;
use super::project_runs::ProjectRun;
use super::queue::{Need, Request};
use super::store::StoredVerdict;
use crate::base::model::{Deadline, Finding, Moment, Problem};
use crate::base::sys::process::Cancelled;
use crate::base::sys::{parallel, paths};
use crate::project::catalog::{Role, Scope};
use crate::project::source;
use crate::tools::invoke::{Task, ToolError, invoke};
use crate::tools::{self, Tool, command};

/// More would not fit on every system's command line.
const FILES_IN_A_COMMAND: usize = 200;

/// `limit` counts from its turn in the queue.
pub fn verdict(
    context: &RunContext,
    check: &Check,
    run: &ProjectRun,
    limit: Duration,
    is_unwanted: Cancelled,
) -> StoredVerdict {
    let turn = Request::of(check, Need::Checker).wait(context, is_unwanted);
    let began = Moment::now();
    let outcome = match turn.map(|_turn| outcome(run, context, context.ends().within(limit))) {
        Ok(Outcome::Broken(_)) if context.is_cut_short() && context.ends().has_passed() => {
            Outcome::CrowdedOut
        }
        Err(Outcome::NotRun { cause }) => {
            Outcome::Broken(Problem::new(&check.name, format!("{}: {cause}", check.name)))
        }
        Ok(outcome) | Err(outcome) => outcome,
    };
    StoredVerdict::new(outcome, &context.project.root, began)
}

fn outcome(run: &ProjectRun, context: &RunContext, deadline: Deadline) -> Outcome {
    let mut found = match findings(run, deadline) {
        Ok(found) => found,
        Err(problem) => return Outcome::Broken(problem),
    };
    // They are stored, and a message may quote a secret file.
    let mask = LazyCell::new(|| context.mask(&context.project.root));
    found.iter_mut().for_each(|it| it.message = mask.apply(&it.message).into_owned());
    Outcome::Found(found)
}

fn findings(run: &ProjectRun, deadline: Deadline) -> Result<Vec<Finding>, Problem> {
    let tool = &run.tool;
    let files: Vec<&Path> =
        run.files.iter().map(PathBuf::as_path).filter(|it| it.exists()).collect();
    let is_for_one_file = tool.spec.stdin
        || tool.spec.scope == Scope::File
        || !matches!(tool.spec.role, Role::Checker | Role::Any);
    let mut found = Vec::new();
    if is_for_one_file {
        // A few at a time, so that a tool that is broken is not tried on all the rest.
        for some in files.chunks(parallel::width_for(files.len()).max(1)) {
            for in_file in parallel::map(some, some.len(), |it| in_one_file(tool, it, deadline)) {
                found.extend(in_file?);
            }
        }
    } else {
        let batches: Vec<&[&Path]> = match takes_files(run) {
            true => paths::batches(&files, FILES_IN_A_COMMAND, AsRef::as_ref).collect(),
            false => vec![&[]],
        };
        for batch in batches {
            let arguments = command::arguments(tool, &tool.spec.command.0, batch, false);
            let plain = |said: &str| run.plain_output(said);
            found.extend(tools::project_findings(tool, &arguments, plain, deadline)?);
        }
    }
    // So that findings from the work tree and from a checkout can be compared.
    let root = format!("{}{}", tool.root.display(), std::path::MAIN_SEPARATOR);
    for finding in &mut found {
        let path = if finding.path.as_os_str().is_empty() { &tool.dir } else { &finding.path };
        finding.path = path.strip_prefix(&tool.root).unwrap_or(path).to_owned();
        finding.message = finding.message.replace(&root, "");
    }
    let place = |it: &Finding| (it.path.clone(), it.line, it.column, it.message.clone());
    found.sort_by_cached_key(place);
    found.dedup();
    Ok(found)
}

/// For a tool that is made for one file. Its own command may want stdin, or would write the file.
fn in_one_file(tool: &Tool, file: &Path, deadline: Deadline) -> Result<Vec<Finding>, Problem> {
    let Ok(text) = source::read(file) else { return Ok(Vec::new()) };
    let found = match invoke(tool, file, &text, Task::Check, deadline) {
        Ok(revision) if revision.findings.is_empty() && revision.text != text => {
            let message = "The file is not formatted.".to_owned();
            vec![Finding { tool: tool.name.clone(), message, ..Finding::default() }]
        }
        Ok(revision) => revision.findings,
        Err(ToolError::Syntax(error)) => vec![error],
        Err(ToolError::Problem(problem)) => return Err(problem),
    };
    Ok(found.into_iter().map(|finding| Finding { path: file.to_owned(), ..finding }).collect())
}
