//! The environment variables that a verdict depends on. Any of them may pick or skip tests.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::shell::fits;
use crate::base::sys::fs::digest;
use crate::project::environment::Environment;

/// What shells, terminals, git, editgate and the clients set for their own use, and what only
/// chooses the programs, which a verdict knows anyway.
const INCIDENTAL: [&str; 6] = [
    "_|=*|PWD|OLDPWD|SHLVL|SHELL|PS1|PROMPT|TERM*|COLUMNS|LINES|*COLOR*|*PAGER|*EDITOR",
    "TMUX*|STY|ZELLIJ*|WINDOW|WINDOWID|GPG_TTY|XDG_SESSION_*|SECURITYSESSIONID|XPC_*|__CF*|WT_*",
    "ITERM_*|KITTY_*|WEZTERM_*|ALACRITTY_*|GHOSTTY_*|KONSOLE_*|GNOME_TERMINAL_*|STARSHIP_*",
    "GIT_*|SSH_*|EDITGATE_*",
    "CLAUDE*|CODEX_*|GEMINI_*|COPILOT_*|CURSOR_*|OPENCODE*|VSCODE_*",
    "PATH|VIRTUAL_ENV*",
];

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
