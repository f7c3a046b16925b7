//! Compares what a project's hooks and CI run with what editgate runs. Each difference becomes a
//! proposed gate, or is named with its reason.

mod commands;
mod hooks;
mod lockfiles;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

use super::gates::ProposedGate;
use super::known_runs::is_test_runner;
use crate::base::model::text::in_a_row;
use crate::base::shell::{self, CommandPattern, any_fits, listed};
use crate::checks::hook_runner::RUNNERS;
use crate::project::Project;
use crate::project::catalog::{BuiltInTool, TOOLS, ecosystems};
use crate::project::environment::Environment;
use crate::project::tasks::{self, TaskStep};
use crate::tools::detect::OwnCommand;

/// These change what a test runner prints, and not what it decides.
const OUTPUT_OPTIONS: &str = "-v -vv -q -ra --verbose --quiet --no-fail-fast --color --tb --";

/// What editgate runs in a project.
pub struct Running<'a> {
    pub project: &'a Project,
    pub files: &'a [PathBuf],
    /// The installed tools, each with the folders of its files.
    pub tools: &'a BTreeMap<String, BTreeSet<PathBuf>>,
    /// The folder and the line of each gate.
    pub gates: Vec<(PathBuf, String)>,
    /// Whether the project is trusted, so that its programs may be asked for their version.
    pub may_ask_programs: bool,
}

#[derive(Default)]
pub struct Coverage {
    /// Each with what it would cover.
    pub gates: Vec<(ProposedGate, String)>,
    /// What no gate can be proposed for, by the place that runs it and the reason.
    left: Vec<(String, String, Vec<String>)>,
}

impl Coverage {
    pub fn of(running: &Running) -> Self {
        let mut comparison = Comparison::new(running);
        comparison.lockfiles();
        comparison.hook_runners();
        comparison.commands();
        comparison.coverage
    }

    /// A sentence for each thing that the project runs and editgate does not.
    pub fn uncovered(&self) -> Vec<String> {
        let proposed = |(gate, what): &(ProposedGate, String)| {
            format!("{what}: `editgate init --yes` adds the gate {:?} for that.", gate.name)
        };
        let left = |(place, reason, names): &(String, String, Vec<String>)| {
            format!("{} in {place}: {reason}.", names.join(", "))
        };
        self.gates.iter().map(proposed).chain(self.left.iter().map(left)).collect()
    }
}

struct Comparison<'a> {
    running: &'a Running<'a>,
    /// The commands of the gates, those that are proposed included.
    gate_steps: Vec<TaskStep>,
    /// The commands that the check of a lockfile stands for.
    stood_for: Vec<CommandPattern>,
    coverage: Coverage,
}

/// One of the lists of commands in the ecosystems' files.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct CommandList {
    commands: Vec<CommandPattern>,
    #[serde(default)]
    actions: String,
}

impl CommandList {
    fn named(table: &str) -> Self {
        ecosystems::sections(table).map(|it| it.parse::<Self>()).fold(
            Self::default(),
            |all, next| Self {
                commands: [all.commands, next.commands].concat(),
                actions: all.actions + &next.actions,
            },
        )
    }

    fn has(&self, words: &[String]) -> bool {
        any_fits(&self.commands, words)
    }
}

static PLUMBING: LazyLock<CommandList> = LazyLock::new(|| CommandList::named("plumbing"));
static QUICK_CHECKS: LazyLock<CommandList> = LazyLock::new(|| CommandList::named("quick-check"));
static ABOUT_THE_COMMIT: LazyLock<CommandList> =
    LazyLock::new(|| CommandList::named("about-the-commit"));
const ABOUT_THE_COMMIT_REASON: &str = "it is about the commit itself, and runs when one is made";

impl<'a> Comparison<'a> {
    fn new(running: &'a Running<'a>) -> Self {
        let (gate_steps, stood_for, coverage) = Default::default();
        let mut this = Self { running, gate_steps, stood_for, coverage };
        running.gates.iter().for_each(|(dir, run)| this.add_steps(dir, run));
        this
    }

