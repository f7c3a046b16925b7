//! Applies an entry's regular expressions to what the tool printed.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};

use super::remark::{self, FINDINGS_LIMIT, Remark};
use crate::base::model::Finding;
use crate::project::memo::Memo;
use crate::tools::Tool;

/// The findings that the patterns pick out. Text that one pattern has read is not a finding again
/// for a later one.
pub fn matches(tool: &Tool, patterns: &[String], messages: &str) -> Vec<Finding> {
    let (mut remarks, mut starts) = (Vec::new(), HashSet::new());
    for pattern in usable(patterns, messages) {
        let all = pattern.captures_iter(messages).take(FINDINGS_LIMIT);
        for groups in all.filter(|groups| starts.insert(groups.get_match().start())) {
            let group = |name| groups.name(name).map_or("", |group| group.as_str().trim());
            remarks.push(Remark {
                path: group("path").to_owned(),
                line: group("line").parse().unwrap_or(0),
                column: group("col").parse().unwrap_or(0),
                rule: group("rule").to_owned(),
                message: group("message").to_owned(),
                is_warning: groups.name("warning").is_some(),
            });
        }
    }
    remark::findings(tool, remarks)
}

pub fn is_said(patterns: &[String], messages: &str) -> bool {
    usable(patterns, messages).any(|pattern| pattern.is_match(messages))
}

/// Most runs print nothing, and then nothing is compiled.
fn usable(patterns: &[String], messages: &str) -> impl Iterator<Item = Regex> {
    let has_text = !messages.trim().is_empty();
    patterns.iter().filter(move |_| has_text).filter_map(|pattern| compiled(pattern))
}

fn compiled(pattern: &str) -> Option<Regex> {
    static COMPILED: Memo<String, Option<Regex>> = Memo::new();
    COMPILED.get(pattern, || RegexBuilder::new(pattern).multi_line(true).crlf(true).build().ok())
}
