//! The one function that decides what runs, for Stop, `check`, `pre-push` and the background.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::check::Check;
use super::context::Trigger;
use super::project_runs::{project_runs, relinting};
use super::{due, given, used_packages};
use crate::base::model::{CheckId, Earlier};
use crate::base::sys::parallel;
use crate::git::tree::{Files, walk};
use crate::project::Project;
use crate::project::catalog;
use crate::project::config::{ConfigError, Gate, Occasion};
use crate::tools::{FileJob, FilePlan, Mode, plan_as_input};

/// What is to be checked.
pub struct Subject<'a> {
    /// The absolute paths that get their tools.
    pub files: Vec<(PathBuf, Mode)>,
    pub earlier: Box<dyn Fn(&Path) -> Earlier + Sync + 'a>,
    /// Further absolute paths that call for the project checkers, such as deleted files.
    pub others: Vec<PathBuf>,
    /// The absolute paths of the changed files that gates are given as `{files}`.
    pub given: Vec<PathBuf>,
    /// The relative paths that make gates due; `None` if any file may have changed.
    pub changed: Option<BTreeSet<PathBuf>>,
    /// The gates that are due whatever changed.
    pub unsettled: BTreeSet<CheckId>,
    /// Folders that may declare gates, besides those that the tree shows.
    pub config_dirs: BTreeSet<PathBuf>,
    pub with_gates: bool,
}

pub struct Plan<'a> {
    pub files: Vec<FileJob<'a>>,
    /// Each comes after those that it needs.
    pub checks: Vec<Check>,
    /// The gates that were declared and are not among the checks.
    pub idle: Vec<Gate>,
    /// The configurations that cannot be read, under which nothing is planned.
    pub unreadable: Vec<ConfigError>,
}

/// `listing` is the tree's files, if they are known.
pub fn plan<'a>(
    project: &Project,
    subject: &'a Subject<'a>,
    listing: Option<&Files>,
    trigger: Trigger,
) -> Plan<'a> {
    let root = &project.root;
    let (mut files, mut without_job, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
    let job = |(path, mode): &'a (PathBuf, Mode)| {
        FileJob::of(project, path, *mode, move || (subject.earlier)(path))
    };
    let jobs = parallel::map(&subject.files, parallel::width_for(subject.files.len()), job);
    for (planned, (path, _)) in jobs.into_iter().zip(&subject.files) {
        match planned {
            Ok(Some(job)) => files.push(job),
            Ok(None) => without_job.push(path),
            Err(error) => unreadable.push(error),
        }
    }

    let mut declared = Vec::new();
    if subject.with_gates {
        let mut dirs = match listing {
            Some(listing) => due::config_dirs(root, listing.keys()),
            None => due::config_dirs(root, &Vec::from_iter(walk::files(root).flatten())),
        };
        dirs.extend(subject.config_dirs.iter().cloned());
        dirs.extend(files.iter().map(|job| job.plan.config.dir.clone()));
        let errors;
        (declared, errors) = due::declared(project, &dirs);
        unreadable.extend(errors);
        listing.inspect(|listing| used_packages::add_to(&mut declared, root, listing));
    }
    let (mut checks, mut idle) = (Vec::new(), Vec::new());
    for (is_chosen, gate) in choose(&declared, subject, root, trigger).into_iter().zip(declared) {
        let mut check = is_chosen.then(|| Check::of_gate(&gate, root, &checks));
        if gate.takes_files() {
            // What git ignores is not the project's to check.
            let is_listed = |path: &&PathBuf| {
                listing
                    .zip(path.strip_prefix(root).ok())
                    .is_none_or(|(all, it)| all.contains_key(it))
            };
            let changed = subject.given.iter().filter(is_listed);
            check = check.and_then(|check| given::to_gate(check, root, changed));
        }
        match check {
            Some(check) => checks.push(check),
            None => idle.push(gate),
        }
    }

    // An excluded or generated file gets no tools, but still starts the checkers of its language.
    let left_out = without_job.into_iter().filter(|path| catalog::language_by_name(path).is_some());
    let left_out =
        left_out.filter_map(|it| plan_as_input(project, it).ok().filter(|plan| plan.path != *it));
    let others = subject.others.iter().filter_map(|it| plan_as_input(project, it).ok());
    let others: Vec<_> = others.chain(left_out).collect();
    let plans: Vec<&FilePlan> = files.iter().map(|job| &job.plan).chain(&others).collect();
    let is_whole = trigger == Trigger::Check && subject.changed.is_none();
    let mut runs = project_runs(project, &plans, is_whole);
    // A linter whose settings changed runs on all its files, but not early: half-written code would
    // mislead it.
    if trigger != Trigger::Early {
        let changed = subject.files.iter().map(|(path, _)| path).chain(&subject.others);
        runs.extend(relinting(project, changed, &subject.earlier));
    }
    for run in runs {
        tracing::debug!("checker {} is due in {}", run.tool.name, project.show(&run.tool.dir));
        checks.push(Check::of_checker(run, root));
    }
    Plan { files, checks, idle, unreadable }
}

/// For each gate, whether it is to run.
fn choose(gates: &[Gate], subject: &Subject, root: &Path, trigger: Trigger) -> Vec<bool> {
    let changed = subject.changed.as_ref();
    let changed: Option<Vec<_>> = changed.map(|all| all.iter().map(|it| root.join(it)).collect());
    let mut reasons: Vec<Option<String>> = Vec::new();
    for gate in gates {
        let own = match &changed {
            _ if trigger == Trigger::Check => Some("`check` runs every gate".to_owned()),
            None => Some("any file may have changed".to_owned()),
            _ if trigger == Trigger::Push && gate.files.is_none() && gate.home == root => {
                Some("it guards every push".to_owned())
            }
            _ if subject.unsettled.contains(&Check::id_of(gate, root)) => {
                Some("it has not passed since it was last due".to_owned())
            }
            Some(changed) => {
                due::input_among(gate, changed).map(|path| format!("{} changed", path.display()))
            }
        };
        // What a gate builds is an input to those that wait for it.
        let mut earlier = gates.iter().zip(&reasons).filter(|(_, reason)| reason.is_some());
        let rebuilt = earlier.find(|(other, _)| due::waits_for(gate, other));
        let rebuilt = rebuilt.map(|(other, _)| format!("it comes after gate {:?}", other.name));
        reasons.push(own.or(rebuilt));
    }

    let mut chosen = vec![false; gates.len()];
    for (at, gate) in gates.iter().enumerate().rev() {
        let applies = match trigger {
            Trigger::Check => true,
            Trigger::Stop => gate.on.contains(&Occasion::Stop),
            Trigger::Early => gate.early && !gate.is_writer() && gate.on.contains(&Occasion::Stop),
            Trigger::Commit => gate.on.contains(&Occasion::Commit),
            Trigger::Push => gate.on.contains(&Occasion::Push),
        };
        let mut later = gates.iter().zip(&chosen).filter(|(_, is_chosen)| **is_chosen);
        let waiting = later.find(|(other, _)| due::waits_for(other, gate));
        let waiting = waiting.map(|(other, _)| format!("gate {:?} waits for it", other.name));
        let reason = reasons[at].take().filter(|_| applies).or(waiting);
        match &reason {
            Some(reason) => tracing::debug!("gate {:?} is due: {reason}", gate.name),
            None if applies => tracing::debug!("gate {:?} is not due: no input changed", gate.name),
            None => tracing::debug!("gate {:?} is not due: it is not on {trigger:?}", gate.name),
        }
        chosen[at] = reason.is_some();
    }
    chosen
}
