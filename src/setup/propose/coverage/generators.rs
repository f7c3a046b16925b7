//! Finds a generator by what CI does after it: a step that fails if files have changed.

use std::path::Path;

use super::kinds::{is_plumbing, obstacle_in, starts_one_of, task_of};
use crate::base::shell::fits;
use crate::project::tasks::{self, TaskStep};
use crate::setup::propose::known_runs::{as_typed, is_test_runner};

const GENERATING: &str = "*generat*|*codegen*|gen|gen[-_:.]*|*[-_:/.]gen|*[-_:/]gen[-_:.]*|sqlc|protoc|mockgen|mockery|openapi-ts";

pub struct Generator {
    /// Every step up to the comparison, since one may format what another has made. `None` if that
    /// cannot be written as one line.
    pub line: Option<String>,
    /// The paths that are compared, or a catch-all.
    pub writes: Vec<String>,
}

impl Generator {
    /// The generator that the first of these steps is, if a later one compares its output.
    pub fn at_start_of(steps: &[TaskStep], root: &Path) -> Option<Self> {
        let comparison = |step: &TaskStep| {
            let inner = tasks::through_scripts(vec![step.clone()], root, |_| false, |_| false);
            inner.iter().find_map(compared_paths)
        };
        let later = steps.iter().enumerate().skip(1);
        let (end, writes) = later.into_iter().find_map(|(at, it)| Some((at, comparison(it)?)))?;
        // A build is a generator too if its result is committed, as that of a GitHub action is.
        let is_just_before = writes != ["*"] && steps[1..end].iter().all(is_plumbing);
        (has_generators_name(&steps[0]) || is_just_before)
            .then(|| Self { line: as_one_line(&steps[..end], root), writes })
    }
}

/// A task stands for its steps, unless it has the comparison too.
fn as_one_line(steps: &[TaskStep], root: &Path) -> Option<String> {
    let (mut parts, mut inside_task) = (Vec::new(), Vec::<TaskStep>::new());
    for step in steps.iter().filter(|it| !starts_one_of(it, "git echo set")) {
        let is_harmless =
            obstacle_in(std::slice::from_ref(step)).is_none() && !is_test_runner(step);
        (is_harmless && step.is_dir_known && step.dir == steps[0].dir).then_some(())?;
        if inside_task.iter().any(|it| it.words == step.words) {
            continue;
        }
        let task = task_of(step).map(|(task, line)| (tasks::steps(&task, root), line));
        let is_safe = |all: &[TaskStep]| {
            all.iter().any(|it| it.words == step.words)
                && all.iter().all(|it| compared_paths(it).is_none())
                && obstacle_in(all).is_none()
        };
        match task.filter(|(all, _)| is_safe(all)) {
            Some((all, line)) => {
                inside_task = all;
                parts.push(line);
            }
            None => parts.push(as_typed(step)?),
        }
    }
    Some(parts.join(" && "))
}

/// Whether the first of these steps is in a task whose name says that it generates, and is compared.
pub fn is_named_task(steps: &[TaskStep], root: &Path) -> bool {
    steps[0].task.as_ref().is_some_and(|name| fits(GENERATING, &name.to_lowercase()))
        && !starts_one_of(&steps[0], "git echo set")
        && Generator::at_start_of(steps, root).is_some()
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
