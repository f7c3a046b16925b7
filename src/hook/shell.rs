//! Notes where and when each shell command ran, so that Stop can tell its changes from the person's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::session::Session;
use super::{calls, early, edit, losses};
use crate::base::model::{Earlier, Moment, Objection, Reply, ShellCall};
use crate::base::shell::{self, Footprint, Separator, reach};
use crate::base::state::log;
use crate::base::sys::fs::{self, digest};
use crate::checks::run::{Run, State};
use crate::checks::{overlap, own_run};
use crate::project::secrets::Mask;
use crate::project::source;
use crate::session::commands::{self, CommandSpan, FILE_CLOCK_TICK};
use crate::session::edited::{Edited, Origin};
use crate::session::journal::{Act, EndedCommand};
use crate::session::net::Clues;

/// Of the files that one command names, this many have their texts kept.
const FILES_FOLLOWED: usize = 50;
const WAIT_FOR_A_SUITE: Duration = Duration::from_secs(5);

/// Returns a refusal if the command would run a suite beside itself.
pub fn starting(session: &Session, call: &ShellCall) -> Option<Objection> {
    let Session { project, request, .. } = session;
    let reach = reach(call, &request.cwd);
    let roots = roots(session, &reach);
    calls::enter(session, &roots);
    // The agent's own tests and builds must not meet ours. `editgate check` joins them instead.
    if reach.acts && own_arguments(call).is_none() {
        Run::in_background(&session.conversation)
            .iter()
            .for_each(|it| it.ask_and_wait(State::CalledOff));
        let (cwd, deadline) =
            (fs::resolve(&request.cwd), session.deadline.within(WAIT_FOR_A_SUITE));
        let wait = |root: &PathBuf| overlap::wait_for_suites(root, &call.command, &cwd, deadline);
        if let Some(gate) = roots.iter().find_map(wait) {
            return Some(Objection::Deny(format!(
                "editgate: gate {gate:?} is still running, and a second run of its tests could disturb it. `editgate status --follow` waits for its end. Run this command after that."
            )));
        }
    }
    if reach.authors {
        for path in reach.named.iter().take(FILES_FOLLOWED) {
            keep_text(session, path);
        }
    }
    own_run::statuses::ask_for_none();
    if reach.acts {
        own_run::starting(
            project,
            call,
            &fs::resolve(&request.cwd),
            (&session.conversation, &id_in(session, call)),
            session.deadline,
        );
    }
    session.note(Act::ShellStart { id: id(call), roots: roots.into_iter().collect() });
    None
}

pub fn ended(session: &Session, call: &ShellCall) -> Reply {
    let Session { request, project, conversation, .. } = session;
    let (reach, own_id) = (reach(call, &request.cwd), id(call));
    let journal = conversation.recent_calls();
    let start = journal
        .iter()
        .rfind(|step| matches!(&step.act, Act::ShellStart { id, .. } if *id == own_id));
    let mut roots = roots(session, &reach);
    // The folder that is reported now is the one after the command's own `cd`.
    roots.extend(start.iter().flat_map(|step| step.act.roots()).cloned());
    let has_ampersand = || {
        shell::split(&call.command)
            .is_some_and(|all| all.iter().any(|it| it.then == Separator::Background))
    };
    let mut command = EndedCommand {
        id: own_id,
        duration: call.duration,
        roots: roots.into_iter().collect(),
        authors: reach.authors,
        named: reach.named.iter().filter(|path| path.to_str().is_some()).cloned().collect(),
        left: <_>::default(),
        in_background: call.in_background,
        not_before: conversation.turn().began,
        installs_in: reach.installs_in.filter(|dir| dir.to_str().is_some()),
        ends_in_check: reach.ends_in_check,
        is_detached: call.command.contains('&') && has_ampersand(),
    };
    let announced = start.or(journal.last()).map(|step| step.at).unwrap_or_default();
    let span = CommandSpan::new(&command, announced, Moment::now());
    let written =
        command.named.iter().filter(|path| reach.authors && span.wrote(path)).take(FILES_FOLLOWED);
    command.left =
        written.filter_map(|path| Some((path.clone(), follow(session, path)?))).collect();
    if reach.acts && !command.in_background && !command.is_detached {
        early::resume(session);
    }
    session.note(Act::ShellEnd(command));
    if reach.acts && call.succeeded == Some(false) {
        own_run::failed(project, &call.command, &fs::resolve(&request.cwd));
    }
    own_run::ended(project, call, (&session.conversation, &id_in(session, call)), session.deadline);

    log::record(&log::Entry {
        kind: log::Kind::Shell,
        root: &project.root,
        name: &format!("{:?}", request.agent).to_lowercase(),
        subject: &Mask::around(project, [&*project.root, &request.cwd]).apply(&call.command),
        outcome: "ran",
        // For clients that do not time commands, it includes any wait for the person's consent.
        elapsed: call.duration.or(start.map(|step| step.at.elapsed())),
    });
    if reach.authors {
        // So that whatever is saved after this answer is stamped after the command's end.
        std::thread::sleep(FILE_CLOCK_TICK);
    }
    let clues = Clues { named: &reach.named, edited: &reach.edited, is_stop: false };
    if reach.acts { losses::after_command(session, clues) } else { Reply::default() }
}

