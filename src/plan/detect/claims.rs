//! Gathers the evidence that a repository uses one tool for one file.

use std::path::PathBuf;
use std::sync::Arc;

use super::hooks::{self, Hook};
use super::reach::Reach;
use super::{Subject, dependencies, tasks};
use crate::catalog::evidence::Signs;
use crate::plan::folder::{Folder, Unreadable};

/// Files that every project in a language has, whichever tools it uses.
const MANIFESTS: [&str; 8] = [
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
    pub tool: &'static Signs,
    pub strength: Strength,
    /// How many folders above the file the evidence is.
    pub distance: usize,
    pub is_declared: bool,
    pub evidence: String,
    pub run: Option<Run>,
}

/// How the project itself runs the tool.
#[derive(Clone, Debug)]
pub struct Run {
    pub options: Vec<String>,
    pub dir: PathBuf,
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

pub fn standing(subject: &Subject, tool: &'static Signs) -> Result<Standing, Unreadable> {
    let run = by_run(subject, tool)?;
    let mut written: Option<Claim> = None;
    for (distance, folder) in subject.folders.iter().enumerate() {
        if let Some(setting) = first_that_holds(folder, tool.unless)? {
            let evidence = format!("{} turns it off", subject.describe(folder, setting));
            let claim = Claim::new(tool, Strength::Configuration, distance, evidence);
            return Ok(Standing::Withheld { claim, reach: Reach::OtherTypes });
        }
        let found = in_folder(subject, folder, tool, distance)?;
        if written.is_none() || found.as_ref().is_some_and(|far| far.strength > Strength::Standard)
        {
            written = found;
        }
        if written.as_ref().is_some_and(|claim| claim.strength > Strength::Standard) {
            break;
        }
    }
    Ok(match (run, written) {
        (Some((claim, Reach::Covers)), written) => {
            let distance = written.map_or(claim.distance, |near| near.distance.min(claim.distance));
            Standing::Claimed(Claim { distance, ..claim })
        }
        // A package that sets the tool up for itself is not bound by a run for other packages.
        (Some((claim, reach)), Some(near))
            if reach != Reach::Excludes && near.distance < claim.distance =>
        {
            Standing::Claimed(near)
        }
        (Some((claim, reach)), _) => Standing::Withheld { claim, reach },
        (None, Some(claim)) if claim.strength == Strength::Indirect => {
            unless_passed_over(subject, claim)?
        }
        (None, Some(claim)) => Standing::Claimed(claim),
        (None, None) => Standing::Unused,
    })
}

impl Claim {
    fn new(tool: &'static Signs, strength: Strength, distance: usize, evidence: String) -> Self {
        Self { tool, strength, distance, is_declared: false, evidence, run: None }
    }
}

/// The hook or task that comes closest to running the tool on the file.
pub fn by_run(
    subject: &Subject,
    tool: &'static Signs,
) -> Result<Option<(Claim, Reach)>, Unreadable> {
    Ok(match by_hook(subject, tool)? {
        decided @ Some((_, Reach::Covers | Reach::Excludes)) => decided,
        hooked => hooked.into_iter().chain(by_task(subject, tool)).min_by_key(|(_, reach)| *reach),
    })
}

/// Only the nearest file that has hooks for the tool counts.
fn by_hook(subject: &Subject, tool: &'static Signs) -> Result<Option<(Claim, Reach)>, Unreadable> {
    for (distance, folder) in subject.folders.iter().enumerate() {
        let mut reaches = Vec::new();
        for hook in hooks::in_folder(folder)?.iter().filter(|hook| hook.runs(tool)) {
            reaches.push((hook.reach(tool, subject.file, subject.language)?, hook.clone()));
        }
        if let Some((reach, hook)) = reaches.into_iter().min_by_key(|(reach, _)| *reach) {
            let file = subject.project.show(&hook.file);
            let evidence = format!("the hook {} in {file}{}", hook.id, reach.verdict());
            let (options, dir) = (hook.arguments(tool).0, hook.dir().to_owned());
            let run = Some(Run { options, dir, hook: Some(hook) });
            let claim = Claim { run, ..Claim::new(tool, Strength::Hook, distance, evidence) };
            return Ok(Some((claim, reach)));
        }
    }
    Ok(None)
}

fn by_task(subject: &Subject, tool: &'static Signs) -> Option<(Claim, Reach)> {
    let mut closest: Option<(Claim, Reach)> = None;
    for (distance, folder) in subject.folders.iter().enumerate() {
        for call in tasks::calls(folder, tool) {
            let reach = call.reach(subject.file);
            if closest.as_ref().is_some_and(|(_, closer)| *closer <= reach) {
                continue;
            }
            let file = subject.describe(folder, call.file);
            let evidence = format!("{} {file}{}", call.label, reach.verdict());
            let run = Some(Run { options: call.options, dir: call.dir, hook: None });
            let claim = Claim { run, ..Claim::new(tool, Strength::Task, distance, evidence) };
            if reach == Reach::Covers {
                return Some((claim, reach));
            }
            closest = Some((claim, reach));
        }
    }
    // A language's own formatter is for all of its code, whichever part a recipe names.
    closest.filter(|_| !is_standard(tool))
}

/// A project that runs a program for one job, and never for its other job, has chosen.
fn unless_passed_over(subject: &Subject, claim: Claim) -> Result<Standing, Unreadable> {
    for sibling in claim.tool.siblings() {
        if let Some((other, Reach::Covers)) = by_run(subject, sibling)? {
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
    subject: &Subject,
    folder: &Folder,
    tool: &'static Signs,
    distance: usize,
) -> Result<Option<Claim>, Unreadable> {
    // What several entries of one program share speaks first for the one named after the program.
    let is_shared = |sign: &str| {
        let lists = |other: &Signs| [other.files, other.sections, other.npm, other.pypi];
        tool.name != tool.program
            && tool.siblings().any(|other| lists(other).iter().any(|list| list.contains(&sign)))
    };
    let mut found = Vec::new();
    for &sign in tool.files.iter().chain(tool.sections) {
        let holds = if sign.contains('#') { folder.has_setting(sign)? } else { folder.has(sign) };
        if !holds {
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
        found.push((strength, subject.describe(folder, own.as_deref().unwrap_or(sign))));
    }

    let configured = found.len();
    let registries: [(_, fn(&Folder) -> _); 2] =
        [(tool.npm, dependencies::npm), (tool.pypi, dependencies::python)];
    for (packages, declared_in) in registries {
        for package in packages {
            if let Some(dependency) = declared_in(folder)?.get(*package) {
                let is_indirect = dependency.at_run_time || is_shared(package);
                let strength = if is_indirect { Strength::Indirect } else { Strength::Dependency };
                let file = subject.describe(folder, &dependency.file);
                found.push((strength, format!("the dependency {package} in {file}")));
            }
        }
    }
    let is_declared = found.len() > configured;
    let best = found.into_iter().rev().max_by_key(|(strength, _)| *strength);
    Ok(best.map(|(strength, evidence)| Claim {
        is_declared,
        ..Claim::new(tool, strength, distance, evidence)
    }))
}

fn first_that_holds<'a>(
    folder: &Folder,
    settings: &[&'a str],
) -> Result<Option<&'a str>, Unreadable> {
    for setting in settings {
        if folder.has_setting(setting)? {
            return Ok(Some(setting));
        }
    }
    Ok(None)
}

/// Whether the tool comes with its language, so that any other choice is the more deliberate.
pub fn is_standard(tool: &Signs) -> bool {
    tool.files.iter().any(|name| MANIFESTS.contains(name))
}
