//! The type checkers of TypeScript and its frameworks. Each checks a whole project, so the question
//! is which projects: those of the changed files, and those that use them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dependents::{Packages, TYPED_LANGUAGES};
use super::run::{AllFiles, ProjectRun, Runs, type_checkers};
use super::scripts::{self, TypedFile};
use super::tsconfig::{MAIN_NAME, TsConfig};
use crate::base::sys::fs;
use crate::project::folder::Folder;
use crate::project::root::Project;
use crate::project::{skip, tasks};
use crate::tools::detect::{self, Candidate, OwnCommand};
use crate::tools::file_plan::FilePlan;
use crate::tools::select::plan_file;
use crate::tools::tool::Tool;

const CONFIGURATION: &str = "{tsconfig}";
const BUILD_OPTIONS: &str = "-b --build";
const PROJECT_OPTIONS: &str = "-p --project";

pub fn runs(project: &Project, plans: &[&FilePlan], files: AllFiles) -> Vec<ProjectRun> {
    let changed: Vec<&FilePlan> =
        plans.iter().copied().filter(|plan| can_change_types(project, plan)).collect();
    if changed.is_empty() {
        return Vec::new();
    }
    let packages = Packages::among(files());
    let paths: Vec<&Path> = changed.iter().map(|plan| &*plan.path).collect();
    // turbo and nx know the graph, and their repositories are too large to read at each Stop.
    let has_graph =
        ["turbo.json", "turbo.jsonc", "nx.json"].map(|it| Folder::at(&project.root).has(it));
    let mut others = packages.dependents(&paths, !has_graph.contains(&true));
    let (typed, untyped): (Vec<&FilePlan>, Vec<_>) = changed.iter().partition(|it| is_typed(it));
    others.extend(untyped.iter().filter_map(|plan| packages.owner(&plan.path)));
    let samples: Vec<FilePlan> =
        others.iter().flat_map(|dir| samples(project, &packages, dir)).collect();

    let mut planner = TypeScriptRuns::default();
    let mut seen = BTreeSet::new();
    for plan in typed.into_iter().chain(&samples) {
        let folders = Folder::above(&plan.path, &project.root);
        let package =
            folders.iter().position(|it| it.has("package.json")).unwrap_or(folders.len() - 1);
        for (tool, entry) in type_checkers(plan) {
            if seen.insert((entry.name, &tool.dir, packages.owner(&plan.path))) {
                planner.add(&TypedFile {
                    project,
                    plan,
                    tool,
                    entry,
                    folders: &folders[package..],
                });
            }
        }
    }
    planner.finish(&packages)
}

fn is_typed(plan: &FilePlan) -> bool {
    plan.language.as_deref().is_some_and(|language| TYPED_LANGUAGES.contains(&language))
}

fn can_change_types(project: &Project, plan: &FilePlan) -> bool {
    let is_set = |options: &[&str]| {
        let folders = Folder::above(&plan.path, &project.root);
        let config = folders.iter().find(|it| it.has(MAIN_NAME)).map(|it| TsConfig::at(&it.path));
        config.is_some_and(|config| options.iter().any(|option| config.is_set(option)))
    };
    let is_settings =
        || fs::read_text(&plan.path).is_ok_and(|it| it.contains("\"compilerOptions\""));
    let counts = match plan.language.as_deref() {
        Some("javascript") => is_set(&["allowJs", "checkJs"]),
        Some("json") => {
            plan.path.ends_with(MAIN_NAME) || is_set(&["resolveJsonModule"]) || is_settings()
        }
        _ => is_typed(plan),
    };
    counts && skip::by_path(project, &plan.config, &plan.path).is_none()
}

/// For each language of a package, the plan of a file that its type checker reaches.
fn samples(project: &Project, packages: &Packages, dir: &Path) -> Vec<FilePlan> {
    // The files of one folder nearly always get the same tools.
    let (mut tried, mut found) = (BTreeSet::new(), BTreeMap::new());
    for file in packages.sources(dir) {
        if !found.contains_key(&file.extension()) && tried.insert((file.parent(), file.extension()))
        {
            let plan =
                plan_file(project, file).ok().filter(|it| type_checkers(it).next().is_some());
            found.extend(plan.map(|plan| (file.extension(), plan)));
        }
    }
    found.into_values().collect()
}

