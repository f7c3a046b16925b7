//! Gathers the evidence that a repository uses one tool for one file.

use std::path::Path;
use std::sync::Arc;

use super::candidate::Candidate;
use super::hooks::{self, Hook};
use super::own_command::OwnCommand;
use super::reach::Reach;
use super::{dependencies, tasks};
use crate::project::catalog::BuiltInTool;
use crate::project::folder::{Folder, Unreadable};

/// Files that every project in a language has, whichever tools it uses.
const MANIFESTS: [&str; 9] = [
    ".editorconfig",
    "go.mod",
    "go.work",
    "Cargo.toml",
    "pubspec.yaml",
    "mix.exs",
    "build.zig",
    "gleam.toml",
    "Gemfile",
];

/// How surely a piece of evidence points at this very tool, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// The language's standard tool.
    Standard,
    /// The program is there, perhaps for another job: a linter that can also format.
    Indirect,
    Dependency,
    Configuration,
    /// A script or a recipe runs it on this file.
    Task,
    /// Every commit runs it on this file.
    Hook,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub tool: &'static BuiltInTool,
    pub strength: Strength,
    /// How many folders above the file the evidence is.
    pub distance: usize,
    pub is_declared: bool,
    pub evidence: String,
    pub run: Option<OwnCommand>,
    pub hook: Option<Arc<Hook>>,
}

pub enum Standing {
    Unused,
    Claimed(Claim),
    /// The project uses the tool, and not on this file.
    Withheld {
        claim: Claim,
        reach: Reach,
    },
}

pub fn standing(candidate: &Candidate, tool: &'static BuiltInTool) -> Result<Standing, Unreadable> {
    let run = by_run(candidate, tool)?;
    // Where one type checker usually gives way to another, a project may still run both.
    let is_insisted_on = matches!(run, Some((_, Reach::Covers))) && tool.evidence().checks_types;
    let unless = if is_insisted_on { &[] } else { tool.unless };
    let mut written: Option<Claim> = None;
    let mut turned_off = None;
    for (distance, folder) in candidate.folders.iter().enumerate() {
        for setting in unless {
            if !folder.has_setting(setting)? {
                continue;
            }
            let evidence = format!("{} turns it off", candidate.describe(folder, setting));
            turned_off.get_or_insert(Claim::new(tool, Strength::Configuration, distance, evidence));
        }
        let found = in_folder(candidate, folder, tool, distance)?;
        if written.is_none() || found.as_ref().is_some_and(|far| far.strength > Strength::Standard)
        {
            written = found;
        }
        if written.as_ref().is_some_and(|claim| claim.strength > Strength::Standard) {
            break;
        }
    }
    if let Some(claim) = turned_off.filter(|_| run.is_some() || written.is_some()) {
        return Ok(Standing::Withheld { claim, reach: Reach::OtherTypes });
    }
    Ok(match (run, written) {
        (Some((claim, Reach::Covers)), written) => {
            let distance = written.map_or(claim.distance, |near| near.distance.min(claim.distance));
            Standing::Claimed(Claim { distance, ..claim })
        }
        // A package that sets the tool up for itself is not bound by a run for other packages.
        (Some((claim, reach)), Some(near))
            if reach != Reach::Excludes
                && near.distance < claim.distance
                && !is_run_on_part_of(candidate, tool, &candidate.folders[near.distance].path) =>
        {
            Standing::Claimed(near)
        }
        (Some((claim, reach)), _) => Standing::Withheld { claim, reach },
        (None, Some(claim)) if claim.strength == Strength::Indirect => {
            unless_passed_over(candidate, claim)?
        }
        (None, Some(claim)) => Standing::Claimed(claim),
        (None, None) => Standing::Unused,
    })
}

/// Whether a hook or task above this package names the part of it that the tool is for.
fn is_run_on_part_of(candidate: &Candidate, tool: &'static BuiltInTool, package: &Path) -> bool {
    let by_hook = |hook: &Arc<Hook>| hook.runs(tool) && hook.names_part_of(tool, package);
    let mut hooks = candidate.folders.iter().filter_map(|folder| hooks::in_folder(folder).ok());
    let mut tasks = task_commands(candidate, tool);
    hooks.any(|hooks| hooks.iter().any(by_hook))
        || tasks.any(|(_, found)| found.iter().any(|own| own.command.names_part_of(package)))
}

