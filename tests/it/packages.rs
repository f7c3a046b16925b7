//! Each package, installed outside the checkout and used in a teammate's clone. The tests that
//! build or install one are ignored except by `tests/run --all`.

mod builds;
mod cargo;
mod installers;
mod line_endings;
mod metadata;
mod npm;
mod plugin;
mod python;
pub mod recipes;
mod registry;
mod release;
pub mod rerun;
mod server;
mod targets;
mod team;