    fn root(&self) -> &'a Path {
        &self.running.project.root
    }

    fn add_steps(&mut self, dir: &Path, run: &str) {
        let steps = tasks::steps_of_line(run, &[], dir, self.root());
        self.gate_steps
            .extend(tasks::through_scripts(steps, self.root(), is_test_runner, |_| true));
    }

    /// `gate.name` gets the folder's name before it.
    fn propose(&mut self, mut gate: ProposedGate, dir: &Path, what: String) {
        self.add_steps(dir, &gate.run);
        gate.dir = (dir != self.root()).then(|| self.running.project.show(dir));
        gate.name = gate.dir.iter().chain([&gate.name]).cloned().collect::<Vec<_>>().join("-");
        self.coverage.gates.push((gate, what));
    }

    fn leave(&mut self, name: String, place: &str, reason: impl Into<String>) {
        let (left, reason) = (&mut self.coverage.left, reason.into());
        if left.iter().any(|(.., names)| names.contains(&name)) {
            return;
        }
        match left.iter_mut().find(|it| it.0 == place && it.1 == reason) {
            Some((.., names)) => names.push(name),
            None => left.push((place.to_owned(), reason, vec![name])),
        }
    }

    fn runs_tool(&self, tool: &BuiltInTool, dir: &Path) -> bool {
        // The entry that is named after a program does all of that program's jobs.
        let folders =
            [tool.name, tool.program].into_iter().filter_map(|it| self.running.tools.get(it));
        folders.flatten().any(|folder| folder.starts_with(dir))
    }

    /// Whether editgate runs this command, or one that does the same job.
    fn covers(&self, step: &TaskStep) -> bool {
        tools_in(step).any(|tool| self.runs_tool(tool, &step.dir))
            || any_fits(&self.stood_for, &step.words)
            || self.gate_steps.iter().any(|own| own.dir == step.dir && gist(own) == gist(step))
    }

    /// The words of the gate's command that starts one of these hook runners.
    fn gate_with_runner(&self, runners: &str) -> Option<Vec<String>> {
        let starts = |step: &&TaskStep| starts_one_of(step, runners);
        self.gate_steps.iter().find(starts).map(|step| step.words.clone())
    }

    /// Why a line cannot start in this folder.
    fn missing_program(&self, words: &[String], dir: &Path) -> Option<String> {
        let program = words.iter().find(|word| !shell::is_assignment(word))?;
        let is_found = Environment::at(self.root(), dir).find(program).is_some();
        (!is_found).then(|| {
            format!("{program} is not installed here; run `editgate init` again once it is")
        })
    }
}

fn tools_in(step: &TaskStep) -> impl Iterator<Item = &'static BuiltInTool> {
    TOOLS.iter().filter(|tool| OwnCommand::in_step(step, tool).is_some())
}

fn starts_one_of(step: &TaskStep, programs: &str) -> bool {
    shell::launched(&step.words).iter().any(|it| listed(programs, &it.program))
}

/// Whether the step cannot refuse a change, or only starts hooks, which are compared one by one.
fn is_plumbing(step: &TaskStep) -> bool {
    let last = shell::launched(&step.words).pop();
    let Some(words) = last.and_then(|it| step.words.get(it.arguments.checked_sub(1)?..)) else {
        return true;
    };
    PLUMBING.has(words)
        || step.words.iter().all(|word| shell::is_assignment(word))
        || starts_one_of(step, RUNNERS)
        || starts_one_of(step, "lint-staged editgate")
}

/// A command without its launchers, and without the words that cannot change its result or be known.
fn gist(step: &TaskStep) -> Option<(String, BTreeSet<&String>)> {
    let last = shell::launched(&step.words).pop()?;
    let counts = |word: &&String| {
        !word.contains('$')
            && *word != "{files}"
            && !listed(OUTPUT_OPTIONS, shell::option_name(word))
    };
    Some((last.program, step.words[last.arguments..].iter().filter(counts).collect()))
}

fn hooks_in(names: impl IntoIterator<Item = impl AsRef<str>>, file: &str) -> String {
    format!("{} in {file}", in_a_row(names))
}
