//! `editgate trust`.

use anyhow::{Context, Result};

use crate::base::model::Status;
use crate::base::model::text::one_line;
use crate::base::state::{self, trust};

#[derive(clap::Args)]
pub struct TrustArgs {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: &TrustArgs) -> Result<Status> {
    let project = super::current_project()?;
    let (outcome, effect) = if args.revoke {
        (trust::revoke(project.identity()), "no longer runs")
    } else {
        (trust::grant(state::dir(), &project.root, project.identity()), "now runs")
    };
    outcome.with_context(|| format!("trust cannot be recorded in {}", state::dir().display()))?;
    let root = one_line(&project.root.to_string_lossy());
    super::print(&format!("A user-wide editgate {effect} the tools and gates of {root}.\n"))?;
    Ok(Status::Good)
}
