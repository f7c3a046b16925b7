//! The kinds of file that a project has many of, and that get no tool.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::file_plan::FilePlan;
use super::select::plan_file;
use crate::base::model::text::{at_most, count, one_line};
use crate::project::root::Project;
use crate::project::{catalog, skip, source};

/// Fewer files than this do not make a kind common.
const COMMON: usize = 3;
const KINDS_NAMED: usize = 8;
/// Text that people do not format or lint.
const NOT_CODE: [&str; 14] = [
    "txt", "csv", "tsv", "svg", "po", "pot", "snap", "map", "pem", "log", "patch", "diff",
    "example", "typed",
];

/// A sentence that names them, if there are any. `files` are the project's.
pub fn unserved_kinds(project: &Project, files: &[PathBuf]) -> Option<String> {
    let mut kinds = BTreeMap::<String, Vec<FilePlan>>::new();
    for plan in files.iter().filter_map(|file| plan_file(project, file).ok()) {
        let extension = plan.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !extension.is_empty() && !NOT_CODE.contains(&&*extension) {
            let is_template = plan.left_out.iter().any(|tool| tool.is_for_template);
            let kind = format!(".{extension}{}", if is_template { " templates" } else { "" });
            kinds.entry(one_line(&kind)).or_default().push(plan);
        }
    }
    // A person who lists no tool for a language has chosen that.
    let is_served = |plan: &FilePlan| {
        plan.fixers.iter().chain(&plan.checkers).any(|tool| !catalog::is_for_any_text(&tool.name))
            || plan.listed_by.is_some() && plan.left_out.is_empty()
    };
    let is_own_text = |plan: &&FilePlan| {
        skip::by_path(project, &plan.config, &plan.path).is_none()
            && skip::under_detection(project, &plan.path).is_none()
            && source::read(&plan.path).is_ok()
    };
    let mut unserved: Vec<(usize, &String)> = kinds
        .iter()
        .filter(|(_, plans)| !plans.iter().any(is_served))
        .map(|(kind, plans)| (plans.iter().filter(is_own_text).count(), kind))
        .filter(|(files, _)| *files >= COMMON)
        .collect();
    unserved.sort_by_key(|(files, _)| Reverse(*files));
    let describe = |(files, kind): &(usize, &String)| format!("{kind} ({})", count(*files, "file"));
    let rest = |more| format!("and {}", count(more, "rarer kind"));
    let named = at_most(KINDS_NAMED, unserved.iter().map(describe), rest).join(", ");
    (!named.is_empty()).then(|| {
        format!("No tool runs on these kinds of file: {named}. `editgate explain FILE` says why.")
    })
}
