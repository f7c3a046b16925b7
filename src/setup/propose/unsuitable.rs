//! Why a command of the project's cannot be a gate, which runs unattended after every turn.

use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::shell::{CommandPattern, any_fits};
use crate::project::catalog::ecosystems;

#[derive(Clone)]
pub struct Unsuitable {
    pub cause: Cause,
    /// The step that has this cause.
    command: Option<String>,
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Deploys,
    NeedsService,
    NeedsContainer,
    NeedsBrowser,
    Installs,
    Rewrites,
    Watches,
    NeedsArguments,
    ServiceInCi,
    LocalDatabase,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UnsuitableCommands {
    cause: Cause,
    commands: Vec<CommandPattern>,
}

impl Unsuitable {
    pub fn of(words: &[String]) -> Option<Self> {
        static ALL: LazyLock<Vec<UnsuitableCommands>> =
            LazyLock::new(|| ecosystems::sections("unsuitable").map(|it| it.parse()).collect());
        let cause = ALL.iter().find(|it| any_fits(&it.commands, words))?.cause;
        // Only the start is shown, since the later words may hold a password.
        let start = words.iter().filter(|word| !word.contains(['=', '@'])).take(3);
        Some(Self { cause, command: Some(start.cloned().collect::<Vec<_>>().join(" ")) })
    }

    /// Whether the cause lies in the tests, so that no other command for them would do either.
    pub fn is_in_the_tests(&self) -> bool {
        matches!(self.cause, Cause::NeedsService | Cause::ServiceInCi | Cause::LocalDatabase)
    }

    /// A note for the person.
    pub fn explain(&self, name: &str, command: &str, dir: Option<&str>) -> String {
        let place = dir.map(|dir| format!(" in {dir}")).unwrap_or_default();
        let note = format!("`{command}`{place} is not proposed as a gate, because {self}.");
        if !self.is_in_the_tests() {
            return note;
        }
        let run = toml::Value::from(command);
        let dir = dir.map(|it| format!(" and dir = {}", toml::Value::from(it))).unwrap_or_default();
        format!(
            "{note} If it works on this machine and leaves your own data alone, add it to \
             formatters.toml as a gate: [gate.{name}] with run = {run}{dir}."
        )
    }
}

impl From<Cause> for Unsuitable {
    fn from(cause: Cause) -> Self {
        Self { cause, command: None }
    }
}

impl fmt::Display for Unsuitable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.cause {
            Cause::Deploys => "it deploys, publishes or reaches another machine",
            Cause::NeedsService => "it needs a service",
            Cause::NeedsContainer => "it needs a container",
            Cause::NeedsBrowser => "it drives a browser",
            Cause::Installs => "it installs or downloads something",
            Cause::Rewrites => "it rewrites files",
            Cause::Watches => "it keeps watching and never ends",
            Cause::NeedsArguments => "it needs arguments",
            Cause::ServiceInCi => "CI runs it only beside a service, such as a database",
            Cause::LocalDatabase => {
                "the project has a database, and nothing shows that the tests leave it alone"
            }
        })?;
        self.command.iter().try_for_each(|command| write!(out, " (`{command}`)"))
    }
}
