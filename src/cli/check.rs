//! `editgate fix` and `editgate check`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::{annotations, current_project, json, present, print};
use crate::base::model::text::in_a_row;
use crate::base::model::{Deadline, Earlier, Status};
use crate::base::state;
use crate::base::sys::git::Git;
use crate::base::sys::paths;
use crate::checks::{self, Comparison, Report, RunContext, Subject, TreeState, Trigger};
use crate::git::tree::{Changes, Snapshot, walk};
use crate::project::Project;
use crate::project::config::ConfigError;
use crate::session;
use crate::tools::{self, Mode};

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
    format: ReportFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum ReportFormat {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub fn fix(args: &FixArgs) -> Result<Status> {
    run(args, Mode::Fix, false, ReportFormat::Text)
}

pub fn check(args: &CheckArgs) -> Result<Status> {
    run(&args.files, Mode::Check, !args.no_gates, args.format)
}

fn run(args: &FixArgs, mode: Mode, with_gates: bool, format: ReportFormat) -> Result<Status> {
    let (started, deadline) = (Instant::now(), Deadline::never());
    let project = current_project()?;
    let root = &project.root;
    state::prune::now_and_then();
    if args.no_cache {
        tools::cache::disable();
    }
    // Outside git there is nothing to compare with.
    let is_whole = args.all || project.git.is_none();
    if !is_whole || with_gates {
        session::unseen::note(&project, deadline);
    }
    let now = (!is_whole || with_gates).then(|| Snapshot::take(&project, deadline)).transpose()?;
    let fork = args.since.as_ref().map(|since| fork_point(root, since)).transpose()?;
    let compare = |now: &Snapshot| {
        Changes::between(root, Snapshot::of_commit(fork.or(now.head.clone())), now, deadline)
    };
    let changes = now.as_ref().map(compare).transpose()?;
    let new_since = changes.as_ref().filter(|_| !is_whole);

    let (paths, deleted): (Vec<_>, _) = match new_since {
        _ if !args.paths.is_empty() => (named_files(&project, &args.paths)?, Vec::new()),
        Some(changes) => {
            changes.paths.iter().map(|path| root.join(path)).partition(|path| path.is_file())
        }
        None => (walk::files(root).collect::<Result<_>>()?, Vec::new()),
    };
    let inside = paths.iter().chain(&deleted).filter_map(|path| path.strip_prefix(root).ok());
    let is_every_file = is_whole && args.paths.is_empty();
    let subject = Subject {
        changed: (!is_every_file).then(|| inside.map(Path::to_owned).collect()),
        given: if with_gates { paths.clone() } else { Vec::new() },
        files: paths.into_iter().map(|path| (path, mode)).collect(),
        earlier: Box::new(|path| {
            new_since.map_or(Earlier::New, |changes| {
                changes.earlier(path.strip_prefix(root).unwrap_or(path))
            })
        }),
        others: deleted,
        unsettled: BTreeSet::new(),
        config_dirs: BTreeSet::new(),
        with_gates,
    };
    let listed = |now: Snapshot| TreeState::of(root, now, deadline);
    let mut tree = now.clone().filter(|_| with_gates).map(listed).transpose()?;
    let plan =
        checks::plan(&project, &subject, tree.as_ref().map(|tree| &tree.files), Trigger::Check);
    refuse_mistakes(
        &project,
        project.config_for(root).err().into_iter().chain(plan.unreadable.clone()),
    )?;

    let bar = present::progress_over(plan.files.len());
    let mut report = Report::of(&project, tools::reports(&plan.files, deadline, || bar.inc(1)));
    drop(bar);
    if tree.is_none() && now.is_some() && !plan.checks.is_empty() {
        tree = Some(TreeState::take(&project, deadline)?);
    }
    let names = in_a_row(plan.checks.iter().map(|check| &check.name));
    let spinner = present::progress(format!("Running {names}"));
    let context = RunContext {
        comparison: Comparison {
            starts: new_since.into_iter().collect(),
            changes: changes.as_ref(),
            ..<_>::default()
        },
        use_cache: !args.no_cache,
        ..RunContext::new(&project, Trigger::Check, checks::time_for(&project, &plan.checks))
    };
    checks::run_checks(&context, &plan.checks, &mut tree, &mut report);
    checks::drop_stale_findings(&project, &plan, &mut report, deadline);
    drop(spinner);

    // The process is about to end, and freeing many files' plans would take a tenth of a cached run.
    std::mem::forget(plan);

    report.hide_secrets(&project);
    print(&match format {
        ReportFormat::Text => present::report(&report, started.elapsed()),
        ReportFormat::Json => format!("{:#}\n", json::render(&report)),
        ReportFormat::Github => annotations::render(&report),
    })?;
    let is_idle = args.paths.is_empty()
        && args.since.is_none()
        && new_since.is_some()
        && report.files.is_empty();
    if is_idle && matches!(format, ReportFormat::Text) {
        let command = if mode == Mode::Fix { "fix" } else { "check" };
        print(&format!(
            "No file that has tools differs from HEAD. For the commits of a branch, run `editgate {command} --since {}`; for every file, `editgate {command} --all`.\n",
            main_branch(root)
        ))?;
    }
    Ok(report.status())
}

fn main_branch(root: &Path) -> &'static str {
    let git = Git::new(root, Deadline::never());
    let names = ["origin/HEAD", "main", "master"];
    names.into_iter().find(|name| git.commit(name).is_some()).unwrap_or("BRANCH")
}

fn fork_point(root: &Path, since: &str) -> Result<String> {
    let git = Git::new(root, Deadline::never());
    let commit =
        git.commit(since).with_context(|| format!("--since {since:?} names no commit here"))?;
    git.text(["merge-base", &commit, "HEAD"]).with_context(|| format!("HEAD has no history in common with {since}; a shallow clone needs `git fetch --unshallow`"))
}

fn named_files(project: &Project, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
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
    Ok(Vec::from_iter(files))
}

/// A command does nothing under a configuration with a mistake, since it may not be what was meant.
fn refuse_mistakes(project: &Project, unreadable: impl Iterator<Item = ConfigError>) -> Result<()> {
    let mut shown: Vec<_> = unreadable
        .chain(project.config_errors())
        .map(|error| error.with_caret(&project.root))
        .collect();
    let mut seen = BTreeSet::new();
    shown.retain(|error| seen.insert(error.clone()));
    if shown.is_empty() { Ok(()) } else { bail!("{}", shown.join("\n")) }
}
