//! Whether the project's tools can run, and whether its fixers agree with each other.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use super::diagnosis::{Diagnosis, fault};
use crate::base::model::{Deadline, Problem};
use crate::base::sys::parallel;
use crate::project::catalog::{self, Role};
use crate::project::config::Config;
use crate::project::{Project, source};
use crate::tools::invoke::{self, Task, ToolError};
use crate::tools::{self, FilePlan, Tool};

/// For each set of tools, this many files are tried.
const SAMPLES: usize = 4;
/// For one tool on one file.
const TIME_LIMIT: Duration = Duration::from_secs(45);

/// A few of the project's files for each different set of tools that it uses.
pub struct ToolSamples {
    groups: Vec<Vec<FilePlan>>,
}

impl ToolSamples {
    pub fn of(project: &Project, files: &[PathBuf], configs: &[&Config]) -> Self {
        let mut alike = BTreeMap::<_, usize>::new();
        let future = Vec::from_iter(configs.iter().flat_map(|it| future_files(it, files)));
        let files = files.iter().filter(|file| {
            let seen =
                alike.entry((file.with_file_name(""), file.extension().map(ToOwned::to_owned)));
            *seen.and_modify(|count| *count += 1).or_default() < SAMPLES
        });

        let mut groups = BTreeMap::<_, Vec<FilePlan>>::new();
        for file in files.cloned().chain(future) {
            let Ok(plan) = tools::plan_file(project, &file) else { continue };
            let tools = plan.fixers.iter().chain(&plan.checkers);
            let tools: Vec<_> =
                tools.map(|tool| (tool.name.clone(), tool.program.clone())).collect();
            let topics: Vec<_> =
                plan.problems.iter().map(|problem| problem.topic.clone()).collect();
            if !tools.is_empty() || !topics.is_empty() {
                groups.entry((plan.language.clone(), tools, topics)).or_default().push(plan);
            }
        }
        // More text gives two tools more to disagree about, and too much makes them slow.
        let size = |plan: &FilePlan| plan.path.metadata().map_or(0, |metadata| metadata.len());
        for plans in groups.values_mut() {
            plans.sort_by_cached_key(|plan| (!plan.path.exists(), size(plan).abs_diff(8000)));
            plans.truncate(SAMPLES);
        }
        Self { groups: groups.into_values().collect() }
    }

    pub fn fixes(&self, language: &str) -> bool {
        let mut plans = self.groups.iter().flatten();
        plans.any(|plan| !plan.fixers.is_empty() && plan.language.as_deref() == Some(language))
    }

    pub fn fixes_anything(&self) -> bool {
        self.groups.iter().flatten().any(|plan| !plan.fixers.is_empty())
    }

    pub fn examine(&self, project: &Project, on_step: &(dyn Fn(&str) + Sync)) -> Vec<Diagnosis> {
        if self.groups.is_empty() {
            return vec![Diagnosis::Note(
                "No formatter or linter applies to any file here.".to_owned(),
            )];
        }
        let width = parallel::width_for(self.groups.len());
        let by_group =
            parallel::map(&self.groups, width, |plans| examine_group(project, plans, on_step));
        let mut checks: Vec<Diagnosis> = by_group.into_iter().flatten().collect();

        let plans = self.groups.iter().flatten();
        let mut tools: Vec<Tool> =
            plans.flat_map(|plan| [&plan.fixers, &plan.checkers]).flatten().cloned().collect();
        let mut seen = HashSet::new();
        tools.retain(|tool| seen.insert((tool.name.clone(), tool.program.clone())));
        on_step("Comparing the tools with their pinned versions");
        for mismatch in tools::pins::mismatches(&tools, Deadline::after(TIME_LIMIT)) {
            let (what, remedy) = mismatch.rsplit_once("; ").unwrap_or((&mismatch, ""));
            checks.push(fault(format!("{what}."), format!("To mend it, {remedy}")));
        }
        checks
    }
}

