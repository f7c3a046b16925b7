//! After an edit: records what the agent changed, runs the file's tools, and says what is new.

use std::path::{Path, PathBuf};

use super::session::Session;
use super::{calls, early};
use crate::base::model::{Change, Earlier, FileEdit, Moment, Reply, lines};
use crate::base::state::scratch;
use crate::base::state::work_tree::WorkTreeRecord;
use crate::base::sys::git::Git;
use crate::checks::Report;
use crate::git::tree::Snapshot;
use crate::hook;
use crate::project::catalog::Scope;
use crate::project::config::{Wait, When};
use crate::project::secrets::unfit_to_store;
use crate::project::{Project, source};
use crate::session::edited::{Edited, Origin};
use crate::session::journal::Act;
use crate::session::{Debt, commands};
use crate::tools::{self, Baseline, FileJob, Mode, findings};

pub fn after_edits(session: &Session, edits: &[FileEdit]) -> Reply {
    let (mut reply, mut work) = (Reply::default(), Vec::new());
    for edit in edits {
        let Some((project, path)) = session.locate(&edit.path) else {
            calls::edited_elsewhere(session, &edit.path, &mut reply);
            continue;
        };
        session.note(Act::Edit { root: project.root.clone(), path: path.clone() });
        if WorkTreeRecord::read(&project.root).pause().is_some() {
            continue;
        }
        let job = plan(session, &project, &path, &mut reply);
        if starts_checks_early(&project, job.as_ref()) {
            early::want(session, &project.root);
        }
        let when = job.as_ref().map_or(When::Stop, |job| job.plan.config.edit.when);
        let mut record = record(session, &project, &path, edit);
        record.waiting = when == When::Batch;
        // Before the tools run, so that the file stays the agent's even if this hook is killed.
        session.conversation.save_edited(&record);
        work.extend(job.filter(|_| when == When::Edit).map(|job| (job, (project, record))));
    }
    run_tools(session, work, reply)
}

fn starts_checks_early(project: &Project, job: Option<&FileJob>) -> bool {
    let has_checker = job.map(|job| &job.plan).is_some_and(|plan| {
        plan.config.edit.wait != Wait::All
            && plan.config.edit.when != When::Stop
            && plan
                .checkers
                .iter()
                .any(|it| it.spec.scope == Scope::Project && it.program.is_some())
    });
    // The nearest configuration has been read by now.
    let _ = project.config_in(&project.root);
    has_checker || project.configs_read().iter().any(|it| it.gates.iter().any(|gate| gate.early))
}

pub fn after_batch(session: &Session) -> Reply {
    let (mut reply, mut work) = (Reply::default(), Vec::new());
    for record in session.conversation.take_batch() {
        let Some((project, path)) = session.locate(&record.path) else { continue };
        // A file that was saved again since is left for Stop, which can tell by whom.
        if source::read(&path).is_ok_and(|text| record.is_latest(&text)) {
            work.extend(
                plan(session, &project, &path, &mut reply).map(|job| (job, (project, record))),
            );
        }
    }
    run_tools(session, work, reply)
}

fn plan<'a>(
    session: &Session,
    project: &Project,
    path: &Path,
    reply: &mut Reply,
) -> Option<FileJob<'a>> {
    let job = FileJob::of(project, path, Mode::AfterEdit, || Earlier::Unknown);
    let unreadable = job.as_ref().err().map(|error| project.unreadable(error));
    session.tell_once(reply, unreadable.iter().chain(&project.config_warnings()));
    job.ok().flatten()
}

/// The file's record, brought up to this edit.
fn record(session: &Session, project: &Project, path: &Path, edit: &FileEdit) -> Edited {
    let now = source::read(path).unwrap_or_default();
    let former =
        edit.moved_from.as_ref().and_then(|from| session.locate(from)).map(|(_, from)| from);
    let former = former.as_deref().unwrap_or(path);
    // Clients send the earlier text with LF, whatever the file had.
    let as_saved = |text: &str| Origin::Text(lines::saved_like(&now, text).into_owned());
    let before = match &edit.before {
        Earlier::Text(text) => Some(as_saved(text)),
        Earlier::New => Some(Origin::New),
        Earlier::Unknown => undo(&edit.change, &now).as_deref().map(as_saved),
    };
    let secret = secret_name(project, former).or_else(|| secret_name(project, path));
    let Some(mut record) = session.conversation.edited(former) else {
        let at_start = || Origin::Snapshot(relative(project, former));
        return Edited { secret, ..Edited::new(path, before.unwrap_or_else(at_start), now) };
    };
    match before {
        Some(Origin::Text(before))
            if !record.is_latest(&before)
                && !lines::changes(&record.latest, &before).is_empty() =>
        {
            let journal = session.conversation.recent_calls();
            let commands = commands::in_journal(&journal, &project.root);
            if !commands.iter().any(|command| command.end > record.at && command.names(path)) {
                record.absorb(&before, |path| at_start(session, project, path));
            }
        }
        _ => {}
    }
    let secret = record.secret.or(secret);
    Edited { path: path.to_owned(), latest: now, at: Moment::now(), late: false, secret, ..record }
}

