//! One file, with the tools that it gets and what they may do to it.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use super::{FilePlan, Tool, markers, plan_file};
use crate::base::model::Earlier;
use crate::project::catalog::{self, Role};
use crate::project::config::ConfigError;
use crate::project::{Folder, Project, skip, source};

/// The file before the changes that are being judged. Most files are clean, and then nobody has to
/// fetch it. Its line endings are taken for those that the file had.
pub type Baseline<'a> = LazyLock<Earlier, Box<dyn FnOnce() -> Earlier + Send + 'a>>;

pub struct FileJob<'a> {
    pub plan: FilePlan,
    /// The path as it is shown.
    pub name: String,
    pub baseline: Baseline<'a>,
    pub mode: Mode,
    /// Git has given it CRLF for this person alone. Never set in a mode that writes.
    pub is_read_with_lf: bool,
    /// A lint fix that would undo the whole change is not made, so its finding is reported.
    pub must_stay_changed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Fix work that may be half done.
    AfterEdit,
    /// Run only the tools that an edit may not have waited for. The agent has moved on, so nothing
    /// is written.
    Late,
    Fix,
    Check,
}

impl Mode {
    pub fn is_for_finished_work(self) -> bool {
        matches!(self, Self::Fix | Self::Check)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::AfterEdit | Self::Fix)
    }
}

impl<'a> FileJob<'a> {
    /// The job for one file, or `None` if there is nothing to run or to say.
    pub fn of(
        project: &Project,
        path: &Path,
        mode: Mode,
        baseline: impl FnOnce() -> Earlier + Send + 'a,
    ) -> Result<Option<Self>, ConfigError> {
        let mut plan = plan_file(project, path)?;
        if mode == Mode::Late {
            plan.fixers.retain(is_built_in_linter);
        }
        let baseline = Baseline::new(Box::new(baseline));
        // A merge can leave a marker in any file that it changed, whether or not a tool reads it.
        let may_hold_marker = || {
            mode.is_for_finished_work()
                && plan.skipped.is_none()
                && source::read(path).is_ok_and(|text| markers::are_suspected(&text))
                && skip::by_path(project, &plan.config, path).is_none()
                && baseline.text().is_some()
        };
        let has_work = plan.has_tools() || !plan.problems.is_empty() || may_hold_marker();
        // What a link leads to is judged under its own name, if it is in the project at all.
        let has_work = has_work && !Folder::is_link(path);
        let name = project.show(path);
        Ok(has_work.then(|| FileJob {
            plan,
            name,
            baseline,
            mode,
            is_read_with_lf: false,
            must_stay_changed: false,
        }))
    }

    /// The time that all its tools have together.
    pub fn time_limit(&self) -> Duration {
        match self.mode {
            Mode::AfterEdit => self.plan.config.edit.timeout(),
            Mode::Late | Mode::Fix | Mode::Check => self.plan.config.edit.unhurried_timeout(),
        }
    }
}

/// Of the fixers, an edit may go on without only these. One of the user's own could be a formatter.
pub fn is_built_in_linter(tool: &Tool) -> bool {
    tool.spec.role == Role::Linter && catalog::tool(&tool.name).is_some()
}
