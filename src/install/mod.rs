//! Wires editgate into clients and git, and proves that wiring.

use crate::model::{Agent, Reply, Request};

/// Which of a client's settings files holds the wiring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    Project,
    Local,
    User,
}

/// The answer to a call that must do no work: its repository is not trusted, or another wiring
/// handles the same event. `wired_for` and `scope` are the hook's own flags.
pub fn admit(_: &Request, _wired_for: Option<Agent>, _scope: Option<Scope>) -> Option<Reply> {
    None
}
