//! Sums up, language by language, the tools that a project's files get.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::quoted;
use crate::base::sys::fs;
use crate::project::catalog::{self, Scope};
use crate::project::config::Config;
use crate::project::{Project, skip};
use crate::tools::select::plan_with;
use crate::tools::{FilePlan, Tool, plan_file};

/// More `exclude` patterns than this for one language, and the file would no longer be short.
const EXCLUDE_LIMIT: usize = 4;

#[derive(Default)]
pub struct Survey {
    languages: BTreeMap<String, LanguageTools>,
    /// By topic.
    pub notes: BTreeMap<String, String>,
    pub working: WorkingTools,
}

/// The tools that are installed, each with the folders of its files.
#[derive(Default)]
pub struct WorkingTools(BTreeMap<String, BTreeSet<PathBuf>>);

impl WorkingTools {
    pub fn of(project: &Project, files: &[PathBuf]) -> Self {
        let mut tools = Self::default();
        let plans = files.iter().filter_map(|file| plan_file(project, file).ok());
        plans.filter(|plan| plan.language.is_some()).for_each(|plan| tools.add(&plan));
        tools
    }

    fn add(&mut self, plan: &FilePlan) {
        for tool in plan.fixers.iter().chain(&plan.checkers).filter(|it| it.program.is_some()) {
            self.0.entry(tool.name.clone()).or_default().extend(plan.path.parent().map(Into::into));
        }
    }

    pub fn has_files_in(&self, tool: &str, dir: &Path) -> bool {
        self.0.get(tool).into_iter().flatten().any(|folder| folder.starts_with(dir))
    }
}

#[derive(Default)]
struct LanguageTools {
    /// Each set of tools that some file gets, with the folder that holds all such files.
    choices: BTreeMap<ToolChoice, PathBuf>,
    /// Patterns for the files that detection skips, and that listed tools would not.
    excludes: BTreeSet<String>,
    /// Whether one list in the configuration gives every file what detection gives it.
    can_be_listed: bool,
    has_files_without_tools: bool,
    /// The project keeps a tool to some paths, and a list would give it to new files elsewhere.
    is_bound_to_paths: bool,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct ToolChoice {
    fix: Vec<String>,
    check: Vec<String>,
    at_stop: Vec<String>,
}

impl Survey {
    /// `is_whole` says that `files` are all that the project has.
    pub fn of(project: &Project, files: &[PathBuf], is_whole: bool) -> Self {
        let mut survey = Self::default();
        let mut planned: Vec<(PathBuf, String, ToolChoice)> = Vec::new();
        for plan in files.iter().filter_map(|file| plan_file(project, file).ok()) {
            let Some(name) = plan.language.clone() else { continue };
            survey.add(project, &name, &plan);
            if plan.config.dir == project.root {
                planned.push((plan.path.clone(), name, ToolChoice::of(&plan)));
            }
        }
        survey.languages.retain(|_, language| !language.choices.is_empty());
        for language in survey.languages.values_mut() {
            // A list with only a spelling checker would keep a later formatter from being detected.
            let mut names = language.choices.keys().flat_map(ToolChoice::names);
            language.can_be_listed = is_whole
                && language.excludes.len() <= EXCLUDE_LIMIT
                && !language.is_bound_to_paths
                && !names.all(|name| catalog::is_for_any_text(name));
        }
        // A language is listed only if the draft gives each file the same tools that detection does.
        let draft = Config::parse(&project.root, &survey.config_text()).map(Arc::new);
        for (file, name, detected) in planned {
            if let Some(language) = survey.languages.get_mut(&name).filter(|it| it.can_be_listed) {
                let listed =
                    draft.clone().map(|draft| ToolChoice::of(&plan_with(project, draft, &file)));
                language.can_be_listed = listed.is_ok_and(|listed| listed == detected);
            }
        }
        survey
    }

    fn add(&mut self, project: &Project, name: &str, plan: &FilePlan) {
        let language = self.languages.entry(name.to_owned()).or_default();
        if plan.has_tools() {
            language.is_bound_to_paths |= !language.choices.contains_key(&ToolChoice::of(plan))
                && is_bound_to_paths(project, plan);
            let folder = PathBuf::from(project.show(plan.path.parent().unwrap_or(&plan.path)));
            let common =
                language.choices.entry(ToolChoice::of(plan)).or_insert_with(|| folder.clone());
            *common = common_folder(std::mem::take(common), folder);
        } else if let Some(skipped) = &plan.skipped {
            let rule =
                skip::under_detection(project, &plan.path).filter(|rule| rule.reason == *skipped);
            language.excludes.extend(rule.map(|rule| rule.pattern));
        } else {
            language.has_files_without_tools = true;
        }
        for problem in &plan.problems {
            self.notes.entry(problem.topic.clone()).or_insert_with(|| problem.message.clone());
        }
        self.working.add(plan);
        for tool in plan.fixers.iter().chain(&plan.checkers).filter(|it| it.program.is_none()) {
            let program = tool.spec.command.0.first().unwrap_or(&tool.name);
            let remedy = match tool.spec.install.as_str() {
                "" => String::new(),
                install => format!(" To get it: {install}."),
            };
            self.notes
                .entry(program.clone())
                .or_insert_with(|| format!("{program} is not installed.{remedy}"));
        }
    }

