//! Python's type checkers. Where the project has a command for one, that runs. Otherwise the checker
//! is given the changed files and those that import them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::python_imports::{importers, is_python, module_name};
use super::run::{AllFiles, ProjectRun, Runs, type_checkers};
use crate::base::sys::fs;
use crate::project::catalog::{self, BuiltInTool, Role, TOOLS};
use crate::project::folder::Folder;
use crate::project::root::Project;
use crate::project::source;
use crate::tools::detect::{self, Candidate, OwnCommand};
use crate::tools::file_plan::FilePlan;
use crate::tools::select::plan_file;
use crate::tools::tool::Tool;

const LANGUAGE: &str = "python";

pub fn runs(project: &Project, plans: &[&FilePlan], files: AllFiles) -> Vec<ProjectRun> {
    let changed: Vec<&FilePlan> =
        plans.iter().copied().filter(|plan| plan.language.as_deref() == Some(LANGUAGE)).collect();
    let paths: Vec<&Path> = changed.iter().map(|plan| &*plan.path).collect();
    // A file that is not checked itself can still break one that is.
    let has_checker = |plan: &&FilePlan| {
        let checks_types = |name| catalog::tool(name).is_some_and(|it| it.evidence().checks_types);
        type_checkers(plan).next().is_some()
            || plan.left_out.iter().any(|tool| checks_types(&tool.name))
    };
    let mut users = BTreeSet::new();
    if changed.iter().any(has_checker) {
        users = importers(&project.root, &paths, files());
    }
    let users: Vec<FilePlan> = users.iter().filter_map(|it| plan_file(project, it).ok()).collect();

    let (mut whole, mut by_file) = (BTreeMap::new(), Runs::default());
    let mut add = |plan: &FilePlan, may_name_file: bool| {
        for (tool, entry) in type_checkers(plan) {
            let candidate = Candidate::new(project, &plan.config, &plan.path, LANGUAGE);
            if let Some(own) = detect::own_commands(&candidate, entry).into_iter().find(is_whole) {
                let key = (entry.name, own.dir.clone(), own.options.clone(), own.operands.clone());
                whole.entry(key).or_insert_with(|| as_the_project_does(tool, &own));
            } else if may_name_file && source::read(&plan.path).is_ok() {
                by_file.add(ProjectRun::new(on_named_files(tool), vec![plan.path.clone()]));
            }
        }
    };
    changed.into_iter().chain(&users).for_each(|plan| add(plan, true));
    for dir in plans.iter().filter_map(|plan| settings_folder(&plan.path)) {
        let governed = files().iter().filter(|file| is_python(file) && file.starts_with(dir));
        governed.filter_map(|it| plan_file(project, it).ok()).for_each(|plan| add(&plan, false));
    }
    let by_file =
        by_file.into_vec().into_iter().flat_map(|run| with_distinct_modules(project, run));
    whole.into_values().chain(by_file).collect()
}

/// The folder of a file that has a type checker's settings in it.
fn settings_folder(file: &Path) -> Option<&Path> {
    let (dir, name) = (file.parent()?, file.file_name()?.to_str()?);
    let is_set_here = |tool: &&BuiltInTool| {
        let holds = |section: &&str| {
            section.split('#').next() == Some(name)
                && Folder::at(dir).has_setting(section).unwrap_or(false)
        };
        tool.files.contains(&name) || tool.sections.iter().any(holds)
    };
    let checkers = TOOLS.iter().filter(|it| it.role == Role::Checker && it.languages == [LANGUAGE]);
    checkers.filter(is_set_here).any(|tool| tool.evidence().checks_types).then_some(dir)
}

/// Whether the command needs no files to be passed to it.
fn is_whole(own: &OwnCommand) -> bool {
    own.operands.iter().all(|operand| own.dir.join(operand).exists())
}

fn as_the_project_does(tool: &Tool, own: &OwnCommand) -> ProjectRun {
    let mut tool = Tool { dir: own.dir.clone(), ..tool.clone() };
    let spec = Arc::make_mut(&mut tool.spec);
    spec.args = detect::usable_options(&own.options, spec);
    let names_module = |pair: &&[String]| spec.evidence.module_options.contains(&pair[0]);
    spec.args.extend(own.options.windows(2).filter(names_module).flatten().cloned());
    if own.operands.is_empty() {
        spec.command.0.retain(|word| word != "{files}");
    }
    let paths = own.operands.iter().map(|operand| fs::resolve(&own.dir.join(operand)));
    ProjectRun::new(tool, paths.collect())
}

/// Keeps the checker from reporting on imported modules, whose old errors would seem new when a new
/// file imports them.
fn on_named_files(tool: &Tool) -> Tool {
    let mut tool = tool.clone();
    let Some(option) = tool.spec.evidence.only_named_option.clone() else { return tool };
    let flag = option.split('=').next().unwrap_or_default();
    let (folder, key) = (Folder::at(&tool.dir), flag.trim_start_matches('-').replace('-', "_"));
    if !tool.spec.args.iter().any(|word| word.starts_with(flag))
        && !tool.spec.dir_markers.iter().any(|file| folder.contains(file, &key))
    {
        Arc::make_mut(&mut tool.spec).args.push(option.clone());
    }
    tool
}

/// mypy refuses to check two files of one module name together, such as two scripts `main.py`.
fn with_distinct_modules(project: &Project, run: ProjectRun) -> Vec<ProjectRun> {
    let (mut seen, mut groups) = (BTreeMap::<String, usize>::new(), Vec::<Vec<PathBuf>>::new());
    for file in run.files {
        let earlier = seen.entry(module_name(&project.root, &file)).or_default();
        if *earlier == groups.len() {
            groups.push(Vec::new());
        }
        groups[*earlier].push(file);
        *earlier += 1;
    }
    groups.into_iter().map(|files| ProjectRun::new(run.tool.clone(), files)).collect()
}
