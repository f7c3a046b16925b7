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

use std::sync::LazyLock;

use super::runner::{DESCRIBED, Runner};

/// In reading order. Each sees only the lines that those before it left.
pub fn all() -> impl Iterator<Item = &'static Runner> {
    static IN_CODE: LazyLock<[Runner; 9]> = LazyLock::new(|| {
        [
            pytest::RUNNER,
            unittest::RUNNER,
            vitest::RUNNER,
            jest::RUNNER,
            node::RUNNER,
            go::RUNNER,
            nextest::RUNNER,
            cargo::RUNNER,
            compilers::RUNNER,
        ]
        .map(Runner::in_code)
    });
    let [tests @ .., compilers] = &*IN_CODE;
    tests.iter().chain(&*DESCRIBED).chain([compilers])
}
