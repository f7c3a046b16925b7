//! Type checks that run through the project's own scripts: by turbo or nx, which build what a package
//! needs first, or by the package manager, where a script generates types before it checks them.

use std::path::Path;
use std::sync::Arc;

use super::dependents::TYPED_LANGUAGES;
use crate::base::shell::listed;
use crate::project::catalog::{BuiltInTool, TOOLS};
use crate::project::catalog::{CommandLine, Role, ToolSpec};
use crate::project::folder::Folder;
use crate::project::root::Project;
use crate::project::tasks::{self, TaskSource, TaskStep};
use crate::tools::detect::OwnCommand;
use crate::tools::file_plan::FilePlan;
use crate::tools::tool::Tool;

/// The subcommands of `svelte-kit sync`, `next typegen`, `nuxt prepare` and their like.
const GENERATORS: &str = "sync typegen prepare generate codegen types";
const NX_TARGETS: [&str; 3] = ["typecheck", "type-check", "check-types"];
const TURBO_FILES: [&str; 2] = ["turbo.json", "turbo.jsonc"];

/// No daemon outlives the run, and nothing is installed, downloaded or reported home.
const VARIABLES: [(&str, &str); 13] = [
    ("COREPACK_ENABLE_NETWORK", "0"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    ("npm_config_update_notifier", "false"),
    ("DO_NOT_TRACK", "1"),
    ("ASTRO_TELEMETRY_DISABLED", "1"),
    ("TURBO_TELEMETRY_DISABLED", "1"),
    ("TURBO_NO_UPDATE_NOTIFIER", "1"),
    ("TURBO_DAEMON", "false"),
    ("TURBO_UI", "false"),
    ("NX_DAEMON", "false"),
    ("NX_NO_CLOUD", "true"),
    ("NX_TUI", "false"),
];

/// A script that checks types and does nothing else, except generate what the check needs.
struct CheckingScript {
    name: String,
    generates: bool,
}

/// The file that a run is wanted for, with its type checker.
pub struct TypedFile<'a> {
    pub project: &'a Project,
    pub plan: &'a FilePlan,
    pub tool: &'a Tool,
    pub entry: &'static BuiltInTool,
    /// From the file's package upward.
    pub folders: &'a [Arc<Folder>],
}

