//! `editgate explain`: which tools run on a file, and why or why not. It runs none of them.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde::Serialize;

use super::Format;
use crate::base::model::Status;
use crate::base::model::text::{at_most, plain};
use crate::base::sys::fs;
use crate::checks::project_runs::{ProjectRun, project_runs};
use crate::project::catalog::{Role, Scope};
use crate::project::source::{self, SourceError};
use crate::project::{Project, skip};
use crate::tools::invoke::Task;
use crate::tools::{FilePlan, LeftOut, Tool, command, plan_file};

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// The file, which need not exist yet
    path: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Serialize)]
struct Explanation {
    path: String,
    exists: bool,
    language: Option<String>,
    fix: Vec<String>,
    check: Vec<String>,
    tools: Vec<ExplainedTool>,
    project_runs: Vec<WholeRun>,
    skipped: Option<String>,
    left_out: Vec<LeftOut>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct ExplainedTool {
    name: String,
    role: Role,
    scope: Scope,
    evidence: String,
    /// `None` if it is not installed.
    program: Option<String>,
    install: String,
    directory: String,
    arguments: Vec<String>,
}

/// A command that a change to the file starts at Stop.
#[derive(Serialize)]
struct WholeRun {
    name: String,
    directory: String,
    command: Vec<String>,
}

pub fn run(args: &ExplainArgs) -> Result<Status> {
    let path = fs::resolve(&std::path::absolute(&args.path)?);
    if path.is_dir() {
        bail!("{} is a folder; name a file in it", args.path.display());
    }
    let here = super::current_project()?;
    let Some(project) = here.work_tree_of(&path) else {
        bail!(
            "{} is outside this project ({}), so no tool runs on it from here",
            path.display(),
            here.root.display()
        );
    };
    let plan =
        plan_file(&project, &path).map_err(|error| anyhow!(error.with_caret(&project.root)))?;
    if let Some(error) = project.config_errors().first() {
        bail!(error.with_caret(&project.root));
    }
    let explanation = Explanation::of(&project, plan);
    super::print(&match args.format {
        Format::Text => explanation.text(),
        Format::Json => serde_json::to_string_pretty(&explanation)? + "\n",
    })?;
    Ok(Status::Good)
}

impl Explanation {
    fn of(project: &Project, mut plan: FilePlan) -> Self {
        let unfit = source::read(&plan.path).err();
        let by_content = || match &unfit {
            Some(SourceError::Skipped(reason)) => Some((*reason).to_owned()),
            Some(SourceError::Unreadable(cause)) => Some(format!("it cannot be checked: {cause}")),
            Some(SourceError::Missing) | None => None,
        };
        // Planning does not look for a rule when there is no tool for it to stop.
        let by_path = || skip::by_path(project, &plan.config, &plan.path);
        let skipped = plan.skipped.clone().or_else(by_path).or_else(by_content);
        let mut notes: Vec<String> =
            plan.problems.drain(..).map(|problem| problem.message).collect();
        if skipped.is_some() {
            (plan.fixers, plan.checkers, plan.left_out, notes) = Default::default();
        } else if !plan.has_tools() && plan.left_out.is_empty() && notes.is_empty() {
            notes.push(why_no_tool(&plan));
        }
        let runs = project_runs(project, &[&plan], false);
        let names = |tools: &[Tool]| tools.iter().map(|tool| tool.name.clone()).collect();
        let tools = plan.fixers.iter().chain(&plan.checkers).enumerate();
        let step = |(index, tool)| ExplainedTool::of(tool, &plan.path, index < plan.fixers.len());
        Self {
            path: project.show(&plan.path),
            exists: unfit != Some(SourceError::Missing),
            fix: names(&plan.fixers),
            check: names(&plan.checkers),
            tools: tools.map(step).collect(),
            project_runs: runs.iter().map(|run| WholeRun::of(project, run)).collect(),
            language: plan.language,
            skipped,
            left_out: plan.left_out,
            notes,
        }
    }

