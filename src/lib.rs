//! A hook for coding agents: it formats each edit, and blocks finishing while the tests fail.
//!
//! The product is the `editgate` command; this library only holds its entry point.

#![deny(unsafe_code)]

mod base;
mod checks;
mod cli;
mod git;
mod guard;
mod hook;
mod project;
mod session;
mod setup;
mod tools;

/// Runs the `editgate` command with this process's arguments. The process must exit afterwards.
pub fn main() -> std::process::ExitCode {
    let code = base::sys::process::own_commands::serve().unwrap_or_else(cli::run);
    base::sys::shutdown::clean_up();
    code
}