impl TypedFile<'_> {
    /// `{file}` in its command stands for the package's folder.
    pub fn through_turbo(&self) -> Option<Tool> {
        let (package, above) = self.folders.split_first()?;
        let has_settings = |folder: &&Arc<Folder>| TURBO_FILES.iter().any(|it| folder.has(it));
        let top = above.iter().rfind(has_settings)?;
        let name = package.readable("package.json")["name"].as_str()?.to_owned();
        let is_task = |script: &CheckingScript| {
            let keys = [script.name.clone(), format!("{name}#{}", script.name)];
            let mut files =
                [top, package].into_iter().flat_map(|it| TURBO_FILES.map(|file| it.readable(file)));
            let lists = |table: &serde_json::Value| keys.iter().any(|key| table.get(key).is_some());
            files.any(|file| lists(&file["tasks"]) || lists(&file["pipeline"]))
        };
        let script = self.scripts().into_iter().find(is_task)?;
        let options =
            ["--continue", "--log-prefix=task", "--log-order=grouped", "--filter=./{file}"];
        self.through(&top.path, &[&["turbo", "run", &script.name], &options[..]].concat())
            .filter(Tool::is_installed_in_project)
    }

    /// `{file}` in its command stands for a file of a project. nx adds the projects that use it.
    pub fn through_nx(&self, project: &Folder) -> Option<Tool> {
        let top = self.folders.iter().rfind(|it| it.has("nx.json") && it.path != project.path)?;
        let is_target = |name: &&str| {
            let quoted = format!("\"{name}\"");
            top.contains("nx.json", &quoted) || project.contains("project.json", &quoted)
        };
        let by_plugin = top.contains("nx.json", "@nx/js/typescript").then_some(NX_TARGETS[0]);
        let named = NX_TARGETS.into_iter().find(is_target).or(by_plugin).map(str::to_owned);
        let own_script =
            || self.scripts().into_iter().next().filter(|_| project.has("package.json"));
        let target = format!("--target={}", named.or_else(|| Some(own_script()?.name))?);
        let command = ["nx", "affected", &target, "--output-style=static", "--files={file}"];
        self.through(&top.path, &command).filter(Tool::is_installed_in_project)
    }

    pub fn through_generating_script(&self) -> Option<Tool> {
        let script = self.scripts().into_iter().find(|script| script.generates)?;
        let manager = tasks::package_manager(self.folders);
        self.through(&self.folders.first()?.path, &[manager, "run", &script.name])
    }

    /// The tool with another command, unless that is not installed.
    fn through(&self, dir: &Path, command: &[&str]) -> Option<Tool> {
        // The task of another package may run another checker.
        let mut patterns = self.tool.spec.finding_patterns.clone();
        for pattern in web_checkers().flat_map(|entry| &entry.spec().finding_patterns) {
            patterns.extend((!patterns.contains(pattern)).then(|| pattern.clone()));
        }
        let mut spec = ToolSpec {
            command: CommandLine(command.iter().map(|word| (*word).to_owned()).collect()),
            args: Vec::new(),
            relative_paths: true,
            finding_codes: Some(vec![1, 2, 130]),
            finding_patterns: patterns,
            ..ToolSpec::clone(&self.tool.spec)
        };
        spec.env.extend(VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let (config, Tool { name, evidence, .. }) = (&self.plan.config, self.tool);
        let file = dir.join("package.json");
        let tool = Tool::locate(self.project, config, &file, name, spec.into(), evidence.clone());
        tool.program.is_some().then(|| Tool { dir: dir.to_owned(), ..tool })
    }

    fn scripts(&self) -> Vec<CheckingScript> {
        let Some(package) = self.folders.first() else { return Vec::new() };
        let all = tasks::in_folder(package);
        let is_named_so = |name: &str| {
            ["type", "check", "tsc", "lint"].iter().any(|word| name.contains(word))
                && !["watch", "build", "gen"].iter().any(|word| name.contains(word))
        };
        let runs = |step: &TaskStep, tool: &BuiltInTool| {
            OwnCommand::in_step(step, tool).is_some_and(|it| !it.has_option("--watch -w"))
        };
        let mut found = Vec::new();
        for task in
            all.iter().filter(|it| it.source == TaskSource::Package && is_named_so(&it.name))
        {
            let (checks, others): (Vec<_>, Vec<_>) = tasks::steps(task, &self.project.root)
                .into_iter()
                .partition(|step| web_checkers().any(|tool| runs(step, tool)));
            let generates = |step: &TaskStep| step.words.iter().any(|it| listed(GENERATORS, it));
            if checks.iter().any(|step| runs(step, self.entry)) && others.iter().all(generates) {
                let script =
                    CheckingScript { name: task.name.clone(), generates: !others.is_empty() };
                found.push((std::cmp::Reverse(checks.len()), script));
            }
        }
        found.sort_by_key(|(checks, _)| *checks);
        found.into_iter().map(|(_, script)| script).collect()
    }
}

fn web_checkers() -> impl Iterator<Item = &'static BuiltInTool> {
    let is_for_web =
        |tool: &BuiltInTool| tool.languages.iter().all(|it| TYPED_LANGUAGES.contains(it));
    TOOLS
        .iter()
        .filter(move |it| it.role == Role::Checker && is_for_web(it) && it.evidence().checks_types)
}

/// Whether a script above the package checks types package by package, so that one without such a
/// script is never checked. `above` are the folders above the package.
pub fn checks_each_package(above: &[Arc<Folder>], root: &Path) -> bool {
    above.iter().any(|folder| {
        let all = tasks::in_folder(folder);
        let checks = all.iter().filter(|task| task.name.contains("type"));
        checks.flat_map(|task| tasks::steps(task, root)).any(|step| step.spans_packages())
    })
}