    fn text(&self) -> String {
        let language = self.language.as_deref().unwrap_or("no known language");
        let absent = if self.exists { "" } else { " (there is no such file yet)" };
        let mut lines = vec![format!("{}: {language}{absent}", self.path)];
        lines.extend(self.skipped.iter().map(|rule| format!("Skipped: {rule}.")));
        for (index, step) in self.tools.iter().enumerate() {
            let job = if index < self.fix.len() { "fix" } else { "check" };
            let when = if step.scope == Scope::Project { ", at Stop" } else { "" };
            let program = step.program.clone().unwrap_or_else(|| match step.install.as_str() {
                "" => "not installed".to_owned(),
                install => format!("not installed. To get it: {install}"),
            });
            lines.extend([
                String::new(),
                format!("{} ({job}{when})", step.name),
                format!("  evidence   {}", step.evidence),
                format!("  program    {program}"),
                format!("  directory  {}", step.directory),
                format!("  arguments  {}", quoted(&step.arguments)),
            ]);
        }
        let left_out =
            self.left_out.iter().map(|tool| format!("Not {}: {}.", tool.name, tool.reason));
        let runs = self.project_runs.iter().map(|run| {
            let place = if run.directory == "." { "the project's root" } else { &run.directory };
            format!("A change to it runs this in {place}: {}", quoted(&run.command))
        });
        let remarks: Vec<String> = runs.chain(left_out).chain(self.notes.iter().cloned()).collect();
        if !self.tools.is_empty() && !remarks.is_empty() {
            lines.push(String::new());
        }
        lines.extend(remarks);
        lines
            .iter()
            .map(|line| plain(line).replace('\n', " ").trim_end().to_owned() + "\n")
            .collect()
    }
}

/// The arguments of a long command are cut short.
fn quoted(words: &[String]) -> String {
    const SHOWN: usize = 40;
    let quote = |word: &String| {
        let is_plain = !word.is_empty() && !word.contains([' ', '\'', '"']);
        if is_plain { word.clone() } else { format!("{word:?}") }
    };
    at_most(SHOWN, words.iter().map(quote), |more| format!("(and {more} more)")).join(" ")
}

impl WholeRun {
    fn of(project: &Project, ProjectRun { tool, files, .. }: &ProjectRun) -> Self {
        let files: Vec<&Path> = files.iter().map(PathBuf::as_path).collect();
        let arguments = command::arguments(tool, &tool.spec.command.0, &files, false);
        let arguments = arguments.iter().map(|word| word.to_string_lossy().into_owned());
        Self {
            name: tool.name.clone(),
            directory: project.show(&tool.dir),
            command: tool.spec.command.0.iter().take(1).cloned().chain(arguments).collect(),
        }
    }
}

fn why_no_tool(plan: &FilePlan) -> String {
    let Some(language) = &plan.language else {
        return "No tool runs. To give such files one, add a [lang.NAME] with `extensions` and `fix` to formatters.toml.".to_owned();
    };
    let cause = match &plan.listed_by {
        Some(source) => format!("{source} lists none"),
        None if plan.config.detect => {
            format!("the repository shows no sign of a tool for {language}")
        }
        None => format!("formatters.toml lists none for {language}, and has `detect = false`"),
    };
    format!("No tool runs: {cause}.")
}

impl ExplainedTool {
    fn of(tool: &Tool, file: &Path, fixes: bool) -> Self {
        let spec = &tool.spec;
        let task = if fixes { Task::Fix { hold: false } } else { Task::Check };
        let arguments = command::for_task(tool, file, task);
        Self {
            name: tool.name.clone(),
            role: spec.role,
            scope: spec.scope,
            evidence: tool.evidence.clone(),
            program: tool.program.as_ref().map(|program| program.display().to_string()),
            install: spec.install.clone(),
            directory: tool.dir.display().to_string(),
            arguments: arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        }
    }
}
