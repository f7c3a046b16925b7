//! Runs the checkers that need the whole project, once for each folder, and keeps what is new.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::gates::Run;
use super::invoke::{self, Refusal};
use super::{FileJob, command, findings, output};
use crate::catalog::Scope;
use crate::checkout::Checkout;
use crate::model::{Finding, Trouble, lines};
use crate::plan::{Tool, source};
use crate::state::{self, log};
use crate::sys::process::Output;
use crate::sys::{fs, parallel, paths, programs};
use crate::tree::Changes;

/// More would not fit on every system's command line.
const FILES_IN_A_COMMAND: usize = 200;

pub fn run(jobs: &[FileJob], changes: Option<&Changes>, run: &Run) -> (Vec<Finding>, Vec<Trouble>) {
    let mut groups = BTreeMap::<_, (&Tool, Vec<&Path>)>::new();
    for job in jobs {
        let tools = job.plan.checkers.iter().filter(|tool| tool.spec.scope == Scope::Project);
        for tool in tools.filter(|_| source::read(&job.plan.path).is_ok()) {
            let group = groups.entry((&tool.name, &tool.dir, &tool.spec.args));
            group.or_insert((tool, Vec::new())).1.push(&job.plan.path);
        }
    }
    let groups: Vec<_> = groups.into_values().collect();
    let (mut found, mut troubles) = (Vec::new(), Vec::new());
    for result in parallel::map(&groups, groups.len(), |(tool, files)| {
        new_findings(tool, files, changes, run)
    }) {
        match result {
            Ok(new) => found.extend(new),
            Err(trouble) => troubles.push(trouble),
        }
    }
    (found, troubles)
}

fn new_findings(
    tool: &Tool,
    files: &[&Path],
    changes: Option<&Changes>,
    run: &Run,
) -> Result<Vec<Finding>, Trouble> {
    let started = Instant::now();
    let found =
        check(tool, files, |arguments| invoke::execute(tool, arguments, None, run.deadline));
    log::record(&log::Entry {
        kind: log::Kind::Tool,
        root: &run.home.root,
        name: &tool.name,
        subject: &run.project.show(&tool.dir),
        outcome: found
            .as_ref()
            .map_or("unchecked", |found| if found.is_empty() { "clean" } else { "findings" }),
        elapsed: Some(started.elapsed()),
    });
    let found = found?;
    let Some(changes) = changes.filter(|_| !found.is_empty()) else { return Ok(found) };

    let root = &run.project.root;
    let mut by_file = BTreeMap::<PathBuf, Vec<Finding>>::new();
    for finding in found {
        by_file.entry(finding.path.clone()).or_default().push(finding);
    }
    let old = std::cell::OnceCell::new();
    let mut new = Vec::new();
    for (path, found) in by_file {
        let relative = path.strip_prefix(root).unwrap_or(&path);
        let text = source::read(&path).unwrap_or_default();
        let is_changed = changes.paths.contains(relative);
        let Some(baseline) =
            (if is_changed { changes.baseline(relative) } else { Some(text.clone()) })
        else {
            new.extend(found);
            continue;
        };
        // Lines that were only added cannot hold old findings, and spare a second run.
        let added: Vec<_> = lines::changes(&baseline, &text)
            .into_iter()
            .filter(|edit| edit.old.is_empty())
            .collect();
        let is_plain = found
            .iter()
            .all(|finding| finding.line > 0 && findings::is_on_edited_line(finding, &added));
        let is_renamed = is_changed && changes.text_before(relative).is_none();
        let all_old = (!is_plain && !is_renamed)
            .then(|| old.get_or_init(|| findings_before(tool, files, changes, run)));
        let old_here = all_old.and_then(Option::as_ref).map(|all| {
            all.iter().filter(|finding| finding.path == relative).cloned().collect::<Vec<_>>()
        });
        match old_here {
            // With nothing to compare with, a failure that names no file is never taken for old.
            None if !path.is_file() => new.extend(found),
            old_here => {
                new.extend(findings::new_only(found, &text, old_here.as_deref(), &baseline))
            }
        }
    }
    Ok(new)
}

