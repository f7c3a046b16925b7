//! Test runners and their results: which tests failed, why, and how to run only those.
//!
//! A `Recording` asks the runners for reports while a gate runs. `Results` are read from those
//! reports, and from the console where there is none. Neither decides whether the gate passed.

mod arguments;
mod console;
mod described;
mod excerpt;
mod frames;
mod gate_text;
mod invocation;
mod likely;
mod lines;
mod readers;
mod recording;
mod render;
mod reports;
mod rerun;
mod results;
mod run;
mod runner;
mod selection;
mod steps;
#[cfg(test)]
mod tests;

pub use excerpt::ending;
pub use likely::likely_failures;
pub use recording::Recording;
pub use results::Results;
