//! Reads a hook's command, to see whether and how it runs editgate.

use std::time::Duration;

use clap::ValueEnum;

use super::finder;
use super::line::{HookLine, INSTALL_VARIABLE};
use super::scope::WiringScope;
use crate::base::model::{Agent, Limit};
use crate::hook::clients::{self, HookPoint};

/// A command that runs `editgate hook`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HookCommand {
    pub agent: Option<Agent>,
    pub scope: Option<WiringScope>,
    pub deadline: Option<Duration>,
    pub wakes: bool,
    /// Whether it installs editgate where there is none.
    pub installs: bool,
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
        let agent = flag("--agent").and_then(|name| Agent::from_str(name, false).ok());
        let scope = flag("--scope").and_then(|name| WiringScope::from_str(name, false).ok());
        let installs = command.contains(INSTALL_VARIABLE);
        let is_current = |agent| is_as_written(command, agent, scope, installs);
        let version = finder::version_in(command)
            .or_else(|| is_of_version_2(command).then_some(2))
            .or_else(|| agent.is_some_and(is_current).then_some(finder::VERSION));
        let is_alone = !command.contains([';', '&', '|', '\n', '`', '('])
            && !["echo", "printf"].contains(&words[0]);
        Some(Self {
            agent,
            scope,
            deadline: flag("--deadline")
                .and_then(|text| text.parse().ok())
                .map(|Limit(limit)| limit),
            wakes: words[start..].contains(&"--wake"),
            installs,
            version,
            is_ours: version.is_some() || is_alone,
        })
    }
}

/// Whether `init` writes this command, whatever its seconds.
fn is_as_written(command: &str, agent: Agent, scope: Option<WiringScope>, installs: bool) -> bool {
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let (client, scope) = (clients::client(agent), scope.unwrap_or(WiringScope::Project));
    let line = |point| HookLine { client, scope, point, deadline: 0, installs }.command();
    // The lines of all other events are like that of Stop.
    let points = [HookPoint::Stop, HookPoint::SessionStart, HookPoint::Wake];
    points.into_iter().any(|point| shape(&line(point)) == shape(command))
}

fn is_of_version_2(command: &str) -> bool {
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
    fn every_written_command_reads_back() {
        for (client, scope) in
            clients::CLIENTS.into_iter().flat_map(|c| WiringScope::ALL.map(|s| (c, s)))
        {
            for hook in client.settings.hooks {
                let (point, installs) = (hook.point, hook.point == HookPoint::SessionStart);
                let command =
                    HookLine { client, scope, point, deadline: 86_405, installs }.command();
                let expected = HookCommand {
                    agent: Some(client.wired_as),
                    scope: (scope != WiringScope::Project).then_some(scope),
                    deadline: Some(Duration::from_secs(86_405)),
                    wakes: hook.point == HookPoint::Wake,
                    installs,
                    version: Some(finder::VERSION),
                    is_ours: true,
                };
                assert_eq!(HookCommand::read(&command), Some(expected));
                let longer = command.replace("; exit", "; ./log.sh; exit");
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
