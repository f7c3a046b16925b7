//! Before a shell command that commits or pushes: judges what it would record or send.

mod commit;
mod line;
mod push;
mod verdict;

use std::sync::atomic::{AtomicBool, Ordering};

use line::{Action, Line};

use super::session::Session;
use super::stop::summary::Summary;
use crate::base::model::{Deadline, Objection, Reply, ShellCall};
use crate::base::sys::process::TEARDOWN;

static OWES_VERDICT_ON_PUSH: AtomicBool = AtomicBool::new(false);

/// With `is_asking`, a guard has a question about this command for the person.
pub fn answer(session: &Session, call: &ShellCall, is_asking: bool) -> Reply {
    let mut reply = Reply::default();
    let Some(line) = Line::read(session, call) else { return reply };
    // To skip the hooks is the person's decision, and they are being asked for it.
    let steps = line.steps.iter().filter(|step| !(is_asking && step.skips_hooks));
    let (mut commits, mut pushes): (Vec<_>, Vec<_>) =
        steps.partition(|step| step.action == Action::Commit);
    pushes.retain(|step| !push::is_left_to_git(&line, step));
    // A work tree's last commit stands for those before it.
    let all = commits.clone();
    commits.retain(|step| !all.iter().any(|it| it.at > step.at && it.root == step.root));

    OWES_VERDICT_ON_PUSH.store(!pushes.is_empty(), Ordering::Relaxed);
    // A gate that runs out of time has its teardown still to do.
    let left = session.deadline.remaining();
    let session = &Session::of(session.request, Deadline::after(left - TEARDOWN.min(left / 4)));
    for step in commits.into_iter().chain(pushes) {
        match step.action {
            Action::Commit => commit::judge(session, &line, step, &mut reply),
            _ => push::judge(session, &line, step, &mut reply),
        }
        if reply.objection.is_some() {
            return reply;
        }
    }
    OWES_VERDICT_ON_PUSH.store(false, Ordering::Relaxed);
    reply
}

/// A client takes silence for consent, so the call must be refused if editgate cannot go on now.
pub fn owes_verdict_on_push() -> bool {
    OWES_VERDICT_ON_PUSH.load(Ordering::Relaxed)
}

pub fn unchecked_push(cause: &str) -> Reply {
    let reason = Summary::unchecked(cause).reason(verdict::NOT_PUSHED, Some(verdict::SLOW.into()));
    Reply { objection: Some(Objection::Deny(reason)), ..Reply::default() }
}
