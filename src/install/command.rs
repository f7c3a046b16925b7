//! The shell line that finds and starts editgate, and reading such a line back.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;

use super::Scope;
use crate::agent::{Client, Moment};
use crate::model::{Agent, Limit};
use crate::plan::Project;
use crate::sys::programs;

pub const VERSION: u32 = 1;
/// The version follows it.
pub const MARK: &str = "editgate wiring v";
pub const HOW_TO_INSTALL: &str = "Install it with one of: uv tool install editgate, npm install -g editgate, cargo install editgate.";

/// The command of one hook. Until editgate starts, it uses only what is built into the shell.
pub fn for_hook(client: &Client, scope: Scope, moment: Moment, deadline: u64) -> String {
    let settings = &client.settings;
    let mut arguments = format!("hook --agent {} --deadline {deadline}", client.name);
    if scope != Scope::Project {
        arguments += &format!(" --scope {}", scope.name());
    }
    let mut steps = vec![format!(": {MARK}{VERSION}")];
    // A repository that is not trusted yet must not get to supply the program.
    if scope != Scope::User {
        let from = if settings.names_project_dir { "${CLAUDE_PROJECT_DIR:-.}" } else { "." };
        steps.push(start_own_install(from, &arguments));
    }
    steps.push(start_from_path(&arguments));
    // A client reports a hook that leaves a long event unread as broken.
    steps.push("cat >/dev/null 2>&1".to_owned());
    if matches!(moment, Moment::SessionStart | Moment::Stop) {
        let message = format!("editgate is not installed, so nothing is checked. {HOW_TO_INSTALL}");
        let reply = (settings.notice)(&message).to_string();
        steps.push(format!("echo \"{}\"", reply.replace('"', "\\\"")));
    }
    steps.push("exit 0".to_owned());
    let line = steps.join("; ");
    if settings.uses_any_shell { format!("sh -c '{line}'") } else { line }
}

/// Becomes the project's own editgate, if there is one between `from` and the repository's root.
///
/// The native binary of an npm install is beside the real path of `node_modules/editgate`, which
/// `..` reaches under pnpm too. If several platforms' are there, `"$*"` names no file, and the Node
/// launcher chooses. A linked work tree has no `.git` folder, so one inside the main checkout uses
/// that checkout's install.
pub fn start_own_install(from: &str, arguments: &str) -> String {
    format!(
        "up={from}; while [ -d \"$up\" ]; do \
         set -- \"$up\"/node_modules/editgate/../editgate-*/bin/editgate*; \
         for eg in \"$up/.venv/bin/editgate\" \"$up/.venv/Scripts/editgate.exe\" \"$*\" \
         \"$up/node_modules/.bin/editgate\"; do [ -x \"$eg\" ] && exec \"$eg\" {arguments}; done; \
         [ -d \"$up/.git\" ] || [ \"$up\" -ef \"$up/..\" ] && break; up=$up/..; done"
    )
}

/// Becomes the editgate on `PATH` or, if that is a global npm install's launcher, its native binary.
pub fn start_from_path(arguments: &str) -> String {
    format!(
        "if eg=$(command -v editgate); then \
         set -- \"${{eg%/*}}\"/../lib/node_modules/editgate/node_modules/editgate-*/bin/editgate; \
         [ -x \"$*\" ] && exec \"$*\" {arguments}; exec editgate {arguments}; fi"
    )
}

/// Whether the wiring of this scope would find an editgate to start.
pub fn is_installed(project: &Project, scope: Scope) -> bool {
    let bins = programs::local_bins(&project.root, &project.root);
    scope != Scope::User && bins.iter().any(|bin| which::which(bin.join("editgate")).is_ok())
        || which::which_in("editgate", Some(lasting_path()), &project.root).is_ok()
}

/// `PATH` without the caches that `npx` and `uvx` add for one command, which a client will not have.
pub fn lasting_path() -> OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let is_cache = |dir: &Path| dir.iter().any(|name| name == "_npx" || name == "archive-v0");
    std::env::join_paths(std::env::split_paths(&inherited).filter(|dir| !is_cache(dir)))
        .unwrap_or(inherited)
}

/// A command that runs `editgate hook`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub agent: Option<Agent>,
    pub scope: Option<Scope>,
    pub deadline: Option<Duration>,
    /// `None` if it was written by hand.
    pub version: Option<u32>,
    /// Whether the command does nothing else, so that it is editgate's to replace or remove.
    pub is_ours: bool,
}

impl Call {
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
        let version = version_in(command);
        let is_alone = !command.contains([';', '&', '|', '\n', '`', '('])
            && !["echo", "printf"].contains(&words[0]);
        Some(Self {
            agent: flag("--agent").and_then(|name| Agent::from_str(name, false).ok()),
            scope: flag("--scope").and_then(|name| Scope::from_str(name, false).ok()),
            deadline: flag("--deadline")
                .and_then(|text| text.parse().ok())
                .map(|Limit(limit)| limit),
            version,
            is_ours: version.is_some() || is_alone,
        })
    }
}

pub fn version_in(text: &str) -> Option<u32> {
    text.split_once(MARK)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_written_command_reads_back() {
        for (client, scope) in crate::agent::CLIENTS.iter().flat_map(|c| Scope::ALL.map(|s| (c, s)))
        {
            let command = for_hook(client, scope, Moment::Stop, 305);
            let expected = Call {
                agent: Some(client.agent),
                scope: (scope != Scope::Project).then_some(scope),
                deadline: Some(Duration::from_secs(305)),
                version: Some(VERSION),
                is_ours: true,
            };
            assert_eq!(Call::read(&command), Some(expected));
            for end in 0..command.len() {
                let part = &command[..end];
                assert_eq!(Call::read(part).is_some(), part.contains("editgate hook"));
            }
        }
    }

    #[test]
    fn only_a_command_that_does_nothing_else_is_ours() {
        let is_ours = |command| Call::read(command).map(|call| call.is_ours);
        assert_eq!(is_ours("\"$CLAUDE_PROJECT_DIR\"/bin/editgate hook --deadline=9"), Some(true));
        assert_eq!(is_ours("uv run editgate hook"), Some(true));
        assert_eq!(is_ours("./log.sh && editgate hook"), Some(false));
        assert_eq!(is_ours("editgate check"), None);
        assert_eq!(is_ours("not-editgate hook"), None);
    }
}
