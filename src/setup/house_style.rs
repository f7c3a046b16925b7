//! Passes what `init` and `uninstall` write through the project's own formatters.

use std::time::Duration;

use super::file::Rewrite;
use crate::base::model::Deadline;
use crate::project::Project;
use crate::tools;
use crate::tools::invoke::{self, Task};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A file of the person's that was not formatted before stays unformatted.
pub fn in_house_style(project: &Project, mut rewrite: Rewrite) -> Rewrite {
    let is_in_tree =
        rewrite.path.strip_prefix(&project.root).is_ok_and(|path| !path.starts_with(".git"));
    let (true, Some(after)) = (is_in_tree && rewrite.changes_something(), &rewrite.after) else {
        return rewrite;
    };
    let Ok(plan) = tools::plan_file(project, &rewrite.path) else { return rewrite };
    // A tool that cannot read stdin gets a copy beside the file, whose folder may be yet to come.
    let missing: Vec<_> =
        rewrite.path.ancestors().skip(1).take_while(|dir| !dir.exists()).collect();
    if let (Some(dir), false) = (missing.first(), plan.fixers.is_empty()) {
        let _ = std::fs::create_dir_all(dir);
    }
    let deadline = Deadline::after(TIME_LIMIT);
    let formatted = |text: &str| {
        plan.fixers.iter().fold(text.to_owned(), |text, tool| {
            let fixed =
                invoke::invoke(tool, &plan.path, &text, Task::Fix { hold: false }, deadline);
            fixed.map_or(text, |fixed| fixed.text)
        })
    };
    let is_theirs_untidy = rewrite
        .before
        .as_deref()
        .is_some_and(|before| !rewrite.is_all_ours && formatted(before) != before);
    let after = if is_theirs_untidy { after.clone() } else { formatted(after) };
    for dir in missing {
        let _ = std::fs::remove_dir(dir);
    }
    rewrite.after = Some(after);
    rewrite
}
