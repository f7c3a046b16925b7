//! Tells old findings from new ones in the output of a gate that is given `{files}`. Such a gate
//! checks whole files, and the agent does not answer for what was wrong in them before.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::check::Check;
use super::context::RunContext;
use super::outcome::Failure;
use super::{earlier, given};
use crate::base::model::text::pattern;
use crate::base::model::{Earlier, Finding, lines};
use crate::git::tree::Changes;
use crate::project::source;
use crate::tools::findings;

/// The failure without its old findings, and whether nothing else is wrong. `None` if that needs a
/// run, and none may start.
pub fn sift(
    context: &RunContext,
    checks: &[Check],
    at: usize,
    failure: &Failure,
) -> Option<(Failure, bool)> {
    let (mut left, starts) = (failure.clone(), &context.comparison.starts);
    let is_comparable = !context.comparison.is_start_unknown
        && failure.need.is_none()
        && given::lines(&checks[at]).len() == 1;
    let Some(output) = failure.results.plain_output().filter(|_| is_comparable) else {
        return Some((left, false));
    };
    let each = starts.iter().map(|start| old_in(context, checks, at, output, start));
    let each: Vec<_> = each.collect::<Option<_>>()?;
    let is_all_old = !each.is_empty() && each.iter().all(|(_, is_all)| *is_all);
    let old = each.into_iter().map(|(old, _)| old).reduce(|one, other| &one & &other);
    let old = old.unwrap_or_default();
    left.results.map_text(|text| {
        text.split_inclusive('\n').filter(|line| !old.contains(line.trim())).collect()
    });
    Some((left, is_all_old))
}

/// The lines of the output that are old findings, and whether the earlier tree printed all the rest too.
fn old_in(
    context: &RunContext,
    checks: &[Check],
    at: usize,
    output: &str,
    start: &Changes,
) -> Option<(BTreeSet<String>, bool)> {
    let (check, root) = (&checks[at], &context.project.root);
    let gate = check.gate()?;
    let earlier = |path: &PathBuf| start.earlier(path.strip_prefix(root).unwrap_or(path));
    let mut files = Vec::new();
    let mut may_be_old = false;
    for path in &check.given {
        let name = given::name(path, &gate.dir);
        let found = findings_in(output, &name);
        if let Some(Earlier::Text(before)) = (!found.is_empty()).then(|| earlier(path))
            && let Ok(text) = source::read(path)
        {
            let mut added = lines::changes(&before, &text);
            added.retain(|hunk| hunk.old.is_empty());
            may_be_old |= !found.iter().all(|it| findings::is_on_edited_line(it, &added));
            files.push((name, found, text, before));
        }
    }
    if !may_be_old {
        return Some(<_>::default());
    }

    // An edit can break a line that it does not touch, so only a run on the earlier text can tell.
    let existed = |path: &&PathBuf| {
        path.strip_prefix(root).is_ok_and(|it| !start.paths.contains(it) || start.existed(it))
    };
    let line = given::lines_for(gate, check.given.iter().filter(existed)).swap_remove(0);
    let before = earlier::of_line(context, checks, at, &line, start, Duration::MAX)?;
    let Some(said_before) = before.failure().and_then(|it| it.results.plain_output()) else {
        return Some(<_>::default());
    };
    let (mut old, mut placed) = (BTreeSet::new(), BTreeSet::new());
    for (name, found, text, before) in files {
        let known = findings_in(said_before, &name);
        let new = findings::new_only(found.clone(), &text, Some(&known), &before);
        old.extend(found.iter().filter(|it| !new.contains(it)).map(|it| it.message.clone()));
        placed.extend(found.into_iter().map(|it| it.message));
    }
    let gist = |line: &str| line.trim().replace(|c: char| c.is_ascii_digit(), "");
    let known: BTreeSet<_> = said_before.lines().map(gist).collect();
    let is_known = |line: &str| match placed.contains(line) {
        true => old.contains(line),
        false => known.contains(&gist(line)),
    };
    let is_all_old = !old.is_empty() && output.lines().map(str::trim).all(is_known);
    Some((old, is_all_old))
}

/// Each line that gives a position in the file, as `name:12` or `name(12,` does.
fn findings_in(output: &str, name: &str) -> Vec<Finding> {
    let finding = |line: &str| {
        let (before, after) = line.split_once(name)?;
        let is_whole = !before
            .trim_end_matches("./")
            .ends_with(|c: char| c.is_alphanumeric() || "/_-.".contains(c));
        let number =
            pattern!(r"^[:(](\d+)").captures(after).filter(|_| is_whole)?[1].parse().ok()?;
        Some(Finding { line: number, message: line.trim().to_owned(), ..Finding::default() })
    };
    output.lines().filter_map(finding).collect()
}
