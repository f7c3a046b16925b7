//! The command of a hook, and reading such a command back.

use std::time::Duration;

use clap::ValueEnum;

use super::finder;
use super::scope::WiringScope;
use crate::base::model::{Agent, Limit};
use crate::hook::clients::{self, Client, HookPoint, RootPath};

/// It reads the finder and then calls editgate. PowerShell parses the same line: there the first
/// part only fails, and the editgate on `PATH` runs.
pub fn for_hook(client: &Client, scope: WiringScope, point: HookPoint, deadline: u64) -> String {
    let name = finder::name(scope);
    let finder = match (scope, client.settings.root_path) {
        (WiringScope::Local | WiringScope::User, _) => format!("~/{name}"),
        (_, RootPath::Variable) => format!("\"${{CLAUDE_PROJECT_DIR:-.}}/{name}\""),
        (_, RootPath::WorkingFolder) => format!("./{name}"),
        (_, RootPath::AskGit) => format!("./$(git rev-parse --show-cdup){name}"),
    };
    // Without `command`, a missing finder would end the shell with 2, which clients take for a block.
    let line = format!("command . {finder}; {}", call(client, scope, point, deadline));
    never_failing(&if client.settings.uses_any_shell { format!("sh -c '{line}'") } else { line })
}

pub fn for_powershell(
    client: &Client,
    scope: WiringScope,
    point: HookPoint,
    deadline: u64,
) -> String {
    never_failing(&call(client, scope, point, deadline))
}

fn call(client: &Client, scope: WiringScope, point: HookPoint, deadline: u64) -> String {
    let name = clients::client(client.wired_as).name;
    let wake = if point == HookPoint::Wake { " --wake" } else { "" };
    format!("editgate hook --agent {name}{}{wake} --deadline {deadline}", scope.flag())
}

/// Some clients refuse every tool call whose hook fails, as it does where editgate is missing.
fn never_failing(line: &str) -> String {
    format!("{line}; exit 0")
}

/// A command that runs `editgate hook`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HookCommand {
    pub agent: Option<Agent>,
    pub scope: Option<WiringScope>,
    pub deadline: Option<Duration>,
    pub wakes: bool,
    /// `None` if it was written by hand.
    pub version: Option<u32>,
    /// Whether the command does nothing else, so that it is editgate's to replace or remove.
    pub is_ours: bool,
}

impl HookCommand {
    pub fn read(command: &str) -> Option<Self> {
        let words: Vec<&str> = command
            .split([' ', '\t', '\n', ';', '=', '"', '\''])
            .filter(|word| !word.is_empty())
            .collect();
        let is_editgate = |word: &str| {
            matches!(word.rsplit(['/', '\\']).next(), Some("editgate" | "editgate.exe"))
        };
        let start = words.windows(2).position(|pair| is_editgate(pair[0]) && pair[1] == "hook")?;
        let flag =
            |name: &str| words[start..].windows(2).find(|pair| pair[0] == name).map(|pair| pair[1]);
        let version = finder::version_in(command)
            .or_else(|| reads_finder(command).then_some(finder::VERSION));
        let is_alone = !command.contains([';', '&', '|', '\n', '`', '('])
            && !["echo", "printf"].contains(&words[0]);
        Some(Self {
            agent: flag("--agent").and_then(|name| Agent::from_str(name, false).ok()),
            scope: flag("--scope").and_then(|name| WiringScope::from_str(name, false).ok()),
            deadline: flag("--deadline")
                .and_then(|text| text.parse().ok())
                .map(|Limit(limit)| limit),
            wakes: words[start..].contains(&"--wake"),
            version,
            is_ours: version.is_some() || is_alone,
        })
    }
}

/// Whether the command has the shape that `for_hook` writes, with nothing added.
fn reads_finder(command: &str) -> bool {
    let line = command.trim_start_matches("sh -c '");
    line.starts_with("command . ")
        && line.contains(&format!("{}/", finder::FOLDER))
        && line.ends_with("; exit 0")
        && line.matches([';', '&', '|', '\n']).count() == 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_written_command_is_short_and_reads_back() {
        for (client, scope) in
            clients::CLIENTS.iter().flat_map(|c| WiringScope::ALL.map(|s| (c, s)))
        {
            for hook in client.settings.hooks {
                let command = for_hook(client, scope, hook.point, 86_405);
                assert!(command.len() <= 120, "{command}");
                let expected = HookCommand {
                    agent: Some(client.wired_as),
                    scope: (scope != WiringScope::Project).then_some(scope),
                    deadline: Some(Duration::from_secs(86_405)),
                    wakes: hook.point == HookPoint::Wake,
                    version: Some(finder::VERSION),
                    is_ours: true,
                };
                assert_eq!(HookCommand::read(&command), Some(expected));
                let longer = command.replace("; exit 0", "; ./log.sh; exit 0");
                assert!(!HookCommand::read(&longer).unwrap().is_ours);
            }
        }
    }

    #[test]
    fn only_a_command_that_does_nothing_else_is_ours() {
        let is_ours = |command| HookCommand::read(command).map(|call| call.is_ours);
        assert_eq!(is_ours("\"$CLAUDE_PROJECT_DIR\"/bin/editgate hook --deadline=9"), Some(true));
        assert_eq!(is_ours("uv run editgate hook"), Some(true));
        assert_eq!(is_ours("./log.sh && editgate hook"), Some(false));
        assert_eq!(is_ours("editgate check"), None);
        assert_eq!(is_ours("not-editgate hook"), None);
    }
}
