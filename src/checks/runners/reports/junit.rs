//! Reads JUnit XML, in the dialects that test runners write.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::report::{ReportedTest, TestReport};

/// More failures than this tell nothing new, and each costs memory.
const MOST_FAILURES: usize = 5_000;

#[derive(Default, PartialEq)]
enum CaseStatus {
    #[default]
    Passed,
    Skipped,
    Failed,
}

/// The field that text goes to.
#[derive(Clone, Copy, Default)]
enum TextField {
    #[default]
    None,
    Trace,
    Printed,
}

#[derive(Default)]
struct OpenCase {
    test: ReportedTest,
    status: CaseStatus,
    field: TextField,
    /// How many elements inside the case are open.
    depth: usize,
}

/// Adds the file's tests to `report`. A file that is cut short or malformed gives those before
/// the fault.
pub fn add(xml: &str, report: &mut TestReport) {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut open: Option<OpenCase> = None;
    loop {
        match (reader.read_event(), &mut open) {
            (Ok(Event::Eof) | Err(_), _) => break,
            (Ok(Event::Start(tag)), None) if tag.local_name().into_inner() == "testcase" => {
                open = Some(OpenCase::of(&tag));
            }
            (Ok(Event::Start(tag)), Some(case)) => case.enter(&tag),
            (Ok(Event::End(_)), Some(case)) if case.depth > 0 => {
                case.push("\n");
                case.depth -= 1;
                case.field = TextField::None;
            }
            (Ok(Event::End(_)), Some(_)) => open.take().into_iter().for_each(|it| it.close(report)),
            (Ok(Event::Text(text)), Some(case)) => case.push(&text.xml10_content()),
            (Ok(Event::CData(text)), Some(case)) => case.push(&text.xml10_content()),
            (Ok(Event::GeneralRef(name)), Some(case)) => {
                case.push(&unescaped(&format!("&{};", name.xml10_content())));
            }
            _ => {}
        }
    }
    open.into_iter()
        .filter(|case| case.status == CaseStatus::Failed)
        .for_each(|it| it.close(report));
}

impl OpenCase {
    fn of(tag: &BytesStart) -> Self {
        let (class, name) = (attribute(tag, "classname"), attribute(tag, "name"));
        let id = match (&*class, &*name) {
            (only, "") | ("", only) => only.to_owned(),
            _ if name.starts_with(&class) => name.clone(),
            _ => format!("{class}.{name}"),
        };
        let status = match &*attribute(tag, "status") {
            "notrun" | "disabled" => CaseStatus::Skipped,
            _ => CaseStatus::Passed,
        };
        let test = ReportedTest { id, file: class, name, ..ReportedTest::default() };
        Self { test, status, ..Self::default() }
    }

    fn enter(&mut self, tag: &BytesStart) {
        self.depth += 1;
        // Deeper elements, as in `flakyFailure`, are about an attempt that did not count.
        self.field = match tag.local_name().into_inner() {
            _ if self.depth > 1 => TextField::None,
            "failure" | "error" => {
                self.status = CaseStatus::Failed;
                if self.test.message.is_empty() {
                    self.test.message = attribute(tag, "message");
                }
                TextField::Trace
            }
            "skipped" if self.status == CaseStatus::Passed => {
                self.status = CaseStatus::Skipped;
                TextField::None
            }
            "system-out" | "system-err" => TextField::Printed,
            _ => TextField::None,
        };
    }

    fn push(&mut self, text: &str) {
        match self.field {
            TextField::Trace => self.test.trace += text,
            TextField::Printed => self.test.printed += text,
            TextField::None => {}
        }
    }

    fn close(self, report: &mut TestReport) {
        match self.status {
            CaseStatus::Passed => report.passed += 1,
            CaseStatus::Skipped => report.skipped.push(self.test.id),
            CaseStatus::Failed if report.failures.len() < MOST_FAILURES => {
                report.failures.push(self.test);
            }
            CaseStatus::Failed => report.counts = Some(format!("more than {MOST_FAILURES} failed")),
        }
    }
}

/// With its line breaks, which XML would turn into spaces and runners mean as they are.
fn attribute(tag: &BytesStart, name: &str) -> String {
    tag.try_get_attribute(name).ok().flatten().map_or_else(String::new, |it| unescaped(&it.value))
}

fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.to_owned(), Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each runner's file, its counts, and a part of the cause of one of its failures.
    const WRITTEN: [(&str, &str, &str); 10] = [
        ("bats", "1 failed, 1 passed", "[ \"$output\" = 5 ]' failed"),
        ("bun", "2 failed, 1 passed", "6 !== 5"),
        ("ctest", "2 failed, 40 passed", "Which is: 6"),
        ("deno", "2 failed, 1 passed", "6 !== 5"),
        ("googletest", "2 failed, 40 passed", "Which is: 6"),
        ("gradle", "2 failed, 1 passed", "expected:<5> but was:<6>"),
        ("maven-surefire", "2 failed, 1 passed", "expected:<5> but was:<6>"),
        ("mocha", "2 failed, 1 passed", "6 !== 5"),
        ("phpunit", "2 failed, 1 passed", "6 is identical to 5"),
        ("playwright", "2 failed, 1 passed", "Expected: 5"),
    ];

    fn written_by(runner: &str) -> String {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/runner-output/junit");
        std::fs::read_to_string(format!("{folder}/{runner}.xml")).unwrap()
    }

    /// The counts, and each failure's cause.
    fn read(xml: &str) -> (String, Vec<String>) {
        let mut report = TestReport::default();
        add(xml, &mut report);
        let run = report.run(ReportedTest::explained);
        (run.counts, run.failures.into_iter().map(|failure| failure.cause).collect())
    }

    #[test]
    fn each_dialect_gives_its_counts_and_causes() {
        for (runner, counts, cause) in WRITTEN {
            let found = read(&written_by(runner));
            assert_eq!(found.0, counts, "{runner}");
            assert!(found.1.iter().any(|it| it.contains(cause)), "{runner}: {found:?}");
            let from_windows = format!("\u{feff}{}", written_by(runner).replace('\n', "\r\n"));
            assert_eq!(read(&from_windows), found, "{runner}");
        }
    }

    #[test]
    fn a_file_that_is_cut_short_gives_the_failures_before_the_cut() {
        for (runner, ..) in WRITTEN {
            let xml = written_by(runner);
            let cuts = xml.char_indices().map(|(at, _)| at).step_by(xml.len() / 40);
            let numbers: Vec<usize> = cuts.map(|at| read(&xml[..at]).1.len()).collect();
            assert!(numbers.is_sorted(), "{runner}: {numbers:?}");
            let last_case = xml.rfind("</testcase>").unwrap();
            assert_eq!(read(&xml[..last_case]).1, read(&xml).1, "{runner}");
        }
    }

    #[test]
    fn a_test_that_passed_when_retried_has_not_failed() {
        let xml = r#"<testsuite><testcase name="a"><flakyFailure message="no"><stackTrace>x
            </stackTrace></flakyFailure></testcase><testcase name="b"><skipped/></testcase>"#;
        assert_eq!(read(xml), ("1 passed, 1 skipped".to_owned(), Vec::new()));
    }
}
