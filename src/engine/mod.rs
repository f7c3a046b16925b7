//! Runs what was planned: fixers, checkers and gates. It knows no client, and prints nothing.

pub mod cache;
pub mod command;
pub mod invoke;
mod output;
mod screen;
pub mod worker;
