//! The `formatters.toml` that `init` writes, and the others that its wiring must serve.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use super::{Rewrite, file};
use crate::config::{Config, FILE_NAME};
use crate::model::Deadline;
use crate::plan::Project;
use crate::plan::propose::{Proposal, ProposedGate};
use crate::sys::fs::path_from_bytes;
use crate::sys::git::{self, Git};

/// Writes the root's file if there is none, or adds `gates` to the end of it.
pub fn write(
    project: &Project,
    proposal: &Proposal,
    gates: &[ProposedGate],
) -> Result<(Rewrite, Config)> {
    let path = project.root.join(FILE_NAME);
    let before = file::read(&path)?;
    let after = match &before {
        None => proposal.config_text(gates),
        Some(text) if gates.is_empty() => text.clone(),
        Some(text) => {
            let start = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let added = start.to_owned() + &gates.iter().map(section).collect::<String>();
            text.clone() + &added.replace('\n', file::line_ending(text))
        }
    };
    let config = Config::parse(&project.root, after.trim_start_matches('\u{feff}'))
        .map_err(|problem| anyhow!(problem.with_caret(&project.root)))?;
    Ok((Rewrite::new(&path, before, Some(after)), config))
}

fn section(gate: &ProposedGate) -> String {
    let quoted = |text: &String| toml::Value::from(text.as_str());
    let is_bare = gate.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let name = if is_bare { gate.name.clone() } else { quoted(&gate.name).to_string() };
    let dir = gate.dir.as_ref().map(|dir| format!("dir = {}\n", quoted(dir))).unwrap_or_default();
    format!("\n[gate.{name}]\nrun = {}\n{dir}", quoted(&gate.run))
}

/// The root's configuration, which must have no mistake in it.
pub fn at_root(project: &Project) -> Result<Arc<Config>> {
    let config = project.config_for(&project.root);
    let problem = config.as_ref().map_or_else(Some, |config| config.problems.first());
    if let Some(problem) = problem {
        bail!(problem.with_caret(&project.root));
    }
    config.map_err(|problem| anyhow!(problem.summary(&project.root)))
}

/// The usable configurations in folders below the root, as far as git knows them.
pub fn nested(project: &Project) -> Vec<Arc<Config>> {
    let pattern = format!("*/{FILE_NAME}");
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", &pattern];
    let listing = Git::new(&project.root, Deadline::never()).bytes(list).unwrap_or_default();
    let load = |name| project.config_in(project.root.join(path_from_bytes(name)).parent()?)?.ok();
    git::records(&listing).filter_map(load).collect()
}
