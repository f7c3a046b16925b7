//! Drives the built binary as its users do, with the real tools from `tests/toolbox`.

#![allow(clippy::disallowed_methods)]

mod support;

mod agents;
mod bad_input;
mod catalog;
mod commands;
mod configuration;
mod context;
mod detection;
mod docs;
mod edit;
mod failures;
mod faults;
mod guard;
mod install;
mod log;
mod packages;
mod push;
mod stop;
mod turns;
mod weakening;
mod workers;
