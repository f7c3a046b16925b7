//! The commands that a project is known to run, in CI or as its own tasks.

use std::path::{Path, PathBuf};

use super::pattern::{fits, innermost};
use super::testing::TESTINGS;
use crate::base::shell::{self, TypedWord, listed};
use crate::base::sys::fs;
use crate::project::folder::Folder;
use crate::project::tasks::{self, ProjectTask, TaskStep};

/// Parts of the names of suites that are slow, need a running system, or are run by hand.
const SIDE_SUITES: &str = "*e2e*|*integration*|*acceptance*|*smoke*|*bench*|*fuzz*|*watch*|\
    *update*|*browser*|*docker*|*nightly*|*miri*|*wasm*";

pub fn of_ci(root: &Path) -> Vec<TaskStep> {
    let tasks = tasks::of_ci(&Folder::at(root));
    tasks.iter().filter(|it| is_usual(it)).flat_map(|it| tasks::steps(it, root)).collect()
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

/// The project's shell script that the step runs or reads in, with its text.
pub fn shell_script(step: &TaskStep, root: &Path) -> Option<(PathBuf, String)> {
    let is_read_in = listed("source .", step.words.first()?);
    let name = if is_read_in { step.words.get(1) } else { innermost(&step.words) }?;
    let path = Some(fs::resolve(&step.dir.join(name))).filter(|path| path.starts_with(root))?;
    let text = fs::read_text(&path).ok()?;
    let language =
        crate::project::catalog::language_by_shebang(text.lines().next().unwrap_or_default());
    let is_shell = name.ends_with(".sh") || language.is_some_and(|it| it.name == "shell");
    // A build tool's wrapper can download that tool, and is the usual way to start it.
    let is_wrapper = TESTINGS.iter().any(|testing| testing.is_runner(&step.words));
    (is_shell && !is_wrapper).then(|| (path, without_opt_ins(&text)))
}

/// A script without the branches that run only if the person sets a variable.
fn without_opt_ins(script: &str) -> String {
    let mut open_indent = None;
    let is_kept = |line: &&str| {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        if open_indent == Some(indent) && fits("fi*|else*|elif*", code) {
            open_indent = None;
        } else if open_indent.is_none() && fits("if [[] -n *then|if [[][[] -n *then", code) {
            open_indent = Some(indent);
        }
        open_indent.is_none()
    };
    script.lines().filter(is_kept).collect::<Vec<_>>().join("\n")
}
