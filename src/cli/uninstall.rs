//! `editgate uninstall`.

use std::io::Write;

use anyhow::Result;

use super::init::carry_out;
use super::print;
use crate::install::{self, Rewrite, Scope, push_hook, wiring};
use crate::model::text::plain;
use crate::model::{Agent, Status};

#[derive(clap::Args)]
pub struct Args {
    /// Unwire only this client, and keep the pre-push hook; repeat for several
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    /// Unwire only these settings [default: project and local]
    #[arg(long)]
    scope: Option<Scope>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let project = super::current_project()?;
    let scopes = args.scope.map_or(vec![Scope::Project, Scope::Local], |scope| vec![scope]);
    let mut plans = Vec::new();
    let mut stays_user_wide = false;
    for client in install::clients(&args.agents) {
        for scope in Scope::ALL {
            let Ok(file) = scope.file(client, &project.root) else { continue };
            let plan = wiring::unwire(client, &file);
            if scopes.contains(&scope) {
                plans.push(plan);
            } else if scope == Scope::User {
                stays_user_wide |= plan.is_ok_and(|rewrite| rewrite.changes_something());
            }
        }
    }
    if args.agents.is_empty() && scopes.contains(&Scope::Project) {
        plans.extend(push_hook::unwire(&project)?.into_iter().map(Ok));
    }

    // One unreadable file does not keep editgate in the others.
    let mut status = Status::Good;
    let mut rewrites = Vec::new();
    for plan in plans {
        match plan {
            Ok(rewrite) => rewrites.extend(Some(rewrite).filter(Rewrite::changes_something)),
            Err(error) => {
                let error = format!("{error:#}");
                let _ =
                    writeln!(anstream::stderr(), "editgate: {}; it was left alone", plain(&error));
                status = Status::Unchecked;
            }
        }
    }
    carry_out(&project, &rewrites, args.dry_run)?;
    if rewrites.is_empty() && status == Status::Good {
        print("There is no editgate wiring to remove here.\n")?;
    }
    if stays_user_wide {
        print("The user-wide wiring stays; `editgate uninstall --scope user` removes it.\n")?;
    }
    Ok(status)
}
