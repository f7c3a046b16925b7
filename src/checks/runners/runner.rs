//! What editgate needs to know of a test runner.

use super::console::Console;
use super::reports::report::ReportedTest;
use super::run::{TestFailure, TestRun};
use super::selection::Wanted;
use crate::base::shell::TypedWord;

pub trait Runner {
    fn name(&self) -> &str;

    /// Takes its own lines from the output. The run is empty if there are none.
    fn read(&self, console: &mut Console) -> TestRun;

    /// A failed test from one of its reports.
    fn explain(&self, test: &ReportedTest) -> TestFailure {
        test.explained()
    }

    /// If this program with these words is the runner: how many of the words are its subcommand.
    fn starts(&self, program: &str, words: &[&str]) -> Option<usize>;

    /// All its arguments for a run of only what is wanted. `console` is the failed run's output.
    fn select(&self, wanted: &Wanted, console: &str) -> Option<Vec<TypedWord>>;

    /// The program for a rerun, if the one that the gate starts cannot select tests.
    fn stand_in(&self, _command: &str) -> Option<&str> {
        None
    }

    /// Flags that leave tests unrun, perhaps without a sign in the output.
    fn partial_flags(&self) -> &[&str] {
        &[]
    }
}

/// A runner that is written in code. Its fields answer the methods of the same names.
pub struct BuiltInRunner {
    pub name: &'static str,
    pub read: fn(&mut Console) -> TestRun,
    pub starts: fn(&str, &[&str]) -> Option<usize>,
    pub partial_flags: &'static [&'static str],
    pub select: fn(&Wanted) -> Option<Vec<TypedWord>>,
}

impl Runner for BuiltInRunner {
    fn name(&self) -> &str {
        self.name
    }

    fn read(&self, console: &mut Console) -> TestRun {
        (self.read)(console)
    }

    fn starts(&self, program: &str, words: &[&str]) -> Option<usize> {
        (self.starts)(program, words)
    }

    fn select(&self, wanted: &Wanted, _console: &str) -> Option<Vec<TypedWord>> {
        (self.select)(wanted)
    }

    fn partial_flags(&self) -> &[&str] {
        self.partial_flags
    }
}
