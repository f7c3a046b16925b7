//! Gives a chosen tool the program and the options that the project runs it with.

use std::sync::Arc;

use super::candidate::Candidate;
use super::claims::Claim;
use super::{arguments, dependencies, hook_cache};
use crate::project::catalog::{self, BuiltInTool};
use crate::project::catalog::{Scope, ToolSpec};
use crate::project::folder::Folder;
use crate::tools::tool::Tool;

/// `claim` is that of the hook or task that runs it on the file, if one does.
pub fn tool(
    candidate: &Candidate,
    name: &str,
    spec: Arc<ToolSpec>,
    evidence: String,
    claim: Option<&Claim>,
) -> Tool {
    let is_built_in =
        |entry: &&BuiltInTool| spec.command.0.first().is_some_and(|word| word == entry.program);
    let entry = catalog::tool(name).filter(is_built_in);
    let mut tool =
        Tool::locate(candidate.project, candidate.config, candidate.file, name, spec, evidence);
    let Some(entry) = entry else { return tool };
    let run = claim.and_then(|claim| claim.run.as_ref());

    // Options such as `tsc --build` choose what a whole-project checker does, not its rules.
    let takes_options =
        tool.spec.scope == Scope::File || tool.spec.command.0.iter().any(|it| it == "{args}");
    // Arguments in `formatters.toml` replace those of the project's own command.
    if let Some(run) = run.filter(|_| takes_options && tool.spec.args.is_empty()) {
        let options = arguments::usable(&run.options, &tool.spec).into_iter();
        let anchor =
            |word| if tool.dir == run.dir { word } else { arguments::anchor(word, &run.dir) };
        let args = options.map(anchor).collect();
        Arc::make_mut(&mut tool.spec).args = args;
    }
    let hook = claim.and_then(|claim| claim.hook.as_ref());
    if let Some(hook) = hook.filter(|hook| hook.installs(entry))
        && !tool.is_installed_in_project()
    {
        tool.prefer(hook_cache::bins(hook));
        Arc::make_mut(&mut tool.spec).install =
            format!("pre-commit install-hooks (or prek install-hooks), or {}", tool.spec.install);
    }
    if tool.spec.evidence.checks_types && is_from_outside(candidate, &tool, entry, run.is_some()) {
        tool.program = None;
    }
    tool
}

/// A type checker from outside the project's environment has another version and none of the
/// project's packages, so it reports errors that the project's own would not.
fn is_from_outside(candidate: &Candidate, tool: &Tool, entry: &BuiltInTool, is_run: bool) -> bool {
    if tool.program.is_none() || tool.is_installed_in_project() {
        return false;
    }
    let declares = |list: fn(&Folder) -> dependencies::Declared, names: &[&str]| {
        let mut lists = candidate.folders.iter().filter_map(|folder| list(folder).ok());
        lists.any(|all| names.iter().any(|name| all.contains_key(*name)))
    };
    if declares(dependencies::npm, entry.npm) {
        return true;
    } else if candidate.language != "python" {
        return declares(dependencies::npm, &["typescript"]);
    }
    let environment = tool.environment();
    let has_own_python = environment.find("python").is_some_and(|it| environment.owns(&it))
        || environment.awaits_install().is_some();
    // A task that runs a checker which the project does not declare means the one outside.
    has_own_python && (!is_run || declares(dependencies::python, entry.pypi))
}
