//! `editgate worker`: shows or stops this user's resident workers.

use std::fmt::Write;

use anyhow::Result;

use crate::base::model::text::{count, one_line};
use crate::base::model::{Status, describe_duration};
use crate::checks::run::{Run, State};
use crate::tools::worker::{self, Figures, Listed};

#[derive(clap::Args)]
pub struct WorkerArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the workers and background checks of every project
    Status,
    /// Stop the workers and background checks of every project; the next edit starts those it needs
    Stop,
}

pub fn run(args: &WorkerArgs) -> Result<Status> {
    let all: Vec<_> = Run::all().into_iter().filter(Run::is_in_background).collect();
    let running: Vec<_> = all.iter().filter(|run| run.is_alive()).collect();
    super::print(&match args.action {
        Action::Status => table(&worker::list())? + &background_runs(&running),
        Action::Stop => {
            all.iter().for_each(|run| run.ask_and_wait(State::Interrupted));
            let runs = if running.is_empty() {
                String::new()
            } else {
                format!(" and {}", count(running.len(), "background run"))
            };
            format!("Stopped {}{runs}.\n", count(worker::stop_all(), "worker"))
        }
    })?;
    Ok(Status::Good)
}

fn background_runs(runs: &[&Run]) -> String {
    let line = |run: &&Run| {
        format!(
            "Checks are running in the background in {}.\n",
            one_line(&run.root.to_string_lossy())
        )
    };
    runs.iter().map(line).collect()
}

fn table(workers: &[Listed]) -> Result<String> {
    if workers.is_empty() {
        return Ok("No worker is running.\n".to_owned());
    }
    let mut text = String::from("TOOL          PID    RUNS   MEMORY     IDLE  FOLDER\n");
    for Listed { record, idle, figures, .. } in workers {
        let [runs, memory, idle] = match figures {
            Some(Figures { served, memory, .. }) => {
                [served.to_string(), format!("{} MB", memory / 1_000_000), describe_duration(*idle)]
            }
            None => ["-", "-", "busy"].map(str::to_owned),
        };
        let (tool, pid, dir) = (&record.tool, record.pid, one_line(&record.dir.to_string_lossy()));
        writeln!(text, "{tool:<8} {pid:>8} {runs:>7} {memory:>8} {idle:>8}  {dir}")?;
        if let Some(reason) = figures.as_ref().and_then(|figures| figures.stands_aside.as_ref()) {
            writeln!(text, "  {tool} runs cold here: {}.", one_line(reason))?;
        }
    }
    Ok(text)
}
