//! Types that every layer shares. Nothing here does I/O.

pub mod credentials;
mod deadline;
mod event;
pub mod lines;
mod moment;
mod reply;
mod report;
pub mod secret;
pub mod text;

pub use deadline::{Deadline, Limit, describe_duration};
pub use event::*;
pub use moment::Moment;
pub use reply::{AGENT_TEXT_LIMIT, Objection, Reply};
pub use report::{CheckId, FileReport, Finding, Fix, Problem, ProblemKind, Status};
