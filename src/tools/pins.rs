//! Compares the installed version of a tool with the version that the project pins.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Tool;
use super::detect::dependencies::{self, Declared};
use super::detect::hooks;
use super::tool::ProgramOrigin;
use crate::base::model::Deadline;
use crate::base::sys::process::{Exit, Job};
use crate::base::sys::{fs, parallel};
use crate::project::Project;
use crate::project::catalog::{self, BuiltInTool};
use crate::project::folder::Folder;

/// Lock files, and the command that installs what each pins.
const PYTHON_LOCKS: [(&str, &str); 3] =
    [("uv.lock", "uv sync"), ("poetry.lock", "poetry install"), ("pdm.lock", "pdm sync")];

struct Pin {
    version: String,
    file: PathBuf,
    remedy: String,
}

/// One sentence, with its remedy, for each program that is not the version that the project pins.
pub fn mismatches(project: &Project, tools: &[Tool], deadline: Deadline) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let direct = tools.iter().filter(|tool| tool.origin != ProgramOrigin::Launcher);
    let installed = direct.filter_map(|tool| Some((tool, tool.program.as_deref()?)));
    let pinned: Vec<_> = installed
        .map(|(tool, program)| (tool, program, pins(project, tool)))
        .filter(|(_, program, pins)| {
            pins.first().is_some_and(|pin| seen.insert((*program, pin.file.clone())))
        })
        .collect();
    let mismatch = |(tool, program, pins): &(&Tool, &Path, Vec<Pin>)| {
        let installed = installed_version(tool, program, deadline)?;
        let pin = pins.iter().find(|pin| !is_same(&pin.version, &installed))?;
        let remedy = match pins.iter().find(|pin| is_same(&pin.version, &installed)) {
            Some(other) => format!("make it agree with {}", project.show(&other.file)),
            None => pin.remedy.clone(),
        };
        Some(format!(
            "{} is version {installed}, but {} pins {}, so their results can differ; {remedy}.",
            project.show(program),
            project.show(&pin.file),
            pin.version
        ))
    };
    parallel::map(&pinned, parallel::width_for(pinned.len()), mismatch)
        .into_iter()
        .flatten()
        .collect()
}

/// The nearest pin by a package manager, and the nearest by a hook.
fn pins(project: &Project, tool: &Tool) -> Vec<Pin> {
    let Some(entry) = catalog::tool(&tool.name) else { return Vec::new() };
    let folders: Vec<_> = fs::upward(&tool.chosen_in, &project.root).map(Folder::at).collect();
    let by_manager = folders.iter().find_map(|folder| {
        let npm = entry.npm.iter().find_map(|package| npm_pin(folder, package));
        npm.or_else(|| entry.pypi.iter().find_map(|package| python_pin(folder, package)))
    });
    let by_hook = folders.iter().find_map(|folder| hook_pin(folder, entry));
    by_manager.into_iter().chain(by_hook).collect()
}

fn npm_pin(folder: &Folder, package: &str) -> Option<Pin> {
    let requirement = dependencies::npm(folder).ok()?.get(package)?.requirement.clone();
    let after = |name: &str, marks: &[String]| {
        let text = folder.text(name)?;
        let rest = marks.iter().try_fold(&*text, |rest, mark| Some(rest.split_once(mark)?.1))?;
        version_in(rest.lines().next()?).map(str::to_owned)
    };
    let version = || "version".to_owned();
    let pnpm_key =
        if package.starts_with('@') { format!(" '{package}':") } else { format!(" {package}:") };
    let locks = [
        ("package-lock.json", "npm ci", vec![format!("\"node_modules/{package}\""), version()]),
        ("pnpm-lock.yaml", "pnpm install", vec!["importers:".to_owned(), pnpm_key, version()]),
        ("yarn.lock", "yarn install", vec![format!("\"{package}@npm:{requirement}"), version()]),
        ("yarn.lock", "yarn install", vec![format!("\n{package}@{requirement}"), version()]),
        ("yarn.lock", "yarn install", vec![format!("\"{package}@{requirement}"), version()]),
        ("bun.lock", "bun install", vec![format!("\"{package}\": [\"{package}@")]),
    ];
    let locked = locks.iter().find_map(|(name, install, marks)| {
        Some(Pin {
            version: after(name, marks)?,
            file: folder.path.join(name),
            remedy: format!("run `{install}`"),
        })
    });
    locked.or_else(|| exact(folder, dependencies::npm(folder), package))
}

