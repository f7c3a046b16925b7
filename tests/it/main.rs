//! Drives the built binary as its users do, with the real tools from `tests/toolbox`.

#![allow(clippy::disallowed_methods)]

mod support;

mod agents;
mod architecture;
mod bad_input;
mod before_git;
mod catalog;
mod commands;
mod configuration;
mod context;
mod control;
mod detection;
mod docs;
mod ecosystems;
mod edit;
mod environments;
mod failures;
mod faults;
mod guard;
mod harm;
mod install;
mod log;
mod macos;
mod other_checks;
mod packages;
mod push;
mod released;
mod restore;
mod stop;
mod turns;
mod untouched;
mod verdicts;
mod waiting;
mod weakening;
mod windows;
mod workers;
