//! Test runners and their results: which tests failed, why, and how to run only those.
//!
//! `Results` are read from the console, and from the reports that runners write by themselves.
//! Nothing is added to a gate to get them, and they do not decide whether it passed.

mod arguments;
mod console;
mod excerpt;
mod expected;
mod failed_recipe;
mod frames;
mod invocation;
mod layout;
mod likely;
mod lines;
mod readers;
mod render;
mod reports;
mod rerun;
mod rerun_form;
mod results;
mod run;
mod runner;
mod selection;
#[cfg(test)]
mod tests;
mod workspace;

pub use excerpt::ending;
pub use expected::ExpectedReports;
pub use likely::{Evidence, TestHistory, try_likely_tests, up_to_first_failure};
pub use results::Results;
