//! One run of a gate, from before it starts to its results.

use std::path::{Path, PathBuf};

use super::Results;
use crate::sys::process::Job;

pub struct Recording {
    command: String,
    dir: PathBuf,
}

impl Recording {
    pub fn start(command: &str, dir: &Path, _report: &[String]) -> Self {
        Self { command: command.to_owned(), dir: dir.to_owned() }
    }

    /// The shell line to run.
    pub fn command(&self) -> &str {
        &self.command
    }

    pub fn apply(&self, job: Job) -> Job {
        // pytest cuts its summary lines to the terminal's width.
        job.env("COLUMNS", "200")
    }

    pub fn finish(self, output: &str, _passed: bool) -> Results {
        Results::of(&self.command, &self.dir, output)
    }
}
