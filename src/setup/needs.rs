//! What a project's configurations ask of a client's settings.

use std::time::Duration;

use crate::hook::clients::HookPoint;
use crate::project::config::{BlockLimit, Config, Occasion, Wait};
use crate::project::secrets::patterns_for_client;

/// Nobody waits for the hook that wakes the agent, so it can outlast any check.
const WAKE_TIME: Duration = Duration::from_secs(3600);

pub struct WiringNeeds {
    edit: Duration,
    stop: Duration,
    /// The limits of all gates that a commit or a push may run, added up.
    gates: Duration,
    pub(super) unlimited_blocks: bool,
    /// Whether checks may go on after Stop has answered.
    pub(super) wakes: bool,
    /// The patterns of secret files, in gitignore syntax.
    pub(super) secrets: Vec<String>,
}

impl WiringNeeds {
    /// The first configuration is the root's.
    pub fn of(configs: &[&Config]) -> Self {
        let longest = |limit: fn(&Config) -> Duration| configs.iter().map(|c| limit(c)).max();
        let gates = configs.iter().flat_map(|config| &config.gates);
        let gates = gates.filter(|gate| gate.on.iter().any(|it| *it != Occasion::Stop));
        Self {
            gates: gates.filter_map(|gate| gate.timeout).sum(),
            edit: longest(|config| config.edit.timeout()).unwrap_or_default(),
            stop: longest(|config| config.stop.timeout.0).unwrap_or_default(),
            wakes: configs.iter().any(|config| config.stop.wait != Wait::All),
            unlimited_blocks: configs.iter().any(|c| c.stop.max_blocks == BlockLimit::Unlimited),
            secrets: configs
                .first()
                .map(|root| patterns_for_client(Some(root)))
                .unwrap_or_default(),
        }
    }

    /// User-wide wiring serves projects that it cannot know, so it leaves them ample time.
    pub fn of_any_project() -> Self {
        let (edit, stop) = (Duration::from_secs(120), Duration::from_secs(1800));
        Self {
            edit,
            stop,
            gates: stop,
            unlimited_blocks: false,
            wakes: true,
            secrets: patterns_for_client(None),
        }
    }

    /// How long editgate may take at this moment, by its own configuration.
    pub(super) fn time(&self, point: HookPoint) -> Duration {
        match point {
            HookPoint::Wake => self.stop.max(WAKE_TIME),
            HookPoint::BeforeTool => self.edit.max(self.stop).max(self.gates),
            _ if point.ends_turn() => self.stop,
            _ => self.edit,
        }
    }

    /// With less than `time` before a call, only a slow commit or push suffers, and says so.
    pub(super) fn least_time(&self, point: HookPoint) -> Duration {
        if point == HookPoint::BeforeTool { self.edit } else { self.time(point) }
    }
}