#[derive(Default)]
struct TypeScriptRuns {
    plain: Runs,
    /// Through turbo or nx, by folder and command.
    by_graph: BTreeMap<(PathBuf, Vec<String>), ProjectRun>,
    /// One for each program, since two builds would write the same output at once.
    builds: BTreeMap<(String, Vec<String>), ProjectRun>,
    /// Each with the configuration that it checks.
    checks: Vec<(PathBuf, Tool)>,
}

impl TypeScriptRuns {
    fn add(&mut self, wanted: &TypedFile) {
        let TypedFile { project, plan, tool, entry, folders } = *wanted;
        let package = &folders[0];
        let above = Folder::above(&plan.path, &project.root);
        let nx_project = above.iter().find_map(|folder| {
            Some((folder, ["project.json", "package.json"].into_iter().find(|it| folder.has(it))?))
        });
        let by_nx = || {
            let (folder, manifest) = nx_project?;
            Some((wanted.through_nx(folder)?, folder.path.join(manifest)))
        };
        if let Some((tool, file)) =
            wanted.through_turbo().map(|it| (it, package.path.clone())).or_else(by_nx)
        {
            let key = (tool.dir.clone(), tool.spec.command.0.clone());
            return self.by_graph.entry(key).or_insert(ProjectRun::building(tool)).files.push(file);
        } else if let Some(tool) = wanted.through_generating_script() {
            return self.plain.add(ProjectRun::building(tool));
        } else if !tool.spec.command.0.iter().any(|word| word == CONFIGURATION) {
            return self.plain.add(ProjectRun::new(tool.clone(), Vec::new()));
        }

        let language = plan.language.as_deref().unwrap_or_default();
        let candidate = Candidate::new(project, &plan.config, &plan.path, language);
        let mut commands = detect::own_commands(&candidate, entry);
        commands.retain(|own| !own.has_option("--watch -w"));
        let is_near = |own: &OwnCommand| own.dir.starts_with(&package.path);
        let has_near = commands.iter().any(is_near);
        let mut is_covered = has_near;
        for own in commands.iter().filter(|own| is_near(own) || !has_near) {
            for config in configurations(own) {
                let all = config.with_references();
                if has_near || all.iter().any(|config| plan.path.starts_with(config.dir())) {
                    is_covered |= all.iter().any(|config| config.dir() == tool.dir);
                    self.add_configuration(wanted, &config, Some(own));
                }
            }
        }
        // A build checks types too, where the package is installed and so can be built.
        let is_built = package.has("node_modules")
            && package.readable("package.json")["scripts"].get("build").is_some();
        let is_passed_over =
            !commands.is_empty() || scripts::checks_each_package(&folders[1..], &project.root);
        if !is_covered && (is_built || !is_passed_over) {
            self.add_configuration(wanted, &TsConfig::at(&tool.dir), None);
        }
    }

    fn add_configuration(
        &mut self,
        wanted: &TypedFile,
        config: &TsConfig,
        own: Option<&OwnCommand>,
    ) {
        if let Some(own) = own.filter(|own| own.has_option(BUILD_OPTIONS)) {
            let option = own.options.iter().filter(|option| *option == "--noEmit");
            return self.add_build(wanted, config, option.cloned().collect());
        }
        for config in with_sources(config) {
            if !config.references().is_empty() && may_build(wanted, &config) {
                self.add_build(wanted, &config, Vec::new());
                continue;
            }
            let mut tool = with_configuration(wanted.tool, &config);
            if let Some(own) = own {
                let spec = Arc::make_mut(&mut tool.spec);
                let options =
                    own.options.iter().map(|it| if it == "-p" { "--project" } else { it });
                let options: Vec<String> = options.map(str::to_owned).collect();
                spec.args = detect::usable_options(&options, spec);
            }
            self.checks.push((config.path, tool));
        }
    }

