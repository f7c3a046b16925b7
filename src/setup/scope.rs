//! Which of a client's settings files holds the wiring.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::base::sys::fs;
use crate::hook::clients::Client;

/// Where several scopes are wired, the first does the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum WiringScope {
    /// Committed, for everyone who works in the project
    Project,
    /// For you, in this project (Claude Code only)
    Local,
    /// For you, in every repository that you have trusted
    User,
}

impl WiringScope {
    pub const ALL: [Self; 3] = [Self::Project, Self::Local, Self::User];

    /// What selects it on a command line, with a space before it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Project => "",
            Self::Local => " --scope local",
            Self::User => " --scope user",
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