/// A file of each listed language that has none, since its tools must be there before its first file is.
fn future_files(config: &Config, files: &[PathBuf]) -> Vec<PathBuf> {
    let suffixes = config.languages.iter().filter_map(|language| match &language.suffixes {
        Some(suffixes) => suffixes.first().cloned(),
        None => Some(format!(".{}", catalog::language(&language.name)?.extensions.first()?)),
    });
    let is_unused = |suffix: &String| {
        !files
            .iter()
            .any(|it| it.starts_with(&config.dir) && it.to_string_lossy().ends_with(suffix))
    };
    suffixes.filter(is_unused).map(|suffix| config.dir.join(format!("new{suffix}"))).collect()
}

fn examine_group(
    project: &Project,
    plans: &[FilePlan],
    on_step: &(dyn Fn(&str) + Sync),
) -> Vec<Diagnosis> {
    let Some(first) = plans.first() else { return Vec::new() };
    let tools = || first.fixers.iter().chain(&first.checkers);
    let missing = tools().filter(|tool| tool.program.is_none());
    let missing =
        missing.filter_map(|tool| invoke::execute(tool, &[], Deadline::after(TIME_LIMIT)).err());
    let problems: Vec<Diagnosis> =
        first.problems.iter().cloned().chain(missing).map(from_problem).collect();
    if !problems.is_empty() {
        return problems;
    }
    let mut tried = None;
    for plan in plans {
        let Ok(text) = source::read(&plan.path) else { continue };
        let name = project.show(&plan.path);
        match try_on(plan, text, &|tool| on_step(&format!("Trying {} on {name}", tool.name))) {
            Ok(None) => tried = tried.or(Some(&plan.path)),
            Ok(Some([one, other])) => {
                let what = format!("{one} and {other} undo each other on {name}.");
                return vec![fault(
                    what,
                    "Keep one of the two in formatters.toml, or make their settings agree.",
                )];
            }
            Err(ToolError::Problem(problem)) => {
                let message = format!("On {name}, {}", problem.message);
                return vec![from_problem(Problem { message, ..problem })];
            }
            Err(ToolError::Syntax(_)) => {}
        }
    }
    let names = tools().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ");
    let language = first.language.as_deref().unwrap_or("other text");
    let mut checks = vec![Diagnosis::Proven(match tried {
        Some(file) => format!("{language}: {names}, tried on {}.", project.show(file)),
        None => format!("{language}: {names}, installed."),
    })];
    let formatters: Vec<&Tool> =
        first.fixers.iter().filter(|tool| tool.spec.role == Role::Formatter).collect();
    if let [one, other, ..] = formatters[..] {
        let (one, other) = (&one.name, &other.name);
        checks.push(Diagnosis::Note(format!(
            "{one} and {other} both lay out {language}, and may undo each other."
        )));
    }
    checks
}

/// Runs the file's tools in memory, and returns any two fixers that undo each other.
fn try_on<'a>(
    plan: &'a FilePlan,
    mut text: String,
    on_tool: &dyn Fn(&Tool),
) -> Result<Option<[&'a str; 2]>, ToolError> {
    let run = |tool: &Tool, text: &str, task: Task| {
        on_tool(tool);
        invoke::invoke(tool, &plan.path, text, task, Deadline::after(TIME_LIMIT))
    };
    let pass = |text: &mut String| -> Result<Vec<&str>, ToolError> {
        let mut changed_by = Vec::new();
        for tool in &plan.fixers {
            let fixed = run(tool, text, Task::Fix { hold: false })?.text;
            if std::mem::replace(text, fixed) != *text {
                changed_by.push(tool.name.as_str());
            }
        }
        Ok(changed_by)
    };
    if !pass(&mut text)?.is_empty() {
        let settled = text.clone();
        if let ([first, .., last], true) = (&pass(&mut text)?[..], text == settled) {
            return Ok(Some([first, last]));
        }
    }
    for tool in plan.checkers.iter().filter(|tool| tool.spec.scope == catalog::Scope::File) {
        run(tool, &text, Task::Check)?;
    }
    Ok(None)
}

/// A problem's second sentence, where it has one, is its remedy.
fn from_problem(problem: Problem) -> Diagnosis {
    match problem.message.split_once(". ").filter(|_| !problem.message.contains('\n')) {
        Some((what, remedy)) => fault(format!("{what}."), remedy),
        None => fault(
            problem.message,
            "Mend the tool or its settings; `editgate explain FILE` shows how it is run.",
        ),
    }
}
