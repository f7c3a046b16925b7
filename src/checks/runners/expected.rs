//! The reports that a gate's runners may write, from before it starts until they are read.

use std::path::Path;

use super::reports::FreshReports;
use super::results::Results;
use super::runner::DESCRIBED;
use crate::project::tasks::GateText;

pub struct ExpectedReports<'a> {
    command: &'a str,
    dir: &'a Path,
    reports: Vec<FreshReports>,
}

impl<'a> ExpectedReports<'a> {
    /// `named` holds the gate's globs for JUnit XML, relative to `dir`.
    pub fn before(command: &'a str, dir: &'a Path, named: &[String]) -> Self {
        let text = GateText::read(command, dir);
        let runners = DESCRIBED.iter().filter(|it| text.mentions(&it.programs()));
        let usual = runners.map(|it| FreshReports::expect(Some(&it.name), &it.reports, dir));
        let reports = usual.chain([FreshReports::expect(None, named, dir)]).collect();
        Self { command, dir, reports }
    }

    /// `output` is both streams of the gate, and `passed` what its exit code says.
    pub fn results(self, output: &str, passed: bool) -> Results {
        let reports: Vec<_> = self.reports.into_iter().filter_map(FreshReports::read).collect();
        Results::read(self.command, self.dir, output, &reports, passed)
    }
}
