//! Sets aside the clean files of a large set in a few runs, rather than one run for each.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use super::execute::execute;
use super::outcome::Task;
use super::{FilePlan, Tool, cache, command};
use crate::base::model::Deadline;
use crate::base::state::log;
use crate::base::sys::process::Exit;
use crate::base::sys::{fs, parallel, paths};
use crate::project::catalog::{self, Scope};
use crate::project::source;

/// For fewer files, a batch saves too little to risk running them twice.
const FEWEST_FILES: usize = 3;
const MOST_ROUNDS: usize = 3;
/// A batch has the time of one edit for each so many files.
const FILES_IN_ONE_TIMEOUT: usize = 200;

/// A file that the cache does not know to be clean under one tool.
struct Candidate<'a> {
    plan_index: usize,
    file: &'a Path,
    timeout: Duration,
    tool: &'a Tool,
    entry: Option<cache::CacheEntry<'a>>,
    /// Of the text that was looked up.
    digest: u64,
}

/// For each plan, whether its file is known to be clean under all its tools of file scope.
pub fn clean_files(plans: &[&FilePlan], deadline: Deadline) -> Vec<bool> {
    let numbered: Vec<_> = plans.iter().copied().enumerate().collect();
    let width = parallel::width_for(plans.len());
    let candidates =
        parallel::map(&numbered, width, |(index, plan)| candidates(*index, plan, deadline));
    let mut open: Vec<_> =
        candidates.iter().map(|candidates| candidates.as_ref().map_or(1, Vec::len)).collect();

    let batches = batches(candidates.iter().flatten().flatten());
    for cleared in parallel::map(&batches, width, |batch| clear(batch, deadline)) {
        for plan_index in cleared {
            open[plan_index] -= 1;
        }
    }
    open.into_iter().map(|count| count == 0).collect()
}

/// What the cache leaves open, or `None` for a file that has to go the usual way.
fn candidates(
    plan_index: usize,
    plan: &FilePlan,
    deadline: Deadline,
) -> Option<Vec<Candidate<'_>>> {
    let (file, timeout) = (&*plan.path, plan.config.edit.timeout());
    let text = cache::TextSummary::of_file(plan).filter(|_| !deadline.has_passed())?;
    let digest = text.fingerprint;
    let fixers = plan.fixers.iter().map(|tool| (tool, Task::Fix { hold: false }));
    let checkers = plan.checkers.iter().map(|tool| (tool, Task::Check));
    let tools = fixers.chain(checkers).filter(|(tool, _)| tool.spec.scope == Scope::File);
    let candidates = tools.filter_map(|(tool, task)| {
        let entry = cache::CacheEntry::of_summary(tool, file, &text, task);
        let is_known = entry.as_ref().is_some_and(|entry| entry.is_clean(deadline.into()));
        (!is_known).then_some(Candidate { plan_index, file, timeout, tool, entry, digest })
    });
    Some(candidates.collect())
}

/// Groups the files that one run treats as their own runs would. black, for one, takes its
/// configuration from the folder that all its files have in common.
fn batches<'a>(candidates: impl Iterator<Item = &'a Candidate<'a>>) -> Vec<Vec<&'a Candidate<'a>>> {
    let mut groups = BTreeMap::<_, Vec<&Candidate>>::new();
    for candidate @ Candidate { tool, file, .. } in
        candidates.filter(|candidate| can_batch(candidate))
    {
        let alike = cache::context(tool, file).map(|context| context.digest).ok_or(file.parent());
        let mut arguments = screen_arguments(tool, &[file]);
        arguments.retain(|argument| argument != file.as_os_str());
        let Tool { program, dir, spec, .. } = tool;
        let how = (program, dir, &spec.env, &spec.command.0, &spec.check_command.0);
        let key = (&tool.name, how, arguments, alike);
        groups.entry(key).or_default().push(candidate);
    }
    let groups = groups
        .into_values()
        .filter(|group| group.len() >= FEWEST_FILES && screens_alike(group[0].tool));
    let split = |group: Vec<&'a Candidate<'a>>| {
        let batches = paths::batches(&group, usize::MAX, |candidate| candidate.file.as_os_str());
        batches.map(<[_]>::to_vec).collect::<Vec<_>>()
    };
    groups.flat_map(split).collect()
}

fn can_batch(Candidate { tool, file, .. }: &Candidate) -> bool {
    // A tool might escape any other name when it prints it, or read it as a pattern.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " /._-+@".contains(c);
    // Only the program of `command` has been located.
    let is_same_program = tool.spec.screen_command.0.first() == tool.spec.command.0.first();
    is_same_program && fs::relative(file, &tool.dir).chars().all(is_plain)
}

/// A built-in `screen-command` says nothing about a `command` that the user has changed.
fn screens_alike(Tool { name, spec, .. }: &Tool) -> bool {
    catalog::tool(name).map(catalog::BuiltInTool::spec).is_none_or(|built_in| {
        spec.screen_command != built_in.screen_command
            || (&spec.command, &spec.check_command) == (&built_in.command, &built_in.check_command)
    })
}

fn screen_arguments(tool: &Tool, files: &[&Path]) -> Vec<OsString> {
    command::arguments(tool, &tool.spec.screen_command.0, files, false)
}

/// Runs one batch, and returns the plans that it found clean.
fn clear(batch: &[&Candidate], deadline: Deadline) -> Vec<usize> {
    let is_unchanged = |candidate: &&Candidate| {
        source::read(candidate.file).is_ok_and(|text| cache::fingerprint(&text) == candidate.digest)
    };
    let clean =
        unnamed(batch.to_vec(), deadline).unwrap_or_default().into_iter().filter(is_unchanged);
    let mark = |candidate: &Candidate| {
        candidate.entry.iter().for_each(|entry| entry.mark_clean(None));
        candidate.plan_index
    };
    clean.map(mark).collect()
}

/// The files that a successful run does not name. A run that fails may have stopped early, so it
/// is repeated without the files that it named.
fn unnamed<'a>(
    mut batch: Vec<&'a Candidate<'a>>,
    deadline: Deadline,
) -> Option<Vec<&'a Candidate<'a>>> {
    let shares = batch.len().div_ceil(FILES_IN_ONE_TIMEOUT) as u32;
    // If it hangs, there must be time left for the files one by one.
    let limit = batch.first()?.timeout.saturating_mul(shares).min(deadline.remaining() / 2);
    let deadline = deadline.within(limit);
    for _ in 0..MOST_ROUNDS {
        let tool = batch.first()?.tool;
        let files: Vec<_> = batch.iter().map(|candidate| candidate.file).collect();
        let started = Instant::now();
        let output = execute(tool, &screen_arguments(tool, &files), deadline);
        log::record(&log::Entry {
            kind: log::Kind::Tool,
            root: &tool.root,
            name: &tool.name,
            subject: &format!("{} files", files.len()),
            outcome: "screened",
            elapsed: Some(started.elapsed()),
        });
        let output = output.ok()?;
        let said = (output.stdout.text() + &output.stderr.text()).replace('\\', "/");
        batch.retain(|candidate| !said.contains(&fs::relative(candidate.file, &tool.dir)));
        let succeeded = matches!(output.exit, Exit::Code(code) if tool.spec.is_success(code));
        if succeeded && !output.stdout.incomplete && !output.stderr.incomplete {
            return Some(batch);
        } else if batch.len() == files.len() {
            break;
        }
    }
    None
}
