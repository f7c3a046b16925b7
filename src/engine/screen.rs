//! Sets aside the clean files of a large set in a few runs, rather than one run for each.

use crate::model::Deadline;
use crate::plan::FilePlan;

/// For each plan, whether its file is known to be clean under all its tools of file scope.
pub fn clean_files(plans: &[&FilePlan], _: Deadline) -> Vec<bool> {
    vec![false; plans.len()]
}
