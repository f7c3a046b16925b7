//! Compares what a project's hooks and CI run with what editgate runs. Each difference becomes a
//! proposed gate, or is named with its reason.

mod commands;
mod generators;
mod hooks;
mod kinds;
mod left_alone;
mod lockfiles;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use kinds::{gist, starts_one_of, tools_in};

use super::gates::ProposedGate;
use super::known_runs::is_test_runner;
use super::languages::WorkingTools;
use crate::base::model::text::in_a_row;
use crate::base::shell::{self, CommandPattern, any_fits, listed};
use crate::project::Project;
use crate::project::catalog::BuiltInTool;
use crate::project::environment::Environment;
use crate::project::tasks::{self, TaskStep};

/// What editgate runs in a project.
pub struct Running<'a> {
    pub project: &'a Project,
    pub files: &'a [PathBuf],
    pub tools: &'a WorkingTools,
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
        comparison.name_what_is_left_alone();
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
    /// A hook or CI runs one of editgate's tools.
    shares_a_tool: bool,
    /// The files that editgate's tools leave alone, by their pattern.
    left_alone: BTreeMap<String, Vec<&'a Path>>,
    /// The patterns that some gate does check.
    checked: BTreeSet<String>,
    coverage: Coverage,
}

const ABOUT_THE_COMMIT_REASON: &str = "it is about the commit itself, and runs when one is made";

impl<'a> Comparison<'a> {
    fn new(running: &'a Running<'a>) -> Self {
        let (gate_steps, stood_for, shares_a_tool, checked, coverage) = Default::default();
        let left_alone = left_alone::files(running);
        let mut this =
            Self { running, gate_steps, stood_for, shares_a_tool, left_alone, checked, coverage };
        running.gates.iter().for_each(|(dir, run)| this.add_line(dir, run));
        this
    }

    fn root(&self) -> &'a Path {
        &self.running.project.root
    }

    fn add_line(&mut self, dir: &Path, run: &str) {
        self.add_steps(tasks::steps_of_line(run, &[], dir, self.root()));
    }

    fn add_steps(&mut self, steps: Vec<TaskStep>) {
        self.gate_steps
            .extend(tasks::through_scripts(steps, self.root(), is_test_runner, |_| true));
    }

    /// `gate.name` gets the folder's name before it.
    fn propose(&mut self, mut gate: ProposedGate, dir: &Path, what: String) {
        self.add_line(dir, &gate.run);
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
        [tool.name, tool.program].iter().any(|name| self.running.tools.has_files_in(name, dir))
    }

    fn note_shared_tools(&mut self, steps: &[TaskStep]) {
        let steps = tasks::through_scripts(steps.to_vec(), self.root(), is_test_runner, |_| false);
        self.shares_a_tool |= steps.iter().any(|step| self.runs_tool_of(step));
    }

    fn runs_tool_of(&self, step: &TaskStep) -> bool {
        tools_in(step).any(|tool| self.runs_tool(tool, &step.dir))
    }

    /// Whether editgate runs this command, or one that does the same job.
    fn covers(&self, step: &TaskStep) -> bool {
        self.runs_tool_of(step)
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
        let first = words.iter().find(|word| !shell::is_assignment(word))?;
        // These would download the program that they are given.
        let fetches = listed("npx bunx pnpx uvx pipx", first) || words.iter().any(|it| it == "dlx");
        let given = shell::launched(words).pop().filter(|_| fetches).map(|it| it.program);
        let environment = Environment::at(self.root(), dir);
        let missing =
            [first].into_iter().chain(&given).find(|it| environment.find(it).is_none())?;
        Some(format!("{missing} is not installed here; run `editgate init` again once it is"))
    }
}

fn hooks_in(names: impl IntoIterator<Item = impl AsRef<str>>, file: &str) -> String {
    format!("{} in {file}", in_a_row(names))
}
