//! Applies an entry's regular expressions to what the tool printed.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

use crate::model::Finding;
use crate::model::text::clip;
use crate::plan::Tool;
use crate::sys::fs;

/// More than anyone reads, and few enough to hold in memory.
const FINDINGS_LIMIT: usize = 20_000;

/// The findings that the patterns pick out; warnings only if there is nothing worse. Text that one
/// pattern has read is not a finding again for a later one.
pub fn matches(tool: &Tool, patterns: &[String], messages: &str) -> Vec<Finding> {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    let mut starts = HashSet::new();
    let mut paths = HashMap::new();
    for pattern in usable(patterns, messages) {
        let all = pattern.captures_iter(messages).take(FINDINGS_LIMIT);
        for groups in all.filter(|groups| starts.insert(groups.get_match().start())) {
            let group = |name| groups.name(name).map_or("", |group| group.as_str().trim());
            let list = if groups.name("warning").is_some() { &mut warnings } else { &mut errors };
            let path = paths.entry(group("path")).or_insert_with_key(|path| locate(tool, path));
            list.push(Finding {
                tool: tool.name.clone(),
                path: path.clone(),
                line: group("line").parse().unwrap_or(0),
                column: group("col").parse().unwrap_or(0),
                rule: group("rule").to_owned(),
                message: clip(group("message"), 400).into_owned(),
            });
        }
    }
    if errors.is_empty() { warnings } else { errors }
}

pub fn is_said(patterns: &[String], messages: &str) -> bool {
    usable(patterns, messages).any(|pattern| pattern.is_match(messages))
}

/// A path counts from the tool's folder, or from one above: rustc's count from the workspace.
fn locate(tool: &Tool, path: &str) -> PathBuf {
    let found = fs::upward(&tool.dir, &tool.root).map(|dir| dir.join(path)).find(|at| at.exists());
    fs::resolve(&found.unwrap_or_else(|| tool.dir.join(path)))
}

/// Most runs print nothing, and then nothing is compiled.
fn usable(patterns: &[String], messages: &str) -> impl Iterator<Item = Regex> {
    let has_text = !messages.trim().is_empty();
    patterns.iter().filter(move |_| has_text).filter_map(|pattern| compiled(pattern))
}

fn compiled(pattern: &str) -> Option<Regex> {
    static COMPILED: LazyLock<Mutex<HashMap<String, Option<Regex>>>> =
        LazyLock::new(Mutex::default);
    let build = || RegexBuilder::new(pattern).multi_line(true).crlf(true).build().ok();
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    compiled.entry(pattern.to_owned()).or_insert_with(build).clone()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::output::fuzz::tool;

    #[test]
    fn warnings_count_only_when_nothing_is_worse() {
        let tool = tool("yamllint");
        let lines = |messages: &str| -> Vec<usize> {
            let found = matches(&tool, &tool.spec.finding_patterns, messages);
            found.iter().map(|finding| finding.line).collect()
        };
        let warning = "a.yml:1:1: [warning] no start (document-start)\r\n";
        assert_eq!(lines(warning), [1]);
        assert_eq!(lines(&format!("{warning}a.yml:2:1: [error] twice (key-duplicates)\r\n")), [2]);
    }
}
