//! Reads the events of `go test -json`.

use std::collections::{BTreeMap, HashSet};

use super::report::TestReport;
use crate::runners::lines::GoEvent;

/// Adds one run's tests to `report`. Events say which test failed, but why only as text, so the
/// output of all that did not pass becomes its transcript.
pub fn add(json: &str, report: &mut TestReport) {
    let events = json.lines().filter_map(|line| serde_json::from_str::<GoEvent>(line).ok());
    let events: Vec<GoEvent> = events.filter(|event| !event.package.is_empty()).collect();
    let tests = |action: &'static str| {
        events.iter().filter(move |event| event.action == action && !event.test.is_empty())
    };
    let key = |event: &GoEvent| (event.package.clone(), event.test.clone());
    report.passed += tests("pass").count();
    report.skipped.extend(tests("skip").map(|it| format!("{}.{}", it.package, it.test)));
    // With `-count`, one test can both pass and fail.
    let failed: HashSet<_> = tests("fail").map(key).collect();
    let mut harmless: HashSet<_> = tests("pass").chain(tests("skip")).map(key).collect();
    harmless.retain(|test| !failed.contains(test));

    let mut packages: BTreeMap<&str, String> = BTreeMap::new();
    for event in events.iter().filter(|event| !harmless.contains(&key(event))) {
        *packages.entry(&event.package).or_default() += &event.output;
    }
    report.transcript.extend(packages.into_values());
    if events.iter().any(|event| event.action == "fail") {
        // Only `-json` leaves out this closing line.
        report.transcript += "FAIL\n";
    }
}
