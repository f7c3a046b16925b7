//! Tries a gate, and suggests the settings that make a red or a slow suite bearable.

use std::time::{Duration, Instant};

use crate::config::{Gate, KnownFailures, StopSettings, Wait};
use crate::environment::Environment;
use crate::model::{Deadline, describe_duration};
use crate::plan::Project;
use crate::sys::process::{Exit, Job};

/// A longer wait at the end of each turn is worth a setting.
const SLOW: Duration = Duration::from_secs(15);

/// Runs the gate once, and says how it went and what would help.
pub fn try_out(project: &Project, gate: &Gate, stop: &StopSettings) -> Vec<String> {
    let job = Environment::at(&project.root, &gate.dir).apply(Job::shell(&gate.run, &gate.dir));
    let started = Instant::now();
    let exit =
        job.run(Deadline::after(gate.timeout.unwrap_or(stop.timeout.0))).map(|output| output.exit);
    let (name, elapsed) = (&gate.name, started.elapsed());
    let time = describe_duration(elapsed);
    let (result, is_red) = match exit {
        Ok(Exit::Code(0)) => (format!("passed in {time}."), false),
        Ok(Exit::Code(126 | 127)) | Err(_) => (
            "could not start. Install its program, or correct its `run` in formatters.toml."
                .to_owned(),
            false,
        ),
        Ok(Exit::TimedOut) => (
            format!(
                "did not end within {time}. Raise its `timeout` in formatters.toml, and run `editgate init` again."
            ),
            false,
        ),
        Ok(exit) => (format!("failed ({exit}) after {time}."), true),
    };
    [vec![format!("The gate {name} {result}")], advice(stop, is_red, elapsed)].concat()
}

/// The settings, not yet made, that suit a gate with this result.
pub fn advice(stop: &StopSettings, is_red: bool, elapsed: Duration) -> Vec<String> {
    let for_red = "If its tests fail whatever the agent does, set `known-failures = \"allow\"` under [stop] in formatters.toml. Then only new failures block.";
    let for_slow = "To spare you the wait after each turn, set `wait = \"5s\"` under [stop] in formatters.toml. The rest of the run then goes on in the background.";
    let all = [
        (for_red, is_red && stop.known_failures != KnownFailures::Allow),
        (for_slow, elapsed >= SLOW && stop.wait == Wait::All),
    ];
    all.into_iter().filter(|(_, suits)| *suits).map(|(text, _)| text.to_owned()).collect()
}