/// The value for `Edited::secret`.
pub fn secret_name(project: &Project, path: &Path) -> Option<PathBuf> {
    unfit_to_store(project)(path).then(|| relative(project, path))
}

fn relative(project: &Project, path: &Path) -> PathBuf {
    path.strip_prefix(&project.root).unwrap_or(path).to_owned()
}

/// The text before these replacements, if there is only one that it can have been.
fn undo(change: &Change, now: &str) -> Option<String> {
    let Change::Replace(replacements) = change else { return None };
    replacements.iter().rev().try_fold(now.replace("\r\n", "\n"), |text, replacement| {
        let [old, new] =
            [&replacement.old, &replacement.new].map(|part| part.replace("\r\n", "\n"));
        (!new.is_empty() && text.matches(&new).count() == 1).then(|| text.replacen(&new, &old, 1))
    })
}

/// The only use of git after an edit, for a client that does not send the earlier text.
pub fn at_start(session: &Session, project: &Project, relative: &Path) -> Earlier {
    let (root, deadline) = (&project.root, session.deadline);
    let recorded = Debt::load(root, &session.conversation).base;
    let at_head = || Snapshot::of_commit(Git::new(root, deadline).commit("HEAD"));
    let Some(start) = recorded.or_else(|| project.git.as_ref().map(|_| at_head())) else {
        return Earlier::Unknown;
    };
    start.earlier(root, relative, deadline)
}

fn run_tools(
    session: &Session,
    work: Vec<(FileJob, (Project, Edited))>,
    mut reply: Reply,
) -> Reply {
    let Some(timeout) = work.iter().map(|(job, _)| job.plan.config.edit.timeout()).max() else {
        return reply;
    };
    let deadline = session.deadline.within(timeout);
    let (jobs, mut records): (Vec<_>, Vec<_>) = work.into_iter().unzip();
    let with_baseline = jobs.into_iter().zip(&records).map(
        |(FileJob { plan, name, mode, .. }, (project, record))| {
            let baseline = Baseline::new(Box::new(|| {
                record.origin.resolve(|path| at_start(session, project, path))
            }));
            FileJob { plan, name, mode, baseline, is_read_with_lf: false, must_stay_changed: false }
        },
    );
    let files = tools::reports(&with_baseline.collect::<Vec<_>>(), deadline, || {});
    let mut report = Report::of(&session.project, Vec::new());
    for (mut file, (project, record)) in
        files.into_iter().zip(&mut records).filter(|(file, _)| !file.outdated)
    {
        let text = file.text.take().unwrap_or_default();
        let lines: Vec<_> = text.lines().collect();
        let current: Vec<_> =
            file.findings.iter().map(|finding| findings::identity(finding, &lines)).collect();
        // A syntax error or a late linter hides other findings, which the agent has still been told of.
        let is_masked =
            file.late || file.findings.iter().any(|finding| finding.rule == "syntax-error");
        let mut untold = current.iter().map(|identity| {
            let earlier = record.told.iter().position(|told| told == identity);
            earlier.map(|index| record.told.swap_remove(index)).is_none()
        });
        let is_news = file.fix.is_some() || !current.is_empty();
        file.findings.retain(|_| untold.next().unwrap_or(true));
        if file.late {
            early::want(session, &project.root);
        }
        if is_news || file.late || record.waiting || !record.told.is_empty() {
            record.told.retain(|_| is_masked);
            record.told.extend(current);
            if file.fix.as_ref().is_some_and(|fix| fix.written) {
                record.latest = text;
            }
            (record.waiting, record.late) = (false, file.late);
            session.conversation.save_edited_unless_newer(record);
        }
        report.files.push(file);
    }
    scratch::sweep();
    report.hide_secrets(&session.project);
    reply.for_agent.extend(hook::edit_notes::notes(&report.files, &report.root));
    session.tell_once(&mut reply, report.all_problems());
    reply
}
