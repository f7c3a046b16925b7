//! Reads CTest's log. Without `--output-on-failure`, only that says why a test failed.

use std::path::Path;

use super::report::{self, ReportedTest, TestReport};
use crate::base::model::text::pattern;

/// The failures in the log that the console points to.
pub fn named_in(console: &[&str]) -> Option<TestReport> {
    let path = console.iter().find_map(|it| it.strip_prefix("Output from these tests are in: "))?;
    let log = report::text_of(Path::new(path))?.replace("\r\n", "\n");
    let entry = pattern!(
        r"(?ms)^[0-9]+/[0-9]+ Test: ([^\n]+).*?^Output:\n-+\n(.*?)<end of output>\n.*?^Test (Passed|Failed|Pass|Fail)"
    );
    let entries = entry.captures_iter(&log).map(|found| found.extract().1);
    let failed = entries.filter(|[_, _, status]| status.starts_with("Fail"));
    let failures = failed.map(|[name, printed, _]| {
        let (id, name, printed) = (name.to_owned(), name.to_owned(), printed.to_owned());
        ReportedTest { id, name, printed, ..ReportedTest::default() }
    });
    Some(TestReport {
        runner: Some("CTest".to_owned()),
        failures: failures.collect(),
        ..<_>::default()
    })
}
