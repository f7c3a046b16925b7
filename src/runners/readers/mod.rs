//! The runners and compilers whose output is understood. To add one, write a file and list it.

mod cargo;
mod compilers;
mod go;
mod jest;
mod nextest;
mod node;
mod pytest;
mod unittest;
mod vitest;

use super::arguments::Word;
use super::rerun::Wanted;
use super::run::{Output, Run};

/// In reading order. Each sees only the lines that those before it left.
pub const RUNNERS: &[&Runner] = &[
    &pytest::RUNNER,
    &unittest::RUNNER,
    &vitest::RUNNER,
    &jest::RUNNER,
    &node::RUNNER,
    &go::RUNNER,
    &nextest::RUNNER,
    &cargo::RUNNER,
    &compilers::RUNNER,
];

pub struct Runner {
    pub name: &'static str,
    /// Takes its own lines from the output. The run is empty if there are none.
    pub read: fn(&mut Output) -> Run,
    /// If this program with these words is the runner: how many of the words are its subcommand.
    pub starts: fn(&str, &[&str]) -> Option<usize>,
    /// Flags that leave tests unrun, perhaps without a sign in the output.
    pub partial_flags: &'static [&'static str],
    /// All its arguments for a run of only what is wanted.
    pub select: fn(&Wanted) -> Option<Vec<Word>>,
    /// Whether it selects tests by the path of their file.
    pub names_files: bool,
    /// How people start it, for a gate that does not show how.
    pub usual_command: &'static str,
}
