//! The runs of whole-project checkers that a change calls for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FilePlan, Folder, Project, Tool, source};
use crate::catalog::Scope;

/// One command. No placeholder is left in it but those for files and for paths of editgate's own.
#[derive(Clone, Debug)]
pub struct ProjectRun {
    pub tool: Tool,
    /// What `{files}` stands for. It may hold folders, and files that did not change.
    pub files: Vec<PathBuf>,
}

impl ProjectRun {
    /// The command's output as the tool itself would print it in `tool.dir`.
    pub fn plain_output(&self, messages: &str) -> String {
        messages.to_owned()
    }
}

/// `plans` are those of the changed and the deleted files.
pub fn project_runs(_project: &Project, plans: &[&FilePlan]) -> Vec<ProjectRun> {
    let mut groups = BTreeMap::<_, (&Tool, Vec<PathBuf>)>::new();
    for plan in plans {
        let tools = plan.checkers.iter().filter(|tool| tool.spec.scope == Scope::Project);
        for tool in tools.filter(|_| source::read(&plan.path).is_ok()) {
            let group = groups.entry((&tool.name, &tool.dir, &tool.spec.args));
            group.or_insert((tool, Vec::new())).1.push(plan.path.clone());
        }
    }
    let runs = |(tool, files): (&Tool, Vec<PathBuf>)| {
        variants(tool).into_iter().map(move |tool| ProjectRun { tool, files: files.clone() })
    };
    groups.into_values().flat_map(runs).collect()
}

/// The tool as it is, or once for each file that `{tsconfig}` stands for.
fn variants(tool: &Tool) -> Vec<Tool> {
    if !tool.spec.command.0.iter().any(|word| word == "{tsconfig}") {
        return vec![tool.clone()];
    }
    let variant = |name: String| {
        let mut tool = tool.clone();
        let words = Arc::make_mut(&mut tool.spec).command.0.iter_mut();
        words.filter(|word| *word == "{tsconfig}").for_each(|word| word.clone_from(&name));
        tool
    };
    typescript_configs(&tool.dir).into_iter().map(variant).collect()
}

/// In the templates of Vite, Angular and Nx, `tsconfig.json` covers no file itself, and only refers
/// to configurations beside it.
fn typescript_configs(dir: &Path) -> Vec<String> {
    let folder = Folder::at(dir);
    let main = folder.readable("tsconfig.json");
    let is_empty = |key: &str| main[key].as_array().map(Vec::is_empty);
    let covers_nothing = is_empty("files") == Some(true) && is_empty("include") != Some(false);
    let references = main["references"].as_array().into_iter().flatten();
    let names =
        references.filter_map(|entry| Some(entry["path"].as_str()?.trim_start_matches("./")));
    let beside: Vec<_> = names
        .filter(|name| covers_nothing && name.ends_with(".json") && folder.has(name))
        .map(|name| format!("./{name}"))
        .collect();
    if beside.is_empty() { vec!["tsconfig.json".to_owned()] } else { beside }
}
