//! Gives a chosen tool the program and the options that the project runs it with.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::candidate::Candidate;
use super::claims::{self, Claim};
use super::own_command::OwnCommand;
use super::{arguments, dependencies, hook_cache};
use crate::project::catalog::{self, BuiltInTool};
use crate::project::catalog::{Scope, ToolSpec};
use crate::project::folder::Folder;
use crate::tools::pins;
use crate::tools::tool::Tool;

/// Each may be a whole build.
const MOST_WAYS: usize = 3;

/// `claim` is that of the hook or task that runs it on the file, if one does.
pub fn tool(
    candidate: &Candidate,
    name: &str,
    spec: Arc<ToolSpec>,
    evidence: String,
    claim: Option<&Claim>,
) -> Tool {
    let entry = built_in(name, &spec);
    let mut tool =
        Tool::locate(candidate.project, candidate.config, candidate.file, name, spec, evidence);
    let Some(entry) = entry else { return tool };
    let run = claim.and_then(|claim| claim.run.as_ref());

    if let Some(run) = run.filter(|_| takes_options(&tool.spec)) {
        follow(&mut tool, run);
    }
    let hook = claim.and_then(|claim| claim.hook.as_ref());
    if let Some(hook) = hook.filter(|hook| hook.installs(entry))
        && (!tool.is_installed_in_project() || pins::differs_from_hook(&tool, hook))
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

/// A whole-project checker once for each way in which the project runs it on the file, such as with
/// two sets of features.
pub fn each_way(candidate: &Candidate, tool: &Tool) -> Vec<Tool> {
    let configured = candidate.config.tool(&tool.name).filter(|spec| takes_options(spec));
    let entry = configured.and_then(|spec| built_in(&tool.name, &spec));
    let mut runs = entry.map(|entry| claims::own_commands(candidate, entry)).unwrap_or_default();
    if runs.iter().any(|run| !run.writes()) {
        runs.retain(|run| !run.writes());
    }
    let mut ways: Vec<Tool> = Vec::new();
    for run in &runs {
        let mut way = tool.clone();
        follow(&mut way, run);
        // Of two that look at the same code, the one that sets more lints is enough.
        let code = |it: &Tool| -> BTreeSet<String> {
            it.spec.args.iter().take_while(|word| *word != "--").cloned().collect()
        };
        match ways.iter_mut().find(|other| other.dir == way.dir && code(other) == code(&way)) {
            Some(other) if other.spec.args.len() < way.spec.args.len() => *other = way,
            Some(_) => {}
            None => ways.push(way),
        }
    }
    ways.truncate(MOST_WAYS);
    if ways.is_empty() { vec![tool.clone()] } else { ways }
}

/// `None` if a person has given the tool another program.
fn built_in(name: &str, spec: &ToolSpec) -> Option<&'static BuiltInTool> {
    catalog::tool(name).filter(|it| spec.command.0.first().is_some_and(|word| word == it.program))
}

/// Arguments in `formatters.toml` replace those of the project's own command. Options such as
/// `tsc --build` choose what runs, and a whole-project command without `{args}` takes none.
fn takes_options(spec: &ToolSpec) -> bool {
    spec.args.is_empty()
        && (spec.scope == Scope::File || spec.command.0.iter().any(|it| it == "{args}"))
}

fn follow(tool: &mut Tool, run: &OwnCommand) {
    let spec = Arc::make_mut(&mut tool.spec);
    let folder = Folder::at(&run.dir);
    if spec.evidence.chooses_packages && spec.dir_markers.iter().any(|name| folder.has(name)) {
        tool.dir.clone_from(&run.dir);
    }
    let options = arguments::usable(&run.options, spec);
    // A published hook without `args` may have options that are not known here.
    if !run.options.is_empty() || !run.is_given_files() {
        spec.command.0.retain(|word| !spec.evidence.default_options.contains(word));
    }
    spec.args = if tool.dir == run.dir { options } else { arguments::anchored(&options, &run.dir) };
    // Any other variable may hold a path from the command's folder.
    let applies = |name: &str| tool.dir == run.dir || name.starts_with("RUSTUP_");
    for (name, value) in run.variables.iter().filter(|(name, _)| applies(name)) {
        spec.env.entry(name.clone()).or_insert_with(|| value.clone());
    }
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
