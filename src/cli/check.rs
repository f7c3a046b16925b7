//! `editgate fix` and `editgate check`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::{current_project, present, print};
use crate::config::{Gate, Problem};
use crate::engine::gates::{Run, deadline_for_command};
use crate::engine::{self, FileJob, Mode};
use crate::model::text::count;
use crate::model::{Deadline, Report, Status};
use crate::plan::Project;
use crate::report::{annotations, json};
use crate::state;
use crate::sys::{git::Git, parallel, paths};
use crate::tree::{Changes, Snapshot, gates, walk};
use crate::weakening;

#[derive(clap::Args)]
pub struct FixArgs {
    /// Files or folders [default: the files that differ from HEAD]
    paths: Vec<PathBuf>,
    /// Every line and finding, not only those that are new since HEAD; without paths, in every file
    #[arg(long)]
    all: bool,
    /// Compare with the point where HEAD left this commit or branch, rather than with HEAD
    #[arg(long, value_name = "COMMIT", conflicts_with = "all")]
    since: Option<String>,
    /// Take nothing from earlier runs
    #[arg(long)]
    no_cache: bool,
}

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    files: FixArgs,
    /// Leave out the gates
    #[arg(long)]
    no_gates: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub fn fix(args: &FixArgs) -> Result<Status> {
    run(args, Mode::Fix, false, Format::Text)
}

pub fn check(args: &CheckArgs) -> Result<Status> {
    run(&args.files, Mode::Check, !args.no_gates, args.format)
}

fn run(args: &FixArgs, mode: Mode, with_gates: bool, format: Format) -> Result<Status> {
    let (started, deadline) = (Instant::now(), Deadline::never());
    let project = current_project()?;
    let root = &project.root;
    state::prune::now_and_then();
    if args.no_cache {
        engine::cache::disable();
    }
    // Outside git there is nothing to compare with.
    let is_whole = args.all || project.git.is_none();
    let snapshot =
        (!is_whole || with_gates).then(|| Snapshot::take(&project, deadline)).transpose()?;
    let fork = args.since.as_ref().map(|since| fork_point(root, since)).transpose()?;
    let compare = |now: &Snapshot| {
        Changes::between(root, Snapshot::of_commit(fork.or(now.head.clone())), now, deadline)
    };
    let changes = snapshot.as_ref().map(compare).transpose()?;
    let new_since = changes.as_ref().filter(|_| !is_whole);

    let paths = match new_since {
        _ if !args.paths.is_empty() => named_files(&project, &args.paths)?,
        Some(changes) => {
            changes.paths.iter().map(|path| root.join(path)).filter(|path| path.is_file()).collect()
        }
        None => walk::files(root).collect::<Result<_>>()?,
    };
    let mut problems = Vec::from_iter(project.config_for(root).err());
    let mut jobs: Vec<FileJob> = Vec::new();
    let paths = Vec::from_iter(&paths);
    for planned in parallel::map(&paths, parallel::width_for(paths.len()), |&path| {
        let baseline = move || new_since?.baseline(path.strip_prefix(root).ok()?);
        engine::job_for(&project, path, mode, baseline)
    }) {
        match planned {
            Ok(job) => jobs.extend(job),
            Err(problem) => problems.push(problem),
        }
    }
    let files = snapshot
        .as_ref()
        .filter(|_| with_gates)
        .map(|now| now.files(root, deadline))
        .transpose()?;
    let mut gates: Vec<Gate> = Vec::new();
    if let Some(files) = &files {
        let (declared, unreadable) =
            gates::declared(&project, &gates::config_dirs(root, files.keys()));
        gates = declared;
        problems.extend(unreadable);
    }
    refuse_mistakes(&project, problems)?;

    let bar = present::progress_over(jobs.len());
    let mut report = Report {
        root: root.clone(),
        files: engine::judge_files(&jobs, deadline, || bar.inc(1)),
        ..<_>::default()
    };
    drop(bar);
    let spinner = present::progress(format!(
        "Running project-wide checkers and {}",
        count(gates.len(), "gate")
    ));
    let run = Run {
        files: files.as_ref(),
        snapshot: snapshot.as_ref(),
        use_cache: !args.no_cache,
        lost_tests: &|| changes.as_ref().is_some_and(weakening::loses_tests),
        ..Run::new(&project, deadline_for_command(&project, &gates))
    };
    engine::judge_project(&mut report, &jobs, new_since, &gates, &run);
    drop(spinner);

    engine::hide_secrets(&project, &mut report);
    print(&match format {
        Format::Text => present::report(&report, started.elapsed()),
        Format::Json => format!("{:#}\n", json::render(&report)),
        Format::Github => annotations::render(&report),
    })?;
    Ok(report.status())
}

fn fork_point(root: &Path, since: &str) -> Result<String> {
    let git = Git::new(root, Deadline::never());
    let commit =
        git.commit(since).with_context(|| format!("--since {since:?} names no commit here"))?;
    git.text(["merge-base", &commit, "HEAD"]).with_context(|| format!("HEAD has no history in common with {since}; a shallow clone needs `git fetch --unshallow`"))
}

fn named_files(project: &Project, named: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for name in named {
        let path =
            paths::canonical(name).with_context(|| format!("{} cannot be read", name.display()))?;
        let is_inside = project.work_tree_of(&path).is_some_and(|tree| tree.root == project.root);
        ensure!(
            is_inside,
            "{} is not in this project ({}); run editgate from its own",
            name.display(),
            project.root.display()
        );
        if path.is_dir() {
            files.extend(walk::files(&path).collect::<Result<Vec<_>>>()?);
        } else {
            files.insert(path);
        }
    }
    Ok(files)
}

/// A command does nothing under a configuration with a mistake, since it may not be what was meant.
fn refuse_mistakes(project: &Project, unreadable: Vec<Problem>) -> Result<()> {
    let mut shown: Vec<_> = unreadable
        .into_iter()
        .chain(project.config_problems())
        .map(|problem| problem.with_caret(&project.root))
        .collect();
    let mut seen = BTreeSet::new();
    shown.retain(|problem| seen.insert(problem.clone()));
    if shown.is_empty() { Ok(()) } else { bail!("{}", shown.join("\n")) }
}
