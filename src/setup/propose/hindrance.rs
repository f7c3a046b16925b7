//! Why a command of the project's cannot be a gate, which runs unattended after every turn.

use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::shell::{CommandPattern, any_fits};
use crate::project::catalog::ecosystems;

#[derive(Clone)]
pub struct Hindrance {
    pub kind: HindranceKind,
    /// The step that shows it.
    command: Option<String>,
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HindranceKind {
    Deploys,
    NeedsService,
    NeedsContainer,
    NeedsBrowser,
    Installs,
    Rewrites,
    Watches,
    NeedsArguments,
    ServiceInCi,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HinderingCommands {
    kind: HindranceKind,
    commands: Vec<CommandPattern>,
}

impl Hindrance {
    pub fn of(words: &[String]) -> Option<Self> {
        static ALL: LazyLock<Vec<HinderingCommands>> =
            LazyLock::new(|| ecosystems::sections("hindrance").map(|it| it.parse()).collect());
        let kind = ALL.iter().find(|it| any_fits(&it.commands, words))?.kind;
        // The later words are more likely to hold a password than to explain anything.
        let start = words.iter().filter(|word| !word.contains(['=', '@'])).take(3);
        Some(Self { kind, command: Some(start.cloned().collect::<Vec<_>>().join(" ")) })
    }

    /// Whether the tests themselves cannot run without it, however they are started.
    pub fn is_in_the_tests(&self) -> bool {
        matches!(self.kind, HindranceKind::NeedsService | HindranceKind::ServiceInCi)
    }

    /// A note for the person.
    pub fn explain(&self, command: &str, dir: Option<&str>) -> String {
        let place = dir.map(|dir| format!(" in {dir}")).unwrap_or_default();
        let note = format!("`{command}`{place} is not proposed as a gate, because {self}.");
        if !self.is_in_the_tests() {
            return note;
        }
        let run = toml::Value::from(command);
        let dir = dir.map(|it| format!(" and dir = {}", toml::Value::from(it))).unwrap_or_default();
        format!(
            "{note} If it works on this machine and leaves your own data alone, add it to \
             formatters.toml as a gate: [gate.tests] with run = {run}{dir}."
        )
    }
}

impl From<HindranceKind> for Hindrance {
    fn from(kind: HindranceKind) -> Self {
        Self { kind, command: None }
    }
}

impl fmt::Display for Hindrance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.kind {
            HindranceKind::Deploys => "it deploys, publishes or reaches another machine",
            HindranceKind::NeedsService => "it needs a service",
            HindranceKind::NeedsContainer => "it needs a container",
            HindranceKind::NeedsBrowser => "it drives a browser",
            HindranceKind::Installs => "it installs or downloads something",
            HindranceKind::Rewrites => "it rewrites files",
            HindranceKind::Watches => "it keeps watching and never ends",
            HindranceKind::NeedsArguments => "it needs arguments",
            HindranceKind::ServiceInCi => "CI runs it only beside a service, such as a database",
        })?;
        self.command.iter().try_for_each(|command| write!(out, " (`{command}`)"))
    }
}
