//! Wires editgate into clients and git, and proves that wiring.

mod admit;
mod claude_extras;
mod command;
pub mod config_file;
pub mod doctor;
mod file;
mod handlers;
mod json;
pub mod push_hook;
pub mod wiring;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use admit::admit;
pub use command::{HOW_TO_INSTALL, is_installed};
pub use file::Rewrite;

use crate::agent::{self, Client};
use crate::model::Agent;
use crate::sys::fs;

/// Which of a client's settings files holds the wiring. Where several do, the first does the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Scope {
    /// Committed, for everyone who works in the project
    Project,
    /// For you, in this project (Claude Code only)
    Local,
    /// For you, in every repository that you have trusted
    User,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Project, Self::Local, Self::User];

    pub fn name(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::Local => "local",
            Self::User => "user",
        }
    }

    /// The client's settings file for this scope, which need not exist.
    pub fn file(self, client: &Client, root: &Path) -> Result<PathBuf> {
        let user_file = client.settings.user_path();
        let file = match self {
            Self::User => return user_file.context("your home folder cannot be found"),
            Self::Project => Some(client.settings.project_file),
            Self::Local => client.settings.local_file,
        };
        let Some(file) = file.map(|file| root.join(file)) else {
            bail!("{} has no local settings; use --scope project or --scope user", client.title)
        };
        if user_file.is_some_and(|user_file| fs::resolve(&user_file) == fs::resolve(&file)) {
            bail!("these are your user-wide settings; run this in a project, or use --scope user");
        }
        Ok(file)
    }
}

/// The named clients, once each, or all of them if none is named.
pub fn clients(named: &[Agent]) -> Vec<&'static Client> {
    let mut clients = agent::CLIENTS.to_vec();
    clients.retain(|client| named.is_empty() || named.contains(&client.agent));
    clients.sort_by_key(|client| client.agent);
    clients
}

/// Claude Code, and each other client that the project, or for `Scope::User` the person, shows.
pub fn clients_in_use(root: &Path, scope: Scope) -> Vec<&'static Client> {
    let dir = if scope == Scope::User { std::env::home_dir() } else { Some(root.to_owned()) };
    let is_used = |client: &&Client| {
        let shows =
            |dir: &PathBuf| client.settings.signs.iter().any(|sign| dir.join(sign).exists());
        client.agent == Agent::Claude
            || scope
                .file(client, root)
                .is_ok_and(|file| file.exists() || dir.as_ref().is_some_and(shows))
    };
    clients(&[]).into_iter().filter(is_used).collect()
}
