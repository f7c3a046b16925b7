//! The environment variables that a verdict was reached with. Any of them may pick or skip tests.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::context::Trigger;
use crate::base::shell::fits;
use crate::base::sys::fs::digest;
use crate::project::environment::Environment;

/// What shells, terminals, git and the clients set for their own use, and what only chooses the
/// programs, which a verdict knows anyway.
const INCIDENTAL: [&str; 6] = [
    "_|=*|PWD|OLDPWD|SHLVL|SHELL|PS1|PROMPT|TERM*|COLUMNS|LINES|*COLOR*|*PAGER|*EDITOR",
    "TMUX*|STY|ZELLIJ*|WINDOW|WINDOWID|GPG_TTY|XDG_SESSION_*|SECURITYSESSIONID|XPC_*|WT_*",
    "ITERM_*|KITTY_*|WEZTERM_*|ALACRITTY_*|GHOSTTY_*|KONSOLE_*|GNOME_TERMINAL_*|STARSHIP_*",
    "GIT_*|SSH_*|EDITGATE_*",
    "CLAUDE*|CODEX_*|GEMINI_*|COPILOT_*|CURSOR_*|OPENCODE*|VSCODE_*",
    "PATH|VIRTUAL_ENV*",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsedVariables {
    pub digest: String,
    /// A hook has the client's variables. A command has whatever was typed before it.
    is_from_hook: bool,
}

impl UsedVariables {
    pub fn of(trigger: Trigger, digest: String) -> Self {
        Self { digest, is_from_hook: !matches!(trigger, Trigger::Check | Trigger::Push) }
    }

    /// A push comes from any terminal or editor, through a git that adds variables of its own. It
    /// may therefore rely on what passed with the client's.
    pub fn may_stand_for(&self, wanted: &Self, trigger: Trigger) -> bool {
        self.digest == wanted.digest || self.is_from_hook && trigger == Trigger::Push
    }
}

/// Of this process's variables, and those that the agent's shell has besides.
pub fn present_digest(root: &Path) -> String {
    let added = Environment::of_agent(root, root, false).variables();
    let mut all = BTreeMap::from_iter(std::env::vars_os().chain(added));
    all.retain(|name, _| {
        let name = name.to_string_lossy().to_uppercase();
        !INCIDENTAL.iter().any(|names| fits(names, &name))
    });
    tracing::debug!("a stored verdict needs the same values of {:?}", all.keys());
    digest([format!("{all:?}")])
}
