//! What `init` offers to write for a project.

mod choice;
mod coverage;
mod gate_files;
mod gates;
mod known_runs;
mod languages;
mod options;
mod package;
mod recipes;
mod testing;
mod unsuitable;
mod watching;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

pub use coverage::Coverage;
use coverage::Running;
pub use gates::ProposedGate;
use languages::{Survey, WorkingTools};

use crate::project::config::Config;
use crate::project::{Project, files_of};

/// The shallowest files are enough to show what a larger project uses.
const FILE_LIMIT: usize = 20_000;

pub struct Proposal {
    /// Test commands to ask the person about. They are never run unasked.
    pub gates: Vec<ProposedGate>,
    /// One line for each language, saying what will run after an edit.
    pub on_edit: Vec<String>,
    /// What the person should know, such as an ambiguity or a tool that is not installed.
    pub notes: Vec<String>,
    tools_text: String,
    files: Vec<PathBuf>,
    working_tools: WorkingTools,
}

impl Proposal {
    pub fn for_project(project: &Project, present: &[&Config]) -> Self {
        let mut files = files_of(project);
        let is_whole = files.len() <= FILE_LIMIT;
        files.truncate(FILE_LIMIT);
        let survey = Survey::of(project, &files, is_whole);
        let present = Vec::from_iter(present.iter().flat_map(|config| &config.gates));
        let (mut gates, mut gate_notes) = gates::propose(project, &files, &present);
        if is_whole {
            gate_files::add(&mut gates, &project.root, &files);
        }
        // One missing program may be both a formatter and a test runner.
        let is_told = |note: &String| {
            let (opening, _) = note.split_once(". ").unwrap_or((note, ""));
            survey.notes.values().any(|told| told.starts_with(opening))
        };
        gate_notes.retain(|note| !is_told(note));
        Self {
            gates,
            on_edit: survey.on_edit(),
            notes: survey.notes.values().cloned().chain(gate_notes).collect(),
            tools_text: survey.config_text(),
            files,
            working_tools: survey.working,
        }
    }

    /// What the project's hooks and CI run beyond its tools, the gates of `configs` and those `added`.
    pub fn coverage(
        &self,
        project: &Project,
        configs: &[&Config],
        added: &[ProposedGate],
        may_ask_programs: bool,
    ) -> Coverage {
        let dir = |gate: &ProposedGate| {
            project.root.iter().chain(gate.dir.iter().map(AsRef::as_ref)).collect()
        };
        let gates = declared(configs)
            .chain(added.iter().map(|gate| (dir(gate), gate.run.clone())))
            .collect();
        let (files, tools) = (&self.files, &self.working_tools);
        Coverage::of(&Running { project, files, tools, gates, may_ask_programs })
    }

    /// The text of a `formatters.toml` with the gates that the person accepted or gave.
    pub fn config_text(&self, gates: &[ProposedGate]) -> String {
        // Otherwise the names of the tools would fail the project's own check of spelling.
        let is_cspells = |file: &PathBuf| {
            file.file_name().is_some_and(|it| it.to_string_lossy().contains("cspell"))
        };
        let for_cspell = if self.files.iter().any(is_cspells) { "# cspell:disable\n" } else { "" };
        let mut text = format!(
            "{for_cspell}# What editgate runs. `editgate explain PATH` shows the tools for a file, and why.\n\
             version = 1\n\
             detect = true # a language not listed here gets the tools that the repository uses\n\
             {}\n\
             # A gate must pass before the agent finishes, and before a push.\n",
            self.tools_text
        );
        if gates.is_empty() {
            text.push_str("# [gate.tests]\n# run = \"your test command\"\n");
        }
        text + &gates_text(gates, [])
    }
}

/// What the project's hooks and CI run beyond its tools and the gates of `configs`, in sentences.
pub fn uncovered(
    project: &Project,
    files: &[PathBuf],
    configs: &[&Config],
    may_ask_programs: bool,
) -> Vec<String> {
    let files = &files[..files.len().min(FILE_LIMIT)];
    let (tools, gates) = (&WorkingTools::of(project, files), declared(configs).collect());
    Coverage::of(&Running { project, files, tools, gates, may_ask_programs }).uncovered()
}

fn declared(configs: &[&Config]) -> impl Iterator<Item = (PathBuf, String)> {
    configs.iter().flat_map(|it| &it.gates).map(|it| (it.dir.clone(), it.run.clone()))
}

/// A table for each gate, under a name that is not among those `taken`.
pub fn gates_text(gates: &[ProposedGate], taken: impl IntoIterator<Item = String>) -> String {
    let mut taken = BTreeSet::from_iter(taken);
    let table = |gate: &ProposedGate| {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let base = gate.name.replace(|c| !is_bare(c), "-");
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        let name =
            [base.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
        let mut text =
            format!("[gate.{}]\nrun = {}\n", name.unwrap_or_default(), quoted(&gate.run));
        if let Some(dir) = &gate.dir {
            let _ = writeln!(text, "dir = {}", quoted(dir));
        }
        for (key, patterns) in [("files", &gate.files), ("writes", &gate.writes)] {
            if !patterns.is_empty() {
                let _ = writeln!(text, "{key} = {}", languages::list(patterns));
            }
        }
        text + if gate.isolated { "isolated = true\n" } else { "" }
    };
    gates.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
