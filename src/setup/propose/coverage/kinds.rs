//! What kind of command a step of a hook or of CI is, by the lists in the ecosystems' files.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::model::text::pattern;
use crate::base::shell::{self, CommandPattern, any_fits, fits, listed};
use crate::base::sys::fs;
use crate::checks::hook_runner::RUNNERS;
use crate::project::catalog::{BuiltInTool, TOOLS, ecosystems};
use crate::project::folder::Folder;
use crate::project::tasks::{self, ProjectTask, TaskStep};
use crate::setup::propose::unsuitable::{Cause, Unsuitable};
use crate::tools::detect::OwnCommand;

/// These change what a test runner prints, and not what it decides.
const OUTPUT_OPTIONS: &str = "-v -vv -q -ra --verbose --quiet --no-fail-fast --color --tb --";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CommandList {
    commands: Vec<CommandPattern>,
    /// Programs that count only at the start of a command, since `pnpm test` is not `test`.
    utilities: String,
    /// Patterns for the names of GitHub's actions.
    actions: String,
    /// The built-in tool that the commands run.
    tool: String,
}

type Lists = LazyLock<Vec<CommandList>>;

static PLUMBING: Lists = LazyLock::new(|| lists("plumbing"));
static QUICK_CHECKS: Lists = LazyLock::new(|| lists("quick-check"));
static ABOUT_THE_COMMIT: Lists = LazyLock::new(|| lists("about-the-commit"));
static RUNS_TOOL: Lists = LazyLock::new(|| lists("runs-tool"));

fn lists(table: &str) -> Vec<CommandList> {
    ecosystems::sections(table).map(|section| section.parse()).collect()
}

fn is_among(lists: &[CommandList], words: &[String]) -> bool {
    lists.iter().any(|list| any_fits(&list.commands, words))
}

pub fn is_quick_check(words: &[String]) -> bool {
    is_among(&QUICK_CHECKS, words)
}

pub fn is_about_commit(words: &[String]) -> bool {
    is_among(&ABOUT_THE_COMMIT, words)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum CommitTie {
    /// It stages what it has made.
    Stages,
    /// It makes no sense without a commit, or would stash.
    Needs,
}

/// A script that is not for a shell can only be searched for the words of git's commands.
pub fn tie_to_commit(step: &TaskStep) -> Option<CommitTie> {
    let scripts = step.words.iter().filter(|it| fits("*.js|*.[cm][jt]s|*.ts|*.py|*.rb|*.php", it));
    let texts = scripts.filter_map(|name| fs::read_text(&step.dir.join(name)).ok());
    let text = texts.chain([step.words.join(" ") + " "]).collect::<Vec<_>>().join("\n");
    let needs_commit = pattern!(r#"git["', \[]+(stash|commit|push)[^-\w]|--(cached|staged)"#);
    if is_about_commit(&step.words) || needs_commit.is_match(&text) {
        return Some(CommitTie::Needs);
    }
    pattern!(r#"git["', \[]+(add|update-index)[^-\w]"#).is_match(&text).then_some(CommitTie::Stages)
}

/// Whether the step cannot refuse a change, or only starts hooks, which are compared one by one.
pub fn is_plumbing(step: &TaskStep) -> bool {
    let programs = shell::launched(&step.words).into_iter().map(|it| it.program);
    let first = programs.into_iter().find(|it| !listed("sudo env xargs time command exec", it));
    // A word of the shell's own, or what is left of a line that could not be read.
    let is_no_program = |name: &str| !name.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    first.is_none_or(|name| {
        is_no_program(&name) || PLUMBING.iter().any(|it| listed(&it.utilities, &name))
    }) || is_among(&PLUMBING, &step.words)
        || starts_one_of(step, RUNNERS)
        || starts_one_of(step, "lint-staged editgate")
}

pub fn is_plumbing_action(name: &str) -> bool {
    PLUMBING.iter().any(|list| fits(&list.actions, &name.to_lowercase()))
}

/// The built-in tools that the step runs.
pub fn tools_in(step: &TaskStep) -> impl Iterator<Item = &'static BuiltInTool> {
    TOOLS.iter().filter(|tool| {
        OwnCommand::in_step(step, tool).is_some()
            || RUNS_TOOL
                .iter()
                .any(|it| it.tool == tool.name && any_fits(&it.commands, &step.words))
    })
}

/// Why these steps must not run unattended. A gate may rewrite files, so that is no reason.
pub fn obstacle_in(steps: &[TaskStep]) -> Option<String> {
    let causes = steps.iter().filter_map(|step| Some(Unsuitable::of(&step.words)?.cause));
    Some(Unsuitable::from(causes.filter(|it| *it != Cause::Rewrites).min()?).to_string())
}

/// The innermost task that has the step, and the line that starts it.
pub fn task_of(step: &TaskStep) -> Option<(ProjectTask, String)> {
    let all = tasks::in_folder(&Folder::at(&step.dir));
    let mut named = all.iter().filter(|it| Some(&it.name) == step.task.as_ref());
    named.find_map(|it| Some((it.clone(), shell::quoted(&it.command()?))))
}

pub fn starts_one_of(step: &TaskStep, programs: &str) -> bool {
    shell::launched(&step.words).iter().any(|it| listed(programs, &it.program))
}

/// A command without its launchers, and without the words that cannot change its result or be known.
pub fn gist(step: &TaskStep) -> Option<(String, BTreeSet<&String>)> {
    let last = shell::launched(&step.words).pop()?;
    let counts = |word: &&String| {
        !word.contains('$')
            && *word != "{files}"
            && !listed(OUTPUT_OPTIONS, shell::option_name(word))
    };
    Some((last.program, step.words[last.arguments..].iter().filter(counts).collect()))
}
