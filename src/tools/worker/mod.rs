//! Resident processes that stand in for slow-starting tools. A worker runs the tool's own command
//! line code and answers with what it printed, so all that follows is shared with a cold run.

mod batch;
mod launch;
mod registry;
mod room;
mod wire;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

pub use batch::is_under_way as is_in_batch;
use launch::Launch;
pub use registry::{Listed, list, stop_all};
pub use wire::Figures;
use wire::{Answer, Fault, Op, Request};

use super::outcome::{Allowance, Task};
use super::{Tool, command};
use crate::base::model::Deadline;
use crate::base::sys::parallel;
use crate::base::sys::process::{Exit, Output};
use crate::project::Project;
use crate::project::catalog::WorkerKind;
use crate::tools;

/// With no deadline to go by, a worker that is silent for this long counts as hung.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The extensions to warm up for, each with a text that its tools accept.
const SAMPLES: [(&str, &str); 4] = [
    ("ts", "export const sum = (all: number[]) => all.reduce((a, b) => a + b, 0);\n"),
    ("js", "export const sum = (all) => all.reduce((a, b) => a + b, 0);\n"),
    ("md", "# Title\n\n- Some _text_ and `code`.\n"),
    ("py", "def first(items):\n    return items[ 0 ]\n"),
];

/// Held while a command works through many files, so that Node does not start once for each even
/// where workers are off. Meanwhile each worker looks for changed configuration only once.
pub struct Batch;

impl Batch {
    pub fn begin(files: usize) -> Option<Self> {
        batch::begin(files).then(|| Self)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        batch::end();
        if !batch::workers_may_stay() {
            registry::stop_own();
        }
    }
}

pub struct Answered {
    pub output: Output,
    /// A worker's generation changes when anything that its tool has read does, so the result may
    /// be cached for as long as this [`is_current`].
    pub generation: Option<String>,
}

/// What the tool's command line would print, or `None` if it has to be run cold.
pub fn run(
    tool: &Tool,
    arguments: &[OsString],
    input: &str,
    allowance: Allowance,
) -> Option<Answered> {
    let lane = batch::next_lane(tool);
    let launch = Launch::of(tool, lane)?;
    let request = Request::new(Op::Run, tool, arguments, input, allowance.deadline)?;
    match ask(&launch, &request, allowance)? {
        Answer::Ran { code, stdout, stderr, generation, leaves } => {
            if let Some(cause) = leaves {
                tracing::debug!(tool = launch.name, cause, "the worker is replaced");
            }
            let (stdout, stderr) = (stdout.into_bytes().into(), stderr.into_bytes().into());
            let generation = generation.map(|word| format!("{lane}:{word}"));
            Some(Answered { output: Output { exit: Exit::Code(code), stdout, stderr }, generation })
        }
        _ => None,
    }
}

/// Whether only a worker can know what the tool's result depends on: its configuration is code.
pub fn tracks_config(tool: &Tool) -> bool {
    matches!(tool.spec.worker, Some(WorkerKind::Prettier | WorkerKind::Eslint))
}

/// Whether nothing has changed that the tool had read in this generation.
pub fn is_current(tool: &Tool, generation: &str, allowance: Allowance) -> bool {
    let Some((Ok(lane), word)) =
        generation.split_once(':').map(|(lane, word)| (lane.parse(), word))
    else {
        return false;
    };
    // For one file, running it is quicker than starting another worker to ask.
    if lane > 0 && !is_in_batch() {
        return false;
    }
    let current = batch::generation_once(tool, lane, || {
        let request = Request::new(Op::Generation, tool, &[], "", allowance.deadline)?;
        match ask(&Launch::of(tool, lane)?, &request, allowance)? {
            Answer::Generation { generation } => Some(generation),
            _ => None,
        }
    });
    current.is_some_and(|current| current == word)
}

fn ask(launch: &Launch, work: &Request, allowance: Allowance) -> Option<Answer> {
    let Allowance { deadline, wanted_by } = allowance;
    // When a worker leaves, its successor is asked once.
    for _ in (0..2).take_while(|_| !allowance.end().has_passed()) {
        let reached = registry::reach(launch, deadline)?;
        // One that is still loading is a cold run, and has all the time. A warm one must leave
        // time for a cold run.
        let share = (deadline.remaining() / 2).min(LONGEST_WAIT);
        let until = if reached.record.is_warm { deadline.within(share) } else { deadline };
        match wire::exchange(reached.stream, work, until.min(wanted_by)) {
            Ok(Answer::Stale { cause }) => {
                tracing::debug!(tool = launch.name, cause, "the worker is replaced");
            }
            Err(Fault::Silent) if wanted_by < until => return None,
            Ok(answer @ Answer::Ran { .. }) if !reached.record.is_warm => {
                registry::note_warm(launch, reached.record);
                return Some(answer);
            }
            Ok(answer) => return Some(answer),
            // One that is leaving drops the connections that it has not yet accepted.
            Err(Fault::Gone) if !reached.is_new => {
                tracing::debug!(tool = launch.name, "the worker is gone");
            }
            Err(failure) => {
                tracing::debug!(tool = launch.name, ?failure, "the worker failed");
                if failure == Fault::Silent {
                    reached.record.kill();
                }
                return None;
            }
        }
    }
    None
}

/// Starts, in the background, the workers that this project's edits will need.
pub fn warm(project: &Project) {
    if !batch::workers_may_stay() {
        return;
    }
    parallel::map(&SAMPLES, SAMPLES.len(), |(extension, text)| {
        let file = project.root.join("editgate-sample").with_extension(extension);
        for plan in tools::plan_file(project, &file).iter() {
            for tool in plan.fixers.iter().chain(&plan.checkers) {
                warm_tool(tool, &file, text);
            }
        }
    });
}

fn warm_tool(tool: &Tool, file: &Path, text: &str) -> Option<()> {
    let launch = Launch::of(tool, 0)?;
    let arguments = command::for_task(tool, file, Task::Fix { hold: true });
    let work = Request::new(Op::Warm, tool, &arguments, text, Deadline::after(LONGEST_WAIT))?;
    let soon = Deadline::after(Duration::from_secs(5));
    wire::post(registry::reach(&launch, soon)?.stream, &work, soon).ok()
}
