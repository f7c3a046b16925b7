//! The environment of a gate. It is the one that editgate was started with, as the agent's shell
//! is, and has a folder of the project's own programs added only if the line needs that.

use std::collections::BTreeSet;
use std::path::Path;

use super::environment::{Environment, python};
use super::folder::Folder;
use super::tasks::{self, TaskSource, TaskStep};
use crate::base::shell::{self, listed};
use crate::base::sys::fs::resolve;

/// These find the project's programs by themselves.
const MANAGERS: &str =
    "npm pnpm yarn bun npx bunx pnpx uv uvx poetry pdm pipenv hatch pixi bundle composer";
/// As a step of their own, these run commands that could not be read.
const RUN_ANYTHING: &str = "sh bash zsh dash . source eval make gmake just task mise rake \
    pre-commit prek lefthook hk";

pub fn gate_environment(root: &Path, dir: &Path, line: &str) -> Environment {
    let mut environment = Environment::at(root, dir);
    let steps = tasks::steps_of_line(line, &[], dir, root);
    let mut needed = BTreeSet::new();
    // The program that starts a task is no step.
    let starters = shell::commands(line).into_iter().map(|words| TaskStep::new(dir, words));
    let all = steps.iter().cloned().map(|it| (it, true)).chain(starters.map(|it| (it, false)));
    for (step, is_innermost) in all {
        for launched in shell::launched(&step.words) {
            let word = &step.words[launched.arguments - 1];
            let found = environment.find(&launched.program).filter(|it| environment.owns(it));
            // On Windows, the word may leave out `.exe` or `.cmd`.
            let named = resolve(&step.dir.join(word));
            let is_installed = found
                .map(|it| resolve(&it))
                .is_some_and(|it| it == named || cfg!(windows) && it.with_extension("") == named);
            let is_script = word.contains('/') && !is_installed;
            let is_unread = is_script || word.contains('$') || listed(RUN_ANYTHING, word);
            if is_unread && is_innermost {
                needed.extend(environment.bins().iter().cloned());
            }
            let bin = environment.find(word).and_then(|it| Some(it.parent()?.to_owned()));
            let is_provided = |bin: &Path| bin.ends_with(".bin") && is_in_package_script(&step);
            // A project may have its manager among its packages, but the shell uses its own.
            let is_copy = |bin: &Path| {
                let holds_packages = bin.ends_with(".bin") || python::around(bin).is_some();
                listed(MANAGERS, word) && holds_packages && which::which(word).is_ok()
            };
            needed.extend(bin.filter(|it| !word.contains('/') && !is_provided(it) && !is_copy(it)));
            if listed(MANAGERS, &launched.program) {
                break;
            }
        }
    }
    if !steps.is_empty() {
        environment.keep_bins(root, &needed);
    }
    environment
}

fn is_in_package_script(step: &TaskStep) -> bool {
    let all = tasks::in_folder(&Folder::at(&step.dir));
    all.iter().any(|it| it.source == TaskSource::Package && Some(&it.name) == step.task.as_ref())
}
