//! Finds a generator by what CI does after it: a step that fails if files have changed.

use std::path::Path;

use super::kinds::is_plumbing;
use crate::base::shell::fits;
use crate::project::tasks::{self, TaskStep};

const GENERATING: &str = "*generat*|*codegen*|gen|gen[-_:.]*|*[-_:/.]gen|*[-_:/]gen[-_:.]*|sqlc|protoc|mockgen|mockery|openapi-ts";

/// The paths that the step makes, or a catch-all, if one of the `later` steps compares them.
pub fn output(step: &TaskStep, later: &[TaskStep], root: &Path) -> Option<Vec<String>> {
    let later = tasks::through_scripts(later.to_vec(), root, |_| false, |_| false);
    let (at, paths) =
        later.iter().enumerate().find_map(|(at, it)| Some((at, compared_paths(it)?)))?;
    // A build is a generator too if its result is committed, as that of a GitHub action is.
    let is_just_before = paths != ["*"] && later[..at].iter().all(is_plumbing);
    (has_generators_name(step) || is_just_before).then_some(paths)
}

/// Whether it is a script that does no more than look for changed files.
pub fn only_compares(step: &TaskStep, root: &Path) -> bool {
    let inner = tasks::in_script(step, root).unwrap_or_default();
    inner.iter().all(is_plumbing) && inner.iter().any(|it| compared_paths(it).is_some())
}

fn has_generators_name(step: &TaskStep) -> bool {
    step.words.iter().take(4).chain(&step.task).any(|word| fits(GENERATING, &word.to_lowercase()))
}

/// If the step fails when files have changed: their paths, or a catch-all.
fn compared_paths(step: &TaskStep) -> Option<Vec<String>> {
    let line = step.words.join(" ");
    let is_diff = fits("*git *diff*--exit-code*|*git *diff*--quiet*", &line);
    (is_diff || fits("*git status *--porcelain*|*git status -s*", &line)).then_some(())?;
    let after = step.words.iter().skip_while(|word| *word != "diff").skip(1);
    let paths =
        after.filter(|word| !word.starts_with('-') && *word != "." && step.dir.join(word).exists());
    let paths: Vec<_> = paths.map(|path| path.trim_start_matches("./").to_owned()).collect();
    Some(if paths.is_empty() { vec!["*".to_owned()] } else { paths })
}
