//! Reads findings from a report in Checkstyle's XML, which many other linters also write.

use super::remark::Remark;
use crate::base::formats::node::Node;
use crate::base::formats::xml;

/// `None` if the messages hold no whole report.
pub fn remarks(messages: &str) -> Option<Vec<Remark>> {
    let report = xml::parse(&messages[messages.find("<checkstyle")?..]).ok()?;
    let files = report.all("checkstyle").flat_map(|root| root.all("file"));
    let errors = files.flat_map(|file| file.all("error").map(move |error| (file, error)));
    let text = |node: &Node, key| node.all(key).filter_map(Node::text).collect::<String>();
    let remark = |(file, error)| Remark {
        path: text(file, "name"),
        line: text(error, "line").parse().unwrap_or(0),
        column: text(error, "column").parse().unwrap_or(0),
        rule: text(error, "source"),
        message: text(error, "message"),
        is_warning: matches!(&*text(error, "severity"), "warning" | "info"),
    };
    Some(errors.filter(|(_, error)| text(error, "severity") != "ignore").map(remark).collect())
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
