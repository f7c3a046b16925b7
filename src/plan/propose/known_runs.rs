//! The commands that a project is known to run, in CI or as its own tasks.

use std::path::Path;

use super::hindrance::{Hindrance, HindranceKind};
use super::pattern::{fits, innermost};
use crate::plan::folder::Folder;
use crate::plan::tasks::{self, ProjectTask, TaskStep};
use crate::shell::{self, TypedWord};

/// Parts of the names of suites that are slow, need a running system, or are run by hand.
const SIDE_SUITES: &str = "*e2e*|*integration*|*acceptance*|*smoke*|*bench*|*fuzz*|*watch*|\
    *update*|*browser*|*docker*|*nightly*|*miri*|*wasm*";

pub struct KnownRun {
    pub step: TaskStep,
    /// Its CI job has a database or another service.
    pub needs_service: bool,
}

pub fn of_ci(root: &Path) -> Vec<KnownRun> {
    let tasks = tasks::of_ci(&Folder::at(root));
    let mut runs = Vec::new();
    for job in tasks.chunk_by(|one, next| (&one.file, &one.name) == (&next.file, &next.name)) {
        let mut needs_service = job[0].needs_services;
        for step in job.iter().filter(|it| is_usual(it)).flat_map(|it| tasks::steps(it, root)) {
            let hindrance = Hindrance::of(&step.words);
            needs_service |= hindrance.is_some_and(|it| it.kind == HindranceKind::NeedsService);
            runs.push(KnownRun { step, needs_service });
        }
    }
    runs
}

fn is_usual(task: &ProjectTask) -> bool {
    !is_side_suite(&task.name)
}

pub fn is_side_suite(name: &str) -> bool {
    fits(SIDE_SUITES, &name.to_lowercase())
}

/// The step as a line to type, unless it depends on a variable. An assignment that does is left out.
pub fn as_typed(step: &TaskStep) -> Option<String> {
    let is_unknown = |word: &String| word.contains(['$', '`']);
    let settings = step.words.iter().take_while(|word| shell::is_assignment(word)).count();
    let (settings, command) = step.words.split_at(settings);
    let setting = |word: &String| {
        let (name, value) = word.split_once('=').filter(|_| !is_unknown(word))?;
        Some(format!("{name}={}", TypedWord::literal(value).typed))
    };
    if command.iter().any(|word| is_unknown(word) || word.contains('*')) {
        return None;
    }
    let words = command.iter().map(|word| TypedWord::literal(word).typed);
    Some(settings.iter().filter_map(setting).chain(words).collect::<Vec<_>>().join(" "))
}

/// The file of the project that the step runs, as it is written there.
pub fn script_of<'a>(step: &'a TaskStep, files: &[&Path]) -> Option<&'a String> {
    innermost(&step.words).filter(|word| files.contains(&&*step.dir.join(word)))
}
