//! `editgate pre-push`.

use std::io::Read;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{current_project, present, print};
use crate::base::model::text::one_line;
use crate::base::model::{Deadline, Status};
use crate::base::state;
use crate::base::sys::fs;
use crate::base::sys::git::Git;
use crate::git::tree::push;
use crate::setup::lfs;
use crate::{checks, session, tools};

#[derive(clap::Args)]
pub struct PrePushArgs {
    /// As git passes it to the hook, with the refs on stdin [default: judge a push of HEAD]
    remote: Option<String>,
    /// As git passes it to the hook
    url: Option<String>,
    /// Take nothing from earlier runs
    #[arg(long)]
    no_cache: bool,
}

pub fn run(args: &PrePushArgs) -> Result<Status> {
    let project = current_project()?;
    ensure!(project.git.is_some(), "this folder is not in a git work tree");
    state::prune::now_and_then();
    if args.no_cache {
        tools::cache::disable();
    }
    session::unseen::note(&project, Deadline::never());
    let git = Git::new(&project.root, Deadline::never());
    let mut lines = Vec::new();
    let commits = match &args.remote {
        Some(remote) => {
            std::io::stdin().read_to_end(&mut lines).context("stdin cannot be read")?;
            push::from_hook(git, remote, &fs::decode(&lines))?
        }
        None => push::from_head(git)?,
    };
    if commits.is_empty() && args.remote.is_none() {
        print("There is nothing to push.\n")?;
    }
    let mut status = Status::Good;
    for pushed in &commits {
        let started = Instant::now();
        print(&format!(
            "editgate: checking {} at {}\n",
            one_line(&pushed.name),
            &pushed.commit[..7]
        ))?;
        let spinner = present::progress("Running the tools and gates".to_owned());
        let mut report =
            checks::push::check_commit(&project, pushed, !args.no_cache, Deadline::never())?;
        drop(spinner);
        report.hide_secrets(&project);
        print(&present::report(&report, started.elapsed()))?;
        if report.files.iter().any(|file| file.fix.is_some()) {
            print(&format!("{}\n", checks::push::how_to_fix(pushed)))?;
        }
        status = status.max(report.status());
    }
    if let (Status::Good, Some(remote)) = (status, &args.remote) {
        lfs::upload(&project, remote, args.url.as_deref(), &lines)?;
    }
    Ok(status)
}
