//! The agent clients: the real ones against a scripted model, and their recorded events.

mod claude;
#[cfg(unix)]
mod claude_terminal;
#[cfg(target_os = "linux")]
mod opencode;
mod others;
pub mod real;
mod recorded;