fn python_pin(folder: &Folder, package: &str) -> Option<Pin> {
    let locked = PYTHON_LOCKS.iter().find_map(|(name, install)| {
        let text = folder.text(name)?;
        let heading = format!("name = \"{package}\"");
        let mut versions =
            text.lines().zip(text.lines().skip(1)).filter(|(line, _)| *line == heading);
        // A package that is locked once for each Python has no one version.
        let (_, line) = versions.next().filter(|_| versions.next().is_none())?;
        let version = version_in(line)?.to_owned();
        Some(Pin { version, file: folder.path.join(name), remedy: format!("run `{install}`") })
    });
    locked.or_else(|| exact(folder, dependencies::python(folder), package))
}

fn exact(folder: &Folder, declared: Declared, package: &str) -> Option<Pin> {
    let declared = declared.ok()?;
    let dependency = declared.get(package)?;
    let version = dependency.requirement.trim_start_matches(['=', ' ']);
    (version_in(version) == Some(version)).then(|| Pin {
        version: version.to_owned(),
        file: folder.path.join(&dependency.file),
        remedy: format!("install {package} {version} in the project"),
    })
}

fn hook_pin(folder: &Folder, tool: &BuiltInTool) -> Option<Pin> {
    let hooks = hooks::in_folder(folder).ok()?;
    let hook = hooks.iter().find(|hook| hook.runs(tool) && hook.installs(tool))?;
    let extra = hook.extras.iter().find_map(|extra| {
        let (name, version) = extra.split_once("==").or_else(|| extra.rsplit_once('@'))?;
        (tool.npm.contains(&name) || tool.pypi.contains(&name)).then_some(version)
    });
    // A repository of many hooks has versions of its own, which are not the tool's.
    let is_tools_own = hook.repo.contains(tool.program) && !hook.repo.contains("/pre-commit-");
    // A revision that is frozen to a commit has its tag in a comment.
    let text = folder.text(&hook.file.file_name()?.to_string_lossy())?;
    let tag = text.lines().find_map(|line| Some(line.split_once(&hook.rev)?.1.split_once('#')?.1));
    let by_rev = || version_in(&hook.rev).or_else(|| version_in(tag?)).filter(|_| is_tools_own);
    let version = extra.and_then(version_in).or_else(by_rev)?.to_owned();
    let remedy = format!("install {} {version}, or change the hook's version", tool.program);
    Some(Pin { version, file: hook.file.clone(), remedy })
}

fn installed_version(tool: &Tool, program: &Path, deadline: Deadline) -> Option<String> {
    let job = tool.environment().apply(Job::new(program, &tool.dir)).args(["--version"]);
    let output = job.run(deadline.within(Duration::from_secs(20))).ok()?;
    let text = output.stdout.text() + &output.stderr.text();
    version_in(&text).filter(|_| output.exit == Exit::Code(0)).map(str::to_owned)
}

/// The first run of numbers with dots between them.
fn version_in(text: &str) -> Option<&str> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.map(|run| run.trim_matches('.')).find(|run| run.contains('.'))
}

/// `24.1` is `24.1.0`, and a package that wraps a program adds a fourth number of its own.
fn is_same(one: &str, other: &str) -> bool {
    fn numbers(version: &str) -> impl Iterator<Item = &str> {
        version.split('.').chain(["0"]).take(3)
    }
    numbers(one).eq(numbers(other))
}
