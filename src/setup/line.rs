//! The line that a hook runs, for a POSIX shell, for PowerShell, and for both at once.
//!
//! Each reads its finder, which defines `editgate`, and then calls that. Without the finder, the
//! editgate on `PATH` runs. Without either, the line still ends well, since some clients refuse every
//! tool call whose hook fails.

use super::finder::{self, Script};
use super::scope::WiringScope;
use crate::base::model::Agent;
use crate::hook::clients::{self, Client, HookPoint, RootPath};

/// The variable that lets the finder install editgate, and holds the seconds for that.
pub const INSTALL_VARIABLE: &str = "install_within";
pub const INSTALL_SECONDS: u64 = 300;
const NOT_INSTALLED: &str = "editgate is not installed, so nothing is checked.";

#[derive(Clone, Copy)]
pub struct HookLine {
    pub client: &'static Client,
    pub scope: WiringScope,
    pub point: HookPoint,
    /// In seconds.
    pub deadline: u64,
    pub installs: bool,
}

impl HookLine {
    /// For the handler's main key.
    pub fn command(&self) -> String {
        let (settings, posix) = (&self.client.settings, self.posix());
        // Cursor appends the event to a line, its own or Claude Code's, so that must be one command.
        let posix = match settings.powershell_key {
            _ if settings.uses_any_shell => format!("sh -c '{posix}'"),
            Some(_) => posix,
            // zsh is Cursor's shell on a Mac. Another `sh` would cost each hook its start.
            None if self.client.agent == Agent::Claude => {
                format!(r#"eval '[ -z "$ZSH_NAME" ] || emulate sh; {posix}'"#)
            }
            None => format!("eval '{posix}'"),
        };
        match settings.powershell_key {
            Some(_) => posix,
            // A backslash escapes a quote only in a POSIX shell, so to that the first part is a
            // string. PowerShell exits before the second, and its `set` keeps an event that is piped in.
            None => format!(r"set piped; set \''; {}; '\'; {posix}", self.powershell()),
        }
    }

    fn posix(&self) -> String {
        let name = finder::name(self.scope, Script::Posix);
        let finder = match self.root() {
            None => format!("~/{name}"),
            Some(RootPath::Variable) => format!("${{CLAUDE_PROJECT_DIR:-.}}/{name}"),
            Some(RootPath::WorkingFolder) => format!("./{name}"),
            Some(RootPath::AskGit) => format!("./$(git rev-parse --show-cdup){name}"),
        };
        let install = self.when_installing(format!("{INSTALL_VARIABLE}={INSTALL_SECONDS}; "));
        let call = self.call();
        let rest = match self.point {
            HookPoint::SessionStart => {
                format!(r#"{call} || echo "{}"; exit 0"#, self.notice().replace('"', r#"\""#))
            }
            HookPoint::Wake => format!("{call}; exit $((2 * ($? == 2)))"),
            _ => format!("{call}; exit 0"),
        };
        // bash 3.2 exits if the file is missing, and without `command` any shell does if it is broken.
        format!(r#"{install}finder={finder}; [ -r "$finder" ] && command . "$finder"; {rest}"#)
    }

    /// It has no single quote, and nothing that Windows PowerShell 5.1 lacks.
    pub fn powershell(&self) -> String {
        let name = finder::name(self.scope, Script::PowerShell);
        let finder = match self.root() {
            None => format!("~/{name}"),
            Some(RootPath::Variable) => {
                format!(r#"([IO.Path]::Combine("$env:CLAUDE_PROJECT_DIR", "{name}"))"#)
            }
            Some(RootPath::WorkingFolder) => format!("./{name}"),
            Some(RootPath::AskGit) => format!("./$(git rev-parse --show-cdup){name}"),
        };
        let install = self.when_installing(format!("${INSTALL_VARIABLE} = {INSTALL_SECONDS}; "));
        let pipe = if self.client.settings.joins_event { "$piped | " } else { "" };
        let call = format!("{pipe}{}", self.call());
        let rest = match self.point {
            HookPoint::SessionStart => {
                format!(
                    r#"try {{ {call} }} catch {{ "{}" }}; exit 0"#,
                    self.notice().replace('"', "`\"")
                )
            }
            HookPoint::Wake => format!("{call}; exit (2 * ($LASTEXITCODE -eq 2))"),
            _ => format!("{call}; exit 0"),
        };
        // As text, since the default execution policy runs no script file.
        format!("{install}gc -Raw -LiteralPath {finder} -ea Ignore | iex; {rest}")
    }

    /// `None` where the finder is in the home folder.
    fn root(&self) -> Option<RootPath> {
        (self.scope == WiringScope::Project).then_some(self.client.settings.root_path)
    }

    fn when_installing(&self, text: String) -> String {
        if self.installs { text } else { String::new() }
    }

    fn call(&self) -> String {
        let name = clients::client(self.client.wired_as).name;
        let wake = if self.point == HookPoint::Wake { " --wake" } else { "" };
        format!(
            "editgate hook --agent {name}{}{wake} --deadline {}",
            self.scope.flag(),
            self.deadline
        )
    }

    fn notice(&self) -> String {
        (self.client.settings.notice)(NOT_INSTALLED).to_string()
    }
}
