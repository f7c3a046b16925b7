//! `editgate pause`, `resume` and `excuse`.

use anyhow::{Context, Result, ensure};

use super::{current_project, print};
use crate::base::model::Moment;
use crate::base::model::{Limit, Status, describe_duration};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::checks::run::{Run, State};
use crate::session::conversation::Conversation;

#[derive(clap::Args)]
pub struct PauseArgs {
    /// How long, such as 20m or 2h
    #[arg(default_value = "1h")]
    duration: Limit,
}

#[derive(clap::Args)]
pub struct ExcuseArgs {
    /// Why the checks may fail; the person reads it
    #[arg(required = true)]
    reason: Vec<String>,
}

pub fn pause(args: &PauseArgs) -> Result<Status> {
    let root = current_project()?.root;
    WorkTreeRecord::update(&root, |it| it.paused_until = Some(Moment::now().plus(args.duration.0)))
        .context("the pause cannot be stored")?;
    let here = Run::all().into_iter().filter(|run| run.root == root && run.is_in_background());
    here.for_each(|run| run.ask(State::CalledOff));
    print(&format!(
        "Tools and gates are paused in this work tree for {}. The guards and the check at push stay on. `editgate resume` ends the pause.\n",
        describe_duration(args.duration.0)
    ))?;
    Ok(Status::Good)
}

pub fn resume() -> Result<Status> {
    let root = current_project()?.root;
    let was_paused = WorkTreeRecord::read(&root).pause().is_some();
    WorkTreeRecord::update(&root, |it| it.paused_until = None)
        .context("the pause cannot be removed")?;
    print(match was_paused {
        true => {
            "Tools and gates are on again. What was left out is checked with the next change, or at push.\n"
        }
        false => "This work tree was not paused.\n",
    })?;
    Ok(Status::Good)
}

/// The hooks around this command ask the person and grant the excuse. It only says whether they did.
pub fn excuse(_: &ExcuseArgs) -> Result<Status> {
    let mut conversations = Conversation::all(current_project()?.identity());
    ensure!(
        conversations.any(|it| it.turn().excuse.is_some_and(|excuse| !excuse.is_granted)),
        "nothing was excused. An excuse counts only when an agent runs `editgate excuse REASON` as a command by itself, and the person approves it"
    );
    print(
        "You may now finish this turn with checks failing. Tell the user what fails, and why.\n",
    )?;
    Ok(Status::Good)
}