    pub fn on_edit(&self) -> Vec<String> {
        self.languages
            .iter()
            .map(|(name, language)| format!("{name}: {}", language.describe()))
            .collect()
    }

    pub fn config_text(&self) -> String {
        let (listed, detected): (Vec<_>, Vec<_>) =
            self.languages.iter().partition(|(_, language)| language.can_be_listed);
        let mut text = String::new();
        let excludes: BTreeSet<_> =
            listed.iter().flat_map(|(_, language)| &language.excludes).collect();
        if !excludes.is_empty() {
            let _ = writeln!(text, "exclude = {}", list(excludes));
        }
        for (name, language) in listed {
            let Some(choice) = language.choices.keys().max_by_key(|choice| choice.count()) else {
                continue;
            };
            let _ = writeln!(text, "\n[lang.{name}]\nfix = {}", list(&choice.fix));
            if choice.count() > choice.fix.len() {
                let mut checkers: Vec<_> = choice.check.iter().chain(&choice.at_stop).collect();
                checkers.sort();
                let _ = writeln!(text, "check = {}", list(checkers));
            }
        }
        if !detected.is_empty() {
            text.push_str("\n# Left to detection, since not every file gets the same tools:\n");
        }
        for (name, language) in detected {
            let _ = writeln!(
                text,
                "#   {name}: {}",
                language.describe().replace(char::is_control, " ")
            );
        }
        text
    }
}

/// Whether a new file in another folder would be kept from one of this file's tools. A type checker,
/// or a tool for one folder, keeps to its paths even if it is listed.
fn is_bound_to_paths(project: &Project, plan: &FilePlan) -> bool {
    let is_used = |name: &str| {
        let mut tools = plan.fixers.iter().chain(&plan.checkers);
        tools.any(|tool| {
            tool.name == name && !tool.spec.evidence.checks_types && tool.spec.only_in.is_none()
        })
    };
    let Some((dir, name)) = plan.path.parent().zip(plan.path.file_name()) else { return false };
    let others = fs::upward(dir, &project.root).map(|dir| dir.join("elsewhere").join(name));
    let mut plans = others.filter_map(|other| plan_file(project, &other).ok());
    plans.any(|other| other.left_out.iter().any(|tool| is_used(&tool.name)))
}

impl LanguageTools {
    /// Each tool once, with its folder if it is only for a part of the language's files.
    fn describe(&self) -> String {
        let mut fullest_first: Vec<&ToolChoice> = self.choices.keys().collect();
        fullest_first.sort_by_key(|choice| Reverse(choice.count()));
        let fixers = fullest_first.iter().flat_map(|choice| &choice.fix);
        let names = fixers.chain(fullest_first.iter().flat_map(|choice| choice.names()));
        let describe = |name: &String| {
            let has_it =
                |(choice, _): &(&ToolChoice, &PathBuf)| choice.names().any(|own| own == name);
            let folders = self.choices.iter().filter(has_it).map(|(_, folder)| folder.clone());
            let is_for_part =
                self.has_files_without_tools || !self.choices.iter().all(|entry| has_it(&entry));
            let folder = folders.reduce(common_folder).filter(|_| is_for_part).unwrap_or_default();
            let place = match fs::relative(&folder, Path::new("")).as_str() {
                "" | "." => String::new(),
                folder => format!(" in {folder}/"),
            };
            let waits = self.choices.keys().any(|choice| choice.at_stop.contains(name));
            format!("{name}{place}{}", if waits { " (at Stop)" } else { "" })
        };
        let mut seen = BTreeSet::new();
        names.filter(|name| seen.insert(*name)).map(describe).collect::<Vec<_>>().join(", ")
    }
}

fn common_folder(mut one: PathBuf, other: PathBuf) -> PathBuf {
    while !other.starts_with(&one) && one.pop() {}
    one
}

impl ToolChoice {
    fn of(plan: &FilePlan) -> Self {
        let names = |tools: Vec<&Tool>| tools.iter().map(|tool| tool.name.clone()).collect();
        let (at_stop, check) =
            plan.checkers.iter().partition(|tool| tool.spec.scope == Scope::Project);
        let mut choice = Self {
            fix: names(plan.fixers.iter().collect()),
            check: names(check),
            at_stop: names(at_stop),
        };
        choice.check.sort();
        choice.at_stop.sort();
        choice
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.fix.iter().chain(&self.check).chain(&self.at_stop)
    }

    fn count(&self) -> usize {
        self.names().count()
    }
}

pub(super) fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", items.into_iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", "))
}