impl Claim {
    fn new(
        tool: &'static BuiltInTool,
        strength: Strength,
        distance: usize,
        evidence: String,
    ) -> Self {
        Self { tool, strength, distance, is_declared: false, evidence, run: None, hook: None }
    }
}

/// The hook or task that comes closest to running the tool on the file.
pub fn by_run(
    candidate: &Candidate,
    tool: &'static BuiltInTool,
) -> Result<Option<(Claim, Reach)>, Unreadable> {
    Ok(match by_hook(candidate, tool)? {
        decided @ Some((_, Reach::Covers | Reach::Excludes)) => decided,
        hooked => {
            hooked.into_iter().chain(by_task(candidate, tool)).min_by_key(|(_, reach)| *reach)
        }
    })
}

/// Only the nearest file that has hooks for the tool counts.
fn by_hook(
    candidate: &Candidate,
    tool: &'static BuiltInTool,
) -> Result<Option<(Claim, Reach)>, Unreadable> {
    for (distance, folder) in candidate.folders.iter().enumerate() {
        let mut reaches = Vec::new();
        for hook in hooks::in_folder(folder)?.iter().filter(|hook| hook.runs(tool)) {
            reaches.push((hook.reach(tool, candidate.file, candidate.language)?, hook.clone()));
        }
        if let Some((reach, hook)) = reaches.into_iter().min_by_key(|(reach, _)| *reach) {
            let file = candidate.project.show(&hook.file);
            let evidence = format!("the hook {} in {file}{}", hook.id, reach.explanation());
            let run = hook.commands(tool).into_iter().min_by_key(|it| it.reach(candidate.file));
            let claim = Claim::new(tool, Strength::Hook, distance, evidence);
            let claim = Claim { run, hook: Some(hook), ..claim };
            return Ok(Some((claim, reach)));
        }
    }
    Ok(None)
}

fn by_task(candidate: &Candidate, tool: &'static BuiltInTool) -> Option<(Claim, Reach)> {
    let mut closest: Option<(Claim, Reach)> = None;
    for (distance, found) in task_commands(candidate, tool) {
        for own in found.iter() {
            let reach = own.reach(candidate.file);
            if closest.as_ref().is_some_and(|(_, closer)| *closer <= reach) {
                continue;
            }
            let file = candidate.project.show(&own.task.path());
            let evidence = format!("{} {file}{}", own.task.label(), reach.explanation());
            let strength = if own.task.is_commit_hook() { Strength::Hook } else { Strength::Task };
            let claim = Claim::new(tool, strength, distance, evidence);
            let claim = Claim { run: Some(own.command.clone()), ..claim };
            if reach == Reach::Covers {
                return Some((claim, reach));
            }
            closest = Some((claim, reach));
        }
    }
    // A language's own formatter is for all of its code, whichever part a recipe names.
    closest.filter(|(_, reach)| !is_standard(tool) || *reach == Reach::Excludes)
}

/// Nearest first, with the distance. CI is last, and is read only if it comes to that.
fn task_commands<'a>(
    candidate: &'a Candidate,
    tool: &'static BuiltInTool,
) -> impl Iterator<Item = (usize, Arc<[tasks::TaskCommand]>)> + 'a {
    let folders = candidate.folders.iter().enumerate();
    let in_ci = folders.clone().next_back().into_iter();
    let in_ci = in_ci.map(move |(distance, root)| (distance, tasks::in_ci(root, tool)));
    folders.map(move |(distance, folder)| (distance, tasks::in_folder(folder, tool))).chain(in_ci)
}

