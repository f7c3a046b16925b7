//! The agent clients: the real ones against a scripted model, and their recorded events.

mod claude;
mod others;
pub mod real;
mod recorded;
