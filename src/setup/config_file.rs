//! The `formatters.toml` that `init` writes, and the others that its wiring must serve.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::file::{self, Rewrite};
use super::propose::{Proposal, ProposedGate, gates_text};
use crate::base::model::Deadline;
use crate::base::sys::fs::path_from_bytes;
use crate::base::sys::git::{self, Git};
use crate::project::config::{Config, ConfigError, FILE_NAME, LOCAL_FILE_NAME};
use crate::project::{Loaded, Project};

/// Writes the root's file if there is none, or adds `gates` to the end of it.
pub fn write(
    project: &Project,
    proposal: &Proposal,
    gates: &[ProposedGate],
) -> Result<(Rewrite, Config)> {
    let path = project.root.join(FILE_NAME);
    let before = file::read(&path)?;
    let fresh = proposal.config_text(gates);
    let after = match &before {
        None => fresh,
        // As `init` left it without a gate, so the example gate makes way.
        Some(text) if *text == proposal.config_text(&[]) => fresh,
        Some(text) if gates.is_empty() => text.clone(),
        Some(text) => {
            let tables =
                gates_text(gates, at_root(project)?.gates.iter().map(|it| it.name.clone()));
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            // A carriage return inside a command of several lines would reach the shell.
            let has_lines = gates.iter().any(|gate| gate.run.contains('\n'));
            let newline = if has_lines { "\n" } else { file::line_ending(text) };
            text.clone() + &format!("{gap}\n{tables}").replace('\n', newline)
        }
    };
    let config = Config::parse(&project.root, after.trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow!(error.with_caret(&project.root)))?;
    Ok((Rewrite::new(&path, before, Some(after)), config))
}

/// Makes git ignore the person's own settings in this clone, so that no committed file changes.
pub fn ignore_local_file(project: &Project) -> Result<Option<Rewrite>> {
    let Some(tree) = project.git.as_ref().filter(|_| !is_local_file_ignored(project)) else {
        return Ok(None);
    };
    let path = tree.common_dir.join("info/exclude");
    let before = file::read(&path)?;
    let old = before.as_deref().unwrap_or("");
    let newline = file::line_ending(old);
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { newline };
    let after = format!("{old}{gap}{LOCAL_FILE_NAME}{newline}");
    Ok(Some(Rewrite::new(&path, before, Some(after))))
}

pub(super) fn is_local_file_ignored(project: &Project) -> bool {
    let git = Git::new(&project.root, Deadline::never());
    git.text(["check-ignore", "--no-index", LOCAL_FILE_NAME]).is_ok()
}

/// The root's configuration, which must have no mistake in it.
pub fn at_root(project: &Project) -> Result<Arc<Config>> {
    let shown = |error: &ConfigError| anyhow!(error.with_caret(&project.root));
    let config = project.config_for(&project.root).map_err(|error| shown(&error))?;
    config.errors.first().map(shown).map_or(Ok(config), Err)
}

/// The configurations in folders below the root, as far as git knows them.
pub fn nested(project: &Project) -> Vec<Loaded> {
    let pattern = format!("*/{FILE_NAME}");
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", &pattern];
    let listing = Git::new(&project.root, Deadline::never()).bytes(list).unwrap_or_default();
    let load = |name| project.config_in(project.root.join(path_from_bytes(name)).parent()?);
    git::records(&listing).filter_map(load).collect()
}
