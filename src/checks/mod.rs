//! Gates and project checkers: which are due, what is known of them, and running the rest. Stop,
//! `check`, `pre-push` and the background runs all go through `plan` and then `run_checks`.

mod bytecode;
mod check;
mod checker;
mod context;
mod due;
mod earlier;
mod gate;
mod gate_log;
mod gate_shell;
pub mod latest;
pub mod needs;
mod outcome;
pub mod overlap;
pub mod own_run;
mod partial;
mod pipes;
mod plan;
pub mod project_runs;
pub mod push;
pub mod queue;
mod rebuilt;
mod report;
mod reuse;
mod rounds;
pub mod run;
pub mod runners;
mod schedule;
mod shared_run;
mod store;
pub mod wording;

pub use check::Check;
pub use context::{Comparison, RunContext, Trigger, time_for};
pub use outcome::{CheckReport, Failure, Flakiness, Outcome, Part};
pub use plan::{Subject, plan};
pub use rebuilt::drop_stale_findings;
pub use report::Report;
pub use rounds::{is_answered, run_checks};
pub use store::TreeState;