fn check(
    tool: &Tool,
    files: &[&Path],
    execute: impl Fn(&[std::ffi::OsString]) -> Result<Output, Trouble>,
) -> Result<Vec<Finding>, Trouble> {
    let words = &tool.spec.command.0;
    let takes_files = words.iter().chain(&tool.spec.args).any(|word| word.contains("{file"));
    let mut found: Vec<Finding> = Vec::new();
    let batches: Vec<_> = if takes_files {
        paths::batches(files, FILES_IN_A_COMMAND).collect()
    } else {
        files.chunks(usize::MAX).collect()
    };
    let variants = command::variants(tool);
    let commands = variants.iter().flat_map(|tool| {
        batches.iter().map(|batch| command::arguments(tool, &tool.spec.command.0, batch, false))
    });
    for arguments in commands {
        let Output { exit, stdout, stderr } = execute(&arguments)?;
        let messages = format!("{}\n{}", stdout.text(), stderr.text());
        let Some(findings) = output::findings(tool, exit, &messages, false) else {
            return Err(match output::failure(tool, exit, &messages) {
                Refusal::Trouble(trouble) => trouble,
                Refusal::Syntax(error) => Trouble::new(&tool.name, error.message),
            });
        };
        found.extend(findings);
    }
    for finding in found.iter_mut().filter(|finding| finding.path.as_os_str().is_empty()) {
        finding.path.clone_from(&tool.dir);
    }
    found.sort_by(|one, other| {
        (&one.path, one.line, one.column, &one.message).cmp(&(
            &other.path,
            other.line,
            other.column,
            &other.message,
        ))
    });
    found.dedup();
    Ok(found)
}

/// The tool's findings in a checkout of the tree before the changes, with relative paths.
fn findings_before(
    tool: &Tool,
    files: &[&Path],
    changes: &Changes,
    run: &Run,
) -> Option<Vec<Finding>> {
    let root = &run.project.root;
    let subject = format!("{:?}", (&run.home.root, &changes.base, &tool.spec, &tool.dir, files));
    let stored = state::area("findings").join(fs::digest([subject]));
    if let Some(found) = state::load(&stored).filter(|_| run.use_cache) {
        return Some(found);
    }
    // Half the time at most, so that a slow first build does not cost the whole verdict.
    let deadline = run
        .deadline
        .within(run.deadline.remaining() / 2)
        .within(tool.spec.timeout.map_or(Duration::MAX, |limit| limit.0));
    let checkout = Checkout::of(run.home, "before", &changes.base, deadline)
        .inspect_err(|error| tracing::debug!("{error:#}"))
        .ok()?;
    let there = |path: &Path| {
        path.strip_prefix(root)
            .map_or_else(|_| path.to_owned(), |rest| checkout.project.root.join(rest))
    };
    let program = tool
        .program
        .as_deref()
        .map(there)
        .filter(|program| program.exists())
        .or(tool.program.clone())?;
    let tool = Tool {
        dir: there(&tool.dir),
        root: checkout.project.root.clone(),
        bins: Vec::new(),
        ..tool.clone()
    };
    let files: Vec<_> =
        files.iter().map(|file| there(file)).filter(|file| file.is_file()).collect();
    let run_there = Run { env: &checkout.env, ..Run::new(&checkout.project, deadline) };
    let execute = |arguments: &[std::ffi::OsString]| {
        let job = run_there.with_env(
            command::job(&tool, &program, arguments),
            &programs::local_bins(&tool.dir, &tool.root),
        );
        job.run(deadline).map_err(|error| Trouble::new(&tool.name, error.to_string()))
    };
    let mut files: Vec<&Path> = files.iter().map(PathBuf::as_path).collect();
    if files.is_empty() && tool.dir.is_dir() {
        files.push(&tool.dir);
    }
    let mut found = check(&tool, &files, execute).ok()?;
    for finding in &mut found {
        finding.path = finding.path.strip_prefix(&tool.root).unwrap_or(&finding.path).to_owned();
        finding.message =
            finding.message.replace(&*tool.root.to_string_lossy(), &root.to_string_lossy());
    }
    let _ = state::save(&stored, &found);
    Some(found)
}
