//! A hook for coding agents: it formats each edit, and blocks finishing while the tests fail.
//!
//! The product is the `editgate` command; this library only holds its entry point.

#![deny(unsafe_code)]

mod agent;
mod catalog;
mod checkout;
mod checks;
mod cli;
mod config;
mod debt;
mod engine;
mod environment;
mod formats;
mod guard;
mod hook;
mod install;
mod model;
mod plan;
mod report;
mod runners;
mod secrets;
mod shell;
mod state;
mod sys;
mod tree;
mod weakening;

/// Runs the `editgate` command with this process's arguments. The process must exit afterwards.
pub fn main() -> std::process::ExitCode {
    let code = cli::run();
    sys::shutdown::clean_up();
    code
}