/// Every command with which the project runs the tool on the file, nearest task first, then hooks.
pub fn own_commands(candidate: &Candidate, tool: &'static BuiltInTool) -> Vec<OwnCommand> {
    let mut commands = Vec::new();
    for (_, found) in task_commands(candidate, tool) {
        let covering = found.iter().filter(|own| own.reach(candidate.file) == Reach::Covers);
        commands.extend(covering.map(|own| own.command.clone()));
    }
    if let Ok(Some((Claim { hook: Some(hook), .. }, Reach::Covers))) = by_hook(candidate, tool) {
        let covers = |command: &OwnCommand| command.reach(candidate.file) == Reach::Covers;
        commands.extend(hook.commands(tool).into_iter().filter(covers));
    }
    commands
}

/// If the project runs a program only for another job, such as linting, it does not want this one.
fn unless_passed_over(candidate: &Candidate, claim: Claim) -> Result<Standing, Unreadable> {
    for sibling in claim.tool.siblings() {
        if let Some((other, Reach::Covers)) = by_run(candidate, sibling)? {
            let evidence = format!("{} runs only {}", other.evidence, sibling.name);
            return Ok(Standing::Withheld {
                claim: Claim { evidence, ..claim },
                reach: Reach::OtherTypes,
            });
        }
    }
    Ok(Standing::Claimed(claim))
}

fn in_folder(
    candidate: &Candidate,
    folder: &Folder,
    tool: &'static BuiltInTool,
    distance: usize,
) -> Result<Option<Claim>, Unreadable> {
    // Evidence that several entries of one program share is direct only for the entry that is
    // named after the program.
    let is_shared = |sign: &str| {
        let lists = |other: &BuiltInTool| [other.files, other.sections, other.npm, other.pypi];
        tool.name != tool.program
            && tool.siblings().any(|other| lists(other).iter().any(|list| list.contains(&sign)))
    };
    let mut found = Vec::new();
    for &sign in tool.files.iter().chain(tool.sections) {
        if !folder.has_setting(sign)? {
            continue;
        }
        // A table for the subcommand, inside the shared one, is this entry's alone.
        let joint = if sign.contains('#') { '.' } else { '#' };
        let own = tool.subcommand.map(|table| format!("{sign}{joint}{table}"));
        let own = own.filter(|own| {
            is_shared(sign) && sign.contains(".toml") && folder.has_setting(own).unwrap_or(false)
        });
        let strength = if MANIFESTS.contains(&sign) {
            Strength::Standard
        } else if is_shared(sign) && own.is_none() {
            Strength::Indirect
        } else {
            Strength::Configuration
        };
        found.push((strength, candidate.describe(folder, own.as_deref().unwrap_or(sign))));
    }

    let configured = found.len();
    let registries: [(_, fn(&Folder) -> _); 2] =
        [(tool.npm, dependencies::npm), (tool.pypi, dependencies::python)];
    for (packages, declared_in) in registries {
        for package in packages {
            if let Some(dependency) = declared_in(folder)?.get(*package) {
                let is_indirect = dependency.at_run_time || is_shared(package);
                let strength = if is_indirect { Strength::Indirect } else { Strength::Dependency };
                let file = candidate.describe(folder, &dependency.file);
                found.push((strength, format!("the dependency {package} in {file}")));
            }
        }
    }
    // A toolchain, such as `deno` or `go`, is there whether or not the project uses its formatter.
    let is_only_a_tool = tool.subcommand.is_none() && tool.name.starts_with(tool.program)
        || tool.name == tool.program
        || tool.pypi.contains(&tool.program);
    if is_only_a_tool && let Some(file) = dependencies::pinned_in(folder, tool.program) {
        let is_indirect = tool.name != tool.program && tool.siblings().next().is_some();
        let strength = if is_indirect { Strength::Indirect } else { Strength::Dependency };
        found.push((strength, format!("{} in {}", tool.program, candidate.describe(folder, file))));
    }
    let is_declared = found.len() > configured;
    let best = found.into_iter().rev().max_by_key(|(strength, _)| *strength);
    Ok(best.map(|(strength, evidence)| Claim {
        is_declared,
        ..Claim::new(tool, strength, distance, evidence)
    }))
}

/// Whether the tool comes with its language, so that any other choice is the more deliberate.
pub fn is_standard(tool: &BuiltInTool) -> bool {
    tool.files.iter().any(|name| MANIFESTS.contains(name))
}