    fn add_build(&mut self, wanted: &TypedFile, config: &TsConfig, options: Vec<String>) {
        let key = (wanted.tool.name.clone(), options.clone());
        let run = self.builds.entry(key).or_insert_with(|| {
            let mut tool = Tool { dir: config.dir().to_owned(), ..wanted.tool.clone() };
            let spec = Arc::make_mut(&mut tool.spec);
            spec.command.0.truncate(1);
            spec.command.0.extend(["--build", "--pretty", "false", "{files}"].map(str::to_owned));
            (spec.args, spec.relative_paths) = (options, true);
            ProjectRun::building(tool)
        });
        while !config.path.starts_with(&run.tool.dir) && run.tool.dir.pop() {}
        run.files.push(config.path.clone());
    }

    fn finish(mut self, packages: &Packages) -> Vec<ProjectRun> {
        for (path, tool) in self.checks {
            let builds = self.builds.values().filter(|run| run.tool.name == tool.name);
            let mut built =
                builds.flat_map(|run| &run.files).flat_map(|it| TsConfig::at(it).with_references());
            if !built.any(|config| config.path == path) {
                self.plain.add(ProjectRun::new(tool, Vec::new()));
            }
        }
        self.builds.into_values().for_each(|run| self.plain.add(run));
        for run in self.by_graph.into_values() {
            self.plain.add(ProjectRun { packages: packages.names_under(&run.tool.dir), ..run });
        }
        self.plain.into_vec()
    }
}

/// Those that a command of the project's names.
fn configurations(own: &OwnCommand) -> Vec<TsConfig> {
    let built = own.operands.iter().filter(|_| own.has_option(BUILD_OPTIONS)).map(String::as_str);
    let mut named: Vec<&str> =
        built.filter(|it| !it.starts_with('$')).chain(own.value_of(PROJECT_OPTIONS)).collect();
    if named.is_empty() {
        named.push(".");
    }
    let all = named.into_iter().map(|name| TsConfig::at(&own.dir.join(name)));
    all.filter(|config| config.path.is_file()).collect()
}

/// The configuration or, if it only refers to others, those.
fn with_sources(config: &TsConfig) -> Vec<TsConfig> {
    let mut all = if config.only_refers() { config.with_references() } else { Vec::new() };
    all.retain(|config| !config.only_refers());
    if all.is_empty() { vec![TsConfig::at(&config.path)] } else { all }
}

/// A build writes files. It may if the project builds this way, or if git ignores where they go.
fn may_build(wanted: &TypedFile, config: &TsConfig) -> bool {
    let TypedFile { project, entry, folders, .. } = *wanted;
    let builds = |folder: &Arc<Folder>| {
        let all = tasks::in_folder(folder);
        let steps = all.iter().flat_map(|task| tasks::steps(task, &project.root));
        let mut commands = steps.filter_map(|step| OwnCommand::in_step(&step, entry));
        commands.any(|own| own.has_option(BUILD_OPTIONS))
    };
    let is_ignored = |dir: PathBuf| {
        dir.starts_with(&project.root) && skip::is_ignored_by_git(project, &dir.join("index.js"))
    };
    config.with_references().iter().filter_map(TsConfig::output_folder).all(is_ignored)
        || folders.iter().any(builds)
}

/// The tool as it is or, if its command has `{tsconfig}`, once for each file that this stands for.
pub fn with_each_configuration(tool: &Tool) -> Vec<Tool> {
    if !tool.spec.command.0.iter().any(|word| word == CONFIGURATION) {
        return vec![tool.clone()];
    }
    with_sources(&TsConfig::at(&tool.dir)).iter().map(|it| with_configuration(tool, it)).collect()
}

fn with_configuration(tool: &Tool, config: &TsConfig) -> Tool {
    let mut tool = Tool { dir: config.dir().to_owned(), ..tool.clone() };
    let name = format!("./{}", fs::relative(&config.path, &tool.dir));
    let words = Arc::make_mut(&mut tool.spec).command.0.iter_mut();
    words.filter(|word| *word == CONFIGURATION).for_each(|word| word.clone_from(&name));
    tool
}
