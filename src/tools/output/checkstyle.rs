//! Reads findings from a report in Checkstyle's XML, which many other linters also write.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::remark::Remark;

/// `None` if the messages hold no whole report.
pub fn remarks(messages: &str) -> Option<Vec<Remark>> {
    let mut reader = Reader::from_str(&messages[messages.find("<checkstyle")?..]);
    reader.config_mut().expand_empty_elements = true;
    let (mut remarks, mut path) = (Vec::new(), String::new());
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) if tag.name().as_ref() == "file" => path = attribute(&tag, "name"),
            Event::Start(tag) if tag.name().as_ref() == "error" => {
                let number = |name| attribute(&tag, name).parse().unwrap_or(0);
                let severity = attribute(&tag, "severity");
                remarks.extend((severity != "ignore").then(|| Remark {
                    path: path.clone(),
                    line: number("line"),
                    column: number("column"),
                    rule: attribute(&tag, "source"),
                    message: attribute(&tag, "message"),
                    is_warning: matches!(&*severity, "warning" | "info"),
                }));
            }
            Event::End(tag) if tag.name().as_ref() == "checkstyle" => return Some(remarks),
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let found = tag.try_get_attribute(name).ok().flatten();
    let value = found.and_then(|found| found.normalized_value(XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_report_is_read_whatever_is_around_it() {
        let report = "<checkstyle><file name='a&amp;b.kt'><error line='2' severity='warning' \
            message='no &lt;T&gt;' source='S'/><error severity='ignore'/></file></checkstyle>";
        let [path, rule, message] = ["a&b.kt", "S", "no <T>"].map(String::from);
        let only = Remark { path, line: 2, column: 0, rule, message, is_warning: true };
        assert_eq!(remarks(&format!("a < b\n{report}\nends with <1 error")), Some(vec![only]));
        assert_eq!(remarks("<checkstyle/>"), Some(vec![]));
        assert_eq!(remarks(report.trim_end_matches("</checkstyle>")), None);
    }
}
