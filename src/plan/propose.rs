//! What `init` offers to write for a project.

use super::Project;

pub struct Proposal {
    /// Test commands to ask the person about. They are never run unasked.
    pub gates: Vec<ProposedGate>,
    /// One line for each language, saying what will run after an edit.
    pub on_edit: Vec<String>,
    /// What the person should know, such as an ambiguity or a tool that is not installed.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct ProposedGate {
    pub name: String,
    pub run: String,
    /// Relative to the project; `None` for its root.
    pub dir: Option<String>,
}

impl Proposal {
    pub fn for_project(_: &Project) -> Self {
        Self { gates: Vec::new(), on_edit: Vec::new(), notes: Vec::new() }
    }

    /// The text of a `formatters.toml` with the gates that the person accepted or gave.
    pub fn config_text(&self, gates: &[ProposedGate]) -> String {
        let gate = |gate: &ProposedGate| {
            format!("\n[gate.{}]\nrun = {}\n", gate.name, toml::Value::from(gate.run.as_str()))
        };
        format!("version = 1\n{}", gates.iter().map(gate).collect::<String>())
    }
}