/// The arguments, if the whole command is one call of editgate.
pub fn own_arguments(call: &ShellCall) -> Option<Vec<String>> {
    let [only] = &shell::split(call.command.contains("editgate").then_some(&call.command)?)?[..]
    else {
        return None;
    };
    let (program, arguments) = only.words.split_first()?;
    let is_plain = !only.is_nested
        && only.then == Separator::End
        && !only.words.iter().any(|it| it.substitutes());
    (is_plain && shell::program_name(&program.text) == "editgate")
        .then(|| arguments.iter().map(|word| word.text.clone()).collect())
}

fn roots(session: &Session, reach: &Footprint) -> BTreeSet<PathBuf> {
    let mut roots = calls::roots_of(session, reach.dirs.iter().chain(&reach.named));
    if roots.is_empty() && reach.acts {
        // A script that runs elsewhere can still write here.
        roots.insert(session.project.root.clone());
    }
    roots
}

/// Notes how a file reads before a command writes it, so that what the person saved stays theirs.
fn keep_text(session: &Session, path: &Path) -> Option<()> {
    let (project, path) = session.locate(path)?;
    let (text, changed) = (source::read(&path).ok()?, commands::changed_at(&path)?);
    let journal = session.conversation.recent_calls();
    let is_by_command = commands::in_journal(&journal, &project.root)
        .iter()
        .any(|it| it.spans(changed) || it.wrote(&path));
    let is_edited = journal
        .iter()
        .any(|step| matches!(&step.act, Act::Edit { path: other, .. } if *other == path));
    let record = match session.conversation.edited(&path) {
        _ if is_by_command => return None,
        Some(record) if record.is_latest(&text) => return None,
        Some(mut record) => {
            record.absorb(&text, |path| -> Earlier { edit::at_start(session, &project, path) });
            Edited { latest: text, ..record }
        }
        None if is_edited => return None,
        None => Edited::new(&path, Origin::Text(text.clone()), text),
    };
    let secret = record.secret.or_else(|| edit::secret_name(&project, &path));
    session.conversation.save_edited(&Edited { secret, ..record });
    Some(())
}

/// Brings a file's record up to what a command wrote. Returns the digest of its text.
fn follow(session: &Session, path: &Path) -> Option<String> {
    let latest = source::read(path).ok()?;
    let left = digest([&latest]);
    if let Some(record) = session.conversation.edited(path) {
        session.conversation.save_edited(&Edited { latest, ..record });
    }
    Some(left)
}

fn id(call: &ShellCall) -> String {
    digest([&call.command])[..12].to_owned()
}

/// Subagents may run the same command at once.
fn id_in(session: &Session, call: &ShellCall) -> String {
    id(call) + session.request.subagent.as_deref().unwrap_or_default()
}
