//! The runners and compilers whose output takes code to read. The others are described in the
//! ecosystems' data.

pub mod cargo;
mod compilers;
pub mod go;
pub mod jest;
mod nextest;
mod node;
pub mod pytest;
mod unittest;
pub mod vitest;

use super::described::DESCRIBED;
use super::runner::Runner;

/// In reading order. Each sees only the lines that those before it left.
pub fn all() -> impl Iterator<Item = &'static dyn Runner> {
    let built_in: [&dyn Runner; 8] = [
        &pytest::RUNNER,
        &unittest::RUNNER,
        &vitest::RUNNER,
        &jest::RUNNER,
        &node::RUNNER,
        &go::RUNNER,
        &nextest::RUNNER,
        &cargo::RUNNER,
    ];
    let described = DESCRIBED.iter().map(|runner| runner as &dyn Runner);
    built_in.into_iter().chain(described).chain([&compilers::RUNNER as &dyn Runner])
}
