//! The process that carries out an order for checks, apart from any hook.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;

use super::early::{self, LateFindings};
use super::inquiry::Inquiry;
use crate::base::model::{Deadline, Moment};
use crate::base::sys::lock::Lock;
use crate::base::sys::{process, shutdown};
use crate::checks::background::{Order, Purpose};
use crate::checks::{self, Report, Setting, Trigger};
use crate::project::Project;
use crate::session::commands::{changed_at, text_digest};
use crate::tools::{self, Mode};

/// The edits of one batch come closer together than this.
const QUIET_BEFORE_START: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(25);
/// A file that was just written may be the work of a gate, which is not to be killed in mid-write.
const SETTLING: Duration = Duration::from_secs(1);
const FILES_WATCHED: usize = 100;

/// The changed files that the checks are about, with their texts' digests.
type Watched = Vec<(PathBuf, Option<Moment>, Option<String>)>;

pub fn serve(path: &Path, token: u64) -> Result<()> {
    let Some((order, lock)) = Order::take(path, token) else { return Ok(()) };
    let watched = Arc::new(OnceLock::new());
    let watcher = std::thread::spawn({
        let (order, watched) = (order.clone(), watched.clone());
        move || watch(&order, lock, &watched)
    });
    if order.purpose == Purpose::Early {
        process::lower_priority();
        std::thread::sleep(QUIET_BEFORE_START);
    }
    if let Err(error) = carry_out(&order, &watched) {
        tracing::debug!("the background run ends: {error:#}");
    }
    order.mark_done();
    // It ends the process.
    let _ = watcher.join();
    Ok(())
}

/// Ends this process, with its children, once its order is over or somebody saves one of its inputs.
fn watch(order: &Order, lock: Lock, watched: &OnceLock<Watched>) -> ! {
    let is_saved_since = |(path, at, digest): &(PathBuf, Option<Moment>, Option<String>)| {
        let now = changed_at(path);
        now != *at
            && now.is_some_and(|now| now.elapsed() > SETTLING)
            && text_digest(path) != *digest
    };
    let is_outdated = || watched.get().is_some_and(|files| files.iter().any(is_saved_since));
    while order.is_wanted() && !is_outdated() {
        std::thread::sleep(POLL);
    }
    order.mark_done();
    let _lock = order.wind_down(lock);
    shutdown::clean_up();
    std::process::exit(0)
}

fn carry_out(order: &Order, watched: &OnceLock<Watched>) -> Result<()> {
    let (conversation, deadline) = (&order.conversation, Deadline::after(Duration::from_secs(600)));
    let inquiry = Inquiry::open(Project::around(&order.root), conversation, None, deadline)?;
    let (project, is_early) = (&inquiry.project, order.purpose == Purpose::Early);
    let changed =
        inquiry.owed.changes.paths.iter().take(FILES_WATCHED).map(|path| project.root.join(path));
    let _ = watched
        .set(changed.map(|path| (path.clone(), changed_at(&path), text_digest(&path))).collect());

    let is_late = |path: &Path| is_early && conversation.edited(path).is_some_and(|it| it.late);
    let subject = inquiry.subject(|path, _| is_late(path).then_some(Mode::Late), deadline);
    let trigger = if is_early { Trigger::Early } else { Trigger::Stop };
    let mut tree = inquiry.tree(deadline)?;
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
            })
        });
        early::leave_findings(conversation, &Vec::from_iter(found));
    };

    let mut report = Report::of(project, tools::judge_files(&plan.files, deadline, || {}));
    leave_findings(&mut report);
    let setting = Setting {
        is_hurried: !is_early,
        order: Some(order.path()),
        ..inquiry.setting(trigger, checks::time_for(project, &plan.checks))
    };
    checks::judge(&setting, &plan.checks, &mut tree, &mut report);
    leave_findings(&mut report);
    Ok(())
}
