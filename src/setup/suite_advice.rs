//! The settings that make a red or a slow suite bearable.

use std::path::Path;
use std::time::Duration;

use crate::base::model::describe_duration;
use crate::base::model::text::count;
use crate::checks::Check;
use crate::checks::latest::Latest;
use crate::project::config::{Gate, KnownFailures, Occasion, StopSettings, Wait};

/// A longer wait at the end of each turn is worth a setting.
const SLOW: Duration = Duration::from_secs(15);

/// The settings, not yet made, that suit the gate's last run in this work tree.
pub fn suite_advice(root: &Path, gate: &Gate, stop: &StopSettings) -> Vec<String> {
    let latest = Latest::of(root, &Check::id_of(gate, root));
    let Some(latest) = latest.filter(|_| gate.on.contains(&Occasion::Stop)) else {
        return Vec::new();
    };
    let (name, failed) = (&gate.name, latest.failed().len());
    // A failure can be known only by the name of its test.
    let for_red = (failed > 0 && stop.known_failures != KnownFailures::Allow).then(|| {
        format!(
            "{} failed when the gate {name} last ran. If that is not the agent's to mend, set \
             `known-failures = \"allow\"` under [stop] in formatters.toml. Then only new failures block.",
            count(failed, "test")
        )
    });
    let slow = latest.whole_time.filter(|time| *time >= SLOW && stop.wait == Wait::All);
    let for_slow = slow.map(|time| {
        format!(
            "The gate {name} takes {}. To get the turn back sooner in Claude Code, set \
             `wait = \"5s\"` under [stop] in formatters.toml. A later failure then wakes the agent.",
            describe_duration(time)
        )
    });
    for_red.into_iter().chain(for_slow).collect()
}
