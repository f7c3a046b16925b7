//! One run of a whole-project checker.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::model::text::pattern;
use crate::project::catalog::{self, BuiltInTool, Scope};
use crate::tools::file_plan::FilePlan;
use crate::tools::tool::Tool;

/// The project's files, which are listed when first asked for.
pub type AllFiles<'a> = &'a dyn Fn() -> &'a [PathBuf];

/// No placeholder is left in its command but those for files and for paths of editgate's own.
#[derive(Clone, Debug)]
pub struct ProjectRun {
    pub tool: Tool,
    /// What `{files}` stands for. It may hold folders, and files that did not change.
    pub files: Vec<PathBuf>,
    /// For a command that runs in several packages: the folder of each by its name, from `tool.dir`.
    pub packages: BTreeMap<String, String>,
    /// It may build or generate files that other code takes its types from.
    pub builds: bool,
}

impl ProjectRun {
    pub(super) fn new(tool: Tool, files: Vec<PathBuf>) -> Self {
        Self { tool, files, packages: BTreeMap::new(), builds: false }
    }

    pub(super) fn building(tool: Tool) -> Self {
        Self { builds: true, ..Self::new(tool, Vec::new()) }
    }

    /// The command's output without colours or a task runner's prefixes, and with paths that count
    /// from `tool.dir`.
    pub fn plain_output(&self, messages: &str) -> String {
        // turbo starts each line with the package and the task. nx announces them.
        let origins = pattern!(
            r#"^(?:(?<turbo>[^ :]+):[^ ]+:(?: |$)|(?:::group::.*)?> nx run "?(?<nx>[^ :"]+))"#
        );
        let places =
            pattern!(r#"^(?:[0-9]+ [A-Z]+ ")?(?<path>[^ "][^"]*?)(?:\([0-9]+,|:[0-9]+:|" [0-9])"#);
        let messages = anstream::adapter::strip_str(messages).to_string();
        if self.packages.is_empty() {
            return messages;
        }
        let (mut plain, mut folder) = (String::new(), None);
        for mut line in messages.lines() {
            if let Some(origin) = origins.captures(line)
                && let Some(name) = origin.name("turbo").or(origin.name("nx"))
                && let Some(found) = self.packages.get(name.as_str())
            {
                (folder, line) = (Some(found), &line[origin.get_match().end()..]);
            }
            let path = places.captures(line).and_then(|place| place.name("path"));
            // A task of nx may run in the workspace's folder instead.
            let is_in = |folder: &&String, path: &str| {
                std::path::Path::new(path).is_relative()
                    && self.tool.dir.join(folder).join(path).exists()
            };
            match path.and_then(|path| Some((path, folder.filter(|it| is_in(it, path.as_str()))?)))
            {
                Some((path, folder)) => {
                    let (before, rest) = line.split_at(path.start());
                    plain.extend([before, folder, "/", rest, "\n"]);
                }
                None => plain.extend([line, "\n"]),
            }
        }
        plain
    }
}

/// Runs with the same command become one, with the files of all.
#[derive(Default)]
pub struct Runs(BTreeMap<(String, PathBuf, Vec<String>), ProjectRun>);

impl Runs {
    pub fn add(&mut self, mut run: ProjectRun) {
        let Tool { name, dir, spec, .. } = &run.tool;
        let key = (name.clone(), dir.clone(), [&spec.command.0[..], &spec.args].concat());
        let files = std::mem::take(&mut run.files);
        self.0.entry(key).or_insert(run).files.extend(files);
    }

    pub fn into_vec(self) -> Vec<ProjectRun> {
        let mut runs: Vec<ProjectRun> = self.0.into_values().collect();
        for run in &mut runs {
            run.files.sort();
            run.files.dedup();
        }
        runs
    }
}

/// Its catalogue entry, if this is a built-in type checker. One whose command a person has changed
/// is run just as they wrote it.
pub fn type_checker(plan: &FilePlan, tool: &Tool) -> Option<&'static BuiltInTool> {
    let (entry, configured) = (catalog::tool(&tool.name)?, plan.config.tool(&tool.name)?);
    let built_in = entry.spec();
    let is_as_built = configured.command == built_in.command
        && configured.args.is_empty()
        && configured.scope == Scope::Project
        && plan.language.as_ref().is_some_and(|it| built_in.languages.contains(it));
    (built_in.evidence.checks_types && is_as_built).then_some(entry)
}

pub fn type_checkers(plan: &FilePlan) -> impl Iterator<Item = (&Tool, &'static BuiltInTool)> {
    plan.checkers.iter().filter_map(|tool| Some((tool, type_checker(plan, tool)?)))
}
