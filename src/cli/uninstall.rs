//! `editgate uninstall`.

use anyhow::Result;

use super::init::carry_out;
use super::print;
use crate::base::model::{Agent, Status};
use crate::session;
use crate::setup::{self, Rewrite, WiringScope, lfs, push_hook, wiring};

#[derive(clap::Args)]
pub struct UninstallArgs {
    /// Unwire only this client, and keep the pre-push hook; repeat for several
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    /// Unwire only these settings [default: project and local]
    #[arg(long)]
    scope: Option<WiringScope>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &UninstallArgs) -> Result<Status> {
    let project = super::current_project()?;
    let scopes =
        args.scope.map_or(vec![WiringScope::Project, WiringScope::Local], |scope| vec![scope]);
    let clients = setup::clients(&args.agents);
    let unwire = |scope: &WiringScope| wiring::unwire(&clients, *scope, &project.root);
    let mut plans: Vec<_> = scopes.iter().flat_map(unwire).collect();
    let stays_user_wide = !scopes.contains(&WiringScope::User)
        && unwire(&WiringScope::User).iter().flatten().flatten().any(Rewrite::changes_something);
    let is_whole = args.agents.is_empty() && scopes.contains(&WiringScope::Project);
    if is_whole {
        plans.push(push_hook::unwire(&project));
    }

    // One unreadable file does not keep editgate in the others.
    let mut status = Status::Good;
    let mut rewrites = Vec::new();
    for plan in plans {
        match plan {
            Ok(plan) => rewrites.extend(plan.into_iter().filter(Rewrite::changes_something)),
            Err(error) => {
                super::complain(&format!("{error:#}; it was left alone"));
                status = Status::Unchecked;
            }
        }
    }
    let rewrites: Vec<_> =
        rewrites.into_iter().map(|it| setup::in_house_style(&project, it)).collect();
    carry_out(&project, &rewrites, args.dry_run)?;
    if is_whole && !args.dry_run {
        session::owed_mark::remove_mark(&project);
        crate::git::checkout::sweep();
        if rewrites.iter().any(|rewrite| rewrite.path.ends_with("pre-push")) {
            lfs::hand_back_hook(&project);
        }
    }
    if rewrites.is_empty() && status == Status::Good {
        print("There is no editgate wiring to remove here.\n")?;
    }
    if stays_user_wide {
        print("The user-wide wiring stays; `editgate uninstall --scope user` removes it.\n")?;
    }
    Ok(status)
}
