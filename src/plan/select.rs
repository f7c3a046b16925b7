//! Maps a file to its language, and the language to tools.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Project, Tool, detect, skip};
use crate::catalog::{self, Role, Scope};
use crate::config::{self, Config, Problem};
use crate::model::Trouble;

#[derive(Debug)]
pub struct FilePlan {
    /// Resolved, and inside the project.
    pub path: PathBuf,
    pub config: Arc<Config>,
    pub language: Option<String>,
    /// In the order that they apply.
    pub fixers: Vec<Tool>,
    pub checkers: Vec<Tool>,
    /// The rule that keeps every tool away from this file.
    pub skipped: Option<String>,
    pub troubles: Vec<Trouble>,
}

impl FilePlan {
    pub fn has_tools(&self) -> bool {
        !self.fixers.is_empty() || !self.checkers.is_empty()
    }
}

/// `path` is resolved, and inside the project. It need not exist.
pub fn plan_file(project: &Project, path: &Path) -> Result<FilePlan, Problem> {
    let config = project.config_for(path.parent().unwrap_or(path))?;
    let mut plan = FilePlan {
        path: path.to_owned(),
        language: language_of(&config, path),
        config,
        fixers: Vec::new(),
        checkers: Vec::new(),
        skipped: None,
        troubles: Vec::new(),
    };
    if let Some(language) = plan.language.clone() {
        choose_tools(project, &mut plan, &language);
    }
    // Last, since most edits that no tool matches need not pay for reading ignore files.
    if plan.has_tools() || !plan.troubles.is_empty() {
        plan.skipped = skip::by_path(project, &plan.config, path);
    }
    if plan.skipped.is_some() {
        (plan.fixers, plan.checkers, plan.troubles) = Default::default();
    }
    Ok(plan)
}

fn language_of(config: &Config, path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let by_pattern = config.languages.iter().find(|language| language.files.matches(path));
    let suffix_length = |language: &config::Language| {
        let suffixes = language.suffixes.iter().flatten();
        suffixes.filter(|suffix| name.ends_with(*suffix)).map(String::len).max()
    };
    let by_suffix = || {
        let matching = config.languages.iter().filter(|language| suffix_length(language).is_some());
        matching.max_by_key(|language| suffix_length(language))
    };
    if let Some(language) = by_pattern.or_else(by_suffix) {
        return Some(language.name.clone());
    }
    if path.extension().is_none() && catalog::language_by_name(path).is_none() {
        return catalog::language_by_shebang(&first_line(path)?).map(|found| found.name.to_owned());
    }
    let built_in = catalog::language_by_name(path)?;
    let redefined = |own: &config::Language| own.name == built_in.name && own.suffixes.is_some();
    (!config.languages.iter().any(redefined)).then(|| built_in.name.to_owned())
}

fn first_line(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    file.take(256).read_to_end(&mut start).ok()?;
    crate::sys::fs::decode(&start).lines().next().map(str::to_owned)
}

fn choose_tools(project: &Project, plan: &mut FilePlan, language: &str) {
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

    if fix.is_none() && check.is_none() && config.detect {
        let found = detect::detect(project, config, path, language);
        (plan.fixers, plan.checkers, plan.troubles) =
            (found.fixers, found.checkers, found.troubles);
        return;
    }
    let file = project.show(&config.dir.join(config::FILE_NAME));
    for (list, may_fix) in [(fix, true), (check, false)] {
        let Some((source, names)) = list else { continue };
        for (name, spec) in names.iter().filter_map(|name| Some((name, config.tool(name)?))) {
            let fixes = may_fix && spec.role != Role::Checker && spec.scope == Scope::File;
            let tool =
                Tool::locate(project, config, path, name, spec, format!("{source} in {file}"));
            if fixes { plan.fixers.push(tool) } else { plan.checkers.push(tool) }
        }
    }
}
