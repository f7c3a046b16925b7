//! The process of a run in the background.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;

use super::early::{self, LateFindings};
use super::pending::PendingChanges;
use crate::base::model::{Deadline, Moment};
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::process;
use crate::checks::run::{Role, Run, State};
use crate::checks::{self, Report, RunContext, Trigger, queue};
use crate::project::Project;
use crate::session::commands::{changed_at, text_digest};
use crate::session::conversation::Conversation;
use crate::tools::{self, Mode};

/// The edits of one batch come closer together than this.
const QUIET_BEFORE_START: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(25);
/// A file that was just written may be the work of a gate, which is not to be killed in mid-write.
const SETTLING: Duration = Duration::from_secs(1);
const FILES_WATCHED: usize = 100;

/// The changed files that the checks are about, with their texts' digests.
type Watched = Vec<(PathBuf, Option<Moment>, Option<String>)>;

pub fn serve(id: &str) {
    static WATCHED: OnceLock<Watched> = OnceLock::new();
    let Some((run, conversation)) = Run::resume(id) else { return };
    let checking = std::thread::spawn(move || {
        if run.role == Role::Early {
            process::lower_priority();
            std::thread::sleep(QUIET_BEFORE_START);
        }
        if let Err(error) = run_checks(run, conversation, &WATCHED) {
            tracing::debug!("the background run ends: {error:#}");
        }
    });
    watch(run, &checking, &WATCHED);
}

/// Returns once the run is done, called off or in the way, or somebody saves one of its inputs.
fn watch(run: &Run, checking: &JoinHandle<()>, watched: &OnceLock<Watched>) {
    let is_saved_since = |(path, at, digest): &(PathBuf, Option<Moment>, Option<String>)| {
        let now = changed_at(path);
        now != *at
            && now.is_some_and(|now| now.elapsed() > SETTLING)
            && text_digest(path) != *digest
    };
    let is_outdated = || watched.get().is_some_and(|files| files.iter().any(is_saved_since));
    let is_wanted = || run.state() == State::Wanted && !is_outdated() && !queue::is_in_the_way();
    while is_wanted() && !checking.is_finished() {
        std::thread::sleep(POLL);
    }
    run.ask(State::Done);
    run.wind_down();
}

fn run_checks(run: &Run, conversation: &Conversation, watched: &OnceLock<Watched>) -> Result<()> {
    let deadline = Deadline::after(Duration::from_secs(600));
    let began = Moment::now();
    let pending = PendingChanges::open(Project::around(&run.root), conversation, None, deadline)?;
    let (project, is_early) = (&pending.project, run.role == Role::Early);
    let changed =
        pending.owed.changes.paths.iter().take(FILES_WATCHED).map(|path| project.root.join(path));
    let _ = watched
        .set(changed.map(|path| (path.clone(), changed_at(&path), text_digest(&path))).collect());

    let is_late = |path: &Path| is_early && conversation.edited(path).is_some_and(|it| it.late);
    let mut subject = pending.subject(|path, _| is_late(path).then_some(Mode::Late), deadline);
    if is_early && pending.owed.is_nothing() {
        subject.others.extend(WorkTreeRecord::read(&project.root).with_findings.into_values());
    }
    let since = (began, early::packages(project));
    let trigger = if is_early { Trigger::Early } else { Trigger::Stop };
    let mut tree = pending.tree(deadline)?;
    let plan = checks::plan(project, &subject, tree.as_ref().map(|tree| &tree.files), trigger);
    let leave_findings = |report: &mut Report| {
        report.hide_secrets(project);
        let files = report.files.iter().filter(|file| is_early && !file.findings.is_empty());
        let found = files.filter_map(|file| {
            let (.., text_digest) = watched.get()?.iter().find(|(path, ..)| *path == file.path)?;
            Some(LateFindings {
                path: file.path.clone(),
                text_digest: text_digest.clone()?,
                findings: file.findings.clone(),
                since: since.clone(),
                spans_files: report
                    .checks
                    .iter()
                    .any(|check| file.findings.iter().any(|it| it.tool == check.name)),
            })
        });
        early::leave_findings(conversation, &Vec::from_iter(found));
    };

    let mut report = Report::of(project, tools::reports(&plan.files, deadline, || {}));
    leave_findings(&mut report);
    let context = RunContext {
        is_hurried: !is_early,
        is_in_background: true,
        ..pending.context(trigger, checks::time_for(project, &plan.checks))
    };
    checks::run_checks(&context, &plan.checks, &mut tree, &mut report);
    leave_findings(&mut report);
    Ok(())
}
