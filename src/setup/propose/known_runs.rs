//! The commands that a project is known to run, in CI or as its own tasks.

use std::path::Path;

use super::testing::TESTINGS;
use crate::base::shell::{self, TypedWord, fits, innermost};
use crate::project::folder::Folder;
use crate::project::tasks::{self, ProjectTask, TaskStep};

/// Parts of the names of suites that are slow, need a running system, or are run by hand.
const SIDE_SUITES: &str = "*e2e*|*integration*|*acceptance*|*smoke*|*bench*|*fuzz*|*watch*|\
    *update*|*browser*|*docker*|*nightly*|*miri*|*wasm*";

pub fn of_ci(root: &Path) -> Vec<TaskStep> {
    usual_steps(&tasks::of_ci(&Folder::at(root)), root)
}

pub fn usual_steps(tasks: &[ProjectTask], root: &Path) -> Vec<TaskStep> {
    let usual = tasks.iter().filter(|task| !is_side_suite(&task.name));
    usual.flat_map(|task| tasks::steps(task, root)).collect()
}

/// This includes a build tool's wrapper script, which is not read: it can download that tool, but
/// is the usual way to start it.
pub fn is_test_runner(step: &TaskStep) -> bool {
    TESTINGS.iter().any(|testing| testing.is_runner(&step.words))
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
