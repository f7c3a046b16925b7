//! Turns what a tool reported, in whatever format, into findings.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::base::model::Finding;
use crate::base::model::text::clip;
use crate::base::sys::fs;
use crate::tools::Tool;

/// More than anyone reads, and few enough to hold in memory.
pub const FINDINGS_LIMIT: usize = 20_000;

/// One thing that a tool reported, in its own words.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Remark {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub rule: String,
    pub message: String,
    pub is_warning: bool,
}

/// Warnings count only if there is nothing worse.
pub fn findings(tool: &Tool, mut remarks: Vec<Remark>) -> Vec<Finding> {
    if remarks.iter().any(|remark| !remark.is_warning) {
        remarks.retain(|remark| !remark.is_warning);
    }
    let mut paths = HashMap::new();
    let finding = |Remark { path, line, column, rule, message, .. }| Finding {
        tool: tool.name.clone(),
        path: paths.entry(path).or_insert_with_key(|path| locate(tool, path)).clone(),
        line,
        column,
        rule,
        message: clip(message.trim(), 400).into_owned(),
    };
    remarks.into_iter().take(FINDINGS_LIMIT).map(finding).collect()
}

/// A path counts from the tool's folder, or from one above: rustc's count from the workspace.
fn locate(tool: &Tool, path: &str) -> PathBuf {
    let found = fs::upward(&tool.dir, &tool.root).map(|dir| dir.join(path)).find(|at| at.exists());
    fs::resolve(&found.unwrap_or_else(|| tool.dir.join(path)))
}
