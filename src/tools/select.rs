//! Maps a file to its language, and the language to tools.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::Tool;
use super::detect::{self, Candidate, Detected, Listing};
use super::file_plan::{FilePlan, LeftOut};
use crate::project::catalog::{self, BuiltInTool, Role, Scope};
use crate::project::config::{self, Config, ConfigError};
use crate::project::{Project, skip};

/// `path` is resolved, and inside the project. It need not exist.
pub fn plan_file(project: &Project, path: &Path) -> Result<FilePlan, ConfigError> {
    let config = project.config_for(path.parent().unwrap_or(path))?;
    Ok(plan_with(project, config, path))
}

/// No tool runs on a generated or excluded file, but other code takes its types from it. So this
/// plan has the project checkers that it would have otherwise.
pub fn plan_as_input(project: &Project, path: &Path) -> Result<FilePlan, ConfigError> {
    let config = project.config_for(path.parent().unwrap_or(path))?;
    let mut plan = plan_with(project, config.clone(), path);
    if plan.skipped.is_some() && !path.ancestors().any(skip::is_installed) {
        // As for a deleted file beside it, which starts a checker without being given to it.
        let dir =
            path.ancestors().skip(1).find(|dir| !skip::is_ignored_by_git(project, &dir.join("a")));
        let alike = dir
            .unwrap_or(&project.root)
            .join("a")
            .with_extension(path.extension().unwrap_or_default());
        plan = with_tools(project, config, &alike);
        plan.checkers
            .retain(|tool| tool.spec.evidence.checks_types || catalog::tool(&tool.name).is_none());
    }
    Ok(plan)
}

pub fn plan_with(project: &Project, config: Arc<Config>, path: &Path) -> FilePlan {
    let mut plan = with_tools(project, config, path);
    // Last, since most edits that no tool matches need not pay for reading ignore files.
    if plan.has_tools() || !plan.problems.is_empty() {
        let left_alone =
            || plan.listed_by.is_none().then(|| skip::under_detection(project, path))?;
        plan.skipped = skip::by_path(project, &plan.config, path)
            .or_else(|| left_alone().map(|rule| rule.reason));
    }
    if plan.skipped.is_some() {
        (plan.fixers, plan.checkers, plan.left_out, plan.problems) = Default::default();
    }
    plan
}

fn with_tools(project: &Project, config: Arc<Config>, path: &Path) -> FilePlan {
    let mut plan = FilePlan {
        path: path.to_owned(),
        language: language_of(&config, path),
        config,
        listed_by: None,
        fixers: Vec::new(),
        checkers: Vec::new(),
        skipped: None,
        left_out: Vec::new(),
        problems: Vec::new(),
    };
    // A file of no known language can still get the tools that read any text.
    let language = plan.language.clone().unwrap_or_else(|| "text".to_owned());
    if plan.language.is_some() {
        plan.listed_by = add_listed_tools(project, &mut plan, &language);
    }
    let is_listed = plan.listed_by.is_some();
    if !is_listed && plan.config.detect {
        let Detected { tools, left_out, problems } =
            detect::tools_for(&Candidate::new(project, &plan.config, path, &language));
        (plan.fixers, plan.checkers) = tools.into_iter().partition(can_fix);
        (plan.left_out, plan.problems) = (left_out, problems);
    }
    keep_notebook_readers(&mut plan);
    plan
}

fn can_fix(tool: &Tool) -> bool {
    tool.spec.role != Role::Checker && tool.spec.scope == Scope::File
}

/// A notebook counts as source code, and is JSON. A user's own tool gets one only if asked to.
fn keep_notebook_readers(plan: &mut FilePlan) {
    if !plan.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb")) {
        return;
    }
    let is_asked_for = configured_language(&plan.config, &plan.path).is_some();
    let cannot_read = |tool: &mut Tool| {
        !catalog::tool(&tool.name).map_or(is_asked_for, BuiltInTool::reads_notebooks)
    };
    for tools in [&mut plan.fixers, &mut plan.checkers] {
        let leave_out =
            |tool: Tool| LeftOut::new(&tool.name, "it does not read notebooks".to_owned());
        plan.left_out.extend(tools.extract_if(.., cannot_read).map(leave_out));
    }
}

fn configured_language<'a>(config: &'a Config, path: &Path) -> Option<&'a config::ListedLanguage> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let by_pattern = config.languages.iter().find(|language| language.files.matches(path));
    let suffix_length = |language: &config::ListedLanguage| {
        let suffixes = language.suffixes.iter().flatten();
        suffixes.filter(|suffix| name.ends_with(*suffix)).map(String::len).max()
    };
    let by_suffix = || {
        let matching = config.languages.iter().filter(|language| suffix_length(language).is_some());
        matching.max_by_key(|language| suffix_length(language))
    };
    by_pattern.or_else(by_suffix)
}

fn language_of(config: &Config, path: &Path) -> Option<String> {
    if let Some(language) = configured_language(config, path) {
        return Some(language.name.clone());
    }
    if path.extension().is_none() && catalog::language_by_name(path).is_none() {
        return catalog::language_by_shebang(&first_line(path)?).map(|found| found.name.to_owned());
    }
    let built_in = catalog::language_by_name(path)?;
    let redefined =
        |own: &config::ListedLanguage| own.name == built_in.name && own.suffixes.is_some();
    (!config.languages.iter().any(redefined)).then(|| built_in.name.to_owned())
}

fn first_line(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    file.take(256).read_to_end(&mut start).ok()?;
    crate::base::sys::fs::decode(&start).lines().next().map(str::to_owned)
}

/// Says where the configuration lists tools for this language, if it does, even none.
fn add_listed_tools(project: &Project, plan: &mut FilePlan, language: &str) -> Option<String> {
    let (config, path) = (&plan.config, &plan.path);
    let overrides = config.overrides.iter().rev().filter(|entry| entry.paths.matches(path));
    let overridden =
        overrides.filter_map(|entry| Some(("[[override]]", entry.languages.get(language)?)));
    let section = format!("[lang.{language}]");
    let listed = config.languages.iter().filter(|own| own.name == language);
    let lists: Vec<_> =
        overridden.chain(listed.map(|own| (section.as_str(), &own.tools))).collect();
    let fix = lists.iter().find_map(|(source, lists)| Some((source, lists.fix.as_ref()?)));
    let check = lists.iter().find_map(|(source, lists)| Some((source, lists.check.as_ref()?)));

    let file = project.show(&config.dir.join(config::FILE_NAME));
    let candidate = Candidate::new(project, config, path, language);
    for (list, may_fix) in [(fix, true), (check, false)] {
        let Some((source, names)) = list else { continue };
        let by_path = *source != section || configured_language(config, path).is_some();
        let listing = if by_path { Listing::ForThesePaths } else { Listing::ForTheLanguage };
        for (name, spec) in names.iter().filter_map(|name| Some((name, config.tool(name)?))) {
            match detect::listed(&candidate, listing, name, spec, format!("{source} in {file}")) {
                Ok(tool) if may_fix && can_fix(&tool) => plan.fixers.push(tool),
                Ok(tool) => plan.checkers.push(tool),
                Err(left_out) => plan.left_out.push(left_out),
            }
        }
    }
    fix.or(check).map(|(source, _)| format!("{source} in {file}"))
}
