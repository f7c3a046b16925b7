//! The subcommands. This is the only code that prints.

mod annotations;
mod check;
mod control;
mod doctor;
mod explain;
mod hook;
mod init;
mod json;
mod log;
mod manual;
mod pre_push;
mod present;
mod restore;
mod status;
mod tools;
mod trust;
mod uninstall;
mod worker;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use crate::base::model::Status;
use crate::base::model::text::plain;
use crate::project::Project;

/// Formats a coding agent's edits, and keeps it from finishing while the tests fail.
#[derive(Parser)]
#[command(name = "editgate", version, max_term_width = 100)]
#[command(after_help = "Start with `editgate init` in your project.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write formatters.toml and wire the hooks
    Init(init::InitArgs),
    /// Run the fixers
    Fix(check::FixArgs),
    /// Run the fixers as checks, the checkers and the gates, and write nothing
    Check(check::CheckArgs),
    /// Judge the commits that a push would send
    PrePush(pre_push::PrePushArgs),
    /// Show what is running, each check's last verdict, and what is owed
    Status(status::StatusArgs),
    /// Put back uncommitted work that was lost, or list it
    Restore(restore::RestoreArgs),
    /// Turn the tools and gates off in this work tree for a while
    Pause(control::PauseArgs),
    /// End a pause
    Resume,
    /// For an agent: ask to end this turn with checks failing
    Excuse(control::ExcuseArgs),
    /// Show which tools run on a file, and why
    Explain(explain::ExplainArgs),
    /// Prove the set-up, and say how to mend it
    Doctor,
    /// List the built-in tools
    Tools(tools::ToolsArgs),
    /// Show what ran, and how long it took
    Log(log::LogArgs),
    /// Let a user-wide install run this repository's tools and gates
    Trust(trust::TrustArgs),
    /// Show or stop the resident workers and background checks
    Worker(worker::WorkerArgs),
    /// Remove editgate's wiring
    Uninstall(uninstall::UninstallArgs),
    /// Answer one event from a coding agent, read on stdin
    Hook(hook::HookArgs),
    /// Print the JSON Schema of formatters.toml
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Run checks in the background, as the hooks have it do
    #[command(hide = true)]
    Background { run: String },
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run() -> ExitCode {
    start_tracing();
    // Before the other commands' arguments are even defined: this path is hot, and never fails.
    if std::env::args_os().nth(1).is_some_and(|command| command == "hook") {
        return hook::run();
    }
    let command = Cli::parse().command;
    if let Command::Init(_) | Command::Check(_) | Command::PrePush(_) | Command::Uninstall(_) =
        command
    {
        crate::base::state::outdated::remove(crate::base::model::Deadline::never());
    }
    let outcome = match command {
        Command::Init(args) => init::run(&args),
        Command::Fix(args) => check::fix(&args),
        Command::Check(args) => check::check(&args),
        Command::PrePush(args) => pre_push::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Restore(args) => restore::run(&args),
        Command::Pause(args) => control::pause(&args),
        Command::Resume => control::resume(),
        Command::Excuse(args) => control::excuse(&args),
        Command::Background { run } => {
            crate::hook::background::serve(&run);
            Ok(Status::Good)
        }
        Command::Explain(args) => explain::run(&args),
        Command::Doctor => doctor::run(),
        Command::Tools(args) => tools::run(&args),
        Command::Log(args) => log::run(&args),
        Command::Trust(args) => trust::run(&args),
        Command::Worker(args) => worker::run(&args),
        Command::Uninstall(args) => uninstall::run(&args),
        Command::Hook(_) => return hook::run(),
        Command::Schema => manual::schema(),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man(),
    };
    let status = outcome.unwrap_or_else(|error| {
        complain(&format!("{error:#}"));
        Status::Unchecked
    });
    ExitCode::from(match status {
        Status::Good => 0,
        Status::Failed => 1,
        Status::Unchecked => 2,
    })
}

fn start_tracing() {
    use tracing_subscriber::{filter::Targets, prelude::*};
    let filter = std::env::var("EDITGATE_LOG").ok().and_then(|text| text.parse::<Targets>().ok());
    if let Some(filter) = filter {
        let output = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        tracing_subscriber::registry().with(output).with(filter).init();
    }
}

fn current_project() -> Result<Project> {
    Ok(Project::around(&std::env::current_dir().context("the current folder cannot be read")?))
}

fn complain(message: &str) {
    let _ = writeln!(anstream::stderr(), "editgate: {}", plain(message));
}

/// Writes to stdout, with colour only on a terminal. A reader that has left is no error.
fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
