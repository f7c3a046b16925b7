//! Test data and the like, which editgate's tools never rewrite and the project's may still check.

use std::collections::BTreeMap;
use std::path::Path;

use super::kinds::{gist, tools_in};
use super::{Comparison, Running};
use crate::base::model::text::in_a_row;
use crate::base::shell::fits;
use crate::project::catalog::{self, Role};
use crate::project::skip;
use crate::project::tasks::TaskStep;
use crate::tools::detect::OwnCommand;
use crate::tools::plan_file;

/// Those that the project's own settings do not keep from its tools, by their pattern.
pub fn files<'a>(running: &Running<'a>) -> BTreeMap<String, Vec<&'a Path>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for file in running.files {
        let is_skipped = || plan_file(running.project, file).is_ok_and(|it| it.skipped.is_some());
        if let Some(rule) = skip::under_detection(running.project, file).filter(|_| is_skipped()) {
            all.entry(rule.pattern).or_default().push(&**file);
        }
    }
    all
}

impl Comparison<'_> {
    /// The patterns of such files that this step checks, if it needs a gate for them.
    pub(super) fn left_alone_in(&mut self, step: &TaskStep) -> Vec<String> {
        let has = |options: &str| step.words.iter().any(|word| fits(options, word));
        let mut tools = tools_in(step).filter(|tool| self.runs_tool(tool, &step.dir));
        // A change to any file starts a type checker anyway.
        let Some(tool) = tools.find(|tool| !tool.evidence().checks_types) else {
            return Vec::new();
        };
        let only_reads =
            has("--check") || tool.role != Role::Formatter && tool.role != Role::Rewriter;
        let command = OwnCommand::in_step(step, tool)
            .filter(|_| only_reads && !has("--fix*|--write*|-w|-a|-A"));
        let is_checked = |file: &&Path| {
            catalog::language_by_name(file).is_some_and(|it| tool.languages.contains(&it.name))
                && command.as_ref().is_some_and(|it| it.covers(file))
        };
        let checked = self.left_alone.iter().filter(|(_, files)| files.iter().any(is_checked));
        let patterns: Vec<_> = checked.map(|(pattern, _)| pattern.clone()).collect();
        self.checked.extend(patterns.clone());
        let has_gate =
            self.gate_steps.iter().any(|it| it.dir == step.dir && gist(it) == gist(step));
        if has_gate { Vec::new() } else { patterns }
    }

    pub(super) fn name_what_is_left_alone(&mut self) {
        let patterns = in_a_row(self.left_alone.keys().filter(|it| !self.checked.contains(*it)));
        if self.shares_a_tool && !patterns.is_empty() {
            let reason = "editgate leaves test data, vendored and generated code alone";
            self.leave(format!("Formatting and linting {patterns}"), "the project", reason);
        }
    }
}
